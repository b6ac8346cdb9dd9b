package regionfile

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
)

// sorter orders rows without moving them. A key is a row's left with its index below, so
// sorting keys as integers sorts by left and keeps the order of the file among equals.
type sorter struct {
	keys, spare []uint64
	ends        []int
}

// sort yields each chromosome's number, and the indexes of its rows in order.
func (s *sorter) sort(r *Rows) iter.Seq2[int, []uint64] {
	return func(yield func(int, []uint64) bool) {
		indexBits := bits.Len(uint(r.Len()))
		leftBits := s.partition(r, indexBits)
		start := 0
		for number, end := range s.ends {
			keys := s.keys[start:end]
			start = end
			if leftBits+indexBits <= 64 {
				s.sortByLeft(keys, indexBits, leftBits)
				r.settleTies(keys, indexBits)
			} else { // left has lost its top bits
				dropLefts(keys, indexBits)
				slices.SortFunc(keys, r.compare)
			}
			if !yield(number, keys) {
				return
			}
		}
	}
}

// partition makes the keys, grouped by chromosome, and returns the bits in the greatest left.
func (s *sorter) partition(r *Rows, indexBits int) (leftBits int) {
	width, count := len(r.layout.blank), r.Len()
	s.keys = slices.Grow(s.keys[:0], count)[:count]
	s.ends = append(s.ends[:0], make([]int, len(r.chromosomes))...)
	keys, next := s.keys, s.ends
	for at := 0; at < len(r.slots); at += width {
		next[r.slots[at+placeSlot]>>strandBits]++
	}
	start := 0
	for number, rows := range next {
		next[number], start = start, start+rows
	}
	var allLefts uint64
	for i := range count {
		slots := r.slots[i*width:][:featureSlots]
		number, left := slots[placeSlot]>>strandBits, uint64(slots[leftSlot])
		keys[next[number]] = left<<(indexBits&63) | uint64(i)
		next[number]++
		allLefts |= left
	}
	return bits.Len64(allLefts)
}

const (
	digitBits   = 10
	digitValues = 1 << digitBits
)

// sortByLeft is a radix sort, least digit first. The keys come in the order of their indexes.
func (s *sorter) sortByLeft(keys []uint64, indexBits, leftBits int) {
	const fewKeys = 100
	if slices.IsSorted(keys) {
		return
	}
	if len(keys) < fewKeys {
		slices.Sort(keys)
		return
	}
	s.spare = slices.Grow(s.spare[:0], len(keys))[:len(keys)]
	from, to := keys, s.spare
	for shift := indexBits; shift < indexBits+leftBits; shift += digitBits {
		sortByDigit(to, from, uint(shift))
		from, to = to, from
	}
	if &from[0] != &keys[0] {
		copy(keys, from)
	}
}

// sortByDigit is one pass of the sort. It takes four keys at a time, for the reason that package kernel gives.
func sortByDigit(dst, keys []uint64, shift uint) {
	var next [digitValues]uint32
	take := func(key uint64) uint32 {
		digit := key >> (shift & 63) % digitValues
		at := next[digit]
		next[digit] = at + 1
		return at
	}
	rest := keys
	for ; len(rest) >= 4; rest = rest[4:] {
		a, b, c, d := rest[0], rest[1], rest[2], rest[3]
		_, _, _, _ = take(a), take(b), take(c), take(d)
	}
	for _, key := range rest {
		take(key)
	}
	start := uint32(0)
	for digit, count := range &next {
		next[digit], start = start, start+count
	}
	for ; len(keys) >= 4; keys = keys[4:] {
		a, b, c, d := keys[0], keys[1], keys[2], keys[3]
		i, j, k, l := take(a), take(b), take(c), take(d)
		dst[i], dst[j], dst[k], dst[l] = a, b, c, d
	}
	for _, key := range keys {
		dst[take(key)] = key
	}
}

// settleTies turns keys that are sorted by left into indexes in the full order.
func (r *Rows) settleTies(keys []uint64, indexBits int) {
	for start := 0; start < len(keys); {
		end := start + 1
		for end < len(keys) && (keys[end]^keys[start])>>(indexBits&63) == 0 {
			end++
		}
		dropLefts(keys[start:end], indexBits)
		if end-start > 1 {
			slices.SortFunc(keys[start:end], r.compare)
		}
		start = end
	}
}

func dropLefts(keys []uint64, indexBits int) {
	for i := range keys {
		keys[i] &= 1<<(indexBits&63) - 1
	}
}

// compare orders two rows of one chromosome, given their indexes.
func (r *Rows) compare(i, j uint64) int {
	width := len(r.layout.blank)
	a, b := r.slots[int(i)*width:], r.slots[int(j)*width:]
	return cmp.Or(cmp.Compare(a[leftSlot], b[leftSlot]), cmp.Compare(a[rightSlot], b[rightSlot]),
		cmp.Compare(a[placeSlot], b[placeSlot]), cmp.Compare(i, j))
}
