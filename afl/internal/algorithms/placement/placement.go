// Package placement puts regions at random places in a genome, with every place where one fits equally likely.
//
// It never tries a place and rejects it, so it is no slower where little room is left, and it knows when there is none.
// A stretch of n bases has n-L+1 places for a region of length L. With the stretches sorted from the longest down,
// those that have any come first, and the first j of them have their bases less j·(L-1). So one sorted
// list serves all lengths: a number is drawn below the count of all places, and a binary search finds its stretch.
package placement

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
)

// Stretch is bases that regions may be put on.
type Stretch struct{ Chr, Left, Right int64 }

// BytesPerStretch is the memory that a [Room] takes for each.
const BytesPerStretch = 32

// Room is some stretches. It never changes, so workers share it.
type Room struct {
	stretches []Stretch
	// before[j] is the bases of the first j stretches.
	before []int64
}

// NewRoom takes over some stretches, whose bases together must be fewer than 2^63.
func NewRoom(stretches []Stretch) *Room {
	slices.SortFunc(stretches, func(a, b Stretch) int {
		return cmp.Or(cmp.Compare(b.Right-b.Left, a.Right-a.Left), cmp.Compare(a.Chr, b.Chr), cmp.Compare(a.Left, b.Left))
	})
	room := &Room{stretches: stretches, before: make([]int64, len(stretches)+1)}
	for j, s := range stretches {
		room.before[j+1] = room.before[j] + s.Right - s.Left
	}
	return room
}

// Fitting returns how many stretches can hold a region. One of length 0 is placed as if it had one base.
func (r *Room) Fitting(length int64) int64 {
	return int64(sort.Search(len(r.stretches), func(j int) bool { return r.before[j+1]-r.before[j] < max(length, 1) }))
}

// Place returns where a region starts, given 64 random bits. Fitting is what [Room.Fitting] gave for it, which must not be 0.
func (r *Room) Place(length, fitting int64, random uint64) (chr, left int64) {
	overhang, before := max(length-1, 0), r.before
	drawn, _ := bits.Mul64(random, uint64(before[fitting]-fitting*overhang))
	place, j := int64(drawn), int64(0)
	for n := fitting; n > 1; n -= n >> 1 {
		// Which half has the place is a toss of a coin, so a mask chooses it, and not a branch.
		middle := j + n>>1
		j += n >> 1 &^ ((place - before[middle] + middle*overhang) >> 63)
	}
	stretch := &r.stretches[j]
	return stretch.Chr, stretch.Left + place - before[j] + j*overhang
}
