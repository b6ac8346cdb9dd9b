package lower

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// sources lowers FROM but for its joins, and returns the scope that will see its rows.
func (l *lowerer) sources(sel *ast.Select, outer *scope) (*source, *scope) {
	tree := &source{}
	if sel.From == nil {
		l.countTable(sel)
		tree.node, tree.rows = oneRow(sel), 1
	}
	for _, table := range sel.From {
		tree.addMember(l.sourceAfter(tree, table, outer), table)
	}
	return tree, &scope{lowerer: l, from: &tree.relation, outer: outer, clause: "WHERE"}
}

// where joins the sources, and keeps the rows for which the conditions hold.
func (s *scope) where(tree *source, conditions []ast.Expr) {
	var last []ast.Expr
	for _, condition := range conditions {
		if contains(condition, isSublink) || contains(condition, isVolatile) {
			last = append(last, condition)
		} else {
			tree.push(newTerm(s, condition))
		}
	}
	s.build(tree)
	for _, condition := range last {
		if !s.keepIfExists(condition) {
			lowered := s.expr(condition)
			s.from.node = s.choose(s.from.node, condition, lowered)
		}
	}
}

func isSublink(e ast.Expr) bool {
	_, ok := e.(*ast.Sublink)
	return ok
}

// source lowers an entry of FROM, but for the joins within it, which wait for the conditions of WHERE.
func (l *lowerer) source(table ast.Table, outer *scope) *source {
	l.countTable(table)
	switch t := table.(type) {
	case *ast.TableName:
		r, name := l.table(t)
		return l.leaf(r, name, t.Alias)
	case *ast.Subquery:
		if t.Lateral {
			panic(unsupported(t, "LATERAL"))
		}
		return l.leaf(l.query(t.Query, outer), "", t.Alias)
	case *ast.TableFunction:
		return l.leaf(l.constants("a function in FROM", outer).tableFunction(t), t.Call.Name, t.Alias)
	}
	return l.join(table.(*ast.Join), outer)
}

// leaf makes a source of a relation, which has the given name unless its alias has another.
func (l *lowerer) leaf(r *relation, name string, alias ast.Alias) *source {
	name = cmp.Or(alias.Name.Folded(), name)
	r.rename(name, alias.Columns)
	l.qualify(r, cmp.Or(ast.Fold(name), "subquery"))
	leaf := &source{relation: *r, fields: fieldSet{}}
	for _, c := range r.columns {
		leaf.fields[c.field] = true
	}
	return leaf
}

func (l *lowerer) join(j *ast.Join, outer *scope) *source {
	left := l.source(j.Left, outer)
	right := l.sourceAfter(left, j.Right, outer)
	leftColumns, rightColumns := left.visible(ast.Name{}), right.visible(ast.Name{})
	joined := &source{}
	if j.Kind == "inner" {
		joined.addMember(left, j)
		joined.addMember(right, j)
	} else {
		joined.outerJoin = &outerJoin{kind: j.Kind, left: left, right: right}
		joined.include(left, j)
		joined.include(right, j)
	}
	on := &scope{lowerer: l, from: &relation{columns: slices.Clone(joined.columns)}, outer: outer, clause: "JOIN conditions"}
	for _, condition := range conjuncts(j.On) {
		if contains(condition, isVolatile) {
			panic(unsupported(condition, "random in the condition of a join"))
		}
		joined.require(newTerm(on, condition))
	}
	var merged []column
	for _, name := range usingNames(j, leftColumns, rightColumns) {
		a, b := usingColumn(leftColumns, name, "left"), usingColumn(rightColumns, name, "right")
		if _, isRepeat := find(merged, name); isRepeat {
			panic(sqlerr.At(name.Pos(), sqlerr.DuplicateName, `column name "%s" appears more than once in USING clause`, a.name))
		}
		joined.require(newTerm(on, &ast.Binary{Op: "=", X: &resolved{a, name.At}, Y: &resolved{b, name.At}, At: name.At}))
		merged = append(merged, l.merge(joined, a, b))
	}
	joined.columns = append(merged, joined.columns...)
	if j.Alias.Name.Text != "" {
		joined.columns = joined.visible(ast.Name{})
		joined.rename(j.Alias.Name.Folded(), j.Alias.Columns)
	}
	return joined
}

// usingNames returns the columns that a join has in USING, or that NATURAL stands for.
func usingNames(j *ast.Join, left, right []column) []ast.Name {
	names := j.Using
	for _, c := range left {
		if j.Natural && slices.Contains(namesOf(right), c.name) {
			names = append(names, ast.Name{Text: c.name, Quoted: true, At: j.At})
		}
	}
	return names
}

func usingColumn(columns []column, name ast.Name, side string) column {
	c, ok := find(columns, name)
	if !ok {
		panic(sqlerr.At(name.Pos(), sqlerr.NoSuchColumn, `column "%s" specified in USING clause does not exist in %s table`, name.Text, side))
	}
	return c
}

// merge returns the one column that USING makes of two, which then need their tables' names.
func (l *lowerer) merge(joined *source, a, b column) column {
	for i, c := range joined.columns {
		if c == a || c == b {
			joined.columns[i].qualifiedOnly = true
		}
	}
	merged := column{name: a.name, field: a.field}
	switch j := joined.outerJoin; {
	case j == nil || j.kind == "left":
	case j.kind == "right":
		merged.field = b.field
	default:
		merged.field = &field{id: syntax.Name{Name: l.taken.fresh(a.name)}}
		j.merges, joined.fields[merged.field] = append(j.merges, merge{merged.field, a.field, b.field}), true
	}
	return merged
}
