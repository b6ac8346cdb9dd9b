package exec

import (
	"math"
	"math/bits"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// Permuter finds the stable sorted order of a batch in memory. It belongs to one goroutine.
//
// Keys are turned into unsigned codes that sort alike, cut down to the range that occurs,
// and packed above the cell's place into one word, which a radix sort orders. If the keys
// do not fit a word, cells that tie on what did fit are sorted again among themselves.
type Permuter struct {
	// Run is for a caller whose batch may be huge. If that run stops, Sort gives up and returns the indexes in any order.
	Run *Run

	cells        *chunk.Batch
	keys         []Key
	indexes      []int32
	words, spare []uint64
}

// Sort returns the indexes of b's cells in order, lent until the next call, and whether
// they were in order already.
func (p *Permuter) Sort(b *chunk.Batch, keys []Key) (indexes []int32, wasSorted bool) {
	p.cells, p.keys = b, keys
	p.indexes = reuse.Resized(p.indexes, b.Len)
	p.words = reuse.Resized(p.words, b.Len)
	p.spare = reuse.Resized(p.spare, b.Len)
	for i := range p.indexes {
		p.indexes[i] = int32(i)
	}
	p.sort(p.indexes, p.words, p.spare, 0)
	return p.indexes, slices.IsSorted(p.indexes)
}

func (p *Permuter) isStopped() bool { return p.Run != nil && p.Run.Err() != nil }

// sort orders some rising indexes, with as many words and spare words to work in.
func (p *Permuter) sort(indexes []int32, words, spare []uint64, depth int) {
	const fewCells, deepest = 12, 8
	if p.isStopped() {
		return
	}
	if len(indexes) <= fewCells || depth == deepest {
		slices.SortStableFunc(indexes, func(i, j int32) int {
			return Compare(p.cells, int(i), p.keys, p.cells, int(j), p.keys)
		})
		return
	}
	placeBits := bits.Len(uint(len(indexes) - 1))
	keyBits, exact := p.pack(indexes, words, spare, 64-placeBits)
	for i := range words {
		words[i] = words[i]<<placeBits | uint64(i)
	}
	if p.isStopped() {
		return
	}
	if !slices.IsSorted(words) {
		sortWords(words, spare, placeBits, keyBits)
		for i, word := range words {
			spare[i] = uint64(indexes[word&(1<<placeBits-1)])
		}
		for i := range indexes {
			indexes[i] = int32(spare[i])
		}
	}
	if !exact {
		eachTie(words, placeBits, func(from, to int) { p.sort(indexes[from:to], words[from:to], spare[from:to], depth+1) })
	}
}

// eachTie calls f for each run of two or more words that are equal above their low bits.
// f may overwrite the run.
func eachTie(words []uint64, lowBits int, f func(from, to int)) {
	for from := 0; from < len(words); {
		to := from + 1
		for to < len(words) && words[to]>>lowBits == words[from]>>lowBits {
			to++
		}
		if to-from > 1 {
			f(from, to)
		}
		from = to
	}
}

// pack fills words with the leading bits of the cells' keys. It returns how many bits it
// used, at most room, and whether equal words mean equal keys.
func (p *Permuter) pack(indexes []int32, words, codes []uint64, room int) (used int, exact bool) {
	clear(words)
	push := func(descending bool) bool {
		width, whole := pushCodes(words, codes, room-used, descending)
		used += width
		return whole
	}
	for _, key := range p.keys {
		v := &p.cells.Cols[key.Column]
		if v.Const {
			continue
		}
		if len(v.Nulls) > 0 {
			for i, at := range indexes {
				codes[i] = uint64(v.Nulls[at] - 1)
			}
			if !push(key.Descending) {
				return used, false
			}
		}
		faithful := valueCodes(codes, v, indexes)
		if !push(key.Descending) || !faithful {
			return used, false
		}
	}
	return used, true
}

// pushCodes shifts the codes into the words, or their top bits if they need more than room.
func pushCodes(words, codes []uint64, room int, descending bool) (width int, whole bool) {
	least, greatest := codes[0], codes[0]
	for _, code := range codes {
		least, greatest = min(least, code), max(greatest, code)
	}
	needed := bits.Len64(greatest - least)
	width = min(needed, room)
	if width == 0 {
		return 0, needed == 0
	}
	var flip uint64
	if descending {
		flip, least = math.MaxUint64, ^greatest
	}
	kept, dropped := uint(width)&63, uint(needed-width)&63
	for i, code := range codes[:len(words)] {
		words[i] = words[i]<<kept | (code^flip-least)>>dropped
	}
	return width, width == needed
}

// valueCodes fills codes with numbers that sort as the values do, and reports whether
// unequal values got unequal codes.
func valueCodes(codes []uint64, v *chunk.Vector, indexes []int32) bool {
	const signBit = 1 << 63
	switch v.Type.Kind() {
	case array.IntKind:
		var flip uint64
		if v.Type != array.Uint64 {
			flip = signBit
		}
		for i, at := range indexes {
			codes[i] = uint64(v.Ints[at]) ^ flip
		}
	case array.FloatKind:
		for i, at := range indexes {
			switch f := v.Floats[at]; {
			case math.IsNaN(f):
				codes[i] = 0
			case f < 0:
				codes[i] = ^math.Float64bits(f)
			default: // -0 too, which equals 0
				codes[i] = math.Float64bits(f) | signBit
			}
		}
	case array.TextKind:
		return textCodes(codes, v.Texts, indexes)
	}
	return true
}

// sortWords sorts words that already rise in their low bits, by the keyBits above those.
func sortWords(words, spare []uint64, lowBits, keyBits int) {
	const fewWords, mostDigitBits, mostPasses = 256, 11, 3
	if len(words) <= fewWords {
		slices.Sort(words)
		return
	}
	// Past three passes few words still tie, and those are cheaper to sort in place.
	radixBits := min(keyBits, mostDigitBits*mostPasses)
	passes := (radixBits + mostDigitBits - 1) / mostDigitBits
	digitBits := (radixBits + passes - 1) / passes
	lowest := lowBits + keyBits - radixBits
	from, to := words, spare
	for pass := range passes {
		shift, mask := uint(lowest+pass*digitBits)&63, uint64(1)<<digitBits-1
		var starts [1 << mostDigitBits]uint32
		for _, word := range from {
			starts[word>>shift&mask%uint64(len(starts))]++
		}
		total := uint32(0)
		for digit, count := range starts[:mask+1] {
			starts[digit], total = total, total+count
		}
		for _, word := range from {
			start := &starts[word>>shift&mask%uint64(len(starts))]
			to[*start] = word
			*start++
		}
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(words, spare)
	}
	if radixBits < keyBits {
		eachTie(words, lowest, func(from, to int) { slices.Sort(words[from:to]) })
	}
}
