package group

import (
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// index numbers the distinct keys that it is shown. It is a hash table with linear probing that
// works a column at a time: it first finds each cell's group by the hash alone, and then checks
// the keys of the whole batch. The loops are short, so the processor overlaps their cache misses.
type index struct {
	// keys has a cell for each group.
	keys      chunk.Batch
	textBytes int
	// borrows says that the texts it is shown stay in memory anyway. Otherwise it copies
	// them, so as not to keep alive the whole pages that they are slices of.
	borrows bool
	// A slot is 0, or has a group plus 1 in its low bits and a tag from the group's hash in the rest.
	// Their number is a power of two, and more than twice that of the groups. So the bits that choose
	// a slot are also enough for a group.
	slots []uint32

	hashes []uint64
	// These are cells of the batch in hand: those that their first slot did not settle, and those that the hash misled.
	unsettled, mistaken []int32
}

// reset forgets all groups. It keeps the slots, since the next keys are likely to be as many.
func (x *index) reset() {
	if x.keys.Len > 0 {
		clear(x.slots)
	}
	for k := range x.keys.Cols {
		clear(x.keys.Cols[k].Texts) // or the strings would stay in memory
	}
	x.keys.Reset(len(x.keys.Cols))
	x.textBytes = 0
}

func (x *index) bytes() int {
	const slotBytesPerGroup = 16
	return (8*len(x.keys.Cols)+slotBytesPerGroup)*x.keys.Len + x.textBytes
}

// locate sets ids[i] to the group of cell i, making groups as need be.
func (x *index) locate(ids []int32, keys *chunk.Batch) {
	if x.keys.Len == 0 {
		x.keys.Reset(len(keys.Cols))
	}
	x.reserve(x.keys.Len + keys.Len)
	x.hashes = hashKeys(x.hashes, keys.Cols, keys.Len)
	ids = ids[:keys.Len]
	x.unsettled = reuse.Resized(x.unsettled, keys.Len)
	unsettled := x.unsettled[:probeOnce(ids, x.unsettled, x.hashes, x.slots)]
	x.addKeys(keys, x.probeOn(ids, unsettled))
	x.mistaken = x.mistaken[:0]
	for k := range keys.Cols {
		x.mistaken = appendUnequal(x.mistaken, &keys.Cols[k], ids, &x.keys.Cols[k])
	}
	for _, i := range x.mistaken {
		ids[i] = x.find(keys, i)
	}
}

// tagOf takes bits of a hash that choose neither a slot nor a partition.
func tagOf(hash uint64, mask uint32) uint32 { return uint32(hash>>24) &^ mask }

// probeOnce gives each cell the group in its first slot. It lists those for which that is none or has
// another tag, and returns their number. No branch depends on a slot, so many loads are under way at once.
func probeOnce(ids, unsettled []int32, hashes []uint64, slots []uint32) (n int) {
	mask := uint32(len(slots) - 1)
	for i, hash := range hashes[:len(ids)] {
		// This is a group only if the slot is taken and the tags cancel.
		group := (slots[uint32(hash)&mask] ^ tagOf(hash, mask)) - 1
		ids[i], unsettled[n] = int32(group), int32(i)
		n += int((uint64(mask-1) - uint64(group)) >> 63)
	}
	return n
}

// probeOn gives some cells the first group that has their tag, or else a new one.
// It returns, in the memory of cells, those that made a group.
func (x *index) probeOn(ids, cells []int32) []int32 {
	slots, hashes, mask, made := x.slots, x.hashes, uint32(len(x.slots)-1), 0
	for _, i := range cells {
		tag := tagOf(hashes[i], mask)
		for at := uint32(hashes[i]) & mask; ; at = (at + 1) & mask {
			slot := slots[at]
			if slot == 0 {
				group := x.keys.Len + made
				slots[at], ids[i], cells[made] = tag|uint32(group+1), int32(group), i
				made++
				break
			}
			if slot&^mask == tag {
				ids[i] = int32(slot&mask) - 1
				break
			}
		}
	}
	return cells[:made]
}

// find is the slow way to the group of cell i, for when another group has the same tag.
func (x *index) find(keys *chunk.Batch, i int32) int32 {
	hash, mask := x.hashes[i], uint32(len(x.slots)-1)
	tag := tagOf(hash, mask)
	for at := uint32(hash) & mask; ; at = (at + 1) & mask {
		slot := x.slots[at]
		if slot == 0 {
			x.addKeys(keys, []int32{i})
			x.slots[at] = tag | uint32(x.keys.Len)
			return int32(x.keys.Len - 1)
		}
		if group := int(slot&mask) - 1; slot&^mask == tag && equalKeys(keys, int(i), &x.keys, group) {
			return int32(group)
		}
	}
}

// addKeys makes a group of each of some cells.
func (x *index) addKeys(keys *chunk.Batch, cells []int32) {
	if len(cells) == 0 {
		return
	}
	for k := range keys.Cols {
		known, given := &x.keys.Cols[k], &keys.Cols[k]
		appendCells(known, given, cells, x.keys.Len)
		if known.Type.Kind() == array.TextKind {
			added := known.Texts[x.keys.Len:]
			x.textBytes += 8*len(added) + totalLength(added)
			if !x.borrows {
				detach(added)
			}
		}
	}
	x.keys.Len += len(cells)
}

// appendCells adds some cells of src to dst, which has the given length.
func appendCells(dst, src *chunk.Vector, cells []int32, length int) {
	if src.Const {
		dst.Append(src, 0, len(cells))
		return
	}
	dst.Type = src.Type
	switch src.Type.Kind() {
	case array.IntKind:
		dst.Ints = appendGathered(dst.Ints, src.Ints, cells)
	case array.FloatKind:
		dst.Floats = appendGathered(dst.Floats, src.Floats, cells)
	case array.TextKind:
		dst.Texts = appendGathered(dst.Texts, src.Texts, cells)
	}
	switch {
	case len(src.Nulls) > 0:
		dst.Nulls = appendGathered(padded(dst.Nulls, length), src.Nulls, cells)
	case len(dst.Nulls) > 0:
		dst.Nulls = padded(dst.Nulls, length+len(cells))
	}
}

func appendGathered[T any](dst, src []T, cells []int32) []T {
	start := len(dst)
	if start+len(cells) > cap(dst) {
		dst = slices.Grow(dst, max(start, len(cells))) // doubling copies less than append's growth
	}
	dst = dst[:start+len(cells)]
	added := dst[start:][:len(cells)]
	for i, cell := range cells {
		added[i] = src[cell]
	}
	return dst
}

func totalLength(texts []string) (total int) {
	for _, text := range texts {
		total += len(text)
	}
	return total
}

// detach moves texts to one allocation of their own.
func detach(texts []string) {
	var joined strings.Builder
	joined.Grow(totalLength(texts))
	for i, text := range texts {
		joined.WriteString(text)
		texts[i] = joined.String()[joined.Len()-len(text):]
	}
}

// appendUnequal appends the cells whose key differs from that of their group.
func appendUnequal(dst []int32, given *chunk.Vector, groups []int32, known *chunk.Vector) []int32 {
	mask := -1
	if given.Const {
		mask = 0
	}
	if len(given.Nulls)+len(known.Nulls) > 0 {
		for i, group := range groups {
			if nullCode(given, i&mask) != nullCode(known, int(group)) {
				dst = append(dst, int32(i))
			}
		}
	}
	switch kind := given.Type.Kind(); {
	case kind == array.IntKind:
		return appendDiffering(dst, given.Ints, mask, groups, known.Ints)
	case kind == array.FloatKind: // a NaN differs from itself here, and find puts that right
		return appendDiffering(dst, given.Floats, mask, groups, known.Floats)
	case given.Const:
		return appendDiffering(dst, given.Texts, mask, groups, known.Texts)
	}
	return kernel.AppendUnequalTexts(dst, given.Texts, known.Texts, groups)
}

func nullCode(v *chunk.Vector, i int) uint8 {
	if len(v.Nulls) == 0 {
		return 0
	}
	return v.Nulls[i]
}

func appendDiffering[T comparable](dst []int32, given []T, mask int, groups []int32, known []T) []int32 {
	for i, group := range groups {
		if given[i&mask] != known[group] {
			dst = append(dst, int32(i))
		}
	}
	return dst
}

// reserve makes room for so many groups.
func (x *index) reserve(groups int) {
	const fewestSlots, growth = 64, 4
	if 2*groups < len(x.slots) {
		return
	}
	size := max(fewestSlots, len(x.slots))
	for size <= 2*groups {
		size *= growth
	}
	x.slots = make([]uint32, size)
	var some chunk.Batch
	mask := uint32(size - 1)
	for first := 0; first < x.keys.Len; first += chunk.BatchSize {
		some.View(&x.keys, first, min(first+chunk.BatchSize, x.keys.Len))
		x.hashes = hashKeys(x.hashes, some.Cols, some.Len)
		for i, hash := range x.hashes {
			at := uint32(hash) & mask
			for x.slots[at] != 0 {
				at = (at + 1) & mask
			}
			x.slots[at] = tagOf(hash, mask) | uint32(first+i+1)
		}
	}
}
