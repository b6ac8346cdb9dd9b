package kernel

import (
	"math"
	"testing"
)

func TestDots(t *testing.T) {
	forLengths(t, func(t trial) {
		rows := func(count int) []float64 { return trial{t.T, t.Rand, count * t.n}.floats() }
		a, b := rows(DotRowsA), rows(DotRowsB)
		for j, products := range Dots(a, b, t.n) {
			for k, got := range products {
				var sums [lanes]float64
				for i, x := range a[j*t.n:][:t.n] {
					sums[i%lanes] = math.FMA(x, b[k*t.n+i], sums[i%lanes])
				}
				t.same("Dots", got, (sums[0]+sums[1])+(sums[2]+sums[3]))
			}
		}
	})
}
