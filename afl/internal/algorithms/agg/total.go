package agg

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/reuse"
)

// NeedOnlySums reports whether the aggregates need nothing but the sum and the number of the values in each group.
func (l List) NeedOnlySums() bool {
	return !slices.ContainsFunc(l, func(a Aggregate) bool { return !a.needsOnlyTotal() })
}

func (a *Aggregate) needsOnlyTotal() bool {
	switch {
	case a.Input < 0:
		return true
	case a.mergedWidth > 0 || a.joinsTexts:
		return false
	case a.function == "avg":
		return a.States[0] == array.Double // as it is not in a linear mean
	}
	return a.function == "sum" || a.function == "strict_sum" || a.function == "count"
}

// CountsIn returns the number of cells in each run if the input's columns hold totals of runs, as
// [plan.WithShortcuts] allows, and otherwise nil.
func (s *Set) CountsIn(columns []chunk.Vector) []int64 {
	for i := range s.list {
		if a := &s.list[i]; a.Input >= 0 && a.mergedWidth == 0 && block.IsShortcut(&columns[a.Input]) {
			return columns[a.Input].Ints
		}
	}
	return nil
}

// totalStates is the memory for the states that stand for runs of cells, made from their totals.
type totalStates struct {
	vectors  [2]chunk.Vector
	integers []int64
}

// of returns a's states for the totals in the input's columns. They are lent until the next call.
func (s *totalStates) of(a *Aggregate, columns []chunk.Vector, counts []int64) []chunk.Vector {
	s.vectors[1] = vectorOf(array.Uint64, counts)
	if a.Input < 0 || a.function == "count" {
		return s.vectors[1:]
	}
	sums := columns[a.Input].Floats
	if a.States[0] == array.Double {
		s.vectors[0] = vectorOf(array.Double, sums) // a mean of integers has no remainder, since their sums are exact
	} else {
		s.integers = reuse.Resized(s.integers, len(sums))
		for i, sum := range sums {
			s.integers[i] = int64(sum)
		}
		s.vectors[0] = vectorOf(a.States[0], s.integers)
	}
	return s.vectors[:]
}
