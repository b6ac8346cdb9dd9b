package lower

import (
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/internal/sqlerr"
)

// commonTable is a query of WITH, with the names that were in scope where it was written.
type commonTable struct {
	*ast.CommonTable
	outer *scope
	// earlier is the next one to look in.
	earlier *commonTable
	used    bool
}

// declare brings the queries of a WITH into scope.
func (l *lowerer) declare(q *ast.Query, outer *scope) {
	if q.Recursive {
		panic(unsupported(q, "WITH RECURSIVE"))
	}
	for i, table := range q.With {
		name := table.Name.Folded()
		if slices.ContainsFunc(q.With[:i], func(other *ast.CommonTable) bool { return other.Name.Folded() == name }) {
			panic(sqlerr.At(table.Name.Pos(), sqlerr.DuplicateAlias, `WITH query name "%s" specified more than once`, name))
		}
		l.countTable(table.Name)
		l.with = &commonTable{CommonTable: table, outer: outer, earlier: l.with}
	}
}

// commonTable lowers a use of the query that WITH has given a name, or returns nil if there is none.
func (l *lowerer) commonTable(name ast.Name) *relation {
	table := l.with
	for table != nil && table.Name.Folded() != name.Folded() {
		table = table.earlier
	}
	if table == nil {
		return nil
	}
	defer func(with *commonTable) { l.with = with }(l.with)
	l.with = table.earlier
	volatiles := l.volatiles
	r := l.query(table.Query, table.outer)
	if table.used && l.volatiles > volatiles { // each use would draw other numbers
		panic(unsupported(name, "a second use of a query of WITH that calls random"))
	}
	table.used = true
	r.rename("", table.Columns)
	return r
}
