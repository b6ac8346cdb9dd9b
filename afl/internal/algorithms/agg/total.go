package agg

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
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

// totalState is the memory for the state that stands for some cells, made from their total.
type totalState struct {
	vectors [2]chunk.Vector
	sum     [1]float64
	count   [1]int64
}

// of returns a's state for n values, given a vector with no type that holds their sum. It is lent until the next call.
func (s *totalState) of(a *Aggregate, total *chunk.Vector, n int) []chunk.Vector {
	s.count[0] = int64(n)
	s.vectors[0], s.vectors[1] = *total, vectorOf(array.Uint64, s.count[:])
	s.vectors[0].Type = a.States[0]
	switch {
	case a.function == "count":
		return s.vectors[1:]
	case a.function == "avg" && len(total.Ints) > 0:
		s.sum[0] = float64(total.Ints[0]) // which is exact, so there is no remainder
		s.vectors[0] = vectorOf(array.Double, s.sum[:])
	}
	return s.vectors[:]
}
