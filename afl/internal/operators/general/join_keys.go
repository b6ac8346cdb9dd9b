package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
)

// canJoin reports whether keys of two types can be joined.
func canJoin(a, b array.Type) bool { return a == b || a.IsInteger() && b.IsInteger() }

// byValues returns a join that pairs the keys for which = holds. A join compares values as they
// are stored, which does not suit integers of two types, nor one instant in two time zones. For
// such keys it gets a further column on each side, after all the others.
func byValues(join pair.Join) pair.Join {
	left, right := join.Left.Node.Shape(), join.Right.Node.Shape()
	for k := range join.Left.Keys {
		ours, theirs := left.Columns[join.Left.Keys[k]].Type, right.Columns[join.Right.Keys[k]].Type
		if ours != theirs || ours == array.DatetimeTZ {
			join.Left, join.Right = withComputedKey(join.Left, k), withComputedKey(join.Right, k)
		}
	}
	return join
}

// withComputedKey returns the side with its key number k replaced by an [expr.JoinKey].
func withComputedKey(side pair.Side, k int) pair.Side {
	shape := side.Node.Shape().Clone()
	column := shape.Columns[side.Keys[k]]
	key := expr.JoinKey(expr.Column{Index: side.Keys[k], Name: column.Name, Type: column.Type, Nullable: column.Nullable})
	side.Keys = slices.Clone(side.Keys)
	side.Keys[k] = len(shape.Columns)
	shape.Columns = append(shape.Columns, plan.Column{Name: "$" + column.Name, Type: key.Type(), Nullable: key.Nullable()})
	side.Node = plan.Apply{Input: side.Node, Result: shape, Exprs: []*expr.Expr{key}}
	return side
}
