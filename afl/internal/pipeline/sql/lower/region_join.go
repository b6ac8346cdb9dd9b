package lower

import (
	"maps"
	"slices"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/genome/region"
)

// joinRegions finds the pairs of members that are regions and that s joins by
//
//	a.chr = b.chr AND a.left < b.right AND b.left < a.right
//
// and puts a region_join in the place of each pair and its three terms.
func (l *lowerer) joinRegions(s *source) {
	for i := 0; i < len(s.members); i++ {
		for j := i + 1; j < len(s.members) && s.members[i].regions != nil; j++ {
			if a, b := s.members[i], s.members[j]; b.regions != nil && *a.regions == *b.regions && s.takeOverlap(a, b) {
				l.regionJoin(a, b)
				a.node = filter(a.node, lowerTerms(s.take(a.fields, nil))...)
				s.members = slices.Delete(s.members, j, j+1)
			}
		}
	}
}

// takeOverlap removes the terms which say that the regions of two members overlap, if s has all three.
func (s *source) takeOverlap(a, b *source) bool {
	overlap := []func(term) bool{
		compares(a.columns[region.Chr], "=", b.columns[region.Chr]),
		compares(a.columns[region.Left], "<", b.columns[region.Right]),
		compares(b.columns[region.Left], "<", a.columns[region.Right]),
	}
	if slices.ContainsFunc(overlap, func(test func(term) bool) bool { return !slices.ContainsFunc(s.terms, test) }) {
		return false
	}
	for _, test := range overlap {
		s.terms = slices.DeleteFunc(s.terms, test)
	}
	return true
}

// compares returns a test of whether a term is x op y, written either way round.
func compares(x column, op string, y column) func(term) bool {
	mirrored := map[string]string{"=": "=", "<": ">"}[op]
	return func(t term) bool {
		e, ok := t.x.(*ast.Binary)
		if !ok {
			return false
		}
		first, isFirst := t.scope.columnOf(e.X)
		second, isSecond := t.scope.columnOf(e.Y)
		return isFirst && isSecond && (e.Op == op && first.field == x.field && second.field == y.field ||
			e.Op == mirrored && first.field == y.field && second.field == x.field)
	}
}

// regionJoin makes a the join of both members, and gives their fields the names that they have in it.
func (l *lowerer) regionJoin(a, b *source) {
	// The operator numbers x afresh and leaves out the partner's, so each goes through as a last attribute.
	// That hides the order of the regions from the operator, so it is done only for an x that is used.
	withX := func(s *source) syntax.Node {
		return operator("apply", s.node, name(s.node, l.taken.fresh("x")), l.ref(s.node, s.columns[region.X].field))
	}
	join := operator("region_join", withX(a), withX(b))
	shape, alias := l.bound(join).Shape(), l.taken.fresh("overlap")
	inResult := slices.Concat(
		a.columns[:region.X], []column{{}}, a.columns[region.Rank:], a.columns[region.X:region.Rank],
		b.columns[:region.Chr], b.columns[region.Left:region.X], b.columns[region.Rank:], b.columns[region.X:region.Rank],
	)
	for i, c := range shape.Columns {
		l.taken.add(c.Name)
		if i < len(inResult) && i != region.X {
			inResult[i].id = syntax.Name{Qualifier: alias, Name: c.Name}
		}
	}
	for i, side := range []*source{a, b} {
		carryingX := join.Args[i]
		join.Args[i], side.columns[region.X].supply = side.node, func() { join.Args[i] = carryingX }
	}
	b.columns[region.Chr].id = a.columns[region.Chr].id
	a.node, a.regions = as(join, alias), nil
	maps.Copy(a.fields, b.fields)
}
