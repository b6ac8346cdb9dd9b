package codec

import (
	"math/bits"

	"arrayd/internal/chunk/where"
)

// sieve spares most values the search among many ranges, as in v in (thousands of numbers). It has a bit
// for each remainder modulo its size, which is set if some value in the ranges leaves that remainder.
type sieve struct {
	words []uint64
	// exact means that the ranges span less than its size, so that between their ends a set bit needs no search.
	exact bool
}

// newSieve returns the zero sieve if the ranges are too few to need one, or too many or too long for one to help.
func newSieve(ranges []where.Range[int64]) sieve {
	const fewestRanges, mostRanges = 8, 1 << 16
	if len(ranges) < fewestRanges || len(ranges) > mostRanges {
		return sieve{}
	}
	words := make([]uint64, 1<<bits.Len(uint(len(ranges))))
	size := 64 * uint64(len(words))
	remaining := size / 8
	for _, r := range ranges {
		length := uint64(r.High - r.Low)
		if length >= remaining {
			return sieve{}
		}
		remaining -= length + 1
		for i := range length + 1 {
			bit := (uint64(r.Low) + i) & (size - 1)
			words[bit/64] |= 1 << (bit % 64)
		}
	}
	return sieve{words, uint64(ranges[len(ranges)-1].High-ranges[0].Low) < size}
}

// holds reports whether a value that lies between the ends of the ranges is in one of them.
func (s *sieve) holds(ranges []where.Range[int64], value int64) bool {
	if s.words != nil && s.words[uint64(value)/64&uint64(len(s.words)-1)]>>(uint64(value)%64)&1 == 0 {
		return false
	}
	return s.exact || contains(ranges, value)
}
