package lower

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// sublink lowers EXISTS (query), ARRAY(query), or a query that stands for its one value.
func (s *scope) sublink(e *ast.Sublink) syntax.Node {
	r, correlated := s.subquery(e.Query)
	switch {
	case correlated != nil:
		return correlated.lower(e)
	case e.Kind == "exists":
		return call(e, "exists", r.node)
	}
	checkOneColumn(e, len(r.columns))
	if e.Kind == "array" {
		return s.arrayOfQuery(r)
	}
	value := call(e, "value", r.node)
	s.facts[value] = r.columns[0].facts
	return value
}

func checkOneColumn(e *ast.Sublink, columns int) {
	if columns != 1 {
		panic(sqlerr.At(e.Pos(), sqlerr.Syntax, "the subquery must return only one column; it has %d", columns))
	}
}

// quantified lowers a comparison with ANY or ALL of a query, an ARRAY[...], or a list in a string or a parameter.
func (s *scope) quantified(e *ast.Quantified) syntax.Node {
	quantifier := "any"
	if e.All {
		quantifier = "all"
	}
	if !slices.Contains(comparisons, e.Op) {
		panic(unsupported(e, strings.ToUpper(e.Op+" "+quantifier)))
	}
	x, isMembership := s.expr(e.X), e.Op == "=" && !e.All || e.Op == "<>" && e.All
	var set syntax.Node
	items, isArray := s.arrayItems(e.Set)
	sublink, isSublink := e.Set.(*ast.Sublink)
	switch {
	case isArray && len(items) == 0:
		set = text(e.Set, "{}")
	case isArray && isMembership:
		return &syntax.In{X: x, Items: items, Not: e.All, At: e.Pos()}
	case isArray:
		set = rowsOf(e.Set, items)
	case isSublink && sublink.Kind != "exists":
		r, correlated := s.subquery(sublink.Query)
		if correlated != nil {
			return correlated.quantify(e, x)
		}
		checkOneColumn(sublink, len(r.columns))
		if isMembership {
			s.sets[r.node] = r
			return &syntax.In{X: x, Items: []syntax.Node{r.node}, Not: e.All, At: e.Pos()}
		}
		set = r.node
	default:
		set = s.expr(e.Set)
		if s.catalogueTypeOf(set) == pgcatalog.TextArray {
			return s.amongItems(e, x, set)
		}
	}
	return &syntax.Binary{Op: e.Op, X: x, Y: call(e, quantifier, set), At: e.Pos()}
}

// arrayItems lowers the items of ARRAY[...] or ARRAY[...]::type[].
func (s *scope) arrayItems(e ast.Expr) (items []syntax.Node, ok bool) {
	outer, isCast := e.(*ast.Cast)
	if isCast {
		e = outer.X
	}
	array, ok := e.(*ast.Array)
	if !ok {
		return nil, false
	}
	for _, item := range array.Items {
		if isCast {
			element := outer.Type
			element.Array = false
			item = &ast.Cast{X: item, Type: element, At: outer.At}
		}
		items = append(items, s.expr(item))
	}
	return items, true
}

// rowsOf returns a table of one column with the given constants.
func rowsOf(at ast.Node, items []syntax.Node) syntax.Node {
	rows := call(at, "rows")
	for _, item := range items {
		if len(syntax.Names(item)) > 0 {
			panic(unsupported(item, "a column in this array"))
		}
		rows.Args = append(rows.Args, pg(item))
	}
	return rows
}
