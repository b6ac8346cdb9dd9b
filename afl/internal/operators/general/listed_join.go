package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/chunk/where"
)

// This file has what is common to equi_join and join_on, which both give a list of pairs.

// declarePadding says in which sides a new cell could take a result away, as it would a row of nulls
// from an outer join. The join does not take those row by row.
func declarePadding(t *traits.Traits, join pair.Join) {
	if join.Right.Outer {
		t.Padded |= traits.First
	}
	if join.Left.Outer || join.Keeps != pair.Pairs {
		t.Padded |= traits.Second
	}
	t.RowByRow = (traits.First | traits.Second) &^ t.Padded
}

// tracedColumn returns where a join's batches have a dimension that [plan.Shape.WithTrace] marked, or -1.
func tracedColumn(join pair.Join) int {
	left, right := join.Left.Node.Shape(), join.Right.Node.Shape()
	if right.Traced() >= 0 {
		return len(left.Columns) + right.Traced()
	}
	return left.Traced()
}

// traceColumn is the last attribute of a list, as which a traced dimension passes through a join.
var traceColumn = plan.Column{Name: "$trace", Type: array.Int64}

// numberedByTrace returns a list that ends with [traceColumn] in the given shape, with that column in the place of value_no.
func numberedByTrace(listed plan.Node, shape plan.Shape) plan.Node {
	sources := plan.Span(0, len(shape.Columns))
	sources[plan.ValueNo] = len(shape.Columns)
	return plan.Select(listed, shape.WithTrace(plan.ValueNo), sources)
}

// narrowedJoin returns a join with a condition on one of its columns applied to the side that has it.
func narrowedJoin(join pair.Join, c where.Condition) (_ pair.Join, ok bool) {
	left, right := &join.Left, &join.Right
	if split := len(left.Node.Shape().Columns); c.Column >= split {
		c.Column -= split
		right.Node = plan.Where(right.Node, c)
		return join, !left.Outer // or the left's cells that lose their partner would come back beside nulls
	}
	left.Node = plan.Where(left.Node, c)
	if key := slices.Index(left.Keys, c.Column); key >= 0 { // the partners have the same key
		c.Column = right.Keys[key]
		right.Node = plan.Where(right.Node, c)
	}
	return join, !right.Outer
}
