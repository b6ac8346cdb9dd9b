// Package backup makes a new data directory from another copy of a database: [Write] from one that is
// open, and [Rebuild] from the checkpoint in a bucket. Either leaves a whole database or none.
package backup

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/store"
	"arrayd/internal/storage/storeerr"
)

// Write copies a database as of one commit to dir, which must be missing or empty, while reads and
// writes go on. [store.Open] opens the copy. It shares no file with the original, and has no bucket:
// the blocks in packs are copied into it. Nothing is written to the database's own disk, so a backup
// works when that is full.
func Write(db *store.DB, dir string) error {
	dir = filepath.Clean(dir)
	options := db.Options()
	if err := datadir.CheckEmpty(options.FS, dir, "back up to"); err != nil {
		return err
	}
	if err := db.Enter(); err != nil {
		return err
	}
	defer db.Leave()
	err := fill(options.FS, dir, func() error { return copyDatabase(context.Background(), db, dir) })
	if err != nil && !errors.Is(err, store.ErrCorrupt) {
		return storeerr.IO("back up to", dir, err)
	}
	return err
}

func copyDatabase(ctx context.Context, db *store.DB, dir string) error {
	// A snapshot keeps the packs of later commits too, and so those that the copied files name.
	packs := db.Snapshot()
	defer packs.Release()
	if err := db.CopyFiles(dir); err != nil || db.Remote() == nil {
		return err
	}
	return store.Assemble(dir, db.Options(), func(copied *store.Assembly) error {
		return copied.LeaveBucket(ctx, db)
	})
}

// fill has write put Pebble's files in a directory, and only then marks the directory as a database,
// so that [store.Open] refuses one that was cut short. If write fails, its files are removed.
func fill(disk vfs.FS, dir string, write func() error) error {
	if err := write(); err != nil {
		return errors.Join(err, disk.RemoveAll(disk.PathJoin(dir, datadir.PebbleDir)))
	}
	if err := datadir.WriteFormat(disk, dir); err != nil {
		return storeerr.IO("create", dir, err)
	}
	return nil
}
