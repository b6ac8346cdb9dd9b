package genomics

import (
	"math"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_filter(regions, others [, invert:true] [, fraction:f] [, strand:rule])",
		Help: "Keeps the regions that overlap any of the others, or with invert those that overlap none. " +
			"With a fraction, an overlap counts only if it covers that much of the region by itself. " + strandHelp,
		Example:  "region_filter(example(peaks), example(genes), invert:true)",
		Keywords: []string{"invert", "fraction", "strand"},
		Traits:   traits.Traits{Purity: traits.Pure, RowByRow: traits.First, Division: traits.CellByCell{}, Cost: traits.Cost{Nanos: 15}, Samples: traits.First},
		Bind:     bindFilter,
	})
}

// bindAgainst binds the operands and the strand rule of an operator that takes each region
// of A against the pooled B. Its result has A's attributes.
func bindAgainst(c *bind.Call, e effect) (perRegion, error) {
	a, b, err := bindTwo(c, 2)
	if err != nil {
		return perRegion{}, err
	}
	strands, err := bindStrands(c)
	n := perRegion{
		label: c.Syntax.Name, shape: a.resultShape(a.shape().Attrs()),
		a: a, b: b, options: interval.Options{Strands: strands}, effect: e,
	}
	if e == moves {
		n = n.withLandmarks(c)
	}
	return n, err
}

func bindFilter(c *bind.Call) (plan.Node, error) {
	n, err := bindAgainst(c, keeps)
	if err != nil {
		return nil, err
	}
	invert, err := c.Flag(c.Keyword("invert"))
	if err != nil {
		return nil, err
	}
	n.shape, n.find = n.a.shape(), findTouched(invert)
	if arg := c.Keyword("fraction"); arg != nil {
		fraction, err := c.Required(arg, array.Double)
		if err != nil {
			return nil, err
		}
		if inRange := 0 < fraction.Float && fraction.Float <= 1; !inRange {
			return nil, c.Errorf(arg, sqlerr.BadArgument, "the fraction must be above 0 and at most 1; got %s", fraction)
		}
		n.find, n.options.Lengths = findCovered(fraction.Float, invert), true
	}
	return n, nil
}

func findTouched(invert bool) finder {
	return func(a probes, _ int, b *loaded, out *found) (int, error) {
		out.Picks = b.SelectOverlapping(out.Picks, a.onLine, !invert)
		return len(a.Lefts), nil
	}
}

func findCovered(fraction float64, invert bool) finder {
	return func(a probes, _ int, b *loaded, out *found) (int, error) {
		for i, left := range a.Lefts {
			if b.Shares(a.onLine, i, leastBases(fraction, a.Rights[i]-left)) != invert {
				out.Picks = append(out.Picks, int32(i))
			}
		}
		return len(a.Lefts), nil
	}
}

// leastBases returns the fewest bases that make up a fraction of a length, or 0 for a length of 0.
// What counts is their quotient as a double, which the rounded product may miss by a little.
func leastBases(fraction float64, length int64) int64 {
	suffice := func(bases int64) bool { return float64(bases)/float64(length) >= fraction }
	bases := min(int64(math.Ceil(fraction*float64(length))), length)
	for bases > 1 && suffice(bases-1) {
		bases--
	}
	for bases < length && !suffice(bases) {
		bases++
	}
	return bases
}
