package expr

import (
	"cmp"
	"math"
	"slices"

	"arrayd/array"
	"arrayd/internal/chunk/where"
)

// ranges is a set of integers, as in [where.Condition].
type ranges = []where.Range[int64]

func complement(set ranges) (gaps ranges) {
	low := int64(math.MinInt64)
	for _, r := range set {
		if r.Low > low {
			gaps = append(gaps, where.Range[int64]{Low: low, High: r.Low - 1})
		}
		if r.High == math.MaxInt64 {
			return gaps
		}
		low = r.High + 1
	}
	return append(gaps, where.Range[int64]{Low: low, High: math.MaxInt64})
}

// mergeRanges sorts ranges in place and joins those that touch.
func mergeRanges(all ranges) (set ranges) {
	slices.SortFunc(all, func(a, b where.Range[int64]) int { return cmp.Compare(a.Low, b.Low) })
	for _, r := range all {
		if last := len(set) - 1; last >= 0 && (r.Low <= set[last].High || r.Low-1 == set[last].High) {
			set[last].High = max(set[last].High, r.High)
		} else {
			set = append(set, r)
		}
	}
	return set
}

// union joins conditions on one column, except on reals, where a condition has only one range.
func union(parts []where.Condition) (where.Condition, bool) {
	c := where.Condition{Column: parts[0].Column, Type: parts[0].Type}
	for _, part := range parts {
		c.Ints, c.Texts = append(c.Ints, part.Ints...), append(c.Texts, part.Texts...)
	}
	slices.Sort(c.Texts)
	c.Ints, c.Texts = mergeRanges(c.Ints), slices.Compact(c.Texts)
	return c, c.Type.Kind() != array.FloatKind
}

// intersection returns the condition that all the parts, which are on one column, hold.
func intersection(parts []where.Condition) where.Condition {
	c := parts[0]
	switch c.Type.Kind() {
	case array.IntKind:
		var excluded ranges
		for _, part := range parts {
			excluded = append(excluded, complement(part.Ints)...)
		}
		c.Ints = complement(mergeRanges(excluded))
	case array.FloatKind:
		for _, part := range parts {
			c.Floats.Low, c.Floats.High = max(c.Floats.Low, part.Floats.Low), min(c.Floats.High, part.Floats.High)
			c.NaN = c.NaN && part.NaN
		}
	case array.TextKind:
		c.Texts = slices.Clone(c.Texts)
		for _, part := range parts {
			c.Texts = slices.DeleteFunc(c.Texts, func(text string) bool {
				_, found := slices.BinarySearch(part.Texts, text)
				return !found
			})
		}
	}
	return c
}
