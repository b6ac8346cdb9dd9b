package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/window"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "window(array, before, after, ..., aggregate [as name], ...)",
		Help: "For each cell, aggregates the cells in a box of coordinates around it. The sizes come in a pair for each dimension. " +
			"A last argument of 'probe' or 'materialize' changes nothing.",
		Example: "window(build(<v:int64>[i=0:2; j=0:2], i*3 + j), 1, 1, 1, 1, avg(v))",
		Traits:  traits.Whole,
		Bind:    bindWindow,
	})
}

func bindWindow(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(4, bind.Many)
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	sizes, err := bindSizes(c, 2*shape.Rank, 0, "window size")
	if err != nil {
		return nil, err
	}
	if slices.Max(sizes) == 0 {
		return nil, c.Errorf(c.Args[1], sqlerr.BadArgument, "the window must reach beyond its own cell; all sizes are 0")
	}
	cells := c.Extend(shape)
	aggregates, rest, err := agg.BindLeading(c, cells, c.Args[1+len(sizes):])
	if err != nil {
		return nil, err
	}
	if err := checkWindowMethod(c, rest); err != nil {
		return nil, err
	}
	n := window.Box{Input: cells.Over(input), Aggregates: aggregates}
	for pair := range slices.Chunk(sizes, 2) {
		n.Reach = append(n.Reach, window.Reach{Before: pair[0], After: pair[1]})
	}
	n.Result, err = aggregateShape(c, shape.Dims(), aggregates)
	return n, err
}

func checkWindowMethod(c *bind.Call, args []syntax.Node) error {
	switch {
	case len(args) == 0:
		return nil
	case len(args) > 1:
		return c.Misuse(args[1], "expected nothing after %s", bind.Excerpt(args[0]))
	}
	method, err := c.Text(args[0])
	if err == nil && method != "probe" && method != "materialize" && !c.Describing() {
		return c.Errorf(args[0], sqlerr.BadArgument, "the method must be 'probe' or 'materialize'; got %s", bind.Excerpt(args[0]))
	}
	return err
}
