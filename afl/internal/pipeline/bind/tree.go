package bind

import (
	"iter"
	"maps"
	"slices"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
)

// Tree is a bound statement, or an array within one. It has a level for each call of an operator,
// each alias and each name, whereas the plan nodes of several levels may have been fused into one.
// It never changes once binding has returned it.
type Tree struct {
	// Syntax is what was written, with any operands that it left out written in: see [Call.Supply].
	Syntax syntax.Node
	// Node gives the cells. For a statement that gives none it is nil, and Command is set.
	Node    plan.Node
	Command *Command
	// Operands is the arguments that are arrays, from left to right.
	Operands []*Tree
	// Traits is those of the operator, as they hold for this call. Its Purity takes in the functions in the arguments.
	Traits traits.Traits

	// Reads is set if this level itself reads a stored array or a view.
	Reads *Reference
	// Consults is the arrays that this level looked up for their schema, labels or extent.
	Consults []Reference
	// Combines means that combine(...) is among the operator's aggregates.
	Combines bool

	// decomposer is set if the decomposition is not that of Node.
	decomposer func(plan.Purpose) (plan.Decomposition, bool)
	// findSamples is set by [Call.SetSamples], and samples keeps what [Tree.Samples] found.
	findSamples func() (Samples, error)
	samples     *Samples
	// findLocus is set by [Call.SetLocus].
	findLocus LocusFinder
	binder    *Binder
	inputs    map[syntax.Node]Input
	// withStates means that an operator at or above this level combines, so that views must give their states too.
	withStates bool
	// readsCatalogue means that an argument calls a function of PostgreSQL's catalogue.
	readsCatalogue bool
}

// Reference is the use of an array by its name.
type Reference struct {
	// Syntax is a [syntax.Name] or a [syntax.Version].
	Syntax syntax.Node
	Name   string
	// SchemaOnly means that the array's cells make no difference.
	SchemaOnly bool
}

func referenceTo(n syntax.Node, schemaOnly bool) Reference {
	r := Reference{Syntax: n, SchemaOnly: schemaOnly}
	switch n := n.(type) {
	case *syntax.Name:
		r.Name = n.Name
	case *syntax.Version:
		r.Name = n.Array
	}
	return r
}

// Input gives an operand other cells than its syntax says. The binder does not look into that syntax.
type Input struct {
	At   syntax.Node
	Node plan.Node

	// replaced is the tree whose cells the node computes in another way, if there is one.
	replaced *Tree
}

// As returns the input that puts a node in t's place, for [Tree.Over].
func (t *Tree) As(node plan.Node) Input { return Input{At: t.Syntax, Node: node, replaced: t} }

// Over binds t again with other cells for some arrays within it. The inputs that t was bound over still hold.
func (t *Tree) Over(inputs ...Input) (*Tree, error) {
	return t.binder.statement(t.Syntax, withInputs(t.inputs, inputs))
}

func withInputs(earlier map[syntax.Node]Input, more []Input) map[syntax.Node]Input {
	if len(more) == 0 {
		return earlier
	}
	all := make(map[syntax.Node]Input, len(earlier)+len(more))
	maps.Copy(all, earlier)
	for _, input := range more {
		all[input.At] = input
	}
	return all
}

// noteImpure records that the level uses an operator or a function that is not pure, unless the expression is continuous.
func (t *Tree) noteImpure(what string, at int, purity traits.Purity) error {
	if t.binder.continuous {
		return sqlerr.At(at, sqlerr.Unsupported, "a continuous expression cannot use %s: it must depend on nothing but cells, and change nothing", what).
			WithHint("Apply it in a query that reads the view.")
	}
	t.Traits.Purity = max(t.Traits.Purity, purity)
	return nil
}

// Binder returns the binder that made t.
func (t *Tree) Binder() *Binder { return t.binder }

// All gives t and then every tree within it, from left to right.
func (t *Tree) All() iter.Seq[*Tree] {
	return func(yield func(*Tree) bool) { t.walk(yield) }
}

func (t *Tree) walk(yield func(*Tree) bool) bool {
	return yield(t) && !slices.ContainsFunc(t.Operands, func(operand *Tree) bool { return !operand.walk(yield) })
}

// Chain returns the levels from the one that has the given syntax up to t, or nil if there is none within t.
func (t *Tree) Chain(inner syntax.Node) []*Tree {
	if t.Syntax == inner {
		return []*Tree{t}
	}
	for _, operand := range t.Operands {
		if chain := operand.Chain(inner); chain != nil {
			return append(chain, t)
		}
	}
	return nil
}

// Operator returns the name of t's operator, for a message. It is empty for an alias or a name.
func (t *Tree) Operator() string {
	if call, ok := t.Syntax.(*syntax.Call); ok {
		return call.Name
	}
	return ""
}

// Purity returns that of the least pure level.
func (t *Tree) Purity() (least traits.Purity) {
	for level := range t.All() {
		least = max(least, level.Traits.Purity)
	}
	return least
}

// Decompose returns t's operator in three steps, if it can serve the purpose.
func (t *Tree) Decompose(purpose plan.Purpose) (plan.Decomposition, bool) {
	switch {
	case !t.Traits.Decomposes:
		return plan.Decomposition{}, false
	case t.decomposer != nil:
		return t.decomposer(purpose)
	}
	return plan.Decompose(t.Node, purpose)
}

// SampleSources returns the names of the arrays whose samples are those of t's result, each once.
func (t *Tree) SampleSources() (names []string) {
	if t.Reads != nil {
		return []string{t.Reads.Name}
	}
	for i, operand := range t.Operands {
		if !t.Traits.Samples.Has(i) {
			continue
		}
		for _, name := range operand.SampleSources() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
