// Package core takes the blocking operator of a view apart into partial, merge and finish, each
// an ordinary plan node. States are rows, so they are stored and sorted like any others.
package core

import (
	"slices"
	"strings"

	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/genomics"
	"arrayd/afl/internal/plan"
	"arrayd/chunk"
	"arrayd/internal/kernel"
)

// Core is an operator in stages. Its result over some cells is Finish of the Partial states of
// any division of them, in order, of which neighbours may be merged at will.
type Core interface {
	Traits() Traits
	Partial(cells plan.Node) (plan.Node, error)
	Merge(states plan.Node) plan.Node
	Finish(states plan.Node) plan.Node
}

// Traits describes a core's states.
type Traits struct {
	Shape plan.Shape
	// Keys is how many leading columns identify a state. Partial and Merge can sort by them.
	Keys int
	// Linear means that [Negated] states take their cells away.
	Linear bool
	// Ordered means that states must be merged in the order of their cells.
	Ordered bool
	// Exclusive means that a key may have only one cell: see [Grouping.Collisions].
	Exclusive bool
	// Bulky means that merging does not make states much fewer, and is best done in the background.
	// Nor can it take more away than the merged states hold.
	Bulky bool
}

// Binder binds an operator's call over another input.
type Binder func(input plan.Node) (plan.Node, error)

// Of returns the named operator in stages, or nil if it has none. Input has the shape of its input.
func Of(operator string, input plan.Node, bind Binder) (Core, error) {
	groups := slices.Contains([]string{"aggregate", "grouped_aggregate", "regrid", "redimension"}, operator) || strings.HasPrefix(operator, "op_")
	if !groups && operator != "region_histogram" {
		return nil, nil
	}
	whole, err := bind(input)
	switch {
	case err != nil:
		return nil, err
	case groups:
		return newGrouping(whole, input.Shape(), bind), nil
	}
	return histogram{whole, bind}, nil
}

// Rows is the core of a view that has none: its states are the cells themselves.
type Rows struct{ Shape plan.Shape }

// Traits implements [Core].
func (c Rows) Traits() Traits { return Traits{Shape: c.Shape} }

// Partial implements [Core].
func (Rows) Partial(cells plan.Node) (plan.Node, error) { return cells, nil }

// Merge implements [Core].
func (Rows) Merge(states plan.Node) plan.Node { return states }

// Finish implements [Core].
func (Rows) Finish(states plan.Node) plan.Node { return states }

// histogram keeps, for each position, the starts minus the ends.
type histogram struct {
	whole plan.Node
	bind  Binder
}

func (histogram) Traits() Traits {
	return Traits{Shape: genomics.StepsShape, Linear: true, Bulky: true}
}

func (c histogram) Partial(cells plan.Node) (plan.Node, error) {
	whole, err := c.bind(cells)
	if err != nil {
		return nil, err
	}
	return genomics.Steps(whole), nil
}

func (c histogram) Merge(states plan.Node) plan.Node { return genomics.Steps(c.Finish(states)) }

func (c histogram) Finish(states plan.Node) plan.Node { return genomics.FromSteps(c.whole, states) }

// Negated returns the states that undo those of a linear core.
func Negated(c Core, states plan.Node) plan.Node {
	traits := c.Traits()
	if traits.Bulky {
		return negation{states, len(traits.Shape.Columns) - 1}
	}
	return negation{states, traits.Keys}
}

// negation negates the columns from first on.
type negation struct {
	states plan.Node
	first  int
}

func (n negation) Shape() plan.Shape { return n.states.Shape() }

func (n negation) Plan(want plan.Request) *plan.Step {
	return plan.Streaming("subtract", n.states.Plan(want), func() exec.Stage {
		var out chunk.Batch
		negated := make([]chunk.Vector, len(want.Columns))
		return func(in *chunk.Batch, emit exec.Emit) error {
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			for c := n.first; c < len(negated); c++ {
				if v := &in.Cols[c]; want.Columns[c] {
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
