package lower

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// This file lowers a SELECT that is known to give no rows, because it reads one of the catalogue's tables that never
// have any. Clients ask those about indexes and constraints, with much of PostgreSQL that arrayd lacks:
//
//	SELECT indrelid, unnest(indkey) AS attnum FROM pg_index WHERE indoption[0] & 1 = 1
//
// No expression of such a SELECT is ever evaluated, so each needs at most a type. One that cannot be lowered is given
// none, like a bare NULL. The result here is an empty array with the columns indrelid, a bigint, and attnum.

// isEmpty reports whether a source is known to have no rows.
func (s *source) isEmpty() bool {
	switch j := s.outerJoin; {
	case j == nil:
		return s.empty || slices.ContainsFunc(s.members, (*source).isEmpty)
	case j.kind == "left":
		return j.left.isEmpty()
	case j.kind == "right":
		return j.right.isEmpty()
	default:
		return j.left.isEmpty() && j.right.isEmpty()
	}
}

// parts returns all the tables within a source, and all the conditions of its joins.
func (s *source) parts() (leaves []*source, terms []term) {
	sides, terms := s.members, slices.Clone(s.terms)
	if j := s.outerJoin; j != nil {
		sides, terms = []*source{j.left, j.right}, append(terms, j.on...)
	}
	if sides == nil {
		return []*source{s}, terms
	}
	for _, side := range sides {
		sideLeaves, sideTerms := side.parts()
		leaves, terms = append(leaves, sideLeaves...), append(terms, sideTerms...)
	}
	return leaves, terms
}

// givesNoRows reports whether a SELECT from a source is known to give no rows. Aggregates without GROUP BY always give one.
func (s *scope) givesNoRows(tree *source, sel *ast.Select, q *ast.Query) bool {
	if !tree.isEmpty() {
		return false
	}
	list := s.selectList(sel.Items)
	list.sortKeys(q.OrderBy)
	return sel.GroupBy != nil || sel.Having == nil && !usesAggregate(sel, list)
}

// emptySelection lowers a SELECT that gives no rows.
func (s *scope) emptySelection(tree *source, sel *ast.Select, q *ast.Query) *relation {
	// The product of the tables is only bound, to find types, and is no part of the result.
	leaves, terms := tree.parts()
	s.from.node = leaves[0].node
	for _, leaf := range leaves[1:] {
		s.from.node = operator("join_on", s.from.node, leaf.node, truth(sel))
	}
	// Binding the conditions gives the parameters in them their types.
	for _, condition := range append(conjuncts(sel.Where), conjuncts(sel.Having)...) {
		terms = append(terms, term{scope: s, x: condition})
	}
	for _, t := range terms {
		t.scope.typeIfAny(s.from, t.x)
	}

	r, ids, items := &relation{empty: true}, newNames(), []syntax.Node{}
	for _, out := range s.selectList(sel.Items).outputs {
		typeName, known := s.typeIfAny(s.from, out.x)
		f := &field{id: syntax.Name{Name: ids.fresh(out.name)}, facts: known}
		item := as(pg(cast(null(out.x), cmp.Or(typeName, "text"))), f.id.Name)
		if typeName == "" {
			f.alwaysNull, f.untyped = true, &untyped{item, null(out.x)}
		}
		s.taken.add(f.id.Name)
		r.columns, items = append(r.columns, column{name: out.name, field: f}), append(items, item)
	}
	r.node = s.limited(noRows(operator("columns", oneRow(sel), items...)), q, s.outer)
	return r
}

// typeIfAny returns PostgreSQL's name for the type of an expression over some rows, or "" if it has none or cannot be
// lowered. A column that does not exist is still an error.
func (s *scope) typeIfAny(rows *relation, e ast.Expr) (typeName string, known facts) {
	err := func() (err error) {
		defer sqlerr.Recover(&err)
		defer func(node syntax.Node) { rows.node = node }(rows.node) // a correlated subquery joins itself to it
		x := s.expr(e)
		if constant, ok := x.(*syntax.Literal); !ok || constant.Value.Null == 0 {
			typeName, known.catalogueType = typeNames[s.typeOf(rows.node, s.asText(x))], s.catalogueTypeOf(x)
		}
		return nil
	}()
	if err != nil && slices.Contains([]string{sqlerr.NoSuchColumn, sqlerr.Ambiguous, sqlerr.OverLimit}, sqlerr.Code(err)) {
		panic(sqlerr.From(err))
	}
	return typeName, known
}

// sourceAfter lowers an entry of FROM that is joined to the ones before it. A function that takes their columns would be
// called for each of their rows, which is supported only if they have none.
func (l *lowerer) sourceAfter(before *source, table ast.Table, outer *scope) *source {
	t, isFunction := table.(*ast.TableFunction)
	earlier := &scope{lowerer: l, from: &before.relation}
	if !isFunction || !contains(t.Call, earlier.isColumn) {
		return l.source(table, outer)
	}
	if !before.isEmpty() {
		panic(unsupported(t, "a function in FROM that uses a column of another table there"))
	}
	r := l.relationOf(noRows(oneRow(t)))
	r.empty, r.columns[0].name, r.columns[0].alwaysNull = true, cmp.Or(t.Alias.Name.Folded(), t.Call.Name), true
	return l.leaf(r, t.Call.Name, t.Alias)
}

func (s *scope) isColumn(e ast.Expr) bool {
	_, ok := s.columnOf(e)
	return ok
}

func noRows(input syntax.Node) syntax.Node { return operator("limit", input, integer(input, 0)) }
