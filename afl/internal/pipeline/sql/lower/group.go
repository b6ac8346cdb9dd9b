package lower

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// grouping gathers the keys and the aggregates of a SELECT. An expression above it reads only those.
type grouping struct {
	// rows is the scope of the rows that are grouped, and list that of the names that the results had best take.
	rows *scope
	list *selectList
	// keys and aggregates are the results, and ids their names.
	keys, aggregates []grouped
	ids              names
	// order is the one in which some aggregate wants its rows, and orderedBy that aggregate.
	order     sortKeys
	orderedBy *ast.Call
}

// grouped is a column of a grouping's result.
type grouped struct {
	written ast.Expr
	lowered syntax.Node
	*field
}

// grouping returns that of a SELECT, or nil if it does not group its rows.
func (s *scope) grouping(sel *ast.Select, list *selectList) *grouping {
	if sel.GroupBy == nil && sel.Having == nil && !usesAggregate(sel, list) {
		return nil
	}
	g := &grouping{rows: s.in("GROUP BY"), list: list, ids: newNames()}
	if sel.GroupBy == nil {
		g.ids.add("i") // the dimension of a total
	}
	for _, key := range sel.GroupBy {
		if row, ok := key.(*ast.Row); ok {
			for _, item := range row.Items {
				g.addKey(item)
			}
		} else {
			g.addKey(key)
		}
	}
	return g
}

func usesAggregate(sel *ast.Select, list *selectList) bool {
	inWindow := func(w *ast.Window) bool {
		return slices.ContainsFunc(w.PartitionBy, func(e ast.Expr) bool { return contains(e, isAggregate) }) ||
			slices.ContainsFunc(w.OrderBy, func(key ast.SortKey) bool { return contains(key.X, isAggregate) })
	}
	return slices.ContainsFunc(sel.Windows, inWindow) || slices.ContainsFunc(list.outputs, func(out output) bool {
		return contains(out.x, func(e ast.Expr) bool {
			c, ok := e.(*ast.Call)
			return isAggregate(e) || ok && c.Over != nil && inWindow(c.Over)
		})
	})
}

// addKey adds an entry of GROUP BY. Unlike in ORDER BY, a name means a column of FROM before an item of the select list.
func (g *grouping) addKey(e ast.Expr) {
	if _, isColumn := g.rows.columnOf(e); !isColumn {
		if place, ok := g.list.item(e, "GROUP BY"); ok {
			e = g.list.outputs[place].x
		}
	}
	if g.key(e) == nil {
		x := g.rows.expr(e)
		g.keys = append(g.keys, grouped{e, pg(x), g.newField(e, g.rows.factsOf(x))})
	}
}

// newField names a result as the select list does, so that a plan reads well and a view's options can name a key.
func (g *grouping) newField(e ast.Expr, known facts) *field {
	wanted, strong := g.rows.columnName(e)
	if i := slices.IndexFunc(g.list.outputs[:g.list.listed], func(out output) bool { return g.rows.same(out.x, e) }); i >= 0 {
		wanted = g.list.outputs[i].name
	} else if !strong {
		wanted = "key"
	}
	id := g.ids.fresh(wanted)
	g.rows.taken.add(id)
	return &field{id: syntax.Name{Name: id}, facts: known}
}

// key returns the key that an expression is, or nil. Where rows are not grouped, g is nil.
func (g *grouping) key(e ast.Expr) *field {
	if g == nil {
		return nil
	}
	return g.among(g.keys, e)
}

func (g *grouping) among(results []grouped, e ast.Expr) *field {
	for _, result := range results {
		if g.rows.same(result.written, e) {
			return result.field
		}
	}
	return nil
}

// aggregate lowers the use of an aggregate, to a name in the result of the grouping.
func (s *scope) aggregate(c *ast.Call) syntax.Node {
	if s.totals != nil {
		return s.totals.aggregate(c)
	}
	g := s.groups
	if g == nil {
		panic(sqlerr.At(c.Pos(), sqlerr.BadGrouping, "aggregate functions are not allowed in %s", s.clause))
	}
	f := g.among(g.aggregates, c)
	if f == nil {
		rows := g.rows.in("the argument of an aggregate")
		lowered := rows.aggregateCall(c)
		g.keepOrder(c, rows)
		f = g.newField(c, rows.aggregateFacts(c, lowered, func() syntax.Node { return g.rows.from.node }))
		g.aggregates = append(g.aggregates, grouped{c, lowered, f})
	}
	return s.aggregateResult(c, f)
}

// keepOrder notes the ORDER BY of an aggregate whose result depends on it. The rows can be sorted in only one way.
func (g *grouping) keepOrder(c *ast.Call, rows *scope) {
	if c.OrderBy == nil || c.WithinGroup {
		return
	}
	order := rows.orderBy(c.OrderBy)
	sameKey := func(a, b ast.SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && rows.same(a.X, b.X)
	}
	if g.orderedBy != nil && !slices.EqualFunc(g.orderedBy.OrderBy, c.OrderBy, sameKey) {
		panic(unsupported(c, "a second ORDER BY among the aggregates of one SELECT"))
	}
	g.order, g.orderedBy = order, c
}

// over returns the groups of a relation, and a guess of their number.
func (g *grouping) over(from *relation) (groups syntax.Node, count float64) {
	input := from.node
	if g.order.keys != nil {
		input = sorted(operator("flatten", input), g.order)
	}
	var results []syntax.Node
	for _, result := range slices.Concat(g.aggregates, g.keys) {
		results = append(results, withoutNeedlessAlias(as(result.lowered, result.id.Name)))
	}
	if g.keys != nil {
		return distinct(input, results), math.Sqrt(from.rows)
	}
	if results == nil {
		results = append(results, call(input, "count", &syntax.Star{At: input.Pos()}))
	}
	return operator("aggregate", input, results...), 1
}
