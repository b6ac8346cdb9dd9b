package kernel

import (
	"math"
	"slices"

	"arrayd/internal/reuse"
)

// SelectInts returns the indexes of the values from low to high, both included.
// It overwrites dst and reuses its memory.
func SelectInts(dst []int32, a []int64, low, high int64) []int32 {
	return AppendInts(dst[:0], a, low, high, 0)
}

// SelectNonZero is [SelectInts] for the values other than zero.
func SelectNonZero(dst []int32, a []int64) []int32 {
	return appendFrom(dst[:0], a, 1, math.MaxUint64, 0)
}

// Compress returns the values of a at which mask is not zero. It overwrites dst and reuses its memory.
func Compress(dst, a, mask []int64) []int64 {
	dst, mask = reuse.Resized(dst, len(a)), mask[:len(a)]
	found, n := 0, vectorised(len(a), reduceLanes)
	if n > 0 {
		found = compressAVX2(dst, a[:n], mask)
	}
	for i := n; i < len(a); i++ {
		dst[found] = a[i]
		found += int(bit(mask[i] != 0))
	}
	return dst[:found]
}

// SelectFloats is [SelectInts] for floats. It never selects a NaN.
func SelectFloats(dst []int32, a []float64, low, high float64) []int32 {
	dst = reuse.Resized(dst, len(a))
	found, n := 0, vectorised(len(a), group)
	if n > 0 {
		found = selectFloatsAVX2(dst[:n], a, 0, low, high)
	}
	for i := n; i < len(a); i++ {
		dst[found] = int32(i)
		found += int(bit(low <= a[i]) & bit(a[i] <= high))
	}
	return dst[:found]
}

// AppendInts appends first+i for each a[i] from low to high, both included.
// It may write over as many as len(a) elements past the end of dst.
func AppendInts(dst []int32, a []int64, low, high int64, first int) []int32 {
	switch {
	case low > high:
		return dst
	case low == math.MinInt64 && high == math.MaxInt64: // too many to count
		return AppendIndexes(dst, first, first+len(a))
	}
	return appendFrom(dst, a, low, uint64(high-low)+1, first)
}

// AppendIndexes appends from, from+1 and so on up to to-1.
func AppendIndexes(dst []int32, from, to int) []int32 {
	dst = slices.Grow(dst, to-from)
	for i := from; i < to; i++ {
		dst = append(dst, int32(i))
	}
	return dst
}

// appendFrom selects the count integers from low on, wrapping round.
func appendFrom(dst []int32, a []int64, low int64, count uint64, first int) []int32 {
	found, n := len(dst), vectorised(len(a), group)
	dst = slices.Grow(dst, len(a))[:found+len(a)]
	if n > 0 {
		found += selectIntsAVX2(dst[found:found+n], a, first, low, count)
	}
	for i := n; i < len(a); i++ {
		dst[found] = int32(first + i)
		found += int(bit(uint64(a[i]-low) < count))
	}
	return dst[:found]
}

// CountInts returns how many values lie from low to high, both included.
func CountInts(a []int64, low, high int64) int {
	switch {
	case low > high:
		return 0
	case low == math.MinInt64 && high == math.MaxInt64:
		return len(a)
	}
	found, count, n := 0, uint64(high-low)+1, vectorised(len(a), reduceLanes)
	if n > 0 {
		found = countIntsAVX2(a[:n], low, count)
	}
	for _, value := range a[n:] {
		found += int(bit(uint64(value-low) < count))
	}
	return found
}
