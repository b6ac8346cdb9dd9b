package interval

import (
	"math"
	"slices"

	"arrayd/array"
	"arrayd/internal/genome/region"
)

// NoRow is the partner of a region for which nothing is near.
const NoRow = -1

// Nearest says which rows [Set.PairNearest] looks for.
type Nearest struct {
	// K is how many to find. All that tie with the last are found too.
	K int
	// First finds only the first row at each distance, and Last only the last.
	First, Last bool
	// NoUpstream and NoDownstream pass over the rows wholly on that side, and NoOverlap over those that overlap.
	NoUpstream, NoDownstream, NoOverlap bool
	// UpstreamFirst and DownstreamFirst take the rows wholly on that side before any other, however far away they are.
	UpstreamFirst, DownstreamFirst bool
	// Orientation says which side is which. For [ByPartnerStrand] the set needs [Options.Directions].
	Orientation Orientation
	// Sift, if set, removes the overlaps that do not count from one region's pairs, which are those from from on.
	Sift func(p *Pairs, from int)
}

// Bounds has, for each of some regions, the first and last position at which a row may lie. It serves a set
// that has several chromosomes on one line. The zero Bounds allows any position.
type Bounds struct{ Floors, Ceilings []int64 }

func (b *Bounds) of(i int) (floor, ceiling int64) {
	if b.Floors == nil {
		return math.MinInt64, array.MaxCoordinate
	}
	return b.Floors[i], b.Ceilings[i]
}

// PairNearest is [Set.PairOverlapping] for the rows nearest to each region, by rising
// distance, or else for [NoRow].
func (s *Set) PairNearest(p *Pairs, a Regions, bounds Bounds, i int, want Nearest) int {
	const mostSifted = 1 << 20 // so that the caller soon sees a cancel, though few pairs remain
	var located [lookahead]int
	k := seeker{Nearest: want, pairs: p}
	sidesAlike := !want.NoUpstream && !want.NoDownstream && !want.UpstreamFirst && !want.DownstreamFirst
	for i < len(a.Lefts) {
		for _, before := range s.locate(&located, a, i) {
			k.pick, k.left, k.right, k.strand = i, a.Lefts[i], a.Rights[i], a.Strands[i]
			k.partners, k.before = s.partners[k.strand], before
			k.floor, k.ceiling = bounds.of(i)
			if !sidesAlike || !k.addClearWinners() {
				k.seek()
			}
			i++
			if p.full() || k.sifted >= mostSifted {
				return i
			}
		}
	}
	return i
}

// seeker finds the rows nearest to one region after another.
type seeker struct {
	Nearest
	pairs  *Pairs
	sifted int

	// The present region, and the positions between which its partners lie.
	pick                int
	left, right, strand int64
	floor, ceiling      int64
	// before is how many of its partners start before it ends.
	partners *index
	before   int
	// enough is the number of pairs at which it has its K.
	enough int

	// walks has the walks outwards that are under way, in the order in which they win ties.
	walks   [4]walk
	walking int
}

// walk goes outwards from a region through an index: down through the ends, or up through the starts.
type walk struct {
	*index
	down bool
	// place is how many ends remain on the way down, or the next start on the way up.
	place int
	// gap is the bases between the region and the walk's next rows, or nowhere.
	gap int64
}

const nowhere = math.MaxInt64

// addClearWinners is a short cut for the usual case, in which nothing overlaps the region and no two of
// the nearest rows tie. It reports whether this is that case, and adds nothing if not.
func (k *seeker) addClearWinners() bool {
	p, x, from := k.pairs, k.partners, len(k.pairs.Rows)
	if x.reach[k.before] > k.left || k.left == k.right {
		return false
	}
	lower, higher := k.before, k.before
	for range k.K {
		switch down, up := k.gapDown(x, lower), k.gapUp(x, higher); {
		case down < up && (lower == 1 || x.ends.values[lower-2] != x.ends.values[lower-1]):
			lower--
			p.add(k.pick, x.rowAt(x.byEnd[lower]))
		case up < down && x.starts.values[higher+1] != x.starts.values[higher]:
			p.add(k.pick, x.rowAt(int32(higher)))
			higher++
		default:
			p.Picks, p.Rows = p.Picks[:from], p.Rows[:from]
			return false
		}
	}
	return true
}

func (k *seeker) seek() {
	from := len(k.pairs.Rows)
	k.enough = from + k.K
	upstream, downstream := !k.NoUpstream, !k.NoDownstream
	if k.UpstreamFirst || k.DownstreamFirst {
		k.addApart(upstream && k.UpstreamFirst, downstream && k.DownstreamFirst)
		upstream, downstream = upstream && !k.UpstreamFirst, downstream && !k.DownstreamFirst
	}
	if k.partners.reach[k.before] > k.left && !k.NoOverlap && len(k.pairs.Rows) < k.enough {
		k.addOverlapping()
	}
	if len(k.pairs.Rows) < k.enough {
		k.addApart(upstream, downstream)
	}
	if len(k.pairs.Rows) == from {
		k.pairs.add(k.pick, NoRow)
	}
}

// addOverlapping adds the rows that overlap the region, of which there must be one.
func (k *seeker) addOverlapping() {
	p, x, from := k.pairs, k.partners, len(k.pairs.Rows)
	switch {
	case k.First && k.Sift == nil:
		p.add(k.pick, x.firstOverlapping(k.left, k.before))
	case k.Last && k.Sift == nil:
		p.add(k.pick, x.lastOverlapping(k.left, k.before))
	default:
		x.addOverlapping(p, k.pick, k.left, k.before)
	}
	x.toRows(p.Rows[from:])
	if k.Sift == nil {
		return
	}
	k.sifted += len(p.Rows) - from
	k.Sift(p, from)
	if (k.First || k.Last) && len(p.Rows) > from {
		if k.First {
			p.Rows[from] = slices.Min(p.Rows[from:])
		} else {
			p.Rows[from] = slices.Max(p.Rows[from:])
		}
		p.Picks, p.Rows = p.Picks[:from+1], p.Rows[:from+1]
	}
}

// firstOverlapping returns the lowest of the first n regions that ends after left. There must be one.
func (x *index) firstOverlapping(left int64, n int) int32 {
	// It is the one that first takes reach beyond left. That is mostly near n, so the search gallops back from there.
	back := 1
	for back < n && x.reach[n-back] > left {
		back *= 2
	}
	from := max(n-back, 0)
	beyond, _ := slices.BinarySearch(x.reach[from:n], left+1)
	return int32(from + beyond - 1)
}

// lastOverlapping is [index.firstOverlapping] for the highest.
func (x *index) lastOverlapping(left int64, n int) int32 {
	last := int32(n - 1)
	for x.rights[last] <= left {
		last = x.outer[last]
	}
	return last
}

// addApart adds rows that lie wholly on the given sides, by rising distance, until there are enough.
func (k *seeker) addApart(upstream, downstream bool) {
	k.startWalks(upstream, downstream)
	walks := k.walks[:k.walking]
	for len(k.pairs.Rows) < k.enough {
		gap := int64(nowhere)
		for i := range walks {
			w := &walks[i]
			if w.down {
				w.gap = k.gapDown(w.index, w.place)
			} else {
				w.gap = k.gapUp(w.index, w.place)
			}
			gap = min(gap, w.gap)
		}
		if gap == nowhere {
			return
		}
		from := len(k.pairs.Rows)
		for i := range walks {
			if walks[i].gap == gap {
				k.takeTies(&walks[i], from)
			}
		}
	}
}

func (k *seeker) startWalks(upstream, downstream bool) {
	const down, up = true, false
	x, reversed := k.partners, k.strand == region.Reverse
	k.walking = 0
	switch {
	case k.Orientation == ByPartnerStrand:
		k.startWalk(upstream, x.notForward, down)
		k.startWalk(upstream, x.forward, up)
		k.startWalk(downstream, x.forward, down)
		k.startWalk(downstream, x.notForward, up)
	case reversed && k.Orientation == ByOwnStrand:
		k.startWalk(upstream, x, up)
		k.startWalk(downstream, x, down)
	case reversed && k.Orientation == Unsigned:
		k.startWalk(downstream, x, down)
		k.startWalk(upstream, x, up)
	default:
		k.startWalk(upstream, x, down)
		k.startWalk(downstream, x, up)
	}
}

func (k *seeker) startWalk(wanted bool, x *index, down bool) {
	if !wanted {
		return
	}
	place := k.before
	if x != k.partners {
		place = x.starts.below(k.right)
	}
	switch {
	case !down && k.left == k.right && !k.NoUpstream && !k.NoDownstream:
		place = x.pastPoints(place, k.left, k.right) // or they would be found on both sides
	case down && (x.reach[place] > k.left || k.left == k.right): // Otherwise all that start before the region end before it.
		place = x.ends.below(k.left + 1)
	}
	w := &k.walks[k.walking]
	w.index, w.down, w.place = x, down, place
	k.walking++
}

// gapDown returns the gap to the highest of the first n ends, or nowhere.
func (k *seeker) gapDown(x *index, n int) int64 {
	if n == 0 || x.ends.values[n-1] < k.floor {
		return nowhere
	}
	return k.left - x.ends.values[n-1]
}

// gapUp returns the gap to the start at a place, or nowhere.
func (k *seeker) gapUp(x *index, place int) int64 {
	if x.starts.values[place] > k.ceiling {
		return nowhere
	}
	return x.starts.values[place] - k.right
}

// takeTies adds a walk's next rows, and moves it past them. The pairs from from on are at the same distance.
func (k *seeker) takeTies(w *walk, from int) {
	first, end := w.place, w.place
	if w.down {
		first = w.ends.firstEqual(end - 1)
		w.place = first
	} else {
		end = w.starts.pastEqual(first)
		w.place = end
	}
	p := k.pairs
	switch {
	case k.First && len(p.Rows) > from:
		return
	case k.First:
		end = first + 1
	case k.Last:
		first, p.Picks, p.Rows = end-1, p.Picks[:from], p.Rows[:from]
	}
	for i := first; i < end; i++ {
		place := int32(i)
		if w.down {
			place = w.byEnd[i]
		}
		p.add(k.pick, w.rowAt(place))
	}
}

// pastPoints returns place, the first that starts at or after right, moved past the regions
// that also end at or before left. There are such only if both have length 0.
func (x *index) pastPoints(place int, left, right int64) int {
	if left != right {
		return place
	}
	points, _ := slices.BinarySearch(x.rights[place:x.starts.below(right+1)], left+1)
	return place + points
}
