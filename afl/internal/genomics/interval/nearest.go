package interval

import (
	"math"
	"slices"
)

// Nearest says which regions [Set.AppendNearest] looks for.
type Nearest struct {
	// K is how many to find. All that tie with the last are found too.
	K int64
	// First finds only the lowest row at each distance.
	First bool
	// NoLower and NoHigher pass over the regions wholly on that side.
	NoLower, NoHigher bool
}

// AppendNearest appends the rows of the regions nearest to the given one, by rising
// [Distance] and then by row.
func (s *Set) AppendNearest(dst []int32, left, right, strand int64, want Nearest) []int32 {
	x, from := s.partners[strand], len(dst)
	higher := x.starts.below(right)
	dst = x.appendOverlapping(dst, left, higher)
	if want.First {
		dst = dst[:min(len(dst), from+1)]
	}
	if int64(len(dst)-from) < want.K {
		dst = x.appendApart(dst, left, right, higher, want.K-int64(len(dst)-from), want)
	}
	x.toRows(dst[from:])
	return dst
}

// appendApart appends k regions that do not overlap the given one, walking outwards: down
// through the ends, and up through the starts from the place higher.
func (x *index) appendApart(dst []int32, left, right int64, higher int, k int64, want Nearest) []int32 {
	const none = math.MaxInt64
	lower, n := 0, len(x.rights)
	if !want.NoLower {
		lower = x.ends.below(left + 1)
		higher = x.pastPoints(higher, left, right) // or they would be found on both sides
	}
	if want.NoHigher {
		higher = n
	}
	for k > 0 && (lower > 0 || higher < n) {
		gapBelow, gapAbove := int64(none), int64(none)
		if lower > 0 {
			gapBelow = left - x.ends.values[lower-1]
		}
		if higher < n {
			gapAbove = x.starts.values[higher] - right
		}
		gap, from := min(gapBelow, gapAbove), len(dst)
		for ; lower > 0 && left-x.ends.values[lower-1] == gap; lower-- {
			dst = append(dst, x.byEnd[lower-1])
		}
		slices.Reverse(dst[from:])
		for ; higher < n && x.starts.values[higher]-right == gap; higher++ {
			dst = append(dst, int32(higher))
		}
		if want.First {
			dst = dst[:from+1]
		}
		k -= int64(len(dst) - from)
	}
	return dst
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
