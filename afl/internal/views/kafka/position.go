package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ErrGap means that reading cannot go on from a stored position, since the topic has lost or replaced records.
var ErrGap = errors.New("a stored offset is no longer in the topic")

// noEpoch stands for a leader epoch that is not known.
const noEpoch = -1

// Position is how far a topic has been read. An offset alone does not name a record: a topic that is made again
// counts from 0, and a leader that lacks its predecessor's last records gives their offsets to new ones.
// TopicID reveals the first and Epochs the second. Either may be absent, and the offsets are then taken on trust.
//
// Its JSON is part of the stored format.
type Position struct {
	// TopicID is the topic's UUID, in base 64 as Kafka's tools print it.
	TopicID string `json:"topic_id,omitempty"`
	// Offsets has the next record of each partition.
	Offsets map[int32]int64 `json:"offsets,omitempty"`
	// Epochs has the leader epoch of the record before each offset.
	Epochs map[int32]int32 `json:"epochs,omitempty"`
}

// Equal reports whether two positions are the same.
func (p Position) Equal(other Position) bool {
	return p.TopicID == other.TopicID && maps.Equal(p.Offsets, other.Offsets) && maps.Equal(p.Epochs, other.Epochs)
}

// With returns p as moved on by some later positions, each of which may have only some partitions. It does not change p.
func (p Position) With(later ...Position) Position {
	next := newPosition(p.TopicID)
	for _, other := range append([]Position{p}, later...) {
		for partition := range other.Offsets {
			next.set(partition, other.at(partition))
		}
	}
	return next
}

// After returns the position that is reached from p by reading some records. It does not change p.
func After[T any](p Position, records []Record[T]) Position {
	next, seen := p.With(), []bool(nil)
	for i := len(records) - 1; i >= 0; i-- { // Only the last record of each partition counts.
		r := &records[i]
		seen = append(seen, make([]bool, max(0, int(r.Partition)+1-len(seen)))...)
		if !seen[r.Partition] {
			seen[r.Partition] = true
			next.set(r.Partition, kgo.EpochOffset{Epoch: r.epoch, Offset: r.Offset + 1})
		}
	}
	return next
}

func newPosition(topicID string) Position {
	return Position{TopicID: topicID, Offsets: map[int32]int64{}, Epochs: map[int32]int32{}}
}

func (p Position) at(partition int32) kgo.EpochOffset {
	epoch, known := p.Epochs[partition]
	if !known {
		epoch = noEpoch
	}
	return kgo.EpochOffset{Epoch: epoch, Offset: p.Offsets[partition]}
}

func (p Position) set(partition int32, at kgo.EpochOffset) {
	p.Offsets[partition], p.Epochs[partition] = at.Offset, at.Epoch
	if at.Epoch == noEpoch {
		delete(p.Epochs, partition)
	}
}

// findStart returns where to read from, given the ends of the partitions. Unless config accepts a gap,
// it fails if that is not the stored position.
func (t *topic) findStart(ctx context.Context, config Config, ends []int64) (Position, error) {
	firsts, err := t.listOffsets(ctx, earliest)
	if err != nil {
		return Position{}, err
	}
	var gap error
	stored := config.From
	if t.id.differsFrom(stored.TopicID) || len(stored.Offsets) > len(ends) {
		gap, stored = t.errMadeAgain(), Position{}
	}
	if !t.hasEpochs {
		stored.Epochs = nil
	}
	epochEnds, err := t.listEpochEnds(ctx, stored.Epochs)
	if err != nil {
		return Position{}, err
	}
	start := newPosition(t.id.String())
	for i := range int32(len(ends)) {
		at := stored.at(i)
		if config.Latest && len(config.From.Offsets) == 0 {
			at.Offset = ends[i]
		}
		if end, known := epochEnds[i]; known && end.Offset < at.Offset {
			gap, at = errTruncated(i, end.Offset, at.Offset), end
		}
		if nearest := max(min(at.Offset, ends[i]), firsts[i]); nearest != at.Offset {
			if _, begun := stored.Offsets[i]; begun {
				gap = fmt.Errorf("%w: partition %d has offsets %d to %d, and reading had come to %d", ErrGap, i, firsts[i], ends[i], at.Offset)
			}
			at = kgo.EpochOffset{Epoch: noEpoch, Offset: nearest}
		}
		start.set(i, at)
	}
	if gap != nil && !config.AcceptGap {
		return Position{}, gap
	}
	return start, nil
}

func (t *topic) errMadeAgain() error {
	return fmt.Errorf("%w: the topic %s was deleted and made again", ErrGap, t.name)
}

func errTruncated(partition int32, to, reached int64) error {
	return fmt.Errorf("%w: a new leader of partition %d lost the records from offset %d on, and reading had come to %d", ErrGap, partition, to, reached)
}
