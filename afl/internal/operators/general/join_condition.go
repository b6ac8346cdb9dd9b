package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/chunk/kernel"
)

// joinCondition takes the condition of join_on apart. Its terms read the left's columns and then the right's. In
//
//	a.chr = b.chr and a.left < b.right and b.left < a.right and b.score > 5 and a.name <> b.name
//
// the first term is a key, the next two are an overlap, the fourth filters the right side, and the last is the residual.
type joinCondition struct {
	// split is the number of the left's columns.
	split int
	// rest is the terms that have found no place yet.
	rest []*expr.Expr
}

// sides reports whose columns an expression reads.
func (j *joinCondition) sides(e *expr.Expr) (left, right bool) {
	e.Columns(func(c int) { left, right = left || c < j.split, right || c >= j.split })
	return left, right
}

// onRight returns an expression of the right's columns as it reads that side's own batches.
func (j *joinCondition) onRight(e *expr.Expr) *expr.Expr {
	return e.Remap(func(c int) int { return c - j.split })
}

// filterSides hands each term on one side alone to that side, unless the cells that fail it must be kept.
func (j *joinCondition) filterSides(join *pair.Join) {
	j.rest = slices.DeleteFunc(j.rest, func(term *expr.Expr) bool {
		switch left, right := j.sides(term); {
		case !left && !right && isTrue(term):
		case !left && !join.Right.Outer:
			join.Right.Node = filtered(join.Right.Node, j.onRight(term))
		case !right && !join.Left.Outer && join.Keeps != pair.Unmatched:
			join.Left.Node = filtered(join.Left.Node, term)
		default:
			return false
		}
		return true
	})
}

func isTrue(e *expr.Expr) bool {
	value, isConstant := e.Constant()
	return isConstant && value.Null == 0 && value.Int != 0
}

// across returns a term as a comparison of an expression of the left with one of the right, if it is such.
func (j *joinCondition) across(term *expr.Expr) (expr.Comparison, bool) {
	c, ok := term.Comparison()
	if !ok {
		return c, false
	}
	if left, _ := j.sides(c.Y); left {
		c = expr.Comparison{Op: c.Op.Flip(), X: c.Y, Y: c.X}
	}
	xLeft, xRight := j.sides(c.X)
	yLeft, yRight := j.sides(c.Y)
	if !xLeft || xRight || yLeft || !yRight {
		return c, false
	}
	c.Y = j.onRight(c.Y)
	return c, true
}

// takeKeys makes a key of each equality between the sides.
func (j *joinCondition) takeKeys(join *pair.Join, left, right *bind.Extension) {
	j.rest = slices.DeleteFunc(j.rest, func(term *expr.Expr) bool {
		c, ok := j.across(term)
		if !ok || c.Op != kernel.Eq {
			return false
		}
		join.Left.Keys, join.Right.Keys = append(join.Left.Keys, left.ColumnOf(c.X)), append(join.Right.Keys, right.ColumnOf(c.Y))
		return true
	})
}

// takeOverlap makes an overlap of two terms that bound integers of the right from either side, if there are such.
func (j *joinCondition) takeOverlap(join *pair.Join, left, right *bind.Extension) {
	find := func(ops ...kernel.Op) int {
		return slices.IndexFunc(j.rest, func(term *expr.Expr) bool {
			c, ok := j.across(term)
			return ok && slices.Contains(ops, c.Op) && c.X.Type().Kind() == array.IntKind && c.X.Type() != array.Uint64
		})
	}
	below, above := find(kernel.Lt, kernel.Le), find(kernel.Gt, kernel.Ge)
	if below < 0 || above < 0 {
		return
	}
	starts, _ := j.across(j.rest[below])
	ends, _ := j.across(j.rest[above])
	join.Overlap = &pair.Overlap{
		Left:  pair.Range{Start: left.ColumnOf(starts.X), End: left.ColumnOf(ends.X), Closed: ends.Op == kernel.Ge},
		Right: pair.Range{Start: right.ColumnOf(ends.Y), End: right.ColumnOf(starts.Y), Closed: starts.Op == kernel.Le},
	}
	first, second := j.rest[below], j.rest[above]
	j.rest = slices.DeleteFunc(j.rest, func(term *expr.Expr) bool { return term == first || term == second })
	if len(join.Left.Keys) == 0 {
		always := expr.And(nil)
		join.Left.Keys, join.Right.Keys = []int{left.ColumnOf(always)}, []int{right.ColumnOf(always)}
	}
}

// withCondition returns the join of two sides that so far have no keys, on a condition.
// Each side may gain columns after its own.
func withCondition(c *bind.Call, join pair.Join, condition *expr.Expr) pair.Join {
	j := joinCondition{split: len(join.Left.Node.Shape().Columns), rest: expr.Conjuncts(condition)}
	j.filterSides(&join)
	left, right := c.Extend(join.Left.Node.Shape()), c.Extend(join.Right.Node.Shape())
	j.takeKeys(&join, left, right)
	j.takeOverlap(&join, left, right)
	join.Left.Node, join.Right.Node = left.Over(join.Left.Node), right.Over(join.Right.Node)
	if len(j.rest) > 0 {
		places := append(plan.Span(0, j.split), plan.Span(len(left.Shape().Columns), join.Width())...)
		join.Residual = expr.And(j.rest).Remap(func(c int) int { return places[c] })
	}
	return join
}
