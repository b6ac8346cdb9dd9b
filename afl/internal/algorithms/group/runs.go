package group

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// isPlain reports whether a vector is just its Ints.
func isPlain(v *chunk.Vector) bool { return len(v.Ints) > 0 && len(v.Nulls) == 0 }

func allPlain(keys *chunk.Batch) bool {
	for k := range keys.Cols {
		if !isPlain(&keys.Cols[k]) {
			return false
		}
	}
	return true
}

func allConstant(keys []chunk.Vector) bool {
	return !slices.ContainsFunc(keys, func(key chunk.Vector) bool { return !key.Const })
}

// equalKeys reports whether cell i of a and cell j of b agree in all columns.
func equalKeys(a *chunk.Batch, i int, b *chunk.Batch, j int) bool {
	for k := range a.Cols {
		var equal bool
		switch v, w := &a.Cols[k], &b.Cols[k]; {
		case len(v.Nulls)+len(w.Nulls) > 0 || len(v.Floats) > 0:
			equal = v.Compare(i, w, j) == 0
		case len(v.Ints) > 0:
			equal = v.Int(i) == w.Int(j)
		default:
			equal = v.Text(i) == w.Text(j)
		}
		if !equal {
			return false
		}
	}
	return true
}

// leadingRun returns how many cells at the start of a batch agree in all columns.
func leadingRun(keys *chunk.Batch) int {
	n := keys.Len
	for k := len(keys.Cols) - 1; k >= 0; k-- { // the last key usually changes first
		switch v := &keys.Cols[k]; {
		case v.Const:
		case isPlain(v):
			n = 1 + kernel.Mismatch(v.Ints[1:n], v.Ints[:n-1])
		default:
			end := 1
			for end < n && v.Compare(end, v, 0) == 0 {
				end++
			}
			n = end
		}
	}
	return n
}

// Runs finds where the values of some columns change, along a stream of batches.
// It belongs to one goroutine.
type Runs struct {
	columns []int
	// last is the columns' values in the latest cell, if started is set.
	last    []array.Value
	started bool
	changes []int64
	scratch []int64
	starts  []int32
}

// NewRuns returns a finder of the runs of cells that agree in the given columns.
func NewRuns(columns []int) *Runs {
	return &Runs{columns: columns, last: make([]array.Value, len(columns))}
}

// Reset makes the next cell start a run.
func (r *Runs) Reset() { r.started = false }

// Starts returns the cells of the stream's next batch at which a run starts, lent until the next call.
func (r *Runs) Starts(b *chunk.Batch) []int32 {
	r.starts = r.starts[:0]
	continues, varies := r.started, false
	for k, column := range r.columns {
		v := &b.Cols[column]
		continues = continues && v.Value(0).Compare(r.last[k]) == 0
		r.last[k] = v.Value(b.Len - 1)
		if !v.Const {
			if !varies {
				r.changes, varies = append(r.changes[:0], make([]int64, b.Len)...), true
			}
			r.markChanges(v, b.Len)
		}
	}
	r.started = true
	switch {
	case varies:
		if !continues {
			r.changes[0] = 1
		}
		r.starts = kernel.SelectNonZero(r.starts, r.changes)
	case !continues:
		r.starts = append(r.starts, 0)
	}
	return r.starts
}

// markChanges adds 1 to changes where a cell differs from the one before.
func (r *Runs) markChanges(v *chunk.Vector, n int) {
	changes := r.changes[1:n]
	if isPlain(v) {
		r.scratch = reuse.Resized(r.scratch, n-1)
		kernel.CompareIntVectors(r.scratch, v.Ints[1:n], kernel.Ne, v.Ints[:n-1])
		kernel.AddInts(changes, changes, r.scratch)
		return
	}
	isText := len(v.Texts) > 0 && len(v.Nulls) == 0
	for i := range changes {
		if isText && v.Texts[i+1] != v.Texts[i] || !isText && v.Compare(i+1, v, i) != 0 {
			changes[i]++
		}
	}
}

// numberRuns returns, in the memory of ids, the run of each of n cells, given where runs start.
// Cells before the first start are in run open.
func numberRuns(ids, starts []int32, n, open int) []int32 {
	ids = reuse.Resized(ids, n)
	clear(ids)
	for _, start := range starts {
		ids[start] = 1
	}
	id := int32(open)
	for i, step := range ids {
		id += step
		ids[i] = id
	}
	return ids
}
