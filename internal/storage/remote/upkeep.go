package remote

import (
	"context"
	"errors"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/storeerr"
	"arrayd/internal/wait"
)

// KeepUp does the upkeep now and at every interval, until ctx ends or the database takes no more writes.
// On a standby it begins with the takeover.
func (r *Remote) KeepUp(ctx context.Context) {
	// A task that is late to stop may leave objects that nothing tells of.
	const roundsToSweep = 60
	// However large the catalogue or the bucket, upkeep takes a small share of the time.
	const restPerWork = 10
	if r.replica != nil && r.replica.awaitPromotion(ctx) != nil {
		return
	}
	for round := 1; r.db.Writable() == nil; round++ {
		err := errors.Join(r.StopAbandoned(ctx), r.db.Offload(ctx))
		if round%roundsToSweep == 0 {
			r.sweepDue.Store(true)
		}
		began := time.Now()
		err = errors.Join(err, r.CheckpointAndCollect(ctx, r.interval))
		// Trimming earns no rest. Its work grows with the pause before it, so a busy log would never be caught up with.
		rest := max(r.interval, restPerWork*time.Since(began))
		err = errors.Join(err, r.trimHistory(ctx))
		if err != nil && ctx.Err() == nil && sqlerr.Code(err) != sqlerr.ReadOnly { // the end of a term is told elsewhere
			r.log.Error("the bucket's upkeep failed", "error", err)
		}
		if !wait.For(ctx, rest) {
			return
		}
	}
}

// Tidy is one round of upkeep that deletes all garbage, however young.
func (r *Remote) Tidy(ctx context.Context) error {
	r.sweepDue.Store(true)
	return errors.Join(r.StopAbandoned(ctx), r.CheckpointAndCollect(ctx, 0), r.trimHistory(ctx))
}

// CheckpointAndCollect renews the checkpoint, and then deletes the garbage that is older than grace.
// It is also how an idle database finds out that it has lost its bucket.
func (r *Remote) CheckpointAndCollect(ctx context.Context, grace time.Duration) error {
	return r.inUpkeep(ctx, func() error {
		if err := r.ConfirmOwner(ctx); err != nil {
			return err
		}
		if err := r.custody.renewCheckpoint(ctx); err != nil {
			return err
		}
		return r.custody.collect(ctx, grace)
	})
}

// inUpkeep does some work while it holds [Remote.upkeep].
func (r *Remote) inUpkeep(ctx context.Context, work func() error) (err error) {
	defer storeerr.ContainPanic(&err)
	if r.upkeep.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer r.upkeep.Release(1)
	return work()
}

// release brings the checkpoint up to date, and collects garbage for a moment, since a command may never run for an
// interval. The directory has everything, so a failure is only logged.
func (r *soleCustody) release() {
	const timeToCollect = 5 * time.Second
	if r.db.Writable() != nil {
		return
	}
	_ = r.upkeep.Acquire(context.Background(), 1) // it fails only when its context ends
	defer r.upkeep.Release(1)
	if err := r.renewCheckpoint(context.Background()); err != nil {
		r.log.Error("the bucket's checkpoint may lack the latest commits", "error", err)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeToCollect)
	defer cancel()
	if err := r.collect(ctx, r.interval); err != nil && ctx.Err() == nil {
		r.log.Error("the bucket's upkeep failed", "error", err)
	}
}
