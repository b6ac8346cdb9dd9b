package write

import (
	"maps"
	"math"
	"slices"
	"sync"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/coords"
)

// Values takes in cells that have values, and not positions, in the dimensions that have coords.
//
// Their positions are not known until the array is locked, since another write may extend it first. So each value
// becomes a key, an int64 that sorts as the positions will, and the distinct keys are kept for [Values.Place].
type Values struct {
	dims []array.Dimension

	mu   sync.Mutex
	keys []map[int64]struct{}
}

// NewValues returns a Values for cells with the given dimensions.
func NewValues(dims []array.Dimension) *Values {
	v := &Values{dims: dims, keys: make([]map[int64]struct{}, len(dims))}
	for d := range v.keys {
		v.keys[d] = map[int64]struct{}{}
	}
	return v
}

// Sort reads all the cells, and returns them with keys in the place of values, in row-major order.
func (v *Values) Sort(r *exec.Run, cells exec.Stream) (exec.Stream, error) {
	keyed := cells.Through(func() exec.Stage {
		var out chunk.Batch
		keys := make([]chunk.Vector, len(v.dims))
		return func(in *chunk.Batch, emit exec.Emit) error {
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			for d, dim := range v.dims {
				if dim.Coords == nil {
					continue
				}
				if err := v.note(d, &keys[d], &in.Cols[d], in.Len); err != nil {
					return err
				}
				out.Cols[d] = keys[d]
			}
			return emit(&out)
		}
	})
	return r.Sort(keyed, exec.RowMajor(len(v.dims)).Grouped(len(v.dims)))
}

// note sets keys to those of n values of a dimension, and keeps any that are new.
func (v *Values) note(d int, keys, values *chunk.Vector, n int) error {
	if values.Const {
		n = 1
	}
	keys.Reset(array.Int64, n)
	keys.Const = values.Const
	like := v.dims[d].Coords
	for i := range keys.Ints {
		held, err := coords.Hold(like, values.Value(i))
		if err != nil {
			return err
		}
		keys.Ints[i] = keyOf(held, coords.Direction(like))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, key := range keys.Ints {
		v.keys[d][key] = struct{}{}
	}
	if len(v.keys[d]) > coords.Max {
		return coords.ErrTooMany(v.dims[d].Name)
	}
	return nil
}

// Place returns the placing of the cells that [Values.Sort] gave.
func (v *Values) Place(target array.Schema) (Placing, error) {
	p := newPlacing(target)
	for d, dim := range v.dims {
		if dim.Coords == nil {
			continue
		}
		keys, incoming := slices.Sorted(maps.Keys(v.keys[d])), coords.Like(dim.Coords)
		for _, key := range keys {
			coords.Append(incoming, valueOf(key, coords.Direction(dim.Coords)))
		}
		if err := coords.Check(dim.Name, incoming); err != nil {
			return p, err
		}
		positions, err := p.extend(d, incoming)
		if err != nil {
			return p, err
		}
		p.moves = append(p.moves, move{d, positions, func(key int64) (int, error) {
			index, _ := slices.BinarySearch(keys, key)
			return index, nil
		}})
	}
	return p, nil
}

// keyOf returns a key that rises with the value, or for a direction of -1 falls.
func keyOf(held array.Value, direction int) int64 {
	key := held.Int
	if held.Type.Kind() == array.FloatKind {
		key = int64(math.Float64bits(math.Abs(held.Float)))
		if held.Float < 0 {
			key = -key
		}
	}
	if direction < 0 {
		return ^key
	}
	return key
}

// valueOf undoes [keyOf]. It sets both the integer and the real that the key may stand for.
func valueOf(key int64, direction int) array.Value {
	if direction < 0 {
		key = ^key
	}
	return array.Value{Int: key, Float: math.Copysign(math.Float64frombits(uint64(max(key, -key))), float64(key))}
}
