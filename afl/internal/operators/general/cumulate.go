package general

import (
	"math"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/window"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "cumulate(array, aggregate [as name], ... [, dimension])",
		Help: "For each cell, aggregates it and all before it along one dimension, by default the first. " +
			"Gaps stay empty and do not start the aggregate again.",
		Example: "cumulate(build(<v:int64>[i=0:1; j=0:2], j + 1), sum(v), j)",
		Traits:  window.LineTraits,
		Bind:    bindCumulate,
	})
}

func bindCumulate(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(2, bind.Many)
	if err != nil {
		return nil, err
	}
	cells := c.Extend(input.Shape())
	aggregates, rest, err := agg.BindLeading(c, cells, c.Args[1:])
	if err != nil {
		return nil, err
	}
	along := 0
	switch {
	case len(rest) > 1:
		return nil, c.Misuse(rest[1], "expected at most one dimension")
	case len(rest) == 1:
		if along, err = c.Dimension(input.Shape(), rest[0]); err != nil {
			return nil, err
		}
	}
	result, err := aggregateShape(c, input.Shape().Dims(), aggregates)
	if err != nil {
		return nil, err
	}
	line := window.Line{Input: cells.Over(input), Along: along, Reach: window.Reach{Before: math.MaxInt64}, Aggregates: aggregates, Result: result}
	c.Traits.Division = line.Division()
	return line, nil
}
