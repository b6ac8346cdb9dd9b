package genomics

import (
	"cmp"
	"math"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_closest(regions, others [, k:n] [, ties:'all', 'first' or 'last'] [, signed:'ref', 'a' or 'b'] " +
			"[, side:'upstream' or 'downstream'] [, prefer:'upstream' or 'downstream'] [, overlaps:false] " + fractionSyntax + " [, strand:rule])",
		Help: "Pairs each region with the nearest of the others, or the k nearest, as region_join does. A region with none stays, with nulls. " +
			"All that tie are kept; ties:'first' or 'last' keeps only one at each distance, by position. side: ignores candidates that lie " +
			"wholly on the other side, by the region's strand, and overlaps:false ignores those that overlap. prefer: takes a candidate that " +
			"lies wholly on that side before any other, however far it is. With signed, a distance upstream is negative and comes first in a " +
			"tie, and the sides follow the coordinates ('ref'), the region's strand ('a'), or the other's ('b': negative where the region is " +
			"upstream of the other). An overlap that fails the fractions, which are as in region_filter, is ignored. " + strandHelp,
		Example:  "region_closest(example(peaks), example(genes), ties:'first')",
		Keywords: withFractionKeywords("k", "ties", "signed", "side", "prefer", "overlaps", "strand"),
		Traits:   withinSamples(30, region.Sid, region.Chr).WithPartners(traits.Second),
		Bind:     bindClosest,
	})
}

func bindClosest(c *bind.Call) (plan.Node, error) {
	n, err := bindAgainst(c, pairs)
	if err != nil {
		return nil, err
	}
	want, err := bindNearest(c)
	if err != nil {
		return nil, err
	}
	hasSide := want.NoUpstream || want.NoDownstream || want.UpstreamFirst || want.DownstreamFirst
	if want.Orientation == interval.ByOwnStrand || want.Orientation == interval.Unsigned && hasSide {
		n.reads = []int{region.Strand}
	}
	n.optional, n.margin, n.orientation = true, anyDistance, want.Orientation
	n.options.Ends, n.options.Directions = true, want.Orientation == interval.ByPartnerStrand
	n.shape, n.find = pairedShape(n.a, n.b, n.optional), findNearest(want)
	return n, nil
}

var orientations = map[string]interval.Orientation{"ref": interval.ByPosition, "a": interval.ByOwnStrand, "b": interval.ByPartnerStrand}

func bindNearest(c *bind.Call) (want interval.Nearest, err error) {
	k, overlaps := int64(1), true
	if arg := c.Keyword("k"); arg != nil {
		if k, err = c.AtLeast(arg, 1, "k"); err != nil {
			return want, err
		}
	}
	if arg := c.Keyword("overlaps"); arg != nil {
		if overlaps, err = c.Flag(arg); err != nil {
			return want, err
		}
	}
	ties, tiesErr := choice(c, "ties", "all", "first", "last")
	signed, signedErr := choice(c, "signed", "ref", "a", "b")
	side, sideErr := choice(c, "side", "upstream", "downstream")
	prefer, preferErr := choice(c, "prefer", "upstream", "downstream")
	if err := cmp.Or(tiesErr, signedErr, sideErr, preferErr); err != nil {
		return want, err
	}
	if side != "" && prefer != "" && side != prefer {
		return want, c.Errorf(c.Keyword("prefer"), sqlerr.BadArgument, "side:'%s' passes over all that prefer:'%s' would take first", side, prefer)
	}
	return interval.Nearest{
		K: int(min(k, math.MaxInt32)), First: ties == "first", Last: ties == "last", Orientation: orientations[signed],
		NoUpstream: side == "downstream", NoDownstream: side == "upstream", NoOverlap: !overlaps,
		UpstreamFirst: prefer == "upstream", DownstreamFirst: prefer == "downstream",
	}, nil
}

func findNearest(want interval.Nearest) finder {
	return func(a probes, from int, b *loaded, out *found) (int, error) {
		if out.matcher == nil {
			return b.PairNearest(&out.Pairs, a.onLine, a.bounds, from, want), nil
		}
		var err error
		sifting := want
		sifting.Sift = func(p *interval.Pairs, from int) { err = cmp.Or(err, out.matcher.sift(a, b, p, from)) }
		next := b.PairNearest(&out.Pairs, a.onLine, a.bounds, from, sifting)
		return next, err
	}
}
