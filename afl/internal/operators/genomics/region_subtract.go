package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_subtract(regions, others [, strand:rule])",
		Help:      "Gives the pieces of each region that none of the others covers, with the region's attributes. " + strandHelp,
		Example:   "region_subtract(example(peaks), example(genes))",
		Keywords:  []string{"strand"},
		Traits:    withinSamples(30, region.Sid, region.Chr),
		Bind: func(c *bind.Call) (plan.Node, error) {
			n, err := bindAgainst(c, moves)
			n.find, n.options.Union = findUncovered, true
			return n, err
		},
	})
}

func findUncovered(a probes, i int, b *loaded, out *found) (int, error) {
	for ; i < len(a.Lefts) && !out.full(); i++ {
		// The region may have been cut short on the line, so a piece that reaches its end there goes on to its real end.
		shift, end := a.Lefts[i]-a.onLine.Lefts[i], a.onLine.Rights[i]
		b.Uncovered(a.onLine, i, func(left, right int64) {
			if right == end {
				out.moved(i, left+shift, a.Rights[i])
			} else {
				out.moved(i, left+shift, right+shift)
			}
		})
	}
	return i, nil
}
