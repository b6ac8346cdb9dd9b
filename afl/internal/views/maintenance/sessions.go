package maintenance

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/afl/internal/views/analysis"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/afl/internal/views/runs"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

// Session windows
//
// A session is the rows of one group that follow each other with no pause longer than the gap. It closes when the clock
// passes its last row by more than gap and slack. A row that is behind the clock by more than the slack is late, and is
// left out. So no row can join a session that has closed, and the sessions do not depend on how rows were batched.
//
// A pane is as long as the gap, so all of a group's rows in one pane are in one session. Its state there, a fragment, also
// has their first and last times. With a gap of 10, the group a with rows at 3, 9 and 15, and b with rows at 2 and 18:
//
//	pane 10    a: 3 to 9     b: 2 to 2
//	pane 20    a: 15 to 15   b: 18 to 18
//
// A fragment goes on if the next pane has one of its group that starts within the gap, as a's does. Otherwise it ends a
// session. Once the clock has passed a whole pane, the fragments that go on are merged into the next, and the pane is
// freed. So sessions close only in the oldest pane, where a fragment is a whole session, and a step rewrites no others.

// checkSessions refuses an expression that cannot have session windows.
func (reader *Reader) checkSessions(c *bind.Call, o *catalogue.Object) error {
	b := reader.Binder(o)
	head, _, err := analysis.BindTracedHead(b, o, reader.SourceShape(o), nil)
	if err != nil {
		return err
	}
	refusal := c.Errorf(c.Syntax, sqlerr.Unsupported, "with a gap, the expression needs an aggregate or grouped_aggregate, whose groups have the sessions, "+
		"and after that may only filter them and compute columns").WithHint("Sort, join or aggregate the sessions in a view of closed(" + o.Name + ").")
	if !o.Core {
		return refusal
	}
	grouping, err := o.BindOver(b, o.Head+1, o.Head, timedRows{Node: head})
	if err != nil {
		return err
	}
	core, ok := grouping.Decompose(plan.Sessions)
	if !ok || o.HasTail() && !takesEachSessionAlone(b, o, grouping.Node.Shape()) {
		return refusal
	}
	if core.States.Ordered && o.Slack > 0 {
		return c.Errorf(c.Syntax, sqlerr.Unsupported, "sessions with slack cannot have an aggregate that depends on the order of rows, such as first or arg_max")
	}
	return nil
}

// takesEachSessionAlone reports whether a view's tail works row by row, on groups of a shape that only numbers them.
func takesEachSessionAlone(b *bind.Binder, o *catalogue.Object, groups plan.Shape) bool {
	for _, level := range o.Levels[o.StoredLevel()+1:] {
		if bind.OperatorOf(level).Traits.RowByRow != traits.First {
			return false
		}
	}
	tail, err := o.BindAll(b, o.StoredLevel(), plan.Held(groups.WithTrace(groups.Rank-1), nil))
	return err == nil && tail.Node.Shape().Traced() >= 0 && analysis.StreamedColumns(groups)[0] >= groups.Rank
}

// lastTimeColumn returns the column of a fragment that has the time of its last row.
func (v *boundView) lastTimeColumn() int { return v.core.States.LastTime }

// timedRows is the result of a head, with one more attribute: the time of the stream's row that each came from.
type timedRows struct {
	plan.Node
	// origin is the column that has the row_no of the stream's row.
	origin int
	// in is the batch of the stream's rows.
	in *StreamBatch
}

func (n timedRows) Shape() plan.Shape {
	shape := n.Node.Shape()
	shape.Columns = append(slices.Clip(shape.Columns), plan.Column{Name: plan.SessionTime, Type: array.Int64})
	return shape
}

func (n timedRows) CanOrder(order exec.Order) bool {
	width := len(n.Node.Shape().Columns)
	return !slices.ContainsFunc(order.Keys, func(key exec.Key) bool { return key.Column == width }) && plan.CanOrder(n.Node, order)
}

func (n timedRows) Plan(want plan.Request) *plan.Step {
	want.Columns = want.Columns[:len(want.Columns)-1].With(n.origin)
	return plan.Streaming("add the rows' times", n.Node.Plan(want), func() exec.Stage {
		var out chunk.Batch
		var times chunk.Vector
		return func(b *chunk.Batch, emit exec.Emit) error {
			times.Reset(array.Int64, b.Len)
			numbers := n.in.Rows.Cols[0].Ints
			for i := range times.Ints {
				times.Ints[i] = n.in.times[placeOf(numbers, b.Cols[n.origin].Int(i))]
			}
			out.Len, out.Cols = b.Len, append(append(out.Cols[:0], b.Cols...), times)
			return emit(&out)
		}
	})
}

// placeOf finds a row_no among those of a batch. They have gaps only when retained rows are replayed.
func placeOf(numbers []int64, number int64) int {
	if i := int(number - numbers[0]); i < len(numbers) && numbers[i] == number {
		return i
	}
	i, _ := slices.BinarySearch(numbers, number)
	return i
}

// addToSessions is [updater.addBatch] for a view with session windows.
func (u *updater) addToSessions(in *StreamBatch) error {
	o, p := u.o, u.p
	closed := u.beginClosing(in)
	isLate := func(row int32) bool { return o.IsLate(in.times[row], in.clocks[row]) }
	var late []int32
	for row := range int32(len(in.times)) {
		if isLate(row) {
			late = append(late, row)
		}
	}
	for _, group := range byPane(in.times, 0, len(in.times), o.Geometry, panes.NoClock) {
		if err := u.addFragments(in, group.end, slices.DeleteFunc(group.rows, isLate)); err != nil {
			return err
		}
	}
	u.emitLate(in, late)
	before := o.OpenSince(p.Clock)
	p.Clock = max(p.Clock, in.clock)
	u.s.changed[o.Name] = u.s.changed[o.Name] || len(late) < len(in.times)
	if err := u.closeSessions(before, o.OpenSince(p.Clock), &closed.withRows); err != nil {
		return err
	}
	return u.finishClosing(closed)
}

// addFragments stores the states of some rows of one pane.
func (u *updater) addFragments(in *StreamBatch, end int64, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	var some chunk.Batch
	some.Gather(&in.Rows, rows)
	head, origin, err := analysis.BindTracedHead(u.s.before.Binder(u.o), u.o, u.reader.SourceShape(u.o), &some)
	if err != nil {
		return err
	}
	run, passed, err := u.foldHead(u.core, timedRows{head, origin, in})
	if err != nil || !passed || len(run) == 0 {
		return err
	}
	return u.keepInPane(end, run)
}

// closeSessions closes the sessions whose last rows are from the time from on and before to, and frees the panes before that.
func (u *updater) closeSessions(from, to int64, closed *windowOutput) error {
	p := u.p
	for len(p.Panes) > 0 && p.Panes[0].End-u.o.Gap+1 < to {
		if err := u.closeOldest(from, to, closed); err != nil {
			return err
		}
		if p.Panes[0].End >= to {
			return nil
		}
		u.s.changed[u.o.Name] = true
		if next := u.secondPane(); next != nil {
			carried, err := u.write(u.core, u.fragments(nil, func(_ int64, goesOn bool) bool { return goesOn }))
			if err != nil {
				return err
			}
			next.Runs = slices.Concat(carried, next.Runs)
		}
		p.Panes = p.Panes[1:]
	}
	return nil
}

// closeOldest is [updater.closeSessions] for the oldest pane.
func (u *updater) closeOldest(from, to int64, closed *windowOutput) error {
	due := slices.DeleteFunc(slices.Clone(u.p.Panes[0].Runs), func(run runs.Descriptor) bool { return run.High < from || run.Low >= to })
	if len(due) == 0 {
		return nil
	}
	u.s.changed[u.o.Name] = true
	if !closed.wanted {
		return nil
	}
	// Only a group that has a fragment which ends in this time can close a session.
	keys, err := collect(u.s.Execution, plan.Where(u.concat(u.core, due), where.Between(u.lastTimeColumn(), from, to-1)), []int{0}, exec.Order{})
	if err != nil || keys.Len == 0 {
		return err
	}
	ended := u.fragments(amongKeys(&keys.Cols[0]), func(last int64, goesOn bool) bool { return !goesOn && from <= last && last < to })
	return u.reportSessions(ended, closed)
}

// reportSessions appends to closed(V) some sessions, of which no two are of one group.
func (u *updater) reportSessions(states plan.Node, closed *windowOutput) (err error) {
	cells := u.core.Finish(states)
	if u.o.HasTail() {
		if cells, err = u.throughTail(cells); err != nil {
			return err
		}
	}
	cells = plan.Valued(cells)
	last := len(cells.Shape().Columns) - 1
	streamed := analysis.StreamedColumns(cells.Shape())
	columns := slices.Concat([]int{last, last - 1}, streamed[:len(streamed)-2])
	sessions, err := collect(u.s.Execution, cells, columns, exec.By(columns...))
	// An aggregate without groups gives a cell even for no session.
	for i := 0; err == nil && i < sessions.Len && !sessions.Cols[0].IsNull(i); i++ {
		var session chunk.Batch
		session.View(&chunk.Batch{Cols: sessions.Cols[1:]}, i, i+1)
		err = closed.add(u.s.Execution, sessions.Cols[0].Int(i)+u.o.Gap, &session)
	}
	return err
}

// throughTail passes finished sessions through the view's tail. Their first and last times stay the last two attributes.
func (u *updater) throughTail(sessions plan.Node) (plan.Node, error) {
	groups, whole := u.stored.Node.Shape(), sessions.Shape()
	all, err := collect(u.s.Execution, sessions, plan.Span(0, len(whole.Columns)), exec.RowMajor(whole.Rank))
	if err != nil {
		return nil, err
	}
	// The last dimension numbers the groups from 0, so it tells which session a result came from.
	tail, err := u.o.BindAll(u.reader.Binder(u.o), u.o.StoredLevel(), plan.Held(groups.WithTrace(groups.Rank-1), all))
	if err != nil {
		return nil, err
	}
	shape := tail.Node.Shape()
	results, err := collect(u.s.Execution, tail.Node, plan.Span(0, len(shape.Columns)), exec.RowMajor(shape.Rank))
	if err == nil && results.Len > 0 {
		origins := make([]int32, results.Len)
		for i := range origins {
			origins[i] = int32(results.Cols[shape.Traced()].Int(i))
		}
		var times chunk.Batch
		times.Gather(&chunk.Batch{Cols: all.Cols[len(groups.Columns):]}, origins)
		results.Cols = append(results.Cols, times.Cols...)
	}
	shape.Columns = slices.Concat(shape.Columns, whole.Columns[len(groups.Columns):])
	return plan.Held(shape, results), err
}

// openFragments returns the states of the oldest pane that belong to open sessions.
func (v *boundView) openFragments() plan.Node {
	since := v.o.OpenSince(v.p.Clock)
	if oldest := v.p.Panes[0].Runs; !slices.ContainsFunc(oldest, func(run runs.Descriptor) bool { return run.Low < since }) {
		return v.concat(v.core, oldest)
	}
	return v.fragments(nil, func(last int64, goesOn bool) bool { return goesOn || last >= since })
}

// openSessions returns the cells of the core over the rows of the open sessions.
func (v *boundView) openSessions() plan.Node {
	var states []plan.Node
	var rows int64
	for i, pane := range v.p.Panes {
		rows += runs.Rows(pane.Runs)
		if i == 0 {
			states = append(states, v.openFragments())
		} else {
			states = append(states, v.concat(v.core, pane.Runs))
		}
	}
	cells := v.core.Finish(runs.Concat(v.core.Shape(), rows, states...))
	shape := v.stored.Node.Shape()
	return plan.Select(cells, shape, plan.Span(0, len(shape.Columns)))
}

// dropClosedSessions rewrites the oldest pane without the sessions that have closed.
func (u *updater) dropClosedSessions() (err error) {
	if len(u.p.Panes) > 0 {
		u.p.Panes[0].Runs, err = u.write(u.core, u.openFragments())
	}
	return err
}
