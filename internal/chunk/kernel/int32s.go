package kernel

import "unsafe"

// This file decodes into 32 bits, of which a vector holds twice as many. The sums wrap round,
// so a result is exact whenever it fits, even if the terms that it was made from do not.

// Unpack32 is [Unpack] for the low 32 bits of each value.
func Unpack32(dst []int32, src []byte, width int, base int64) {
	n := 0
	if width <= widestSelected {
		if n = loadable(len(dst), width, len(src)); n > 0 {
			l := &layouts[width]
			unpack32AVX2(dst, src, n, width, &l.shuffle32, &l.shifts32, maskOf(width), base)
		}
	}
	for ; n < len(dst); n++ {
		dst[n] = int32(base + Field(src, n, width))
	}
}

// PrefixSum32 is [PrefixSum] for the low 32 bits of each value.
func PrefixSum32(values []int32, start int64) {
	sum, n := int32(start), vectorised(len(values), group)
	if n > 0 {
		prefixSum32AVX2(values[:n], start)
		sum = values[n-1]
	}
	for ; n < len(values); n++ {
		sum += values[n]
		values[n] = sum
	}
}

// Add32 adds a[i] to each dst[i].
func Add32(dst, a []int32) {
	a, n := a[:len(dst)], vectorised(len(dst), group)
	if n > 0 {
		add32AVX2(dst[:n], a)
	}
	for ; n < len(dst); n++ {
		dst[n] += a[n]
	}
}

// Int32sIn returns the memory of some words as twice as many values of 32 bits.
func Int32sIn(words []int64) []int32 {
	return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(words))), 2*len(words))
}
