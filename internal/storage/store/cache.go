package store

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

// columnCache keeps stored columns in memory. A block points straight at its own, so a hit
// takes no lock and writes no shared memory. A lookup in Pebble's cache, even one that hits,
// costs as much as summing ten thousand values, and makes the cores wait for each other.
//
// The bytes are the garbage collector's, so a reader may keep what has been evicted.
type columnCache struct {
	limit int

	mu      sync.Mutex
	bytes   int
	columns []*cachedColumn
	// missed is the cache's clock: the bytes of all the columns that it has been asked to admit.
	missed int64
}

type cachedColumn struct {
	data []byte
	// wanted says that it has been read since eviction last passed it by.
	wanted atomic.Bool
	slot   *cacheSlot
}

// cacheSlot is a block's way to one of its columns.
type cacheSlot struct {
	atomic.Pointer[cachedColumn]
	missedAt int64 // under the cache's lock, and by its clock
}

func (c *cachedColumn) size() int {
	const overhead = 64
	return cap(c.data) + overhead
}

// slot returns where one of b's columns is when it is cached.
func (b *storedBlock) slot(column int) *cacheSlot {
	if b.slots.Load() == nil {
		slots := make([]cacheSlot, len(b.info.Columns))
		b.slots.CompareAndSwap(nil, &slots)
	}
	return &(*b.slots.Load())[column]
}

// data returns the slot's column, or nil if it is not cached.
func (s *cacheSlot) data() []byte {
	column := s.Load()
	if column == nil {
		return nil
	}
	if !column.wanted.Load() {
		column.wanted.Store(true)
	}
	return column.data
}

// admits notes a miss, and says whether the column is worth new memory and another's place. In a scan of far more than fits
// nearly none is, since it would be gone before it was read again. The few that get in by chance are how a cache that is
// full of old columns comes to help such a scan.
func (c *columnCache) admits(slot *cacheSlot, size int) bool {
	const luckyOneIn = 16
	c.mu.Lock()
	defer c.mu.Unlock()
	c.missed += int64(size)
	wasJustMissed := slot.missedAt > 0 && c.missed-slot.missedAt <= int64(c.limit)*3/4
	slot.missedAt = c.missed
	return c.bytes+2*size <= c.limit || wasJustMissed || rand.IntN(luckyOneIn) == 0
}

// add makes room by evicting at random, sparing once what is in use. Evicting the oldest
// would leave a repeated scan of more than fits with no hit at all.
func (c *columnCache) add(column *cachedColumn) {
	const mostSpared = 8
	c.mu.Lock()
	defer c.mu.Unlock()
	if column.size() > c.limit || column.slot.Load() != nil {
		return
	}
	for spared := 0; c.bytes+column.size() > c.limit; {
		i, last := rand.IntN(len(c.columns)), len(c.columns)-1
		victim := c.columns[i]
		if victim.wanted.Swap(false) && spared < mostSpared {
			spared++
			continue
		}
		victim.slot.Store(nil)
		c.columns[i], c.columns[last] = c.columns[last], nil
		c.columns, c.bytes = c.columns[:last], c.bytes-victim.size()
	}
	column.slot.Store(column)
	c.columns, c.bytes = append(c.columns, column), c.bytes+column.size()
}
