package lower

import (
	"slices"
	"strconv"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/internal/sqlerr"
)

// output is a column that a SELECT computes: an item of its list, or one that only ORDER BY or DISTINCT ON needs.
type output struct {
	x    ast.Expr
	name string
}

// selectList is the outputs of a SELECT, of which the first so many are those of its list.
type selectList struct {
	*scope
	outputs []output
	listed  int
}

func (s *scope) selectList(items []ast.Item) *selectList {
	list := &selectList{scope: s}
	for _, item := range items {
		star, ok := item.X.(*ast.Star)
		if !ok {
			list.outputs = append(list.outputs, output{item.X, s.itemName(item)})
			continue
		}
		for _, c := range s.expand(star) {
			s.countTerm(star)
			list.outputs = append(list.outputs, output{&resolved{c, star.At}, c.name})
		}
	}
	list.listed = len(list.outputs)
	return list
}

// expand returns the columns that * or table.* stands for.
func (s *scope) expand(star *ast.Star) []column {
	columns := s.from.visible(star.Table)
	switch {
	case len(columns) > 0:
		return columns
	case star.Table.Text != "":
		panic(s.noSuchTable(star.Table))
	}
	panic(sqlerr.At(star.Pos(), sqlerr.Syntax, "SELECT * with no tables specified is not valid"))
}

// place returns which output an expression of ORDER BY or DISTINCT ON means, and adds one if need be.
func (list *selectList) place(e ast.Expr, clause string) int {
	if i, ok := list.item(e, clause); ok {
		return i
	}
	i := slices.IndexFunc(list.outputs, func(out output) bool { return list.same(out.x, e) })
	if i < 0 {
		i, list.outputs = len(list.outputs), append(list.outputs, output{e, "key"})
	}
	return i
}

// item returns the item of the list that an expression is the number or the name of, if it is either.
func (list *selectList) item(e ast.Expr, clause string) (place int, ok bool) {
	switch e := e.(type) {
	case *ast.Literal:
		return list.numbered(e, clause), true
	case *ast.Column:
		if e.Table.Text == "" {
			return list.named(e.Name, clause)
		}
	}
	return 0, false
}

func (list *selectList) numbered(e *ast.Literal, clause string) int {
	if e.Kind != ast.Integer {
		panic(sqlerr.At(e.Pos(), sqlerr.Syntax, "non-integer constant in %s", clause))
	}
	n, err := strconv.Atoi(e.Text)
	if err != nil || n < 1 || n > list.listed {
		panic(sqlerr.At(e.Pos(), sqlerr.BadColumnReference, "%s position %s is not in select list", clause, e.Text))
	}
	return n - 1
}

func (list *selectList) named(id ast.Name, clause string) (place int, ok bool) {
	names := make([]string, list.listed)
	for i := range names {
		names[i] = list.outputs[i].name
	}
	name := spelling(id, names)
	place = slices.Index(names, name)
	for i := place + 1; place >= 0 && i < len(names); i++ {
		if names[i] == name && !list.same(list.outputs[place].x, list.outputs[i].x) {
			panic(sqlerr.At(id.Pos(), sqlerr.Ambiguous, `%s "%s" is ambiguous`, clause, name))
		}
	}
	return place, place >= 0
}
