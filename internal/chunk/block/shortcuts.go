package block

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
)

// Shortcuts lets a [Reader] give some columns in a form that costs less than their values, wherever their
// encodings allow it. Such a vector has Type 0, as if it were left out, and none of its cells is null.
type Shortcuts struct {
	// Summed is columns of which only the sums are wanted, over cells that agree in the other wanted columns.
	// Where those others come in long runs, a batch may hold totals. Its Len is still the number of cells, but each
	// vector has one entry for each run. A summed column has the run's number of cells in Ints, and their sum in Floats.
	Summed []int
	// Coded is columns of texts that may come as a dictionary: Texts has its words, and Ints each cell's place among them.
	Coded []int
	// LongBatches is for a consumer that gains nothing from constant coordinates. A dense block's short rows then share batches.
	LongBatches bool
	// Int32s is dimensions that may come in 32 bits, where they are from 0 to 2^31 - 2. [Int32sOf] finds those in the memory of Ints.
	Int32s []int
	// Strided is dimensions that may come as the four numbers of a [codec.Grid], where cells are consecutive in a dense block.
	// [GridOf] finds those in Ints.
	Strided []int
}

// GridOf returns the coordinates of a batch's cells along one of [Shortcuts.Strided], if they came in that form.
func GridOf(v *chunk.Vector) (g codec.Grid, isStrided bool) {
	if v.Type != 0 {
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
