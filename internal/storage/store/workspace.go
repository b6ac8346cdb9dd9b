package store

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"arrayd/internal/budget"
	"arrayd/internal/chunk/block"
	"arrayd/internal/storage/storeerr"
)

// Workspace is all that it takes to read and write blocks: sizes, memory, a cache, and a place for
// segments. It has no catalogue and makes no commits. A [DB] has one, and so has each task of a cluster.
// Its methods may be called concurrently.
type Workspace struct {
	limits
	budget   *budget.Budget
	cache    columnCache
	segments segmentStore
	files    *segmentFiles // nil for a task

	lastSegment atomic.Uint64
	users       atomic.Int64 // calls that are using segments
	closed      atomic.Bool
}

// limits are the sizes that follow from the options.
type limits struct {
	blockCells   int
	blockBytes   int // of a block's decoded cells
	segmentBytes int
}

// inlineBytes is the most that a write puts in its commit's batch.
func (l limits) inlineBytes() int { return l.segmentBytes / 16 }

func newWorkspace(options Options, segments segmentStore) *Workspace {
	w := &Workspace{budget: cmp.Or(options.Budget, budget.New(defaultBudgetBytes)), segments: segments}
	share := int(min(max(w.budget.Limit()/16, 1<<20), 16<<20))
	w.limits = limits{
		blockCells:   min(cmp.Or(options.BlockCells, block.MaxCells), block.MaxCells),
		blockBytes:   share,
		segmentBytes: cmp.Or(options.SegmentBytes, share),
	}
	cacheBytes := cmp.Or(options.CacheBytes, defaultCacheBytes)
	w.cache.limit = int(cacheBytes - cacheBytes/pebbleCacheShare)
	return w
}

// enter keeps the segment store open until leave.
func (w *Workspace) enter() error {
	w.users.Add(1)
	if w.closed.Load() {
		w.leave()
		return storeerr.Closed()
	}
	return nil
}

func (w *Workspace) leave() { w.users.Add(-1) }

// fetchColumn returns the stored bytes of a column, which nobody may change. They may lie in the
// spare memory, if there is any, and are then good until that is used again.
func (w *Workspace) fetchColumn(ctx context.Context, b *storedBlock, column int, spare *[]byte) (data []byte, err error) {
	slot := b.slot(column)
	if data = slot.data(); data != nil {
		return data, nil
	}
	switch {
	case !w.files.canRead(b, column):
		var found [][]byte
		if found, err = w.segments.read(ctx, column, b); err == nil {
			data = found[0]
		}
	case spare != nil && !w.cache.admits(slot, b.info.Columns[column].Size):
		return w.files.read(b, column, spare)
	default:
		data, err = w.files.read(b, column, new([]byte))
	}
	if err == nil {
		w.cache.add(&cachedColumn{data: data, slot: slot})
	}
	return data, err
}

// writeScope is what all the writes of one transaction, or of one task, share.
type writeScope struct {
	space  *Workspace
	ctx    context.Context
	memory *budget.Budget // all of it is given back at the end
}

func (w *Workspace) newWriteScope(ctx context.Context) writeScope {
	return writeScope{space: w, ctx: ctx, memory: w.budget.Share()}
}

// interrupted returns an error if the work should stop.
func (s writeScope) interrupted() error {
	if s.space.closed.Load() {
		return storeerr.Closed()
	}
	return context.Cause(s.ctx)
}

// inParallel runs tasks 0 to n-1 on as many workers as there are processors and memory
// for. Each worker does its tasks with a function of its own.
func (s writeScope) inParallel(n int, newWorker func() func(task int) error) error {
	tasks := make(chan int, n)
	for task := range n {
		tasks <- task
	}
	close(tasks)
	workerBytes := int64(s.space.blockBytes)
	group, ctx := errgroup.WithContext(s.ctx)
	for i := range min(n, runtime.GOMAXPROCS(0)) {
		if i == 0 {
			s.memory.Take(workerBytes)
		} else if !s.memory.TryTake(workerBytes) {
			break
		}
		work := newWorker()
		group.Go(func() (err error) {
			defer s.memory.Give(workerBytes)
			defer storeerr.ContainPanic(&err)
			for task := range tasks {
				if ctx.Err() != nil {
					break
				}
				if err := work(task); err != nil {
					return err
				}
			}
			return s.interrupted()
		})
	}
	return group.Wait()
}
