package depth

import "sync"

// An entry is what a window keeps of a region: the offset at which it starts, and below that its length.
// A region that is too long for that, or that leaves its window, has an entry for each of its ends instead.
type entry uint32

const (
	entryBytes = 4
	lengthBits = 8*entryBytes - windowBits

	// These take the place of a length.
	loneStart entry = 1<<lengthBits - 2
	loneEnd   entry = 1<<lengthBits - 1
)

// isShort reports whether one entry can hold a region.
func isShort(start, end int64) bool {
	return uint64(end-start) < uint64(loneStart) && uint64(start^end) < windowBases
}

func newEntry(position int64, length entry) entry { return entry(position)<<lengthBits | length }

func (e entry) offset() uint32 { return uint32(e >> lengthBits) }

func (e entry) length() entry { return e % (1 << lengthBits) }

// deltas is the change of depth at each base of a window.
type deltas [windowBases]int32

// blankDeltas holds only those that are all zero.
var blankDeltas = sync.Pool{New: func() any { return new(deltas) }}

func (d *deltas) add(entries []entry) {
	for _, e := range entries {
		switch offset, length := e.offset(), e.length(); {
		case length < loneStart:
			d[offset]++
			d[(offset+uint32(length))%windowBases]--
		case length == loneStart:
			d[offset]++
		default:
			d[offset]--
		}
	}
}

func (d *deltas) addDeltas(other []int32) {
	for offset, delta := range other {
		d[offset] += delta
	}
}
