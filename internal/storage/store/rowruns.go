package store

import (
	"sort"
	"sync"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// rowRuns holds the coordinates of cells that wait for a block, as runs along the last dimension.
//
// A grid that is stored in bands has a block open for each band. Its coordinates would take several times the memory of
// its values, so the blocks would be sealed far too small, and all be written again by [DB.repack].
type rowRuns struct {
	cells int
	// firsts has the coordinates of each run's first cell, one cell after the other.
	firsts  []int64
	lengths []int
}

func (r *rowRuns) reset() { r.cells, r.firsts, r.lengths = 0, r.firsts[:0], r.lengths[:0] }

// add takes cells, which must be in row-major order. If their runs are too short to be worth keeping, it takes none and returns false.
func (r *rowRuns) add(dims []chunk.Vector, from, to int) bool {
	const freeRuns, shortestMean = 2, 16
	runs, cells := len(r.lengths), r.cells
	for from < to {
		if len(r.lengths) > freeRuns+r.cells/shortestMean {
			r.cells, r.firsts, r.lengths = cells, r.firsts[:runs*len(dims)], r.lengths[:runs]
			return false
		}
		// Since the cells rise, those between two that are in one run are in it too.
		length := 1 + sort.Search(to-from-1, func(i int) bool { return !areInOneRun(dims, from, from+1+i) })
		for d := range dims {
			r.firsts = append(r.firsts, dims[d].Int(from))
		}
		r.lengths, r.cells, from = append(r.lengths, length), r.cells+length, from+length
	}
	return true
}

func areInOneRun(dims []chunk.Vector, first, later int) bool {
	last := len(dims) - 1
	return dims[last].Int(later)-dims[last].Int(first) == int64(later-first) && compareCells(dims[:last], first, dims, later) == 0
}

// expand sets dims to the cells' coordinates.
func (r *rowRuns) expand(dims []chunk.Vector) {
	last := len(dims) - 1
	for d := range dims {
		if d < last && r.isConstant(d, len(dims)) {
			dims[d].SetConst(array.Value{Type: array.Int64, Int: r.firsts[d]})
			continue
		}
		dims[d].Reset(array.Int64, r.cells)
		rest := dims[d].Ints
		for run, length := range r.lengths {
			if first := r.firsts[run*len(dims)+d]; d < last {
				kernel.Fill(rest[:length], first)
			} else {
				kernel.Iota(rest[:length], first)
			}
			rest = rest[length:]
		}
	}
}

func (r *rowRuns) isConstant(d, rank int) bool {
	for i := d; i < len(r.firsts); i += rank {
		if r.firsts[i] != r.firsts[d] {
			return false
		}
	}
	return true
}

// expansions has the memory in which runs become coordinates again, for as long as it takes to encode a block.
var expansions = sync.Pool{New: func() any { return new(chunk.Batch) }}
