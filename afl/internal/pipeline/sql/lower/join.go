package lower

import (
	"cmp"
	"maps"
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// source is a level of FROM: a table, an outer join, or the inner join of any number of members, which may be
// joined in any order. The conditions of WHERE and ON go down to the lowest level that has all their columns,
// and only then does [lowerer.build] make the array. So
//
//	FROM a, b, c WHERE a.k = c.k AND b.j = c.j AND b.v > 0
//
// becomes join_on(join_on(a, c, a.k = c.k), filter(b, b.v > 0), b.j = c.j), which has no cross join.
type source struct {
	// relation has its columns from the start, but a join's node only once it is built.
	relation
	// fields is all that a condition can use, which an alias may hide from the columns.
	fields    fieldSet
	members   []*source
	outerJoin *outerJoin
	// terms is the conditions that cannot go further down.
	terms []term
}

type outerJoin struct {
	kind        string
	left, right *source
	on          []term
	merges      []merge
}

// merge is a column of FULL JOIN ... USING, which has the value of whichever side has a row.
type merge struct{ merged, left, right *field }

type fieldSet map[*field]bool

// term is one of the conditions that AND joins. It is lowered only when its place is built, since a region join renames fields.
type term struct {
	scope *scope
	x     ast.Expr
	uses  []*field
}

func newTerm(s *scope, x ast.Expr) term {
	t := term{scope: s, x: x}
	contains(x, func(e ast.Expr) bool {
		if c, ok := s.columnOf(e); ok {
			t.uses = append(t.uses, c.field)
		}
		return false
	})
	return t
}

// within reports whether the sets together have all the fields that t uses.
func (t term) within(a, b fieldSet) bool {
	return !slices.ContainsFunc(t.uses, func(f *field) bool { return !a[f] && !b[f] })
}

func lowerTerms(terms []term) (conditions []syntax.Node) {
	for _, t := range terms {
		conditions = append(conditions, t.scope.expr(t.x))
	}
	return conditions
}

// include gives a join the columns of one of its sides.
func (s *source) include(side *source, at ast.Node) {
	ours := s.tables()
	for _, table := range side.tables() {
		if slices.Contains(ours, table) {
			panic(sqlerr.At(at.Pos(), sqlerr.DuplicateAlias, `table name "%s" specified more than once`, table))
		}
	}
	if s.fields == nil {
		s.fields = fieldSet{}
	}
	s.columns = append(s.columns, side.columns...)
	maps.Copy(s.fields, side.fields)
}

// addMember adds a side to an inner join. One that is an inner join itself adds its members.
func (s *source) addMember(side *source, at ast.Node) {
	s.include(side, at)
	if side.members == nil {
		s.members = append(s.members, side)
		return
	}
	s.members, s.terms = append(s.members, side.members...), append(s.terms, side.terms...)
}

// require adds a condition of a join's ON.
func (s *source) require(t term) {
	if s.outerJoin == nil {
		s.push(t)
		return
	}
	s.outerJoin.on = append(s.outerJoin.on, t)
}

// push applies a condition to the rows of s. It does not go into a side that an outer join fills with nulls.
func (s *source) push(t term) {
	sides := s.members
	if j := s.outerJoin; j != nil {
		sides = map[string][]*source{"left": {j.left}, "right": {j.right}}[j.kind]
	}
	for _, side := range sides {
		if t.within(side.fields, nil) {
			side.push(t)
			return
		}
	}
	s.terms = append(s.terms, t)
}

// take removes and returns the terms that use only the fields of two sets.
func (s *source) take(a, b fieldSet) (taken []term) {
	s.terms = slices.DeleteFunc(s.terms, func(t term) bool {
		if !t.within(a, b) {
			return false
		}
		taken = append(taken, t)
		return true
	})
	return taken
}

// build makes the array of a source.
func (l *lowerer) build(s *source) {
	switch {
	case s.outerJoin != nil:
		l.buildOuterJoin(s)
	case s.members != nil:
		l.buildInnerJoin(s)
	}
	s.node, s.terms = filter(s.node, lowerTerms(s.terms)...), nil
}

func (l *lowerer) buildOuterJoin(s *source) {
	j := s.outerJoin
	l.build(j.left)
	l.build(j.right)
	join := operator("join_on", j.left.node, j.right.node, all(j.right.node, lowerTerms(j.on)))
	s.node, s.rows = withKeyword(join, "kind", text(join, j.kind)), max(j.left.rows, j.right.rows)
	if j.merges == nil {
		return
	}
	apply, alias := operator("apply", s.node), l.taken.fresh("merged")
	for _, m := range j.merges {
		apply.Args = append(apply.Args, name(join, m.merged.id.Name), pg(call(join, "coalesce", l.ref(join, m.left), l.ref(join, m.right))))
		m.merged.id.Qualifier = alias
	}
	s.node = as(apply, alias)
}

// buildInnerJoin starts with the largest member, which streams past the others, and adds next one that a condition ties
// to those joined so far. A view keeps the order that was written, since it follows the changes of its leftmost array.
func (l *lowerer) buildInnerJoin(s *source) {
	for _, member := range s.members {
		l.build(member)
	}
	if !l.binder.Continuous() {
		slices.SortStableFunc(s.members, func(a, b *source) int { return cmp.Compare(b.rows, a.rows) })
	}
	l.joinRegions(s)
	first, rest := s.members[0], s.members[1:]
	s.node, s.rows = first.node, first.rows
	for joined := maps.Clone(first.fields); len(rest) > 0; {
		i := max(0, slices.IndexFunc(rest, func(member *source) bool {
			return slices.ContainsFunc(s.terms, func(t term) bool { return t.within(joined, member.fields) })
		}))
		next := rest[i]
		s.node = operator("join_on", s.node, next.node, all(next.node, lowerTerms(s.take(joined, next.fields))))
		maps.Copy(joined, next.fields)
		rest = slices.Delete(rest, i, i+1)
	}
}
