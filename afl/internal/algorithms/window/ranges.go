package window

import (
	"slices"

	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
)

// LineTraits is those of an operator whose node is a [Line]. Each call sets its own [Line.Division].
var LineTraits = traits.Traits{Purity: traits.Pure, Decomposes: true, Division: traits.ByKey{}, Cost: traits.Cost{Nanos: 30}, Samples: traits.All}

// Division returns how tasks can share the lines, or the only line if it is a running total.
func (n Line) Division() traits.Division {
	switch {
	case n.Result.Rank > 1:
		return traits.ByKey{Keys: n.across()}
	case n.isRunningTotal():
		return traits.Running{}
	}
	return traits.OnServer{}
}

func (n Line) isRunningTotal() bool {
	return n.Result.Rank == 1 && n.Reach == running && n.Aggregates.MergesInPlace()
}

// Decompose implements [plan.Decomposable]. A range of a running total is summed up by the states
// of the aggregates over all its cells, and goes on from the states of the earlier ranges.
func (n Line) Decompose(purpose plan.Purpose) (plan.Decomposition, bool) {
	if purpose != plan.Ranges || !n.isRunningTotal() {
		return plan.Decomposition{}, false
	}
	total, ok := group.Node{Input: n.Input, Aggregates: n.Aggregates, Result: n.Result}.Decompose(plan.Exchange)
	return plan.Decomposition{Partial: total.Partial, Merge: plan.Unmerged, Finish: func(ranges plan.Node) plan.Node {
		resumed := n
		resumed.ranges = ranges
		return resumed
	}}, ok
}

// planEarlier returns what reads the earlier ranges' states of the aggregates that give the wanted columns.
func (n Line) planEarlier(wanted plan.ColumnSet) func(*exec.Run) (chunk.Batch, error) {
	if n.ranges == nil {
		return func(*exec.Run) (chunk.Batch, error) { return chunk.Batch{}, nil }
	}
	asked := plan.ColumnSet{true}
	for i, a := range n.Aggregates {
		asked = append(asked, slices.Repeat([]bool{wanted[1+i]}, len(a.States))...)
	}
	step := n.ranges.Plan(plan.Request{Columns: asked})
	return func(r *exec.Run) (states chunk.Batch, _ error) {
		ranges, err := plan.Hold(r, step, 0, "the totals of the ranges")
		if err != nil || ranges.Len == 0 {
			return states, err
		}
		for states.Len < ranges.Len && ranges.Cols[0].Int(states.Len) < 0 {
			states.Len++
		}
		var earlier chunk.Batch
		earlier.View(ranges, 0, states.Len)
		for _, c := range asked.List()[1:] {
			states.Cols = append(states.Cols, earlier.Cols[c])
		}
		return states, nil
	}
}
