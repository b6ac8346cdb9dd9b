package lower

import (
	"slices"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
)

// This file lowers the tables, functions and types of PostgreSQL's catalogue.
//
// The engine holds a regclass as its number, and an array as its text. So the lowering follows which expressions have
// such a type, and writes a regclass as a name where it becomes text or leaves the query.

func init() {
	for written, held := range map[string]string{"oid": "int8", "name": "text", `"char"`: "text"} {
		casts[written] = func(s *scope, e *ast.Cast) syntax.Node {
			return s.cast(&ast.Cast{X: e.X, Type: ast.Type{Name: held, Array: e.Type.Array, At: e.Type.At}, At: e.At})
		}
	}
	for _, alias := range pgcatalog.Aliases() {
		casts[string(alias)] = func(s *scope, e *ast.Cast) syntax.Node {
			if e.Type.Array {
				panic(unsupported(e.Type, "an array of "+e.Type.Name))
			}
			return s.typed(catalogueCall(e, e.Type.Name, s.expr(e.X)), alias)
		}
	}
	functions["set_config"] = func(_ *scope, c *ast.Call) syntax.Node {
		panic(unsupported(c, "set_config within a query").WithHint("Select nothing but calls of set_config and current_setting, or use SET."))
	}
}

// systemTable returns a table of pg_catalog or information_schema, or nil.
func (l *lowerer) systemTable(t *ast.TableName) *relation {
	table := pgcatalog.FindTable(t.Schema.Folded(), t.Name.Folded())
	if table == nil {
		return nil
	}
	r := l.relationOf(call(t, "pg_table", text(t, table.Name())))
	r.empty = table.AlwaysEmpty()
	for i, c := range table.Columns {
		r.columns[i].catalogueType, r.columns[i].alwaysNull = c.Type, c.AlwaysNull && c.Type == pgcatalog.TextArray
	}
	return r
}

func catalogueCall(at ast.Node, function string, args ...syntax.Node) syntax.Node {
	return call(at, "pg_call", append([]syntax.Node{text(at, function)}, args...)...)
}

// catalogueFunction lowers a call of one of the catalogue's functions.
func (s *scope) catalogueFunction(c *ast.Call, f *pgcatalog.Function) syntax.Node {
	checkArity(c, f.Required, len(f.Params))
	args := make([]syntax.Node, len(c.Args))
	for i, arg := range c.Args {
		if f.Params[i] == pgcatalog.TextArray {
			args[i] = s.array(arg)
		} else {
			args[i] = s.asText(s.expr(arg))
		}
	}
	return s.typed(catalogueCall(c, f.Name, args...), f.Result)
}

// typed notes the type that an expression has in the catalogue, and returns the expression.
func (l *lowerer) typed(x syntax.Node, t pgcatalog.Type) syntax.Node {
	l.facts[x] = facts{catalogueType: t}
	return x
}

// catalogueTypeOf returns the type that an expression has in the catalogue, or "" if it has only the engine's.
func (l *lowerer) catalogueTypeOf(x syntax.Node) pgcatalog.Type {
	var choices []syntax.Node
	switch x := x.(type) {
	case *syntax.Case:
		for _, when := range x.Whens {
			choices = append(choices, when.Then)
		}
		choices = append(choices, x.Else)
	case *syntax.Call:
		if x.Name == "coalesce" {
			choices = x.Args
		}
	}
	for _, choice := range choices {
		if t := l.catalogueTypeOf(choice); t != "" {
			return t
		}
	}
	return l.facts[x].catalogueType
}

// spelledOut returns an expression of some type as clients see it, which for a regclass or its kin is a name.
func spelledOut(x syntax.Node, t pgcatalog.Type) syntax.Node {
	if !t.IsAlias() {
		return x
	}
	return catalogueCall(x, string(t)+"out", x)
}

// catalogueOperator lowers the operators that mean something else for the catalogue's types. For the rest it returns nil.
func (s *scope) catalogueOperator(e *ast.Binary, x, y syntax.Node) syntax.Node {
	types := []pgcatalog.Type{s.catalogueTypeOf(x), s.catalogueTypeOf(y)}
	switch {
	case e.Op == "is", e.Op == "is not":
	case e.Op == "||" && types[0] == pgcatalog.TextArray && types[1] == pgcatalog.TextArray:
		return s.typed(catalogueCall(e, "array_cat", x, y), pgcatalog.TextArray)
	case slices.Contains(types, pgcatalog.TextArray):
		panic(unsupported(e, "this use of "+e.Op+" on an array"))
	case e.Op == "||":
		return &syntax.Binary{Op: e.Op, X: spelledOut(x, types[0]), Y: spelledOut(y, types[1]), At: e.Pos()}
	case s.matchesRelationName(e):
		return catalogueCall(e, "relation_matches", x, y)
	}
	return nil
}

// matchesRelationName reports whether an expression is relname ~ pattern COLLATE "default". That is how psql looks for
// what follows \d, after putting it in lower case as PostgreSQL would. Here such a name finds an array in any case.
func (s *scope) matchesRelationName(e *ast.Binary) bool {
	c, isColumn := s.columnOf(e.X)
	pattern, isCollated := e.Y.(*ast.Collate)
	return e.Op == "~" && isColumn && c.catalogueType == "name" && c.name == "relname" && isCollated && pattern.Collation == "default"
}

// oneValue lowers a function in FROM that gives one value, and so one row.
func (s *scope) oneValue(c *ast.Call) *relation {
	x := s.call(c)
	r := s.relationOf(operator("columns", oneRow(c), as(pg(x), c.Name)))
	r.columns[0].facts = s.factsOf(x)
	return r
}
