package group

import (
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/chunk/where"
)

// Decompose implements [plan.Decomposable].
func (n Node) Decompose(purpose plan.Purpose) (plan.Decomposition, bool) {
	switch purpose {
	case plan.Exchange:
		return forExchange(n, len(n.Keys), n.Aggregates)
	case plan.Storage, plan.Combination:
		return forStorage(n, purpose), true
	case plan.Sessions:
		return forSessions(n)
	}
	return plan.Decomposition{}, false
}

// Decompose implements [plan.Decomposable].
func (n Blocks) Decompose(purpose plan.Purpose) (plan.Decomposition, bool) {
	if purpose == plan.Exchange {
		return forExchange(n, n.Result.Rank, n.Aggregates)
	}
	// The first release stored the finished value of each block, to which no later row can be added.
	// Format 1 has no other states for blocks, so a new view keeps the rows instead.
	d, ok := Exclusive(n, purpose)
	d.States.Obsolete = true
	return d, ok
}

// grouping is a [Node] or [Blocks].
type grouping interface {
	plan.Node
	plan(aggregates agg.List, order exec.Order, unfinished bool) *plan.Step
}

// forExchange decomposes a grouping whose states are small and merge in any order. A state has
// the keys, or a dimension that is 0, and then the vectors of each aggregate's own state.
func forExchange(whole grouping, keys int, aggregates agg.List) (plan.Decomposition, bool) {
	if aggregates.Ordered() || slices.ContainsFunc(aggregates, agg.Aggregate.Unbounded) {
		return plan.Decomposition{}, false
	}
	shape := keysOfStates(whole.Shape(), keys)
	var merging agg.List
	for _, a := range aggregates {
		merging = append(merging, a.Merging(len(shape.Columns)))
		shape.Columns = append(shape.Columns, a.Partials().Results()...)
	}
	return plan.Decomposition{
		Partial: partial{whole: whole, keys: keys, aggregates: aggregates, shape: shape},
		Merge: func(states plan.Node) plan.Node {
			return Node{Input: states, Keys: plan.Span(0, keys), Aggregates: partialsOf(merging), Result: shape}
		},
		Finish: func(states plan.Node) plan.Node {
			return Node{Input: states, Keys: plan.Span(0, keys), Aggregates: merging, Result: whole.Shape()}
		},
		States: plan.States{Keys: max(1, keys)},
	}, true
}

// keysOfStates returns the columns that the states of a grouping by so many keys start with.
func keysOfStates(result plan.Shape, keys int) (shape plan.Shape) {
	shape.Columns = slices.Clone(result.Columns[:max(1, keys)])
	if keys == 0 {
		shape.Rank = 1 // or the rows would seem to be in order, each part a group of its own
	}
	return shape
}

// partialsOf returns aggregates that give the vectors of the states of the given ones.
func partialsOf(list agg.List) (states agg.List) {
	for _, a := range list {
		states = append(states, a.Partials()...)
	}
	return states
}

// partial is a grouping that stops short of finishing its states.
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
