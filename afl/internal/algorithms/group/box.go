package group

import (
	"math"

	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// A box may always have usualPlaces, and up to mostPlaces if there is the memory.
const usualPlaces, mostPlaces = 1 << 16, 1 << 21

// box remembers the groups of integer keys that lie close together, in a plain array.
type box struct {
	// extraPlaces is how many more than usualPlaces it may have.
	extraPlaces int
	// ranges has the keys' bounds. It is empty if there is no box.
	ranges []keyRange
	// groups has, in row-major order, each key's group plus 1, or 0 if that is not known.
	groups []int32
	// credit is the cells seen since the box was last started afresh, which pay for its places.
	credit int

	own, joint      []keyRange
	places, scratch []int64
}

type keyRange struct{ low, high int64 }

func (r keyRange) width() int { return int(min(uint64(r.high-r.low), mostPlaces) + 1) }

// including returns r if it holds other. Otherwise it grows by a quarter more than it must,
// so that keys which creep outwards do not need a new box each time.
func (r keyRange) including(other keyRange) keyRange {
	joint := keyRange{min(r.low, other.low), max(r.high, other.high)}
	slack := int64(joint.width() / 4)
	if joint.low < r.low && joint.low > math.MinInt64+slack {
		joint.low -= slack
	}
	if joint.high > r.high && joint.high < math.MaxInt64-slack {
		joint.high += slack
	}
	return joint
}

// volume returns the number of keys in some ranges, or more than mostPlaces if it is large.
func volume(ranges []keyRange) int {
	places := 1
	for _, r := range ranges {
		places = min(places, mostPlaces+1) * r.width()
	}
	return places
}

func (b *box) limit() int { return min(usualPlaces+b.extraPlaces, mostPlaces) }

// suits reports whether the keys last given to cover lie in a range that a box can hold,
// and that so many groups do not leave nearly empty.
func (b *box) suits(groups int) bool {
	const sparsest = 8
	return len(b.own) > 0 && volume(b.own) <= min(b.limit(), sparsest*groups)
}

func (b *box) reset() { b.ranges, b.own, b.credit = b.ranges[:0], b.own[:0], 0 }

// cover makes the box hold all the given keys if that is cheap, and reports whether it does.
func (b *box) cover(keys *chunk.Batch) bool {
	const placesPerCell = 4
	b.own, b.joint = b.own[:0], b.joint[:0]
	for k := range keys.Cols {
		var r keyRange
		r.low, r.high = kernel.MinMaxInts(keys.Cols[k].Ints)
		b.own = append(b.own, r)
		if len(b.ranges) > 0 {
			r = b.ranges[k].including(r)
		}
		b.joint = append(b.joint, r)
	}
	b.credit += keys.Len
	switch joint := volume(b.joint); {
	case len(b.ranges) > 0 && joint == len(b.groups):
		return true
	case len(b.ranges) > 0 && joint <= b.limit():
		if joint > placesPerCell*b.credit {
			return false
		}
		b.widen()
	case volume(b.own) <= min(b.limit(), placesPerCell*b.credit):
		b.ranges, b.groups = append(b.ranges[:0], b.own...), reuse.Resized(b.groups, volume(b.own))
		clear(b.groups)
		b.credit = 0
	default:
		return false
	}
	return true
}

// widen gives the box the joint ranges, and keeps what it knows.
func (b *box) widen() {
	wider := make([]int32, volume(b.joint))
	copyBox(wider, b.joint, b.groups, b.ranges)
	b.groups, b.ranges = wider, append(b.ranges[:0], b.joint...)
}

// copyBox copies a row-major array into one whose ranges include its own.
func copyBox(dst []int32, dstRanges []keyRange, src []int32, srcRanges []keyRange) {
	offset := int(srcRanges[0].low - dstRanges[0].low)
	if len(srcRanges) == 1 {
		copy(dst[offset:], src)
		return
	}
	dstStride, srcStride := volume(dstRanges[1:]), volume(srcRanges[1:])
	for i := range srcRanges[0].width() {
		copyBox(dst[(offset+i)*dstStride:], dstRanges[1:], src[i*srcStride:][:srcStride], srcRanges[1:])
	}
}

// placesOf returns where in groups each of some covered keys is, lent until the next call.
func (b *box) placesOf(keys *chunk.Batch) []int64 {
	b.places, b.scratch = reuse.Resized(b.places, keys.Len), reuse.Resized(b.scratch, keys.Len)
	clear(b.places)
	// Sums may wrap round on the way, and still come right.
	offset, stride := int64(0), int64(1)
	for k := len(b.ranges) - 1; k >= 0; k-- {
		r, v := b.ranges[k], &keys.Cols[k]
		offset -= r.low * stride
		switch {
		case v.Const:
			offset += v.Ints[0] * stride
		case stride == 1:
			kernel.AddInts(b.places, b.places, v.Ints)
		default:
			kernel.MulIntConst(b.scratch, v.Ints, stride)
			kernel.AddInts(b.places, b.places, b.scratch)
		}
		stride *= r.high - r.low + 1
	}
	kernel.AddIntConst(b.places, b.places, offset)
	return b.places
}
