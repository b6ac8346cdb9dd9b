package lower

import (
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/internal/sqlerr"
)

// scope is what an expression can see and use.
type scope struct {
	*lowerer
	// from is the relation whose columns the expression reads.
	from *relation
	// outer is the scope in which the query stands as an expression, or nil.
	outer *scope
	// clause names the place in messages, as in "WHERE".
	clause string
	// groups is set where rows have been grouped, and windows where window functions may stand.
	groups  *grouping
	windows *windowing
	// seesOuter is set in a correlated subquery, and totals in the select list of one that aggregates its rows.
	seesOuter bool
	totals    *correlation
}

// in returns the scope of a clause that reads the same rows, one at a time.
func (s *scope) in(clause string) *scope {
	return &scope{lowerer: s.lowerer, from: s.from, outer: s.outer, clause: clause, seesOuter: s.seesOuter}
}

// constants returns the scope of a clause that reads no rows.
func (l *lowerer) constants(clause string, outer *scope) *scope {
	return &scope{lowerer: l, from: &relation{}, outer: outer, clause: clause}
}

// resolved is an expression for a column that needs no looking up, as those of * and USING do not.
type resolved struct {
	column
	ast.At
}

// visible returns the columns of the named table, or with no name those that need none.
func (r *relation) visible(table ast.Name) []column {
	if table.Text == "" {
		return slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return c.qualifiedOnly })
	}
	name := spelling(table, r.tables())
	return slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return name == "" || c.table != name })
}

// tables returns the names of the tables that r has columns of.
func (r *relation) tables() (tables []string) {
	for _, c := range r.columns {
		if c.table != "" && !slices.Contains(tables, c.table) {
			tables = append(tables, c.table)
		}
	}
	return tables
}

func namesOf(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// find returns the one column that has a name.
func find(columns []column, id ast.Name) (found column, ok bool) {
	name := spelling(id, namesOf(columns))
	for _, c := range columns {
		if c.name != name {
			continue
		}
		if ok {
			panic(sqlerr.At(id.Pos(), sqlerr.Ambiguous, `column reference "%s" is ambiguous`, name))
		}
		found, ok = c, true
	}
	return found, ok
}

// lookUp returns the column that a reference means, and the scope whose rows have it, which is nil if none does.
func (s *scope) lookUp(ref *ast.Column) (column, *scope) {
	for ; s != nil; s = s.outer {
		columns := s.from.visible(ref.Table)
		if c, ok := find(columns, ref.Name); ok {
			return c, s
		}
		if ref.Table.Text != "" && len(columns) > 0 { // the table hides any outer one of its name
			break
		}
	}
	return column{}, nil
}

// columnOf returns the column of s's own rows that an expression is, if it is just that.
func (s *scope) columnOf(e ast.Expr) (column, bool) {
	switch e := e.(type) {
	case *resolved:
		return e.column, true
	case *ast.Column:
		c, owner := s.lookUp(e)
		return c, owner == s
	}
	return column{}, false
}

// notFound returns the error for a reference to no column of s's own rows.
func (s *scope) notFound(ref *ast.Column) *sqlerr.Error {
	if _, owner := s.lookUp(ref); owner != nil {
		return unsupported(ref, "a column of an outer query in this place").WithHint("Write it as a join.")
	}
	columns := s.from.visible(ref.Table)
	if ref.Table.Text != "" && len(columns) == 0 {
		return s.noSuchTable(ref.Table)
	}
	if len(s.from.visible(ref.Name)) > 0 {
		return unsupported(ref, "a whole row as a value")
	}
	return sqlerr.At(ref.Pos(), sqlerr.NoSuchColumn, `column "%s" does not exist`, ref.Name.Text).WithHint(sqlerr.Suggest(ref.Name.Text, namesOf(columns)))
}

func (s *scope) noSuchTable(table ast.Name) *sqlerr.Error {
	return sqlerr.At(table.Pos(), sqlerr.NoSuchArray, `missing FROM-clause entry for table "%s"`, table.Text).WithHint(sqlerr.Suggest(table.Text, s.from.tables()))
}
