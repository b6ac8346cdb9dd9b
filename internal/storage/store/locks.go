package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"arrayd/internal/sqlerr"
)

// lockTable holds a lock for each name that someone holds or waits for.
type lockTable struct {
	mu    sync.Mutex
	locks map[string]*nameLock
}

type nameLock struct {
	held  chan struct{} // a channel, so that waiters are served in order and can give up
	users int
}

type lockTimeoutKey struct{}

// WithLockTimeout returns a context under which a write waits only so long for its locks. Zero is no limit.
func WithLockTimeout(ctx context.Context, timeout time.Duration) context.Context {
	return context.WithValue(ctx, lockTimeoutKey{}, timeout)
}

// limitLockWait returns a context for one wait for locks, which ends when the lock timeout of ctx has passed.
func limitLockWait(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout, _ := ctx.Value(lockTimeoutKey{}).(time.Duration)
	if timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout,
		sqlerr.New(sqlerr.LockTimeout, "the statement was cancelled: it waited for another write for the lock_timeout of %v", timeout).
			WithHint("list('queries') shows what is running."))
}

// acquire takes the locks in name order, so that writers cannot deadlock.
func (t *lockTable) acquire(ctx context.Context, names []string) (release func(), err error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var taken []*nameLock
	release = func() {
		for i, lock := range taken {
			<-lock.held
			t.leave(names[i])
		}
	}
	for _, name := range names {
		lock := t.join(name)
		if err := lock.take(ctx); err != nil {
			t.leave(name)
			release()
			return nil, err
		}
		taken = append(taken, lock)
	}
	return release, nil
}

// awaitEach waits until each of several locks has been free, and holds none meanwhile. A writer that calls it
// before acquire does not keep the first lock from others for as long as a long statement has the second.
func (t *lockTable) awaitEach(ctx context.Context, names []string) error {
	if len(names) < 2 {
		return nil
	}
	for i := range names {
		release, err := t.acquire(ctx, names[i:i+1])
		if err != nil {
			return err
		}
		release()
	}
	return nil
}

func (l *nameLock) take(ctx context.Context) error {
	select {
	case l.held <- struct{}{}: // A free lock is taken however short the timeout is.
		return nil
	default:
	}
	ctx, cancel := limitLockWait(ctx)
	defer cancel()
	select {
	case l.held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *lockTable) join(name string) *nameLock {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.locks == nil {
		t.locks = map[string]*nameLock{}
	}
	if t.locks[name] == nil {
		t.locks[name] = &nameLock{held: make(chan struct{}, 1)}
	}
	t.locks[name].users++
	return t.locks[name]
}

func (t *lockTable) leave(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.locks[name].users--
	if t.locks[name].users == 0 {
		delete(t.locks, name)
	}
}
