package depth

import (
	"sync"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/internal/budget"
	"arrayd/internal/sqlerr"
)

const (
	// A bucket's segments double in length between these, so sparse windows waste little.
	leastSegment, mostSegment = 16, 1024
	slabEntries               = 1 << 16
)

// slab is the memory that segments are cut from. Fresh pages would cost more than filling them.
type slab [slabEntries]entry

var slabs = sync.Pool{New: func() any { return new(slab) }}

// bucket is one collector's entries in one window.
type bucket struct {
	// tail is the segment being filled.
	tail []entry
	// net is the starts less the ends.
	net int64

	place
	full [][]entry
	// dense takes over the listed entries whenever they outgrow it.
	dense *deltas
	// spilled is the last of a chain of records on disk, if its size is not 0.
	spilled exec.Extent
	// retired counts the entries that have left tail, and listed those of them in full.
	retired, listed int64
}

// Collector adds regions to a pile. It belongs to one goroutine.
type Collector struct {
	pile *Pile
	directory

	slabs []*slab
	// free is what is left of the last slab, and spare the longest segments that have been emptied.
	free  []entry
	spare [][]entry

	memory *budget.Budget
	// entriesSize is the bytes that spilling would free.
	entriesSize int64
}

// NewCollector may be called concurrently.
func (p *Pile) NewCollector() *Collector {
	c := &Collector{pile: p, directory: newDirectory(), memory: p.run.Memory.Share()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.collectors = append(p.collectors, c)
	return c
}

// Add takes the starts and the ends of regions, in any order. None may be negative. They need not be
// equally many in one call, but it is fastest if each start is beside the end of its own region.
func (c *Collector) Add(track Track, starts, ends []int64) error {
	near, pairs := c.nearBuckets(track), min(len(starts), len(ends))
	for i := 0; i < pairs; i++ {
		if i += dropShort(*near, starts[i:pairs], ends[i:]); i == pairs {
			break
		}
		if start, end := starts[i], ends[i]; isShort(start, end) {
			c.drop(track, near, start, entry(end-start))
		} else {
			c.drop(track, near, start, loneStart).net++
			c.drop(track, near, end, loneEnd).net--
		}
	}
	for _, start := range starts[pairs:] {
		c.drop(track, near, start, loneStart).net++
	}
	for _, end := range ends[pairs:] {
		c.drop(track, near, end, loneEnd).net--
	}
	return c.settle()
}

// dropShort drops regions for as long as each is short and finds a bucket with room, and returns how many.
// It calls nothing, so that its values stay in registers.
//
//go:noinline
func dropShort(near []*bucket, starts, ends []int64) int {
	ends = ends[:len(starts)]
	for i, start := range starts {
		number := uint64(start >> windowBits)
		if number >= uint64(len(near)) || !isShort(start, ends[i]) {
			return i
		}
		b := near[number]
		if b == nil || len(b.tail) >= cap(b.tail) {
			return i
		}
		n := len(b.tail)
		b.tail = b.tail[:n+1]
		b.tail[n] = newEntry(start, entry(ends[i]-start))
	}
	return len(starts)
}

// drop puts an entry in the bucket for a position, and returns that bucket.
func (c *Collector) drop(track Track, near *[]*bucket, position int64, length entry) *bucket {
	b := c.bucketAt(place{track, position >> windowBits}, near)
	if len(b.tail) == cap(b.tail) {
		c.makeRoom(b)
	}
	b.tail = append(b.tail, newEntry(position, length))
	return b
}

// makeRoom gives a bucket an empty tail.
func (c *Collector) makeRoom(b *bucket) {
	b.retired += int64(len(b.tail))
	if len(b.tail) > 0 {
		b.full = append(b.full, b.tail)
		b.listed += int64(len(b.tail))
	}
	if b.listed >= windowBases {
		c.fold(b)
	}
	b.tail = c.segment(min(max(2*len(b.tail), leastSegment), mostSegment))
}

// fold moves a bucket's listed entries into its deltas. It takes many at once, since the
// deltas must first come into the processor's cache.
func (c *Collector) fold(b *bucket) {
	if b.dense == nil {
		b.dense = new(deltas)
		c.entriesSize += windowBases * entryBytes
	}
	for _, segment := range b.full {
		b.dense.add(segment)
		if cap(segment) == mostSegment {
			c.spare = append(c.spare, segment[:0])
		}
	}
	b.full, b.listed = b.full[:0], 0
}

func (c *Collector) segment(n int) []entry {
	const sliceHeader = 24
	if last := len(c.spare) - 1; last >= 0 && n == mostSegment {
		segment := c.spare[last]
		c.spare = c.spare[:last]
		return segment
	}
	if len(c.free) < n {
		s := slabs.Get().(*slab)
		c.slabs, c.free = append(c.slabs, s), s[:]
	}
	segment := c.free[:0:n]
	c.free = c.free[n:]
	c.entriesSize += int64(n*entryBytes + sliceHeader)
	return segment
}

// settle draws on the budget for what the last regions took, and spills if it is refused.
func (c *Collector) settle() error {
	const leastDirectory, advance = 16 << 20, 32 << 10
	owed, run := c.entriesSize+c.directorySize-c.memory.Used(), c.pile.run
	if owed <= 0 {
		return nil
	}
	if c.directorySize > max(c.memory.Limit()/int64(run.Threads), leastDirectory) {
		return sqlerr.New(sqlerr.OutOfMemory, "the regions are scattered over more stretches of %d bases than memory can list", windowBases).
			WithHint("Take fewer chromosomes at a time, or give the server more --memory.")
	}
	// All workers share the budget, so taking more than is owed spares them a turn at it for every few regions.
	if c.memory.TryTake(owed + advance) {
		return nil
	}
	if c.entriesSize > int64(run.Allowance) {
		if err := c.spill(); err != nil {
			return err
		}
	}
	c.memory.Take(c.entriesSize + c.directorySize - c.memory.Used())
	return nil
}

func (c *Collector) freeEntries() {
	for _, s := range c.slabs {
		slabs.Put(s)
	}
	c.slabs, c.free, c.spare, c.entriesSize = nil, nil, nil, 0
}

func (c *Collector) release() {
	c.freeEntries()
	c.memory.GiveAll()
}
