package expr

import (
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// maxSteps bounds an evaluation. Only a between inside a between, again and again, gets near it.
const maxSteps = 2 * syntax.MaxTokens

// Bind checks an expression against a scope. want is the type to give a null or a parameter
// that nothing else decides, or 0. The result is not converted to it: see [Convert].
func Bind(node syntax.Node, scope Scope, want array.Type) (*Expr, error) {
	e, err := binder{Scope: scope}.bind(node, want)
	if err != nil {
		return nil, err
	}
	if e.typ == intervalType {
		return nil, errIntervalAsResult(node)
	}
	if e.typ == untyped {
		e = convert(e, decided(want, array.Int64))
	}
	return e.folded(), nil
}

// evaluateConstant computes an argument that must be a constant, and converts it as [Convert] does.
// Known is false if it needs a parameter that has no value yet.
func evaluateConstant(node syntax.Node, env Environment, to array.Type, explicit bool) (value array.Value, known bool, err error) {
	e, err := Bind(node, noColumns{env}, to)
	if err == nil {
		e, err = Convert(e, to, explicit)
	}
	switch {
	case err != nil:
		return array.Value{}, false, err
	case e.has(random):
		return array.Value{}, false, sqlerr.At(node.Pos(), sqlerr.BadArgument, "expected a constant, but %.60s is random", node)
	case e.has(pending):
		return array.Value{Type: e.typ}, false, nil
	}
	value, err = e.Value()
	return value, err == nil, err
}

type noColumns struct{ Environment }

func (noColumns) Column(name *syntax.Name) (Column, error) {
	return Column{}, sqlerr.At(name.At, sqlerr.NoSuchColumn, "expected a constant, but %s is a name", name)
}

// decided returns t, or fallback if t says nothing.
func decided(t, fallback array.Type) array.Type {
	if t == 0 || t == untyped {
		return fallback
	}
	return t
}

type binder struct {
	Scope
	// postgres is set within pg(...), where PostgreSQL's rules hold.
	postgres bool
}

func (b binder) bind(node syntax.Node, want array.Type) (*Expr, error) {
	switch n := node.(type) {
	case *syntax.Literal:
		return b.literal(n), nil
	case *syntax.Name:
		column, err := b.Column(n)
		if err != nil {
			return nil, pointAt(n.At, err)
		}
		return columnRef(column, n), nil
	case *syntax.Param:
		return b.param(n, want)
	case *syntax.Unary:
		if n.Op == "not" {
			return b.not(n)
		}
		return b.sign(n, want)
	case *syntax.Binary:
		return b.binary(n, want)
	case *syntax.Between:
		return b.between(n)
	case *syntax.In:
		return b.in(n)
	case *syntax.Case:
		return b.caseExpression(n, want)
	case *syntax.IsNull:
		return b.isNull(n)
	case *syntax.Cast:
		return b.cast(n)
	case *syntax.Call:
		return b.call(n, want)
	}
	return nil, sqlerr.At(node.Pos(), sqlerr.Syntax, "expected a value, but got %.60s", node)
}

func (b binder) binary(n *syntax.Binary, want array.Type) (*Expr, error) {
	if op, ok := comparisons[n.Op]; ok {
		if call, ok := quantifier(n.Y); ok {
			return b.quantified(n, op, call)
		}
		x, y, err := b.pair(n.X, n.Y, 0, comparandType)
		if err != nil {
			return nil, err
		}
		return b.compare(n, op, x, y)
	}
	switch n.Op {
	case "and", "or":
		return b.logic(n)
	case "is", "is not":
		return b.isTruth(n)
	case "is distinct from", "is not distinct from":
		return b.isDistinct(n)
	case "like", "not like", "ilike", "not ilike":
		return b.like(n)
	case "||":
		return b.concatenation(n)
	case "^":
		if b.postgres {
			return b.call(&syntax.Call{Name: "power", Args: []syntax.Node{n.X, n.Y}, At: n.At}, want)
		}
		return nil, sqlerr.At(n.At, sqlerr.NoSuchFunction, "there is no operator ^").WithHint("Use pow(x, y).")
	}
	return b.arithmetic(n, n.Op, n.X, n.Y, want)
}

// pair binds two operands. A parameter among them is given the type that like derives from the other.
func (b binder) pair(left, right syntax.Node, want array.Type, like func(other *Expr) array.Type) (x, y *Expr, err error) {
	if isParam(left) && !isParam(right) {
		y, x, err = b.pair(right, left, want, like)
		return x, y, err
	}
	if x, err = b.bind(left, want); err != nil {
		return nil, nil, err
	}
	y, err = b.bind(right, decided(like(x), want))
	return x, y, err
}

// isParam reports whether node is a parameter, with or without a sign.
func isParam(node syntax.Node) bool {
	if sign, ok := node.(*syntax.Unary); ok {
		node = sign.X
	}
	_, ok := node.(*syntax.Param)
	return ok
}

func (b binder) param(n *syntax.Param, want array.Type) (*Expr, error) {
	if want == intervalType {
		want = array.String
	}
	value, known, err := b.Param(n, want)
	switch _, isList := value.Type.Item(); {
	case err != nil:
		return nil, pointAt(n.At, err)
	case isList:
		return nil, errListAsValue(n)
	case known:
		return constant(value, n), nil
	}
	return awaited(n, decided(value.Type, decided(want, array.String))), nil
}

// awaited stands for a parameter or a query whose value is not known yet.
func awaited(source syntax.Node, t array.Type) *Expr {
	unknown := func(*chunk.Vector, []*chunk.Vector) error {
		return sqlerr.New(sqlerr.NoSuchParameter, "%.60s has no value yet", source)
	}
	return compose(source, t, callOp{body: unknown}, pending|fallible)
}
