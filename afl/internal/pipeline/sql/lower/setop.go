package lower

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// setOperation lowers UNION, INTERSECT or EXCEPT.
func (l *lowerer) setOperation(op *ast.SetOp, outer *scope) *relation {
	if op.All && op.Op != "union" {
		panic(unsupported(op, strings.ToUpper(op.Op)+" ALL"))
	}
	var branches []*relation
	for _, body := range operandsOf(op) {
		branch := l.body(body, outer)
		if len(branches) > 0 && len(branch.columns) != len(branches[0].columns) {
			panic(sqlerr.At(body.Pos(), sqlerr.Syntax, "each %s query must have the same number of columns", strings.ToUpper(op.Op)))
		}
		branches = append(branches, branch)
	}
	l.typeConstants(branches)
	r := union(op, branches)
	switch {
	case op.Op != "union":
		r.node = l.bySides(op, branches, r)
	case !op.All:
		r.node = operator("columns", distinct(r.node, r.ids()), r.ids()...)
	}
	return r
}

// operandsOf returns the operands of an operation, or of all in a chain of unions of its kind.
func operandsOf(op *ast.SetOp) []ast.Node {
	if left, ok := op.Left.(*ast.SetOp); ok && op.Op == "union" && left.Op == "union" && left.All == op.All {
		return append(operandsOf(left), op.Right)
	}
	return []ast.Node{op.Left, op.Right}
}

// typeConstants gives each bare NULL or string the type that its column has in the first branch where it has any.
func (l *lowerer) typeConstants(branches []*relation) {
	for i := range branches[0].columns {
		isUntyped := func(r *relation) bool { return r.columns[i].untyped != nil }
		typed := slices.IndexFunc(branches, func(r *relation) bool { return !isUntyped(r) })
		if typed < 0 || !slices.ContainsFunc(branches, isUntyped) {
			continue
		}
		to := typeName(l.bound(branches[typed].node).Shape().Attrs()[i])
		for _, branch := range branches {
			branch.columns[i].settle(to)
		}
	}
}

// union returns all the rows of the branches, under the names of the first.
func union(at ast.Node, branches []*relation) *relation {
	node := call(at, "union_all")
	r := &relation{node: node}
	for _, branch := range branches {
		node.Args, r.rows = append(node.Args, branch.node), r.rows+branch.rows
	}
	for i, c := range branches[0].columns {
		f := &field{id: c.id}
		f.labelled = c.labelled // at most: the column is text unless all agree
		f.catalogueType = c.catalogueType
		f.numeric = func() bool {
			return slices.ContainsFunc(branches, func(b *relation) bool { return b.columns[i].numeric != nil && b.columns[i].numeric() })
		}
		r.columns = append(r.columns, column{name: c.name, field: f})
	}
	return r
}

// distinct returns one row for each combination of the keys.
func distinct(input syntax.Node, keys []syntax.Node) syntax.Node {
	return withKeyword(operator("grouped_aggregate", input, keys...), "nulls", truth(input))
}

// bySides lowers INTERSECT and EXCEPT. It marks the rows of the left with 0 and those of the right with 1, groups
// the equal rows of both, and keeps the groups that have both marks, or only the left's.
func (l *lowerer) bySides(op *ast.SetOp, branches []*relation, both *relation) syntax.Node {
	side, first, last := l.taken.fresh("side"), l.taken.fresh("first_side"), l.taken.fresh("last_side")
	marked := call(op, "union_all")
	for i, branch := range branches {
		marked.Args = append(marked.Args, operator("apply", branch.node, name(op, side), integer(op, int64(i))))
	}
	groups := distinct(marked, append(both.ids(), as(call(op, "min", name(op, side)), first), as(call(op, "max", name(op, side)), last)))
	kept := binary(name(op, last), "=", integer(op, 0))
	if op.Op == "intersect" {
		kept = binary(name(op, first), "<", name(op, last))
	}
	return operator("columns", filter(groups, kept), both.ids()...)
}
