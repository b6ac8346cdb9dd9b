package genomics

import (
	"slices"

	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/plan"
	"arrayd/chunk"
)

// This file lets ranges of a histogram's steps be swept apart. A run belongs to the range in
// which it starts, and ends where the depth next changes, in whichever range that is.

// IsHistogram reports whether region_histogram made n.
func IsHistogram(n plan.Node) bool {
	_, ok := n.(histogram)
	return ok
}

// StepKey is the columns by which steps are in order.
var StepKey = []int{stepChr, stepStrand, stepPosition}

// step has a value for each column of [StepsShape].
type step [stepChange + 1]int64

// nowhere is the position in the summary of a range in which the depth never changes.
const nowhere = -1

func stepAt(b *chunk.Batch, i int) (s step) {
	for c := range s {
		s[c] = b.Cols[c].Int(i)
	}
	return s
}

func batchOf(steps ...step) *chunk.Batch {
	b := &chunk.Batch{Len: len(steps), Cols: make([]chunk.Vector, len(step{}))}
	for _, s := range steps {
		for c, value := range s {
			b.Cols[c] = integers(append(b.Cols[c].Ints, value))
		}
	}
	return b
}

// Summary gives a step at the first place where the depth changes, with the sum of all changes.
func (n stepped) Summary(plan.ColumnSet) *plan.Step {
	input := plan.Input(n.steps, plan.Request{Columns: StepsShape.All(), Order: exec.By(StepKey...)})
	return plan.Over("net change of depth", input, func(_ *exec.Run, in exec.Stream) (exec.Stream, error) {
		defer in.Close()
		var summary step
		found, read := false, in.NewReader()
		for part := range in.Parts {
			err := read(part, func(b *chunk.Batch) error {
				for i := range b.Len {
					if !found {
						next := stepAt(b, i)
						if found = summary[stepChange] != 0 && !slices.Equal(next[:stepChange], summary[:stepChange]); !found {
							copy(summary[:], next[:stepChange])
						}
					}
					summary[stepChange] += b.Cols[stepChange].Int(i)
				}
				return nil
			})
			if err != nil {
				return exec.Stream{}, err
			}
		}
		if !found && summary[stepChange] == 0 {
			summary[stepPosition] = nowhere
		}
		return exec.Of(batchOf(summary)), nil
	})
}

// Resume implements [plan.Resumable].
func (n stepped) Resume(summaries *chunk.Batch, i int) plan.Node {
	first := stepAt(summaries, i)
	if first[stepPosition] == nowhere {
		return n
	}
	var depth int64 // every track ends at 0, so the earlier ones do no harm
	for earlier := range i {
		depth += summaries.Cols[stepChange].Int(earlier)
	}
	first[stepChange], depth = depth, depth+first[stepChange]
	n.edges = []step{first}
	for later := i + 1; later < summaries.Len && depth > 0; later++ {
		if end := stepAt(summaries, later); end[stepPosition] != nowhere {
			end[stepChange], depth = -depth, 0
			n.edges = append(n.edges, end)
		}
	}
	return n
}
