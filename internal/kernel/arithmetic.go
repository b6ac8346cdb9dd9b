package kernel

// AddInts sets dst[i] to a[i] + b[i].
func AddInts(dst, a, b []int64) { add(dst, a, b) }

// SubInts sets dst[i] to a[i] - b[i].
func SubInts(dst, a, b []int64) { sub(dst, a, b) }

// MulInts sets dst[i] to a[i] * b[i].
func MulInts(dst, a, b []int64) { mul(dst, a, b) }

// AddFloats sets dst[i] to a[i] + b[i].
func AddFloats(dst, a, b []float64) { add(dst, a, b) }

// SubFloats sets dst[i] to a[i] - b[i].
func SubFloats(dst, a, b []float64) { sub(dst, a, b) }

// MulFloats sets dst[i] to a[i] * b[i].
func MulFloats(dst, a, b []float64) { mul(dst, a, b) }

// AddIntConst sets dst[i] to a[i] + k. To subtract, add -k.
func AddIntConst(dst, a []int64, k int64) { addConst(dst, a, k) }

// MulIntConst sets dst[i] to a[i] * k.
func MulIntConst(dst, a []int64, k int64) { mulConst(dst, a, k) }

// AddFloatConst sets dst[i] to a[i] + k. To subtract, add -k.
func AddFloatConst(dst, a []float64, k float64) { addConst(dst, a, k) }

// MulFloatConst sets dst[i] to a[i] * k.
func MulFloatConst(dst, a []float64, k float64) { mulConst(dst, a, k) }

// IntsToFloats sets dst[i] to float64(a[i]) / divisor, correctly rounded.
func IntsToFloats(dst []float64, a []int64, divisor float64) {
	for i := range dst {
		dst[i] = float64(a[i]) / divisor
	}
}

// PrefixSum replaces each value by start plus the sum up to and including it, and returns the last.
func PrefixSum(values []int64, start int64) int64 {
	for i, value := range values {
		start += value
		values[i] = start
	}
	return start
}

func add[T Number](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func sub[T Number](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

func mul[T Number](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func addConst[T Number](dst, a []T, k T) {
	for i, value := range a[:len(dst)] {
		dst[i] = value + k
	}
}

func mulConst[T Number](dst, a []T, k T) {
	for i, value := range a[:len(dst)] {
		dst[i] = value * k
	}
}
