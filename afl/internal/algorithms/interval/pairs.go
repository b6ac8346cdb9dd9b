package interval

import (
	"slices"

	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// Pairs is some regions, by their rising place in a [Regions], each with a row of a set.
type Pairs struct {
	Picks, Rows []int32
	// Rising puts the rows that overlap one region in order, which takes a little longer.
	Rising bool
}

// Reset empties p.
func (p *Pairs) Reset() { p.Picks, p.Rows = p.Picks[:0], p.Rows[:0] }

func (p *Pairs) add(pick int, row int32) {
	p.Picks, p.Rows = append(p.Picks, int32(pick)), append(p.Rows, row)
}

func (p *Pairs) full() bool { return len(p.Rows) >= chunk.BatchSize }

// lookahead is how many regions are located before any is paired. Searches by themselves
// wait for memory together; between unpredictable loops each would wait alone.
const lookahead = 64

// locate sets dst to how many of their partners start before some regions end.
func (s *Set) locate(dst *[lookahead]int, a Regions, from int) []int {
	rights := a.Rights[from:min(from+lookahead, len(a.Rights))]
	for i, right := range rights {
		dst[i] = s.partners[a.Strands[from+i]].starts.below(right)
	}
	return dst[:len(rights)]
}

// PairOverlapping adds about a batch of pairs: the regions from i on, each with the rows that
// overlap it. It returns the first region not dealt with.
func (s *Set) PairOverlapping(p *Pairs, a Regions, i int) int {
	var located [lookahead]int
	for i < len(a.Lefts) {
		for _, before := range s.locate(&located, a, i) {
			x, from := s.partners[a.Strands[i]], len(p.Rows)
			x.addOverlapping(p, i, a.Lefts[i], before)
			x.toRows(p.Rows[from:])
			i++
			if p.full() {
				return i
			}
		}
	}
	return i
}

// Overlapping returns the rising rows that overlap region i, in the memory of scratch.
func (s *Set) Overlapping(scratch *Pairs, a Regions, i int) []int32 {
	x := s.partners[a.Strands[i]]
	scratch.Reset()
	scratch.Rising = true
	x.addOverlapping(scratch, i, a.Lefts[i], x.starts.below(a.Rights[i]))
	x.toRows(scratch.Rows)
	return scratch.Rows
}

// addOverlapping adds those of the first n regions that end after left. It walks backwards,
// and from a region that ends too soon it leaps over all that end no later.
func (x *index) addOverlapping(p *Pairs, pick int, left int64, n int) {
	picks, rows := p.Picks, p.Rows
	for i := int32(n - 1); x.reach[i+1] > left; i-- {
		for x.rights[i] <= left {
			i = x.outer[i]
		}
		picks, rows = append(picks, int32(pick)), append(rows, i)
	}
	if p.Rising {
		slices.Reverse(rows[len(p.Rows):])
	}
	p.Picks, p.Rows = picks, rows
}

// SelectOverlapping returns the indexes of those of some regions that overlap any in the set
// or, if overlap is false, none. It overwrites dst and reuses its memory.
func (s *Set) SelectOverlapping(dst []int32, regions Regions, overlap bool) []int32 {
	dst, n := reuse.Resized(dst, len(regions.Lefts)), 0
	if x := s.partners[0]; x.rows == nil {
		// With one index for all strands, the searches can be made together. Each rank is read before its place is written.
		x.starts.belowEach(dst, regions.Rights, 0)
		for i, left := range regions.Lefts {
			touched := count(x.reach[dst[i]] > left)
			dst[n] = int32(i)
			n += touched ^ count(!overlap)
		}
		return dst[:n]
	}
	for i, left := range regions.Lefts {
		x := s.partners[regions.Strands[i]]
		dst[n] = int32(i)
		n += count(x.reach[x.starts.below(regions.Rights[i])] > left == overlap) // x.overlaps is too large to be inlined
	}
	return dst[:n]
}
