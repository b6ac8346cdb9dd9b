package lower

import (
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// selection lowers a SELECT, with the ORDER BY and the limits of the query that it is the body of.
func (l *lowerer) selection(sel *ast.Select, q *ast.Query, outer *scope) *relation {
	tree, s := l.sources(sel, outer)
	return s.selectFrom(tree, sel, q)
}

// selectFrom lowers all of a SELECT that comes after FROM.
func (s *scope) selectFrom(tree *source, sel *ast.Select, q *ast.Query) *relation {
	if s.givesNoRows(tree, sel, q) {
		return s.emptySelection(tree, sel, q)
	}
	s.where(tree, conjuncts(sel.Where))
	return s.project(sel, q)
}

// project lowers all of a SELECT that comes after WHERE, over the rows that s sees.
func (s *scope) project(sel *ast.Select, q *ast.Query) *relation {
	list := s.selectList(sel.Items)
	shown := len(list.outputs)
	order := list.sortKeys(q.OrderBy)
	if sel.Distinct && sel.DistinctOn == nil && len(list.outputs) > shown {
		panic(sqlerr.At(list.outputs[shown].x.Pos(), sqlerr.BadColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
	}
	var distinctOn []int
	for _, e := range sel.DistinctOn {
		distinctOn = append(distinctOn, list.place(e, "DISTINCT ON"))
	}
	r := s.compute(sel, list)
	ids, computed := r.ids(), r.node
	switch {
	case distinctOn != nil:
		r.node = s.firstOfEach(r.node, ids, distinctOn, order)
	case sel.Distinct:
		r.node = distinct(r.node, ids)
	}
	r.node = s.limited(sorted(r.node, order.over(ids)), q, s.outer)
	r.columns = r.columns[:shown]
	if r.node != computed {
		r.node = operator("columns", r.node, r.ids()...)
	}
	return r
}

// compute returns the outputs of a select list, after any grouping and window functions.
func (s *scope) compute(sel *ast.Select, list *selectList) *relation {
	inner := s.in("the select list")
	inner.groups, inner.windows = s.grouping(sel, list), newWindowing(sel.Windows)
	r, ids, items := &relation{}, newNames(), []syntax.Node{}
	for _, out := range list.outputs {
		x, id := inner.expr(out.x), ids.fresh(out.name)
		s.taken.add(id)
		item := as(pg(x), id)
		f := &field{id: syntax.Name{Name: id}, facts: s.factsOf(x)}
		if constant, ok := x.(*syntax.Literal); ok && (constant.Value.Null != 0 || constant.Value.Type == array.String) {
			f.untyped = &untyped{item, constant}
			item.X = pg(cast(constant, "text"))
		}
		r.columns, items = append(r.columns, column{name: out.name, field: f}), append(items, withoutNeedlessAlias(item))
	}
	having := *inner
	having.clause, having.windows = "HAVING", nil
	condition := having.optional(sel.Having)

	// Only now is it known which aggregates and window functions the expressions use.
	r.node, r.rows = s.from.node, s.from.rows
	if inner.groups != nil {
		r.node, r.rows = inner.groups.over(s.from)
	}
	if condition != nil {
		r.node = s.choose(r.node, sel.Having, condition)
	}
	r.node = operator("columns", inner.windows.over(r.node), items...)
	return r
}

func withoutNeedlessAlias(item *syntax.Alias) syntax.Node {
	if id, ok := item.X.(*syntax.Name); ok && id.Name == item.Name {
		return id
	}
	return item
}

// choose keeps the rows for which a condition holds. AFL's filter may test a row more than once, so it takes no random().
func (l *lowerer) choose(input syntax.Node, written ast.Expr, condition syntax.Node) syntax.Node {
	if joined, ok := l.semiJoin(input, written, condition); ok {
		return joined
	}
	if !contains(written, isVolatile) {
		return filter(input, condition)
	}
	chosen := l.taken.fresh("chosen")
	return filter(operator("apply", input, name(written, chosen), pg(condition)), name(written, chosen))
}

// firstOfEach lowers DISTINCT ON: it keeps the first row, in the given order, of those that agree in some columns.
func (l *lowerer) firstOfEach(input syntax.Node, ids []syntax.Node, keys []int, order ordering) syntax.Node {
	w := &window{order: order.over(ids)}
	for _, key := range keys {
		w.partition = append(w.partition, ids[key])
	}
	place := l.taken.fresh("place")
	w.calls = []syntax.Node{as(call(input, "row_number"), place)}
	return filter(w.over(input), binary(name(input, place), "=", integer(input, 1)))
}
