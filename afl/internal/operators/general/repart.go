package general

import (
	"cmp"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "repart(array, schema)",
		Help:      "The same cells under the schema's dimensions, taken by position. It moves no data, since chunk lengths are only hints.",
		Example:   "show('repart(build(<v:int64>[i=0:9], i), <v:int64>[i=0:99:0:5])', 'afl')",
		Traits:    traits.PerCell(0),
		Bind:      bindRepart,
	})
}

func bindRepart(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(2, 2)
	if err != nil {
		return nil, err
	}
	schema, err := c.Schema(c.Args[1])
	if err != nil {
		return nil, err
	}
	shape, dims := input.Shape(), plan.ShapeOf(schema).Dims()
	if len(dims) != shape.Rank || schema.Dataframe {
		return nil, c.Errorf(c.Args[1], sqlerr.TypeMismatch, "the schema must have the array's %d dimensions", shape.Rank)
	}
	for d, from := range shape.Dims() {
		to := &dims[d]
		if to.Low != from.Low || to.High < from.High {
			return nil, c.Errorf(c.Args[1], sqlerr.TypeMismatch, "%s must start at %d and end no sooner than %d", to.Name, from.Low, from.High)
		}
		to.Qualifiers, to.Labels = from.Qualifiers, cmp.Or(to.Labels, from.Renamed(to.Name).Labels)
		*to = to.WithCoords(cmp.Or(to.Coords, from.Coords))
		to.Properties = cmp.Or(to.Properties, from.Properties)
	}
	c.DoubtPositions(shape.Dims(), dims, "To pair them by name, use redimension.")
	return plan.Relabel(input, plan.NewShape(dims, shape.Attrs())), nil
}
