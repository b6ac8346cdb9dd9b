package correlation

import (
	"math"
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

// Read returns the matrix of an attribute. The cells have rank dimensions and come in row-major order, with each sample in one part.
func Read(r *exec.Run, cells exec.Stream, rank, attribute int, method Method, reserve Reserve) (*Matrix, error) {
	m := &Matrix{run: r, method: method, reserve: reserve, spool: r.NewSpool()}
	features, byPart := newCatalogue(rank-1, reserve), make([][]*sample, cells.Parts)
	err := r.Drain(cells, func(read exec.Reader) func(int) error {
		s := &sampleReader{rowKeeper: rowKeeper{Matrix: m}, attribute: attribute, runs: group.NewRuns([]int{0}), matcher: newMatcher(features)}
		return func(part int) (err error) {
			s.runs.Reset()
			if err = read(part, s.add); err == nil {
				err = s.finish()
			}
			byPart[part], s.done = s.done, nil
			return err
		}
	})
	if err != nil {
		return nil, err
	}
	ids := features.latest.Load().ids
	m.samples, m.features = slices.Concat(byPart...), len(ids)
	if err := m.checkFilling(); err != nil {
		return nil, err
	}
	return m, m.align(ids)
}

// checkFilling refuses a large matrix that would be nearly all gaps, as that of each sample's own peaks is.
func (m *Matrix) checkFilling() error {
	const alwaysAllowed, mostPlacesPerCell = 1 << 27, 64
	cells, places := 0, len(m.samples)*m.features
	for _, s := range m.samples {
		cells += s.cells
	}
	if places <= max(alwaysAllowed, mostPlacesPerCell*cells) {
		return nil
	}
	return sqlerr.New(sqlerr.OverLimit, "the %d samples or columns to compare share hardly any of their %d different regions or rows", len(m.samples), m.features).
		WithHint("For samples, measure all on the same regions first, with region_map.")
}

// sampleReader is one worker's share of Read.
type sampleReader struct {
	rowKeeper
	attribute int
	runs      *group.Runs
	matcher   *matcher
	done      []*sample

	// number and values are those of the sample that is being read.
	number int64
	values []float64

	view               chunk.Batch
	doubles            agg.Converter
	flat               chunk.Vector
	finite, deviations []float64
	ranker             ranker
}

func (s *sampleReader) add(b *chunk.Batch) error {
	from := 0
	for _, start := range s.runs.Starts(b) {
		s.addCells(b, from, int(start))
		if err := s.finish(); err != nil {
			return err
		}
		from, s.number = int(start), b.Cols[0].Int(int(start))
		s.matcher.start()
	}
	s.addCells(b, from, b.Len)
	// A cell has its coordinates if it is a stranger, its ID, a few copies of its value, and its place in a sort.
	const cellBytes = 72
	return s.cover(len(s.values) * (cellBytes + 8*len(s.matcher.batch)))
}

func (s *sampleReader) addCells(b *chunk.Batch, from, to int) {
	if from == to {
		return
	}
	s.view.View(b, from, to)
	s.matcher.add(s.view.Cols[1:], s.view.Len)
	v := s.doubles.Convert(&s.view.Cols[s.attribute], s.view.Len).Flat(s.view.Len, &s.flat)
	first := len(s.values)
	s.values = append(s.values, v.Floats[:s.view.Len]...)
	for i, null := range v.Nulls {
		if null != 0 {
			s.values[first+i] = math.NaN()
		}
	}
}

// finish keeps the sample that has been read, if there is one.
func (s *sampleReader) finish() error {
	values := s.values
	if len(values) == 0 {
		return nil
	}
	s.values = values[:0]
	ids, err := s.matcher.finish()
	if err != nil {
		return err
	}
	row := &sample{number: s.number, cells: len(values)}
	s.done = append(s.done, row)
	s.summarise(row, values)
	if !isIdentity(ids) {
		if row.featureIDs, err = s.keep(chunk.Vector{Type: array.Int64, Ints: ids}, len(ids)); err != nil {
			return err
		}
	}
	row.strips, err = s.keep(chunk.Vector{Type: array.Double, Floats: values}, len(values))
	return err
}

// summarise sets a sample's statistics. It turns infinite values into gaps and, for Spearman, the others into their ranks.
func (s *sampleReader) summarise(row *sample, values []float64) {
	finite := values
	if least, greatest, hasNaN := kernel.MinMaxFloats(values); hasNaN || math.IsInf(least, 0) || math.IsInf(greatest, 0) {
		s.finite = s.finite[:0]
		for i, value := range values {
			if math.IsNaN(value) || math.IsInf(value, 0) {
				values[i] = math.NaN()
			} else {
				s.finite = append(s.finite, value)
			}
		}
		finite = s.finite
	}
	row.present = len(finite)
	if row.present == 0 {
		return
	}
	if s.method == Spearman {
		s.ranker.rank(finite)
		if row.present < len(values) {
			fillAroundGaps(values, finite)
		}
	}
	s.deviations = reuse.Resized(s.deviations, len(finite))
	row.mean = agg.Centre(s.deviations, finite)
	row.squares = dot(s.deviations, s.deviations, s.deviations)
}

// fillAroundGaps puts the given values, in turn, in the places of dst that are no gaps.
func fillAroundGaps(dst, values []float64) {
	for i := range dst {
		if !math.IsNaN(dst[i]) {
			dst[i], values = values[0], values[1:]
		}
	}
}

// isIdentity reports whether each of some different IDs is its own index.
func isIdentity(ids []int64) bool {
	return len(ids) == 0 || ids[len(ids)-1] == int64(len(ids)-1) && kernel.IsSorted(ids)
}

// align gives each sample a value for every feature, in the features' row-major order. ids has their IDs in that order.
func (m *Matrix) align(ids []int64) error {
	inOrder := isIdentity(ids)
	misaligned := slices.DeleteFunc(slices.Clone(m.samples), func(s *sample) bool {
		return inOrder && s.cells == m.features && len(s.featureIDs) == 0
	})
	return m.run.Parallel(len(misaligned), func() func(int) error {
		keeper := rowKeeper{Matrix: m}
		var values, cellIDs chunk.Vector
		var byID, row []float64
		return func(i int) (err error) {
			const featureBytes = 4 * 8
			s := misaligned[i]
			if err := keeper.cover(featureBytes * m.features); err != nil {
				return err
			}
			if err := keeper.load(&values, s.strips); err != nil {
				return err
			}
			if err := keeper.load(&cellIDs, s.featureIDs); err != nil {
				return err
			}
			byID, row = reuse.Resized(byID, m.features), reuse.Resized(row, m.features)
			kernel.Fill(byID, math.NaN())
			if len(s.featureIDs) == 0 {
				copy(byID, values.Floats)
			}
			for cell, id := range cellIDs.Ints {
				byID[id] = values.Floats[cell]
			}
			for feature, id := range ids {
				row[feature] = byID[id]
			}
			m.spool.Drop(s.strips...)
			m.spool.Drop(s.featureIDs...)
			s.featureIDs = nil
			s.strips, err = keeper.keep(chunk.Vector{Type: array.Double, Floats: row}, len(row))
			return err
		}
	})
}

// rowKeeper is one worker's way to the rows of a matrix.
type rowKeeper struct {
	*Matrix
	buffer exec.PageBuffer
	// reserved is the memory that the worker has been granted beyond its allowance.
	reserved int
}

// cover makes sure that the worker may hold so many bytes.
func (k *rowKeeper) cover(bytes int) error {
	more := bytes - k.run.Allowance - k.reserved
	if more <= 0 {
		return nil
	}
	k.reserved += more
	return k.reserve(int64(more), "one sample for each thread")
}

// keep spools the n values of a vector, a strip to a page.
func (k *rowKeeper) keep(v chunk.Vector, n int) (pages []exec.Page, err error) {
	pages = make([]exec.Page, (n+stripLength-1)/stripLength)
	strip := chunk.Batch{Cols: make([]chunk.Vector, 1)}
	for p := 0; p < len(pages) && err == nil; p++ {
		strip.Len = min(stripLength, n-p*stripLength)
		strip.Cols[0] = v.Slice(p*stripLength, p*stripLength+strip.Len)
		pages[p], err = k.spool.Put(&strip, &k.buffer)
	}
	return pages, err
}

// load makes dst the values of some pages.
func (k *rowKeeper) load(dst *chunk.Vector, pages []exec.Page) error {
	dst.Reset(dst.Type, 0)
	return k.spool.Each(pages, &k.buffer, func(strip *chunk.Batch) error {
		dst.Append(&strip.Cols[0], 0, strip.Len)
		return nil
	})
}
