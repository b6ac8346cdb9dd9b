package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_flank(regions, before, after [, sizes])",
		Help:      "Gives the bases just before and just after each region, as two regions with its attributes. Empty ones are left out. " + sidesHelp,
		Example:   "region_flank(example(genes), 200, 0, example(sizes))",
		Traits:    withinSamples(30, region.Sid, region.Chr),
		Bind:      func(c *bind.Call) (plan.Node, error) { return bindWidening(c, addFlanks) },
	})
}

func addFlanks(out *found, i int, w widened) {
	if w.outerLeft < w.left {
		out.moved(i, w.outerLeft, w.left)
	}
	if w.right < w.outerRight {
		out.moved(i, w.right, w.outerRight)
	}
}
