package kernel

import "slices"

// Op is a comparison. On floats it is IEEE's: with a NaN, only Ne holds.
type Op uint8

// The comparisons.
const (
	Eq Op = iota
	Ne
	Lt
	Le
	Gt
	Ge
)

// Flip returns the comparison that gives the same answer when its operands change places.
func (op Op) Flip() Op { return [...]Op{Eq, Ne, Gt, Ge, Lt, Le}[op] }

// CompareInts sets dst[i] to 1 where a[i] op k holds, and to 0 elsewhere.
func CompareInts(dst, a []int64, op Op, k int64) { compare(dst, a, op, []int64{k}, 0) }

// CompareFloats sets dst[i] to 1 where a[i] op k holds, and to 0 elsewhere.
func CompareFloats(dst []int64, a []float64, op Op, k float64) { compare(dst, a, op, []float64{k}, 0) }

// CompareIntVectors sets dst[i] to 1 where a[i] op b[i] holds, and to 0 elsewhere.
func CompareIntVectors(dst, a []int64, op Op, b []int64) { compare(dst, a, op, b, 1) }

// CompareFloatVectors sets dst[i] to 1 where a[i] op b[i] holds, and to 0 elsewhere.
func CompareFloatVectors(dst []int64, a []float64, op Op, b []float64) { compare(dst, a, op, b, 1) }

// compare compares a[i] with b[i*step].
func compare[T Number](dst []int64, a []T, op Op, b []T, step int) {
	a = a[:len(dst)]
	switch op {
	case Eq:
		for i, value := range a {
			dst[i] = bit(value == b[i*step])
		}
	case Ne:
		for i, value := range a {
			dst[i] = bit(value != b[i*step])
		}
	case Lt:
		for i, value := range a {
			dst[i] = bit(value < b[i*step])
		}
	case Le:
		for i, value := range a {
			dst[i] = bit(value <= b[i*step])
		}
	case Gt:
		for i, value := range a {
			dst[i] = bit(value > b[i*step])
		}
	case Ge:
		for i, value := range a {
			dst[i] = bit(value >= b[i*step])
		}
	}
}

// bit compiles to a flag move, not a branch.
func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// SelectInts returns the indexes of the values from low to high, both included.
// It overwrites dst and reuses its memory.
func SelectInts(dst []int32, a []int64, low, high int64) []int32 {
	dst, n := slices.Grow(dst[:0], len(a))[:len(a)], 0
	for i, value := range a {
		dst[n] = int32(i)
		n += int(bit(low <= value) & bit(value <= high))
	}
	return dst[:n]
}

// SelectFloats is [SelectInts] for floats. It never selects a NaN.
func SelectFloats(dst []int32, a []float64, low, high float64) []int32 {
	dst, n := slices.Grow(dst[:0], len(a))[:len(a)], 0
	for i, value := range a {
		dst[n] = int32(i)
		n += int(bit(low <= value) & bit(value <= high))
	}
	return dst[:n]
}

// SelectNonZero is [SelectInts] for the values other than zero.
func SelectNonZero(dst []int32, a []int64) []int32 {
	dst, n := slices.Grow(dst[:0], len(a))[:len(a)], 0
	for i, value := range a {
		dst[n] = int32(i)
		n += int(bit(value != 0))
	}
	return dst[:n]
}
