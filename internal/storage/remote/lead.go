package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/wait"
)

// handoverKey names the object in which a standby asks the primary to resign. It would seldom win the race for the next
// number otherwise, since a busy primary sends each put as soon as the one before has succeeded.
const handoverKey = "handover"

// holds reports whether a token is this directory's. The process that wrote it is then dead, or is this one.
func (r *Replica) holds(token string) bool {
	return token == r.token || token == r.owner.record.previous || token == r.owner.record.current
}

// mayTakeOver says when it is worth trying. Nothing that is committed depends on its being right.
func (r *Replica) mayTakeOver() bool {
	at := r.Position()
	isSilent := r.caughtUp.Load().Sub(r.heard) >= at.Lease
	return r.options.Role != AsFollower && (isSilent || at.Holder == "" || r.holds(at.Holder) || r.promotions.Load() > 0)
}

// takeOverIfDue makes the replica the primary, unless it is not time to, or another server is quicker.
func (r *Replica) takeOverIfDue(ctx context.Context) error {
	if !r.mayTakeOver() {
		return nil
	}
	last := r.Position()
	// Each term has a new token, so of two copies of a directory only one takes the term for its own.
	if r.owner.record.current != r.token {
		previous := r.token
		if r.holds(last.Holder) {
			previous = last.Holder
		}
		if err := r.owner.saveTokens(previous, r.token); err != nil {
			return err
		}
	}
	last.Holder, last.Lease, last.Retention = r.token, cmp.Or(r.options.Lease, last.Lease), cmp.Or(r.options.Retention, last.Retention)
	w, err := commitlog.TakeOver(ctx, r.bucket, last)
	if errors.Is(err, commitlog.ErrTaken) {
		return nil
	} else if err != nil {
		return err
	}
	if err := r.replay([]*commitlog.Object{{Position: w.Position()}}); err != nil {
		return err
	}
	r.db.Promoted()
	r.writer.Store(w)
	close(r.promoted)
	r.log.Info("became the primary", "bucket", r.bucket.String(), "term", w.Position().Term)
	return nil
}

// Promote returns once this standby is the primary, whatever has become of the last one.
func (r *Replica) Promote(ctx context.Context) error {
	if w := r.Writer(); w != nil {
		return r.confirm(ctx)
	}
	if r.options.Role == AsFollower {
		return sqlerr.New(sqlerr.NotInState, "this server only follows, and never takes over").WithHint("Start it with --standby in place of --follow.")
	}
	r.promotions.Add(1)
	defer r.promotions.Add(-1)
	if err := r.bucket.Put(ctx, handoverKey, fmt.Appendln(nil, r.Position().Term, r.token)); err != nil {
		return err
	}
	return r.awaitPromotion(ctx)
}

func (r *Replica) awaitPromotion(ctx context.Context) error {
	select {
	case <-r.promoted:
		return nil
	case <-r.life.Done():
		return context.Cause(r.life)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// lead keeps the lease until ctx or the term ends.
func (r *Replica) lead(ctx context.Context, w *commitlog.Writer) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	helpers.Go(r.deregister)
	helpers.Go(func() { r.resignWhenAsked(ctx, w) })
	for {
		pause := w.Position().Lease
		// A primary whose disk has failed lets the lease run out, and ends once it finds that a standby has taken over.
		if r.db.Writable() == nil {
			pause = w.KeepLease()
		} else {
			_ = r.confirm(ctx)
		}
		select {
		case <-time.After(pause):
		case <-w.Done():
			r.end(w.Err())
			return
		case <-ctx.Done():
			return
		}
	}
}

func (r *Replica) resignWhenAsked(ctx context.Context, w *commitlog.Writer) {
	at := w.Position()
	for wait.For(ctx, min(at.Lease/4, time.Second)) {
		// Most often there is no such object. If the bucket fails, the lease runs out in any case.
		request, _ := r.bucket.Get(ctx, handoverKey)
		if successor, isOfThisTerm := strings.CutPrefix(string(request), fmt.Sprint(at.Term, " ")); isOfThisTerm {
			_ = w.Resign(strings.TrimSpace(successor)) // it ends the term even if it fails
			return
		}
	}
}
