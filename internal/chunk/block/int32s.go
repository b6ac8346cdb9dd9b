package block

import (
	"math"
	"slices"

	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/kernel"
)

// Int32sOf returns the n values of a column that has come as [Shortcuts.Int32s] allows, or nil if it has not.
func Int32sOf(v *chunk.Vector, n int) []int32 {
	if !IsShortcut(v) {
		return nil
	}
	return kernel.Int32sIn(v.Ints)[:n]
}

// canRead32 reports whether some cells of a column may and can come in 32 bits.
func (r *Reader) canRead32(c int, cells codec.Cells) bool {
	if cells.Only != nil || cells.Len() < codec.PieceCells || !slices.Contains(r.Shortcuts.Int32s, c) {
		return false
	}
	low, high := r.info.Bounds(c)
	return low >= 0 && high < math.MaxInt32 && r.columns[c].CanRead32(r.isIn32(c-1))
}

// isIn32 reports whether a column of the batch that is being made has come in 32 bits.
func (r *Reader) isIn32(c int) bool {
	return slices.Contains(r.Shortcuts.Int32s, c) && slices.Contains(r.wanted, c) && IsShortcut(&r.batch.Cols[c])
}

// read32 decodes all the pieces that a span touches, which spares copying the parts of the first and last.
func (r *Reader) read32(c int, span codec.Span) (chunk.Vector, error) {
	first := span.From / codec.PieceCells
	skipped := span.From - first*codec.PieceCells
	cells := min((span.To+codec.PieceCells-1)/codec.PieceCells*codec.PieceCells, r.info.Cells) - first*codec.PieceCells
	// The span must start at a word, so the pieces may have to start in the middle of one.
	piecesIn := func(words []int64) []int32 { return kernel.Int32sIn(words)[skipped%2:][:cells] }
	r.decoded[c].Reset(r.info.Columns[c].Type, cells/2+1)
	var previous []int32
	if r.isIn32(c - 1) {
		previous = piecesIn(r.decoded[c-1].Ints)
	}
	words := r.decoded[c].Ints
	// Having fewer words than cells, the vector cannot be taken for the values that a later column is relative to.
	return chunk.Vector{Ints: words[(skipped+1)/2:][:(span.To-span.From+1)/2]}, r.columns[c].Read32(piecesIn(words), first, previous)
}
