// Package kernel holds the tight loops over []int64 and []float64 that decoding, filters,
// expressions and aggregates are made of.
//
// Each kernel is written in portable Go. Where the processor has AVX2, a twin in assembly takes
// the leading whole vectors and the portable loop finishes the tail. So no kernel touches memory
// outside its slices, and every machine gives the same bits, the payload of a computed NaN apart.
// A few have a further twin in AVX-512. The build tag purego leaves the assembly out.
//
// A kernel with a dst of values fills all of it, and its inputs must be at least as long.
// dst may be one of the inputs, but must not overlap one in any other way. Integers wrap round.
//
// A processor may hold a load back until it knows where all earlier stores go, as it must if speculation
// past stores is turned off. So loops that store to places that they have just computed, here and in the
// packages that sort, load several values first and store them afterwards. That can double their speed.
package kernel

//go:generate go run -C ../../../tools ./kernelgen -pkg kernel -out ../internal/chunk/kernel/vector_amd64.s -stubs ../internal/chunk/kernel/vector_amd64.go -absent ../internal/chunk/kernel/vector_other.go

import "unsafe"

// Number is the types that kernels work on.
type Number interface{ int64 | float64 }

// How many values the assembly takes at a time.
const (
	lanes       = 4  // in most kernels
	group       = 8  // in those that select, pack and unpack
	reduceLanes = 16 // in reductions, and to compress
	wideGroup   = 16 // with AVX-512, to select and sum packed values and to find a mismatch
)

// vectorised returns how many of n values are left to assembly that takes step at a time.
func vectorised(n, step int) int {
	if !useAVX2 {
		return 0
	}
	return n &^ (step - 1)
}

// widelyVectorised is [vectorised] for AVX-512.
func widelyVectorised(n, step int) int {
	if !useAVX512 {
		return 0
	}
	return n &^ (step - 1)
}

// Bits returns a's memory as integers.
func Bits[T Number](a []T) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(a))), len(a))
}

// Fill sets every element of dst to value.
func Fill[T Number](dst []T, value T) {
	n := vectorised(len(dst), lanes)
	if n > 0 {
		progressionAVX2(Bits(dst[:n]), (*[lanes]int64)(Bits([]T{value, value, value, value})), 0)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = value
	}
}

// Iota sets dst to first, first+1 and so on.
func Iota(dst []int64, first int64) {
	n := vectorised(len(dst), lanes)
	if n > 0 {
		progressionAVX2(dst[:n], &[lanes]int64{first, first + 1, first + 2, first + 3}, lanes)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = first + int64(i)
	}
}

// Blend sets dst[i] to yes[i] where mask[i] is not zero, and to no[i] elsewhere.
// A branch of length 1 is a constant: its one value stands for every cell.
func Blend[T Number](dst []T, mask []int64, yes, no []T) {
	var yesLanes, noLanes [lanes]int64
	yesBits, yesMask := branch(Bits(yes), len(dst), &yesLanes)
	noBits, noMask := branch(Bits(no), len(dst), &noLanes)
	bits, mask, n := Bits(dst), mask[:len(dst)], vectorised(len(dst), lanes)
	if n > 0 {
		blendAVX2(bits[:n], mask, yesBits, noBits, yesMask, noMask)
	}
	for i := n; i < len(bits); i++ {
		chosen := -bit(mask[i] != 0)
		bits[i] = yesBits[i&yesMask]&chosen | noBits[i&noMask]&^chosen
	}
}

// branch returns values such that the i-th of n is at i & indexMask. A constant fills a vector.
func branch(values []int64, n int, vector *[lanes]int64) (_ []int64, indexMask int) {
	if len(values) != 1 {
		return values[:n], -1
	}
	*vector = [lanes]int64{values[0], values[0], values[0], values[0]}
	return vector[:], 0
}
