package general

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "slice(array, dimension, coordinate, ...)",
		Help:      "Fixes each named dimension at a coordinate, and removes it. For a dimension with coords that is one of its values, nearest(value) or position(n).",
		Example:   "slice(build(<v:int64>[r=0:2; c=0:2], r*10 + c), r, 1)",
		Traits:    traits.Divided(traits.CellByCell{Columns: traits.NoColumns}, traits.Cost{Nanos: 2}),
		Bind:      bindSlice,
	})
}

func bindSlice(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(1, bind.Many)
	if err != nil {
		return nil, err
	}
	if len(c.Args)%2 == 0 {
		return nil, c.Misuse(c.Args[len(c.Args)-1], "each dimension needs a coordinate")
	}
	shape := input.Shape()
	var fixed []int
	for pair := range slices.Chunk(c.Args[1:], 2) {
		d, err := c.Dimension(shape, pair[0])
		if err != nil {
			return nil, err
		}
		dim := shape.Columns[d]
		at, err := bindPlace(c, pair[1], dim)
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(fixed, d):
			return nil, c.Errorf(pair[0], sqlerr.DuplicateName, "%s is fixed twice", dim.Name)
		case at.isUnknown || dim.Coords != nil && dim.Coords.Len() == 0:
			input = plan.Where(input, where.OneOf(d, nil))
		case c.Describing():
		case at.isOpen:
			return nil, c.Errorf(pair[1], sqlerr.OutOfBounds, "%s runs from %d to %d; got null", dim.Name, dim.Low, dim.High)
		case at.floor > at.ceiling:
			return nil, c.Errorf(pair[1], sqlerr.BadArgument, "%s has %d coords in %s", dim.Name, at.floor-at.ceiling+1, bind.Excerpt(pair[1])).
				WithHint("subarray and filter keep them all.")
		case at.floor < at.ceiling:
			return nil, c.Errorf(pair[1], sqlerr.OutOfBounds, "%s has no coordinate %s", dim.Name, bind.Excerpt(pair[1])).
				WithHint("nearest(" + bind.Excerpt(pair[1]) + ") takes the one that is nearest.")
		case at.floor < dim.Low || at.floor > dim.High:
			return nil, c.Errorf(pair[1], sqlerr.OutOfBounds, "%s runs from %d to %d; got %d", dim.Name, dim.Low, dim.High, at.floor)
		default:
			input = plan.Where(input, where.Between(d, at.floor, at.floor))
		}
		fixed = append(fixed, d)
	}
	if len(fixed) == shape.Rank {
		return nil, c.Errorf(c.Syntax, sqlerr.BadArgument, "no dimension would remain").WithHint("between selects a single cell.")
	}
	sources := plan.Except(plan.Span(0, len(shape.Columns)), fixed)
	return plan.Select(input, plan.Shape{Columns: shape.Pick(sources), Rank: shape.Rank - len(fixed), Properties: shape.Properties}, sources), nil
}
