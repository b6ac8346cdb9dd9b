package significance

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// exactLogP adds up, in whole numbers, the ways to make each table of the tail.
func exactLogP(t Table, tail Tail) float64 {
	top, bottom, left := t.N11+t.N12, t.N21+t.N22, t.N11+t.N21
	waysOf := func(n11 int64) *big.Int {
		ways := new(big.Int).Binomial(top, n11)
		return ways.Mul(ways, new(big.Int).Binomial(bottom, left-n11))
	}
	observed, inTail, all := waysOf(t.N11), new(big.Int), new(big.Int)
	for n11 := max(0, left-bottom); n11 <= min(top, left); n11++ {
		ways := waysOf(n11)
		all.Add(all, ways)
		if tail == Greater && n11 >= t.N11 || tail == Less && n11 <= t.N11 || tail == TwoSided && ways.Cmp(observed) <= 0 {
			inTail.Add(inTail, ways)
		}
	}
	var mantissa big.Float
	exponent := new(big.Float).Quo(new(big.Float).SetInt(inTail), new(big.Float).SetInt(all)).MantExp(&mantissa)
	fraction, _ := mantissa.Float64()
	return math.Log(fraction) + float64(exponent)*math.Ln2
}

func TestFisherAgainstWholeNumbers(t *testing.T) {
	// The first are below the least double, symmetrical, and as lopsided as a genome makes them.
	tables := []Table{{150, 2, 3, 1 << 40}, {30, 10, 10, 30}, {5, 5, 5, 5}, {0, 40, 60, 5_000_000}, {1, 40, 60, 1 << 61}, {3, 1 << 50, 0, 1 << 50}}
	for code := range int64(6 * 6 * 6 * 6) {
		tables = append(tables, Table{code % 6, code / 6 % 6, code / 36 % 6, code / 216})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		tables = append(tables, Table{random.Int64N(40), random.Int64N(40), random.Int64N(40), random.Int64N(1 << random.IntN(24))})
	}
	for _, table := range tables {
		for tail := range Tail(len(TailNames)) {
			got, want := table.LogP(tail), exactLogP(table, tail)
			if agree := math.Abs(got-want) <= 1e-12*(1-want) && got <= 0; !agree {
				t.Errorf("%v, tail %s: got the logarithm %v; want %v", table, TailNames[tail], got, want)
			}
		}
	}
}

func TestAdjust(t *testing.T) {
	ps := []float64{0.04, 0.01, 0.5, 0.01, 0.03}
	for method, want := range map[Method][]float64{
		BenjaminiHochberg: {0.05, 0.025, 0.5, 0.025, 0.05},
		Bonferroni:        {0.2, 0.05, 1, 0.05, 0.15},
		Holm:              {0.09, 0.05, 0.5, 0.05, 0.09},
	} {
		if got := method.Adjust(ps); !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-15 }) {
			t.Errorf("%s: got %v; want %v", MethodNames[method], got, want)
		}
	}
}
