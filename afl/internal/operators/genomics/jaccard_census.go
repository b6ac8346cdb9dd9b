package genomics

import (
	"cmp"
	"slices"
	"sync"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

// census finds out which samples the two sides have, and how large each is.
type census struct {
	// apart leaves out the regions that have no strand.
	apart bool
	// expected has for each side the samples that count even if no region of theirs is met.
	expected [2][]int64

	mu sync.Mutex
	// A sample's tag is its place in samples, which is the order in which workers happened to meet them.
	samples []comparedSample
	tags    map[sampleKey]int64
}

func newCensus(apart bool) *census { return &census{apart: apart, tags: map[sampleKey]int64{}} }

type sampleKey struct {
	side int
	sid  int64
}

type comparedSample struct {
	sampleKey
	bases int64
	// rank is its place among the samples of its side, by sid.
	rank int
}

// add counts some bases towards a sample, and returns its tag.
func (c *census) add(key sampleKey, bases int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	tag, known := c.tags[key]
	if !known {
		tag = int64(len(c.samples))
		c.tags[key], c.samples = tag, append(c.samples, comparedSample{sampleKey: key})
	}
	c.samples[tag].bases += bases
	return tag
}

// tagger counts the merged regions of one side, for one worker.
type tagger struct {
	census *census
	side   int
	flat   flattener
	tags   []int64
}

// tag counts a batch's regions, and returns them with their samples' tags, lent until the next call.
func (t *tagger) tag(in *chunk.Batch) (interval.Regions, []int64) {
	regions := t.flat.regions(in, t.census.apart)
	t.tags = reuse.Resized(t.tags, in.Len)
	for from, to := range runsOf(in, region.Sid) {
		var bases int64
		for i := from; i < to; i++ {
			if !t.census.apart || regions.Strands[i] != region.Unstranded {
				bases += regions.Rights[i] - regions.Lefts[i]
			}
		}
		kernel.Fill(t.tags[from:to], t.census.add(sampleKey{t.side, in.Cols[region.Sid].Int(from)}, bases))
	}
	return regions, t.tags
}

// addExpected adds the samples that have had no region.
func (c *census) addExpected() {
	for side, sids := range c.expected {
		for _, sid := range sids {
			c.add(sampleKey{side, sid}, 0)
		}
	}
}

// ranked sets each sample's rank, and returns the samples of each side by sid.
func (c *census) ranked() (sides [2][]*comparedSample) {
	for i := range c.samples {
		s := &c.samples[i]
		sides[s.side] = append(sides[s.side], s)
	}
	for _, side := range sides {
		slices.SortFunc(side, func(a, b *comparedSample) int { return cmp.Compare(a.sid, b.sid) })
		for rank, s := range side {
			s.rank = rank
		}
	}
	return sides
}
