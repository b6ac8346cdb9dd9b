// Package progression makes evenly spaced reals as a person means them: 0.1, 0.2, 0.3, and not 0.30000000000000004.
package progression

import (
	"math"
	"strconv"
	"strings"
)

// Reals returns n values that start at first and are step apart. If both are short
// decimals, each value is the double nearest to the exact decimal.
func Reals(first, step float64, n int) []float64 {
	const mostExact = 1 << 50
	scale := math.Pow10(max(decimals(first), decimals(step)))
	if (math.Abs(first)+math.Abs(step)*float64(n))*scale < mostExact {
		first, step = math.Round(first*scale), math.Round(step*scale)
	} else {
		scale = 1
	}
	values := make([]float64, n)
	for i := range values {
		values[i] = (first + float64(float64(i)*step)) / scale // the conversion keeps a processor from fusing the two
	}
	return values
}

func decimals(x float64) int {
	_, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', -1, 64), ".")
	return len(fraction)
}
