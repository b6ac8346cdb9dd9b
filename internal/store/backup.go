package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/store/guardfs"
)

// Backup writes a copy of the database as of one commit to dir, which must be missing or
// empty, while reads and writes go on. [Open] opens the copy. It shares no file with the
// original, and has no bucket: the blocks in packs are copied into it.
func (db *DB) Backup(dir string) error {
	if err := db.enter(); err != nil {
		return err
	}
	defer db.leave()
	if err := db.writable(); err != nil {
		return err
	}
	dir = filepath.Clean(dir)
	if err := checkEmpty(db.disk, dir, "back up to"); err != nil {
		return err
	}
	if err := db.copyTo(dir); errors.Is(err, ErrCorrupt) {
		return err
	} else if err != nil {
		return diskError("back up to", dir, err)
	}
	return nil
}

func (db *DB) copyTo(dir string) error {
	packs := db.Snapshot() // it keeps those of later commits too
	defer packs.Release()
	linked := db.disk.PathJoin(db.TempDir(), "backup-"+rand.Text())
	defer func() { _ = db.disk.RemoveAll(linked) }() // or else the next Open does
	if err := db.checkpoint(linked); err != nil {
		return err
	}
	copied := db.disk.PathJoin(dir, pebbleDir)
	err := copyFiles(db.disk, linked, copied)
	if err == nil && db.remote != nil {
		err = db.detachCopy(dir)
	}
	if err != nil {
		return errors.Join(err, db.disk.RemoveAll(copied))
	}
	// This comes last, so that Open refuses a copy that was cut short.
	return writeFormat(db.disk, dir)
}

// checkpoint has Pebble link its files into a directory on the same file system.
func (db *DB) checkpoint(dir string) error {
	// Pebble lists its tables first and copies its log later. A commit in between could
	// give the checkpoint a catalogue that names a segment it lacks.
	db.commitMu.Lock()
	defer db.commitMu.Unlock()
	if err := guardfs.Verify(db.disk, db.pebblePath()); err != nil {
		return err
	}
	if err := cmp.Or(db.kv.Checkpoint(dir), db.guard.Err()); err != nil {
		return err
	}
	return guardfs.Seal(db.disk, dir)
}

func copyFiles(disk vfs.FS, from, to string) error {
	names, err := disk.List(from)
	if err := cmp.Or(err, disk.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	for _, name := range names {
		if err := vfs.Copy(disk, disk.PathJoin(from, name), disk.PathJoin(to, name)); err != nil {
			return err
		}
	}
	return guardfs.SyncDir(disk, to)
}

// detachCopy turns the packs that a copy of the database names into segments of its own.
func (db *DB) detachCopy(dir string) (err error) {
	ctx := context.Background()
	copied := newDB(dir, Options{FS: db.disk, Logger: db.log})
	defer func() { err = errors.Join(err, copied.closeFiles(), db.disk.RemoveAll(copied.TempDir())) }()
	if err := cmp.Or(db.disk.MkdirAll(copied.TempDir(), 0o700), copied.openPebble(0)); err != nil {
		return err
	}
	if err := copied.load(); err != nil {
		return err
	}
	if err := copied.dropGarbage(ctx); err != nil {
		return err
	}
	for _, t := range copied.current.Load().tables {
		for s, blocks := range packedBlocks(t) {
			if db.closed.Load() {
				return errClosed()
			}
			if err := db.download(ctx, s.pack.Load(), blocks); err != nil {
				return diskError("read", t.label(), err)
			}
			s.pack.Store(nil)
			if err := cmp.Or(copied.ingest(s, blocks), copied.kv.Set(makeKey(segmentPrefix, s.id), encodeSegment(s), pebble.NoSync)); err != nil {
				return err
			}
		}
	}
	return copied.wrote(copied.kv.DeleteRange([]byte{deedPrefix}, []byte{pendingPrefix + 1}, pebble.Sync))
}

// packedBlocks returns the blocks of each of a table's packs, in the order of Pebble's keys.
func packedBlocks(t *Table) map[*segment][]*storedBlock {
	blocks, _ := t.blocks()
	slices.SortFunc(blocks, func(a, b *storedBlock) int {
		return cmp.Or(cmp.Compare(a.instance, b.instance), cmp.Compare(a.ordinal, b.ordinal))
	})
	bySegment := map[*segment][]*storedBlock{}
	for _, b := range blocks {
		if b.pack() != nil {
			bySegment[b.segment] = append(bySegment[b.segment], b)
		}
	}
	return bySegment
}

// download stages some of a pack's blocks.
func (db *DB) download(ctx context.Context, p *pack, blocks []*storedBlock) error {
	pieces, err := db.remote.bucket.ReadUncached(ctx, p.key, p.ranges...)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		b.staged = make([][]byte, len(b.info.Columns))
		for column := range b.staged {
			if i, ok := p.index(b.ordinal, column); ok {
				b.staged[column] = pieces[i]
			}
		}
	}
	return nil
}
