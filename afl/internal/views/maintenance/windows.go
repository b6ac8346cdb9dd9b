package maintenance

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/panes"
	"arrayd/afl/internal/views/runs"
	"arrayd/chunk"
)

// window returns the runs that make up (end-width, end]. If the running state overlaps that, it is the running state,
// plus the panes that have entered since, less those that have left.
func (v *boundView) window(end, width int64) runSet {
	total := v.p.Running
	if total == nil || width != v.o.Range || end-total.End >= width {
		return runSet{added: v.p.RunsIn(end-width, end)}
	}
	return runSet{added: slices.Concat(total.Runs, v.p.RunsIn(total.End, end)), subtracted: v.p.RunsIn(total.End-width, end-width)}
}

// addToWindows is [updater.addBatch] for a view with windows. For speed it adds many rows at once and closes windows
// afterwards. It stops at a late row to close the windows that were due before that row came, so that the result does
// not depend on how rows were batched.
func (u *updater) addToWindows(in *StreamBatch) error {
	o, p := u.o, u.p
	closed, from := u.beginClosing(in), 0
	var late []int32
	for i, time := range in.times {
		if !o.IsLate(time, in.clocks[i]) {
			continue
		}
		late = append(late, int32(i))
		if closed.wanted && o.PaneOf(time) > o.Horizon(p.Clock) && o.FirstOpen(in.clocks[i]) > o.FirstOpen(p.Clock) {
			if err := u.addThenClose(in, from, i, in.clocks[i], closed); err != nil {
				return err
			}
			from = i
		}
	}
	if err := u.addThenClose(in, from, len(in.times), in.clock, closed); err != nil {
		return err
	}
	u.emitLate(in, late)
	return u.finishWindows(closed, in.Rows.Len > 0)
}

// finishWindows ends a pass over a view with windows.
func (u *updater) finishWindows(closed *closedWindows, hadRows bool) error {
	// Closing a window merges runs, which may move the last digits of a floating-point sum.
	if hadRows || u.p.Clock >= u.o.NextChange(closed.clockBefore) {
		u.s.changed[u.o.Name] = true
	}
	return u.finishClosing(closed)
}

func (u *updater) emitLate(in *StreamBatch, late []int32) {
	u.p.RowsLate += int64(len(late))
	if len(late) > 0 {
		u.s.lateRows[u.o.Name] += len(late)
	}
	if u.s.hasReader(catalogue.Ref{Output: catalogue.Late, Name: u.o.Name}) {
		var rows chunk.Batch
		if len(late) > 0 {
			rows.Gather(&chunk.Batch{Cols: in.Rows.Cols[1 : 1+u.o.SourceAttrs]}, late)
		}
		u.s.emitDerived(u.o, catalogue.Late, &rows, in, late)
	}
}

// emitDerived emits rows that were made from those of in. Row i takes the time and the clock of row origins[i].
func (s *Step) emitDerived(o *catalogue.Object, output string, attrs *chunk.Batch, in *StreamBatch, origins []int32) {
	batch := s.Emit(o, output, attrs, make([]int64, len(origins)), in.clock)
	for i, origin := range origins {
		batch.times[i], batch.clocks[i] = in.times[origin], in.clocks[origin]
	}
	batch.clock, batch.firstClock = in.clock, in.firstClock
}

// addThenClose puts rows from to to-1 in their panes, and then raises the clock.
func (u *updater) addThenClose(in *StreamBatch, from, to int, clock int64, closed *closedWindows) error {
	// Rows up to the horizon are in no window that anyone will see. They go into one pane,
	// which is dropped, so that their faults still fail the step.
	horizon := u.o.Horizon(u.p.Clock)
	if !closed.wanted {
		horizon = u.o.Horizon(max(clock, u.p.Clock))
	}
	if err := u.addToPanes(in, from, to, horizon); err != nil {
		return err
	}
	return u.advance(clock, closed)
}

func (u *updater) addToPanes(in *StreamBatch, from, to int, horizon int64) error {
	groups := byPane(in.times, from, to, u.o.Geometry, horizon)
	if !u.hasStates() && areInterleaved(groups) {
		if levels := u.numberingLevels(); len(levels) > 0 {
			return u.joinThenAdd(in, from, to, levels, horizon)
		}
	}
	return eachPane(&in.Rows, groups, horizon, u.addToPane)
}

// eachPane gives add the rows of each group. It says not to keep those up to the horizon.
func eachPane(all *chunk.Batch, groups []paneRows, horizon int64, add func(end int64, rows *chunk.Batch, keep bool) error) error {
	var some chunk.Batch
	for _, group := range groups {
		rows := all
		if len(group.rows) < rows.Len {
			some.Gather(rows, group.rows)
			rows = &some
		}
		if err := add(group.end, rows, group.end > horizon); err != nil {
			return err
		}
	}
	return nil
}

type paneRows struct {
	end  int64
	rows []int32
}

// byPane groups the rows from from to to-1 by the end of their pane. All rows up to the horizon form one group.
func byPane(times []int64, from, to int, g panes.Geometry, horizon int64) (groups []paneRows) {
	places, length := map[int64]int{}, g.Pane()
	for i := from; i < to; {
		end := max(g.PaneOf(times[i]), horizon)
		place, ok := places[end]
		if !ok {
			place, places[end], groups = len(groups), len(groups), append(groups, paneRows{end: end})
		}
		next, last := i+1, g.LastTime(end)
		for next < to && last-length < times[next] && times[next] <= last {
			next++
		}
		rows := slices.Grow(groups[place].rows, next-i)
		for ; i < next; i++ {
			rows = append(rows, int32(i))
		}
		groups[place].rows = rows
	}
	return groups
}

// hasStates reports whether panes can hold the core's states. They cannot if order matters,
// since panes are merged by time and not in the order that their rows came in.
func (v *boundView) hasStates() bool { return v.o.Core && !v.core.States.Ordered }

func (u *updater) addToPane(end int64, rows *chunk.Batch, keep bool) error {
	c := u.rows
	if u.hasStates() && u.p.Plan != costs.Recompute {
		c = u.core
		u.observed.Work[costs.Folded] += float64(rows.Len)
	}
	run, passed, err := u.fold(c, plan.Held(u.reader.SourceShape(u.o), rows))
	if err != nil || !passed || !keep {
		return err
	}
	return u.keepInPane(end, run)
}

// keepInPane adds to a pane the run that some of its rows gave. There is none if they passed the head and gave no state.
func (u *updater) keepInPane(end int64, run []runs.Descriptor) (err error) {
	p := u.p
	i, found := slices.BinarySearchFunc(p.Panes, end, func(in catalogue.Pane, end int64) int { return cmp.Compare(in.End, end) })
	if !found {
		p.Panes = slices.Insert(p.Panes, i, catalogue.Pane{End: end})
	}
	if p.Panes[i].Runs, err = u.appendRuns(p.Panes[i].Runs, run); err == nil && p.Running != nil && end <= p.Running.End {
		p.Running.Runs, err = u.appendRuns(p.Running.Runs, run)
	}
	if err != nil || !u.core.States.Exclusive {
		return err
	}
	return u.checkWindows(end)
}

// checkWindows fails if two rows collide in an open window that covers a pane. Only the first and the last such window
// are tried, since a row that shares any window with the pane is in one of those two.
func (u *updater) checkWindows(paneEnd int64) error {
	o := u.o
	for _, end := range []int64{max(panes.RoundUp(paneEnd, o.Slide), o.FirstOpen(u.p.Clock)), panes.RoundDown(paneEnd+o.Range-1, o.Slide)} {
		if err := u.checkNextOperator(u.concat(u.rows, u.p.RunsIn(end-o.Range, end))); err != nil {
			return err
		}
	}
	return nil
}

// advance raises the clock, closes windows, and frees the panes that are of no more use.
func (u *updater) advance(clock int64, closed *closedWindows) error {
	o, p := u.o, u.p
	if !p.HasClock() {
		p.Clock = clock
	}
	if p.HasClock() && (p.FirstClock == nil || p.Clock < *p.FirstClock) { // a forced advance sets the clock back
		p.FirstClock = new(p.Clock)
	}
	first, open := o.FirstOpen(p.Clock), o.FirstOpen(max(clock, p.Clock))
	p.Clock = max(clock, p.Clock)
	if first == open {
		return nil
	}
	lastClosed := panes.RoundDown(open-1, p.Slide)
	if err := u.finishPanes(first-o.Slide, open-o.Slide); err != nil {
		return err
	}
	if !closed.wanted {
		first = max(first, lastClosed)
	}
	if !closed.changes.wanted {
		p.LastClosed = nil
	}
	for end := panes.RoundUp(first, p.Slide); end < open; end += p.Slide {
		// Windows without a row are dealt with all at once, however many they are.
		withRows := open
		if next := p.PanesIn(end-o.Range, open+o.Slack+o.Range); len(next) > 0 {
			withRows = min(max(end, panes.RoundUp(next[0].End, p.Slide)), open)
		}
		if err := u.reportEmptyWindows(closed, end, withRows); err != nil {
			return err
		}
		if end = withRows; end == open {
			break
		}
		if err := u.closeWindow(end, closed); err != nil {
			return err
		}
	}
	horizon := o.Horizon(p.Clock)
	if p.Running != nil && p.Running.End <= horizon {
		p.Running = nil
	}
	if p.Running != nil {
		horizon = p.Running.End - o.Range // The panes in the running state are needed until they have been subtracted.
	}
	p.Panes = p.PanesIn(horizon, panes.Limit+o.Range)
	return nil
}

// finishPanes merges the runs of each pane in (from, to], which from now on only late rows can reach. Many windows will
// read such a pane, so one run is cheaper than several.
func (u *updater) finishPanes(from, to int64) (err error) {
	finished := u.p.PanesIn(from, to)
	for i := range finished {
		in := &finished[i]
		if slices.ContainsFunc(in.Runs, isRaw) {
			continue
		}
		if len(in.Runs) > 1 && u.o.Range > u.p.Slide {
			if in.Runs, err = u.compact(in.Runs); err != nil {
				return err
			}
		}
		if len(in.Runs) > 0 {
			u.observed.PaneGroups = float64(in.Runs[0].Rows)
		}
	}
	return nil
}

func (u *updater) closeWindow(end int64, closed *closedWindows) error {
	o, p := u.o, u.p
	set := u.window(end, o.Range)
	p.Running = nil
	if p.Plan == costs.Incremental && o.Range > p.Slide {
		states, err := u.states(set)
		if err != nil {
			return err
		}
		u.countReads(set.added, set.subtracted)
		total, err := u.write(u.core, u.core.Merge(states))
		if err != nil {
			return err
		}
		p.Running, set = &catalogue.Pane{End: end, Runs: total}, runSet{added: total}
		u.observed.Groups = float64(runs.Rows(total))
	}
	if !closed.wanted {
		return nil
	}
	return u.reportWindow(closed, end, set)
}
