package correlation

import (
	"math"
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// tileStep divides the number of rows in a panel, so that [kernel.Dots] can take it on either side.
const tileStep = kernel.DotRowsA * kernel.DotRowsB

// The forms in which a panel holds a strip of its samples. All are 0 at a gap.
const (
	deviationForm = iota
	squareForm
	// presenceForm is 1 for every value.
	presenceForm
	forms
)

// The sums over the features that two samples share, where x and y are deviations from the samples' own means.
// Without gaps only the first is needed.
const (
	sumXY = iota
	sumX
	sumY
	sumXX
	sumYY
	sumOnes
	sums
)

// factors has the forms of the first sample and of the second whose product is each sum.
var factors = [sums][2]int{
	sumXY: {deviationForm, deviationForm}, sumX: {deviationForm, presenceForm}, sumY: {presenceForm, deviationForm},
	sumXX: {squareForm, presenceForm}, sumYY: {presenceForm, squareForm}, sumOnes: {presenceForm, presenceForm},
}

// Correlations returns, in no order, a cell for each ordered pair of samples. It has the two samples' numbers,
// their correlation, and how many features they share. Closing the stream frees the matrix.
func (m *Matrix) Correlations() exec.Stream {
	tiles := slices.Collect(slices.Chunk(m.samples, m.tileSamples()))
	return exec.Stream{Parts: len(tiles) * len(tiles), Release: m.spool.Close, NewReader: func() exec.Reader {
		w := &tileWorker{pairWorker: pairWorker{rowKeeper: rowKeeper{Matrix: m}}}
		return func(part int, emit exec.Emit) error {
			first, second := part/len(tiles), part%len(tiles)
			if first > second {
				return nil // its mirror image gives these cells too
			}
			return w.correlate(tiles[first], tiles[second], emit)
		}
	}}
}

// tileSamples returns how many samples a tile has. Larger tiles read the matrix fewer times, but they
// must fit a worker's allowance and the second-level cache, and be enough to keep all threads busy.
func (m *Matrix) tileSamples() int {
	const most, pairsPerThread = 8 * tileStep, 3
	for size := most; size > tileStep; size -= tileStep {
		tiles := (len(m.samples) + size - 1) / size
		if bytes := 8 * size * (2*forms*stripLength + sums*size); bytes <= m.run.Allowance && tiles*(tiles+1)/2 >= pairsPerThread*m.run.Threads {
			return size
		}
	}
	return tileStep
}

// panel is one strip of a tile. In each form it has a row for each sample, and spare rows up to a multiple of tileStep.
type panel struct {
	samples []*sample
	forms   [forms][]float64
}

func (p *panel) rows() int { return (len(p.samples) + tileStep - 1) / tileStep * tileStep }

// tileWorker correlates one pair of tiles at a time.
type tileWorker struct {
	pairWorker
	panels [2]panel
	// sums has a row for each row of the first panel, with an entry for each row of the second.
	sums [sums][]float64
	flat chunk.Vector
	out  chunk.Batch
}

func (w *tileWorker) correlate(first, second []*sample, emit exec.Emit) error {
	a, b := &w.panels[0], &w.panels[1]
	a.samples, b.samples = first, second
	if first[0] == second[0] {
		b = a
	}
	if err := w.multiply(a, b); err != nil {
		return err
	}
	for i, x := range first {
		w.out.Reset(4)
		for c, t := range []array.Type{array.Int64, array.Int64, array.Double, array.Int64} {
			w.out.Cols[c].Reset(t, 0)
		}
		for j, y := range second {
			if y.number < x.number {
				continue
			}
			found, err := w.momentsAt(i*b.rows()+j, x, y)
			if err != nil {
				return err
			}
			r := agg.Pearson(found.count, found.xx, found.yy, found.xy)
			if w.method == Covariance {
				r = agg.Covariance(found.count, found.xy)
			}
			w.addCell(x, y, r, found.count)
			if x != y {
				w.addCell(y, x, r, found.count)
			}
		}
		if err := emit(&w.out); err != nil {
			return err
		}
	}
	return nil
}

func (w *tileWorker) addCell(x, y *sample, r array.Value, count int64) {
	for c, value := range [...]array.Value{{Int: x.number}, {Int: y.number}, r, {Int: count}} {
		w.out.Cols[c].AppendValue(value)
	}
	w.out.Len++
}

// momentsAt returns the moments of two samples, whose sums are at the given place.
func (w *tileWorker) momentsAt(at int, x, y *sample) (moments, error) {
	switch {
	case x == y:
		return moments{int64(x.present), x.squares, x.squares, x.squares}, nil
	case !w.hasGaps(x) && !w.hasGaps(y):
		return moments{int64(w.features), x.squares, y.squares, w.sums[sumXY][at]}, nil
	case w.method == Spearman:
		return w.momentsOf(x, y)
	}
	n, sx, sy, sxx, syy := w.sums[sumOnes][at], w.sums[sumX][at], w.sums[sumY][at], w.sums[sumXX][at], w.sums[sumYY][at]
	found := moments{int64(n), sxx - sx*sx/n, syy - sy*sy/n, w.sums[sumXY][at] - sx*sy/n}
	// Subtracting loses as many digits as the difference is smaller than the sum. Three can be spared.
	const tolerable = 1e-3
	if n < 2 || found.xx >= tolerable*sxx && found.yy >= tolerable*syy {
		return found, nil
	}
	return w.momentsOf(x, y)
}

// multiply sets the sums that the pairs of two tiles need.
func (w *tileWorker) multiply(a, b *panel) error {
	isWhole := func(s *sample) bool { return !w.hasGaps(s) }
	needed := 1
	switch {
	case w.method != Spearman && (slices.ContainsFunc(a.samples, w.hasGaps) || slices.ContainsFunc(b.samples, w.hasGaps)):
		needed = sums
	case !slices.ContainsFunc(a.samples, isWhole) || !slices.ContainsFunc(b.samples, isWhole):
		return nil
	}
	for s := range needed {
		w.sums[s] = reuse.Resized(w.sums[s], a.rows()*b.rows())
		clear(w.sums[s])
	}
	for strip := range a.samples[0].strips {
		length := min(stripLength, w.features-strip*stripLength)
		err := w.fill(a, strip, length, needed == sums)
		if err == nil && b != a {
			err = w.fill(b, strip, length, needed == sums)
		}
		if err != nil {
			return err
		}
		for s := range needed {
			addProducts(w.sums[s], a, b, factors[s], length)
		}
		if err := w.run.Advance(length * len(a.samples)); err != nil {
			return err
		}
	}
	return nil
}

// fill makes a panel hold a strip of the given length: in all forms, or else just as deviations, which are then NaN at a gap.
func (w *tileWorker) fill(p *panel, strip, length int, allForms bool) error {
	for f := range p.forms {
		if f == deviationForm || allForms {
			p.forms[f] = reuse.Resized(p.forms[f], p.rows()*length)
		}
	}
	for i, s := range p.samples {
		cells, err := w.spool.Get(s.strips[strip], &w.buffer)
		if err != nil {
			return err
		}
		deviations := p.forms[deviationForm][i*length:][:length]
		kernel.AddFloatConst(deviations, cells.Cols[0].Flat(length, &w.flat).Floats, -s.mean)
		if !allForms {
			continue
		}
		presence := p.forms[presenceForm][i*length:][:length]
		for k, deviation := range deviations {
			mask := -uint64(isPresent(deviation))
			deviations[k], presence[k] = math.Float64frombits(math.Float64bits(deviation)&mask), math.Float64frombits(math.Float64bits(1)&mask)
		}
		kernel.MulFloats(p.forms[squareForm][i*length:][:length], deviations, deviations)
	}
	return nil
}

// addProducts adds to sums the dot products of the rows of two panels, in the given forms.
// Of a panel with itself, it skips most of those below the diagonal.
func addProducts(sums []float64, a, b *panel, forms [2]int, length int) {
	left, right, width := a.forms[forms[0]], b.forms[forms[1]], b.rows()
	for i := 0; i < len(a.samples); i += kernel.DotRowsA {
		first := 0
		if a == b {
			first = i - i%kernel.DotRowsB
		}
		for j := first; j < len(b.samples); j += kernel.DotRowsB {
			products := kernel.Dots(left[i*length:], right[j*length:], length)
			for k := range products {
				row := sums[(i+k)*width+j:][:kernel.DotRowsB]
				for l, product := range &products[k] {
					row[l] += product
				}
			}
		}
	}
}
