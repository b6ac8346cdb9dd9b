package maintenance

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/panes"
	"arrayd/chunk"
)

// mostEmptyWindows is how many empty windows in a row closed(V, empty:true) gives for one jump of the clock.
const mostEmptyWindows = 100_000

// closedWindows gathers what the windows that close in one pass give to the output streams that have a reader.
type closedWindows struct {
	// wanted means that at least one of the outputs has a reader.
	wanted bool
	// withRows is closed(V), all is closed(V, empty:true), and changes is changes(V, per:'window').
	withRows, all, changes windowOutput
	// clockBefore is the view's clock when the pass began.
	clockBefore int64
	// latest is the cells of the last window that went into changes, or nil if none has in this pass.
	latest *chunk.Batch
}

// windowOutput is some rows of an output stream that starts with window_end.
type windowOutput struct {
	name   string
	wanted bool
	// ends has each row's window_end, and rows the other columns.
	rows  chunk.Batch
	ends  []int64
	bytes int
}

// beginClosing starts a pass in which windows may close.
func (u *updater) beginClosing(in *StreamBatch) *closedWindows {
	// No window before the stream's first time counts as closed, however the rows were batched.
	if !u.p.HasClock() {
		u.p.Clock = in.firstClock
	}
	output := func(name string) windowOutput {
		return windowOutput{name: name, wanted: u.s.hasReader(catalogue.Ref{Output: name, Name: u.o.Name})}
	}
	c := &closedWindows{
		withRows: output(catalogue.Closed), all: output(catalogue.AllClosed), changes: output(catalogue.WindowChanges), clockBefore: u.p.Clock,
	}
	c.wanted = c.withRows.wanted || c.all.wanted || c.changes.wanted
	return c
}

// add appends the rows of the window with the given end, if the output is wanted.
func (out *windowOutput) add(r *exec.Run, end int64, rows *chunk.Batch) error {
	if !out.wanted || rows.Len == 0 {
		return nil
	}
	out.bytes += rows.Bytes() + 8*rows.Len
	if limit := outputLimit(r); out.bytes > limit {
		return errOutputTooLarge(limit)
	}
	out.rows.Append(rows, 0, rows.Len)
	out.ends = append(out.ends, slices.Repeat([]int64{end}, rows.Len)...)
	return nil
}

// windowCells returns the columns that the output streams carry of a window that closes, sorted.
func (u *updater) windowCells(set runSet) (*chunk.Batch, error) {
	u.countReads(set.added, set.subtracted)
	result, err := u.closedWindowCells(set)
	if err != nil {
		return nil, err
	}
	cells := new(chunk.Batch)
	err = appendCells(u.s.Execution, cells, SortedCells(result))
	u.observed.Work[costs.Emitted] += float64(cells.Len)
	u.observed.Groups = max(u.observed.Groups, float64(cells.Len))
	return cells, err
}

// reportWindow gives the output streams a window that has had rows, whose state is set.
func (u *updater) reportWindow(c *closedWindows, end int64, set runSet) error {
	cells, err := u.windowCells(set)
	for _, out := range []*windowOutput{&c.withRows, &c.all} {
		if err == nil {
			err = out.add(u.s.Execution, end, cells)
		}
	}
	if err != nil || !c.changes.wanted {
		return err
	}
	return u.reportChange(c, end, cells, true)
}

// reportEmptyWindows gives the output streams the windows that end from first on and before stop, which have had no row.
func (u *updater) reportEmptyWindows(c *closedWindows, first, stop int64) error {
	// Only the first of them can differ from the one before.
	differs := c.changes.wanted && u.p.LastClosed != nil && u.p.LastClosed.HadRows
	if first >= stop || !differs && !c.all.wanted {
		return nil
	}
	cells, err := u.windowCells(runSet{})
	if err == nil && differs {
		err = u.reportChange(c, first, cells, false)
	}
	if err != nil || !c.all.wanted {
		return err
	}
	if cells.Len == 0 { // as for a view with groups, which would otherwise show nothing
		cells = nullRow(u.o.Attrs)
	}
	// With slack, windows are open that ended before the first row came. Their silence is no news.
	slide := u.p.Slide
	first = max(first, panes.RoundUp(u.o.Current(*u.p.FirstClock), slide))
	if skipped := (stop-first-1)/slide + 1 - mostEmptyWindows; skipped > 0 {
		first += skipped * slide
		u.s.notify("closed(%s, empty:true) leaves out %d empty windows, since it gives only the last %d of a row of them", u.o.Name, skipped, mostEmptyWindows)
	}
	for end := first; end < stop && err == nil; end += slide {
		err = c.all.add(u.s.Execution, end, cells)
	}
	return err
}

func nullRow(attrs []catalogue.Attribute) *chunk.Batch {
	row := &chunk.Batch{Len: 1, Cols: make([]chunk.Vector, len(attrs))}
	for i, a := range attrs {
		null := NullOf(a.Type)
		row.Cols[i].Append(&null, 0, 1)
	}
	return row
}

// reportChange gives changes(V, per:'window') the difference between a window's cells and those of the one before.
func (u *updater) reportChange(c *closedWindows, end int64, cells *chunk.Batch, hadRows bool) error {
	if c.latest == nil {
		c.latest = new(chunk.Batch)
		if last := u.p.LastClosed; last != nil {
			stored := u.concat(u.streamedRows(), last.Runs)
			if err := appendCells(u.s.Execution, c.latest, stored.Plan(plan.Request{Columns: stored.Shape().All()})); err != nil {
				return err
			}
		}
	}
	rows, err := signedDifference(u.s.Execution, exec.Of(c.latest), exec.Of(cells), len(u.o.Attrs))
	if err != nil {
		return err
	}
	c.latest, u.p.LastClosed = cells, &catalogue.ClosedWindow{HadRows: hadRows}
	return c.changes.add(u.s.Execution, end, rows)
}

// streamedRows describes a run of the columns that the view's output streams carry.
func (v *boundView) streamedRows() plan.Decomposition {
	return rowsOf(plan.Shape{Columns: catalogue.ColumnsOf(v.o.Attrs)})
}

// finishClosing sends the rows of a pass down the output streams.
func (u *updater) finishClosing(c *closedWindows) (err error) {
	o, p := u.o, u.p
	before := c.clockBefore - o.Slack
	if c.clockBefore == panes.NoClock {
		before = p.Clock - o.Slack
	}
	for _, out := range []*windowOutput{&c.withRows, &c.all, &c.changes} {
		if out.wanted && p.HasClock() {
			out.rows.Cols = append([]chunk.Vector{integers(out.ends)}, out.rows.Cols...)
			u.s.Emit(o, out.name, &out.rows, out.ends, before).clock = p.Clock - o.Slack
		}
	}
	if c.latest != nil {
		// The cells are kept as they were sent. Computed again, they might differ in their rounding, or in what the tail reads.
		p.LastClosed.Runs, err = u.write(u.streamedRows(), plan.Held(u.streamedRows().Shape(), c.latest))
	}
	return err
}
