package commitlog

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
)

// Writer is the primary's end of the log, for one term. Its methods may be called concurrently.
type Writer struct {
	bucket *bucket.Bucket
	// term ends with the reason why nothing more can be written.
	term context.Context
	end  context.CancelCauseFunc

	// appending is held for the whole of a put. Without it, all objects up to at are this term's, and no other has been tried.
	appending *semaphore.Weighted
	// asking is held by the one caller of [Writer.Confirm] that asks the bucket. The others share its answer.
	asking *semaphore.Weighted
	// requests numbers the puts and the questions as they begin.
	requests atomic.Uint64

	mu sync.Mutex
	at Position
	// confirmed is the latest request to have shown that the term had not ended.
	confirmed uint64
	renewed   time.Time // when the latest put began
}

// TakeOver opens a term after the last object that a server has read. The position may have a new holder, lease and retention.
// It fails with [ErrTaken] if the log has gone on, and with [ErrTrimmed] if it went on long ago.
func TakeOver(ctx context.Context, b *bucket.Bucket, last Position) (*Writer, error) {
	at, began := last.next(), time.Now()
	at.Term, at.PreviousTerm = at.Number, last.Term
	if err := create(ctx, b, Object{Position: at}); err != nil {
		return nil, err
	}
	if err := CheckKept(ctx, b, at.Number); err != nil {
		return nil, err
	}
	w := &Writer{bucket: b, appending: semaphore.NewWeighted(1), asking: semaphore.NewWeighted(1), at: at, renewed: began}
	w.term, w.end = context.WithCancelCause(context.Background())
	return w, nil
}

// Position returns that of the latest object that is known to be in the bucket.
func (w *Writer) Position() Position {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.at
}

// Done is closed when the term has ended.
func (w *Writer) Done() <-chan struct{} { return w.term.Done() }

// Err returns why the term has ended, or nil.
func (w *Writer) Err() error { return context.Cause(w.term) }

// endTerm ends the term, and returns the first reason that was given.
func (w *Writer) endTerm(why string) error {
	w.end(sqlerr.New(sqlerr.ReadOnly, "this server is no longer the primary: %s", why).
		WithHint("Connect again, to whichever server is the primary now."))
	return w.Err()
}

const takenOver = "another has taken over"

// Append returns once some commits are in the bucket. Any failure ends the term. One with the code
// [sqlerr.OutcomeUnknown] leaves open whether the commits are there, and any other means that they are not.
func (w *Writer) Append(commits []byte, lastSegment uint64) (Position, error) {
	return w.append(func(o *Object) { o.Commits, o.LastSegment = commits, lastSegment })
}

// Resign ends the term, and lets the directory with a token take over without waiting for the lease, or any if the token is empty.
func (w *Writer) Resign(successor string) error {
	_, err := w.append(func(o *Object) { o.Holder = successor })
	return err
}

// KeepLease writes an empty object if the log has been silent for a quarter of the lease, and returns when to call it again.
func (w *Writer) KeepLease() time.Duration {
	untilDue := func() time.Duration {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.at.Lease/4 - time.Since(w.renewed)
	}
	if untilDue() <= 0 {
		_, _ = w.append(func(*Object) {}) // a failure ends the term, and is told by Err
	}
	return untilDue()
}

func (w *Writer) append(fill func(*Object)) (Position, error) {
	// A put is never given up for its caller's sake, since the next could not be sent until its outcome is known.
	ctx := context.Background()
	_ = w.appending.Acquire(ctx, 1) // it fails only when its context ends
	defer w.appending.Release(1)
	if err := w.Err(); err != nil {
		return Position{}, err
	}
	last := w.Position()
	o := Object{Position: last.next()}
	fill(&o)
	request, began := w.requests.Add(1), time.Now()
	if err := create(ctx, w.bucket, o); err != nil {
		return Position{}, w.fail(ctx, o, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at, w.confirmed, w.renewed = o.Position, request, began
	if o.Holder != last.Holder {
		_ = w.endTerm("it has resigned")
	}
	return o.Position, nil
}

// fail ends the term after a put that did not succeed, and returns the error for its commits.
func (w *Writer) fail(ctx context.Context, o Object, cause error) error {
	if errors.Is(cause, ErrTaken) {
		deposed := w.endTerm(takenOver)
		// Below the floor, the other object may be a void takeover in the place of this one.
		ctx, cancel := withPatience(ctx, w.bucket, o.Lease, 0)
		defer cancel()
		if CheckKept(ctx, w.bucket, o.Number) == nil {
			return deposed
		}
	}
	_ = w.endTerm("it cannot write to the log: " + cause.Error())
	return sqlerr.New(sqlerr.OutcomeUnknown, "it is not known whether the commit reached the bucket: %w", cause).
		WithHint("Connect again, to whichever server is the primary now. The statement is there whole or not at all.")
}

// Mark returns a token of the present moment, for [Writer.Confirm].
func (w *Writer) Mark() uint64 { return w.requests.Load() }

// Confirm returns nil only if the term had not ended at some moment after a mark.
func (w *Writer) Confirm(ctx context.Context, mark uint64) error {
	isConfirmed := func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.confirmed > mark
	}
	if isConfirmed() {
		return nil
	}
	if w.asking.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer w.asking.Release(1)
	for !isConfirmed() {
		if w.appending.Acquire(ctx, 1) != nil {
			return context.Cause(ctx)
		}
		last, request := w.Position(), w.requests.Add(1)
		w.appending.Release(1)
		if isConfirmed() {
			break
		}
		if err := w.Err(); err != nil {
			return err
		}
		if err := w.ask(ctx, last, request); err != nil {
			return err
		}
	}
	return nil
}

// ask looks for a takeover after the last object. Puts need not wait for it. If one begins meanwhile, the answer may be about
// that put's object and is not used: the put's own outcome will tell.
func (w *Writer) ask(ctx context.Context, last Position, request uint64) error {
	ctx, cancel := withPatience(ctx, w.bucket, last.Lease, 0)
	defer cancel()
	takeover, err := Read(ctx, w.bucket, last.Number+1)
	switch {
	case w.requests.Load() != request:
		return nil
	case err != nil:
		return sqlerr.New(sqlerr.Code(err), "this server cannot tell whether it is still the primary: %w", err)
	case takeover != nil:
		return w.endTerm(takenOver)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.confirmed = max(w.confirmed, request)
	return nil
}
