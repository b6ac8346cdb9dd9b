package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/guardfs"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/storeerr"
)

// CopyFiles copies Pebble's files, as of the latest commit, into another directory. It refuses a
// database that has lost a file or a part of one. Use it between [DB.Enter] and [DB.Leave].
func (db *DB) CopyFiles(dir string) error {
	err := guardfs.Verify(db.disk, db.pebblePath())
	if err != nil {
		return storeerr.IO("read", "the database's log", err)
	}
	if err := db.checkTableSizes(); err != nil {
		return err
	}
	// A commit under way may be in the log and yet fail.
	var image *guardfs.Image
	db.whileSettled(func() {
		// An image has only what is synced, which commits that are in a log are not. On a frozen disk it lacks the last of those.
		if db.replica != nil {
			err = pebbleOf(db).LogData(nil, pebble.Sync)
		}
		if err == nil {
			image, err = db.guard.TakeImage()
		}
	})
	if err != nil {
		return err
	}
	defer image.Release()
	return image.CopyTo(db.disk.PathJoin(dir, datadir.PebbleDir))
}

// Assembly is a directory that is being made into a database from the parts of another. Nobody can open
// it yet, so it is changed without commits.
type Assembly struct{ notes }

// Assemble opens Pebble's files in a directory, or creates them, for fill to change.
// Of the options, only the file system and the logger count.
func Assemble(dir string, options Options, fill func(*Assembly) error) (err error) {
	db := newDB(dir, Options{FS: options.FS, Logger: options.Logger})
	defer func() { err = errors.Join(err, db.closeFiles(), db.disk.RemoveAll(db.TempDir())) }()
	if err := cmp.Or(db.disk.MkdirAll(db.pebblePath(), 0o700), db.disk.MkdirAll(db.TempDir(), 0o700)); err != nil {
		return storeerr.IO("create", db.dir, err)
	}
	if err := db.openPebble(0); err != nil {
		return err
	}
	return fill(&Assembly{notes{db}})
}

// Import implements [remote.Importer].
func (a *Assembly) Import(read func(add func(key, value []byte) error) error) error {
	if err := a.db.importEntries(read); err != nil {
		return err
	}
	return a.db.load()
}

// importEntries stores the entries that read lends to add.
func (db *DB) importEntries(read func(add func(key, value []byte) error) error) error {
	batch := pebbleOf(db).NewBatch()
	defer batch.Close()
	err := read(func(key, value []byte) error {
		err := batch.Set(key, value, nil)
		if err == nil && batch.Len() > memTableBytes/4 {
			err = batch.Commit(pebble.NoSync)
			batch.Reset()
		}
		return db.wrote(err)
	})
	if err != nil {
		return err
	}
	return db.wrote(batch.Commit(pebble.Sync))
}

// LeaveBucket makes a copy of a database's files do without the bucket: each pack that the copy names is
// downloaded as a segment of its own, and the notes of the bucket go. It stops if the original is closed.
func (a *Assembly) LeaveBucket(ctx context.Context, original *DB) error {
	if err := a.db.load(); err != nil {
		return err
	}
	if err := a.db.dropGarbage(ctx); err != nil {
		return err
	}
	for _, t := range a.db.current.Load().tables {
		for s, blocks := range packedBlocks(t) {
			if original.space.closed.Load() {
				return storeerr.Closed()
			}
			ranges, err := readWholePack(ctx, original.Bucket(), s)
			if err != nil {
				return storeerr.IO("read", t.label(), err)
			}
			if err := a.unpack(s, blocks, ranges); err != nil {
				return err
			}
		}
	}
	return a.db.wrote(cmp.Or(
		pebbleOf(a.db).Delete([]byte{remote.PositionNote}, pebble.NoSync),
		pebbleOf(a.db).DeleteRange([]byte{remote.OwnershipNote}, []byte{remote.QueryNote + 1}, pebble.Sync)))
}

// unpack turns a segment from a pack, whose ranges are given, into an sstable that has some of its blocks.
func (a *Assembly) unpack(s *segment, blocks []*storedBlock, ranges [][]byte) error {
	index := s.pack.Swap(nil)
	for _, b := range blocks {
		b.buffered = make([][]byte, len(b.info.Columns))
		for column := range b.buffered {
			if i, ok := index.Find(b.ordinal, column); ok {
				b.buffered[column] = ranges[i]
			}
		}
	}
	// The blocks keep their ordinals, and this is the order of their keys.
	slices.SortFunc(blocks, func(a, b *storedBlock) int {
		return cmp.Or(cmp.Compare(a.instance, b.instance), cmp.Compare(a.ordinal, b.ordinal))
	})
	if err := a.db.ingest(s, blocks); err != nil {
		return err
	}
	return pebbleOf(a.db).Set(makeKey(segmentPrefix, s.id), encodeSegment(s), pebble.NoSync)
}
