package lower

import (
	"slices"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
)

// correlation is a subquery that uses columns of the query around it. It is not run for each outer row, but joined to them.
//
//	SELECT (SELECT sum(b.v) FROM b WHERE b.k = a.k AND b.v > 0) FROM a
//
// numbers the rows of a, and joins each to its matches. A window over the rows of one number computes what the subquery
// gives, and the first of them stands for the outer row again:
//
//	filter(
//	  over(
//	    join_on(over(a, row_number() as outer_row), apply(filter(b, b.v > 0), matched, true), b.k = a.k, kind: 'left'),
//	    row_number() as place, strict_sum(b.v) as sum, partition: outer_row, rows: (null, null)),
//	  place = 1)
//
// That array takes the place of a in the outer scope, where the subquery is then just the column sum. An outer row
// without a match is joined to nulls, so whatever reads the subquery's rows first tests the column matched.
type correlation struct {
	sel *ast.Select
	q   *ast.Query
	// inner is the scope of the subquery's rows, in which the outer columns may be used.
	inner *scope
	// conditions is the terms of WHERE that use outer columns.
	conditions []syntax.Node
	// matched is true in a row of the subquery.
	matched *field
	// window gathers what is computed from each outer row's matches, and alias qualifies the results.
	window window
	alias  string
	// orderedBy is the aggregate whose ORDER BY the window has, if any.
	orderedBy *ast.Call
}

// subquery lowers a query that stands in an expression. It returns either its rows or, if they depend on the outer row, a correlation.
func (s *scope) subquery(q *ast.Query) (*relation, *correlation) {
	sel, isSelect := q.Body.(*ast.Select)
	if !isSelect || q.With != nil {
		return s.query(q, s), nil
	}
	tree, inner := s.sources(sel, s)
	if inner.givesNoRows(tree, sel, q) || !slices.ContainsFunc(expressionsOf(sel, q), inner.usesOuterColumn) {
		return inner.selectFrom(tree, sel, q), nil
	}
	s.checkCorrelation(sel, q)
	var own, joining []ast.Expr
	for _, condition := range conjuncts(sel.Where) {
		if inner.usesOuterColumn(condition) {
			joining = append(joining, condition)
		} else {
			own = append(own, condition)
		}
	}
	inner.where(tree, own)
	inner.seesOuter = true
	c := &correlation{sel: sel, q: q, inner: inner, conditions: inner.exprs(joining), alias: s.taken.fresh("subquery")}
	c.matched = &field{id: syntax.Name{Qualifier: s.taken.fresh("matches"), Name: s.taken.fresh("matched")}}
	return nil, c
}

// expressionsOf returns the expressions of a subquery that may use outer columns.
func expressionsOf(sel *ast.Select, q *ast.Query) []ast.Expr {
	all := []ast.Expr{sel.Where}
	for _, item := range sel.Items {
		all = append(all, item.X)
	}
	for _, key := range q.OrderBy {
		if _, isColumn := key.X.(*ast.Column); !isColumn { // which may be the name of an item
			all = append(all, key.X)
		}
	}
	return all
}

func (s *scope) usesOuterColumn(e ast.Expr) bool {
	return contains(e, func(x ast.Expr) bool {
		ref, ok := x.(*ast.Column)
		if !ok {
			return false
		}
		c, owner := s.lookUp(ref)
		return owner == s.outer && !c.alwaysNull
	})
}

// checkCorrelation refuses the correlated subqueries that a join and a window cannot stand for.
func (s *scope) checkCorrelation(sel *ast.Select, q *ast.Query) {
	limit, _ := q.Limit.(*ast.Literal)
	var what string
	switch {
	case s.from.node == nil:
		what = "in " + s.clause
	case s.groups != nil:
		what = "over groups"
	case sel.GroupBy != nil, sel.Having != nil, sel.Distinct:
		what = "with GROUP BY, HAVING or DISTINCT"
	case q.Offset != nil, q.Limit != nil && (limit == nil || limit.Text != "1"):
		what = "with OFFSET, or a LIMIT other than 1"
	case contains(sel.Where, isVolatile):
		what = "that calls random"
	default:
		return
	}
	panic(unsupported(sel, "a correlated subquery "+what).WithHint("Write it as a join."))
}

// outerColumn lowers a reference to a column of a query around s's own. It returns nil if that cannot be used here.
func (s *scope) outerColumn(ref *ast.Column) syntax.Node {
	if c, owner := s.lookUp(ref); owner != nil && (c.alwaysNull || s.seesOuter && owner == s.outer) {
		return s.ref(ref, c.field)
	}
	return nil
}

// lower returns the value of EXISTS (query), ARRAY(query) or (query).
func (c *correlation) lower(e *ast.Sublink) (value syntax.Node) {
	s := c.inner
	switch {
	case e.Kind == "exists":
		c.refuseTotals(e)
		value = c.isMatched()
	case e.Kind == "array":
		value = s.collected(c.compute("collapse", c.ifMatched(s.arrayItem(c.eachItem(e)))))
	case c.hasTotals():
		totals := s.in("a correlated subquery")
		totals.totals = c
		value = totals.expr(c.item(e))
	default:
		x := c.ordered(c.item(e))
		test := c.isMatched()
		if c.q.Limit == nil {
			test = catalogueCall(e, pgcatalog.SingleRow, c.compute("count", s.ref(e, c.matched)))
		}
		value = &syntax.Case{Whens: []syntax.When{{Test: test, Then: s.asText(x)}}, At: e.Pos()}
	}
	c.join()
	return value
}

// quantify returns the value of x op ANY (query) or x op ALL (query).
func (c *correlation) quantify(e *ast.Quantified, x syntax.Node) syntax.Node {
	// Each match gets a rank, and the greatest decides: one true comparison settles ANY and one false settles ALL.
	const passes, unknown, settles = 0, 1, 2
	var comparison syntax.Node = &syntax.Binary{Op: e.Op, X: x, Y: c.eachItem(e.Set.(*ast.Sublink)), At: e.Pos()}
	if e.All {
		comparison = not(comparison)
	}
	rank := &syntax.Case{Operand: comparison, Else: integer(e, unknown), At: e.Pos(), Whens: []syntax.When{
		{Test: truth(e), Then: integer(e, settles)}, {Test: not(truth(e)), Then: integer(e, passes)},
	}}
	greatest := call(e, "coalesce", c.compute("max", c.ifMatched(rank)), integer(e, passes))
	c.join()
	isSettled := binary(call(e, "nullif", greatest, integer(e, unknown)), "=", integer(e, settles))
	if e.All {
		return not(isSettled)
	}
	return isSettled
}

// keepIfExists applies a condition of WHERE that is [NOT] EXISTS (query), and reports whether it was one. A correlated
// one needs no window, since the join itself can keep or drop each outer row.
func (s *scope) keepIfExists(condition ast.Expr) bool {
	negation, isNegated := condition.(*ast.Unary)
	if isNegated = isNegated && negation.Op == "not"; isNegated {
		condition = negation.X
	}
	e, ok := condition.(*ast.Sublink)
	if !ok || e.Kind != "exists" {
		return false
	}
	r, c := s.subquery(e.Query)
	switch {
	case c != nil:
		c.refuseTotals(e)
		kind := map[bool]string{false: "semi", true: "anti"}[isNegated]
		s.from.node = withKeyword(operator("join_on", s.from.node, c.inner.from.node, all(e, c.conditions)), "kind", text(e, kind))
	case isNegated:
		s.from.node = filter(s.from.node, not(call(e, "exists", r.node)))
	default:
		s.from.node = filter(s.from.node, call(e, "exists", r.node))
	}
	return true
}

// item returns the one item of the subquery's select list.
func (c *correlation) item(e *ast.Sublink) ast.Expr {
	outputs := c.inner.selectList(c.sel.Items).outputs
	checkOneColumn(e, len(outputs))
	return outputs[0].x
}

// ordered lowers an item, and has the matches come in the order of the subquery.
func (c *correlation) ordered(item ast.Expr) syntax.Node {
	list := c.inner.selectList(c.sel.Items)
	for _, key := range list.sortKeys(c.q.OrderBy) {
		c.window.order.add(pg(c.ifMatched(c.inner.expr(list.outputs[key.place].x))), key.SortKey)
	}
	return c.inner.expr(item)
}

// eachItem lowers the item of a subquery all of whose rows are used.
func (c *correlation) eachItem(e *ast.Sublink) syntax.Node {
	c.refuseTotals(e)
	if c.q.Limit != nil {
		panic(unsupported(c.q.Limit, "LIMIT in this correlated subquery"))
	}
	return c.ordered(c.item(e))
}

// hasTotals reports whether the subquery aggregates its rows into one.
func (c *correlation) hasTotals() bool {
	list := c.inner.selectList(c.sel.Items)
	list.sortKeys(c.q.OrderBy)
	return usesAggregate(c.sel, list)
}

func (c *correlation) refuseTotals(e *ast.Sublink) {
	if c.hasTotals() {
		panic(unsupported(e, "an aggregate in this correlated subquery"))
	}
}

// aggregate lowers an aggregate of the subquery, to a function over the window.
func (c *correlation) aggregate(written *ast.Call) syntax.Node {
	rows := c.inner.in("the argument of an aggregate")
	if rows.usesOuterColumn(written) && !contains(written, rows.isColumn) { // SQL computes it over the outer rows
		panic(unsupported(written, "an aggregate of only outer columns"))
	}
	if written.OrderBy != nil && !written.WithinGroup {
		if c.orderedBy != nil {
			panic(unsupported(written, "a second ORDER BY among the aggregates of one SELECT"))
		}
		c.window.order, c.orderedBy = rows.orderBy(written.OrderBy), written
	}
	ofMatches := *written
	ofMatches.Filter = &resolved{column{field: c.matched}, written.At}
	if written.Filter != nil {
		ofMatches.Filter = &ast.Binary{Op: "and", X: ofMatches.Filter, Y: written.Filter, At: written.At}
	}
	lowered := rows.aggregateCall(&ofMatches)
	f := c.add(lowered)
	f.facts = rows.aggregateFacts(written, lowered, func() syntax.Node { return c.pairs(c.inner.outer.from.node) })
	return rows.aggregateResult(written, f)
}

// compute returns an aggregate of x over each outer row's matches.
func (c *correlation) compute(aggregate string, x syntax.Node) syntax.Node {
	return c.inner.ref(x, c.add(call(x, aggregate, pg(x))))
}

// add adds a function to the window, and returns the field of its result.
func (c *correlation) add(function *syntax.Call) *field {
	f := &field{id: syntax.Name{Qualifier: c.alias, Name: c.inner.taken.fresh(function.Name)}}
	c.window.calls = append(c.window.calls, as(function, f.id.Name))
	return f
}

func (c *correlation) isMatched() syntax.Node {
	return &syntax.IsNull{X: c.inner.ref(c.sel, c.matched), Not: true, At: c.sel.Pos()}
}

// ifMatched returns x in a row of the subquery, and null in the row that stands for none.
func (c *correlation) ifMatched(x syntax.Node) syntax.Node {
	return &syntax.Case{Whens: []syntax.When{{Test: c.isMatched(), Then: x}}, At: x.Pos()}
}

// pairs returns each of the outer rows with each of its matches.
func (c *correlation) pairs(outer syntax.Node) syntax.Node {
	matches := as(operator("apply", c.inner.from.node, name(c.sel, c.matched.id.Name), truth(c.sel)), c.matched.id.Qualifier)
	return withKeyword(operator("join_on", outer, matches, all(c.sel, c.conditions)), "kind", text(c.sel, "left"))
}

// join gives the outer rows the window's results, and the columns of their first match.
func (c *correlation) join() {
	s, outer := c.inner, c.inner.outer.from
	s.countTable(c.sel)
	outerRow, place := s.taken.fresh("outer_row"), s.taken.fresh("place")
	numbered := operator("over", outer.node, as(call(c.sel, "row_number"), outerRow))
	c.window.partition = []syntax.Node{name(c.sel, outerRow)}
	c.window.frame = &syntax.Keyword{Name: "rows", Value: list([]syntax.Node{null(c.sel), null(c.sel)}), At: c.sel.Pos()}
	c.window.calls = append(c.window.calls, as(call(c.sel, "row_number"), place))
	outer.node = as(filter(c.window.over(c.pairs(numbered)), binary(name(c.sel, place), "=", integer(c.sel, 1))), c.alias)
}
