package general

import (
	"fmt"
	"math"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/coords"
	"arrayd/internal/sqlerr"
)

// place is where an argument of between, subarray or slice lies along a dimension.
type place struct {
	// floor and ceiling are its position, or for a value between two coords the positions on either side.
	floor, ceiling int64
	// falls marks a value of coords that fall as their positions rise.
	falls bool
	// isOpen marks a null, and isUnknown a label that no position has.
	isOpen, isUnknown bool
}

// bindPlace binds a position, a label, a value of coords, nearest(value) or position(n).
func bindPlace(c *bind.Call, n syntax.Node, dim plan.Column) (place, error) {
	var wrapper string
	if call, ok := n.(*syntax.Call); ok && len(call.Args) == 1 && len(call.Keywords) == 0 && (call.Name == "nearest" || call.Name == "position") {
		wrapper, n = call.Name, call.Args[0]
	}
	switch {
	case wrapper == "position":
		at, err := c.Constant(n, array.Int64)
		return place{floor: at.Int, ceiling: at.Int, isOpen: at.Null != 0}, err
	case wrapper == "nearest" && dim.Coords == nil:
		return place{}, c.Errorf(n, sqlerr.TypeMismatch, "nearest needs coords, and %s has none", dim.Name)
	case dim.Coords == nil:
		at, found, err := c.Coordinate(n, dim)
		return place{floor: at.Int, ceiling: at.Int, isOpen: at.Null != 0, isUnknown: !found}, err
	}
	value, err := c.CoordsValue(n, dim.Coords)
	if err != nil || value.Null != 0 {
		return place{isOpen: true}, err
	}
	index, found := coords.Search(dim.Coords, value)
	if wrapper == "nearest" {
		c.Traits.RowByRow = traits.None // an append may bring a value that is nearer
		if found = dim.Coords.Len() > 0; found {
			index = coords.Nearest(dim.Coords, value)
		}
		if isFarOutside(dim.Coords, value) {
			c.Notices.Doubt(fmt.Sprintf("nearest(%s) lies well outside the coords of %s, so it takes the one at their end. Coords do not wrap round.", bind.Excerpt(n), dim.Name))
		}
	}
	p := place{floor: dim.Low + int64(index), ceiling: dim.Low + int64(index), falls: coords.Direction(dim.Coords) < 0}
	if !found {
		p.floor--
	}
	return p, nil
}

// isFarOutside reports whether a value lies beyond the first or last of some coords by more than the step there.
func isFarOutside(c *array.Coords, value array.Value) bool {
	index, found := coords.Search(c, value)
	if found || c.Len() < 2 || index > 0 && index < c.Len() {
		return false
	}
	end, inner := 0, 1
	if index > 0 {
		end, inner = c.Len()-1, c.Len()-2
	}
	at := coords.Real(coords.Held(c, end))
	return math.Abs(coords.Real(value)-at) > math.Abs(coords.Real(coords.Held(c, inner))-at)
}
