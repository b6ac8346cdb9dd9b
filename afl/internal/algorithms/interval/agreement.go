package interval

import "slices"

// Shared is what two samples have in common: so many bases, in so many pieces.
type Shared struct{ Bases, Pieces int64 }

// SharedBytes is the size of a [Shared].
const SharedBytes = 16

// Agreement adds up what each sample on one side shares with each on the other, in one sweep over the
// regions of both. It keeps only the regions that reach the sweep's position, so it needs no index, and
// its work is a few instructions for each pair that overlaps. It belongs to one goroutine.
type Agreement struct {
	// Table has an entry for each pair of samples. The entry's place is the sum of the two samples' offsets.
	Table []Shared
	// Fractions says which overlaps count. Own is for the regions of side 0.
	Fractions Fractions
	// open has, for each side, the regions that may overlap the next one.
	// With fractions, measured is used instead, which leaves open compact for the usual case.
	open     [2][]openRegion
	measured [2][]measuredRegion
}

type measuredRegion struct {
	openRegion
	length int64
}

type openRegion struct {
	right  int64
	offset int
}

// NewTrack forgets the regions so far, since the next lie on another chromosome or strand.
func (g *Agreement) NewTrack() {
	for side := range g.open {
		g.open[side], g.measured[side] = g.open[side][:0], g.measured[side][:0]
	}
}

// Add takes a region of the sample that has the given offset, on side 0 or 1. Regions must not be empty, and
// must come in the order of their starts. Those of one sample must not overlap. It returns how many it looked at.
func (g *Agreement) Add(side, offset int, left, right int64) int {
	if g.Fractions.Any() {
		return g.addMeasured(side, measuredRegion{openRegion{right, offset}, right - left})
	}
	others, table, kept := g.open[1-side], g.Table[offset:], 0
	for _, other := range others {
		// Whether a region has ended is hard to predict, so one that has adds zeros, and is then written over.
		shared := max(min(right, other.right)-left, 0)
		overlaps := min(shared, 1)
		entry := &table[other.offset]
		entry.Bases += shared
		entry.Pieces += overlaps
		others[kept] = other
		kept += int(overlaps)
	}
	g.open[1-side] = others[:kept]

	own := g.open[side]
	if len(own) == cap(own) { // The other side may be silent for long, and so never clear this list.
		own = slices.DeleteFunc(own, func(r openRegion) bool { return r.right <= left })
		own = slices.Grow(own, len(own)+lookahead)
	}
	g.open[side] = append(own, openRegion{right, offset})
	return len(others)
}

func (g *Agreement) addMeasured(side int, next measuredRegion) int {
	left, fractions := next.right-next.length, g.Fractions
	if side == 1 {
		fractions = fractions.Swapped()
	}
	hasEnded := func(r measuredRegion) bool { return r.right <= left }
	g.measured[1-side] = slices.DeleteFunc(g.measured[1-side], hasEnded)
	for _, other := range g.measured[1-side] {
		if shared := min(next.right, other.right) - left; fractions.Admit(shared, next.length, other.length) {
			entry := &g.Table[next.offset+other.offset]
			entry.Bases += shared
			entry.Pieces++
		}
	}
	own := g.measured[side]
	if len(own) == cap(own) { // as in Add
		own = slices.DeleteFunc(own, hasEnded)
		own = slices.Grow(own, len(own)+lookahead)
	}
	g.measured[side] = append(own, next)
	return len(g.measured[1-side])
}
