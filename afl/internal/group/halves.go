package group

import (
	"slices"

	"arrayd/afl/internal/agg"
	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/plan"
	"arrayd/internal/where"
)

// Halves is a grouping cut in two, for machines that each see only some of its input.
type Halves struct {
	// Partial has a row for each group of the input: the keys, or a 0, and then the states.
	Partial plan.Node
	// Finish returns the grouping's result from the partial rows of any division of the input.
	Finish func(states plan.Node) plan.Node
}

// Halve cuts n in two if it is a grouping whose states are small and merge in any order.
func Halve(n plan.Node) (Halves, bool) {
	switch n := n.(type) {
	case Node:
		return halve(n, len(n.Keys), n.Aggregates)
	case Blocks:
		return halve(n, n.Result.Rank, n.Aggregates)
	case plan.Numbered:
		groups, ok := Halve(n.Of)
		return Halves{Partial: groups.Partial, Finish: func(states plan.Node) plan.Node {
			finished := groups.Finish(states)
			list := func(wanted plan.ColumnSet, _ bool) *plan.Step { return finished.Plan(plan.Request{Columns: wanted}) }
			return plan.Numbered{Result: n.Result, List: list}
		}}, ok
	}
	return Halves{}, false
}

// grouping is a [Node] or [Blocks].
type grouping interface {
	plan.Node
	plan(aggregates agg.List, order exec.Order, unfinished bool) *plan.Step
}

func halve(whole grouping, keys int, aggregates agg.List) (Halves, bool) {
	if aggregates.Ordered() || slices.ContainsFunc(aggregates, agg.Aggregate.Unbounded) {
		return Halves{}, false
	}
	states := plan.Shape{Columns: slices.Clone(whole.Shape().Columns[:max(1, keys)])}
	if keys == 0 {
		states.Rank = 1 // or the rows would seem to be in order, each part a group of its own
	}
	var merging agg.List
	for _, a := range aggregates {
		merging = append(merging, a.Merging(len(states.Columns)))
		states.Columns = append(states.Columns, a.Partials().Results()...)
	}
	return Halves{
		Partial: partial{whole: whole, keys: keys, aggregates: aggregates, shape: states},
		Finish: func(states plan.Node) plan.Node {
			return Node{Input: states, Keys: plan.Span(0, keys), Aggregates: merging, Result: whole.Shape()}
		},
	}, true
}

type partial struct {
	whole      grouping
	keys       int
	aggregates agg.List
	shape      plan.Shape
}

func (n partial) Shape() plan.Shape { return n.shape }

func (n partial) CanOrder(order exec.Order) bool {
	_, ok := KeyOrder(order, n.keys)
	return ok
}

func (n partial) Push(c where.Condition) (plan.Node, bool) {
	pushed, ok := plan.Push(n.whole, c)
	if ok {
		n.whole = pushed.(grouping)
	}
	return n, ok
}

func (n partial) Plan(want plan.Request) *plan.Step {
	var wanted agg.List
	leading := max(1, n.keys)
	sources := plan.Span(0, leading)
	for _, a := range n.aggregates {
		if asked := want.Columns[len(sources):][:len(a.States)]; slices.Contains(asked, true) {
			first := leading + wanted.Width()
			wanted, sources = append(wanted, a), append(sources, plan.Span(first, first+len(a.States))...)
		} else {
			sources = append(sources, slices.Repeat([]int{-1}, len(a.States))...)
		}
	}
	step := n.whole.plan(wanted, want.Order, true)
	step.Label = "partial " + step.Label
	return plan.Picked(step, sources)
}
