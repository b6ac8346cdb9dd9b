package chunk

import (
	"slices"

	"arrayd/array"
	"arrayd/internal/reuse"
)

// Reset makes v a vector of n values of type t, none null, for the caller to set.
func (v *Vector) Reset(t array.Type, n int) {
	v.Type, v.Const = t, false
	v.Ints, v.Floats, v.Texts, v.Nulls = v.Ints[:0], v.Floats[:0], v.Texts[:0], v.Nulls[:0]
	switch t.Kind() {
	case array.IntKind:
		v.Ints = reuse.Resized(v.Ints, n)
	case array.FloatKind:
		v.Floats = reuse.Resized(v.Floats, n)
	case array.TextKind:
		v.Texts = reuse.Resized(v.Texts, n)
	}
}

// SetConst makes v the given value in every cell.
func (v *Vector) SetConst(value array.Value) {
	v.Reset(value.Type, 0)
	v.AppendValue(value)
	v.Const = true
}

// SetNull makes cell i null with the given missing code.
func (v *Vector) SetNull(i int, code uint8) {
	v.padNulls(v.stored())
	v.Nulls[i] = code + 1
	switch v.Type.Kind() {
	case array.IntKind:
		v.Ints[i] = 0
	case array.FloatKind:
		v.Floats[i] = 0
	case array.TextKind:
		v.Texts[i] = ""
	}
}

// padNulls extends Nulls to n entries, the new ones not null.
func (v *Vector) padNulls(n int) { v.Nulls = append(v.Nulls, make([]uint8, n-len(v.Nulls))...) }

// AppendValue adds a value of v's type to v, which must not be constant.
func (v *Vector) AppendValue(value array.Value) {
	if value.Null != 0 || len(v.Nulls) > 0 {
		v.padNulls(v.stored())
		v.Nulls = append(v.Nulls, value.Null)
	}
	switch v.Type.Kind() {
	case array.IntKind:
		v.Ints = append(v.Ints, value.Int)
	case array.FloatKind:
		v.Floats = append(v.Floats, value.Float)
	case array.TextKind:
		v.Texts = append(v.Texts, value.Text)
	}
}

// Append adds cells from to to-1 of src to v, which must not be constant.
// An empty v takes src's type.
func (v *Vector) Append(src *Vector, from, to int) {
	if src.Type == 0 {
		return
	}
	v.Type = src.Type
	if from == to {
		return
	}
	switch {
	case len(src.Nulls) > 0:
		v.padNulls(v.stored())
		v.Nulls = appendCells(v.Nulls, src.Nulls, src.Const, from, to)
	case len(v.Nulls) > 0:
		v.padNulls(v.stored() + to - from)
	}
	switch v.Type.Kind() {
	case array.IntKind:
		v.Ints = appendCells(v.Ints, src.Ints, src.Const, from, to)
	case array.FloatKind:
		v.Floats = appendCells(v.Floats, src.Floats, src.Const, from, to)
	case array.TextKind:
		v.Texts = appendCells(v.Texts, src.Texts, src.Const, from, to)
	}
}

func appendCells[T any](dst, src []T, constant bool, from, to int) []T {
	if !constant {
		return append(dst, src[from:to]...)
	}
	start := len(dst)
	dst = slices.Grow(dst, to-from)[:start+to-from]
	added := dst[start:]
	added[0] = src[0]
	for done := 1; done < len(added); done *= 2 {
		copy(added[done:], added[:done])
	}
	return dst
}

// Flat returns v with a value for each of its n cells: v itself, or, if v is constant,
// scratch filled with its value.
func (v *Vector) Flat(n int, scratch *Vector) *Vector {
	if !v.Const {
		return v
	}
	scratch.Reset(v.Type, 0)
	scratch.Append(v, 0, n)
	return scratch
}

// Gather makes v the cells of src at the given indexes. A constant stays constant.
func (v *Vector) Gather(src *Vector, indexes []int32) {
	switch {
	case src.Type == 0:
		v.Reset(0, 0)
		return
	case src.Const:
		v.SetConst(src.Value(0))
		return
	}
	v.Reset(src.Type, len(indexes))
	switch v.Type.Kind() {
	case array.IntKind:
		gather(v.Ints, src.Ints, indexes)
	case array.FloatKind:
		gather(v.Floats, src.Floats, indexes)
	case array.TextKind:
		gather(v.Texts, src.Texts, indexes)
	}
	if len(src.Nulls) > 0 {
		v.Nulls = reuse.Resized(v.Nulls, len(indexes))
		gather(v.Nulls, src.Nulls, indexes)
	}
}

func gather[T any](dst, src []T, indexes []int32) {
	dst = dst[:len(indexes)]
	for i, at := range indexes {
		dst[i] = src[at]
	}
}
