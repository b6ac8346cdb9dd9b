package maintenance

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
)

// Joins under windows
//
// A pane that keeps rows, and not states, relies on their coordinates to say in which order they came. A join in the head
// replaces row_no by a value_no of its own. With panes of 10, joining one pane's rows after another's would number these wrongly:
//
//	times in order of arrival    8  12  9
//	value_no, pane by pane       0   2  1     so last(time) would be 12
//	value_no, all at once        0   1  2
//
// So where the rows of a batch go back and forth between panes, they are joined first and dealt into panes afterwards.

// joinedRows is some rows of a stream after they have passed the head up to one level.
type joinedRows struct {
	level int
	shape plan.Shape
	cells *chunk.Batch
	// counter is the dimension that numbers the cells, in rising order.
	counter int
	// times has, for each cell, the time of the stream's row that it came from.
	times []int64
}

// numberingLevels returns the levels of the head that number their results anew, in the order of the stream's rows.
// There are none if the head does not keep that order in any case.
func (v *boundView) numberingLevels() (levels []int) {
	chain := v.boundHead.Chain(v.o.Levels[0])
	if reorderingJoin(chain) != nil {
		return nil
	}
	for level, operator := range chain {
		if operator.Traits.NumbersRows {
			levels = append(levels, level)
		}
	}
	return levels
}

// areInterleaved reports whether a row of another pane lies between two rows of any one.
func areInterleaved(groups []paneRows) bool {
	return slices.ContainsFunc(groups, func(g paneRows) bool { return int(g.rows[len(g.rows)-1]-g.rows[0]) >= len(g.rows) })
}

// joinThenAdd passes the rows from from to to-1 through the joins at some levels, and puts the results in their panes.
func (u *updater) joinThenAdd(in *StreamBatch, from, to int, levels []int, horizon int64) (err error) {
	joined := joinedRows{shape: u.reader.SourceShape(u.o), cells: new(chunk.Batch), times: in.times[from:to]}
	joined.cells.View(&in.Rows, from, to)
	for _, level := range levels {
		if joined, err = u.joinAt(level, joined); err != nil || joined.cells.Len == 0 {
			return err
		}
	}
	groups := byPane(joined.times, 0, len(joined.times), u.o.Geometry, horizon)
	return eachPane(joined.cells, groups, horizon, func(end int64, rows *chunk.Batch, keep bool) error {
		head, err := u.o.BindOver(u.s.before.Binder(u.o), u.o.Head, joined.level, plan.Held(joined.shape, rows))
		if err != nil {
			return err
		}
		run, passed, err := u.foldHead(u.rows, head.Node)
		if err != nil || !passed || !keep {
			return err
		}
		return u.keepInPane(end, run)
	})
}

// joinAt takes some rows on to the level of the next join. That runs twice, since a trace of where each result came from
// takes the place of its value_no. Both runs list the results in the order of the rows.
func (u *updater) joinAt(level int, in joinedRows) (out joinedRows, err error) {
	b := u.s.before.Binder(u.o)
	join, err := u.o.BindOver(b, level, in.level, plan.Held(in.shape, in.cells))
	if err != nil {
		return out, err
	}
	shape := join.Node.Shape()
	out = joinedRows{level: level, shape: shape, counter: plan.ValueNo}
	out.cells, err = collect(u.s.Execution, u.numberedOn(join.Node), plan.Span(0, len(shape.Columns)), exec.RowMajor(shape.Rank))
	if err != nil || out.cells.Len == 0 {
		return out, err
	}
	traced, err := u.o.BindOver(b, level, in.level, plan.Held(in.shape.WithTrace(in.counter), in.cells))
	if err != nil {
		return out, err
	}
	origins, err := collect(u.s.Execution, traced.Node, []int{plan.ValueNo}, exec.By(plan.ValueNo))
	if err != nil {
		return out, err
	}
	for _, origin := range origins.Cols[0].Ints {
		out.times = append(out.times, in.times[placeOf(in.cells.Cols[in.counter].Ints, origin)])
	}
	return out, nil
}
