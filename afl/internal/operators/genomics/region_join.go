package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_join(regions, others [, within:n] " + overlapSyntax + " [, strand:rule])",
		Help: "Gives each region once for each of the others that overlaps it, or is at a distance of at most n. " +
			"It gains the other's b_sid, b_left, b_right, b_strand and attributes, and the distance: " +
			"0 for an overlap, else the gap plus 1. " + overlapHelp + " They cannot be combined with within. " + strandHelp,
		Example:  "region_join(example(peaks), example(genes), within:60)",
		Keywords: withOverlapKeywords("within", "strand"),
		Traits:   withinSamples(30, region.Sid, region.Chr).WithPartners(traits.Second),
		Bind:     bindJoin,
	})
}

func bindJoin(c *bind.Call) (plan.Node, error) {
	n, err := bindAgainst(c, pairs)
	if err != nil {
		return nil, err
	}
	within, err := bindBases(c, c.Keyword("within"), "within")
	if within > 0 && n.rule.judges() {
		return nil, c.Errorf(c.Keyword("within"), sqlerr.BadArgument, "within pairs regions that do not overlap, so it cannot go with a fraction or split").
			WithHint("To demand a share of a wider region, widen it first with region_slop.")
	}
	n.shape, n.margin = pairedShape(n.a, n.b, false), within
	n.find = func(a probes, from int, b *loaded, out *found) (int, error) {
		next := b.PairOverlapping(&out.Pairs, a.onLine, from)
		if out.matcher == nil {
			return next, nil
		}
		return next, out.matcher.sift(a, b, &out.Pairs, 0)
	}
	return n, err
}
