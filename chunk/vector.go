// Package chunk holds cells in memory, column by column.
//
// A [Vector] is one column and a [Batch] is some cells of an array. Copying either by
// assignment shares its memory. A batch that is handed over is lent: the receiver reads
// it, changes nothing, and clones what it wants to keep. The methods that fill a vector
// reuse its memory, so call them only on a vector of your own.
//
// How cells are encoded, tested and computed on is in the packages under internal/chunk.
package chunk

import (
	"cmp"
	"slices"
	"strings"

	"arrayd/array"
)

// Vector is a column of values of one type. Only the slice that Type.Kind names is in use.
type Vector struct {
	// Type is zero for a column that was left out because nobody reads it.
	Type array.Type
	// Const means that one value, at index 0, stands for every cell.
	Const  bool
	Ints   []int64
	Floats []float64
	Texts  []string
	// Nulls is empty, or has an entry for each value, as in [array.Value].
	// A null's place in the other slices holds zero.
	Nulls []uint8
}

// index returns where cell i's value is.
func (v *Vector) index(i int) int {
	if v.Const {
		return 0
	}
	return i
}

// Int returns cell i of a vector of [array.IntKind].
func (v *Vector) Int(i int) int64 { return v.Ints[v.index(i)] }

// Float returns cell i of a vector of [array.FloatKind].
func (v *Vector) Float(i int) float64 { return v.Floats[v.index(i)] }

// Text returns cell i of a vector of [array.TextKind].
func (v *Vector) Text(i int) string { return v.Texts[v.index(i)] }

// IsNull reports whether cell i is null.
func (v *Vector) IsNull(i int) bool { return v.null(i) != 0 }

func (v *Vector) null(i int) uint8 {
	if len(v.Nulls) == 0 {
		return 0
	}
	return v.Nulls[v.index(i)]
}

// Value returns cell i.
func (v *Vector) Value(i int) array.Value {
	value := array.Value{Type: v.Type, Null: v.null(i)}
	switch v.Type.Kind() {
	case array.IntKind:
		value.Int = v.Int(i)
	case array.FloatKind:
		value.Float = v.Float(i)
	case array.TextKind:
		value.Text = v.Text(i)
	}
	return value
}

// Compare orders cell i of v and cell j of w as [array.Value.Compare] does.
func (v *Vector) Compare(i int, w *Vector, j int) int {
	if a, b := v.null(i), w.null(j); a|b != 0 {
		return cmp.Compare(a-1, b-1)
	}
	switch {
	case v.Type == array.Uint64:
		return cmp.Compare(uint64(v.Int(i)), uint64(w.Int(j)))
	case v.Type.Kind() == array.FloatKind:
		return cmp.Compare(v.Float(i), w.Float(j))
	case v.Type.Kind() == array.TextKind:
		return strings.Compare(v.Text(i), w.Text(j))
	default:
		return cmp.Compare(v.Int(i), w.Int(j))
	}
}

// stored returns how many values v holds, which is 1 for a constant.
func (v *Vector) stored() int { return len(v.Ints) + len(v.Floats) + len(v.Texts) }

// Slice returns cells from to to-1, sharing v's memory.
func (v *Vector) Slice(from, to int) Vector {
	part := *v
	part.narrow(from, to)
	return part
}

// narrow leaves v with only cells from to to-1.
func (v *Vector) narrow(from, to int) {
	if v.Const || v.Type == 0 {
		return
	}
	switch v.Type.Kind() {
	case array.IntKind:
		v.Ints = v.Ints[from:to:to]
	case array.FloatKind:
		v.Floats = v.Floats[from:to:to]
	case array.TextKind:
		v.Texts = v.Texts[from:to:to]
	}
	if len(v.Nulls) > 0 {
		v.Nulls = v.Nulls[from:to:to]
	}
}

// Clone returns a copy that shares nothing with v but the bytes of strings.
func (v *Vector) Clone() Vector {
	return Vector{
		Type: v.Type, Const: v.Const,
		Ints: clone(v.Ints), Floats: clone(v.Floats), Texts: clone(v.Texts), Nulls: clone(v.Nulls),
	}
}

func clone[T any](s []T) []T {
	if len(s) == 0 {
		return nil
	}
	return slices.Clone(s)
}

// Bytes estimates the memory that v's values take.
func (v *Vector) Bytes() int {
	const stringHeader = 16
	bytes := 8*(len(v.Ints)+len(v.Floats)) + stringHeader*len(v.Texts) + len(v.Nulls)
	for _, text := range v.Texts {
		bytes += len(text)
	}
	return bytes
}
