package kernel

import (
	"math"
	"slices"
)

// quickDivisors are those for which the assembly multiplies by the reciprocal and corrects the
// result once from the exact remainder. That is within 2^-50 of a unit in the last place, while a
// quotient by 10^k is never nearer than 5^-k / 2 of a unit to a tie, so it rounds as division does.
var quickDivisors = []float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// IntsToFloats sets dst[i] to float64(a[i]) / divisor. It is fastest for a power of ten.
func IntsToFloats(dst []float64, a []int64, divisor float64) {
	n := vectorised(len(dst), lanes)
	switch {
	case n == 0:
	case slices.Contains(quickDivisors, divisor):
		intsToDecimalsAVX2(dst[:n], a[:n], divisor, 1/divisor)
	default:
		intsToFloatsAVX2(dst[:n], a[:n], divisor)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float64(a[i]) / divisor
	}
}

// FloatsToInts sets dst[i] to a[i] * factor, rounded to the nearest integer with ties to even.
// Past ±2^51 the result has no meaning.
func FloatsToInts(dst []int64, a []float64, factor float64) {
	const rounder = 3 << 51 // floats near it are one apart, and so are their bits
	n := vectorised(len(dst), lanes)
	if n > 0 {
		floatsToIntsAVX2(dst[:n], a[:n], factor, rounder)
	}
	for i := n; i < len(dst); i++ {
		product := float64(a[i] * factor) // the conversion forbids a fused multiply-add
		dst[i] = int64(math.Float64bits(product+rounder) - math.Float64bits(rounder))
	}
}
