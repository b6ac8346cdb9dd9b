// Package kafka reads one topic as a single, repeatable sequence of records, and writes the records of sinks.
//
// All partitions are assigned directly, from a [Position] that the caller keeps: there is no consumer
// group, and a [Reader] writes nothing to the brokers.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"arrayd/internal/brokers"
)

// errRepartitioned means that the topic has more partitions than it had, and must be opened again.
var errRepartitioned = errors.New("the topic has new partitions")

const (
	// patience bounds each request, and is how often a quiet reader checks on its brokers.
	patience = 3 * time.Second
	// longestHold is how long a reader waits for a partition before it looks whether any record is to come.
	longestHold = time.Second
	// mostBuffered is the bytes that may wait in all partitions together, besides one fetch.
	mostBuffered = 32 << 20
)

// Config says what to read.
type Config struct {
	Access brokers.Access
	// Seeds is the brokers to start from.
	Seeds []string
	Topic string
	// From is how far the topic has been read before. If it never was, Latest starts at the topic's end.
	From   Position
	Latest bool
	// AcceptGap goes on from the first record that has not been read, in place of failing with [ErrGap].
	AcceptGap bool
	// Until, if set, has the only partitions to read, and for each the offset at which to stop.
	Until map[int32]int64
}

// Range is the offsets of a partition from From, and before Until.
type Range struct {
	Partition   int32
	From, Until int64
}

// Record is a record, and what the caller made of it.
type Record[T any] struct {
	Partition int32
	Offset    int64
	// Value is nil in a tombstone.
	Value []byte
	// Control marks the end of a transaction, which only moves the offset on.
	Control bool
	Parsed  T
	time    int64
	epoch   int32
}

// Parser makes something of a record's value, and gives its time. Stamp is the time that Kafka has for it.
type Parser[T any] func(value []byte, stamp int64) (parsed T, time int64)

// Reader reads a topic. It belongs to one goroutine, and must be closed.
type Reader[T any] struct {
	topic      topic
	parse      Parser[T]
	start      Position
	partitions []partition[T]
	checked    time.Time
	consuming  bool
	// mostPerPartition is each partition's share of [mostBuffered].
	mostPerPartition int
}

type partition[T any] struct {
	// fetched is the offset before which no record remains to be fetched, and end that after the last known to be committed.
	fetched, end int64
	// next is the offset after the last record that was read. None at or after until is to be read.
	next, until int64
	waiting     []Record[T]
	bytes       int
}

// isAwaited reports whether the partition's next record is in the topic, and has yet to be fetched.
func (p *partition[T]) isAwaited() bool { return len(p.waiting) == 0 && p.fetched < p.end }

func (p *partition[T]) extendTo(end int64) { p.end = min(max(p.end, end), p.until) }

// Open connects to the brokers and finds where to start.
func Open[T any](ctx context.Context, config Config, parse Parser[T]) (*Reader[T], error) {
	client, err := config.Access.NewClient(config.Seeds,
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(mostBuffered/4), kgo.FetchMaxWait(patience/10), kgo.RequestRetries(1))
	if err != nil {
		return nil, err
	}
	r := &Reader[T]{topic: topic{client: client, name: config.Topic}, parse: parse}
	if err := r.assign(ctx, config); err != nil {
		client.Close()
		return nil, err
	}
	return r, nil
}

// Close ends the connections.
func (r *Reader[T]) Close() { r.topic.client.Close() }

func (r *Reader[T]) assign(ctx context.Context, config Config) error {
	if err := r.topic.describe(ctx); err != nil {
		return err
	}
	ends, err := r.topic.listOffsets(ctx, latest)
	if err != nil {
		return err
	}
	if r.start, err = r.topic.findStart(ctx, config, ends); err != nil {
		return err
	}
	r.partitions, r.checked = make([]partition[T], len(ends)), time.Now()
	r.mostPerPartition = mostBuffered / cmp.Or(len(config.Until), len(ends), 1)
	for i, end := range ends {
		offset := r.start.Offsets[int32(i)]
		p := partition[T]{next: offset, fetched: offset, end: end, until: math.MaxInt64}
		if config.Until != nil {
			p.until = max(offset, config.Until[int32(i)])
			p.end = min(p.end, p.until)
		}
		r.partitions[i] = p
	}
	return nil
}

// Start returns the position at which the reader began.
func (r *Reader[T]) Start() Position { return r.start }

// lag returns about how many of the partition's records are unread.
func (p *partition[T]) lag() int64 {
	if len(p.waiting) > 0 {
		return max(1, p.end-p.waiting[0].Offset)
	}
	return max(0, p.end-p.fetched)
}

// Lag returns about how many records are unread. It is 0 only if none is known of.
func (r *Reader[T]) Lag() (records int64) {
	for i := range r.partitions {
		records += r.partitions[i].lag()
	}
	return records
}

// Unread returns, for each partition that has unread records, the offsets after those that were read and up to its end.
func (r *Reader[T]) Unread() (ranges []Range) {
	for i := range r.partitions {
		if p := &r.partitions[i]; p.lag() > 0 {
			ranges = append(ranges, Range{Partition: int32(i), From: p.next, Until: p.end})
		}
	}
	return ranges
}

// PastUnreadable returns, for a reader that has no lag, the end of each partition whose last offsets held nothing to read.
func (r *Reader[T]) PastUnreadable() Position {
	past := newPosition("")
	for i, p := range r.partitions {
		if p.fetched > p.next {
			past.set(int32(i), kgo.EpochOffset{Epoch: noEpoch, Offset: p.fetched})
		}
	}
	return past
}

// Next returns at most so many records, or none if none has come for a while. Each is the one with the least
// time, and then partition, at the head of any partition. A partition that has unread records is waited for.
func (r *Reader[T]) Next(ctx context.Context, most int) ([]Record[T], error) {
	for began := time.Now(); r.least() == nil; {
		if time.Since(began) >= longestHold {
			if err := r.skipUnreadable(ctx); err != nil {
				return nil, err
			}
			break
		}
		if err := r.fetch(ctx); err != nil {
			return nil, err
		}
	}
	waiting := 0
	for i := range r.partitions {
		waiting += len(r.partitions[i].waiting)
	}
	records := make([]Record[T], 0, min(most, waiting))
	for p := r.least(); p != nil && len(records) < most; p = r.least() {
		p.next = p.waiting[0].Offset + 1
		records, p.bytes, p.waiting = append(records, p.waiting[0]), p.bytes-p.waiting[0].bytes(), p.waiting[1:]
	}
	return records, nil
}

func (r *Record[T]) bytes() int {
	const overhead = 256
	return 2*len(r.Value) + overhead
}

// least returns the partition with the next record, or nil if that is not yet known.
func (r *Reader[T]) least() (best *partition[T]) {
	for i := range r.partitions {
		switch p := &r.partitions[i]; {
		case p.isAwaited():
			return nil
		case len(p.waiting) > 0 && (best == nil || p.waiting[0].time < best.waiting[0].time):
			best = p
		}
	}
	return best
}
