package window

import (
	"math"

	"arrayd/afl/internal/group"
	"arrayd/afl/internal/plan"
	"arrayd/chunk"
)

// CanResume reports whether n is one running total, and so may be used as a [plan.Resumable].
func (n Line) CanResume() bool {
	return n.Result.Rank == 1 && n.Reach == Reach{Before: math.MaxInt64} && n.Aggregates.Simple()
}

// Summary gives a 0, and then the states of the aggregates over all the input.
func (n Line) Summary(readable plan.ColumnSet) *plan.Step {
	total, _ := group.Halve(group.Node{Input: n.Input, Aggregates: n.Aggregates, Result: n.Result})
	columns := plan.ColumnSet{true}
	for _, a := range n.Aggregates {
		for range a.States {
			columns = append(columns, a.Input < 0 || readable[a.Input])
		}
	}
	return total.Partial.Plan(plan.Request{Columns: columns})
}

// Resume implements [plan.Resumable].
func (n Line) Resume(summaries *chunk.Batch, i int) plan.Node {
	n.earlier = new(chunk.Batch)
	n.earlier.View(summaries, 0, i)
	return n
}

// earlierStates returns those of the aggregates that give the wanted columns.
func (n Line) earlierStates(wanted plan.ColumnSet) (states chunk.Batch) {
	if n.earlier == nil {
		return states
	}
	rest := n.earlier.Cols[1:]
	for i, a := range n.Aggregates {
		if wanted[1+i] {
			states.Cols = append(states.Cols, rest[:len(a.States)]...)
		}
		rest = rest[len(a.States):]
	}
	states.Len = n.earlier.Len
	return states
}
