package write

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// NextRow returns the dimension along which rows are added to an array: the first, or in a dataframe the one that
// numbers its rows. If the array has cells, it also returns the coordinate that follows the last in use there.
func NextRow(table *store.Table) (along int, next int64, hasCells bool) {
	if table.Schema.Dataframe {
		along = len(table.Schema.Dims) - 1
	}
	high, hasCells := table.End()
	if hasCells {
		next = high[along] + 1
	}
	return along, next, hasCells
}

// Numbered returns the cells in one part, with consecutive numbers from first in a column.
func Numbered(cells exec.Stream, first int64, column int) exec.Stream {
	return cells.Coarsen(1).Through(func() exec.Stage {
		var out chunk.Batch
		var numbers chunk.Vector
		next := first
		return func(in *chunk.Batch, emit exec.Emit) error {
			numbers.Reset(array.Int64, in.Len)
			kernel.Iota(numbers.Ints, next)
			next += int64(in.Len)
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			out.Cols[column] = numbers
			return emit(&out)
		}
	})
}

// NumberedRows makes a dataframe's cells of its rows.
func NumberedRows(rows exec.Stream, rank int) exec.Stream {
	return Numbered(rows.Through(func() exec.Stage { return withCoordinates(rank) }), 0, rank-1)
}

// withCoordinates puts the coordinates of a dataframe, all zero, before the attributes of its rows.
func withCoordinates(rank int) exec.Stage {
	out := chunk.Batch{Cols: make([]chunk.Vector, rank)}
	for d := range rank {
		out.Cols[d].SetConst(array.Value{Type: array.Int64})
	}
	return func(rows *chunk.Batch, emit exec.Emit) error {
		out.Len, out.Cols = rows.Len, append(out.Cols[:rank], rows.Cols...)
		return emit(&out)
	}
}

// AfterLast moves cells along the first dimension, or a dataframe's numbering of rows, to follow those that an array has.
func AfterLast(table *store.Table, cells exec.Stream) exec.Stream {
	along, next, hasCells := NextRow(table)
	if !hasCells {
		return cells
	}
	dim := table.Schema.Dims[along]
	shift := next - dim.Low
	return cells.Through(func() exec.Stage {
		var moved chunk.Batch
		var coordinates []int64
		return func(b *chunk.Batch, emit exec.Emit) error {
			coordinates = coordinates[:0]
			for i := range b.Len {
				at := b.Cols[along].Int(i)
				if at < dim.Low || at > dim.High-shift {
					return sqlerr.New(sqlerr.OutOfBounds, "%s is in use up to %s = %d, and the new cells do not fit between there and its end at %d",
						table.Name, dim.Name, next-1, dim.High)
				}
				coordinates = append(coordinates, at+shift)
			}
			moved.Len, moved.Cols = b.Len, append(moved.Cols[:0], b.Cols...)
			moved.Cols[along] = chunk.Vector{Type: array.Int64, Ints: coordinates}
			return emit(&moved)
		}
	})
}
