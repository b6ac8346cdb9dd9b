package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/sqlerr"
	"arrayd/internal/store/guardfs"
)

// Backup writes a copy of the database as of one commit to dir, which must be missing or
// empty, while reads and writes go on. [Open] opens the copy. It shares no file with the
// original.
func (db *DB) Backup(dir string) error {
	if err := db.enter(); err != nil {
		return err
	}
	defer db.leave()
	if err := db.writable(); err != nil {
		return err
	}
	dir = filepath.Clean(dir)
	names, err := db.disk.List(dir)
	if len(names) > 0 {
		return sqlerr.New(sqlerr.BadArgument, "cannot back up to %s: it is not empty", dir)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = db.copyTo(dir)
	}
	if err != nil {
		return diskError("back up to", dir, err)
	}
	return nil
}

func (db *DB) copyTo(dir string) error {
	linked := db.disk.PathJoin(db.TempDir(), "backup-"+rand.Text())
	defer func() { _ = db.disk.RemoveAll(linked) }() // or else the next Open does
	if err := db.checkpoint(linked); err != nil {
		return err
	}
	copied := db.disk.PathJoin(dir, pebbleDir)
	if err := copyFiles(db.disk, linked, copied); err != nil {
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
