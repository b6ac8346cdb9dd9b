package block

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
)

// Shortcuts lets a [Reader] give some columns in a form that costs less than their values, wherever their
// encodings allow it. This is the one description of those forms.
//
// A vector in any of them has Type 0 and no nulls, so code that knows nothing of shortcuts takes it for a column that
// was left out. The vector does not say which form it has. The consumer knows, since it asks for at most one form
// of a column, and for each batch it only has to find out whether it got that form or plain values.
//
//	Form     Asked for in  Found by    Ints has                        Besides
//	totals   Summed        IsShortcut  each run's number of cells      Floats has each run's sum
//	codes    Coded         IsShortcut  each cell's place in Texts      Texts has the dictionary
//	32-bit   Int32s        Int32sOf    two cells in each element
//	strided  Strided       GridOf      the four numbers of a codec.Grid
type Shortcuts struct {
	// Summed is columns of which only the sums are wanted, over cells that agree in the other wanted columns.
	// Where those others come in long runs, a batch may hold totals. Its Len is still the number of cells, but each
	// of its vectors, summed or not, has one entry for each run.
	Summed []int
	// Coded is columns of texts that may come as codes, where they are stored with a dictionary.
	Coded []int
	// Int32s is dimensions that may come in 32 bits, where they are from 0 to 2^31 - 2.
	Int32s []int
	// Strided is dimensions that may come strided, where cells are consecutive in a dense block.
	Strided []int

	// LongBatches is for a consumer that gains nothing from constant coordinates. A dense block's short rows then share batches.
	LongBatches bool
}

// IsShortcut reports whether a wanted column has come in the form that [Shortcuts] allowed it, and not as values.
func IsShortcut(v *chunk.Vector) bool { return v.Type == 0 }

// GridOf returns the coordinates of a batch's cells along one of [Shortcuts.Strided], if they came in that form.
func GridOf(v *chunk.Vector) (g codec.Grid, isStrided bool) {
	if !IsShortcut(v) {
		return g, false
	}
	return codec.Grid{Low: v.Ints[0], Extent: v.Ints[1], Stride: v.Ints[2], Start: v.Ints[3]}, true
}

// SetGrid makes v a strided dimension.
func SetGrid(v *chunk.Vector, g codec.Grid) {
	v.Reset(0, 0)
	v.Ints = append(v.Ints, g.Low, g.Extent, g.Stride, g.Start)
}

// readCodes returns the given cells of a coded column.
func (r *Reader) readCodes(c int, cells codec.Cells) (chunk.Vector, error) {
	codes := &r.decoded[c]
	codes.Reset(array.Int64, cells.Len())
	words, err := r.columns[c].ReadCodes(codes.Ints, cells)
	return chunk.Vector{Ints: codes.Ints, Texts: words}, err
}
