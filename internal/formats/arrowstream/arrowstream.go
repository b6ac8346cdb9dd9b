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
//
// Arrow's own Go library is only the tests' peer. It would take a tenth of arrayd's time to compile, and it
// believes the lengths in a message, so a client could make the server run out of memory.
package arrowstream

import (
	"unsafe"

	"arrayd/internal/sqlerr"
)

// The metadata of a dense stream's dimension has its bounds under these keys.
const (
	lowKey  = "low"
	highKey = "high"
)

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

// bytesOf returns the memory of some numbers. That is Arrow's form on a little-endian processor, which all that arrayd runs on are.
func bytesOf[T int32 | int64 | float64](numbers []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)*int(unsafe.Sizeof(T(0))))
}
