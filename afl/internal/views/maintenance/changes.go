package maintenance

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/analysis"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/chunk"
)

// emitChanges sends to changes(V) the difference between the view's cells now and when the step began.
func (s *Step) emitChanges(o *catalogue.Object) error {
	p := s.Loaded(o)
	if !o.Streamed && !p.Inactive {
		p.WallClock = max(p.WallClock, Now())
	}
	clock, err := s.ClockOf(catalogue.Ref{Output: catalogue.Changes, Name: o.Name})
	rows := new(chunk.Batch)
	if err == nil && s.changed[o.Name] {
		rows, err = s.difference(o)
	}
	if err != nil {
		return err
	}
	time := clock
	if clock == panes.NoClock {
		time = -panes.Limit
	}
	batch := s.Emit(o, catalogue.Changes, rows, slices.Repeat([]int64{time}, rows.Len), clock)
	batch.clock, batch.firstClock = clock, panes.NoClock
	return nil
}

// SortedCells plans the columns of a view that its output streams carry, sorted by all of them.
func SortedCells(cells plan.Node) *plan.Step {
	cells = plan.Valued(cells)
	columns := analysis.StreamedColumns(cells.Shape())
	return plan.Picked(plan.Input(cells, plan.Request{Columns: cells.Shape().Set(columns...), Order: exec.By(columns...)}), columns)
}

// difference returns diff and the view's columns: the old cells that are gone, then the new ones.
func (s *Step) difference(o *catalogue.Object) (*chunk.Batch, error) {
	sides, err := s.changeCandidates(o)
	if err != nil {
		return nil, err
	}
	var streams [2]exec.Stream
	for i, side := range sides {
		if streams[i], err = SortedCells(side).Open(s.Execution); err != nil {
			return nil, err
		}
		defer streams[i].Close()
	}
	return signedDifference(s.Execution, streams[0], streams[1], len(o.Attrs))
}

// signedDifference takes two streams that are sorted by all their columns. It returns the rows that only the first has,
// after a diff of -1, and then those that only the second has, after a 1.
func signedDifference(r *exec.Run, before, after exec.Stream, columns int) (*chunk.Batch, error) {
	a, b := exec.NewCursor(r.Serial(before).NewReader(), 0), exec.NewCursor(r.Serial(after).NewReader(), 0)
	defer a.Close()
	defer b.Close()
	gone, come, err := unmatched(a, b, exec.RowMajor(columns).Keys, outputLimit(r))
	diffs := slices.Concat(slices.Repeat([]int64{-1}, gone.Len), slices.Repeat([]int64{1}, come.Len))
	if come.Len > 0 {
		gone.Append(come, 0, come.Len)
	}
	gone.Cols = append([]chunk.Vector{integers(diffs)}, gone.Cols...)
	return gone, err
}

// unmatched returns the rows that only the first of two sorted cursors has, and only the second.
// It fails if they take more than limit bytes.
func unmatched(a, b *exec.Cursor, keys []exec.Key, limit int) (onlyA, onlyB *chunk.Batch, err error) {
	onlyA, onlyB = new(chunk.Batch), new(chunk.Batch)
	for weighAt := chunk.BatchSize; ; {
		// Counting the bytes reads every string, so it is done only each time that the rows have grown by a quarter.
		if rows := onlyA.Len + onlyB.Len; rows >= weighAt {
			weighAt += rows / 4
			if onlyA.Bytes()+onlyB.Bytes() > limit {
				return onlyA, onlyB, errOutputTooLarge(limit)
			}
		}
		moreA, err := a.More()
		if err != nil {
			return onlyA, onlyB, err
		}
		moreB, err := b.More()
		order := -1
		switch {
		case err != nil || !moreA && !moreB:
			return onlyA, onlyB, err
		case !moreA:
			order = 1
		case moreB:
			order = exec.Compare(a.Batch, a.At, keys, b.Batch, b.At, keys)
		}
		if order < 0 {
			onlyA.Append(a.Batch, a.At, a.At+1)
		} else if order > 0 {
			onlyB.Append(b.Batch, b.At, b.At+1)
		}
		if order <= 0 {
			a.At++
		}
		if order >= 0 {
			b.At++
		}
	}
}
