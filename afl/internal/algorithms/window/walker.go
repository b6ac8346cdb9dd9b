package window

import (
	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
)

// walker solves tasks for the aggregates whose states are too large to make for every cell, or must merge in order.
// A row is the cells that agree in all coordinates but the last. As a window moves along a
// row, its two ends move along each of the rows that it covers.
type walker struct {
	run *exec.Run
	task
	rows []row
}

// row is the cells before end, of which those from to to-1 are in the window.
type row struct{ from, to, end int }

// solve returns the task's results for an aggregate that keeps a tally or picks a cell.
func (w *walker) solve(t task, a agg.Aggregate) (chunk.Vector, error) {
	w.task, w.rows = t, w.rows[:0]
	results := chunk.Vector{Type: a.Result.Type}
	if slider := a.NewSlider(); slider != nil {
		if err := slider.Load(w.run, &t.cells.Cols[a.Input], t.cells.Len); err != nil {
			return results, err
		}
		err := w.walk(slider.Enter, slider.Leave, func() error {
			results.AppendValue(slider.Result())
			return nil
		})
		return results, err
	}
	picker := a.NewRangePicker(t.cells)
	err := w.walk(ignoreCells, ignoreCells, func() error {
		for _, r := range w.rows {
			picker.Offer(r.from, r.to)
		}
		results.AppendValue(picker.Take())
		return nil
	})
	return results, err
}

// joinTexts solves a task for aggregates that join strings. A result is as long as its window, so all of them together
// may be far larger than the cells. Therefore it lends them to give in order, as many at a time as fit the allowance.
func (w *walker) joinTexts(t task, aggregates agg.List, give func(texts *chunk.Batch) error) error {
	w.task, w.rows = t, w.rows[:0]
	windows, texts := aggregates.NewSet(), chunk.Batch{Cols: make([]chunk.Vector, len(aggregates))}
	flush := func() error {
		defer windows.Reset(0)
		texts.Len = windows.Len()
		if err := windows.Finish(texts.Cols); err != nil {
			return err
		}
		return give(&texts)
	}
	var inside chunk.Batch
	err := w.walk(ignoreCells, ignoreCells, func() error {
		window := windows.Len()
		windows.Grow(window + 1)
		for _, r := range w.rows {
			inside.View(t.cells, r.from, r.to)
			windows.Add(agg.One(window, inside.Len), inside.Cols)
		}
		if windows.Bytes() < w.run.Allowance {
			return nil
		}
		return flush()
	})
	if err != nil || windows.Len() == 0 {
		return err
	}
	return flush()
}

func ignoreCells(_, _ int) {}

// walk visits each window in turn, after telling which ranges of cells have entered and left.
func (w *walker) walk(enter, leave func(from, to int), visit func() error) error {
	last := len(w.reach) - 1
	along := w.coordinates[last]
	for cell := w.from; cell < w.to; cell++ {
		if err := w.run.Err(); err != nil {
			return err
		}
		if cell == w.from || w.startsRow(cell) {
			for _, r := range w.rows {
				leave(r.from, r.to)
			}
			w.rows = w.rows[:0]
			w.findRows(cell, 0, 0, w.cells.Len)
		}
		low, high := w.reach[last].around(along[cell])
		for i, old := range w.rows {
			r := row{from: old.from + seek(along[old.from:old.end], low, 0), to: old.to + seek(along[old.to:old.end], high+1, 0), end: old.end}
			leave(old.from, min(r.from, old.to))
			enter(max(r.from, old.to), r.to)
			w.rows[i] = r
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) startsRow(cell int) bool {
	for _, coordinates := range w.coordinates[:len(w.coordinates)-1] {
		if coordinates[cell] != coordinates[cell-1] {
			return true
		}
	}
	return false
}

// findRows appends the rows that a cell's window covers among cells from to to-1, which agree
// in the coordinates before d.
func (w *walker) findRows(cell, d, from, to int) {
	if d == len(w.reach)-1 {
		w.rows = append(w.rows, row{from: from, to: from, end: to})
		return
	}
	coordinates := w.coordinates[d]
	low, high := w.reach[d].around(coordinates[cell])
	for from += seek(coordinates[from:to], low, 0); from < to && coordinates[from] <= high; {
		next := from + seek(coordinates[from:to], coordinates[from]+1, 0)
		w.findRows(cell, d+1, from, next)
		from = next
	}
}
