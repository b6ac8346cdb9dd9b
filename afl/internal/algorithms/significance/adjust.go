package significance

import (
	"cmp"
	"slices"
)

// Method is a way to correct p-values for the number of tests.
type Method uint8

// The methods, in the order of [MethodNames].
const (
	// BenjaminiHochberg bounds the share of false discoveries. The other two bound the chance of any.
	BenjaminiHochberg Method = iota
	Bonferroni
	Holm
)

// MethodNames is what a query calls each method.
var MethodNames = []string{"bh", "bonferroni", "holm"}

// Descending reports whether the method takes the p-values from the greatest down, and not from the least up.
func (m Method) Descending() bool { return m == BenjaminiHochberg }

// Adjuster corrects p-values one at a time, in the order that [Method.Descending] says. Equal ones get equal results.
type Adjuster struct {
	Method Method
	// Tests is the number of all the p-values.
	Tests int64

	taken int64
	last  float64
}

// Next returns the next p-value, corrected.
func (a *Adjuster) Next(p float64) float64 {
	tests, remaining := float64(a.Tests), float64(a.Tests-a.taken)
	switch {
	case a.Method == Bonferroni:
		a.last = p * tests
	case a.Method == Holm:
		a.last = max(a.last, p*remaining)
	case a.taken == 0:
		a.last = p
	default:
		a.last = min(a.last, p*(tests/remaining))
	}
	a.taken++
	return min(a.last, 1)
}

// Adjust returns some p-values, which may be in any order, corrected.
func (m Method) Adjust(ps []float64) []float64 {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(ps[i], ps[j]) })
	if m.Descending() {
		slices.Reverse(order)
	}
	adjuster, adjusted := Adjuster{Method: m, Tests: int64(len(ps))}, make([]float64, len(ps))
	for _, i := range order {
		adjusted[i] = adjuster.Next(ps[i])
	}
	return adjusted
}
