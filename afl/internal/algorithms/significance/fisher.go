// Package significance computes p-values: Fisher's exact test, and the corrections for making many tests.
//
// It works in logarithms, since the overlap of two real peak lists has a p-value far below the least double.
package significance

import (
	"math"
	"sort"
)

// Table counts things by two properties. N11 have both, N12 only the first, N21 only the second, and N22 neither.
// No count may be negative.
type Table struct{ N11, N12, N21, N22 int64 }

// Tail says which tables count as at least as extreme as the observed one.
type Tail uint8

// The tails, in the order of [TailNames].
const (
	// Greater is the tables whose N11 is as great or greater. It tests for enrichment.
	Greater Tail = iota
	Less
	// TwoSided is the tables that are no more likely than the observed one.
	TwoSided
)

// TailNames is what a query calls each tail.
var TailNames = []string{"greater", "less", "two"}

// MaxLeastMargin bounds [Table.LeastMargin] for a test that must end within about a millisecond.
const MaxLeastMargin = 10_000_000_000

// LeastMargin returns the least sum of a row or a column. A test takes time in step with its square root.
func (t Table) LeastMargin() float64 {
	a, b, c, d := t.floats()
	return min(a+b, c+d, a+c, b+d)
}

func (t Table) floats() (a, b, c, d float64) {
	return float64(t.N11), float64(t.N12), float64(t.N21), float64(t.N22)
}

// OddsRatio returns N11·N22 / (N12·N21). It is infinite if only the divisor is 0, and NaN if both products are.
func (t Table) OddsRatio() float64 {
	a, b, c, d := t.floats()
	return a * d / (b * c)
}

// LogP returns the natural logarithm of the p-value of Fisher's exact test.
func (t Table) LogP(tail Tail) float64 {
	switch {
	case t.LeastMargin() == 0: // No other table has these margins.
		return 0
	case tail == Greater:
		return t.logUpperTail()
	case tail == Less:
		return t.mirrored().logUpperTail()
	case t.excess() < 0:
		return t.mirrored().logBothTails()
	}
	return t.logBothTails()
}

// mirrored returns the table with its columns swapped, whose upper tail is t's lower one.
func (t Table) mirrored() Table { return Table{t.N12, t.N11, t.N22, t.N21} }

// lowered returns the table with the same margins whose N11 is less by so much.
func (t Table) lowered(by int64) Table { return Table{t.N11 - by, t.N12 + by, t.N21 + by, t.N22 - by} }

// excess returns how far N11 lies above its mean, given the margins.
func (t Table) excess() float64 {
	a, b, c, d := t.floats()
	// The two products may nearly cancel, so what rounding took from the second is put back.
	bc := float64(b * c)
	return (math.FMA(a, d, -bc) - math.FMA(b, c, -bc)) / (a + b + c + d)
}

// logUpperTail adds up the probabilities from t outwards, where they fall, and so can stop early.
// For a table below the mean, that is done for the tables that are not in its tail.
func (t Table) logUpperTail() float64 {
	switch {
	case t.N11 == 0 || t.N22 == 0:
		return 0
	case t.excess() < 0:
		return math.Log1p(-math.Exp(t.lowered(1).mirrored().logFallingTail()))
	}
	return t.logFallingTail()
}

// logFallingTail is logUpperTail for a table that is not below the mean.
func (t Table) logFallingTail() float64 {
	const negligible = 0x1p-60
	a, b, c, d := t.floats()
	sum := 1.0
	// Each term is the probability of the next table, as a multiple of t's.
	for term, step := 1.0, 0.0; term > sum*negligible; step++ {
		term *= (b - step) * (c - step) / ((a + step + 1) * (d + step + 1))
		sum += term
	}
	return min(t.logProbability()+math.Log(sum), 0)
}

// logBothTails is the two-sided test of a table that is not below the mean.
func (t Table) logBothTails() float64 {
	// Two tables that are equally likely must be taken as such, whatever rounding has done.
	const tolerance = 1e-11
	observed := t.logProbability()
	threshold := observed + tolerance*(1-observed)
	// As N11 is lowered the probability first rises, and then falls for good.
	room := min(t.N11, t.N22)
	moreLikely := int64(sort.Search(int(room), func(i int) bool { return t.lowered(int64(i)+1).logProbability() <= threshold }))
	upper := t.logFallingTail()
	switch moreLikely {
	case 0:
		return 0
	case room:
		return upper
	}
	lower := t.lowered(moreLikely + 1).mirrored().logUpperTail()
	return min(max(upper, lower)+math.Log1p(math.Exp(-math.Abs(upper-lower))), 0)
}
