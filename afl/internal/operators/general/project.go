package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "project(array, attribute, ... [, inverse:true])",
		Help:      "Keeps the named attributes, in that order, and all dimensions. With inverse:true it drops them instead.",
		Example:   "project(apply(build(<v:int64>[i=0:2], i), w, v*10), w)",
		Keywords:  []string{"inverse"},
		Traits:    traits.PerCell(0),
		Bind: func(c *bind.Call) (plan.Node, error) {
			inverse, err := c.Flag(c.Keyword("inverse"))
			if err != nil {
				return nil, err
			}
			return bindProject(c, inverse)
		},
	})
	bind.Register(bind.Operator{
		Signature: "discard(array, attribute, ...)",
		Help:      "Drops the named attributes. At least one must remain.",
		Example:   "discard(apply(build(<v:int64>[i=0:2], i), w, v*10), v)",
		Traits:    traits.PerCell(0),
		Bind:      func(c *bind.Call) (plan.Node, error) { return bindProject(c, true) },
	})
}

func bindProject(c *bind.Call, inverse bool) (plan.Node, error) {
	input, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	var attrs []int
	for _, arg := range c.Args[1:] {
		attr, err := c.Attribute(shape, arg)
		if err != nil {
			return nil, err
		}
		attrs = append(attrs, attr)
	}
	if inverse {
		attrs = plan.Except(plan.Span(shape.Rank, len(shape.Columns)), attrs)
	}
	if len(attrs) == 0 {
		return nil, c.Errorf(c.Syntax, sqlerr.BadArgument, "no attribute would remain")
	}
	for i, column := range shape.Columns {
		if column.State && !inverse { // combine may yet need it
			attrs = append(attrs, i)
		}
	}
	sources := append(plan.Span(0, shape.Rank), attrs...)
	shape.Columns = shape.Pick(sources)
	return plan.Select(input, shape, sources), nil
}
