package genomics

import (
	"math"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_closest(regions, others [, k:n] [, ties:'all' or 'first'] [, side:'upstream' or 'downstream'] [, strand:rule])",
		Help: "Pairs each region with the nearest of the others, or the k nearest, as region_join does. A region with none stays, with nulls. " +
			"All that tie are kept; ties:'first' keeps only the first by position at each distance. " +
			"A side, which follows the region's strand, passes over those wholly on the other side. " + strandHelp,
		Example:  "region_closest(example(peaks), example(genes), ties:'first')",
		Keywords: []string{"k", "ties", "side", "strand"},
		Traits:   withinSamples(30, region.Sid, region.Chr).WithPartners(traits.Second),
		Bind:     bindClosest,
	})
}

func bindClosest(c *bind.Call) (plan.Node, error) {
	n, err := bindAgainst(c, pairs)
	if err != nil {
		return nil, err
	}
	k := int64(1)
	if arg := c.Keyword("k"); arg != nil {
		if k, err = c.AtLeast(arg, 1, "k"); err != nil {
			return nil, err
		}
	}
	ties, err := choice(c, "ties", "all", "first")
	if err != nil {
		return nil, err
	}
	side, err := choice(c, "side", "upstream", "downstream")
	if side != "" {
		n.reads = []int{region.Strand}
	}
	want := interval.Nearest{K: int(min(k, math.MaxInt32)), First: ties == "first", NoUpstream: side == "downstream", NoDownstream: side == "upstream"}
	n.optional, n.options.Ends, n.margin = true, true, anyDistance
	n.shape = pairedShape(n.a, n.b, n.optional)
	n.find = func(a probes, from int, b *loaded, out *found) (int, error) {
		return b.PairNearest(&out.Pairs, a.onLine, a.bounds, from, want), nil
	}
	return n, err
}
