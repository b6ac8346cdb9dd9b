package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/storage/pack"
)

// segment is some blocks of one table that were written together and are dropped together.
type segment struct {
	id    uint64
	bytes int64
	// inline marks a segment too small for a file of its own, which went in a commit's batch.
	inline bool
	// pack is set for a segment in the bucket. One that Pebble has may move there at any time.
	pack atomic.Pointer[pack.Index]
	// unsynced is the commit that added the segment, until Pebble has it. Inline columns are read from there.
	unsynced atomic.Pointer[commit]
	// index is set once a column has been read from the segment's own file.
	index atomic.Pointer[fileIndex]
	// moved marks the result of [segment.leftBehind], whose columns are dropped while the entry stays.
	moved bool
}

// leftBehind returns what stands for the columns that s had in Pebble before it moved to the bucket.
func (s *segment) leftBehind(inline bool) *segment {
	return &segment{id: s.id, bytes: s.bytes, inline: inline, moved: true}
}

func (s *segment) prefix() byte {
	if s.inline {
		return inlinePrefix
	}
	return ingestedPrefix
}

func (s *segment) keys() pebble.KeyRange {
	return pebble.KeyRange{Start: makeKey(s.prefix(), s.id), End: makeKey(s.prefix(), s.id+1)}
}

// byInstance is the order of Pebble's keys.
func byInstance(a, b *storedBlock) int {
	return cmp.Or(cmp.Compare(a.instance, b.instance), slices.Compare(a.info.First, b.info.First))
}

// byChunk is the order in which a scan reads the table's blocks.
func (t *Table) byChunk(a, b *storedBlock) int {
	dims := t.Schema.Dims
	return cmp.Or(
		slices.Compare(t.grid.position(nil, dims, a.info.First), t.grid.position(nil, dims, b.info.First)),
		slices.Compare(a.info.First, b.info.First))
}

// newSegment sorts new blocks, and gives them their places in a new segment.
func (w *Workspace) newSegment(blocks []*storedBlock, order func(a, b *storedBlock) int, inline bool) *segment {
	s := &segment{id: w.lastSegment.Add(1), inline: inline}
	slices.SortFunc(blocks, order)
	for i, b := range blocks {
		b.segment, b.ordinal = s, i
		s.bytes += max(b.storedBytes(), 1)
	}
	return s
}

// writeColumns passes the columns of a new segment's blocks to set in key order, and lets
// go of their memory.
func writeColumns(blocks []*storedBlock, set func(key, value []byte) error) error {
	var key []byte
	for len(blocks) > 0 {
		n := 1
		for n < len(blocks) && blocks[n].instance == blocks[0].instance {
			n++
		}
		for column := range blocks[0].buffered {
			for _, b := range blocks[:n] {
				if len(b.buffered[column]) == 0 {
					continue
				}
				key = appendColumnKey(key[:0], b, column)
				if err := set(key, b.buffered[column]); err != nil {
					return err
				}
			}
		}
		for _, b := range blocks[:n] {
			b.buffered = nil
		}
		blocks = blocks[n:]
	}
	return nil
}

// ingest writes a new segment as an sstable and hands it to Pebble, durably.
func (db *DB) ingest(s *segment, blocks []*storedBlock) error {
	path := db.disk.PathJoin(db.TempDir(), fmt.Sprintf("segment-%d.sst", s.id))
	f, err := db.disk.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(f), sstable.WriterOptions{
		TableFormat: pebbleOf(db).TableFormat(),
		Compression: sstable.NoCompression,
	})
	if err = errors.Join(writeColumns(blocks, w.Set), w.Close()); err == nil {
		err = pebbleOf(db).Ingest(context.Background(), []string{path})
	}
	if err != nil {
		_ = db.disk.Remove(path) // or else the next Open does
	}
	return err
}

// inlineSegments returns the ids of the segments that have inline columns.
func (db *DB) inlineSegments() (ids []uint64, err error) {
	keys, err := pebbleOf(db).NewIter(&pebble.IterOptions{LowerBound: []byte{inlinePrefix}, UpperBound: []byte{inlinePrefix + 1}})
	if err != nil {
		return nil, err
	}
	for ok := keys.First(); ok; ok = keys.SeekGE(makeKey(inlinePrefix, ids[len(ids)-1]+1)) {
		ids = append(ids, keyNumber(keys.Key(), 0))
	}
	return ids, keys.Close()
}

// dropSegments deletes segments that nobody can reach, and leaves their packs to the collector.
// It need not be durable, since Open finds again whatever a crash brings back.
func (db *DB) dropSegments(ctx context.Context, segments []*segment) error {
	batch := pebbleOf(db).NewBatch()
	defer batch.Close()
	for _, s := range segments {
		var err error
		keys := s.keys()
		switch {
		case s.pack.Load() != nil:
		case s.inline:
			err = batch.DeleteRange(keys.Start, keys.End, nil)
		default:
			err = pebbleOf(db).Excise(ctx, keys)
		}
		if err == nil && !s.moved {
			err = batch.Delete(makeKey(segmentPrefix, s.id), nil)
		}
		if err != nil {
			return err
		}
	}
	if err := batch.Commit(pebble.NoSync); err != nil {
		return err
	}
	db.releasePacks(segments)
	return nil
}

func (db *DB) releasePacks(segments []*segment) {
	for _, s := range segments {
		if p := s.pack.Load(); p != nil {
			db.packs.Release(p.Key)
		}
	}
}

// compactInline gives back the space of dropped inline segments, which Pebble might do
// only after more writes. It waits until the dead bytes are a third of what it must read,
// which bounds how often live ones are written again.
func (db *DB) compactInline(ctx context.Context, dead int64) (compacted bool, err error) {
	start, end := []byte{headerPrefix}, []byte{inlinePrefix + 1}
	stored, err := pebbleOf(db).EstimateDiskUsage(start, end)
	if err != nil || uint64(dead) < stored/3 {
		return false, err
	}
	return true, pebbleOf(db).Compact(ctx, start, end, false)
}
