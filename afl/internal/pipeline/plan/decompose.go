package plan

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// Decomposable is a node that must see all of its input, and yet can work on parts of it apart.
// An average, for example, decomposes into a sum and a count for each part (partial), the sum of
// those (merge), and their quotient (finish). Views and the cluster both stand on this.
type Decomposable interface {
	// Decompose reports false if the node cannot serve the purpose.
	Decompose(Purpose) (Decomposition, bool)
}

// Purpose says what the states of a [Decomposition] are for, which decides what they hold.
type Purpose uint8

const (
	// Exchange is for states that go from task to task within one statement. They must be
	// small and merge in any order. Their columns may differ from one release to the next.
	Exchange Purpose = iota
	// Storage is for the states that a view keeps. Their columns are part of the stored format.
	Storage
	// Combination is Storage whose Finish gives the states as further attributes, for combine.
	Combination
	// Ranges is for an operator that runs along its input, when that input is one range of many.
	// Partial gives one row that sums the range up, and whose first column is 0. Finish gives the
	// operator's cells within the range, given those rows of all ranges in order. There the first
	// column says how far away each range is: it is negative for the earlier ones.
	Ranges
	// Sessions is Storage for groups of rows that have the attribute [SessionTime]. A state also has the least and the
	// greatest of its rows' times, which Finish gives as two further attributes.
	Sessions
)

// SessionTime names the attribute that has the rows' times, for [Sessions].
const SessionTime = "$time"

// Decomposition is an operator in three steps, each an ordinary node. States are ordinary rows,
// so they are sorted, spilled, sent and stored as any cells are.
type Decomposition struct {
	// Partial gives the states of the operator's own input.
	Partial Node
	// Merge returns the same information in no more rows. It may be applied any number of times.
	Merge func(states Node) Node
	// Finish returns the operator's result, given the states of all the parts.
	Finish func(states Node) Node
	States States
}

// States describes the rows of a [Decomposition].
type States struct {
	// Keys is how many leading columns identify a state. Partial and Merge can sort by them.
	Keys int
	// Sorted, for states without keys, is how many leading columns a view keeps each run in the order of. See [SortedRuns].
	Sorted int
	// FirstTime and LastTime are the columns that have the bounds of a state's times, for [Sessions].
	FirstTime, LastTime int
	// Additive, unless it is 0, is the first of the columns that are integers and merge by addition.
	// States in which those are negated take their cells away again: see [Decomposition.Negate].
	Additive int
	// Ordered means that states must be merged in the order of their cells.
	Ordered bool
	// Positional is Ordered for aggregates whose point is where cells stand in that order, such as first and collapse.
	Positional bool
	// Exclusive means that it is an error for two cells to have one key.
	Exclusive bool
	// Obsolete means that no new view may keep these states. They serve only the views that an earlier release stored.
	Obsolete bool
	// Bulky means that merging hardly makes the states fewer, so that it is best left to the background.
	// Negated states can then be merged only together with all those that they take away from.
	Bulky bool
	// Raw means that the states are just the input's cells: see [Undecomposed].
	Raw bool
}

// Decompose returns n in three steps, if it can serve the purpose.
func Decompose(n Node, purpose Purpose) (Decomposition, bool) {
	if decomposable, ok := n.(Decomposable); ok {
		return decomposable.Decompose(purpose)
	}
	return Decomposition{}, false
}

// Unmerged is the Merge of states that cannot be made fewer.
func Unmerged(states Node) Node { return states }

// Undecomposed returns the decomposition of doing nothing, whose states are the cells themselves.
func Undecomposed(cells Node) Decomposition {
	return Decomposition{Partial: cells, Merge: Unmerged, Finish: Unmerged, States: States{Raw: true}}
}

// Shape returns the shape of the states.
func (d Decomposition) Shape() Shape { return d.Partial.Shape() }

// Linear reports whether cells can be taken away again with [Decomposition.Negate].
func (s States) Linear() bool { return s.Additive > 0 }

// Negate returns the states that undo the given ones, which must be [States.Linear].
func (d Decomposition) Negate(states Node) Node { return negation{states, d.States.Additive} }

// negation negates the columns from first on.
type negation struct {
	states Node
	first  int
}

func (n negation) Shape() Shape { return n.states.Shape() }

func (n negation) CanOrder(order exec.Order) bool {
	return !slices.ContainsFunc(order.Keys, func(key exec.Key) bool { return key.Column >= n.first }) && CanOrder(n.states, order)
}

func (n negation) Plan(want Request) *Step {
	return Streaming("subtract", n.states.Plan(want), func() exec.Stage {
		var out chunk.Batch
		negated := make([]chunk.Vector, len(want.Columns))
		return func(in *chunk.Batch, emit exec.Emit) error {
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			for c := n.first; c < len(negated); c++ {
				v := &in.Cols[c]
				if want.Columns[c] {
					negated[c].Reset(v.Type, len(v.Ints))
					negated[c].Const = v.Const
					kernel.MulIntConst(negated[c].Ints, v.Ints, -1)
					out.Cols[c] = negated[c]
				}
			}
			return emit(&out)
		}
	})
}
