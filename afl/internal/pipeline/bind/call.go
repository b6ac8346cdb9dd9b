package bind

import (
	"cmp"
	"fmt"
	"math"

	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// Call is one use of an operator.
type Call struct {
	*Binder
	Syntax *syntax.Call
	// Args is the positional arguments.
	Args []syntax.Node

	// Traits starts as the operator's. The operator corrects those that depend on its arguments.
	Traits *traits.Traits

	operator Operator
	tree     *Tree
}

// Loose returns a call of no operator, for a statement with a syntax of its own. Title starts its errors.
func (b *Binder) Loose(title string, at int) *Call {
	call := &syntax.Call{Name: title, At: at}
	tree := &Tree{Syntax: call, binder: b}
	return &Call{Binder: b, Syntax: call, Traits: &tree.Traits, operator: Operator{Signature: title + " ..."}, tree: tree}
}

// Array binds an argument that must be an array.
func (c *Call) Array(n syntax.Node) (plan.Node, error) {
	operand, err := c.tree.bindOperand(n)
	if err != nil {
		return nil, err
	}
	return operand.Node, nil
}

// Operand is [Call.Array] for an operator that needs to know more of the argument than its cells.
func (c *Call) Operand(n syntax.Node) (*Tree, error) { return c.tree.bindOperand(n) }

// Written returns the call with the operands that have been supplied to it so far.
func (c *Call) Written() *syntax.Call { return c.tree.Syntax.(*syntax.Call) }

// IsGiven reports whether cells have been put in the place of an argument, as by [Tree.Over].
func (c *Call) IsGiven(n syntax.Node) bool {
	_, isGiven := c.tree.inputs[n]
	return isGiven
}

// Operands returns the arrays among the arguments that have been bound so far.
func (c *Call) Operands() []*Tree { return c.tree.Operands }

// Impure is for an operator that is pure as a rule, but not with these arguments. It fails in a
// continuous expression, with a message in which what names the case.
func (c *Call) Impure(what string, purity traits.Purity) error {
	return c.tree.noteImpure(what, c.Syntax.At, purity)
}

// DecomposeWith is for an operator that decomposes, but whose node is not a [plan.Decomposable].
func (c *Call) DecomposeWith(decompose func(plan.Purpose) (plan.Decomposition, bool)) {
	c.tree.decomposer = decompose
}

// Errorf returns an error that names the operator and points at a node.
func (c *Call) Errorf(at syntax.Node, code, format string, args ...any) *sqlerr.Error {
	return sqlerr.At(at.Pos(), code, c.Syntax.Name+": "+format, args...)
}

// hint returns the suggestion, or else how to call the operator.
func (c *Call) hint(suggestion string) string {
	return cmp.Or(suggestion, "Usage: "+c.operator.Signature)
}

// Misuse returns an error for arguments of the wrong number or kind, with the signature as its hint.
func (c *Call) Misuse(at syntax.Node, format string, args ...any) error {
	return c.Errorf(at, sqlerr.Syntax, format, args...).WithHint(c.hint(""))
}

// Many is the most arguments of an operator that takes any number.
const Many = math.MaxInt

// Arity checks the number of positional arguments.
func (c *Call) Arity(least, most int) error {
	if least <= len(c.Args) && len(c.Args) <= most {
		return nil
	}
	wanted := fmt.Sprintf("%d to %d", least, most)
	switch most {
	case least:
		wanted = fmt.Sprint(least)
	case Many:
		wanted = fmt.Sprint("at least ", least)
	}
	return c.Misuse(c.Syntax, "the number of arguments must be %s; got %d", wanted, len(c.Args))
}

// Input checks the number of arguments, and binds the first as an array.
func (c *Call) Input(least, most int) (plan.Node, error) {
	if err := c.Arity(least, most); err != nil {
		return nil, err
	}
	return c.Array(c.Args[0])
}

// GridInput is [Call.Input] for an operator that refuses a dataframe.
func (c *Call) GridInput(least, most int) (plan.Node, error) {
	if err := c.Arity(least, most); err != nil {
		return nil, err
	}
	return c.Grid(c.Args[0])
}

// Grid is [Call.Array] for an operator that refuses a dataframe.
func (c *Call) Grid(n syntax.Node) (plan.Node, error) {
	input, err := c.Array(n)
	if err == nil && input.Shape().Dataframe {
		return nil, c.Errorf(n, sqlerr.WrongObjectKind, "%s is a dataframe, which has no dimensions", Excerpt(n)).
			WithHint("Give it some with redimension or unpack.")
	}
	return input, err
}

// Arg returns a positional argument, or nil if there are not so many.
func (c *Call) Arg(position int) syntax.Node {
	if position >= len(c.Args) {
		return nil
	}
	return c.Args[position]
}

// Keyword returns a keyword argument, or nil.
func (c *Call) Keyword(name string) syntax.Node {
	for _, keyword := range c.Syntax.Keywords {
		if keyword.Name == name {
			return keyword.Value
		}
	}
	return nil
}

// Option returns an argument that may come by position or as a keyword, or nil.
func (c *Call) Option(position int, keyword string) (syntax.Node, error) {
	named := c.Keyword(keyword)
	switch {
	case position >= len(c.Args):
		return named, nil
	case named != nil:
		return nil, c.Misuse(named, "%s is given twice", keyword)
	}
	return c.Args[position], nil
}

// ConstantExpr binds an argument that is the same for all cells, and so can name no column.
func (c *Call) ConstantExpr(n syntax.Node, want array.Type) (*expr.Expr, error) {
	return expr.Bind(n, constantScope{scope{Tree: c.tree}, c, n}, want)
}

// constantScope is what a constant argument of a call sees.
type constantScope struct {
	scope
	call     *Call
	argument syntax.Node
}

func (s constantScope) Column(name *syntax.Name) (expr.Column, error) {
	return expr.Column{}, s.call.Errorf(name, sqlerr.NoSuchColumn, "this argument takes a constant, so it cannot use an attribute or a dimension; got %s", Excerpt(s.argument)).
		WithHint("Text goes in single quotes, and apply computes a value for each cell. " + s.call.hint(""))
}

// Constant evaluates an argument and converts it implicitly. It may be null. While
// describing, one that depends on a parameter is 1, which suits most checks.
func (c *Call) Constant(n syntax.Node, t array.Type) (array.Value, error) {
	e, err := c.ConstantExpr(n, t)
	if err != nil {
		return array.Value{}, err
	}
	return c.valueOf(n, e, t)
}

func (c *Call) valueOf(n syntax.Node, e *expr.Expr, t array.Type) (array.Value, error) {
	converted, err := expr.Convert(e, t, false)
	if err != nil {
		return array.Value{}, c.Errorf(n, sqlerr.TypeMismatch, "expected a constant of type %s; %s is a %s", t, Excerpt(n), e.Type())
	}
	if value, ok := converted.Constant(); ok {
		return value, nil
	}
	if c.Describing() {
		return array.Value{Type: t, Int: 1, Float: 1}, nil
	}
	return converted.Value()
}

// Required is [Call.Constant] for an argument that must not be null.
func (c *Call) Required(n syntax.Node, t array.Type) (array.Value, error) {
	value, err := c.Constant(n, t)
	if err == nil && value.Null != 0 {
		return value, c.Errorf(n, sqlerr.BadArgument, "expected a constant of type %s; got null", t)
	}
	return value, err
}

// Int evaluates an integer argument.
func (c *Call) Int(n syntax.Node) (int64, error) {
	value, err := c.Required(n, array.Int64)
	return value.Int, err
}

// AtLeast evaluates an integer argument that has a least value. What names it in the error.
func (c *Call) AtLeast(n syntax.Node, least int64, what string) (int64, error) {
	value, err := c.Int(n)
	if err == nil && value < least {
		return 0, c.Errorf(n, sqlerr.BadArgument, "%s must be at least %d; got %d", what, least, value)
	}
	return value, err
}

// CheckSizes checks that keyword arguments which tune SciDB, and change nothing here, are positive integers.
func (c *Call) CheckSizes(keywords ...string) error {
	for _, keyword := range keywords {
		if n := c.Keyword(keyword); n != nil {
			if _, err := c.AtLeast(n, 1, keyword); err != nil {
				return err
			}
		}
	}
	return nil
}

// Text evaluates a string argument.
func (c *Call) Text(n syntax.Node) (string, error) {
	value, err := c.Required(n, array.String)
	return value.Text, err
}

// Word is [Call.Text] for a string that decides the result's shape, and so cannot be a parameter.
func (c *Call) Word(n syntax.Node) (string, error) {
	before := c.params.uses
	text, err := c.Text(n)
	if err == nil && c.params.uses != before {
		return "", c.Errorf(n, sqlerr.Unsupported, "this argument decides the result's columns, so it cannot be a parameter or a query")
	}
	return text, err
}

// Converted is [Call.Constant] with explicit conversion.
func (c *Call) Converted(n syntax.Node, t array.Type) (array.Value, error) {
	e, err := c.ConstantExpr(n, t)
	if err == nil {
		e, err = expr.Convert(e, t, true)
	}
	if err != nil {
		return array.Value{}, err
	}
	return c.valueOf(n, e, t)
}

// Flag evaluates a bool argument, which is false if n is nil.
func (c *Call) Flag(n syntax.Node) (bool, error) {
	if n == nil {
		return false, nil
	}
	value, err := c.Required(n, array.Bool)
	return value.Int != 0, err
}

// Coordinate evaluates a bound on a dimension: an integer, null, or a label if the
// dimension has labels. For a label that is unknown, found is false.
func (c *Call) Coordinate(n syntax.Node, dim plan.Column) (value array.Value, found bool, err error) {
	want := array.Int64
	if dim.Labels != "" {
		want = array.String
	}
	e, err := c.ConstantExpr(n, want)
	if err != nil {
		return value, false, err
	}
	if dim.Labels == "" || e.Type() != array.String {
		value, err = c.valueOf(n, e, array.Int64)
		return value, true, err
	}
	if value, err = c.valueOf(n, e, array.String); err != nil || value.Null != 0 || c.Describing() {
		return array.Value{Type: array.Int64, Null: value.Null, Int: dim.Low}, true, err
	}
	labels, err := c.LabelsOf(dim)
	if err != nil {
		return value, false, err
	}
	number, found := expr.LookupLabel(labels, dim.Labels, value.Text, scope{Tree: c.tree})
	return array.Value{Type: array.Int64, Int: number}, found, nil
}

// Name returns an argument that must be a plain name, such as that of a new column.
func (c *Call) Name(n syntax.Node) (string, error) {
	name, ok := n.(*syntax.Name)
	if !ok || name.Qualifier != "" {
		return "", c.Misuse(n, "expected a name; got %s", Excerpt(n))
	}
	return name.Name, nil
}

// Schema binds a schema, or the name of an array that lends its own.
func (c *Call) Schema(n syntax.Node) (array.Schema, error) {
	switch n := n.(type) {
	case *syntax.Schema:
		schema, err := expr.SchemaOf(n, scope{Tree: c.tree})
		if err != nil {
			return schema, err
		}
		for d, decl := range n.Dims {
			if decl.Coords == nil {
				continue
			}
			if err := c.bindCoords(decl.Coords, &schema.Dims[d]); err != nil {
				return schema, err
			}
		}
		shape := plan.ShapeOf(schema)
		for _, column := range shape.Columns {
			if err := c.checkLabels(n, column); err != nil {
				return schema, err
			}
		}
		return schema, c.checkSize(shape)
	case *syntax.Name, *syntax.Version:
		shape, err := c.shapeOf(n)
		return shape.Schema(), err
	}
	return array.Schema{}, c.Misuse(n, "expected a schema or the name of an array; got %s", Excerpt(n))
}

// Items returns the items of a list, or the node alone if it is not one.
func Items(n syntax.Node) []syntax.Node {
	if list, ok := n.(*syntax.List); ok {
		return list.Items
	}
	return []syntax.Node{n}
}
