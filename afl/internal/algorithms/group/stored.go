package group

import (
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
)

// storedGroups is a grouping whose states a view keeps. A state has the keys, or a dimension that
// is 0, and then the state of each aggregate. These columns are part of the stored format.
type storedGroups struct {
	whole  Node
	shape  plan.Shape
	states plan.States
	// merging is the aggregates as they read states. If the states are linear, a count of cells comes last.
	merging agg.List
}

func forStorage(whole Node, purpose plan.Purpose) plan.Decomposition {
	g := &storedGroups{whole: whole, states: plan.States{Keys: max(1, len(whole.Keys)), Ordered: whole.Aggregates.Ordered()}}
	g.states.Positional = slices.ContainsFunc(whole.Aggregates, func(a agg.Aggregate) bool { return a.Positional })
	aggregates, linear := linearIfPossible(whole)
	if linear {
		g.states.Additive = g.states.Keys
	}
	g.shape = keysOfStates(whole.Result, len(whole.Keys))
	for _, a := range aggregates {
		g.merging = append(g.merging, a.MergingStored(len(g.shape.Columns)))
		g.shape.Columns = append(g.shape.Columns, a.StoredStates()...)
	}
	d := plan.Decomposition{Partial: g.statesOf(whole.Input, whole.Keys, aggregates), Merge: g.merge, Finish: g.finish, States: g.states}
	if purpose == plan.Combination {
		d.Finish = g.finishWithStates
	}
	return d
}

// forSessions is [forStorage] for a grouping that has the least and the greatest time as its last two aggregates.
func forSessions(whole Node) (plan.Decomposition, bool) {
	time := whole.Input.Shape().Index(plan.SessionTime)
	if time < 0 {
		return plan.Decomposition{}, false
	}
	bounds := agg.Bounds(time)
	whole.Aggregates = slices.Concat(whole.Aggregates, bounds)
	whole.Result.Columns = slices.Concat(whole.Result.Columns, bounds.Results())
	d := forStorage(whole, plan.Storage)
	d.States.FirstTime = len(d.Shape().Columns) - bounds.Width()
	d.States.LastTime = d.States.FirstTime + bounds[:1].Width()
	return d, true
}

// Exclusive decomposes, for a view, an operator that allows one cell at each place. Its cells are
// grouped by their coordinates, so that [Collisions] can find the places that got a second.
func Exclusive(operator plan.Node, purpose plan.Purpose) (plan.Decomposition, bool) {
	if purpose != plan.Storage && purpose != plan.Combination {
		return plan.Decomposition{}, false
	}
	shape := operator.Shape()
	whole := Node{Input: operator, Keys: plan.Span(0, shape.Rank), Result: shape}
	for c := shape.Rank; c < len(shape.Columns); c++ {
		whole.Aggregates = append(whole.Aggregates, agg.Last(shape, c))
	}
	d := forStorage(whole, purpose)
	d.States.Exclusive = true
	return d, true
}

// Collisions returns those states of an [Exclusive] decomposition that have more than one cell.
func Collisions(d plan.Decomposition, states plan.Node) plan.Node {
	return above(d.Merge(states), 1, d.States.Keys+1) // the state of a last value ends with its count
}

// linearIfPossible returns the aggregates whose states are kept. If all can be subtracted, a count
// of cells comes last, to tell when a group has none left.
func linearIfPossible(whole Node) (list agg.List, linear bool) {
	for _, a := range whole.Aggregates {
		a, ok := a.Linear(whole.Input.Shape())
		if !ok {
			return whole.Aggregates, false
		}
		list = append(list, a)
	}
	return append(list, agg.Count(-1)), true
}

// statesOf returns, in their stored form, the states of some aggregates over the groups of an input.
func (g *storedGroups) statesOf(input plan.Node, keys []int, aggregates agg.List) plan.Node {
	groups := Node{Input: input, Keys: keys, Aggregates: partialsOf(aggregates), Result: g.shape}
	groups.Result.Columns = slices.Concat(g.shape.Columns[:g.states.Keys], groups.Aggregates.Results())
	return aggregates.Stored(groups, g.shape)
}

func (g *storedGroups) merge(states plan.Node) plan.Node {
	merged := g.statesOf(states, plan.Span(0, g.states.Keys), g.merging)
	if !g.states.Linear() {
		return merged
	}
	return above(merged, 0, plan.Span(g.states.Keys, len(g.shape.Columns))...)
}

func (g *storedGroups) finish(states plan.Node) plan.Node {
	return g.finishAs(states, g.whole.Result, g.merging[:len(g.whole.Aggregates)])
}

// finishWithStates gives the states as further attributes, for combine.
func (g *storedGroups) finishWithStates(states plan.Node) plan.Node {
	shape, aggregates := g.whole.Result.Clone(), slices.Clip(g.merging[:len(g.whole.Aggregates)])
	for i, a := range aggregates {
		if g.whole.Aggregates[i].IsCopy() {
			continue
		}
		result, behind := a.Exposed(shape.Columns[g.states.Keys+i])
		shape.Columns[g.states.Keys+i] = result
		shape.Columns, aggregates = append(shape.Columns, behind...), append(aggregates, a.Partials()...)
	}
	return g.finishAs(states, shape, aggregates)
}

// finishAs finishes the states, and drops the groups all of whose cells have been taken away.
func (g *storedGroups) finishAs(states plan.Node, shape plan.Shape, aggregates agg.List) plan.Node {
	finished := Node{Input: states, Keys: plan.Span(0, len(g.whole.Keys)), Aggregates: aggregates, Result: shape}
	if !g.states.Linear() || len(g.whole.Keys) == 0 {
		return finished
	}
	count, width := g.merging[len(g.merging)-1], len(shape.Columns)
	finished.Aggregates = append(slices.Clip(aggregates), count)
	finished.Result.Columns = append(slices.Clip(shape.Columns), count.Result)
	return plan.Select(above(finished, 0, width), shape, plan.Span(0, width))
}

// above keeps the rows in which any of some columns, taken as unsigned, is above a limit.
func above(input plan.Node, limit uint64, columns ...int) plan.Node {
	return plan.Filter{Input: input, Label: "filter by the groups' counts", Reads: columns, NewSelector: func() plan.Selector {
		var kept []int32
		return func(b *chunk.Batch) ([]int32, error) {
			kept = kept[:0]
			for i := range b.Len {
				for k := len(columns) - 1; k >= 0; k-- { // the last is the count, which mostly decides
					if uint64(b.Cols[columns[k]].Int(i)) > limit {
						kept = append(kept, int32(i))
						break
					}
				}
			}
			return kept, nil
		}
	}}
}
