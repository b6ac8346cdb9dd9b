package codec

import (
	"math"

	"arrayd/array"
	"arrayd/internal/chunk/kernel"
)

// packedTerms returns the packed integers that stand for the values of a span, and what they are to be
// divided by. It fails unless those are all there is to the values, and a double holds any sum of them exactly.
func (c *Column) packedTerms(span Span) (terms *packed, scale float64, ok bool) {
	const largestBase = 1 << 36
	ints, scale := c.ints, 1.0
	if d, isDecimal := c.floats.(*decimal); isDecimal && !d.hasException(span) {
		ints, scale = d.scaled, d.scale
	}
	terms, ok = ints.(*packed)
	if !ok || c.nulls != nil || !kernel.SumsPackedQuickly(terms.width) {
		return nil, 0, false
	}
	least := int64(-largestBase)
	if c.typ == array.Uint64 {
		least = 0
	}
	return terms, scale, least <= terms.base && terms.base <= largestBase
}

// CanTotal reports whether the cells of a span can be added up while they are still encoded.
func (c *Column) CanTotal(span Span) bool {
	_, _, ok := c.packedTerms(span)
	return ok
}

// Total adds up consecutive runs of cells, of which [Column.CanTotal] holds. The run i is from bounds[i] up to bounds[i+1].
// It takes only the cells that pass the filter, which is nil or one for which [Filter.IsRangeOf] holds. For each run
// it sets the number of those in counts, and their sum in sums. A sum of integers is exact, and one of decimals is rounded only once.
func (c *Column) Total(counts []int64, sums []float64, bounds []int32, filter *Filter) {
	terms, scale, _ := c.packedTerms(Span{int(bounds[0]), int(bounds[len(bounds)-1])})
	low, high := uint64(0), uint64(math.MaxUint64)
	if filter != nil {
		r := filter.ranges[0]
		if r.High < terms.base {
			clear(counts)
			return
		}
		low, high = uint64(max(r.Low, terms.base)-terms.base), uint64(r.High-terms.base)
	}
	for i := range counts {
		above, cells := kernel.SumPacked(terms.bits, int(bounds[i]), int(bounds[i+1]), terms.width, low, high)
		counts[i], sums[i] = int64(cells), float64(int64(above)+terms.base*int64(cells))/scale
	}
}

// IsRangeOf reports whether f keeps the values of the given column that lie in one range.
func (f *Filter) IsRangeOf(c *Column) bool { return f.column == c && len(f.ranges) == 1 }
