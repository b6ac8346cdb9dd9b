package kernel

import (
	"math"
	"slices"
)

// Mismatch returns the first index at which a and b differ, or len(a).
func Mismatch(a, b []int64) int {
	for i, value := range a {
		if value != b[i] {
			return i
		}
	}
	return len(a)
}

// CountInts returns how many values lie from low to high.
func CountInts(a []int64, low, high int64) int {
	var n int64
	for _, value := range a {
		n += bit(low <= value) & bit(value <= high)
	}
	return int(n)
}

// FloatsToInts sets dst[i] to a[i] * factor, rounded, if that is within ±2^51.
func FloatsToInts(dst []int64, a []float64, factor float64) {
	for i := range dst {
		dst[i] = int64(math.Float64bits(float64(a[i]*factor)+3<<51) - math.Float64bits(3<<51))
	}
}

// UnpackAt is [Unpack] for the values at the given indexes.
func UnpackAt(dst []int64, src []byte, indexes []int32, width int, base int64) {
	for i, at := range indexes {
		dst[i] = base + Field(src, int(at), width)
	}
}

// AppendInts appends first+i for each a[i] from low to high.
func AppendInts(dst []int32, a []int64, low, high int64, first int) []int32 {
	n := len(dst)
	dst = slices.Grow(dst, len(a))[:n+len(a)]
	for i, value := range a {
		dst[n] = int32(first + i)
		n += int(bit(low <= value) & bit(value <= high))
	}
	return dst[:n]
}

// AppendPacked appends the index of each packed value, of those numbered from to to-1, that lies from low to high.
func AppendPacked(dst []int32, src []byte, from, to, width int, low, high uint64) []int32 {
	for i := from; i < to; i++ {
		if field := uint64(Field(src, i, width)); low <= field && field <= high {
			dst = append(dst, int32(i))
		}
	}
	return dst
}
