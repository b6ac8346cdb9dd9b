package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"arrayd/internal/bucket"
)

// What a database's bucket holds.
const (
	ownerKey          = "owner"
	checkpointsPrefix = "catalogue/"
	packsPrefix       = "packs/"
	queriesPrefix     = "queries/"
)

const defaultCheckpointInterval = time.Minute

// remote is a database's bucket, with what is known of the objects there.
type remote struct {
	bucket   *bucket.Bucket
	interval time.Duration
	owner    ownership
	running  sync.Map    // the ids of the queries that have not ended
	sweepDue atomic.Bool // whether the bucket may hold garbage

	upkeep sync.Mutex      // held to move segments, write a checkpoint or collect
	kept   *keptCheckpoint // nil unless the bucket is known to have just this one; under upkeep
}

// Bucket returns the database's bucket, or nil if it has none.
func (db *DB) Bucket() *bucket.Bucket {
	if db.remote == nil {
		return nil
	}
	return db.remote.bucket
}

// attach opens and claims the bucket that the options name, or else the one that the
// database had, if any.
func (db *DB) attach(ctx context.Context, options Options) error {
	deed, err := db.readDeed()
	if err != nil {
		return err
	}
	if options.Bucket == "" && !deed.isBound() {
		return nil
	}
	cache := bucket.Options{CacheDir: db.disk.PathJoin(db.dir, cacheDir), CacheBytes: options.BucketCacheBytes}
	b, err := bucket.Open(ctx, cmp.Or(options.Bucket, deed.url), cache)
	if err != nil {
		return err
	}
	db.remote = &remote{bucket: b, interval: cmp.Or(options.CheckpointInterval, defaultCheckpointInterval)}
	db.remote.owner.deed = deed
	db.remote.sweepDue.Store(true)
	return db.claim(ctx)
}

// keepUp does the bucket's upkeep now and at every interval, until ctx ends.
func (db *DB) keepUp(ctx context.Context) {
	// A task that is late to stop may leave files that nothing tells of.
	const roundsToSweep = 60
	// However large the catalogue or the bucket, upkeep takes a small share of the time.
	const restPerWork = 10
	r := db.remote
	for round := 1; !db.isReadOnly(); round++ {
		err := errors.Join(db.stopAbandoned(ctx), db.offload(ctx))
		if round%roundsToSweep == 0 {
			r.sweepDue.Store(true)
		}
		began := time.Now()
		if err = errors.Join(err, db.checkpointAndCollect(ctx, r.interval)); err != nil && ctx.Err() == nil {
			db.log.Error("the bucket's upkeep failed", "error", err)
		}
		select {
		case <-time.After(max(r.interval, restPerWork*time.Since(began))):
		case <-ctx.Done():
			return
		}
	}
}

// tidyBucket is a round of upkeep that allows no grace.
func (db *DB) tidyBucket(ctx context.Context) error {
	if db.remote == nil {
		return nil
	}
	db.remote.sweepDue.Store(true)
	return errors.Join(db.stopAbandoned(ctx), db.offload(ctx), db.dropGarbage(ctx), db.checkpointAndCollect(ctx, 0))
}

// leaveBucket brings the checkpoint up to date for Close. The directory has everything, so
// a failure is only logged.
func (db *DB) leaveBucket() {
	if db.remote == nil || db.isReadOnly() {
		return
	}
	ctx, cancel := db.remote.bucket.Limit(context.Background())
	defer cancel()
	if err := db.checkpointAndCollect(ctx, db.remote.interval); err != nil {
		db.log.Error("the bucket's checkpoint may lack the latest commits", "error", err)
	}
}

// checkpointAndCollect deletes nothing unless the bucket is still this database's, and its
// only checkpoint is one that this process wrote.
func (db *DB) checkpointAndCollect(ctx context.Context, grace time.Duration) (err error) {
	defer containPanic(&err)
	r := db.remote
	r.upkeep.Lock()
	defer r.upkeep.Unlock()
	if err := cmp.Or(db.writable(), db.confirmOwner(ctx)); err != nil {
		return err
	}
	if err := db.renewCheckpoint(ctx); err != nil || r.kept == nil {
		return err
	}
	if due, released := r.sweepDue.Swap(false), db.packs.takeReleased(); !due && !released {
		return nil
	}
	more, err := db.collect(ctx, grace)
	if more || err != nil {
		r.sweepDue.Store(true)
	}
	return err
}
