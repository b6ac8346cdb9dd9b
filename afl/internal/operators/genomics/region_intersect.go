package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_intersect(regions, others [, strand:rule])",
		Help:      "Gives the part that each region shares with each of the others that it overlaps, with the region's attributes. " + strandHelp,
		Example:   "region_intersect(example(peaks), example(genes))",
		Keywords:  []string{"strand"},
		Traits:    withinSamples(30, region.Sid, region.Chr),
		Bind: func(c *bind.Call) (plan.Node, error) {
			n, err := bindAgainst(c, moves)
			n.find = findShared
			return n, err
		},
	})
}

func findShared(a probes, i int, b *loaded, out *found) (int, error) {
	for ; i < len(a.Lefts) && !out.full(); i++ {
		for _, row := range out.overlapping(a, i, b) {
			out.moved(i, max(a.Lefts[i], b.cells.Cols[region.Left].Ints[row]), min(a.Rights[i], b.cells.Cols[region.Right].Ints[row]))
		}
	}
	return i, nil
}
