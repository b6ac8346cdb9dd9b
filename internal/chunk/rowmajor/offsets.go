// Package rowmajor finds where cells lie among all those of a box, when those are counted in row-major order.
package rowmajor

import (
	"slices"

	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/reuse"
)

// Box has a range of coordinates for each dimension. A cell's offset is the number of
// the box's cells that come before it in row-major order.
type Box []where.Range[int64]

// Volume returns the number of cells, unless that is too large for offsets.
func (b Box) Volume() (cells int64, ok bool) {
	const most = 1 << 61
	cells = 1
	for _, side := range b {
		if side.High < side.Low {
			return 0, true
		}
		if uint64(side.High-side.Low) >= uint64(most/cells) {
			return 0, false
		}
		cells *= side.High - side.Low + 1
	}
	return cells, true
}

// Offsets is those of a batch's cells.
type Offsets struct {
	// Each, if not nil, has one for each cell.
	Each []int64
	// Otherwise cell i is at First+i if Consecutive is set, and at First if not.
	First       int64
	Consecutive bool
}

// Locator finds the offsets of cells, for one goroutine.
type Locator struct {
	offsets, scratch []int64
	// These are for strided coordinates.
	filled []chunk.Vector
	piece  chunk.Batch
}

// Locate returns the offsets of cells that lie in the box, lent until the next call. Their coordinates are in the given columns.
func (l *Locator) Locate(box Box, columns []int, cells *chunk.Batch) Offsets {
	// Each offset is base plus the cell's entry in varying, which for a dense row is just its last coordinate.
	var base int64
	var varying []int64
	stride := int64(1)
	for d, side := range slices.Backward(box) {
		base -= stride * side.Low
		switch v := &cells.Cols[columns[d]]; {
		case v.Const:
			base += stride * v.Ints[0]
		case varying == nil && stride == 1:
			varying = v.Ints[:cells.Len]
		default:
			l.offsets, l.scratch = reuse.Resized(l.offsets, cells.Len), reuse.Resized(l.scratch, cells.Len)
			if varying == nil {
				kernel.MulIntConst(l.offsets, v.Ints[:cells.Len], stride)
			} else {
				kernel.MulIntConst(l.scratch, v.Ints[:cells.Len], stride)
				kernel.AddInts(l.offsets, varying, l.scratch)
			}
			varying = l.offsets
		}
		stride *= side.High - side.Low + 1
	}
	switch {
	case varying == nil:
		return Offsets{First: base}
	case l.isConsecutive(varying):
		return Offsets{First: base + varying[0], Consecutive: true}
	}
	l.offsets = reuse.Resized(l.offsets, cells.Len)
	kernel.AddIntConst(l.offsets, varying, base)
	return Offsets{Each: l.offsets}
}

func (l *Locator) isConsecutive(numbers []int64) bool {
	n := len(numbers)
	if numbers[n-1]-numbers[0] != int64(n-1) {
		return false
	}
	l.scratch = reuse.Resized(l.scratch, n)
	kernel.Iota(l.scratch, numbers[0])
	return kernel.Mismatch(l.scratch, numbers) == n
}

// Listed returns the offset of each of n cells, lent until the next call of the locator.
func (l *Locator) Listed(o Offsets, n int) []int64 {
	if o.Each != nil {
		return o.Each
	}
	l.offsets = reuse.Resized(l.offsets, n)
	if o.Consecutive {
		kernel.Iota(l.offsets, o.First)
	} else {
		kernel.Fill(l.offsets, o.First)
	}
	return l.offsets
}
