package genomics

import (
	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_filter(regions, others [, invert:true] " + overlapSyntax + " [, strand:rule])",
		Help: "Keeps the regions that overlap any of the others, or with invert those that overlap none. With a fraction, an overlap counts " +
			"only if it covers that much of the region by itself, and with b_fraction that much of the other. reciprocal:true requires the " +
			"fraction of both regions, and either:true requires only one of the two fractions. With split:true, only the bases in BED12's " +
			"blocks count towards an overlap or a length. " + strandHelp,
		Example:  "region_filter(example(peaks), example(genes), invert:true)",
		Keywords: withOverlapKeywords("invert", "strand"),
		Traits:   traits.Traits{Purity: traits.Pure, RowByRow: traits.First, Division: traits.CellByCell{}, Cost: traits.Cost{Nanos: 15}, Samples: traits.First},
		Bind:     bindFilter,
	})
}

// bindAgainst binds the operands and the rules of an operator that takes each region
// of A against the pooled B. Its result has A's attributes.
func bindAgainst(c *bind.Call, e effect) (perRegion, error) {
	a, b, err := bindTwo(c, 2)
	if err != nil {
		return perRegion{}, err
	}
	strands, err := bindStrands(c)
	if err != nil {
		return perRegion{}, err
	}
	rule, err := bindOverlapRule(c, a, b)
	n := perRegion{
		label: c.Syntax.Name, shape: a.resultShape(a.shape().Attrs()),
		a: a, b: b, options: interval.Options{Strands: strands}, effect: e, rule: rule,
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
	n.shape = n.a.shape()
	switch {
	case !n.rule.judges():
		n.find = findTouched(invert)
	case n.rule.Partner == 0 && !n.rule.split:
		n.find, n.options.Lengths = findCovered(n.rule.Own, invert), true
	default:
		n.find = findByMatches(func(_ probes, i int, _ *loaded, rows []int32, out *found) {
			if matched := len(rows) > 0; matched != invert {
				out.Picks = append(out.Picks, int32(i))
			}
		})
	}
	return n, nil
}

func findTouched(invert bool) finder {
	return func(a probes, _ int, b *loaded, out *found) (int, error) {
		out.Picks = b.SelectOverlapping(out.Picks, a.onLine, !invert)
		return len(a.Lefts), nil
	}
}

// findCovered is for a fraction of the region alone, for which the index needs no pairs.
func findCovered(fraction float64, invert bool) finder {
	return func(a probes, _ int, b *loaded, out *found) (int, error) {
		for i, left := range a.Lefts {
			if b.Shares(a.onLine, i, interval.LeastBases(fraction, a.Rights[i]-left)) != invert {
				out.Picks = append(out.Picks, int32(i))
			}
		}
		return len(a.Lefts), nil
	}
}
