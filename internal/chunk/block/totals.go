package block

import (
	"slices"

	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// fewestTotalled is the least cells that are worth a total.
const fewestTotalled = 128

// emitTotals emits a span as totals if it can, and reports whether it has.
func (r *Reader) emitTotals(span codec.Span) (done bool, err error) {
	if len(r.Shortcuts.Summed) == 0 || span.To-span.From < fewestTotalled || len(r.filters) > 1 {
		return false, nil
	}
	var filter *codec.Filter
	if len(r.filters) == 1 {
		filter = &r.filters[0]
		if len(r.Shortcuts.Summed) > 1 || !filter.IsRangeOf(&r.columns[r.Shortcuts.Summed[0]]) {
			return false, nil
		}
	}
	if err := r.flush(); err != nil {
		return false, err
	}
	if err := r.openWanted(); err != nil || !r.canTotal(span) {
		return false, err
	}
	r.runBounds = append(r.runBounds[:0], int32(span.From))
	for at := span.From; at < span.To; {
		at = min(span.To, r.runEnd(at))
		r.runBounds = append(r.runBounds, int32(at))
	}
	return true, r.emitRuns(r.runBounds, filter)
}

func (r *Reader) canTotal(span codec.Span) bool {
	for _, c := range r.wanted {
		if slices.Contains(r.Shortcuts.Summed, c) {
			if !r.columns[c].CanTotal(span) {
				return false
			}
		} else if r.info.Columns[c].form != constant && !slices.Contains(r.inRuns, c) {
			return false
		}
	}
	return true
}

// emitRuns emits one batch with the totals of those runs, between the given bounds, in which some cell passes the filter.
func (r *Reader) emitRuns(bounds []int32, filter *codec.Filter) error {
	runs := len(bounds) - 1
	starts := bounds[:runs]
	for _, c := range r.Shortcuts.Summed {
		v := &r.decoded[c]
		counts, sums := reuse.Resized(v.Ints, runs), reuse.Resized(v.Floats, runs)
		r.columns[c].Total(counts, sums, bounds, filter)
		if filter != nil { // then this is the only summed column
			counts, sums, starts = dropEmptyRuns(counts, sums, starts)
		}
		*v = chunk.Vector{Ints: counts, Floats: sums}
		r.batch.Len, r.batch.Cols[c] = int(kernel.SumInts(counts)), *v
	}
	if r.batch.Len == 0 {
		return nil
	}
	for _, c := range r.wanted {
		if slices.Contains(r.Shortcuts.Summed, c) {
			continue
		}
		if err := r.columns[c].Read(&r.decoded[c], codec.Cells{Only: starts}, nil); err != nil {
			return err
		}
		r.batch.Cols[c] = r.decoded[c]
	}
	return r.emit(&r.batch)
}

func dropEmptyRuns(counts []int64, sums []float64, starts []int32) ([]int64, []float64, []int32) {
	kept := 0
	for i, count := range counts {
		if count > 0 {
			counts[kept], sums[kept], starts[kept] = count, sums[i], starts[i]
			kept++
		}
	}
	return counts[:kept], sums[:kept], starts[:kept]
}
