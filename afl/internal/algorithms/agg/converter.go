package agg

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// Converter turns numbers into doubles.
type Converter struct{ doubles chunk.Vector }

// Convert returns the first n cells of v as doubles, lent until the next call.
func (c *Converter) Convert(v *chunk.Vector, n int) *chunk.Vector {
	if v.Type.Kind() == array.FloatKind {
		return v
	}
	if v.Const {
		n = 1
	}
	floats := reuse.Resized(c.doubles.Floats, n)
	if v.Type == array.Uint64 {
		for i, value := range v.Ints[:n] {
			floats[i] = float64(uint64(value))
		}
	} else {
		kernel.IntsToFloats(floats, v.Ints, 1)
	}
	c.doubles = chunk.Vector{Type: array.Double, Const: v.Const, Floats: floats, Nulls: v.Nulls}
	return &c.doubles
}
