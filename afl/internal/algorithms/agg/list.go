package agg

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
)

// List is some aggregates over one input.
type List []Aggregate

// Results returns the column that each gives.
func (l List) Results() []plan.Column {
	columns := make([]plan.Column, len(l))
	for i, a := range l {
		columns[i] = a.Result
		columns[i].Computed = true
	}
	return columns
}

// Inputs returns the columns that they read.
func (l List) Inputs() []int {
	var columns []int
	for _, a := range l {
		if a.mergedWidth > 0 {
			columns = append(columns, plan.Span(a.Input, a.Input+a.mergedWidth)...)
		} else if a.Input >= 0 {
			columns = append(append(columns, a.Input), a.second...)
		}
	}
	return columns
}

// Ordered reports whether any depends on the order of cells.
func (l List) Ordered() bool {
	return slices.ContainsFunc(l, func(a Aggregate) bool { return a.Ordered })
}

// Commutative reports whether none depends on the order of cells, even in its rounding.
func (l List) Commutative() bool {
	return !slices.ContainsFunc(l, func(a Aggregate) bool { return !a.Commutative })
}

// Simple reports whether all are [Aggregate.Simple].
func (l List) Simple() bool {
	return !slices.ContainsFunc(l, func(a Aggregate) bool { return !a.Simple() })
}

// MergesInPlace reports whether all are simple, and lend the very vectors in which they keep their states. Those may
// be merged by ID into the set that lent them, and each merge then sees the ones before it, as a running total needs.
func (l List) MergesInPlace() bool {
	return l.Simple() && !slices.ContainsFunc(l, func(a Aggregate) bool { return a.encodesState })
}

// Width returns the number of vectors in all their states.
func (l List) Width() int {
	width := 0
	for _, a := range l {
		width += len(a.States)
	}
	return width
}

// Wanted is for a result that has some leading columns and then the aggregates. It returns the
// aggregates that are asked for, and where each column would be if there were no others, or -1.
func (l List) Wanted(asked plan.ColumnSet, leading int) (wanted List, places []int) {
	places = plan.Span(0, leading+len(l))
	for i, a := range l {
		places[leading+i] = -1
		if asked[leading+i] {
			places[leading+i] = leading + len(wanted)
			wanted = append(wanted, a)
		}
	}
	return wanted, places
}

// String returns the calls as explain shows them.
func (l List) String() string {
	labels := make([]string, len(l))
	for i, a := range l {
		labels[i] = a.Label
	}
	return strings.Join(labels, ", ")
}

// Set is an [Accumulator] for each aggregate of a list, all with the same groups.
// Its states are theirs, one after the other.
type Set struct {
	list    List
	members []Accumulator
	groups  int
	totals  totalStates
	pair    [2]chunk.Vector
}

// NewSet returns a set with no groups.
func (l List) NewSet() *Set {
	s := &Set{list: l, members: make([]Accumulator, len(l))}
	for i, a := range l {
		s.members[i] = a.New()
	}
	return s
}

// Len returns the number of groups.
func (s *Set) Len() int { return s.groups }

// Reset forgets all groups and makes that many empty ones.
func (s *Set) Reset(groups int) {
	s.groups = groups
	for _, member := range s.members {
		member.Reset(groups)
	}
}

// Grow adds empty groups until there are at least that many.
func (s *Set) Grow(groups int) {
	if groups <= s.groups {
		return
	}
	s.groups = groups
	for _, member := range s.members {
		member.Grow(groups)
	}
}

// Add takes in the first to.N cells of the input's columns, or if [Set.CountsIn] finds totals there, the first to.N of those.
func (s *Set) Add(to Groups, columns []chunk.Vector) {
	if to.N == 0 {
		return
	}
	counts := s.CountsIn(columns)
	for i, member := range s.members {
		switch a := &s.list[i]; {
		case counts != nil:
			member.Merge(to, s.totals.of(a, columns, counts))
		case a.mergedWidth > 0:
			member.Merge(to, columns[a.Input:a.Input+a.mergedWidth])
		case a.Input < 0:
			member.Add(to, nil)
		case len(a.second) > 0:
			s.pair = [2]chunk.Vector{columns[a.Input], columns[a.second[0]]}
			member.Add(to, s.pair[:])
		default:
			member.Add(to, columns[a.Input:a.Input+1])
		}
	}
}

// Merge takes in the first to.N states.
func (s *Set) Merge(to Groups, states []chunk.Vector) {
	if to.N == 0 {
		return
	}
	for i, member := range s.members {
		width := len(s.list[i].States)
		member.Merge(to, states[:width])
		states = states[width:]
	}
}

// States sets the first [List.Width] of dst to the states, lent until the set next changes.
func (s *Set) States(dst []chunk.Vector) {
	for i, member := range s.members {
		width := len(s.list[i].States)
		member.States(dst[:width])
		dst = dst[width:]
	}
}

// Finish sets dst[i] to the results of aggregate i, lent until the set next changes.
// It fails if a result does not fit its type.
func (s *Set) Finish(dst []chunk.Vector) error {
	for i, member := range s.members {
		dst[i] = member.Finish()
		if checked, ok := member.(fallible); ok && checked.finishError() != nil {
			return checked.finishError()
		}
	}
	return nil
}

// fallible is an accumulator that may find no result.
type fallible interface {
	// finishError says why the latest results must not be used, or is nil.
	finishError() error
}

// Bytes estimates the memory that the states take.
func (s *Set) Bytes() int {
	bytes := 0
	for _, member := range s.members {
		bytes += member.Bytes()
	}
	return bytes
}
