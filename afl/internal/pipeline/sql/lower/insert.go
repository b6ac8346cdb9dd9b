package lower

import (
	"slices"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/array"
	"arrayd/internal/formats"
	"arrayd/internal/sqlerr"
)

// insert lowers INSERT. Both operators that it may end in match columns by name.
func (l *lowerer) insert(i *ast.Insert) syntax.Node {
	checkPublic(i.Table)
	target := name(i.Table, l.arrayName(i.Table))
	if target.Name == "" {
		panic(l.noSuchRelation(i.Table))
	}
	verb, columns := "insert_rows", l.writable(target)
	if l.binder.Derived.Kind(target.Name) != "" {
		verb = "insert"
	}
	if i.Columns != nil {
		columns = listed(columns, i.Columns)
	}
	r := l.inserted(i, columns)
	items := r.ids()
	for place, to := range columns[:len(items)] {
		r.columns[place].settle(typeName(to))
		items[place] = as(pg(l.assigned(l.ref(i.Query, r.columns[place].field), to)), to.Name)
	}
	return call(i, verb, operator("columns", r.node, items...), target)
}

// writable returns the columns of an array or a stream that a client may give values for.
func (l *lowerer) writable(target *syntax.Name) []plan.Column {
	if l.binder.Derived.Kind(target.Name) == "" {
		shape := plan.Valued(l.bound(target)).Shape()
		return shape.Pick(shape.Shown())
	}
	attrs := slices.Clone(must(l.binder.Derived.Shape(target)).Attrs())
	return slices.DeleteFunc(attrs, func(c plan.Column) bool { return c.Name == catalogue.Arrival })
}

// listed returns the columns that an INSERT names.
func listed(columns []plan.Column, list []ast.Name) (chosen []plan.Column) {
	all := plan.Shape{Columns: columns}
	names := all.Names(plan.Span(0, len(columns)))
	for _, id := range list {
		name := spelling(id, names)
		switch {
		case name == "":
			panic(sqlerr.At(id.Pos(), sqlerr.NoSuchColumn, `column "%s" does not exist`, id.Text).WithHint(sqlerr.Suggest(id.Text, names)))
		case plan.Shape{Columns: chosen}.Index(name) >= 0:
			panic(sqlerr.At(id.Pos(), sqlerr.DuplicateName, `column "%s" specified more than once`, name))
		}
		chosen = append(chosen, columns[all.Index(name)])
	}
	return chosen
}

// inserted lowers the rows of an INSERT. Each of plain VALUES goes straight to its column's type, whatever the other rows have.
func (l *lowerer) inserted(i *ast.Insert, columns []plan.Column) *relation {
	checkWidth := func(width int) {
		switch {
		case width > len(columns):
			panic(sqlerr.At(i.Query.Pos(), sqlerr.Syntax, "INSERT has more expressions than target columns"))
		case width < len(i.Columns):
			panic(sqlerr.At(i.Columns[width].Pos(), sqlerr.Syntax, "INSERT has more target columns than expressions"))
		case i.Columns == nil && width < len(columns) && formats.IsRowDimension(columns[0].Name):
			// PostgreSQL would fill the first columns, but whoever loaded the table never had that column.
			panic(sqlerr.At(i.Query.Pos(), sqlerr.Syntax, "INSERT has fewer expressions than the table has columns, the first of which is %s", columns[0].Name).
				WithHint("Name the columns that the values are for, as in INSERT INTO t (a, b) VALUES. If " + columns[0].Name + " is left out, the rows go after the last."))
		}
	}
	q := i.Query
	values, ok := q.Body.(*ast.Values)
	if !ok || q.With != nil || q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
		r := l.query(q, nil)
		checkWidth(len(r.columns))
		return r
	}
	checkWidth(len(values.Rows[0].Items))
	s := l.constants("VALUES", nil)
	return l.values(values, func(place int, e ast.Expr) syntax.Node {
		if word, ok := e.(*ast.Literal); ok && word.Kind == ast.Default {
			return l.assigned(defaultOf(e, columns[place]), columns[place])
		}
		return l.assigned(s.expr(e), columns[place])
	})
}

// assigned converts a value for a column, to the nearest type that SQL has. The operator then checks that it fits.
func (l *lowerer) assigned(x syntax.Node, to plan.Column) syntax.Node {
	if to.Type == array.Uint64 { // which a bigint might not hold
		return cast(x, "text")
	}
	if to.Type.IsInteger() {
		x = l.asNumeric(x)
	}
	return cast(x, typeName(to))
}

func defaultOf(at ast.Node, c plan.Column) syntax.Node {
	switch {
	case c.Default.Type == 0 || c.Default.Null != 0:
		return null(at)
	case c.Labels != "":
		panic(unsupported(at, "DEFAULT for a column with labels"))
	}
	return &syntax.Literal{Value: c.Default, At: at.Pos()}
}
