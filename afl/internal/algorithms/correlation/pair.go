package correlation

import (
	"math"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// moments is what a correlation is made of: how many features two samples share, and the sums
// of the products of the values' deviations from their means over those features.
type moments struct {
	count      int64
	xx, yy, xy float64
}

// pairWorker computes the moments of single pairs straight from their values. That is many times slower than
// a tile's products, so it serves only samples with gaps, in two cases. For Spearman, the ranks among the shared
// features are not the samples' own. For Pearson, the shared values may lie so close together, and so far from the
// sample's mean, that their spread is lost in rounding.
type pairWorker struct {
	rowKeeper
	// first is the sample whose values are in firstRow, and present has the features that are no gaps in it.
	first               *sample
	firstRow, secondRow chunk.Vector
	present             []int32

	xs, ys, terms []float64
	ranker        ranker
}

func (w *pairWorker) momentsOf(a, b *sample) (moments, error) {
	const featureBytes = 5*8 + 2*4
	if err := w.cover(featureBytes * w.features); err != nil {
		return moments{}, err
	}
	if w.first != a {
		if err := w.load(&w.firstRow, a.strips); err != nil {
			return moments{}, err
		}
		w.first, w.present = a, kernel.SelectFloats(w.present[:0], w.firstRow.Floats, math.Inf(-1), math.Inf(1))
	}
	if err := w.load(&w.secondRow, b.strips); err != nil {
		return moments{}, err
	}
	xs, ys := w.shared()
	if len(xs) == 0 {
		return moments{}, w.run.Advance(w.features)
	}
	if w.method == Spearman && len(xs) < a.present {
		w.ranker.rerank(xs, a.present)
	}
	if w.method == Spearman && len(ys) < b.present {
		w.ranker.rerank(ys, b.present)
	}
	agg.Centre(xs, xs)
	agg.Centre(ys, ys)
	w.terms = reuse.Resized(w.terms, len(xs))
	return moments{int64(len(xs)), dot(w.terms, xs, xs), dot(w.terms, ys, ys), dot(w.terms, xs, ys)}, w.run.Advance(w.features)
}

// shared returns the two rows' values for the features that are gaps in neither.
func (w *pairWorker) shared() (xs, ys []float64) {
	w.xs, w.ys = reuse.Resized(w.xs, len(w.present)), reuse.Resized(w.ys, len(w.present))
	xs, ys, first, second, n := w.xs, w.ys, w.firstRow.Floats, w.secondRow.Floats, 0
	for _, feature := range w.present {
		y := second[feature]
		xs[n], ys[n] = first[feature], y
		n += isPresent(y) // without a branch, which gaps would make unpredictable
	}
	return xs[:n], ys[:n]
}

// isPresent returns 0 for a gap, and otherwise 1.
func isPresent(value float64) int {
	if math.IsNaN(value) {
		return 0
	}
	return 1
}

// dot returns the dot product of a and b. It overwrites terms, which may be one of them.
func dot(terms, a, b []float64) float64 {
	kernel.MulFloats(terms, a, b)
	return kernel.SumFloats(terms)
}
