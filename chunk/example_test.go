package chunk_test

import (
	"fmt"

	"arrayd/array"
	"arrayd/chunk"
)

// Any vector may be constant, so read cells through its methods.
func ExampleBatch() {
	batch := chunk.Batch{Len: 3, Cols: []chunk.Vector{
		{Type: array.Int64, Const: true, Ints: []int64{7}},
		{Type: array.Int64, Ints: []int64{0, 1, 2}},
		{Type: array.Double, Floats: []float64{0.5, 0, 2.5}},
	}}
	row, column, v := &batch.Cols[0], &batch.Cols[1], &batch.Cols[2]
	v.SetNull(1, 0)
	for i := range batch.Len {
		fmt.Println(row.Int(i), column.Int(i), v.Value(i))
	}
	// Output:
	// 7 0 0.5
	// 7 1 null
	// 7 2 2.5
}
