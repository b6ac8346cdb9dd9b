package correlation

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// A rank here is twice the usual one, counted from 0. That changes no correlation, and makes a whole
// number of the mean of several ranks.

// ranker is one worker's memory for ranking.
type ranker struct {
	permuter exec.Permuter
	counts   []int32
}

// rank replaces finite values by their ranks.
func (r *ranker) rank(values []float64) {
	order, _ := r.permuter.Sort(&chunk.Batch{Len: len(values), Cols: []chunk.Vector{{Type: array.Double, Floats: values}}}, exec.By(0).Keys)
	for first, end := 0, 0; first < len(order); first = end {
		for end < len(order) && values[order[end]] == values[order[first]] {
			end++
		}
		for _, i := range order[first:end] {
			values[i] = float64(first + end - 1)
		}
	}
}

// rerank replaces some of the ranks of a sample of n values by their ranks among themselves.
// They are small whole numbers, so counting takes the place of a sort.
func (r *ranker) rerank(ranks []float64, n int) {
	// The ranks of different values lie at least 2 apart, so their halves still differ.
	r.counts = reuse.Resized(r.counts, n)
	counts := r.counts
	clear(counts)
	for _, rank := range ranks {
		counts[int(rank)>>1]++
	}
	var before int32
	for half, count := range counts {
		counts[half] = 2*before + count - 1
		before += count
	}
	for i, rank := range ranks {
		ranks[i] = float64(counts[int(rank)>>1])
	}
}
