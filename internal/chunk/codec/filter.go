package codec

import (
	"math"
	"slices"

	"arrayd/array"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/reuse"
)

// Filter applies a condition to a column, where it can as a test on the integers that stand for
// the values. It is good until the column is opened again.
type Filter struct {
	column *Column
	cond   *where.Condition
	// If ints is set, cond holds where they lie in the ranges, but for nulls and a decimal's exceptions.
	ints   decoder[int64]
	ranges []where.Range[int64]
	sieve  sieve
	// If texts is set, cond is tested on their bytes.
	texts inStretches
}

// Filter prepares a condition, which must be of the column's kind.
func (c *Column) Filter(cond *where.Condition) (f Filter, err error) {
	f = Filter{column: c, cond: cond, ints: c.ints, ranges: cond.Ints}
	if d, ok := c.floats.(*decimal); ok {
		f.ints, f.ranges = d.scaled, d.scaledRange(nil, cond.Floats)
	}
	if d, ok := c.texts.(*dictionary); ok {
		f.ints = d.codes
		f.ranges, err = d.codesOf(cond.Texts)
	}
	f.sieve = newSieve(f.ranges)
	f.texts, _ = c.texts.(inStretches)
	return f, err
}

// Append appends those of the cells, at least one, for which the condition holds.
// To filter in place, cells.Only may lie just past the end of dst.
func (f *Filter) Append(dst []int32, cells Cells) ([]int32, error) {
	c := f.column
	if d, ok := c.floats.(*decimal); f.ints == nil && f.texts == nil || ok && d.hasException(cells.hull()) {
		return f.appendDecoded(dst, cells)
	}
	start := len(dst)
	dst, err := f.appendEncoded(dst, cells)
	if err != nil || c.nulls == nil || len(dst) == start {
		return dst, err
	}
	if c.testedNulls, err = c.readNulls(c.testedNulls, Cells{Only: dst[start:]}); err != nil {
		return nil, err
	}
	if len(c.testedNulls) == 0 {
		return dst, nil
	}
	kept := dst[:start]
	for i, cell := range dst[start:] {
		if c.testedNulls[i] == 0 {
			kept = append(kept, cell)
		}
	}
	return kept, nil
}

// appendEncoded tests the integers or the bytes, and takes no notice of nulls.
func (f *Filter) appendEncoded(dst []int32, cells Cells) ([]int32, error) {
	if f.texts != nil {
		return appendOneOf(dst, f.texts, cells, f.cond.Texts)
	}
	if len(f.ranges) == 0 {
		return dst, nil
	}
	low, high := f.ranges[0].Low, f.ranges[len(f.ranges)-1].High
	simple := len(f.ranges) == 1 && cells.Only == nil
	if p, ok := f.ints.(*packed); ok && simple {
		return p.appendBetween(dst, cells.Span, low, high), nil
	}
	c := f.column
	c.scratch = reuse.Resized(c.scratch, cells.Len())
	if err := decode(f.ints, c.scratch, cells); err != nil {
		return nil, err
	}
	if simple {
		return kernel.AppendInts(dst, c.scratch, low, high, cells.From), nil
	}
	c.matches = kernel.SelectInts(c.matches, c.scratch, low, high)
	for _, i := range c.matches {
		if len(f.ranges) == 1 || f.sieve.holds(f.ranges, c.scratch[i]) {
			dst = append(dst, cells.at(int(i)))
		}
	}
	return dst, nil
}

func (f *Filter) appendDecoded(dst []int32, cells Cells) ([]int32, error) {
	c, values := f.column, &f.column.tested
	if err := c.Read(values, cells, nil); err != nil {
		return nil, err
	}
	if values.Type.Kind() == array.FloatKind && !values.Const && (!f.cond.NaN || !hasNaN(values.Floats)) {
		c.matches = kernel.SelectFloats(c.matches, values.Floats, f.cond.Floats.Low, f.cond.Floats.High)
		for _, i := range c.matches {
			if !values.IsNull(int(i)) {
				dst = append(dst, cells.at(int(i)))
			}
		}
		return dst, nil
	}
	for i := range cells.Len() {
		if holds(f.cond, values.Value(i)) {
			dst = append(dst, cells.at(i))
		}
	}
	return dst, nil
}

// holds reports whether a condition holds for a value.
func holds(c *where.Condition, v array.Value) bool {
	switch {
	case v.Null != 0:
		return false
	case v.Type.Kind() == array.IntKind:
		return contains(c.Ints, v.Int)
	case v.Type.Kind() == array.FloatKind:
		return c.Floats.Low <= v.Float && v.Float <= c.Floats.High || c.NaN && math.IsNaN(v.Float)
	}
	_, found := slices.BinarySearch(c.Texts, v.Text)
	return found
}

// firstReaching returns the index of the first range that ends at or after value.
// It is sort.Search without the calls, which would cost more than the search.
func firstReaching(ranges []where.Range[int64], value int64) int {
	low, high := 0, len(ranges)
	for low < high {
		if middle := (low + high) >> 1; ranges[middle].High < value {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func contains(ranges []where.Range[int64], value int64) bool {
	i := firstReaching(ranges, value)
	return i < len(ranges) && ranges[i].Low <= value
}
