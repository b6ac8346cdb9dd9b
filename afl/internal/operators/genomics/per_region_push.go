package genomics

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

// Push hands to A the conditions that choose the same regions before as after, and that leave x alone.
// It accepts some others too, which can spare work if not all of it.
func (n perRegion) Push(c where.Condition) (plan.Node, bool) {
	switch {
	case slices.Contains(n.makes, c.Column):
		return nil, false
	case c.Column == region.Sid || c.Column == region.Chr || c.Column == region.Strand:
	case n.effect == keeps || n.effect == pairs && c.Column < region.X:
	case c.Column == region.Left || c.Column == region.Right:
		return n.pushEnd(c)
	case n.inherits(c.Column):
		n.late = append(slices.Clip(n.late), c)
		return n, true
	default:
		return nil, false
	}
	n.a = n.a.where(c)
	if c.Column == region.Chr && n.b.node != nil {
		n.b = n.b.where(c)
	}
	return n, true
}

// pushEnd takes a condition on an end of the moved regions. Only the regions of A that come near enough can meet it.
func (n perRegion) pushEnd(c where.Condition) (plan.Node, bool) {
	if n.growth == anyDistance || len(c.Ints) == 0 {
		return nil, false
	}
	if low := c.Ints[0].Low; low > n.growth {
		n.a = n.a.where(where.Between(region.Right, low-n.growth, math.MaxInt64))
	}
	if high := c.Ints[len(c.Ints)-1].High; high < array.MaxCoordinate {
		n.a = n.a.where(where.Between(region.Left, math.MinInt64, high+n.growth))
	}
	return plan.Filtered(n, c), true
}

// inherits reports whether a column of the result is an attribute whose values come unchanged from an operand's cells.
func (n perRegion) inherits(column int) bool {
	if column < n.a.width() {
		return column >= region.Rank && !slices.Contains(n.landmarks.columns(), column)
	}
	return !n.optional && n.partnerSource(column) != distanceSource
}

// withEarly returns n with conditions on inherited attributes applied to its operands.
func (n perRegion) withEarly(conditions []where.Condition) perRegion {
	for _, c := range conditions {
		if c.Column < n.a.width() {
			n.a = n.a.where(c)
		} else {
			c.Column = n.partnerSource(c.Column)
			n.b = n.b.where(c)
		}
	}
	return n
}
