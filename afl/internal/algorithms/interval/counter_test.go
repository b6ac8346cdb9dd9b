package interval

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// drawRegions returns regions sorted by left and then right, some of them points.
func drawRegions(rng *rand.Rand, n int, scale int64) (r Regions) {
	ends := make([][2]int64, n)
	for i := range ends {
		left := rng.Int64N(300)
		ends[i] = [2]int64{left * scale, (left + rng.Int64N(1<<rng.IntN(7))) * scale}
	}
	slices.SortFunc(ends, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	for _, e := range ends {
		r.Lefts, r.Rights, r.Strands = append(r.Lefts, e[0]), append(r.Rights, e[1]), append(r.Strands, rng.Int64N(3))
	}
	return r
}

// One counter serves all the trials, as it serves all of a worker's samples and chromosomes.
func TestCounterAgainstAllPairs(t *testing.T) {
	defer func(was int64) { mostMarked = was }(mostMarked)
	mostMarked = 100
	rng := rand.New(rand.NewPCG(1, 2))
	var counter Counter
	for trial := range 400 {
		rule, scale := Strands(rng.IntN(int(EqualStrand)+1)), int64(1)<<(20*rng.IntN(3))
		set := NewSet(drawRegions(rng, rng.IntN(200), scale), Options{Strands: rule, Ends: true})
		want := make([]int64, len(set.Lefts))
		counter.Start(set)
		for range rng.IntN(5) {
			added := drawRegions(rng, rng.IntN(80), scale)
			counter.Add(added)
			for row := range want {
				for i, left := range added.Lefts {
					want[row] += int64(count(left < set.Rights[row] && set.Lefts[row] < added.Rights[i] && rule.match(added.Strands[i], set.Strands[row])))
				}
			}
		}
		if trial%10 == 0 {
			continue // a count that is given up must leave no trace
		}
		if got := counter.Finish(); !slices.Equal(got, want) {
			t.Fatalf("trial %d:\n got %v\nwant %v", trial, got, want)
		}
	}
}
