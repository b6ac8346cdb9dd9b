package spark

import (
	"context"
	"errors"
	"sync"
	"time"

	"arrayd/internal/wait"
)

// errNoExecutor says that a job waited, and that Spark ran none of the client's tasks meanwhile.
var errNoExecutor = errors.New("it has no executor, or none that is free")

// activity tells a job that waits its turn from one that may wait for ever. Spark queues a job
// without complaint when it has no executor, and Connect has no call that counts executors. But it
// reports how many of an operation's tasks are running, and while any of the client's operations
// has one, the queue moves.
type activity struct {
	mu      sync.Mutex
	running map[*operation]bool // those whose latest report had tasks running
	lastRan time.Time           // when an operation last left running
}

// report notes whether an operation has tasks running.
func (a *activity) report(o *operation, running bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if running {
		a.running[o] = true
	} else if a.running[o] {
		delete(a.running, o)
		a.lastRan = time.Now()
	}
}

// idleTime returns for how long no task has been seen to run.
func (a *activity) idleTime() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.running) > 0 {
		return 0
	}
	return time.Since(a.lastRan)
}

// awaitIdle returns true once it has waited through a whole period in which no task ran, or false if ctx ends first.
func (a *activity) awaitIdle(ctx context.Context, period time.Duration) bool {
	for left := period; left > 0; left = period - a.idleTime() {
		if !wait.For(ctx, left) {
			return false
		}
	}
	return true
}
