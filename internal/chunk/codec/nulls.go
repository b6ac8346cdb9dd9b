package codec

import (
	"bytes"
	"slices"

	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// Nulls are stored as a column of integers beside the values: 0, or 1 plus the missing code.

// CountNulls returns the number of nulls in a vector's Nulls.
func CountNulls(nulls []uint8) int { return len(nulls) - bytes.Count(nulls, []byte{0}) }

func (e *Encoder) appendNulls(dst []byte, nulls []uint8) []byte {
	e.converted = reuse.Resized(e.converted, len(nulls))
	for i, null := range nulls {
		e.converted[i] = int64(null)
	}
	return e.appendInts(dst, e.converted)
}

// hideNulls returns the values with a neighbour's in the place of each null, which widens no
// frame and breaks no run. If there are nulls, the result is in scratch.
func hideNulls[T kernel.Number](scratch *[]T, values []T, nulls []uint8) []T {
	if nulls == nil {
		return values
	}
	*scratch = reuse.Resized(*scratch, len(values))
	hidden, last := *scratch, values[max(slices.Index(nulls, 0), 0)]
	for i, value := range values {
		if nulls[i] == 0 {
			last = value
		}
		hidden[i] = last
	}
	return hidden
}

// readNulls returns the cells' nulls in dst's memory, or an empty slice if none is null.
func (c *Column) readNulls(dst []uint8, cells Cells) ([]uint8, error) {
	c.scratch = reuse.Resized(c.scratch, cells.Len())
	if err := decode(c.nulls, c.scratch, cells); err != nil {
		return nil, err
	}
	least, greatest := kernel.MinMaxInts(c.scratch)
	if least < 0 || greatest > mostNull {
		return nil, Corrupt("a missing code is out of range")
	}
	if greatest == 0 {
		return dst[:0], nil
	}
	dst = reuse.Resized(dst, len(c.scratch))
	for i, null := range c.scratch {
		dst[i] = uint8(null)
	}
	return dst, nil
}

// clearNulls puts zero in the place of each null, as vectors have it.
func clearNulls[T any](values []T, nulls []uint8) {
	var zero T
	for i, null := range nulls[:min(len(nulls), len(values))] {
		if null != 0 {
			values[i] = zero
		}
	}
}
