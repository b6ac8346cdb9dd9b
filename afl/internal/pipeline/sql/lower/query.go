package lower

import (
	"strconv"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// query lowers a query to a dataframe of just its columns, whose ids have no qualifier. Outer is the scope
// in which it stands as an expression, if it does.
func (l *lowerer) query(q *ast.Query, outer *scope) *relation {
	defer func(with *commonTable) { l.with = with }(l.with)
	l.declare(q, outer)
	if selection, ok := q.Body.(*ast.Select); ok {
		return l.selection(selection, q, outer)
	}
	body := l.body(q.Body, outer)
	if q.OrderBy == nil {
		body.node = l.limited(body.node, q, outer)
		return body
	}
	return (&scope{lowerer: l, from: body, outer: outer}).project(&ast.Select{Items: []ast.Item{{X: &ast.Star{At: q.At}}}, At: q.At}, q)
}

// body lowers one operand of a set operation, or all of a query up to its ORDER BY.
func (l *lowerer) body(body ast.Node, outer *scope) *relation {
	switch b := body.(type) {
	case *ast.SetOp:
		return l.setOperation(b, outer)
	case *ast.Values:
		return l.values(b, l.constants("VALUES", outer).inRow)
	case *ast.Select:
		return l.selection(b, &ast.Query{}, outer)
	}
	return l.query(body.(*ast.Query), outer)
}

func (s *scope) inRow(_ int, e ast.Expr) syntax.Node { return s.expr(e) }

// values lowers VALUES, with the given way to lower the value in each place of a row.
func (l *lowerer) values(v *ast.Values, lower func(place int, e ast.Expr) syntax.Node) *relation {
	l.countTable(v)
	rows, width := call(v, "rows"), len(v.Rows[0].Items)
	for _, row := range v.Rows {
		if len(row.Items) != width {
			panic(sqlerr.At(row.Pos(), sqlerr.Syntax, "VALUES lists must all be the same length"))
		}
		items := make([]syntax.Node, width)
		for i, item := range row.Items {
			items[i] = pg(lower(i, item))
		}
		rows.Args = append(rows.Args, list(items))
	}
	r := &relation{node: rows, rows: float64(len(v.Rows))}
	for i := range width {
		name := "column" + strconv.Itoa(i+1)
		l.taken.add(name)
		r.columns = append(r.columns, column{name: name, field: &field{id: syntax.Name{Name: name}}})
	}
	return r
}

// limited applies a query's LIMIT and OFFSET.
func (l *lowerer) limited(input syntax.Node, q *ast.Query, outer *scope) syntax.Node {
	if q.Limit == nil && q.Offset == nil {
		return input
	}
	limit := operator("limit", input, null(q))
	if q.Limit != nil {
		limit.Args[1] = l.constants("LIMIT", outer).rowCount(q.Limit)
	}
	if q.Offset != nil {
		limit.Args = append(limit.Args, l.constants("OFFSET", outer).rowCount(q.Offset))
	}
	return limit
}

// rowCount lowers a number of rows. AFL would take a negative one for no limit.
func (s *scope) rowCount(e ast.Expr) syntax.Node {
	if contains(e, isSublink) {
		return pg(catalogueCall(e, pgcatalog.RowCount, cast(s.expr(e), "int8"), text(e, s.clause)))
	}
	switch count := s.evaluate(e); {
	case count.Null != 0:
		return null(e)
	case count.Int < 0:
		panic(sqlerr.At(e.Pos(), sqlerr.BadArgument, "%s must not be negative", s.clause))
	default:
		return integer(e, count.Int)
	}
}

// evaluate computes a constant as a bigint. While the statement is only being described, a parameter gives a stand-in.
func (s *scope) evaluate(e ast.Expr) array.Value {
	return must(s.binder.Loose(s.clause, e.Pos()).Constant(pg(cast(s.knownNow(e), "int8")), array.Int64))
}

// knownNow lowers a constant whose value the lowering needs. That of a subquery comes too late.
func (s *scope) knownNow(e ast.Expr) syntax.Node {
	if contains(e, isSublink) {
		panic(unsupported(e, "a subquery in "+s.clause))
	}
	return s.expr(e)
}
