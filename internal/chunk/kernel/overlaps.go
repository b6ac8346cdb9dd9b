package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

const (
	// overlapProbe is how many intervals the assembly compares with a group of regions in one step.
	overlapProbe = 6
	// bucketsPerInterval is the most that [Intervals] has. With fewer, more steps start at an interval that has ended already.
	bucketsPerInterval = 8
	// stepsPerRegion bounds the steps of a count to about the time of a binary search for each region.
	stepsPerRegion = 3
)

// Intervals counts how many pairs of one of its half-open intervals and one of many regions overlap.
// It is for regions that come sorted and outnumber the intervals. It never changes, so goroutines share it.
//
// A region overlaps as many intervals as start before its right, less those that end by its left. So starts and
// ends are sorted apart, and the k-th start is kept beside the k-th end. Where that end is before the region's left,
// the two cancel, and where that start is after its right, neither counts. Only the few k in between are
// looked at. They are much the same for neighbouring regions, so eight regions share one look-up and all comparisons.
type Intervals struct {
	// bounds has the k-th least start, and the k-th least end less 1. It ends with overlapProbe+1 sentinels.
	bounds [][2]int32
	// firsts has, for each bucket of 1<<shift coordinates, the number of ends before it. The last has all further coordinates.
	firsts []int32
	shift  uint64
	// points has the sorted places of the intervals of length 0. A region of length 0 at such a place does not overlap
	// that interval, which has not started before it and yet has ended, and so would count as -1.
	points []int32
}

// IntervalsBytes bounds the memory of so many intervals.
func IntervalsBytes(n int) int { return (12+4*bucketsPerInterval)*n + 192 }

// NewIntervals takes intervals that are sorted by their starts, none of which is negative or after its end.
// It returns nil unless all coordinates are less than the greatest int32.
func NewIntervals(starts, ends []int64) *Intervals {
	sortedEnds, greatest := slices.Clone(ends), int64(0)
	slices.Sort(sortedEnds)
	if len(ends) > 0 {
		greatest = sortedEnds[len(ends)-1]
	}
	if greatest >= math.MaxInt32 {
		return nil
	}
	x := &Intervals{bounds: make([][2]int32, 0, len(ends)+overlapProbe+1)}
	x.shift = uint64(bits.Len64(uint64(greatest / int64(bucketsPerInterval*len(ends)+1))))
	x.firsts = make([]int32, 0, greatest>>x.shift+2)
	for k, end := range sortedEnds {
		x.bounds = append(x.bounds, [2]int32{int32(starts[k]), int32(end - 1)})
		for int64(len(x.firsts)) <= end>>x.shift {
			x.firsts = append(x.firsts, int32(k))
		}
		if starts[k] == ends[k] {
			x.points = append(x.points, int32(starts[k]))
		}
	}
	x.firsts = append(x.firsts, int32(len(ends)))
	for range overlapProbe + 1 {
		x.bounds = append(x.bounds, [2]int32{math.MaxInt32, math.MaxInt32})
	}
	return x
}

// Overlaps returns the pairs that overlap, and the sum of the regions' lengths, which costs nothing more.
// No coordinate may be negative, and there may be a million regions at most.
//
// It reports false if a region ends before it starts. It may do so too if the regions are not sorted by left,
// or if so many intervals lie among them that searching for each region would be faster.
func (x *Intervals) Overlaps(lefts, rights []int32) (pairs, lengths int64, ok bool) {
	rights = rights[:len(lefts)]
	steps, n := stepsPerRegion*len(lefts), vectorised(len(lefts), group)
	if n > 0 {
		var sums overlapSums
		if steps = overlapsAVX2((*[4][32]byte)(&sums), lefts[:n], rights, x.bounds, x.firsts, x.shift, steps); steps < 0 {
			return 0, 0, false
		}
		if pairs, lengths, ok = sums.total(); !ok {
			return 0, 0, false
		}
	}
	comparisons, intervals := steps*overlapProbe, x.bounds[:len(x.bounds)-overlapProbe-1]
	for i := n; i < len(lefts); i++ {
		left, right := lefts[i], rights[i]
		k := int(x.firsts[min(uint64(left)>>(x.shift&63), uint64(len(x.firsts)-1))])
		for ; k < len(intervals) && intervals[k][0] <= right && comparisons >= 0; k++ {
			pairs, comparisons = pairs+bit(intervals[k][0] < right)-bit(intervals[k][1] < left), comparisons-1
		}
		if right < left || comparisons < 0 {
			return 0, 0, false
		}
		lengths += int64(right - left)
	}
	return pairs + x.sharedPoints(lefts, rights), lengths, true
}

// sharedPoints returns the pairs of an interval and a region that both have length 0 and lie at one place.
func (x *Intervals) sharedPoints(lefts, rights []int32) (pairs int64) {
	if len(x.points) == 0 {
		return 0
	}
	for i, left := range lefts {
		if left == rights[i] && left < math.MaxInt32 {
			from, _ := slices.BinarySearch(x.points, left)
			to, _ := slices.BinarySearch(x.points, left+1)
			pairs += int64(to - from)
		}
	}
	return pairs
}

// overlapSums is the four vectors in which the assembly counts. The first has the pairs, in lanes of 32 bits. The second
// has the lengths, added in lanes of 64 bits although each of those held two, and the third the upper of each two by itself.
// A lane of the fourth is negative if a region ended before its start, or started before the first of its group.
type overlapSums [4][32]byte

func (s *overlapSums) total() (pairs, lengths int64, ok bool) {
	var faults uint32
	for lane := range group {
		pairs += int64(int32(binary.LittleEndian.Uint32(s[0][4*lane:])))
		faults |= binary.LittleEndian.Uint32(s[3][4*lane:])
	}
	for lane := range lanes {
		both, upper := binary.LittleEndian.Uint64(s[1][8*lane:]), binary.LittleEndian.Uint64(s[2][8*lane:])
		lengths += int64(both - upper<<32 + upper)
	}
	return pairs, lengths, int32(faults) >= 0
}
