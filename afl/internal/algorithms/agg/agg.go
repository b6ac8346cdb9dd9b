// Package agg holds the aggregate functions.
//
// [Bind] turns a call such as sum(v) as total into an [Aggregate]. Its [Accumulator] keeps
// the running state of many groups, numbered from 0, and takes a vector of cells at a time.
// Work is partial, merge, finish: any accumulator's states can be merged into any other's
// of the same aggregate. States are ordinary vectors with a cell for each group, so they
// are sorted, spilled, stored and sent like any other columns.
//
// An Aggregate never changes, and goroutines share it. An Accumulator belongs to one.
package agg

import (
	"bytes"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// Aggregate is a function applied to one or two columns of an input.
type Aggregate struct {
	// Label is the call as explain shows it.
	Label  string
	Result plan.Column
	// Input is the column that it reads, the first if there are two, or -1 for count(*).
	Input int
	// States is the type of each vector of the state.
	States []array.Type
	// Ordered means that the result depends on the order of cells and of merges, which
	// must then be row-major.
	Ordered bool
	// Positional is Ordered for an aggregate whose point is where cells stand in that order, such as first or collapse.
	Positional bool
	// Commutative means that the result is the same to the bit in any order of cells and of merges.
	Commutative bool
	// New returns an accumulator with no groups.
	New func() Accumulator

	// second is the other column of an aggregate that reads two, and is otherwise empty.
	second []int
	// pick is set for an aggregate whose result is the value of one of the cells, chosen by its place or its key.
	pick pickRule
	// summary is set for an aggregate whose state is a tally of values.
	summary *summary
	// encodesState means that the state is a tally's, which is lent as an encoded copy. Unlike summary, it stays
	// set in the aggregates that give or merge such states.
	encodesState bool
	// fromIndex is set for an aggregate that may need only the index entry of a stored block.
	fromIndex indexRule
	// function is the name of the function that it applies, if any.
	function string
	// mergedWidth, unless 0, means that its input is states, in so many columns from Input on.
	mergedWidth int
	// joinsTexts marks collapse and the sum of strings.
	joinsTexts bool
	// hasRemainder means that the state begins with a sum and ends with what that has lost by rounding.
	hasRemainder bool
}

// Simple reports whether a state can be made for every cell, and merges in any order. The other
// aggregates are [Aggregate.Ordered], or keep a tally of the values that they are given.
func (a Aggregate) Simple() bool { return a.summary == nil && !a.Ordered }

// Groups says to which group each of N cells goes.
type Groups struct {
	N int
	// IDs, if not nil, has the group of each cell, and cells are taken one after the other.
	IDs []int32
	// Otherwise cell i goes to group First+i if Consecutive is set, and to First if not.
	First       int
	Consecutive bool
}

// One sends n cells to one group.
func One(group, n int) Groups { return Groups{N: n, First: group} }

// Each sends n cells to the groups from first on, one to each.
func Each(first, n int) Groups { return Groups{N: n, First: first, Consecutive: true} }

// ByID sends cell i to group ids[i].
func ByID(ids []int32) Groups { return Groups{N: len(ids), IDs: ids} }

// of returns the group of cell i.
func (g *Groups) of(i int) int {
	switch {
	case g.IDs != nil:
		return int(g.IDs[i])
	case g.Consecutive:
		return g.First + i
	}
	return g.First
}

func (g *Groups) isOne() bool { return g.IDs == nil && !g.Consecutive }

// Accumulator is the state of one aggregate for each of some groups.
// It keeps no vector that it is given.
type Accumulator interface {
	// Reset forgets all groups and makes that many empty ones.
	Reset(groups int)
	// Grow adds empty groups until there are that many.
	Grow(groups int)
	// Add takes in the first to.N cells of the columns that the aggregate reads, of which count(*) has none.
	Add(to Groups, inputs []chunk.Vector)
	// Merge takes in the first to.N states, as cells that come after those it has seen.
	Merge(to Groups, states []chunk.Vector)
	// States sets dst to the groups' states. It lends them until the accumulator next changes.
	States(dst []chunk.Vector)
	// Finish returns the groups' results, lent likewise. More cells may be added afterwards.
	Finish() chunk.Vector
	// Bytes estimates the memory that the states take.
	Bytes() int
}

// scalar is the Go types that hold values.
type scalar interface{ int64 | float64 | string }

// valuesOf returns the slice of v that holds Ts.
func valuesOf[T scalar](v *chunk.Vector) []T { return *fieldOf[T](v) }

func fieldOf[T scalar](v *chunk.Vector) *[]T {
	if field, ok := any(&v.Ints).(*[]T); ok {
		return field
	}
	if field, ok := any(&v.Floats).(*[]T); ok {
		return field
	}
	return any(&v.Texts).(*[]T)
}

// vectorOf returns a vector that shares values.
func vectorOf[T scalar](t array.Type, values []T) (v chunk.Vector) {
	v.Type = t
	*fieldOf[T](&v) = values
	return v
}

// grown returns s extended to length n with zeros.
func grown[T any](s []T, n int) []T { return append(s, make([]T, n-len(s))...) }

// nullsWhere returns a null for each count below least, in the memory of nulls. It is empty if
// there is no such count.
func nullsWhere(nulls []uint8, counts []int64, least int64) []uint8 {
	if fewest, _ := kernel.MinMaxInts(counts); fewest >= least {
		return nulls[:0]
	}
	nulls = reuse.Resized(nulls, len(counts))
	clear(nulls)
	for g, count := range counts {
		if count < least {
			nulls[g] = 1
		}
	}
	return nulls
}

// withoutUnusedNulls returns v, but with no Nulls if none of its cells is null.
func withoutUnusedNulls(v chunk.Vector) chunk.Vector {
	if bytes.Count(v.Nulls, []byte{0}) == len(v.Nulls) {
		v.Nulls = nil
	}
	return v
}

// zeroNulls gives each null's place the zero that a vector must have there.
func zeroNulls[T scalar](values []T, nulls []uint8) {
	var zero T
	for i, null := range nulls {
		if null != 0 {
			values[i] = zero
		}
	}
}
