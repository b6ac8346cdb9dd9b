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
func CompareInts(dst, a []int64, op Op, k int64) { compareInts(dst, a, op, []int64{k}, 0) }

// CompareFloats sets dst[i] to 1 where a[i] op k holds, and to 0 elsewhere.
func CompareFloats(dst []int64, a []float64, op Op, k float64) {
	compareFloats(dst, a, op, []float64{k}, 0)
}

// CompareIntVectors sets dst[i] to 1 where a[i] op b[i] holds, and to 0 elsewhere.
func CompareIntVectors(dst, a []int64, op Op, b []int64) { compareInts(dst, a, op, b[:len(dst)], 1) }

// CompareFloatVectors sets dst[i] to 1 where a[i] op b[i] holds, and to 0 elsewhere.
func CompareFloatVectors(dst []int64, a []float64, op Op, b []float64) {
	compareFloats(dst, a, op, b[:len(dst)], 1)
}

func compareInts(dst, a []int64, op Op, b []int64, step int) {
	n := vectorised(len(dst), lanes)
	if n > 0 {
		compareIntsAVX2(int(op), dst[:n], a[:n], b)
	}
	compare(dst[n:], a[n:], op, b[n*step:], step)
}

func compareFloats(dst []int64, a []float64, op Op, b []float64, step int) {
	n := vectorised(len(dst), lanes)
	if n > 0 {
		compareFloatsAVX2(int(op), dst[:n], a[:n], b)
	}
	compare(dst[n:], a[n:], op, b[n*step:], step)
}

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

// Mismatch returns the first index at which a and b differ, or len(a) if there is none.
func Mismatch(a, b []int64) int {
	i, b := 0, b[:len(a)]
	if n := widelyVectorised(len(a), wideGroup); n > 0 {
		i = mismatchAVX512(a[:n], b)
	}
	if n := vectorised(len(a)-i, lanes); n > 0 {
		i += mismatchAVX2(a[i:i+n], b[i:])
	}
	for i < len(a) && a[i] == b[i] {
		i++
	}
	return i
}

// FirstRepeat returns the first index at which a has the same value as just before, or len(a) if there is none.
func FirstRepeat(a []int64) int {
	i := min(1, len(a))
	if n := vectorised(len(a)-1, lanes); n > 0 {
		i += firstEqualAVX2(a[:n], a[1:])
	}
	for i < len(a) && a[i] != a[i-1] {
		i++
	}
	return i
}

// IsSorted reports whether a never decreases.
func IsSorted(a []int64) bool {
	i := 0
	if n := vectorised(len(a)-1, lanes); n > 0 {
		i = firstGreaterAVX2(a[:n], a[1:])
	}
	return slices.IsSorted(a[i:])
}
