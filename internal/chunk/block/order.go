package block

import (
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// FirstUnordered returns the first cell after from that is not above the one before it in row-major order, or to.
// It takes each run of cells that agree in a dimension as a whole, and a row that repeats the one above needs only a vector comparison.
func FirstUnordered(dims []chunk.Vector, from, to int) int {
	for len(dims) > 0 && dims[0].Const {
		dims = dims[1:]
	}
	if len(dims) == 0 {
		return min(from+1, to)
	}
	leading := dims[0].Ints[:to]
	var above []int64 // the last coordinates of the latest row, which are in order
	for i := from + 1; i < len(leading); i++ {
		if leading[i] > leading[i-1] {
			continue
		}
		runEnd := i + kernel.Mismatch(leading[i:], leading[i-1:])
		if runEnd == i {
			return i
		}
		var row []int64
		if len(dims) == 2 && !dims[1].Const {
			row = dims[1].Ints[i-1 : runEnd]
		}
		if len(row) == 0 || len(row) > len(above) || kernel.Mismatch(row, above) < len(row) {
			if unordered := FirstUnordered(dims[1:], i-1, runEnd); unordered < runEnd {
				return unordered
			}
		}
		i, above = runEnd-1, row
	}
	return to
}
