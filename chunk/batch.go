package chunk

import (
	"slices"

	"arrayd/internal/reuse"
)

// BatchSize is the number of cells that a batch usually has at most: enough to make the
// cost of a call vanish, and few enough to stay in the processor's cache. Receivers
// accept any number.
const BatchSize = 4096

// Batch is Len cells of an array: a vector for each dimension, then one for each attribute.
type Batch struct {
	Len  int
	Cols []Vector
}

// Reset empties b and gives it the given number of columns.
func (b *Batch) Reset(columns int) {
	b.Len, b.Cols = 0, reuse.Resized(b.Cols, columns)
	for c := range b.Cols {
		b.Cols[c].Reset(0, 0)
	}
}

// Append adds cells from to to-1 of src to b, which has no constant column.
// A zero Batch takes src's columns.
func (b *Batch) Append(src *Batch, from, to int) {
	if len(b.Cols) == 0 {
		b.Reset(len(src.Cols))
	}
	for c := range b.Cols {
		b.Cols[c].Append(&src.Cols[c], from, to)
	}
	b.Len += to - from
}

// Gather makes b the cells of src at the given indexes.
func (b *Batch) Gather(src *Batch, indexes []int32) {
	b.Len, b.Cols = len(indexes), reuse.Resized(b.Cols, len(src.Cols))
	for c := range b.Cols {
		b.Cols[c].Gather(&src.Cols[c], indexes)
	}
}

// View makes b cells from to to-1 of src, sharing src's memory. A batch used for views
// must not be filled in any other way, which would write into src.
func (b *Batch) View(src *Batch, from, to int) {
	b.Len, b.Cols = to-from, reuse.Resized(b.Cols, len(src.Cols))
	for c := range b.Cols {
		b.Cols[c] = src.Cols[c]
		b.Cols[c].narrow(from, to)
	}
}

// Clone returns a copy of b for the caller to keep.
func (b *Batch) Clone() *Batch {
	kept := &Batch{Len: b.Len, Cols: slices.Clone(b.Cols)}
	for c := range kept.Cols {
		kept.Cols[c] = b.Cols[c].Clone()
	}
	return kept
}

// Bytes estimates the memory that b's values take.
func (b *Batch) Bytes() int {
	bytes := 0
	for c := range b.Cols {
		bytes += b.Cols[c].Bytes()
	}
	return bytes
}
