package store

import (
	"context"
	"sync"
)

// background is the goroutines that [DB.Go] started.
type background struct {
	mu      sync.Mutex
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

// Go runs work in the background. [DB.Close] ends its context and waits for it.
func (db *DB) Go(work func(context.Context)) {
	b := &db.background
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx == nil {
		b.ctx, b.cancel = context.WithCancel(context.Background())
	}
	if !db.space.closed.Load() {
		b.workers.Go(func() { work(b.ctx) })
	}
}

func (b *background) stop() {
	b.mu.Lock()
	if b.cancel != nil {
		b.cancel()
	}
	b.mu.Unlock()
	b.workers.Wait()
}
