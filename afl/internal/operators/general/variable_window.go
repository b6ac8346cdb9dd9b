package general

import (
	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/window"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "variable_window(array, dimension, before, after, aggregate [as name], ...)",
		Help:      "For each cell, aggregates it and that many present cells before and after it along one dimension, however far away they are.",
		Example:   "variable_window(filter(build(<v:int64>[i=0:9], i), i % 3 = 0), i, 1, 0, sum(v))",
		Traits:    window.LineTraits,
		Bind:      bindVariableWindow,
	})
}

func bindVariableWindow(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(5, bind.Many)
	if err != nil {
		return nil, err
	}
	var n window.Line
	if n.Along, err = c.Dimension(input.Shape(), c.Args[1]); err != nil {
		return nil, err
	}
	if n.Reach.Before, err = c.AtLeast(c.Args[2], 0, "a window size"); err != nil {
		return nil, err
	}
	if n.Reach.After, err = c.AtLeast(c.Args[3], 0, "a window size"); err != nil {
		return nil, err
	}
	if n.Reach.IsZero() {
		return nil, c.Errorf(c.Args[2], sqlerr.BadArgument, "the window must reach beyond its own cell; both sizes are 0")
	}
	cells := c.Extend(input.Shape())
	if n.Aggregates, err = agg.BindAll(c, cells, c.Args[4:]); err != nil {
		return nil, err
	}
	n.Input = cells.Over(input)
	if n.Result, err = aggregateShape(c, input.Shape().Dims(), n.Aggregates); err != nil {
		return nil, err
	}
	c.Traits.Division = n.Division()
	return n, nil
}
