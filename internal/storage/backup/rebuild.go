package backup

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/store"
)

// Rebuild makes dir, which must be missing or empty, the database in [store.Options.Bucket], and returns as of when.
//
// If the bucket has no log, that is the database of its checkpoint, and the directory that had the bucket loses it.
// If it has one, dir gets every commit and becomes one more replica. But if the options give [remote.LogOptions.Until],
// dir is a backup as of that time, and the bucket's own database goes on as it was.
func Rebuild(ctx context.Context, dir string, options store.Options) (taken time.Time, err error) {
	options.FS, dir = cmp.Or(options.FS, vfs.Default), filepath.Clean(dir)
	if err := cmp.Or(bucket.CheckURL(options.Bucket, dir), datadir.CheckEmpty(options.FS, dir, "rebuild in")); err != nil {
		return taken, err
	}
	b, err := bucket.Open(ctx, options.Bucket, bucket.Options{})
	if err != nil {
		return taken, err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	first, err := commitlog.Read(ctx, b, 1)
	switch isPast := !options.Log.Until.IsZero(); {
	case err != nil:
		return taken, err
	case first != nil && isPast:
		return rebuildPast(ctx, dir, options)
	case first != nil:
		return replayInto(dir, options, func(*store.DB) error { return nil })
	case isPast:
		return taken, sqlerr.New(sqlerr.NoSuchFile, "the bucket %s has no log of commits, and so no history", b).
			WithHint("Check the URL. A database has a log once it has been served with --durable bucket.")
	}
	restore := func(rebuilt *store.Assembly) (err error) {
		taken, err = remote.Restore(ctx, b, rebuilt)
		return err
	}
	err = fill(options.FS, dir, func() error { return store.Assemble(dir, options, restore) })
	return taken, err
}

// replayInto opens an empty directory as a follower, lends it to use, and returns the time that it had reached.
// If anything fails, it empties the directory again.
func replayInto(dir string, options store.Options, use func(*store.DB) error) (reached time.Time, err error) {
	options.Log.Role = remote.AsFollower
	db, err := store.Open(dir, options)
	if err == nil {
		reached = time.Unix(0, db.Replica().Position().Time).UTC()
		err = errors.Join(use(db), db.Close())
	}
	if err != nil {
		return reached, errors.Join(err, datadir.Clear(options.FS, dir))
	}
	return reached, nil
}

// rebuildPast backs up a follower that stops in the past. That follower keeps the primary from deleting the packs meanwhile.
func rebuildPast(ctx context.Context, dir string, options store.Options) (reached time.Time, err error) {
	follower := options.FS.PathJoin(dir, "follower")
	err = fill(options.FS, dir, func() (err error) {
		reached, err = replayInto(follower, options, func(db *store.DB) error { return copyDatabase(ctx, db, dir) })
		return errors.Join(err, options.FS.RemoveAll(follower))
	})
	return reached, err
}
