package bind

import (
	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// Derived is the streams, transforms and views of one snapshot. They share the arrays' names.
type Derived interface {
	// Kind returns "stream", "transform" or "view", or "" if none has the name.
	// The methods that take a name are for one that has a kind.
	Kind(name string) string
	// Names returns all the names that have a kind.
	Names() []string
	// Damage returns why their definitions cannot be read, if so. No name then has a kind.
	Damage() error
	Shape(name *syntax.Name) (plan.Shape, error)
	// Read returns the cells. With states, a view also gives the states behind its aggregates, for combine.
	Read(name *syntax.Name, withStates bool) (plan.Node, error)
	// Source returns what stands for a name in a continuous expression, if it is that of a stream or a transform.
	Source(name *syntax.Name) (node plan.Node, ok bool)
	// Definition binds the expression of a view over arrays. It returns nil for any other object.
	Definition(name *syntax.Name) (*Tree, error)
	// List returns the 'streams' or the 'views'.
	List(what string) (plan.Node, error)
	// Relations describes them all for PostgreSQL's catalogue.
	Relations() ([]*pgcatalog.Relation, error)
}

// DerivedCommands binds the statements that change streams, transforms and views.
type DerivedCommands interface {
	// Insert returns the command that sends an array's cells to a stream.
	Insert(c *Call, source syntax.Node, stream *syntax.Name) (*Command, error)
	// Drop returns the command that drops an object.
	Drop(c *Call, name *syntax.Name) (*Command, error)
	// Statement binds a [syntax.Definition] or a [syntax.Values].
	Statement(b *Binder, n syntax.Node) (*Command, error)
}

// DerivedName returns n if it names a stream, a transform or a view.
func (b *Binder) DerivedName(n syntax.Node) (*syntax.Name, bool) {
	name, ok := n.(*syntax.Name)
	return name, ok && name.Qualifier == "" && b.Derived.Kind(name.Name) != ""
}

func (b *Binder) errNotStored(name *syntax.Name) error {
	return sqlerr.At(name.At, sqlerr.WrongObjectKind, "%s is a %s, not a stored array", name, b.Derived.Kind(name.Name)).
		WithHint("It has no versions and cannot be written so. store(" + name.String() + ", A) keeps a copy of a view.")
}

// derived returns the cells of a stream, a transform or a view, whose name stands in t.
func (t *Tree) derived(name *syntax.Name) (plan.Node, error) {
	if t.binder.continuous {
		if stream, ok := t.binder.Derived.Source(name); ok {
			return stream, nil
		}
	}
	return t.binder.Derived.Read(name, t.withStates)
}

// ReadsView is for an operator that reads the named view by itself, not as an operand.
// It reports whether the view must give its states too, as in [Derived.Read].
func (c *Call) ReadsView(name syntax.Node) (withStates bool) {
	reference := referenceTo(name, false)
	c.tree.Reads = &reference
	return c.tree.withStates
}

// combines reports whether a call has combine(...) among its aggregates. That has to be known before
// the operands are bound, since the views among them must then give more columns.
func combines(call *syntax.Call) bool {
	for _, arg := range call.Args {
		if alias, ok := arg.(*syntax.Alias); ok {
			arg = alias.X
		}
		if inner, ok := arg.(*syntax.Call); ok && inner.Name == "combine" {
			return true
		}
	}
	return false
}
