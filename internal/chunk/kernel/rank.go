package kernel

import (
	"math"
	"math/bits"
)

// rankProbe is how many values the assembly compares with a key at once.
const rankProbe = 2 * group

// Ranker finds how many of some sorted values lie below each of many keys. A search takes constant time
// unless the values crowd, and none waits for the one before. It never changes, so goroutines share it.
//
// Searches are bound by how much of a ranker the cache holds, so it has at most 6 bytes for each value.
type Ranker struct {
	// values has each one's distance from origin, less 2^31 so that signed comparisons suit it.
	// It ends with rankProbe sentinels.
	values []int32
	// firsts has, for each bucket of 1<<shift distances, the number of values before it.
	firsts []int32
	// ceiling is the least distance that is beyond all values.
	origin, ceiling int64
	shift           uint64
}

// NewRanker returns nil unless there are some values, and they lie within about 2^32 of each other.
func NewRanker(sorted []int64) *Ranker {
	n := len(sorted)
	if n == 0 || n > math.MaxInt32-rankProbe || uint64(sorted[n-1]-sorted[0]) >= math.MaxUint32 {
		return nil
	}
	r := &Ranker{origin: sorted[0], ceiling: sorted[n-1] - sorted[0] + 1, values: make([]int32, n+rankProbe)}
	r.shift = uint64(bits.Len64(uint64(r.ceiling / int64(n/2+1)))) // for two to four values in a bucket
	r.firsts = make([]int32, r.ceiling>>r.shift+2)
	for i, value := range sorted {
		distance := value - r.origin
		r.values[i] = int32(distance + math.MinInt32)
		r.firsts[distance>>(r.shift&63)+1] = int32(i + 1)
	}
	for b := 1; b < len(r.firsts); b++ {
		r.firsts[b] = max(r.firsts[b], r.firsts[b-1])
	}
	for i := n; i < len(r.values); i++ {
		r.values[i] = math.MaxInt32
	}
	return r
}

// Below sets dst[i] to the number of values that are less than keys[i]+offset.
// The offset must be small, and the values must lie within ±2^62.
func (r *Ranker) Below(dst []int32, keys []int64, offset int64) {
	keys = keys[:len(dst)]
	origin := r.origin - offset
	if n := vectorised(len(dst), 1); n > 0 {
		rankAVX2(dst, keys, r.values, r.firsts, origin, r.ceiling, r.shift)
		return
	}
	const probe = 4
	for i, key := range keys {
		distance := min(uint64(max(key, origin)-origin), uint64(r.ceiling))
		bucket, narrow := distance>>(r.shift&63), int32(int64(distance)+math.MinInt32)
		first := int64(r.firsts[bucket])
		for n := int64(r.firsts[bucket+1]) - first; n > probe; n -= n / 2 {
			first += n / 2 & -bit(r.values[first+n/2-1] < narrow)
		}
		next := (*[probe]int32)(r.values[first:])
		dst[i] = int32(first + bit(next[0] < narrow) + bit(next[1] < narrow) + bit(next[2] < narrow) + bit(next[3] < narrow))
	}
}
