package parquetfile

import (
	"hash/maphash"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/formats"
)

// A dictionary is given up at mostWords, so that its table stays in the processor's cache, and so
// that a column of distinct values costs little before it is written plainly.
const (
	slotBits  = 15
	mostWords = 1 << (slotBits - 1)
)

// dictionary finds the distinct values of a column.
type dictionary struct {
	words chunk.Vector
	// indexes has the place among the words of each value.
	indexes []int32

	// slots is a hash table of indexes plus one.
	slots []int32
	// firsts has the place among the values of each word.
	firsts []int32
}

var textSeed = maphash.MakeSeed()

// build reports whether the values repeat enough for a dictionary.
func (d *dictionary) build(v *chunk.Vector) bool {
	const leastRepeats, goldenRatio = 4, 0x9e3779b97f4a7c15
	n := formats.LengthOf(v)
	limit := min(mostWords, n/leastRepeats)
	if limit == 0 || v.Type == array.Bool {
		return false
	}
	d.indexes, d.firsts = slices.Grow(d.indexes[:0], n)[:n], d.firsts[:0]
	hashBits := func(bits int64) uint64 { return uint64(bits^bits>>32) * goldenRatio }
	var isBuilt bool
	switch v.Type.Kind() {
	case array.IntKind:
		isBuilt = findWords(d, v.Ints, limit, hashBits)
	case array.FloatKind: // bits tell 0 from -0, and take a NaN for itself
		isBuilt = findWords(d, kernel.Bits(v.Floats), limit, hashBits)
	default:
		isBuilt = findWords(d, v.Texts, limit, func(text string) uint64 { return maphash.String(textSeed, text) })
	}
	if isBuilt {
		d.words.Gather(v, d.firsts)
	}
	return isBuilt
}

// findWords fills d.indexes and d.firsts, unless the values have more than limit words.
func findWords[T comparable](d *dictionary, values []T, limit int, hash func(T) uint64) bool {
	bits := uint(slotBits)
	for 1<<(bits-1) >= 2*limit { // the many short columns of a wide table each clear a small table
		bits--
	}
	d.slots = append(d.slots[:0], make([]int32, 1<<bits)...)
	slots := d.slots
	for i, value := range values {
		slot := int(hash(value) >> (64 - bits))
		for slots[slot] != 0 && values[d.firsts[slots[slot]-1]] != value {
			slot = (slot + 1) & (len(slots) - 1)
		}
		if slots[slot] == 0 {
			if len(d.firsts) == limit {
				return false
			}
			d.firsts = append(d.firsts, int32(i))
			slots[slot] = int32(len(d.firsts))
		}
		d.indexes[i] = slots[slot] - 1
	}
	return true
}
