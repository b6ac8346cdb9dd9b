package bind

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"arrayd/afl/internal/pipeline/activity"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Environment is the world that a statement is bound in.
type Environment struct {
	Snapshot *store.Snapshot
	// Context, if set, ends a wait for labels that are in a bucket.
	Context context.Context
	// Files is the only directory that statements may touch, or "" for none.
	Files string
	// User and Admin say whose statement it is.
	User  string
	Admin bool
	// Zone is that of times that give no offset.
	Zone pgtext.Zone
	// Activity is the statements now running.
	Activity *activity.Registry
	// Labels is shared by all statements.
	Labels *LabelCache
	// Derived is the snapshot's streams and views.
	Derived Derived
	// Catalogue is the snapshot as SQL's clients see it. Like DerivedCommands, it is only for a client's own statement.
	Catalogue *pgcatalog.Catalogue
	// DerivedCommands is nil where only queries are bound, as in a view's definition or in a task.
	DerivedCommands DerivedCommands
	// Notices takes what the client should know besides the result. If it is nil, nobody is told.
	Notices *notice.Log
	// Placer is nil unless there is a cluster.
	Placer Placer
}

// IsClientsOwn reports whether the statement is a client's, and not the part of one that a task or a view runs.
func (e *Environment) IsClientsOwn() bool { return e.DerivedCommands != nil }

// Binder binds one statement. It may bind the statement, or parts of it, any number of times.
type Binder struct {
	Environment
	params *parameters
	// subqueries is nil where there can be none.
	subqueries *subqueries
	now        time.Time
	seed       uint64
	// continuous means that the expression is that of a view, a transform or a subscription.
	continuous bool
}

// New returns a binder for a statement that is to run with the given parameters.
func New(env Environment, params []array.Value) *Binder {
	return &Binder{Environment: env, params: &parameters{values: params}, now: time.Now(), seed: rand.Uint64()}
}

// Describer returns a binder that only finds a statement's shape and the types of its
// parameters, of which those given as zero are inferred.
func Describer(env Environment, types []array.Type) *Binder {
	b := Binder{Environment: env, params: &parameters{describing: true, types: slices.Clone(types)}, now: time.Now()}
	return b.AwaitingSubqueries()
}

// In returns a binder for the same statement in another environment. The two share their parameters and their time zone.
func (b *Binder) In(env Environment) *Binder {
	env.Zone = b.Zone
	other := *b
	other.Environment = env
	return &other
}

// ForContinuous returns a binder for the expression of a view, a transform or a subscription within
// the statement. Such an expression may name streams, and may use only what is [traits.Pure].
func (b *Binder) ForContinuous() *Binder {
	other := *b
	other.continuous = true
	return &other
}

// Continuous reports whether b came from [Binder.ForContinuous].
func (b *Binder) Continuous() bool { return b.continuous }

// Statement binds a whole statement, to either an array or a command.
func (b *Binder) Statement(n syntax.Node) (*Tree, error) { return b.statement(n, nil) }

// Array binds an expression that must give cells, with the given inputs in the place of some operands.
func (b *Binder) Array(n syntax.Node, inputs ...Input) (*Tree, error) {
	return b.array(&Tree{Syntax: n, binder: b, inputs: withInputs(nil, inputs)})
}

func (b *Binder) statement(n syntax.Node, inputs map[syntax.Node]Input) (_ *Tree, err error) {
	t := &Tree{Syntax: n, binder: b, inputs: inputs}
	_, isGiven := inputs[n]
	switch n := n.(type) {
	case *syntax.Definition, *syntax.Values:
		t.Traits = traits.Change
		t.Command, err = b.DerivedCommands.Statement(b, n)
		return t, err
	case *syntax.Call:
		if !isGiven {
			return t, b.call(t, n, false)
		}
	}
	return b.array(t)
}

// The traits of the levels of a tree that are not calls.
var (
	leafTraits  = traits.Traits{Purity: traits.Pure, Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 2}}
	aliasTraits = traits.Traits{Purity: traits.Pure, RowByRow: traits.First, Division: traits.PassThrough{}, Samples: traits.First}
)

// array fills in a tree that so far has only its syntax and what it inherits.
func (b *Binder) array(t *Tree) (_ *Tree, err error) {
	if input, ok := t.inputs[t.Syntax]; ok {
		t.Node, t.Traits = input.Node, leafTraits
		if input.replaced != nil {
			t.Traits.Purity = input.replaced.Purity()
		}
		return t, nil
	}
	switch n := t.Syntax.(type) {
	case *syntax.Name, *syntax.Version:
		reference := referenceTo(n, false)
		t.Reads, t.Traits = &reference, leafTraits
		t.Node, err = t.named(n)
		return t, err
	case *syntax.Alias:
		operand, err := t.bindOperand(n.X)
		if err != nil {
			return nil, err
		}
		t.Node, t.Traits = plan.Relabel(operand.Node, operand.Node.Shape().Qualified(n.Name)), aliasTraits
		return t, nil
	case *syntax.Call:
		return t, b.call(t, n, true)
	}
	return nil, sqlerr.At(t.Syntax.Pos(), sqlerr.TypeMismatch, "expected an array; got %s", Excerpt(t.Syntax))
}

// bindOperand binds an argument of t as an array, and adds it to t's operands.
func (t *Tree) bindOperand(n syntax.Node) (*Tree, error) {
	operand, err := t.binder.array(&Tree{Syntax: n, binder: t.binder, inputs: t.inputs, withStates: t.withStates})
	if err != nil {
		return nil, err
	}
	// An operator may bind its arguments in any order, and an array that is none of them too.
	position := slices.Index(syntax.Operands(t.Syntax), n)
	if position < 0 {
		if operand.Reads != nil {
			t.Consults = append(t.Consults, *operand.Reads)
		}
		return operand, nil
	}
	if operand.Syntax != n {
		t.adopt(position, operand)
	}
	arguments := syntax.Operands(t.Syntax)
	place := func(operand *Tree) int { return slices.Index(arguments, operand.Syntax) }
	at, isRepeat := slices.BinarySearchFunc(t.Operands, operand, func(a, b *Tree) int { return place(a) - place(b) })
	if !isRepeat {
		t.Operands = slices.Insert(t.Operands, at, operand)
	}
	return operand, nil
}

// call has an operator bind its call. Nested says that the call is an operand, or must be fit to be one.
func (b *Binder) call(t *Tree, n *syntax.Call, nested bool) error {
	c, err := b.newCall(t, n)
	if err != nil {
		return err
	}
	if c.Traits.Purity != traits.Pure {
		if err := c.Impure(n.Name, c.Traits.Purity); err != nil {
			return err
		}
	}
	t.Combines = combines(n)
	t.withStates = t.withStates || t.Combines
	switch {
	case nested && c.Traits.Endless:
		err = c.Errorf(n, sqlerr.Unsupported, "it does not end, so it cannot be nested in another operator")
	case c.operator.Bind != nil:
		t.Node, err = c.operator.Bind(c)
		if err == nil {
			err = cmp.Or(c.checkSize(t.Node.Shape()), c.checkCoords(t.Node.Shape()))
		}
	case nested:
		err = c.Errorf(n, sqlerr.Syntax, "it gives no cells, so it cannot be nested in another operator")
	default:
		t.Command, err = c.operator.Command(c)
	}
	if t.readsCatalogue { // which no task has
		t.Traits.Division, t.Traits.Decomposes = traits.OnServer{}, false
	}
	return c.locate(err)
}

// Expand binds AFL that defines the operator in terms of others. The text is the
// operator's own, never a user's, and its array names stand for the given nodes.
func (c *Call) Expand(text string, arrays map[string]plan.Node) (plan.Node, error) {
	definition, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	var inputs []Input
	for pending := []syntax.Node{definition}; len(pending) > 0; pending = append(pending[1:], syntax.Operands(pending[0])...) {
		if name, ok := pending[0].(*syntax.Name); ok && arrays[name.Name] != nil {
			inputs = append(inputs, Input{At: name, Node: arrays[name.Name]})
		}
	}
	expanded, err := c.Binder.Array(definition, inputs...)
	if err != nil {
		return nil, err
	}
	return expanded.Node, nil
}

func (b *Binder) newCall(t *Tree, n *syntax.Call) (*Call, error) {
	op, ok := operators[n.Name]
	if !ok {
		return nil, sqlerr.At(n.Pos(), sqlerr.NoSuchFunction, "there is no operator %s", n.Name).
			WithHint(sqlerr.Suggest(n.Name, slices.Sorted(maps.Keys(operators))))
	}
	t.Traits = op.Traits
	c := &Call{Binder: b, Syntax: n, Args: n.Args, Traits: &t.Traits, operator: op, tree: t}
	for _, keyword := range n.Keywords {
		if !slices.Contains(op.Keywords, keyword.Name) {
			return nil, sqlerr.At(keyword.At, sqlerr.BadArgument, "%s has no keyword argument %s", n.Name, keyword.Name).
				WithHint(c.hint(sqlerr.Suggest(keyword.Name, op.Keywords)))
		}
	}
	return c, nil
}

// locate points an error that has no place at the call.
func (c *Call) locate(err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok && e.Position == 0 {
		e.Position = c.Syntax.Pos() + 1
	}
	return err
}

func (c *Call) checkSize(shape plan.Shape) error {
	switch {
	case shape.Rank > expr.MaxDimensions:
		return c.Errorf(c.Syntax, sqlerr.OverLimit, "the result has %d dimensions; the limit is %d", shape.Rank, expr.MaxDimensions)
	case len(shape.Attrs()) > expr.MaxAttributes:
		return c.Errorf(c.Syntax, sqlerr.OverLimit, "the result has %d attributes; the limit is %d", len(shape.Attrs()), expr.MaxAttributes)
	}
	return nil
}

// Excerpt returns the start of a node's text, for a message.
func Excerpt(n syntax.Node) string {
	const longest = 60
	text := []rune(n.String())
	if len(text) > longest {
		return string(text[:longest]) + "..."
	}
	return string(text)
}
