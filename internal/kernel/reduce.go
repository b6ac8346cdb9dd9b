package kernel

import (
	"math"
	"slices"
)

// SumInts returns the sum of a.
func SumInts(a []int64) int64 {
	var sum int64
	for _, value := range a {
		sum += value
	}
	return sum
}

// sumLanes is the number of running sums that SumFloats keeps.
const sumLanes = 16

// SumFloats returns the sum of a. The order of additions depends on len(a) alone,
// so every machine gives the same bits.
func SumFloats(a []float64) float64 {
	var lanes [sumLanes]float64
	for ; len(a) >= sumLanes; a = a[sumLanes:] {
		for lane := range lanes {
			lanes[lane] += a[lane]
		}
	}
	var sum float64
	for _, value := range lanes {
		sum += value
	}
	for _, value := range a {
		sum += value
	}
	return sum
}

// MinMaxInts returns the least and greatest of a: MaxInt64 and MinInt64 if it is empty.
func MinMaxInts(a []int64) (least, greatest int64) {
	least, greatest = math.MaxInt64, math.MinInt64
	for _, value := range a {
		least, greatest = min(least, value), max(greatest, value)
	}
	return least, greatest
}

// MinMaxFloats returns the least and greatest of a, NaNs apart: +Inf and -Inf if there is none.
func MinMaxFloats(a []float64) (least, greatest float64, hasNaN bool) {
	least, greatest = math.Inf(1), math.Inf(-1)
	for _, value := range a {
		if value < least {
			least = value
		}
		if value > greatest {
			greatest = value
		}
		hasNaN = hasNaN || math.IsNaN(value)
	}
	return least, greatest, hasNaN
}

// IsSorted reports whether a never decreases.
func IsSorted(a []int64) bool { return slices.IsSorted(a) }
