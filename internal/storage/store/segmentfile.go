package store

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	sstblock "github.com/cockroachdb/pebble/v2/sstable/block"
	"github.com/cockroachdb/pebble/v2/sstable/colblk"
	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/storage/guardfs"
)

// segmentFiles reads large columns straight from the sstables of ingested segments, which Pebble never rewrites.
//
// A lookup through Pebble allocates a block for Pebble's cache, verifies it a second time, and lends a value that must then
// be copied. For a scan of more than fits in memory that costs more than all the rest. Here a column is read once, into
// memory that the caller may use again.
type segmentFiles struct {
	db *DB

	mu sync.Mutex
	// listed has the file of each segment as of the last time that one was missed. Pebble can only list them all.
	listed map[uint64]tableFile
}

// fileIndex says where the keys of a segment are in its file.
type fileIndex struct {
	path   string
	blocks []indexEntry
}

// indexEntry is one of an sstable's data blocks. None of its keys is above the separator, and all later ones are.
type indexEntry struct {
	separator []byte
	sstblock.Handle
}

// leastDirectBytes is the size from which a column is worth opening its file for.
const leastDirectBytes = 16 << 10

// canRead reports whether a column is large, and in a file of its segment's own. It may be called on nil, for a task.
func (f *segmentFiles) canRead(b *storedBlock, column int) bool {
	return f != nil && b.info.Columns[column].Size >= leastDirectBytes && b.pack() == nil && !b.segment.inline
}

// read returns a column, which lies within the buffer.
func (f *segmentFiles) read(b *storedBlock, column int, buffer *[]byte) ([]byte, error) {
	index, err := f.indexOf(b.segment)
	if err != nil {
		return nil, err
	}
	key := appendColumnKey(nil, b, column)
	i, _ := slices.BinarySearchFunc(index.blocks, key, func(e indexEntry, key []byte) int { return bytes.Compare(e.separator, key) })
	if i == len(index.blocks) {
		return nil, pebble.ErrNotFound
	}
	file, err := f.db.guard.Open(index.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &guardfs.DamageError{Path: index.path, Fault: "is missing"}
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if *buffer, err = guardfs.ReadBlock(file, index.path, index.blocks[i].Handle, *buffer); err != nil {
		return nil, err
	}
	return valueIn(*buffer, key)
}

var keySchema = sync.OnceValue(func() *colblk.KeySchema {
	var options pebble.Options
	options.EnsureDefaults()
	return options.KeySchemas[options.KeySchema]
})

// valueIn finds a key's value in a data block.
func valueIn(data, key []byte) ([]byte, error) {
	var decoder colblk.DataBlockDecoder
	var entries colblk.DataBlockIter
	decoder.Init(keySchema(), data)
	entries.InitOnce(keySchema(), pebble.DefaultComparer, nil)
	if err := entries.Init(&decoder, sstable.NoTransforms); err != nil {
		return nil, err
	}
	if entry := entries.SeekGE(key, 0); entry != nil && bytes.Equal(entry.K.UserKey, key) {
		return entry.InPlaceValue(), nil
	}
	return nil, pebble.ErrNotFound
}

func (f *segmentFiles) indexOf(s *segment) (*fileIndex, error) {
	if index := s.index.Load(); index != nil {
		return index, nil
	}
	path, err := f.pathOf(s)
	if err != nil {
		return nil, err
	}
	index := &fileIndex{path: path}
	if err := withTableReader(f.db.guard, path, func(file vfs.File, table *sstable.Reader) error { return fillIndex(index, file, table) }); err != nil {
		return nil, err
	}
	s.index.Store(index)
	return index, nil
}

func (f *segmentFiles) pathOf(s *segment) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, known := f.listed[s.id]; !known {
		files, err := f.db.listSegmentFiles(1, math.MaxUint64)
		if err != nil {
			return "", err
		}
		f.listed = filesBySegment(files)
	}
	file, known := f.listed[s.id]
	if !known {
		return "", pebble.ErrNotFound
	}
	return file.path, f.db.checkSize(file)
}

func fillIndex(index *fileIndex, file vfs.File, table *sstable.Reader) error {
	layout, err := table.Layout()
	if err != nil {
		return err
	}
	var data []byte
	var entries colblk.IndexIter
	for _, handle := range layout.Index {
		if data, err = guardfs.ReadBlock(file, index.path, handle, data); err != nil {
			return err
		}
		if err := entries.Init(pebble.DefaultComparer, data, sstable.NoTransforms); err != nil {
			return err
		}
		for ok := entries.First(); ok; ok = entries.Next() {
			place, err := entries.BlockHandleWithProperties()
			if err != nil {
				return err
			}
			index.blocks = append(index.blocks, indexEntry{slices.Clone(entries.Separator()), place.Handle})
		}
	}
	return nil
}

// withTableReader opens one of Pebble's sstables without Pebble, and so without its caches.
func withTableReader(disk vfs.FS, path string, use func(vfs.File, *sstable.Reader) error) error {
	file, err := disk.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	table, err := sstable.NewReader(context.Background(), readable, tableReaderOptions())
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	return errors.Join(use(file, table), table.Close())
}
