package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"arrayd/internal/storage/storeerr"
	"arrayd/internal/wait"
)

// janitor does the work that nobody waits for: it drops garbage, merges small blocks and
// rewrites segments that are mostly dead. Dropping has a goroutine of its own, since the
// rest may have to wait for a writer.
type janitor struct {
	mu      sync.Mutex
	garbage []*segment
	changed map[int64]bool // the tables to look at

	dropWork, repackWork job
	// deadInline is the bytes of inline segments dropped since the last compaction.
	deadInline int64 // under dropWork.running
}

// job is one kind of background work.
type job struct {
	due     chan struct{}
	running sync.Mutex
}

func (c *job) wake() {
	select {
	case c.due <- struct{}{}:
	default:
	}
}

func (j *janitor) init() {
	j.changed = map[int64]bool{}
	j.dropWork.due, j.repackWork.due = make(chan struct{}, 1), make(chan struct{}, 1)
}

// discard hands over segments that nobody can reach.
func (j *janitor) discard(segments []*segment) {
	if len(segments) == 0 {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.garbage = append(j.garbage, segments...)
	j.dropWork.wake()
}

// noteChanged says that the tables may have small blocks or dead space.
func (j *janitor) noteChanged(tables []*Table) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, t := range tables {
		if !isHidden(t.Name) {
			j.changed[t.ID] = true
			j.repackWork.wake()
		}
	}
}

func (j *janitor) takeGarbage() []*segment {
	j.mu.Lock()
	defer j.mu.Unlock()
	garbage := j.garbage
	j.garbage = nil
	return garbage
}

func (j *janitor) takeChanged() []int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer clear(j.changed)
	return slices.Sorted(maps.Keys(j.changed))
}

// repeat does a job a pause after each time it falls due.
func (db *DB) repeat(ctx context.Context, c *job, pause time.Duration, do func(context.Context) error) {
	const pauseAfterFailure = 10 * time.Second
	for nextPause := pause; ; {
		select {
		case <-c.due:
		case <-ctx.Done():
			return
		}
		if !wait.For(ctx, nextPause) {
			return
		}
		nextPause = pause
		if err := do(ctx); err != nil && !db.space.closed.Load() && !db.isDeposed() {
			db.log.Error("background clean-up failed", "error", err)
			nextPause = pauseAfterFailure
		}
	}
}

// Tidy does now what is otherwise done in the background, and returns when nothing is left.
func (db *DB) Tidy(ctx context.Context) error {
	if err := db.Enter(); err != nil {
		return err
	}
	defer db.Leave()
	return db.backend.tidy(ctx)
}

// dropGarbage gives back the space of the segments that were discarded.
func (db *DB) dropGarbage(ctx context.Context) (err error) {
	defer storeerr.ContainPanic(&err)
	j := &db.janitor
	j.dropWork.running.Lock()
	defer j.dropWork.running.Unlock()
	garbage := j.takeGarbage()
	if len(garbage) == 0 || db.guard.Err() != nil {
		return nil
	}
	if err := db.dropSegments(ctx, garbage); err != nil {
		j.discard(garbage)
		return storeerr.IO("clean up", "the database", err)
	}
	for _, s := range garbage {
		if s.inline && s.pack.Load() == nil {
			j.deadInline += s.bytes
		}
	}
	if j.deadInline < int64(db.space.inlineBytes()) || db.space.closed.Load() {
		return nil
	}
	compacted, err := db.compactInline(ctx, j.deadInline)
	if err != nil {
		return storeerr.IO("clean up", "the database", err)
	}
	if compacted {
		j.deadInline = 0
	}
	return nil
}

// repackChanged repacks the tables that commits have touched, until nothing is left to do.
func (db *DB) repackChanged(ctx context.Context) (err error) {
	defer storeerr.ContainPanic(&err)
	j := &db.janitor
	j.repackWork.running.Lock()
	defer j.repackWork.running.Unlock()
	var errs []error
	for _, id := range j.takeChanged() {
		for more := true; more; {
			more, err = db.repack(ctx, id)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
