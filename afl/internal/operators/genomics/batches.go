package genomics

import (
	"iter"
	"math"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

func integer(n int64) array.Value { return array.Value{Type: array.Int64, Int: n} }

// integers returns a vector that shares values.
func integers(values []int64) chunk.Vector { return chunk.Vector{Type: array.Int64, Ints: values} }

// constant returns a vector that is n in every cell.
func constant(n int64) chunk.Vector {
	return chunk.Vector{Type: array.Int64, Const: true, Ints: []int64{n}}
}

func intColumn(name string) plan.Column { return plan.Column{Name: name, Type: array.Int64} }

// realAt returns a number of any type as a double.
func realAt(v *chunk.Vector, i int) float64 {
	switch {
	case v.Type.Kind() == array.FloatKind:
		return v.Float(i)
	case v.Type == array.Uint64:
		return float64(uint64(v.Int(i)))
	}
	return float64(v.Int(i))
}

// realOrNaN is [realAt] with NaN for a null.
func realOrNaN(v *chunk.Vector, i int) float64 {
	if v.IsNull(i) {
		return math.NaN()
	}
	return realAt(v, i)
}

// flattener gives the coordinates of batches as plain slices.
type flattener struct {
	lefts, rights, strands chunk.Vector
	zeros                  []int64
}

// regions returns b's, lent until the next call. Unless stranded, all are on strand '.'.
func (f *flattener) regions(b *chunk.Batch, stranded bool) interval.Regions {
	regions := interval.Regions{
		Lefts:  b.Cols[region.Left].Flat(b.Len, &f.lefts).Ints[:b.Len],
		Rights: b.Cols[region.Right].Flat(b.Len, &f.rights).Ints[:b.Len],
	}
	if stranded {
		regions.Strands = b.Cols[region.Strand].Flat(b.Len, &f.strands).Ints[:b.Len]
	} else {
		f.zeros = reuse.Resized(f.zeros, b.Len)
		regions.Strands = f.zeros
	}
	return regions
}

// runEnd returns the first cell after from that differs from it in one of some dimensions.
func runEnd(b *chunk.Batch, from int, dims ...int) int {
	// One dimension may stay the same for far longer than another, so each is searched in ever longer stretches.
	for start, reach := from+1, 16; start < b.Len; start, reach = start+reach, 4*reach {
		limit := min(start+reach, b.Len)
		to, varies := limit, false
		for _, d := range dims {
			if v := &b.Cols[d]; !v.Const {
				end := start
				for end < to && v.Ints[end] == v.Ints[from] {
					end++
				}
				to, varies = end, true
			}
		}
		if to < limit {
			return to
		}
		if !varies {
			break
		}
	}
	return b.Len
}

// runsOf gives the first cell of each run of cells that agree in some dimensions, and the cell after its last.
func runsOf(b *chunk.Batch, dims ...int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		// Mostly only one of the dimensions varies within a batch, and a run of a few cells must cost little.
		var values []int64
		varying := 0
		for _, d := range dims {
			if v := &b.Cols[d]; !v.Const {
				values, varying = v.Ints[:b.Len], varying+1
			}
		}
		for from := 0; from < b.Len; {
			to := from + 1
			if varying == 1 {
				for to < len(values) && values[to] == values[from] {
					to++
				}
			} else {
				to = runEnd(b, from, dims...)
			}
			if !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// splitter cuts batches where some dimensions change.
type splitter struct {
	dims []int
	// end returns where the batch that starts at a cell must end. It need not cut at every change.
	end func(b *chunk.Batch, from int) int
	// regroup allows a batch's cells to be reordered, so that it needs fewer cuts.
	regroup bool

	permuter    exec.Permuter
	view, moved chunk.Batch
}

// split emits the cells of in, cut into batches.
func (s *splitter) split(in *chunk.Batch, emit exec.Emit) error {
	if s.end(in, 0) == in.Len {
		return emit(in)
	}
	if s.regroup {
		if indexes, wasSorted := s.permuter.Sort(in, exec.By(s.dims...).Keys); !wasSorted {
			s.moved.Gather(in, indexes)
			in = &s.moved
		}
	}
	for from := 0; from < in.Len; from += s.view.Len {
		s.view.View(in, from, s.end(in, from))
		if err := emit(&s.view); err != nil {
			return err
		}
	}
	return nil
}

// splitBy returns a stream in which each batch has one value of the dimensions.
func splitBy(s exec.Stream, regroup bool, dims ...int) exec.Stream {
	end := func(b *chunk.Batch, from int) int { return runEnd(b, from, dims...) }
	return s.Through(func() exec.Stage { return (&splitter{dims: dims, end: end, regroup: regroup}).split })
}

// newRegions returns a batch, with x 0, that shares the given columns.
func newRegions(at group, strand int64, lefts, rights []int64, attrs ...chunk.Vector) *chunk.Batch {
	dims := []chunk.Vector{constant(at.sid), constant(at.chr), integers(lefts), integers(rights), constant(strand), constant(0)}
	return &chunk.Batch{Len: len(lefts), Cols: append(dims, attrs...)}
}
