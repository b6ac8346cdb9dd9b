package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/internal/storage/pack"
	"arrayd/internal/storage/storeerr"
)

// Offload moves segments from Pebble to the bucket: all that were ingested before there was
// one, and the largest inline ones once they add up. Each moves in a commit of its own.
func (b *bucketBackend) Offload(ctx context.Context) (err error) {
	defer storeerr.ContainPanic(&err)
	db := b.local.db
	b.moving.Lock()
	defer b.moving.Unlock()
	ingested, inline := db.localSegments()
	if len(ingested) > 0 {
		db.log.Info("moving the database to the bucket", "bucket", b.remote.Bucket().String(), "bytes", bytesOf(ingested))
	}
	var damage error // it should not hold back the other segments
	for _, s := range append(ingested, surplus(inline, int64(db.space.segmentBytes))...) {
		if err := b.moveSegment(ctx, s); errors.Is(err, ErrCorrupt) {
			damage = cmp.Or(damage, err)
		} else if err != nil {
			return err
		}
	}
	if len(ingested) > 0 && damage == nil {
		db.log.Info("moved the database to the bucket")
	}
	return damage
}

// localSegments returns the published segments that are in no pack.
func (db *DB) localSegments() (ingested, inline []*segment) {
	db.pipeline.mu.Lock()
	defer db.pipeline.mu.Unlock()
	for _, used := range db.pipeline.index.segments {
		switch s := used.segment; {
		case s.pack.Load() != nil || s.unsynced.Load() != nil:
		case s.inline:
			inline = append(inline, s)
		default:
			ingested = append(ingested, s)
		}
	}
	return ingested, inline
}

func bytesOf(segments []*segment) (bytes int64) {
	for _, s := range segments {
		bytes += s.bytes
	}
	return bytes
}

// surplus returns nothing for segments within a limit, or else the largest, down to half of it.
func surplus(segments []*segment, limit int64) []*segment {
	left := bytesOf(segments)
	if left <= limit {
		return nil
	}
	slices.SortFunc(segments, func(a, b *segment) int { return cmp.Compare(b.bytes, a.bytes) })
	n := 0
	for ; left > limit/2; n++ {
		left -= segments[n].bytes
	}
	return segments[:n]
}

// moveSegment changes only the segment's entry, so it waits for no writer.
func (b *bucketBackend) moveSegment(ctx context.Context, s *segment) error {
	db := b.local.db
	snapshot := db.Snapshot()
	defer snapshot.Release()
	db.pipeline.mu.Lock()
	used, published := db.pipeline.index.segments[s.id]
	db.pipeline.mu.Unlock()
	t := snapshot.state.tableByID(used.table)
	if !published || t == nil {
		return nil
	}
	db.space.budget.Take(s.bytes)
	defer db.space.budget.Give(s.bytes)
	blocks, err := db.readSegment(s)
	if err != nil {
		return storeerr.IO("read", t.label(), err)
	}
	contents := pack.LayOut(pack.NewKey(""), blocks)
	db.packs.Hold(contents.Index.Key)
	defer db.packs.Release(contents.Index.Key)
	if err := b.remote.WritePack(ctx, contents); err != nil {
		return err
	}
	moved := &segment{bytes: s.bytes}
	moved.pack.Store(contents.Index)
	return db.commitChanges(change{key: makeKey(segmentPrefix, s.id), value: encodeSegment(moved)})
}

// readSegment returns the columns of each block of a segment in Pebble.
func (db *DB) readSegment(s *segment) (blocks [][][]byte, err error) {
	keys := s.keys()
	columns, err := pebbleOf(db).NewIter(&pebble.IterOptions{LowerBound: keys.Start, UpperBound: keys.End})
	if err != nil {
		return nil, err
	}
	for ok := columns.First(); ok; ok = columns.Next() {
		column, ordinal := parseColumnKey(columns.Key())
		blocks = reaching(blocks, ordinal)
		blocks[ordinal] = reaching(blocks[ordinal], column)
		blocks[ordinal][column] = slices.Clone(columns.Value())
	}
	return blocks, columns.Close()
}

// reaching lengthens a list until it has an i-th element.
func reaching[T any](list []T, i int) []T { return append(list, make([]T, max(i+1-len(list), 0))...) }
