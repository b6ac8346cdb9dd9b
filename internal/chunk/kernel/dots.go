package kernel

import "math"

// DotRowsA and DotRowsB are how many rows [Dots] takes from each matrix.
const (
	DotRowsA = 4
	DotRowsB = 3
)

// Dots returns the dot product of each row of a with each row of b. Rows have n values, and start n apart.
// Taking twelve products at once needs only seven loads for them, which keeps the multipliers busy.
// The order of additions depends on n alone: four running sums take every fourth product, unrounded.
func Dots(a, b []float64, n int) (products [DotRowsA][DotRowsB]float64) {
	a, b = a[:DotRowsA*n], b[:DotRowsB*n]
	var sums [DotRowsA][DotRowsB][lanes]float64
	done := vectorised(n, lanes)
	if done > 0 {
		dotsAVX2(&sums, a, b, done, n)
	}
	for j := range sums {
		for k := range sums[j] {
			sum := &sums[j][k]
			for i := done; i < n; i++ {
				sum[i%lanes] = math.FMA(a[j*n+i], b[k*n+i], sum[i%lanes])
			}
			products[j][k] = (sum[0] + sum[1]) + (sum[2] + sum[3])
		}
	}
	return products
}
