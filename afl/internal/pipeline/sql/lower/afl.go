package lower

import (
	"math"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
)

// This file makes nodes of AFL's syntax. Each takes the place of the piece of SQL, or of other AFL, that it stands for.

func call(at ast.Node, name string, args ...syntax.Node) *syntax.Call {
	return &syntax.Call{Name: name, Args: args, At: at.Pos()}
}

// withKeyword adds a keyword argument to a call, and returns the call.
func withKeyword(c *syntax.Call, keyword string, value syntax.Node) *syntax.Call {
	c.Keywords = append(c.Keywords, syntax.Keyword{Name: keyword, Value: value, At: c.At})
	return c
}

// operator returns the call of an operator on one array.
func operator(name string, input syntax.Node, args ...syntax.Node) *syntax.Call {
	return call(input, name, append([]syntax.Node{input}, args...)...)
}

func name(at ast.Node, text string) *syntax.Name { return &syntax.Name{Name: text, At: at.Pos()} }

func as(x syntax.Node, name string) *syntax.Alias {
	return &syntax.Alias{X: x, Name: name, At: x.Pos()}
}

func binary(x syntax.Node, op string, y syntax.Node) syntax.Node {
	return &syntax.Binary{Op: op, X: x, Y: y, At: x.Pos()}
}

func not(x syntax.Node) syntax.Node { return &syntax.Unary{Op: "not", X: x, At: x.Pos()} }

func cast(x syntax.Node, typeName string) syntax.Node {
	return &syntax.Cast{X: x, Type: typeName, At: x.Pos()}
}

// list returns items in parentheses, which for one item is just that item.
func list(items []syntax.Node) syntax.Node {
	if len(items) == 1 {
		return items[0]
	}
	return &syntax.List{Items: items, At: items[0].Pos()}
}

func text(at ast.Node, s string) syntax.Node {
	return &syntax.Literal{Value: array.Value{Type: array.String, Text: s}, At: at.Pos()}
}

func integer(at ast.Node, n int64) syntax.Node {
	switch {
	case n == math.MinInt64:
		return binary(integer(at, n+1), "-", integer(at, 1))
	case n < 0:
		return &syntax.Unary{Op: "-", X: integer(at, -n), At: at.Pos()}
	}
	return &syntax.Literal{Value: array.Value{Type: array.Int64, Int: n}, At: at.Pos()}
}

func truth(at ast.Node) syntax.Node {
	return &syntax.Literal{Value: array.Value{Type: array.Bool, Int: 1}, At: at.Pos()}
}

func null(at ast.Node) syntax.Node { return &syntax.Literal{Value: array.Value{Null: 1}, At: at.Pos()} }

// oneRow returns an array of one cell, for a SELECT without FROM.
func oneRow(at ast.Node) syntax.Node { return call(at, "rows", truth(at)) }

// pg has an expression bound by PostgreSQL's rules. A name means the same by any.
func pg(x syntax.Node) syntax.Node {
	if _, isName := x.(*syntax.Name); isName {
		return x
	}
	return call(x, "pg", x)
}

// all returns the condition that each of some conditions holds.
func all(at ast.Node, conditions []syntax.Node) syntax.Node {
	if len(conditions) == 0 {
		return truth(at)
	}
	conjunction := conditions[0]
	for _, condition := range conditions[1:] {
		conjunction = binary(conjunction, "and", condition)
	}
	return call(conjunction, "pg", conjunction)
}

// filter returns the cells for which all the conditions hold.
func filter(input syntax.Node, conditions ...syntax.Node) syntax.Node {
	if len(conditions) == 0 {
		return input
	}
	return operator("filter", input, all(input, conditions))
}
