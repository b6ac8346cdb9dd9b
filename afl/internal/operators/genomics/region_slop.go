package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/genome/region"
)

const sidesHelp = "Before and after follow the strand, with . as +. Nothing goes below 0, or past the end of its chromosome in sizes."

func init() {
	bind.Register(bind.Operator{
		Signature: "region_slop(regions, before, after [, sizes])",
		Help:      "Widens each region by some bases on either side. " + sidesHelp,
		Example:   "region_slop(example(genes), 200, 50, example(sizes))",
		Traits:    withinSamples(30, region.Sid, region.Chr),
		Bind: func(c *bind.Call) (plan.Node, error) {
			return bindWidening(c, func(out *found, i int, w widened) { out.moved(i, w.outerLeft, w.outerRight) })
		},
	})
}

// widened is a region and the wider one around it, both cut to their chromosome.
type widened struct{ outerLeft, left, right, outerRight int64 }

// bindWidening binds an operator that makes something of each region's surroundings.
func bindWidening(c *bind.Call, add func(out *found, i int, w widened)) (plan.Node, error) {
	a, err := bindFirst(c, 3, 4)
	if err != nil {
		return nil, err
	}
	before, err := bindBases(c, c.Args[1], "before")
	if err != nil {
		return nil, err
	}
	after, err := bindBases(c, c.Args[2], "after")
	if err != nil {
		return nil, err
	}
	var sizes chromosomeSizes
	if len(c.Args) == 4 {
		sizes, err = bindSizes(c, &a, 3)
	}
	n := perRegion{label: c.Syntax.Name, shape: a.resultShape(a.shape().Attrs()), a: a, b: sizes.operand, effect: moves, reads: []int{region.Strand}}
	n.margin, n.growth = anyDistance, max(before, after)
	if sizes.node != nil {
		n.growth = anyDistance // A region that lies beyond its chromosome is drawn back to the end.
	}
	n.find = func(regions probes, _ int, b *loaded, out *found) (int, error) {
		place := 0
		for from, to := range runsOf(regions.cells, region.Chr) {
			chr, size := regions.cells.Cols[region.Chr].Int(from), int64(array.MaxCoordinate)
			if b != nil {
				place = b.placeOf(chr, place)
				if !b.has(chr, place) {
					return 0, sizes.errMissing(a.chromosomeName(chr))
				}
				size = sizes.lengthOf(b, place)
				sizes.checkWithin(regions.Rights[from:to], size)
			}
			for i := from; i < to; i++ {
				left, right, below, above := regions.Lefts[i], regions.Rights[i], before, after
				if regions.Strands[i] == region.Reverse {
					below, above = after, before
				}
				add(out, i, widened{min(max(left-below, 0), size), min(left, size), min(right, size), min(right+above, size)})
			}
		}
		return len(regions.Strands), nil
	}
	return n.withLandmarks(c), err
}
