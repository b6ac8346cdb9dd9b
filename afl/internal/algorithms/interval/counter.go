package interval

import (
	"math"

	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

// CounterBytes bounds the memory that a [Counter] takes for each region of a set with this rule.
func (s Strands) CounterBytes() int {
	const count, sums, marks = 8, 4, 8
	if s == AnyStrand {
		return count + sums + marks
	}
	return 2*count + sums + 3*marks
}

// mostMarked is how many regions a counter's marks can hold. Only tests change it.
var mostMarked int64 = math.MaxUint32

// Counter counts, for each region of a set, the added regions that overlap it, without
// forming pairs: they are those that start before its end, less those that end by its start.
// It belongs to one goroutine.
type Counter struct {
	set *Set
	// marks has an entry for each of the set's partners, or only the first if they are one.
	// Summing the marks leaves them zero, up to their capacity.
	marks [region.Reverse + 1]marks
	// marked counts the regions in the marks.
	marked int64
	// counts has the sums of the marks so far, if summed is set.
	counts []int64
	summed bool

	// These are scratch memory.
	ranks    []int32
	sums     []uint32
	ofIndex  []int64
	byStrand [region.Reverse + 1]Regions
}

type marks struct {
	// started[i] counts the added regions that start before the i-th end and no earlier one.
	started []uint32
	// ended[i] counts those that end by the i-th start and no earlier one.
	ended []uint32
}

// Start begins a count from zero.
func (c *Counter) Start(s *Set) {
	if c.marked > 0 { // by a count that was never finished
		clear(c.marks[:])
	}
	c.set, c.marked, c.summed = s, 0, false
	for strand, x := range c.indexes() {
		m := &c.marks[strand]
		m.started, m.ended = reuse.Resized(m.started, len(x.rights)+1), reuse.Resized(m.ended, len(x.rights)+1)
	}
}

func (c *Counter) indexes() []*index {
	if c.set.partners[0].rows == nil {
		return c.set.partners[:1]
	}
	return c.set.partners[:]
}

// Add counts some regions, in any order.
func (c *Counter) Add(regions Regions) {
	if c.marked+int64(len(regions.Lefts)) > mostMarked {
		c.sumMarks()
	}
	c.marked += int64(len(regions.Lefts))
	indexes := c.indexes()
	if len(indexes) == 1 {
		c.mark(&c.marks[0], indexes[0], regions)
		return
	}
	for strand := range c.byStrand {
		c.byStrand[strand] = c.byStrand[strand].emptied()
	}
	for i, left := range regions.Lefts {
		some := &c.byStrand[regions.Strands[i]]
		some.Lefts, some.Rights = append(some.Lefts, left), append(some.Rights, regions.Rights[i])
	}
	for strand, x := range indexes {
		c.mark(&c.marks[strand], x, c.byStrand[strand])
	}
}

func (r Regions) emptied() Regions { return Regions{Lefts: r.Lefts[:0], Rights: r.Rights[:0]} }

// mark adds regions to the marks of an index.
func (c *Counter) mark(m *marks, x *index, regions Regions) {
	c.ranks = reuse.Resized(c.ranks, len(regions.Lefts))
	ranks, lefts, rights := c.ranks, regions.Lefts, regions.Rights[:len(c.ranks)]
	x.ends.belowEach(ranks, lefts, 1)
	kernel.Tally(m.started, ranks)
	x.starts.belowEach(ranks, rights, 0)
	for i, left := range lefts {
		if left == rights[i] {
			ranks[i] = int32(x.pastPoints(int(ranks[i]), left, left))
		}
	}
	kernel.Tally(m.ended, ranks)
}

// Finish returns the count for each row, lent until the next call.
func (c *Counter) Finish() []int64 {
	c.sumMarks()
	return c.counts
}

// sumMarks moves what the marks hold into the counts.
func (c *Counter) sumMarks() {
	c.counts = reuse.Resized(c.counts, len(c.set.Lefts))
	indexes, first := c.indexes(), !c.summed
	c.marked, c.summed = 0, true
	if first && len(indexes) == 1 {
		c.drain(c.counts, &c.marks[0], indexes[0])
		return
	}
	if first {
		clear(c.counts)
	}
	for strand, x := range indexes {
		c.ofIndex = reuse.Resized(c.ofIndex, len(x.rights))
		c.drain(c.ofIndex, &c.marks[strand], x)
		for place, count := range c.ofIndex {
			c.counts[x.rowAt(int32(place))] += count
		}
	}
}

// drain sets dst to the count for each region of an index, and leaves its marks zero.
func (c *Counter) drain(dst []int64, m *marks, x *index) {
	c.sums = reuse.Resized(c.sums, len(dst))
	kernel.DrainSums(c.sums, m.started)
	kernel.DrainDifferences(dst, c.sums, x.endRank, m.ended)
	m.started[len(dst)], m.ended[len(dst)] = 0, 0
}
