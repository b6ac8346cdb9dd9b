package interval

import (
	"arrayd/array"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

// CoverageBytes is the memory that a [Coverage] takes for each region of a set.
const CoverageBytes = 8

// Coverage finds, for each region of a set, how many of its bases the added regions cover. It forms no
// pairs: the answer is the covered bases before the region's end, less those before its start, and one
// sweep passes both places. The set needs [Options.Ends]. A Coverage belongs to one goroutine.
type Coverage struct {
	set     *Set
	covered []int64
	// sweeps has an entry for each of some indexes that have no row in common.
	sweeps []sweep
	// tracks has, for each strand, the bases covered so far by the regions that it may be paired with.
	tracks [region.Reverse + 1]track
}

// sweep is how many of an index's starts and ends have been passed.
type sweep struct {
	*index
	started, ended int
}

// track is the union of some regions that came by rising start.
type track struct{ bases, reach int64 }

// before returns the covered bases before a position, which no region so far starts after.
func (t track) before(position int64) int64 { return t.bases - max(t.reach-position, 0) }

// Start begins with nothing covered.
func (c *Coverage) Start(s *Set) {
	c.set, c.covered, c.sweeps = s, reuse.Resized(c.covered, len(s.Lefts)), c.sweeps[:0]
	clear(c.covered)
	clear(c.tracks[:])
	indexes := s.partners[:]
	if s.rule == AnyStrand || s.rule == CompatibleStrand {
		indexes = indexes[region.Unstranded:][:1] // which has every row
	}
	for _, x := range indexes {
		c.sweeps = append(c.sweeps, sweep{index: x})
	}
}

// Add takes more regions. All must come in the order of their starts.
func (c *Coverage) Add(regions Regions) {
	for i, left := range regions.Lefts {
		c.passUpTo(left)
		for strand := range c.tracks {
			if t := &c.tracks[strand]; c.set.rule.match(int64(strand), regions.Strands[i]) {
				t.bases += max(regions.Rights[i]-max(left, t.reach), 0)
				t.reach = max(t.reach, regions.Rights[i])
			}
		}
	}
}

// passUpTo accounts for the set's starts and ends up to a position.
func (c *Coverage) passUpTo(position int64) {
	for i := range c.sweeps {
		s := &c.sweeps[i]
		// The values end with sentinels that are beyond every position.
		for ; s.starts.values[s.started] <= position; s.started++ {
			row := s.rowAt(int32(s.started))
			c.covered[row] -= c.trackOf(row).before(s.starts.values[s.started])
		}
		for ; s.ends.values[s.ended] <= position; s.ended++ {
			row := s.rowAt(s.byEnd[s.ended])
			c.covered[row] += c.trackOf(row).before(s.ends.values[s.ended])
		}
	}
}

func (c *Coverage) trackOf(row int32) track {
	if c.set.rule == AnyStrand {
		return c.tracks[region.Unstranded]
	}
	return c.tracks[c.set.Strands[row]]
}

// Finish returns the covered bases of each row, lent until the next Start.
func (c *Coverage) Finish() []int64 {
	c.passUpTo(array.MaxCoordinate)
	return c.covered
}
