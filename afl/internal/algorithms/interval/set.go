// Package interval searches the regions of one chromosome: which overlap a given region,
// which lie nearest to it, and how many of a sample's regions overlap each, or how many bases.
//
// Regions are half-open, and two overlap when each starts before the other ends, whatever
// their lengths. A [Set] never changes, so workers share it. A search costs about as much as
// what it finds, however long some regions are and however deeply they pile up, and searches may
// come in any order.
package interval

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

// Strands says which strands two regions must have to be paired.
type Strands uint8

// The rules for strands.
const (
	AnyStrand Strands = iota
	// SameStrand and OppositeStrand need both strands known.
	SameStrand
	OppositeStrand
	// CompatibleStrand is SameStrand, or either unknown.
	CompatibleStrand
	// EqualStrand is SameStrand, or both unknown.
	EqualStrand
)

func (s Strands) match(a, b int64) bool {
	known := a != region.Unstranded && b != region.Unstranded
	switch s {
	case SameStrand:
		return known && a == b
	case OppositeStrand:
		return known && a != b
	case CompatibleStrand:
		return !known || a == b
	case EqualStrand:
		return a == b
	}
	return true
}

// Regions is some regions of one chromosome, column by column.
type Regions struct{ Lefts, Rights, Strands []int64 }

// Slice returns the regions from from to to-1, which share r's memory.
func (r Regions) Slice(from, to int) Regions {
	return Regions{Lefts: r.Lefts[from:to], Rights: r.Rights[from:to], Strands: r.Strands[from:to]}
}

// Options says what a [Set] is for.
type Options struct {
	Strands Strands
	// Ends also sorts the regions by their ends, for a [Counter], a [Coverage] or [Set.PairNearest].
	Ends bool
	// Union also finds the bases that the regions cover, for [Set.Uncovered].
	Union bool
	// Lengths also indexes the regions' lengths, for [Set.Shares].
	Lengths bool
	// Directions also indexes the regions on the forward strand apart from the others, for [ByPartnerStrand].
	Directions bool
}

// Stranded reports whether the set's regions need their strands.
func (o Options) Stranded() bool { return o.Strands != AnyStrand || o.Directions }

// BytesPerRegion bounds the memory that a set takes beyond its [Regions].
func (o Options) BytesPerRegion() int {
	const byStart, byEnd, ofUnion, ofLengths, subset = 34, 30, 24, 16, 12
	bytes := byStart
	if o.Ends {
		bytes += byEnd
	}
	if o.Union {
		bytes += ofUnion
	}
	if o.Lengths {
		bytes += ofLengths
	}
	if o.Directions {
		bytes += bytes + subset
	}
	switch o.Strands {
	case AnyStrand:
		return bytes
	case CompatibleStrand:
		return 3 * (bytes + subset)
	}
	return bytes + subset
}

// Set is regions ready to be searched. A region's row is its place in Regions.
type Set struct {
	Regions
	rule Strands
	// partners has, for each strand, the regions that one on that strand may be paired with.
	partners [region.Reverse + 1]*index
}

// NewSet indexes regions that are sorted by left, then right. It keeps their memory.
// They need strands only if the options are [Options.Stranded].
func NewSet(regions Regions, options Options) *Set {
	s := &Set{Regions: regions, rule: options.Strands}
	if options.Strands == AnyStrand {
		lefts := append(make([]int64, 0, len(regions.Lefts)+probe), regions.Lefts...)
		all := newIndex(lefts, regions.Rights, options)
		s.partners = [...]*index{all, all, all}
		s.addDirections(all, region.Unstranded, options)
		return s
	}
	for strand := range int64(len(s.partners)) {
		s.partners[strand] = s.indexOf(func(other int64) bool { return s.rule.match(strand, other) }, options)
		s.addDirections(s.partners[strand], strand, options)
	}
	return s
}

// indexOf returns an index of the regions on some strands.
func (s *Set) indexOf(has func(strand int64) bool, options Options) *index {
	rows := []int32{}
	for row, strand := range s.Strands {
		if has(strand) {
			rows = append(rows, int32(row))
		}
	}
	x := newIndex(pick(s.Lefts, rows), pick(s.Rights, rows), options)
	x.rows = rows
	return x
}

// addDirections divides the partners of a strand by their own strands, if the options ask for that.
func (s *Set) addDirections(x *index, strand int64, options Options) {
	if options.Directions {
		x.forward = s.indexOf(func(other int64) bool { return s.rule.match(strand, other) && other == region.Forward }, options)
		x.notForward = s.indexOf(func(other int64) bool { return s.rule.match(strand, other) && other != region.Forward }, options)
	}
}

func pick(values []int64, rows []int32) []int64 {
	picked := make([]int64, len(rows), len(rows)+probe)
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// index is some regions of a set, in the same order.
type index struct {
	// rows has each region's row in the set, or is nil if all are here.
	rows   []int32
	starts ranks
	rights []int64
	// reach[i] is the greatest end among the first i regions.
	reach []int64
	// outer has, for each region, the nearest one before it that ends later, or -1.
	outer []int32

	ends ranks
	// byEnd lists the regions in the order of their ends, with ties in the index's order. endRank is its inverse.
	byEnd, endRank []int32

	union   union
	lengths lengths
	// forward and notForward divide the same regions by strand, for [Options.Directions].
	forward, notForward *index
}

func newIndex(lefts, rights []int64, options Options) *index {
	x := &index{starts: newRanks(lefts), rights: rights, reach: make([]int64, len(rights)+1), outer: make([]int32, len(rights))}
	x.reach[0] = -array.MaxCoordinate - 1
	for i, right := range rights {
		x.reach[i+1] = max(x.reach[i], right)
		outer := int32(-1)
		if right < x.reach[i] {
			for outer = int32(i - 1); rights[outer] <= right; {
				outer = x.outer[outer]
			}
		}
		x.outer[i] = outer
	}
	if options.Ends {
		x.sortEnds()
	}
	if options.Union {
		x.union = newUnion(lefts, rights)
	}
	if options.Lengths {
		x.lengths = newLengths(lefts, rights)
	}
	return x
}

func (x *index) sortEnds() {
	if n := len(x.rights); n > 0 {
		ends := chunk.Batch{Len: n, Cols: []chunk.Vector{{Type: array.Int64, Ints: x.rights}}}
		x.byEnd, _ = new(exec.Permuter).Sort(&ends, exec.By(0).Keys)
	}
	x.ends, x.endRank = newRanks(pick(x.rights, x.byEnd)), make([]int32, len(x.byEnd))
	for rank, i := range x.byEnd {
		x.endRank[i] = int32(rank)
	}
}

// overlaps reports whether any region overlaps the given one.
func (x *index) overlaps(left, right int64) bool { return x.reach[x.starts.below(right)] > left }

// rowAt returns the row of the set that is at a place in the index.
func (x *index) rowAt(place int32) int32 {
	if x.rows == nil {
		return place
	}
	return x.rows[place]
}

// toRows turns places in the index into rows of the set.
func (x *index) toRows(places []int32) {
	if x.rows != nil {
		for i, place := range places {
			places[i] = x.rows[place]
		}
	}
}

// Distances sets dst to each pair's distance: 0 if the two overlap, else one more than the gap.
func Distances(dst []int64, a, b Regions, picks, rows []int32) {
	lefts, rights := b.Lefts, b.Rights[:len(b.Lefts)]
	for i, pick := range picks {
		row := rows[i]
		dst[i] = max(-1, lefts[row]-a.Rights[pick], a.Lefts[pick]-rights[row]) + 1
	}
}

// End returns the greatest end of a region in a set under [AnyStrand] that is not empty.
func (s *Set) End() int64 { return s.partners[0].reach[len(s.Rights)] }
