package store

import (
	"slices"
	"sync"
	"sync/atomic"

	"arrayd/chunk"
	"arrayd/internal/storage/pack"
)

// Mode says what becomes of an array's cells when new ones are written.
type Mode uint8

const (
	// Replace makes a version that holds only the new cells.
	Replace Mode = iota
	// Overwrite lays the new cells over the old ones.
	Overwrite
)

// Writer takes the cells of one new version. Its methods may be called concurrently. It is
// finished by the transaction's next change to the same array, or by the commit. Its
// appenders must be idle by then.
type Writer struct {
	writeScope
	packs    *pack.References // the database's, for what is adopted
	table    *Table           // the transaction's draft
	segments *segmentWriter
	mode     Mode
	cells    atomic.Int64

	mu          sync.Mutex
	appenders   []*Appender
	adopted     []*storedBlock
	sample      []*chunk.Batch
	sampleCells int
	sampleBytes int
	err         error
	version     int64
	written     []*storedBlock // the cells that it was given, once it is finished
}

// Write starts a new version of an array.
func (txn *Txn) Write(name string, mode Mode) (*Writer, error) {
	t, err := txn.draft(name)
	if err != nil {
		return nil, err
	}
	t.Schema = resolveChunks(t.Schema)
	txn.writers[t] = &Writer{
		writeScope: txn.writeScope, packs: &txn.db.packs, table: t, segments: txn.newSegmentWriter(t),
		mode: mode, version: t.Latest() + 1,
	}
	return txn.writers[t], nil
}

// Version returns the number of the version being written.
func (w *Writer) Version() int64 { return w.version }

// Cells returns the number of cells appended so far.
func (w *Writer) Cells() int64 { return w.cells.Load() }

// NewAppender returns an appender for one worker.
func (w *Writer) NewAppender() *Appender {
	w.mu.Lock()
	defer w.mu.Unlock()
	a := &Appender{writer: w, table: w.table, encoder: w.table.newEncoder(), grid: w.table.grid, open: map[string]*openChunk{}}
	a.repeats.watching = isRegionShape(w.table.Schema.Dims)
	w.appenders = append(w.appenders, a)
	return a
}

// Fail returns err, and sees to it that a version with a failed append is never committed.
func (w *Writer) Fail(err error) error {
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.err == nil {
			w.err = err
		}
	}
	return err
}

// offerSample shows some of the first cells to the writer, and returns the grid once it
// has seen enough to choose one.
func (w *Writer) offerSample(b *chunk.Batch) grid {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := w.table
	if t.grid == nil && isMetadataShape(t.Schema.Dims) {
		t.grid = declaredGrid(t.Schema.Dims) // which suits the samples to come better than a guess from the first few
	}
	if t.grid == nil {
		w.sample = append(w.sample, b)
		w.sampleCells += b.Len
		w.sampleBytes += b.Bytes()
		if w.sampleCells >= t.space.blockCells || w.sampleBytes >= t.space.blockBytes {
			w.fixGrid()
		}
	}
	return t.grid
}

func (w *Writer) fixGrid() {
	w.table.grid = chooseGrid(w.table.Schema.Dims, w.sample, w.table.space.blockCells)
	w.sample = nil
}

// finish makes the new version in the draft.
func (w *Writer) finish() error {
	blocks, err := w.drain()
	if err != nil {
		return err
	}
	changes, err := groupByChunk(w.table, blocks)
	if err != nil {
		return err
	}
	w.written = blocks
	if w.mode == Replace {
		w.table.endAll(w.version)
	} else if err := w.overwrite(changes); err != nil {
		return err
	}
	w.table.addVersion(changes)
	return w.segments.settle()
}

// drain ends the appenders and returns their blocks with those that were adopted.
func (w *Writer) drain() ([]*storedBlock, error) {
	if w.err != nil {
		return nil, w.err
	}
	if len(w.sample) > 0 {
		w.fixGrid()
	}
	blocks := w.adopted
	for _, a := range w.appenders {
		if err := a.release(w.table.grid); err != nil {
			return nil, err
		}
		if err := a.endPart(); err != nil {
			return nil, err
		}
		blocks = append(blocks, a.sealed...)
		w.memory.Give(int64(a.reserved) + a.repeats.reserved)
	}
	w.appenders = nil
	return blocks, nil
}

// groupByChunk sorts new blocks into their chunks, and checks that they do not overlap.
func groupByChunk(t *Table, blocks []*storedBlock) ([]*chunkChange, error) {
	sortBlocks(blocks)
	var changes []*chunkChange
	byPosition := map[string]*chunkChange{}
	for _, b := range blocks {
		position := t.positionOf(b)
		key := string(appendPosition(nil, position))
		change := byPosition[key]
		if change == nil {
			change = &chunkChange{chunk: t.chunkAt(position)}
			byPosition[key] = change
			changes = append(changes, change)
		} else if last := change.added[len(change.added)-1].info.Last; slices.Compare(last, b.info.First) >= 0 {
			return nil, errOrder(t, last, b.info.First)
		}
		change.added = append(change.added, b)
	}
	slices.SortFunc(changes, func(a, b *chunkChange) int { return slices.Compare(a.chunk.position, b.chunk.position) })
	return changes, nil
}
