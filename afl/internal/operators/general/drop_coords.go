package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "drop_coords(array [, dimension, ...])",
		Help:      "Removes the coords of the named dimensions, or of all, which leaves their positions. cast adds coords.",
		Example:   "drop_coords(build(<v:double>[lat coords double(10, 20)], lat))",
		Traits:    traits.PerCell(0),
		Bind:      bindDropCoords,
	})
}

func bindDropCoords(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(1, bind.Many)
	if err != nil {
		return nil, err
	}
	shape := input.Shape().Clone()
	var dims []int
	for _, arg := range c.Args[1:] {
		d, err := c.Dimension(shape, arg)
		if err != nil {
			return nil, err
		}
		dims = append(dims, d)
	}
	if dims == nil {
		dims = plan.Span(0, shape.Rank)
	}
	for _, d := range dims {
		shape.Columns[d].Coords = nil
	}
	return plan.Relabel(input, shape), nil
}
