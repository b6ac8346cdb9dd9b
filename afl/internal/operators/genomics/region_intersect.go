package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_intersect(regions, others " + overlapSyntax + " [, strand:rule])",
		Help: "Gives the part that each region shares with each of the others that it overlaps, with the region's attributes. " +
			overlapHelp + " " + strandHelp,
		Example:  "region_intersect(example(peaks), example(genes))",
		Keywords: withOverlapKeywords("strand"),
		Traits:   withinSamples(30, region.Sid, region.Chr),
		Bind: func(c *bind.Call) (plan.Node, error) {
			n, err := bindAgainst(c, moves)
			n.find = findShared
			if n.rule.judges() {
				n.find = findByMatches(addShared)
			}
			return n, err
		},
	})
}

func findShared(a probes, i int, b *loaded, out *found) (int, error) {
	for ; i < len(a.Lefts) && !out.full(); i++ {
		addShared(a, i, b, out.overlapping(a, i, b), out)
	}
	return i, nil
}

func addShared(a probes, i int, b *loaded, rows []int32, out *found) {
	for _, row := range rows {
		out.moved(i, max(a.Lefts[i], b.cells.Cols[region.Left].Ints[row]), min(a.Rights[i], b.cells.Cols[region.Right].Ints[row]))
	}
}
