package codec

import (
	"math/bits"
	"sort"

	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
)

// runs is run-length encoding: where each run of equal values ends, and its value.
type runs struct {
	count        int
	ends, values packed
	// latest is the run of the cell that was last sought, and span its cells from that one on. Readers mostly ask for it again, or for the next.
	latest int
	span   Span
}

var _ inRuns = (*runs)(nil)

func estimateRuns(_ *Encoder, values []int64) int {
	return estimateBySample(values, func(piece []int64) int {
		var differs [PieceCells]int64
		changes := differs[:len(piece)-1]
		kernel.CompareIntVectors(changes, piece, kernel.Ne, piece[1:])
		// A piece shows less than the whole range of the values, so allow a byte more.
		runBits := bits.Len(uint(len(values))) + widthOf(kernel.MinMaxInts(piece)) + 8
		return kernel.PackedSize(int(kernel.SumInts(changes)), runBits)
	})
}

func writeRuns(e *Encoder, dst []byte, values []int64) ([]byte, bool) {
	ends, heads := e.runEnds[:0], e.runValues[:0]
	for at := 0; at < len(values); {
		heads = append(heads, values[at])
		at += 1 + kernel.Mismatch(values[at+1:], values[at:])
		ends = append(ends, int64(at))
	}
	e.runEnds, e.runValues = ends, heads
	return appendTable(appendTable(AppendCount(dst, len(ends)), ends), heads), true
}

func openRuns(in *Input, n int) decoder[int64] {
	r := &runs{count: in.Count(n), latest: -1}
	r.ends, r.values = readTable(in, r.count), readTable(in, r.count)
	if r.count == 0 || r.ends.at(r.count-1) != int64(n) {
		in.Fail("runs do not end at cell %d", n)
	}
	return r
}

// find returns the run that holds a cell. Even in damaged data that run ends after the cell,
// because the last one does.
func (r *runs) find(cell int) int {
	if r.span.From <= cell && cell < r.span.To {
		return r.latest
	}
	run := r.latest + 1
	if cell != r.span.To || run == r.count || r.ends.at(run) <= int64(cell) {
		run = sort.Search(r.count, func(run int) bool { return r.ends.at(run) > int64(cell) })
	}
	r.latest, r.span = run, Span{cell, int(r.ends.at(run))}
	return run
}

// findAfter is find for a cell that lies past the end of a run, and likely not far past it.
func (r *runs) findAfter(run, cell int) int {
	step := 1
	for run+step < r.count-1 && r.ends.at(run+step) <= int64(cell) {
		run, step = run+step, 2*step
	}
	between := min(step, r.count-1-run) - 1
	return run + 1 + sort.Search(between, func(i int) bool { return r.ends.at(run+1+i) > int64(cell) })
}

// each visits the part of every run that lies in the span.
func (r *runs) each(span Span, visit func(part Span, value int64)) error {
	for run := r.find(span.From); span.From < span.To; run++ {
		end := min(r.ends.at(run), int64(span.To))
		if end <= int64(span.From) {
			return Corrupt("run %d is out of order", run)
		}
		visit(Span{span.From, int(end)}, r.values.at(run))
		span.From = int(end)
	}
	return nil
}

func (r *runs) read(dst []int64, from int) error {
	return r.each(Span{from, from + len(dst)}, func(part Span, value int64) {
		kernel.Fill(dst[part.From-from:part.To-from], value)
	})
}

func (r *runs) gather(dst []int64, cells []int32) error {
	run, end, value := -1, int64(0), int64(0)
	for i, cell := range cells {
		if int64(cell) >= end {
			run = r.findAfter(run, int(cell))
			end, value = r.ends.at(run), r.values.at(run)
		}
		dst[i] = value
	}
	return nil
}

func (r *runs) meanRun(cells int) int { return cells / r.count }

func (r *runs) runEnd(cell int) int64 {
	r.find(cell)
	return int64(r.span.To)
}

func (r *runs) narrow(dst []Span, span Span, c *where.Condition) ([]Span, error) {
	err := r.each(span, func(part Span, value int64) {
		if contains(c.Ints, value) {
			dst = appendSpan(dst, part)
		}
	})
	return dst, err
}
