package expr

import (
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// Question is what an expression wants to know of a query within it.
type Question uint8

const (
	// AnyCell is answered by one bool: whether the query has a cell.
	AnyCell Question = iota
	// OnlyValue is answered by the query's one attribute in up to two cells, which is enough to tell that there are too many.
	OnlyValue
	// AllValues is answered by every value of that attribute, perhaps only once each.
	AllValues
)

// Answer is what a query gave. Labels come as their text.
type Answer struct {
	// Known is false until the query has run. Values then has only its Type.
	Known  bool
	Len    int
	Values chunk.Vector
}

func init() {
	register(function{
		name: "value", signature: "any value(array)", arity: 1,
		bind: func(b binder, call *syntax.Call, _ array.Type) (*Expr, error) {
			return b.queryValue(call, call.Args[0])
		},
		help: "The value of a query that has one attribute and one cell, or null if it has no cell. The query runs once, before the rest of the statement. " +
			"A call of an operator needs no value() around it.",
		example: "value(build(<v:int64>[i=0:0], 7))",
	}, function{
		name: "exists", signature: "bool exists(array)", arity: 1, bind: bindExists,
		help:    "Whether a query has a cell. The query runs once, before the rest of the statement.",
		example: "exists(build(<v:int64>[i=0:0], 7))",
	})
}

// isQuery reports whether a node is a call of an operator.
func (b binder) isQuery(node syntax.Node) bool {
	call, ok := node.(*syntax.Call)
	return ok && !IsFunction(call.Name) && b.IsOperator(call.Name)
}

func (b binder) queryValue(source, query syntax.Node) (*Expr, error) {
	answer, err := b.Ask(query, OnlyValue)
	switch t := answer.Values.Type; {
	case err != nil:
		return nil, err
	case !answer.Known:
		return mayBeNull(awaited(source, t)), nil
	case answer.Len == 0:
		return nullOf(source, t), nil
	case answer.Len == 1:
		return mayBeNull(constant(answer.Values.Value(0), source)), nil
	}
	// As in PostgreSQL, that is an error only if the value is needed.
	fail := func(*chunk.Vector, []*chunk.Vector) error {
		return sqlerr.New(sqlerr.TooManyRows, "%.60s stands for one value, but has more than one cell", query)
	}
	return compose(source, answer.Values.Type, callOp{body: fail}, fallible|nullable), nil
}

func bindExists(b binder, call *syntax.Call, _ array.Type) (*Expr, error) {
	answer, err := b.Ask(call.Args[0], AnyCell)
	switch {
	case err != nil:
		return nil, err
	case !answer.Known:
		return awaited(call, array.Bool), nil
	}
	return constant(answer.Values.Value(0), call), nil
}

func (b binder) queryList(query syntax.Node) (list, error) {
	answer, err := b.Ask(query, AllValues)
	l := list{source: query, typ: answer.Values.Type, items: make([]array.Value, answer.Len)}
	for i := range l.items {
		l.items[i] = answer.Values.Value(i)
	}
	if !answer.Known {
		l.standIn = mayBeNull(awaited(query, l.typ))
	}
	return l, err
}
