package formats

import (
	"iter"
	"slices"

	"arrayd/chunk"
)

// MarkChanges returns, in the memory of marks, whether each row differs from the one before it in any of
// the given columns. The first row is not marked.
func MarkChanges(marks []bool, rows *chunk.Batch, columns ...int) []bool {
	marks = append(marks[:0], make([]bool, rows.Len)...)
	for _, c := range columns {
		v := &rows.Cols[c]
		markUnequal(marks, v.Ints)
		markUnequal(marks, v.Floats)
		markUnequal(marks, v.Texts)
		markUnequal(marks, v.Nulls)
	}
	return marks
}

func markUnequal[T comparable](marks []bool, values []T) {
	for i := 1; i < len(values); i++ {
		if values[i] != values[i-1] {
			marks[i] = true
		}
	}
}

// Runs cuts rows before each one that is marked, and lends the parts in order.
func Runs(rows *chunk.Batch, marks []bool) iter.Seq[*chunk.Batch] {
	return func(yield func(*chunk.Batch) bool) {
		var run chunk.Batch
		for from := 0; from < rows.Len; from += run.Len {
			to := rows.Len
			if next := slices.Index(marks[from+1:], true); next >= 0 {
				to = from + 1 + next
			}
			run.View(rows, from, to)
			if !yield(&run) {
				return
			}
		}
	}
}
