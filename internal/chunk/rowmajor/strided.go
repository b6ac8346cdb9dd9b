package rowmajor

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/reuse"
)

// LocatePieces is [Locator.Locate] for cells whose coordinates may be strided, as a scan gives those of a dense block.
// It hands take the cells in pieces, in which it must not read those coordinates. Where the block's rows are the box's,
// a piece is a whole run of consecutive offsets, and is found without a look at any cell.
func (l *Locator) LocatePieces(box Box, columns []int, cells *chunk.Batch, take func(Offsets, *chunk.Batch) error) error {
	const shortestPiece = 64
	for from := 0; from < cells.Len; from += l.piece.Len {
		run := runAt(box, columns, cells, from)
		if run.period < shortestPiece { // which is the same at every cell, and so is met at the first
			return take(l.Locate(box, columns, l.withCoordinates(columns, cells)), cells)
		}
		l.piece.View(cells, from, from+int(min(run.left, int64(cells.Len-from))))
		if err := take(Offsets{First: run.first, Consecutive: true}, &l.piece); err != nil {
			return err
		}
	}
	return nil
}

// Coordinate returns one cell of a dimension that may be strided.
func Coordinate(v *chunk.Vector, cell int) int64 {
	if g, isStrided := block.GridOf(v); isStrided {
		return g.Low + (g.Start+int64(cell))/g.Stride%g.Extent
	}
	return v.Int(cell)
}

// Bounds returns a range that holds all of a dimension that may be strided.
func Bounds(v *chunk.Vector) where.Range[int64] {
	if g, isStrided := block.GridOf(v); isStrided {
		return where.Range[int64]{Low: g.Low, High: g.Low + g.Extent - 1}
	}
	low, high := kernel.MinMaxInts(v.Ints)
	return where.Range[int64]{Low: low, High: high}
}

// Ascends reports whether each cell comes after the one before it. All columns are dimensions, which may be strided.
func (l *Locator) Ascends(cells *chunk.Batch) bool {
	box, columns := make(Box, len(cells.Cols)), make([]int, len(cells.Cols))
	for d := range columns {
		box[d], columns[d] = Bounds(&cells.Cols[d]), d
	}
	return runAt(box, columns, cells, 0).left >= int64(cells.Len) || block.FirstUnordered(l.withCoordinates(columns, cells).Cols, 0, cells.Len) == cells.Len
}

// run is cells whose offsets are consecutive.
type run struct {
	// first is the offset of a cell, and left counts the cells from that one to the run's end.
	first, left int64
	// period is the length of a whole run. It is 0 if the coordinates do not tell.
	period int64
}

// runAt returns the run that a cell is in. Going outwards from the last side of the box, the
// run takes in each side along which the cells step, for as long as they cover all of it.
func runAt(box Box, columns []int, cells *chunk.Batch, cell int) run {
	r, stride, coversAll := run{left: 1, period: 1}, int64(1), true
	for d, side := range slices.Backward(box) {
		v, length := &cells.Cols[columns[d]], side.High-side.Low+1
		switch g, isStrided := block.GridOf(v); {
		case isStrided:
			at := g.Start + int64(cell)
			r.first += stride * (Coordinate(v, cell) - side.Low)
			if untilStep := g.Stride - at%g.Stride; coversAll && g.Stride == r.period && untilStep == r.left {
				r.period *= g.Extent
				r.left, coversAll = r.period-at%r.period, g.Low == side.Low && g.Extent == length
			} else {
				r.period, r.left, coversAll = min(r.period, g.Stride), min(r.left, untilStep), false
			}
		case v.Const:
			r.first, coversAll = r.first+stride*(v.Ints[0]-side.Low), false
		default:
			return run{}
		}
		stride *= length
	}
	return r
}

// withCoordinates returns the cells with values in their strided columns, lent until the next call.
func (l *Locator) withCoordinates(columns []int, cells *chunk.Batch) *chunk.Batch {
	filled := cells
	l.filled = reuse.Resized(l.filled, len(columns))
	for d, c := range columns {
		if g, isStrided := block.GridOf(&cells.Cols[c]); isStrided {
			if filled == cells {
				filled = &l.piece
				filled.View(cells, 0, cells.Len)
			}
			l.filled[d].Reset(array.Int64, cells.Len)
			g.Fill(l.filled[d].Ints, 0)
			filled.Cols[c] = l.filled[d]
		}
	}
	return filled
}
