// Package kafka reads one topic as a single, repeatable sequence of records.
//
// All partitions are assigned directly, from offsets that the caller keeps: there is no consumer
// group, and nothing is written to the brokers.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrGap means that a stored offset is no longer in the topic.
var ErrGap = errors.New("a stored offset is no longer in the topic")

// ErrRepartitioned means that the topic has more partitions than it had, and must be opened again.
var ErrRepartitioned = errors.New("the topic has new partitions")

const (
	// patience bounds each request, and is how often a quiet reader checks on its brokers.
	patience = 3 * time.Second
	// mostBuffered is the bytes that may wait in all partitions together, besides one fetch.
	mostBuffered = 32 << 20
)

// Config says what to read.
type Config struct {
	// Seeds is the brokers to start from, and Allowed the only ones to connect to.
	Seeds, Allowed []string
	Topic          string
	// Offsets has the next record of each partition that has been read before. Without any,
	// Latest starts at the topic's end.
	Offsets map[int32]int64
	Latest  bool
	// AcceptGap goes on from the nearest offset that exists, in place of failing with [ErrGap].
	AcceptGap bool
}

// IsAllowed reports whether an address is one of some brokers'.
func IsAllowed(allowed []string, address string) bool {
	return slices.ContainsFunc(allowed, func(broker string) bool { return strings.EqualFold(broker, address) })
}

// Record is a record, and what the caller made of it.
type Record[T any] struct {
	Partition int32
	Offset    int64
	Value     []byte
	// Control marks the end of a transaction, which only moves the offset on.
	Control bool
	Parsed  T
	time    int64
}

// Parser makes something of a record's value, and gives its time. Stamp is the time that Kafka has for it.
type Parser[T any] func(value []byte, stamp int64) (parsed T, time int64)

// Reader reads a topic. It belongs to one goroutine, and must be closed.
type Reader[T any] struct {
	client     *kgo.Client
	topic      string
	parse      Parser[T]
	partitions []partition[T]
	checked    time.Time
}

type partition[T any] struct {
	// fetched is the offset after the last record fetched, and end that after the last known to be committed.
	fetched, end int64
	waiting      []Record[T]
	bytes        int
}

// Open connects to the brokers and finds where to start.
func Open[T any](ctx context.Context, config Config, parse Parser[T]) (*Reader[T], error) {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if !IsAllowed(config.Allowed, address) {
			return nil, fmt.Errorf("the broker %q is not in --kafka-brokers", address)
		}
		return (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(config.Seeds...), kgo.Dialer(dial), kgo.ClientID("arrayd"), kgo.DisableClientMetrics(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(mostBuffered/4), kgo.FetchMaxWait(patience/10), kgo.RequestRetries(1))
	if err != nil {
		return nil, err
	}
	r := &Reader[T]{client: client, topic: config.Topic, parse: parse}
	if err := r.assign(ctx, config); err != nil {
		client.Close()
		return nil, err
	}
	return r, nil
}

// Close ends the connections.
func (r *Reader[T]) Close() { r.client.Close() }

// The times that stand for the two ends of a partition.
const earliest, latest = -2, -1

func (r *Reader[T]) assign(ctx context.Context, config Config) error {
	firsts, err := r.listOffsets(ctx, earliest)
	if err != nil {
		return err
	}
	ends, err := r.listOffsets(ctx, latest)
	if err != nil {
		return err
	}
	r.partitions = make([]partition[T], min(len(firsts), len(ends)))
	starts := map[int32]kgo.Offset{}
	for i := range r.partitions {
		start, stored := config.Offsets[int32(i)]
		if config.Latest && len(config.Offsets) == 0 {
			start = ends[i]
		}
		nearest := max(min(start, ends[i]), firsts[i])
		if stored && nearest != start && !config.AcceptGap {
			return fmt.Errorf("%w: partition %d has offsets %d to %d, and reading had come to %d", ErrGap, i, firsts[i], ends[i], start)
		}
		r.partitions[i], starts[int32(i)] = partition[T]{fetched: nearest, end: ends[i]}, kgo.NoResetOffset().At(nearest)
	}
	r.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{r.topic: starts})
	return nil
}

// listOffsets returns one end of each partition.
func (r *Reader[T]) listOffsets(ctx context.Context, which int64) ([]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	r.checked = time.Now()
	describe := kmsg.NewPtrMetadataRequest()
	describe.Topics = []kmsg.MetadataRequestTopic{{Topic: &r.topic}}
	described, err := describe.RequestWith(ctx, r.client)
	if err != nil {
		return nil, err
	}
	topic := kmsg.ListOffsetsRequestTopic{Topic: r.topic}
	for _, t := range described.Topics {
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return nil, fmt.Errorf("topic %s: %w", r.topic, err)
		}
		for i := range t.Partitions {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = int32(i), which
			topic.Partitions = append(topic.Partitions, p)
		}
	}
	list := kmsg.NewPtrListOffsetsRequest()
	list.IsolationLevel, list.Topics = 1, []kmsg.ListOffsetsRequestTopic{topic} // read committed
	listed, err := list.RequestWith(ctx, r.client)
	if err != nil {
		return nil, err
	}
	offsets := make([]int64, len(topic.Partitions))
	for _, t := range listed.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil || uint(p.Partition) >= uint(len(offsets)) {
				return nil, errors.Join(fmt.Errorf("topic %s has no offsets for partition %d", r.topic, p.Partition), err)
			}
			offsets[p.Partition] = p.Offset
		}
	}
	return offsets, nil
}

// Offsets returns the next record that [Reader.Next] will give of each partition.
func (r *Reader[T]) Offsets() map[int32]int64 {
	offsets := map[int32]int64{}
	for i, p := range r.partitions {
		if offsets[int32(i)] = p.fetched; len(p.waiting) > 0 {
			offsets[int32(i)] = p.waiting[0].Offset
		}
	}
	return offsets
}

// Lag returns about how many records are unread.
func (r *Reader[T]) Lag() (records int64) {
	for i, offset := range r.Offsets() {
		records += max(0, r.partitions[i].end-offset)
	}
	return records
}

// Next waits for records, and returns at most so many. Each is the one with the least time, and
// then partition, at the head of any partition. One that has unread records is waited for.
func (r *Reader[T]) Next(ctx context.Context, most int) ([]Record[T], error) {
	for {
		var records []Record[T]
		for p := r.least(); p != nil && len(records) < most; p = r.least() {
			records, p.bytes, p.waiting = append(records, p.waiting[0]), p.bytes-p.waiting[0].bytes(), p.waiting[1:]
		}
		if len(records) > 0 {
			return records, nil
		}
		if err := r.fetch(ctx); err != nil {
			return nil, err
		}
	}
}

func (r *Record[T]) bytes() int {
	const overhead = 256
	return 2*len(r.Value) + overhead
}

// least returns the partition with the next record, or nil if that is not yet known.
func (r *Reader[T]) least() (best *partition[T]) {
	for i := range r.partitions {
		switch p := &r.partitions[i]; {
		case len(p.waiting) == 0 && p.fetched < p.end:
			return nil
		case len(p.waiting) > 0 && (best == nil || p.waiting[0].time < best.waiting[0].time):
			best = p
		}
	}
	return best
}

func (r *Reader[T]) fetch(ctx context.Context) error {
	// The client retries in silence, so only a request tells that the brokers are gone.
	if time.Since(r.checked) > patience {
		ends, err := r.listOffsets(ctx, latest)
		if err == nil && len(ends) != len(r.partitions) {
			err = ErrRepartitioned
		}
		if err != nil {
			return err
		}
	}
	var full, free []int32
	for i, p := range r.partitions {
		if p.bytes > mostBuffered/len(r.partitions) {
			full = append(full, int32(i))
		} else {
			free = append(free, int32(i))
		}
	}
	r.client.PauseFetchPartitions(map[string][]int32{r.topic: full})
	r.client.ResumeFetchPartitions(map[string][]int32{r.topic: free})

	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	fetches := r.client.PollFetches(brief)
	for _, failure := range fetches.Errors() {
		switch {
		case errors.Is(failure.Err, kerr.OffsetOutOfRange):
			return fmt.Errorf("%w: partition %d", ErrGap, failure.Partition)
		case !errors.Is(failure.Err, context.DeadlineExceeded):
			return failure.Err
		}
	}
	fetches.EachPartition(r.take)
	return ctx.Err()
}

func (r *Reader[T]) take(fetched kgo.FetchTopicPartition) {
	if uint(fetched.Partition) >= uint(len(r.partitions)) {
		return
	}
	p := &r.partitions[fetched.Partition]
	p.end = max(p.end, fetched.LastStableOffset)
	for _, raw := range fetched.Records {
		record := Record[T]{Partition: raw.Partition, Offset: raw.Offset, Value: raw.Value, Control: raw.Attrs.IsControl(), time: -1 << 63}
		if !record.Control {
			record.Parsed, record.time = r.parse(raw.Value, raw.Timestamp.UnixMilli())
		}
		p.waiting, p.bytes, p.fetched = append(p.waiting, record), p.bytes+record.bytes(), raw.Offset+1
	}
}
