package interval

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"arrayd/internal/chunk/kernel"
)

// probe is how many values a search compares at once, without a branch.
const probe = 4

// ranks counts the sorted values below a given one, in constant time unless they crowd.
type ranks struct {
	// values ends with probe sentinels.
	values []int64
	// firsts has, for each bucket of 1<<shift coordinates from base, the number of values
	// before it. The first and last buckets also take whatever lies beyond them.
	firsts []int32
	base   int64
	shift  uint8
	// compact serves many searches at once, and is made at the first. It gives nil if the values lie too far apart.
	compact func() *kernel.Ranker
}

// newRanks takes over the memory of sorted, which should have room for probe more.
func newRanks(sorted []int64) ranks {
	n := len(sorted)
	r := ranks{firsts: make([]int32, 2*n+2)}
	if n > 0 {
		// The buckets span the bulk of the values, so that a few far ones do not widen them.
		low, high := sorted[n/64], sorted[n-1-n/64]
		margin := (high - low) / 32
		r.base = low - margin
		r.shift = uint8(bits.Len64(uint64((high + margin - r.base) / int64(2*n))))
	}
	for _, value := range sorted {
		r.firsts[r.bucket(value)+1]++
	}
	for b := 1; b < len(r.firsts); b++ {
		r.firsts[b] += r.firsts[b-1]
	}
	r.values = append(sorted, slices.Repeat([]int64{math.MaxInt64}, probe)...) //nolint:gocritic // sorted is ours
	values := r.values[:n]
	r.compact = sync.OnceValue(func() *kernel.Ranker { return kernel.NewRanker(values) })
	return r
}

func (r *ranks) bucket(value int64) int64 {
	return min((max(value, r.base)-r.base)>>(r.shift&63), int64(len(r.firsts)-2))
}

// below returns how many values are less than the given one, which must be within 2^62 of
// a coordinate.
func (r *ranks) below(value int64) int {
	b := r.bucket(min(value, math.MaxInt64/2+1))
	first := int(r.firsts[b])
	for n := int(r.firsts[b+1]) - first; n > probe; n -= n / 2 {
		first += n / 2 & -count(r.values[first+n/2-1] < value)
	}
	next := (*[probe]int64)(r.values[first:])
	return first + count(next[0] < value) + count(next[1] < value) + count(next[2] < value) + count(next[3] < value)
}

// belowEach sets dst[i] to how many values are less than keys[i]+offset.
func (r *ranks) belowEach(dst []int32, keys []int64, offset int64) {
	if compact := r.compact(); compact != nil {
		compact.Below(dst, keys, offset)
		return
	}
	for i := range dst {
		dst[i] = int32(r.below(keys[i] + offset))
	}
}

// firstEqual returns the first place that has the same value as the given one.
func (r *ranks) firstEqual(place int) int {
	if place == 0 || r.values[place-1] != r.values[place] {
		return place
	}
	return r.below(r.values[place])
}

// pastEqual returns the first place that has a greater value than the given one.
func (r *ranks) pastEqual(place int) int {
	if r.values[place+1] != r.values[place] {
		return place + 1
	}
	return r.below(r.values[place] + 1)
}

// count is 1 for true, and compiles to no branch.
func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
