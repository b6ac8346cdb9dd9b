package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// This file fills the partitions of a [Reader] from the brokers.

// consume has the client start to fetch. A reader that is asked only for the lag never does.
func (r *Reader[T]) consume() {
	starts := map[int32]kgo.Offset{}
	for i, p := range r.partitions {
		if at := r.start.at(int32(i)); at.Offset < p.until {
			// With the epoch, the client can tell of a loss that comes before its first record.
			starts[int32(i)] = kgo.NoResetOffset().At(at.Offset).WithEpoch(at.Epoch)
		}
	}
	r.topic.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{r.topic.name: starts})
	r.consuming = true
}

// skipUnreadable stops the wait for partitions whose remaining offsets hold nothing to read: records that were compacted
// away, or aborted records whose marker lies behind a transaction that is still open. The client passes over those
// without a word, so such a partition looks just like a slow one, and would hold back all others.
func (r *Reader[T]) skipUnreadable(ctx context.Context) error {
	for i := range r.partitions {
		for p := &r.partitions[i]; p.isAwaited(); {
			peeked, next, err := r.topic.peek(ctx, int32(i), p.fetched)
			if err != nil {
				return explain(int32(i), err)
			}
			p.end = min(p.end, peeked.LastStableOffset) // A new leader may have fewer records.
			if len(peeked.Records) > 0 || next == p.fetched {
				break
			}
			p.fetched = min(next, p.until)
		}
	}
	return nil
}

// Refresh learns where the partitions end now, and makes sure that the topic is as it was.
// The client retries in silence, so only such a request tells that the brokers are gone.
func (r *Reader[T]) Refresh(ctx context.Context) error {
	r.checked = time.Now()
	switch err := r.topic.describe(ctx); {
	case err != nil:
		return err
	case r.topic.id.differsFrom(r.start.TopicID):
		return r.topic.errMadeAgain()
	case len(r.topic.leaders) != len(r.partitions):
		return errRepartitioned
	}
	ends, err := r.topic.listOffsets(ctx, latest)
	for i, end := range ends {
		r.partitions[i].extendTo(end)
	}
	return err
}

func (r *Reader[T]) fetch(ctx context.Context) error {
	if !r.consuming {
		r.consume()
	}
	if time.Since(r.checked) > patience {
		if err := r.Refresh(ctx); err != nil {
			return err
		}
	}
	var full, free []int32
	for i, p := range r.partitions {
		if p.bytes > r.mostPerPartition || p.fetched >= p.until {
			full = append(full, int32(i))
		} else {
			free = append(free, int32(i))
		}
	}
	r.topic.client.PauseFetchPartitions(map[string][]int32{r.topic.name: full})
	r.topic.client.ResumeFetchPartitions(map[string][]int32{r.topic.name: free})

	brief, cancel := context.WithTimeout(ctx, longestHold)
	defer cancel()
	fetches := r.topic.client.PollFetches(brief)
	for _, failure := range fetches.Errors() {
		if !errors.Is(failure.Err, context.DeadlineExceeded) {
			return explain(failure.Partition, failure.Err)
		}
	}
	// The client looks the topic up for itself, and may have found a newer one than Open did.
	for _, fetch := range fetches {
		for _, fetched := range fetch.Topics {
			if topicID(fetched.TopicID).differsFrom(r.start.TopicID) {
				return r.topic.errMadeAgain()
			}
		}
	}
	fetches.EachPartition(r.take)
	return ctx.Err()
}

// explain returns the error of a fetch, as an [ErrGap] if it is one.
func explain(partition int32, err error) error {
	if loss, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
		return errTruncated(partition, loss.ResetTo, loss.ConsumedTo)
	}
	if errors.Is(err, kerr.OffsetOutOfRange) {
		return fmt.Errorf("%w: partition %d", ErrGap, partition)
	}
	return err
}

func (r *Reader[T]) take(fetched kgo.FetchTopicPartition) {
	if uint(fetched.Partition) >= uint(len(r.partitions)) {
		return
	}
	p := &r.partitions[fetched.Partition]
	p.extendTo(fetched.LastStableOffset)
	p.waiting = slices.Grow(p.waiting, len(fetched.Records))
	for _, raw := range fetched.Records {
		if raw.Offset >= p.until {
			p.fetched = p.until
			return
		}
		record := Record[T]{
			Partition: raw.Partition, Offset: raw.Offset, Value: raw.Value, Control: raw.Attrs.IsControl(),
			time: math.MinInt64, epoch: raw.LeaderEpoch,
		}
		if !record.Control {
			record.Parsed, record.time = r.parse(raw.Value, raw.Timestamp.UnixMilli())
		}
		p.waiting, p.bytes, p.fetched = append(p.waiting, record), p.bytes+record.bytes(), raw.Offset+1
	}
}
