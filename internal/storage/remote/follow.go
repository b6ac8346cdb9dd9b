package remote

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/wait"
)

// pollInterval is how often a follower that has the whole log asks for the next object.
const pollInterval = 100 * time.Millisecond

// follow replays the log until ctx ends, the replica does, or it has taken over.
func (r *Replica) follow(ctx context.Context) {
	var renewals sync.WaitGroup
	defer renewals.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	renewals.Go(func() { r.keepRegistered(ctx) })
	if !r.options.Until.IsZero() {
		<-ctx.Done()
		return
	}
	r.log.Info("following", "bucket", r.bucket.String(), "position", r.Position().Number)
	for isFailing := false; r.Writer() == nil && wait.For(ctx, pollInterval); {
		err := r.catchUp(ctx)
		if err == nil {
			err = r.takeOverIfDue(ctx)
		}
		if errors.Is(err, commitlog.ErrTrimmed) || errors.Is(err, sqlerr.ErrCorrupt) {
			r.end(err)
		}
		switch {
		case r.life.Err() != nil || ctx.Err() != nil:
			return
		case err != nil && !isFailing:
			r.log.Error("cannot follow the log, and will keep trying", "error", err)
		case err == nil && isFailing:
			r.log.Info("following the log again")
		}
		isFailing = err != nil
	}
}

// catchUp replays the log to its end. The further behind it proves to be, the more objects it fetches at once.
func (r *Replica) catchUp(ctx context.Context) error {
	const mostAtOnce = 16
	for round := 0; ; round++ {
		asked, wanted := time.Now(), min(max(round, 1), mostAtOnce)
		objects, err := r.fetch(ctx, wanted)
		if err != nil {
			return err
		}
		if err := r.replay(objects); err != nil {
			return err
		}
		if len(objects) == wanted {
			continue
		}
		// A primary is never silent for long. If it seems to be, the next object may have been deleted.
		if at := r.Position(); time.Since(r.heard) > at.Lease/2 {
			if err := commitlog.CheckKept(ctx, r.bucket, at.Number+1); err != nil {
				return err
			}
		}
		r.caughtUp.Store(&asked)
		return nil
	}
}

// fetch gives up on a request sooner than the bucket would, since a standby that waits for one cannot take over.
// The limit grows with the lag, so a large object comes through a slow connection in the end.
func (r *Replica) fetch(ctx context.Context, most int) ([]*commitlog.Object, error) {
	const leastPatience = 5 * time.Second
	patience := leastPatience + r.Lag()/2
	ctx, cancel := context.WithTimeoutCause(ctx, patience, sqlerr.New(sqlerr.IO, "the bucket %s %w in time", r.bucket, bucket.ErrStalled))
	defer cancel()
	objects, err := commitlog.ReadAfter(ctx, r.bucket, r.Position(), most)
	if until := r.options.Until; !until.IsZero() {
		objects = slices.DeleteFunc(objects, func(o *commitlog.Object) bool { return time.Unix(0, o.Time).After(until) })
	}
	return objects, err
}

// replay ends the replica if it fails, since the database may then have some of the commits.
func (r *Replica) replay(objects []*commitlog.Object) error {
	if len(objects) == 0 {
		return nil
	}
	if err := r.db.Replay(objects); err != nil {
		r.end(err)
		return err
	}
	r.followed.Store(new(objects[len(objects)-1].Position))
	r.heard = time.Now()
	return nil
}
