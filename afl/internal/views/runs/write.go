package runs

import (
	"math"
	"strconv"
	"sync"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/storage/store"
)

// partBits is how much of a row's coordinate numbers it within its part.
const partBits = 40

// Options says how to write a run.
type Options struct {
	ID int64
	// Bounded is the column of integers whose least and greatest values become Low and High, or -1.
	Bounded int
	// Small is the most bytes that the rows may take, decoded, for the run to be a record.
	Small int
}

// Write reads cells, which have every column of shape, and stores them in their order.
// If there are none it stores nothing.
func Write(r *exec.Run, txn *store.Txn, shape plan.Shape, cells exec.Stream, options Options) (Descriptor, error) {
	const partsPerThread = 4
	cells = cells.Coarsen(r.Threads * partsPerThread)
	w := &writer{Options: options, txn: txn, shape: shape, parts: make([]part, cells.Parts)}
	w.run = Descriptor{ID: options.ID}
	if options.Bounded >= 0 {
		w.run.Low, w.run.High = math.MaxInt64, math.MinInt64
	}
	err := r.Drain(cells, func(read exec.Reader) func(int) error {
		return func(i int) error {
			p := &w.parts[i]
			p.next = int64(i) << partBits
			if err := read(i, func(b *chunk.Batch) error { return w.add(p, b) }); err != nil || p.appender == nil {
				return err
			}
			return p.appender.Flush()
		}
	})
	if err != nil || w.run.Rows == 0 {
		return Descriptor{}, err
	}
	if w.table == nil {
		return w.finishRecord(), nil
	}
	return w.finishArray()
}

// writer holds rows back until it knows that they are too many for a record.
type writer struct {
	Options
	txn   *store.Txn
	shape plan.Shape
	parts []part

	mu    sync.Mutex
	run   Descriptor
	bytes int
	table *store.Writer
}

type part struct {
	held     chunk.Batch
	appender *store.Appender
	next     int64
	numbers  chunk.Vector
	numbered chunk.Batch
}

func (w *writer) add(p *part, b *chunk.Batch) error {
	table, err := w.count(b)
	switch {
	case err != nil:
		return err
	case table == nil:
		p.held.Append(b, 0, b.Len)
		return nil
	}
	if err := p.release(table); err != nil {
		return err
	}
	return p.append(b)
}

// count notes some rows, and returns the array's writer once there is need of one.
func (w *writer) count(b *chunk.Batch) (_ *store.Writer, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.run.Rows += int64(b.Len)
	for c := range b.Cols {
		for _, text := range b.Cols[c].Texts {
			w.run.TextBytes += int64(len(text))
		}
	}
	if w.Bounded >= 0 {
		low, high := kernel.MinMaxInts(b.Cols[w.Bounded].Ints)
		w.run.Low, w.run.High = min(w.run.Low, low), max(w.run.High, high)
	}
	if w.table != nil {
		return w.table, nil
	}
	w.bytes += max(b.Bytes(), 8*b.Len)
	if w.bytes <= w.Small {
		return nil, nil
	}
	schema := array.Schema{Dims: []array.Dimension{{Name: "n", High: array.MaxCoordinate, Chunk: 1 << partBits}}}
	for c, column := range w.shape.Columns {
		schema.Attrs = append(schema.Attrs, array.Attribute{Name: "c" + strconv.Itoa(c), Type: column.Type})
	}
	if err = w.txn.Create(Name(w.ID), schema, false); err == nil {
		w.table, err = w.txn.Write(Name(w.ID), store.Replace)
	}
	return w.table, err
}

// release gives the array the rows that were held back.
func (p *part) release(table *store.Writer) error {
	if p.appender != nil {
		return nil
	}
	p.appender = table.NewAppender()
	if p.held.Len == 0 {
		return nil
	}
	return p.append(&p.held)
}

func (p *part) append(b *chunk.Batch) error {
	p.numbers.Reset(array.Int64, b.Len)
	kernel.Iota(p.numbers.Ints, p.next)
	p.next += int64(b.Len)
	p.numbered.Len, p.numbered.Cols = b.Len, append(append(p.numbered.Cols[:0], p.numbers), b.Cols...)
	return p.appender.Append(&p.numbered)
}

func (w *writer) finishRecord() Descriptor {
	all := &w.parts[0].held
	for i := 1; i < len(w.parts); i++ {
		if held := &w.parts[i].held; held.Len > 0 {
			all.Append(held, 0, held.Len)
		}
	}
	encoded := block.AppendBatch(nil, all)
	w.txn.SetRecord(Name(w.ID), encoded)
	w.run.Bytes = int64(len(encoded))
	return w.run
}

func (w *writer) finishArray() (Descriptor, error) {
	for i := range w.parts {
		if p := &w.parts[i]; p.appender == nil && p.held.Len > 0 {
			if err := p.release(w.table); err != nil {
				return Descriptor{}, err
			}
		}
	}
	if err := w.txn.FinishWrites(); err != nil {
		return Descriptor{}, err
	}
	table, _ := w.txn.Table(Name(w.ID))
	cells, err := table.At(0)
	if err != nil {
		return Descriptor{}, err
	}
	for _, summary := range cells.Summary() {
		w.run.Bytes += kernel.SumInts(summary.Bytes)
	}
	return w.run, nil
}
