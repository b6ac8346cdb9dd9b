package lower

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
)

// casts has the types that the binder does not know, by their names.
var casts = map[string]func(*scope, *ast.Cast) syntax.Node{}

func (s *scope) cast(e *ast.Cast) syntax.Node {
	if special := casts[e.Type.Name]; special != nil {
		return special(s, e)
	}
	x := s.expr(e.X)
	t, known := pgtext.TypeByName(e.Type.Name)
	switch {
	case !known && e.Type.Name != "interval":
		panic(unsupported(e.Type, "the type "+e.Type.Name))
	case t.IsInteger():
		x = s.asNumeric(x)
	case t == array.String:
		x = spelledOut(x, s.catalogueTypeOf(x))
	}
	return &syntax.Cast{X: x, Type: e.Type.String(), At: e.Pos()}
}

// typeNames has PostgreSQL's name for the narrowest of its types that holds each of AFL's. None holds every uint64.
var typeNames = map[array.Type]string{
	array.Bool: "bool", array.Char: "text", array.String: "text", array.Binary: "bytea",
	array.Int8: "int2", array.Int16: "int2", array.Int32: "int4", array.Int64: "int8",
	array.Uint8: "int2", array.Uint16: "int4", array.Uint32: "int8", array.Uint64: "int8",
	array.Float: "float4", array.Double: "float8", array.Datetime: "timestamp", array.DatetimeTZ: "timestamptz",
}

// typeName returns PostgreSQL's name for the type that SQL sees in a column.
func typeName(c plan.Column) string {
	if c.Labels != "" {
		return "text"
	}
	return typeNames[c.Type]
}

// asText returns a labelled column as its text, for an operator that would otherwise see the numbers behind the labels.
func (l *lowerer) asText(x syntax.Node) syntax.Node {
	if l.facts[x].labelled {
		return cast(x, "text")
	}
	return x
}

// asNumeric marks an expression as a numeric if it is one in PostgreSQL, for an operation to which that matters.
// The sum of bigints is a numeric there, so dividing it keeps the fraction. Here it stays an exact integer until then.
// The mean of integers is one too, so its halves round away from zero, where those of a double round to even.
func (l *lowerer) asNumeric(x syntax.Node) syntax.Node {
	if l.isNumeric(x) {
		return cast(x, "numeric")
	}
	return x
}

// keepNumeric are the functions whose result is a numeric if an argument is.
var keepNumeric = []string{"abs", "coalesce", "nullif", "greatest", "least", "mod"}

func (l *lowerer) isNumeric(x syntax.Node) bool {
	if numeric := l.facts[x].numeric; numeric != nil {
		return numeric()
	}
	switch x := x.(type) {
	case *syntax.Cast:
		return isCastToNumeric(x)
	case *syntax.Unary:
		return x.Op != "not" && l.isNumeric(x.X)
	case *syntax.Binary:
		if x.Op == "/" { // whose operands have been marked already
			return isCastToNumeric(x.X) || isCastToNumeric(x.Y)
		}
		return slices.Contains([]string{"+", "-", "*", "%"}, x.Op) && (l.isNumeric(x.X) || l.isNumeric(x.Y))
	case *syntax.Case:
		return l.isNumeric(x.Else) || slices.ContainsFunc(x.Whens, func(w syntax.When) bool { return l.isNumeric(w.Then) })
	case *syntax.Call:
		return slices.Contains(keepNumeric, x.Name) && slices.ContainsFunc(x.Args, l.isNumeric)
	}
	return false
}

func isCastToNumeric(x syntax.Node) bool {
	c, ok := x.(*syntax.Cast)
	if !ok {
		return false
	}
	name, _, _ := strings.Cut(c.Type, "(")
	return internalTypeName(name) == "numeric"
}

// factsOf returns what is known of an expression, for the field that is to hold it.
func (l *lowerer) factsOf(x syntax.Node) facts {
	return facts{labelled: l.facts[x].labelled, catalogueType: l.catalogueTypeOf(x), numeric: func() bool { return l.isNumeric(x) }}
}

// typeOf returns the type of an expression over an array.
func (l *lowerer) typeOf(input, x syntax.Node) array.Type {
	return l.bound(operator("columns", input, as(pg(x), "x"))).Shape().Attrs()[0].Type
}
