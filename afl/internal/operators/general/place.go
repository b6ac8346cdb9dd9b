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
	// For a month or a year, ceiling is the first position within it and floor the last.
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
	least, greatest, err := c.CoordsRange(n, dim.Coords)
	if err != nil || least.Null != 0 {
		return place{isOpen: true}, err
	}
	if wrapper == "nearest" {
		c.Traits.RowByRow = traits.None // an append may bring a value that is nearer
		middle := least
		middle.Int += (greatest.Int - least.Int) / 2
		if isFarOutside(dim.Coords, middle) {
			c.Notices.Doubt(fmt.Sprintf("nearest(%s) lies well outside the coords of %s, so it takes the one at their end. Coords do not wrap round.", bind.Excerpt(n), dim.Name))
		}
		if dim.Coords.Len() > 0 {
			least = coords.Held(dim.Coords, coords.Nearest(dim.Coords, middle))
			greatest = least
		}
	}
	return placeOfRange(dim, least, greatest), nil
}

// placeOfRange returns the place of the values from one to another, which are mostly the same.
func placeOfRange(dim plan.Column, least, greatest array.Value) place {
	start, end, falls := least, greatest, coords.Direction(dim.Coords) < 0
	if falls {
		start, end = end, start
	}
	first, _ := coords.Search(dim.Coords, start)
	last, found := coords.Search(dim.Coords, end)
	if !found {
		last--
	}
	return place{floor: dim.Low + int64(last), ceiling: dim.Low + int64(first), falls: falls}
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
