package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_flank(regions, before, after [, sizes] [, pct:true])",
		Help:      "Gives the bases just before and just after each region, as two regions with its attributes. Empty ones are left out. " + sidesHelp,
		Example:   "region_flank(example(genes), 200, 0, example(sizes))",
		Keywords:  []string{"pct"},
		Traits:    withinSamples(30, region.Sid, region.Chr),
		Bind:      bindFlank,
	})
}

func bindFlank(c *bind.Call) (plan.Node, error) {
	m, s, err := bindSides(c)
	switch {
	case err != nil:
		return nil, err
	case s.before.isNegative():
		return nil, c.Errorf(c.Args[1], sqlerr.BadArgument, "before must be at least 0; got %s", bind.Excerpt(c.Args[1]))
	case s.after.isNegative():
		return nil, c.Errorf(c.Args[2], sqlerr.BadArgument, "after must be at least 0; got %s", bind.Excerpt(c.Args[2]))
	}
	return m.by(func(out *found, regions *probes, i int, chromosome stretch) {
		below, above := s.around(regions, i)
		left, right := regions.Lefts[i], regions.Rights[i]
		for _, flank := range [...]stretch{{left - below, left}, {right, right + above}} {
			if from, to := chromosome.clamp(flank.left), chromosome.clamp(flank.right); from < to {
				out.moved(i, from, to)
			}
		}
	}), nil
}
