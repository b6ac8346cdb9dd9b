package plan

import (
	"strings"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
)

// Selector returns the rising indexes of the cells to keep, lent until its next call.
type Selector = func(*chunk.Batch) ([]int32, error)

// Filter is the node of every operator that keeps some cells as they are.
type Filter struct {
	Input Node
	Label string
	// Reads is the columns that the selectors look at.
	Reads       []int
	NewSelector func() Selector
	// OnlyDropsNulls promises that the selectors look at nothing but Nulls, and keep every cell that is not null.
	OnlyDropsNulls bool
}

// Shape returns the input's.
func (f Filter) Shape() Shape { return f.Input.Shape() }

// CanOrder asks the input.
func (f Filter) CanOrder(order exec.Order) bool { return CanOrder(f.Input, order) }

// OrdersStably asks the input.
func (f Filter) OrdersStably(order exec.Order) bool { return OrdersStably(f.Input, order) }

// Push hands the condition to the input.
func (f Filter) Push(c where.Condition) (_ Node, ok bool) {
	f.Input, ok = Push(f.Input, c)
	return f, ok
}

// Count returns the input's as a bound.
func (f Filter) Count() (most int64, exact bool) {
	most, _ = Count(f.Input)
	return most, false
}

// Plan implements [Node].
func (f Filter) Plan(want Request) *Step {
	input := f.Input.Plan(Request{Columns: want.Columns.With(f.Reads...), Order: want.Order, Aggregated: want.Aggregated})
	return Streaming(f.Label, input, func() exec.Stage { return Keep(want.Columns, f.NewSelector()) })
}

// Keep returns a stage that emits the given columns of the cells that selector chooses.
func Keep(columns ColumnSet, selector Selector) exec.Stage {
	out := chunk.Batch{Cols: make([]chunk.Vector, len(columns))}
	all := chunk.Batch{Cols: make([]chunk.Vector, len(columns))}
	wanted := columns.List()
	return func(in *chunk.Batch, emit exec.Emit) error {
		kept, err := selector(in)
		switch {
		case err != nil || len(kept) == 0:
			return err
		case len(kept) == in.Len:
			all.Len = in.Len
			for _, c := range wanted {
				all.Cols[c] = in.Cols[c]
			}
			return emit(&all)
		}
		out.Len = len(kept)
		for _, c := range wanted {
			out.Cols[c].Gather(&in.Cols[c], kept)
		}
		return emit(&out)
	}
}

// Where returns the cells of n for which all the conditions hold, each applied as near to
// storage as it can be.
func Where(n Node, conditions ...where.Condition) Node {
	for _, c := range conditions {
		if pushed, ok := Push(n, c); ok {
			n = pushed
		} else {
			n = Filtered(n, c)
		}
	}
	return n
}

// Filtered is [Where] that applies a condition to the cells as n gives them.
func Filtered(n Node, c where.Condition) Node {
	return Filter{
		Input: n, Label: "filter " + n.Shape().DescribeConditions(c), Reads: []int{c.Column},
		NewSelector: func() Selector { return ConditionSelector(c) },
	}
}

// ConditionSelector returns a selector of the cells for which c holds.
func ConditionSelector(c where.Condition) Selector {
	var kept []int32
	return func(b *chunk.Batch) ([]int32, error) {
		v := &b.Cols[c.Column]
		kept = kept[:0]
		switch {
		case v.Const && !c.Holds(v, 0):
		case !v.Const && len(v.Nulls) == 0 && c.Type.Kind() == array.IntKind && len(c.Ints) == 1:
			kept = kernel.SelectInts(kept, v.Ints, c.Ints[0].Low, c.Ints[0].High)
		default:
			for i := range b.Len {
				if v.Const || c.Holds(v, i) {
					kept = append(kept, int32(i))
				}
			}
		}
		return kept, nil
	}
}

// DescribeConditions returns conditions on the columns of s as explain shows them.
func (s Shape) DescribeConditions(conditions ...where.Condition) string {
	texts := make([]string, len(conditions))
	for i, c := range conditions {
		texts[i] = c.Describe(s.Columns[c.Column].Name)
	}
	return strings.Join(texts, " and ")
}
