package genomics

import (
	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/genomics/interval"
	"arrayd/afl/internal/plan"
	"arrayd/internal/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_closest(regions, others [, k:n] [, ties:'all' or 'first'] [, side:'upstream' or 'downstream'] [, strand:rule])",
		Help: "Pairs each region with the nearest of the others, or the k nearest, as region_join does. A region with none stays, with nulls. " +
			"All that tie are kept; ties:'first' keeps only the first by position at each distance. " +
			"A side, which follows the region's strand, passes over those wholly on the other side. " + strandHelp,
		Example:  withExamples("region_closest(PEAKS, GENES, ties:'first')"),
		Keywords: []string{"k", "ties", "side", "strand"},
		Bind:     bindClosest,
	})
}

func bindClosest(c *bind.Call) (plan.Node, error) {
	n, err := bindAgainst(c, pairs)
	if err != nil {
		return nil, err
	}
	forward := interval.Nearest{K: 1}
	if k := c.Keyword("k"); k != nil {
		if forward.K, err = c.AtLeast(k, 1, "k"); err != nil {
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
	forward.First, forward.NoHigher, forward.NoLower = ties == "first", side == "upstream", side == "downstream"
	n.shape, n.options.Ends, n.find = pairedShape(n.a, n.b, true), true, findNearest(forward)
	return n, err
}

func findNearest(forward interval.Nearest) finder {
	reverse := forward
	reverse.NoHigher, reverse.NoLower = forward.NoLower, forward.NoHigher
	byStrand := [...]interval.Nearest{region.Unstranded: forward, region.Forward: forward, region.Reverse: reverse}
	return func(a probes, i int, b *loaded, out *found) (int, error) {
		for ; i < len(a.Lefts) && !out.full(); i++ {
			strand := a.Strands[i]
			if out.rows = b.AppendNearest(out.rows, a.Lefts[i], a.Rights[i], strand, byStrand[strand]); len(out.rows) == len(out.picks) {
				out.rows = append(out.rows, noPartner)
			}
			out.paired(i)
		}
		return i, nil
	}
}
