package genomics

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
)

// wholeChromosomes is the order that [sortWithinRuns] needs to sort each chromosome of a sample by itself.
var wholeChromosomes = exec.RowMajor(byChromosome).Grouped(byChromosome)

// sortWithinRuns sorts regions that are already in the order of some leading dimensions, in parts that split no run
// of cells that agree in those. It works as the cells are read, so a limit above it ends the work, and it keeps few of them.
func sortWithinRuns(r *exec.Run, in exec.Stream, leadingDims int, order exec.Order) (exec.Stream, error) {
	if in.Parts < r.Threads {
		return r.Sort(in, order)
	}
	return in.Wrap(func(read exec.Reader) exec.Reader {
		s := &runSorter{run: r, leading: plan.Span(0, leadingDims), order: order}
		return func(part int, emit exec.Emit) error {
			cursor := exec.NewCursor(read, part)
			defer cursor.Close()
			return s.sortPart(cursor, emit)
		}
	}), nil
}

// runSorter gathers whole runs and sorts them in memory, for one worker.
type runSorter struct {
	run   *exec.Run
	order exec.Order
	// leading is the dimensions that the cells of a run agree in.
	leading []int

	pending, out chunk.Batch
	permuter     exec.Permuter
}

func (s *runSorter) sortPart(in *exec.Cursor, emit exec.Emit) error {
	const cellBytes = 20 // for the permuter
	s.pending.Reset(0)
	for bytes := 0; bytes < s.run.Allowance; {
		more, err := in.More()
		if err != nil {
			return err
		}
		if !more {
			return s.flush(emit)
		}
		b, from := in.Batch, in.At
		if s.pending.Len >= chunk.BatchSize && s.startsRun(b, from) {
			if err := s.flush(emit); err != nil {
				return err
			}
			bytes = 0
		}
		if from == 0 {
			bytes += b.Bytes() + b.Len*cellBytes
		}
		in.At = b.Len
		if s.pending.Len >= chunk.BatchSize { // Take only the rest of the run, after which there is enough to sort.
			in.At = runEnd(b, from, s.leading...)
		}
		s.pending.Append(b, from, in.At)
	}
	return s.sortRest(in, emit)
}

// startsRun reports whether a cell is of another run than the last pending one.
func (s *runSorter) startsRun(b *chunk.Batch, cell int) bool {
	return slices.ContainsFunc(s.leading, func(d int) bool { return b.Cols[d].Int(cell) != s.pending.Cols[d].Int(s.pending.Len-1) })
}

func (s *runSorter) flush(emit exec.Emit) error {
	if s.pending.Len == 0 {
		return nil
	}
	indexes, _ := s.permuter.Sort(&s.pending, s.order.Keys)
	for some := range slices.Chunk(indexes, chunk.BatchSize) {
		s.out.Gather(&s.pending, some)
		if err := emit(&s.out); err != nil {
			return err
		}
	}
	s.pending.Reset(len(s.pending.Cols))
	return nil
}

// sortRest hands the pending cells and the rest of the part to the sort that can spill.
func (s *runSorter) sortRest(in *exec.Cursor, emit exec.Emit) error {
	rest := func(_ int, emit exec.Emit) error {
		var view chunk.Batch
		if err := exec.EmitAll(&s.pending, &view, emit); err != nil {
			return err
		}
		for {
			more, err := in.More()
			if !more || err != nil {
				return err
			}
			view.View(in.Batch, in.At, in.Batch.Len)
			in.At = in.Batch.Len
			if err := emit(&view); err != nil {
				return err
			}
		}
	}
	sorted, err := s.run.Sort(exec.Stream{Parts: 1, NewReader: func() exec.Reader { return rest }}, s.order)
	if err != nil || sorted.Parts == 0 {
		return err
	}
	defer sorted.Close()
	return sorted.Coarsen(1).NewReader()(0, emit)
}
