package store

import (
	"context"
	"slices"
	"sync"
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
		select {
		case lock.held <- struct{}{}:
			taken = append(taken, lock)
		case <-ctx.Done():
			t.leave(name)
			release()
			return nil, context.Cause(ctx)
		}
	}
	return release, nil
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
	if t.locks[name].users--; t.locks[name].users == 0 {
		delete(t.locks, name)
	}
}
