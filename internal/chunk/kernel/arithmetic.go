package kernel

// The operations of arithmeticAVX2.
const (
	addInts = iota
	subInts
	mulInts
	addFloats
	subFloats
	mulFloats
)

// AddInts sets dst[i] to a[i] + b[i].
func AddInts(dst, a, b []int64) { add(addInts, dst, a, b) }

// SubInts sets dst[i] to a[i] - b[i].
func SubInts(dst, a, b []int64) { sub(subInts, dst, a, b) }

// MulInts sets dst[i] to a[i] * b[i].
func MulInts(dst, a, b []int64) {
	n := widelyVectorised(len(dst), group)
	if n > 0 {
		multiplyAVX512(dst[:n], a[:n], b[:n])
	}
	mul(mulInts, dst[n:], a[n:], b[n:])
}

// AddFloats sets dst[i] to a[i] + b[i].
func AddFloats(dst, a, b []float64) { add(addFloats, dst, a, b) }

// SubFloats sets dst[i] to a[i] - b[i].
func SubFloats(dst, a, b []float64) { sub(subFloats, dst, a, b) }

// MulFloats sets dst[i] to a[i] * b[i].
func MulFloats(dst, a, b []float64) { mul(mulFloats, dst, a, b) }

// AddIntConst sets dst[i] to a[i] + k. To subtract, add -k.
func AddIntConst(dst, a []int64, k int64) { addConst(addInts, dst, a, k) }

// MulIntConst sets dst[i] to a[i] * k.
func MulIntConst(dst, a []int64, k int64) { mulConst(mulInts, dst, a, k) }

// AddFloatConst sets dst[i] to a[i] + k. To subtract, add -k.
func AddFloatConst(dst, a []float64, k float64) { addConst(addFloats, dst, a, k) }

// MulFloatConst sets dst[i] to a[i] * k.
func MulFloatConst(dst, a []float64, k float64) { mulConst(mulFloats, dst, a, k) }

// startArithmetic has the assembly do what it can, and returns how much that was.
// b is as long as dst, or is a constant of length 1.
func startArithmetic[T Number](op int, dst, a, b []T) int {
	n := vectorised(len(dst), lanes)
	if n > 0 {
		arithmeticAVX2(op, Bits(dst[:n]), Bits(a[:n]), Bits(b))
	}
	return n
}

func add[T Number](op int, dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := startArithmetic(op, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] + b[i]
	}
}

func sub[T Number](op int, dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := startArithmetic(op, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] - b[i]
	}
}

func mul[T Number](op int, dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := startArithmetic(op, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] * b[i]
	}
}

func addConst[T Number](op int, dst, a []T, k T) {
	for i := startArithmetic(op, dst, a, []T{k}); i < len(dst); i++ {
		dst[i] = a[i] + k
	}
}

func mulConst[T Number](op int, dst, a []T, k T) {
	for i := startArithmetic(op, dst, a, []T{k}); i < len(dst); i++ {
		dst[i] = a[i] * k
	}
}

// PrefixSum replaces each value by start plus the sum up to and including it, and returns the last.
func PrefixSum(values []int64, start int64) int64 {
	if wide := widelyVectorised(len(values), group); wide > 0 {
		prefixSumAVX512(values[:wide], start)
		start, values = values[wide-1], values[wide:]
	}
	n := vectorised(len(values), lanes)
	if n > 0 {
		prefixSumAVX2(values[:n], start)
		start = values[n-1]
	}
	for i := n; i < len(values); i++ {
		start += values[i]
		values[i] = start
	}
	return start
}
