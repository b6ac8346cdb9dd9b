package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/coords"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "regrid(array, size, ..., aggregate [as name], ... [, chunk, ...])",
		Help: "Aggregates blocks of the given sizes, one for each dimension. Blocks count from the low bound, " +
			"and so do the result's coordinates. A block with no cells stays empty. A block's coords are the means of those that it covers.",
		Example: "regrid(build(<v:int64>[i=0:3; j=0:3], i*4 + j), 2, 2, avg(v))",
		Traits:  groupingTraits(4, occupiedGroups),
		Bind:    bindRegrid,
	})
}

func bindRegrid(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(3, bind.Many)
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	sizes, err := bindSizes(c, shape.Rank, 1, "block size")
	if err != nil {
		return nil, err
	}
	cells := c.Extend(shape)
	aggregates, rest, err := agg.BindLeading(c, cells, c.Args[1+shape.Rank:])
	if err != nil {
		return nil, err
	}
	dims := slices.Clone(shape.Dims())
	if err := rechunk(c, dims, rest); err != nil {
		return nil, err
	}
	for d, dim := range dims {
		if dim.Bounded() && dim.Length() > 0 {
			dims[d].High = dim.Low + (dim.High-dim.Low)/sizes[d]
		}
		if sizes[d] > 1 {
			dims[d].Labels = "" // a block of chromosomes is not a chromosome
			c.Renumbers(dim)
			if dim.Coords != nil {
				dims[d].Coords = coords.Means(dim.Coords, sizes[d])
			}
		}
	}
	c.Traits.Division = traits.ByGroup{Dimensions: plan.Span(0, shape.Rank)}
	result, err := aggregateShape(c, dims, aggregates)
	return group.Blocks{Input: cells.Over(input), Sizes: sizes, Aggregates: aggregates, Result: result}, err
}

// bindSizes binds the n integers that stand between an operator's input and its aggregates.
func bindSizes(c *bind.Call, n int, least int64, what string) (sizes []int64, err error) {
	given := slices.IndexFunc(c.Args[1:], agg.IsCall)
	if given < 0 {
		return nil, c.Misuse(c.Syntax, "at least one aggregate is needed")
	}
	if given != n {
		return nil, c.Misuse(c.Args[1+min(given, n)], "the array's dimensions need %d %ss; got %d", n, what, given)
	}
	sizes = make([]int64, n)
	for i := 0; i < n && err == nil; i++ {
		sizes[i], err = c.AtLeast(c.Args[1+i], least, "a "+what)
	}
	return sizes, err
}
