package afl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"sync"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
)

// Result holds a query's cells, or the outcome of any other statement. It belongs to one goroutine at a time.
type Result struct {
	run     *exec.Run
	columns []Column
	// stream is what is read. It is positions, but for the coords that have been looked up.
	stream, positions exec.Stream
	properties        array.Properties
	outcome           bind.Outcome
	endless           bool

	// next and stop are set once Next has been called.
	next func() (*chunk.Batch, bool)
	stop func()
	// end is what Next returns once the cells have run out.
	end error

	notices notice.Log
}

// open starts a query.
func (r *Result) open(binder *bind.Binder, node plan.Node) (err error) {
	shape := node.Shape()
	if r.columns, err = columnsOf(binder, shape); err != nil {
		return err
	}
	node = plan.WithShortcuts(node, plan.Reading{LongBatches: true}) // each batch costs a client a message
	stream, err := plan.ForClient(node).Open(r.run)
	if shape.Dataframe {
		stream = plan.Rearranged(stream, shape.Shown())
	}
	r.stream, r.positions, r.properties = stream, stream, shape.Properties
	if shape.HasCoords() && !shape.Dataframe {
		r.stream = plan.WithValues(stream, shape.Dims(), shape.All())
	}
	return err
}

// KeepPositions makes the dimensions that have coords come as their int64 positions, which suits a caller that fills
// a dense array. Call it before reading, and ask for the columns after it.
func (r *Result) KeepPositions() { r.stream, r.columns = r.positions, asPositions(r.columns) }

// Properties returns the properties of the result as a whole.
func (r *Result) Properties() array.Properties { return r.properties }

// Columns describes the vectors of each batch: the dimensions, then the attributes.
// It is nil for a statement that gives no cells.
func (r *Result) Columns() []Column { return r.columns }

// Next returns the next batch of cells, or [io.EOF] after the last. The batch is valid until the next call of Next
// or Close, and must not be changed. The query runs only a little ahead of its reader.
func (r *Result) Next() (*chunk.Batch, error) {
	if r.next == nil && r.end == nil {
		r.next, r.stop = iter.Pull(r.batches)
	}
	if r.end == nil {
		if b, ok := r.next(); ok {
			return b, nil
		}
	}
	return nil, r.end
}

var errClosed = sqlerr.New(sqlerr.Cancelled, "the result was closed")

func (r *Result) batches(yield func(*chunk.Batch) bool) {
	keep := (*chunk.Batch).Clone
	if r.stream.Parts <= 1 {
		keep = func(b *chunk.Batch) *chunk.Batch { return b } // the worker waits while it is lent
	}
	_ = r.finish(exec.InOrder(r.run, r.stream, func() func(*chunk.Batch) *chunk.Batch { return keep }, func(b *chunk.Batch) error {
		if !yield(b) {
			return errClosed
		}
		return nil
	}))
}

// Each takes the place of Next for a caller that turns all cells into bytes. Each of the query's
// workers calls newEncoder once, and encodes its batches with that encoder, in parallel with the others.
// The function deliver gets each batch's bytes in order, and must not keep them after it returns.
func (r *Result) Each(newEncoder func() func(dst []byte, b *chunk.Batch) []byte, deliver func(encoded []byte, cells int) error) error {
	if r.next != nil || r.end != nil {
		return errors.New("afl: Each was called on a result that has been read")
	}
	type encoded struct {
		bytes []byte
		cells int
	}
	spare := sync.Pool{New: func() any { return new(encoded) }}
	return r.finish(exec.InOrder(r.run, r.stream, func() func(*chunk.Batch) *encoded {
		encode := newEncoder()
		return func(b *chunk.Batch) *encoded {
			out := spare.Get().(*encoded)
			out.bytes, out.cells = encode(out.bytes[:0], b), b.Len
			return out
		}
	}, func(out *encoded) error {
		defer spare.Put(out)
		return deliver(out.bytes, out.cells)
	}))
}

// finish notes how the cells ended, and frees what the query held.
func (r *Result) finish(err error) error {
	if err = cmp.Or(r.notices.Err(), r.explain(err)); err == nil {
		r.end = io.EOF
	} else {
		r.end = err
	}
	r.stream, r.positions = exec.Stream{}, exec.Stream{}
	r.run.Close()
	return err
}

// explain gives an error that only says "cancelled" the reason and its SQLSTATE.
func (r *Result) explain(err error) error {
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if cause := r.run.Err(); cause != nil {
		err = cause
	}
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	return sqlerr.New(sqlerr.Cancelled, "the statement was stopped: %w", err)
}

// Close stops the query if it is still running, and frees what it holds.
// Calling it again does nothing.
func (r *Result) Close() {
	if r.stop != nil {
		r.stop()
	}
	if r.end == nil {
		_ = r.finish(nil)
	}
}

// Tag says what a statement that gives no cells did, as PostgreSQL's command tags do:
// INSERT 0 12, CREATE ARRAY.
func (r *Result) Tag() string { return r.outcome.Tag }

// Written returns the arrays that the statement changed, as A, or as A@3 for a new version.
func (r *Result) Written() []string { return r.outcome.Written }

// Notices returns the statement's warnings so far.
func (r *Result) Notices() []string {
	var texts []string
	for _, n := range r.notices.List() {
		texts = append(texts, n.Text)
	}
	return texts
}
