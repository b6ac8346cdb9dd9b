package general

import (
	"fmt"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/chunk/where"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "between(array, low..., high...)",
		Help: "Keeps the cells inside a box. Both corners are included, and null leaves a side open. Coordinates and bounds stay. " +
			"For a dimension with coords a bound is a value, nearest(value) or position(n), and the lesser value comes first even if the coords fall.",
		Example: "between(build(<v:int64>[i=0:9], i), 2, 4)",
		Traits:  traits.PerCell(0),
		Bind: func(c *bind.Call) (plan.Node, error) {
			inside, _, err := bindBox(c)
			return inside, err
		},
	})
}

// bindBox binds an array and the corners of a box. It returns the cells in the box, and
// the box clipped to the array's bounds.
func bindBox(c *bind.Call) (plan.Node, []where.Range[int64], error) {
	input, err := c.GridInput(1, bind.Many)
	if err != nil {
		return nil, nil, err
	}
	dims, bounds := input.Shape().Dims(), c.Args[1:]
	if len(bounds) != 2*len(dims) {
		return nil, nil, c.Misuse(c.Syntax, "%s has %d dimensions, so it needs %d bounds; got %d", bind.Excerpt(c.Args[0]), len(dims), 2*len(dims), len(bounds))
	}
	box := make([]where.Range[int64], len(dims))
	for d, dim := range dims {
		side, err := bindSide(c, dim, bounds[d], bounds[len(dims)+d])
		if err != nil {
			return nil, nil, err
		}
		box[d] = side
		if side.Low != dim.Low || side.High != dim.High {
			input = plan.Where(input, where.Between(d, side.Low, side.High))
			c.Traits.ChoosesSamples = c.Traits.ChoosesSamples || dim.Name == bind.Sid
		}
	}
	return input, box, nil
}

// bindSide returns the positions of a dimension that lie between two bounds.
func bindSide(c *bind.Call, dim plan.Column, lowBound, highBound syntax.Node) (where.Range[int64], error) {
	side, empty := where.Range[int64]{Low: dim.Low, High: dim.High}, where.Range[int64]{Low: 1, High: 0}
	low, err := bindPlace(c, lowBound, dim)
	if err != nil {
		return empty, err
	}
	high, err := bindPlace(c, highBound, dim)
	if err != nil {
		return empty, err
	}
	// The lesser value of falling coords has the later position. A position beside such a value stands for its own value.
	start, end := low, high
	if low.falls || high.falls {
		start, end = high, low
	}
	if !start.isOpen {
		side.Low = max(side.Low, start.ceiling)
	}
	if !end.isOpen {
		side.High = min(side.High, end.floor)
	}
	isKnown := !low.isUnknown && !high.isUnknown
	switch {
	case dim.Coords == nil || dim.Coords.Len() == 0:
	case side.High < dim.Low || side.Low >= dim.Low+int64(dim.Coords.Len()):
		c.Notices.Inform(fmt.Sprintf("the range from %s to %s lies outside the coords of %s, so it has no cells. Coords do not wrap round.",
			bind.Excerpt(lowBound), bind.Excerpt(highBound), dim.Name))
	case isKnown && side.Low > side.High && start.floor >= end.ceiling: // and not just a range between two neighbouring coords
		c.Notices.Inform(fmt.Sprintf("the range from %s to %s of %s has no cells, since its bounds are in the wrong order. The lesser value comes first, even where the coords fall.",
			bind.Excerpt(lowBound), bind.Excerpt(highBound), dim.Name))
	}
	if !isKnown || side.Low > side.High {
		return empty, nil
	}
	return side, nil
}
