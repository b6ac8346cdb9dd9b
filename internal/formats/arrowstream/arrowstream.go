// Package arrowstream reads and writes Apache Arrow's IPC streaming format, as the data of COPY (FORMAT arrow).
// The types and the metadata are described in docs/format/arrow.md.
//
// A stream has one of two layouts. A table has a row for each cell. A dense stream has a row for each run of
// cells that follow one another in row-major order: the dimensions give the run's first cell, and each attribute
// is a list. So the cells of <v>[i=0:1; j=0:2] with {1,1} empty are
//
//	i  j  v
//	0  0  [1, 2, 3, 4]
//	1  2  [6]
package arrowstream

import (
	"github.com/apache/arrow-go/v18/arrow"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// The metadata of a dense stream's dimension has its bounds under these keys.
const (
	lowKey  = "low"
	highKey = "high"
)

// arrowTypes has the type in which each of AFL's is written.
var arrowTypes = map[array.Type]arrow.DataType{
	array.Bool: arrow.FixedWidthTypes.Boolean,
	array.Int8: arrow.PrimitiveTypes.Int8, array.Uint8: arrow.PrimitiveTypes.Uint8,
	array.Int16: arrow.PrimitiveTypes.Int16, array.Uint16: arrow.PrimitiveTypes.Uint16,
	array.Int32: arrow.PrimitiveTypes.Int32, array.Uint32: arrow.PrimitiveTypes.Uint32,
	array.Int64: arrow.PrimitiveTypes.Int64, array.Uint64: arrow.PrimitiveTypes.Uint64,
	array.Float: arrow.PrimitiveTypes.Float32, array.Double: arrow.PrimitiveTypes.Float64,
	array.Char: arrow.BinaryTypes.LargeString, array.String: arrow.BinaryTypes.LargeString,
	array.Binary:     arrow.BinaryTypes.LargeBinary,
	array.Datetime:   &arrow.TimestampType{Unit: arrow.Second},
	array.DatetimeTZ: &arrow.TimestampType{Unit: arrow.Second, TimeZone: "UTC"},
}

// Bounds are those of a dimension. Both are included.
type Bounds struct{ Low, High int64 }

// advance moves a cell to the next in row-major order. The first dimension never wraps round.
func advance(cell []int64, bounds []Bounds) {
	d := len(cell) - 1
	for ; d > 0 && cell[d] == bounds[d].High; d-- {
		cell[d] = bounds[d].Low
	}
	cell[d]++
}

func invalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyData, "invalid Arrow stream: "+format, args...)
}
