// Package kernel holds the tight loops over []int64 and []float64 that decoding, filters,
// expressions and aggregates are made of.
//
// Each kernel is written in portable Go. Where it pays, an AVX2 twin takes the leading whole
// vectors and the portable loop finishes the tail, so no kernel touches memory outside its
// slices, and both give the same bits. The build tag purego leaves the assembly out.
//
// A kernel with a dst of values fills all of it, and its inputs must be at least as long.
// dst may be one of the inputs, but must not overlap one in any other way. Integers wrap round.
package kernel

import "unsafe"

// Number is the types that kernels work on.
type Number interface{ int64 | float64 }

// Fill sets every element of dst to value.
func Fill[T Number](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}

// Iota sets dst to first, first+1 and so on.
func Iota(dst []int64, first int64) {
	for i := range dst {
		dst[i] = first + int64(i)
	}
}

// Blend sets dst[i] to yes[i] where mask[i] is not zero, and to no[i] elsewhere.
// A branch of length 1 is a constant: its one value stands for every cell.
func Blend[T Number](dst []T, mask []int64, yes, no []T) {
	for i := range dst {
		if mask[i] != 0 {
			dst[i] = yes[min(i, len(yes)-1)]
		} else {
			dst[i] = no[min(i, len(no)-1)]
		}
	}
}

// Bits returns a's memory as integers.
func Bits[T Number](a []T) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(a))), len(a))
}
