package pair

import (
	"hash/maphash"
	"math"
	"math/bits"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// indexBytesPerCell bounds what an index and its making take, beyond the cells.
const indexBytesPerCell = 64

// index finds the right cells that have a key. A batch is looked up a column at a time, in short
// loops, so that the processor can wait for many cache misses at once.
type index struct {
	// cells is sorted by key, so a key's cells are a range.
	cells *chunk.Batch
	keys  []exec.Key
	// ends has, at the first cell of each key, the end of that key's range. It is nil if no key repeats.
	ends []int32

	// direct has the first cell of each key from least on, or -1. It stands in for the slots
	// if the key is one integer and its values lie close together, as identifiers mostly do.
	direct []int32
	least  int64

	// slots is an open-addressed table, at most half full. A hash's top bits are its place.
	slots []slot
	shift uint
	seed  maphash.Seed
}

type slot struct {
	hash uint64
	// after is one more than the key's first cell, so that 0 marks an empty slot.
	after int32
}

// newIndex sorts and indexes some cells. They may be very many, so it looks for a cancel between its passes.
func newIndex(r *exec.Run, cells *chunk.Batch, side *input) (*index, error) {
	x := &index{cells: cells, keys: side.keys, seed: maphash.MakeSeed()}
	if cells.Len == 0 {
		return x, nil
	}
	permuter := exec.Permuter{Run: r}
	if order, wasSorted := permuter.Sort(cells, side.order); !wasSorted {
		for c := range cells.Cols {
			if err := r.Err(); err != nil {
				return nil, err
			}
			var moved chunk.Vector
			moved.Gather(&cells.Cols[c], order)
			cells.Cols[c] = moved
		}
	}
	hashes := x.hash(nil, cells, side.keys)
	if err := r.Err(); err != nil {
		return nil, err
	}
	firsts := x.findRanges(hashes, side)
	if err := r.Err(); err != nil {
		return nil, err
	}
	if !x.fillDirect(firsts) {
		x.fillSlots(firsts, hashes)
	}
	return x, r.Err()
}

// findRanges sets x.ends, and returns the first cell of each key that can match.
func (x *index) findRanges(hashes []uint64, side *input) (firsts []int32) {
	ends, repeats := make([]int32, len(hashes)), false
	for from := 0; from < len(hashes); {
		to := from + 1
		for to < len(hashes) && hashes[to] == hashes[from] && exec.Compare(x.cells, from, x.keys, x.cells, to, x.keys) == 0 {
			to++
		}
		if !side.matchesNothing(x.cells, from) {
			firsts, ends[from] = append(firsts, int32(from)), int32(to)
			repeats = repeats || to-from > 1
		}
		from = to
	}
	if repeats {
		x.ends = ends
	}
	return firsts
}

func (x *index) hasOneIntegerKey() bool {
	return len(x.keys) == 1 && x.cells.Cols[x.keys[0].Column].Type.Kind() == array.IntKind
}

// fillDirect makes the direct table and reports true, unless that would be larger than the slots.
func (x *index) fillDirect(firsts []int32) bool {
	const placesPerKey, placesAnyway = 8, 1 << 12
	if len(firsts) == 0 || !x.hasOneIntegerKey() {
		return false
	}
	keys := x.cells.Cols[x.keys[0].Column].Ints
	x.least = keys[firsts[0]]
	span := uint64(keys[firsts[len(firsts)-1]] - x.least)
	if span > uint64(placesPerKey*len(firsts)+placesAnyway) {
		return false
	}
	x.direct = make([]int32, span+1)
	for i := range x.direct {
		x.direct[i] = -1
	}
	for _, first := range firsts {
		x.direct[keys[first]-x.least] = first
	}
	return true
}

func (x *index) fillSlots(firsts []int32, hashes []uint64) {
	placeBits := 1 + bits.Len(uint(len(firsts)))
	x.slots, x.shift = make([]slot, 1<<placeBits), uint(64-placeBits)
	for _, first := range firsts {
		at := x.home(hashes[first])
		for x.slots[at].after != 0 {
			at = x.next(at)
		}
		x.slots[at] = slot{hashes[first], first + 1}
	}
}

func (x *index) home(hash uint64) int { return int(hash >> (x.shift & 63)) }

func (x *index) next(at int) int { return (at + 1) & (len(x.slots) - 1) }

// finder looks up batches in an index. It belongs to one goroutine.
type finder struct {
	*index
	// theirKeys are the keys of the batches that are looked up.
	theirKeys []exec.Key
	hashes    []uint64
	firsts    []int32
	flat      chunk.Vector
}

// find returns for each cell of b the first indexed cell with its key, or -1. The slice is lent until the next call.
func (f *finder) find(b *chunk.Batch) []int32 {
	f.firsts = reuse.Resized(f.firsts, b.Len)
	switch {
	case f.direct != nil:
		f.findDirectly(f.flatKey(b).Ints)
	case f.slots != nil:
		f.hashes = f.hash(f.hashes, b, f.theirKeys)
		f.findByHash()
	default:
		for i := range f.firsts {
			f.firsts[i] = -1
		}
		return f.firsts
	}
	if !f.hasOneIntegerKey() {
		f.confirm(b)
		return f.firsts
	}
	// No two integers have the same hash, but a null holds 0.
	for i, null := range f.flatKey(b).Nulls {
		if null != 0 {
			f.firsts[i] = -1
		}
	}
	return f.firsts
}

func (f *finder) flatKey(b *chunk.Batch) *chunk.Vector {
	return b.Cols[f.theirKeys[0].Column].Flat(b.Len, &f.flat)
}

func (f *finder) findDirectly(keys []int64) {
	firsts, direct, least := f.firsts, f.direct, f.least
	for i, key := range keys[:len(firsts)] {
		firsts[i] = -1
		if place := uint64(key - least); place < uint64(len(direct)) {
			firsts[i] = direct[place]
		}
	}
}

func (f *finder) findByHash() {
	for i, hash := range f.hashes {
		at := f.home(hash)
		for f.slots[at].hash != hash && f.slots[at].after != 0 {
			at = f.next(at)
		}
		f.firsts[i] = f.slots[at].after - 1
	}
}

// confirm compares the keys that were matched by their hashes, and searches on for any that differ.
func (f *finder) confirm(b *chunk.Batch) {
	isEqual := func(i int, first int32) bool {
		return exec.Compare(b, i, f.theirKeys, f.cells, int(first), f.keys) == 0
	}
	for i, first := range f.firsts {
		if first < 0 || isEqual(i, first) {
			continue
		}
		at := f.home(f.hashes[i])
		for s := f.slots[at]; s.after != 0 && (s.hash != f.hashes[i] || !isEqual(i, s.after-1)); s = f.slots[at] {
			at = f.next(at)
		}
		f.firsts[i] = f.slots[at].after - 1
	}
}

// hash returns the hash of each cell's keys, in dst's memory.
func (x *index) hash(dst []uint64, b *chunk.Batch, keys []exec.Key) []uint64 {
	dst = reuse.Resized(dst, b.Len)
	clear(dst)
	for _, key := range keys {
		switch v := &b.Cols[key.Column]; v.Type.Kind() {
		case array.IntKind:
			for i := range dst {
				dst[i] = mix(dst[i], uint64(v.Int(i)))
			}
		case array.FloatKind:
			for i := range dst {
				if f := v.Float(i); f != 0 && !math.IsNaN(f) { // these have several forms
					dst[i] = mix(dst[i], math.Float64bits(f))
				}
			}
		case array.TextKind:
			for i := range dst {
				dst[i] = mix(dst[i], maphash.String(x.seed, v.Text(i)))
			}
		}
	}
	return dst
}

// mix adds a value to a hash. Each step can be undone, so for one hash no two values give the same result.
func mix(hash, value uint64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	mixed := (hash ^ value) * goldenRatio
	return (mixed ^ mixed>>32) * goldenRatio
}

// probe streams the left past the right's cells, keeping its order, and its parts if asked.
func (j *joinJob) probe(right *chunk.Batch, keepParts bool) (_ exec.Stream, err error) {
	const worthSpreading = 1024
	left := j.left.cells
	if !keepParts && right.Len >= worthSpreading {
		if left, err = j.run.Spread(left); err != nil {
			return exec.Stream{}, err
		}
	}
	x, err := newIndex(j.run, right, &j.right)
	if err != nil {
		return exec.Stream{}, err
	}
	ranges := j.overlap.index(right)
	return left.Through(func() exec.Stage {
		out, f := j.newPairs(), finder{index: x, theirKeys: j.left.keys}
		out.searchIn(ranges)
		return func(in *chunk.Batch, emit exec.Emit) error {
			out.left, out.right, out.emit = in, right, emit
			if out.judge == nil && (x.ends == nil || j.firstOnly) {
				return out.emitOneEach(f.find(in))
			}
			return out.emitRanges(f.find(in), x.ends)
		}
	}), nil
}

// emitRanges pairs each left cell i with the right cells from firsts[i] to where that range ends.
// If ends is nil, each range is one cell.
func (p *pairs) emitRanges(firsts, ends []int32) (err error) {
	for i, first := range firsts {
		switch {
		case first < 0:
			err = p.leftAlone(i)
		case ends == nil:
			err = p.add(i, int(first), int(first)+1)
		default:
			err = p.add(i, int(first), int(ends[first]))
		}
		if err != nil {
			return err
		}
	}
	return p.settle(0, len(firsts))
}
