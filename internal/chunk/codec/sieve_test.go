package codec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"arrayd/internal/chunk/where"
)

func TestSieveAgreesWithSearch(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, span := range []int64{50, 3000, 1 << 20, math.MaxInt64} {
		values := make([]int64, 400)
		for i := range values {
			values[i] = rng.Int64N(span) - span/2
		}
		set := values[:40]
		ranges := where.OneOf(0, set).Ints
		s := newSieve(ranges)
		for _, value := range values {
			if slices.Min(set) <= value && value <= slices.Max(set) && s.holds(ranges, value) != slices.Contains(set, value) {
				t.Fatalf("within a span of %d, the sieve is wrong about %d", span, value)
			}
		}
	}
}
