package lower

import (
	"slices"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
)

// This file lowers arrays in SQL's sense. They hold text, and are held as PostgreSQL's text for them, so
//
//	ARRAY[a, b]
//
// becomes '{' || pg_call('array_item', a) || ',' || pg_call('array_item', b) || '}', where array_item adds any quotes.

func init() { tableFunctions["unnest"] = (*scope).unnest }

// array lowers an expression that must be an array.
func (s *scope) array(e ast.Expr) syntax.Node {
	if items, ok := s.arrayItems(e); ok {
		return s.arrayOfItems(e, items)
	}
	switch e := e.(type) {
	case *ast.Literal, *ast.Param:
		return s.expr(e)
	case *ast.Cast:
		if e.Type.Array && slices.Contains([]string{"text", "varchar", "name"}, internalTypeName(e.Type.Name)) {
			return s.array(e.X)
		}
	}
	x := s.expr(e)
	if s.catalogueTypeOf(x) != pgcatalog.TextArray {
		panic(unsupported(e, "anything but an array of text in this place"))
	}
	return x
}

func (l *lowerer) arrayOfItems(at ast.Node, items []syntax.Node) syntax.Node {
	joined := text(at, "")
	for i, item := range items {
		if i > 0 {
			joined = binary(joined, "||", text(item, ","))
		}
		joined = binary(joined, "||", l.arrayItem(item))
	}
	return l.inBraces(joined)
}

func (l *lowerer) arrayItem(x syntax.Node) syntax.Node {
	if l.catalogueTypeOf(x) == pgcatalog.TextArray {
		panic(unsupported(x, "an array of arrays"))
	}
	return catalogueCall(x, pgcatalog.ArrayItem, l.asText(x))
}

// inBraces makes an array of the text of its items.
func (l *lowerer) inBraces(items syntax.Node) syntax.Node {
	return l.typed(binary(binary(text(items, "{"), "||", items), "||", text(items, "}")), pgcatalog.TextArray)
}

// collected makes an array of what collapse gives for its items, which is null if there are none.
func (l *lowerer) collected(items syntax.Node) syntax.Node {
	return l.inBraces(call(items, "coalesce", items, text(items, "")))
}

func (s *scope) subscript(e *ast.Subscript) syntax.Node {
	if e.Slice {
		panic(unsupported(e, "a slice of an array"))
	}
	return catalogueCall(e, pgcatalog.ArraySubscript, s.array(e.X), s.expr(e.Index))
}

// amongItems lowers x = ANY (array) and x <> ALL (array).
func (s *scope) amongItems(e *ast.Quantified, x, items syntax.Node) syntax.Node {
	found := catalogueCall(e, pgcatalog.ArrayHas, items, s.asText(x))
	switch {
	case e.Op == "=" && !e.All:
		return found
	case e.Op == "<>" && e.All:
		return not(found)
	}
	panic(unsupported(e, "this comparison with the items of an array"))
}

// arrayOfQuery lowers ARRAY(query), given the query's one column.
func (l *lowerer) arrayOfQuery(r *relation) syntax.Node {
	if r.empty { // whose column need not be text, since it gives no item
		return l.inBraces(text(r.node, ""))
	}
	items := call(r.node, "collapse", pg(l.arrayItem(l.ref(r.node, r.columns[0].field))))
	return l.collected(call(items, "value", operator("aggregate", r.node, items)))
}

// arrayAggregate lowers array_agg by way of string_agg.
func (s *scope) arrayAggregate(c *ast.Call) syntax.Node {
	checkArity(c, 1, 1)
	if c.Distinct {
		panic(unsupported(c, "DISTINCT in array_agg"))
	}
	joined := *c
	joined.Name = "string_agg"
	joined.Args = []ast.Expr{&ast.Call{Name: pgcatalog.ArrayItem, Args: c.Args, At: c.At}, &ast.Literal{Kind: ast.String, Text: ",", At: c.At}}
	return s.inBraces(s.call(&joined))
}

// unnest lowers unnest(array) in FROM, where the array is a constant.
func (s *scope) unnest(c *ast.Call) *relation {
	checkArity(c, 1, 1)
	items, isListed := s.arrayItems(c.Args[0])
	if !isListed {
		items = s.itemsOf(c.Args[0])
	}
	rows := rowsOf(c, items)
	if len(items) == 0 {
		rows = noRows(operator("columns", oneRow(c), pg(cast(null(c), "text"))))
	}
	r := s.relationOf(rows)
	r.columns[0].name = c.Name
	return r
}

// itemsOf computes an array, and returns its items as constants.
func (s *scope) itemsOf(e ast.Expr) (items []syntax.Node) {
	value := must(s.binder.Loose(s.clause, e.Pos()).Constant(pg(s.array(e)), array.String))
	if value.Null != 0 || s.binder.Describing() { // when a parameter has no value yet
		return nil
	}
	for _, item := range must(pgcatalog.Items(value.Text)) {
		s.countTerm(e)
		if item.Null != 0 {
			items = append(items, cast(null(e), "text"))
		} else {
			items = append(items, text(e, item.Text))
		}
	}
	return items
}
