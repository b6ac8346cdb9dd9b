package maintenance

import (
	"slices"
	"sync/atomic"
	"time"

	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/runs"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

// updater changes one view's state in a step.
type updater struct {
	*boundView
	s *Step
	// expiring says what rows are left out of the runs that it writes.
	expiring expiry
	observed costs.Observation
	// inBulk marks a first fill, a catch-up or a recomputation, which a cluster may do.
	inBulk bool
	// nextValueNo is the next value_no of a join in the head.
	nextValueNo atomic.Int64
}

func (s *Step) updater(o *catalogue.Object) (*updater, error) {
	s.edited[o.ID] = o
	v, err := s.bindView(o)
	if err != nil {
		return nil, err
	}
	u := &updater{boundView: v, s: s, expiring: v.expiry()}
	u.nextValueNo.Store(v.p.NextValueNo)
	return u, nil
}

// recordLimit returns how large a run may be and still be a record. Records are the cheaper to write, but
// live in memory, so the more state a view has the smaller they must be.
func (u *updater) recordLimit() int {
	const mostRuns, leastBytes, mostBytes = 256, 32 << 10, 512 << 10
	if len(u.p.Panes)+len(u.p.Runs) > mostRuns {
		return 0
	}
	room := u.s.Execution.Memory.Limit() / 256
	for run := range u.p.AllRuns() {
		room -= run.Bytes
	}
	return int(min(max(room, leastBytes), mostBytes))
}

// boundedColumn returns the column whose least and greatest values the view's runs note, or -1.
func (u *updater) boundedColumn() int {
	if u.o.Gap > 0 {
		return u.lastTimeColumn()
	}
	return u.expiring.column
}

// write stores a core's states as a run, and returns it unless it is empty.
func (u *updater) write(c plan.Decomposition, states plan.Node) ([]runs.Descriptor, error) {
	cells, err := plan.Input(u.expiring.apply(states), plan.Request{Columns: c.Shape().All(), Order: exec.RowMajor(max(c.States.Keys, c.States.Sorted))}).Open(u.s.Execution)
	if err != nil {
		return nil, err
	}
	options := runs.Options{ID: u.s.newID(), Bounded: u.boundedColumn(), Small: u.recordLimit()}
	run, err := runs.Write(u.s.Execution, u.s.txn, c.Shape(), cells, options)
	u.p.NextValueNo = u.nextValueNo.Load() // even if a filter has dropped all the rows that a join numbered
	if err != nil || run.Rows == 0 {
		return nil, err
	}
	run.Raw, run.Sorted = c.States.Raw, c.States.Sorted > 0
	if !run.Raw {
		u.observed.Work[costs.Emitted] += float64(run.Rows)
	}
	u.s.createdRuns = append(u.s.createdRuns, run.ID)
	u.observed.Work[costs.Written] += float64(run.Rows)
	u.observed.Work[costs.Opened]++
	return []runs.Descriptor{run}, nil
}

// fold runs some of the source's cells through the head and a core, and stores the states. Passed reports whether any
// cell got through the head.
func (u *updater) fold(c plan.Decomposition, cells plan.Node) (run []runs.Descriptor, passed bool, err error) {
	head, err := u.head(cells)
	if err != nil {
		return nil, false, err
	}
	return u.foldHead(c, head)
}

// foldHead is [updater.fold] for the result of the head.
func (u *updater) foldHead(c plan.Decomposition, head plan.Node) (run []runs.Descriptor, passed bool, err error) {
	watched := emptinessProbe{head, new(atomic.Bool)}
	states, err := u.partial(c, watched)
	if err == nil {
		run, err = u.write(c, states)
	}
	if err == nil && c.States.Raw && u.o.NextRejectsCells() {
		err = u.checkNextOperator(head)
	}
	return run, watched.gaveCells.Load(), err
}

// checkNextOperator runs the operator that follows the head on some rows, and drops the result. A bad row then fails the
// step that brings it, and not every later read.
func (u *updater) checkNextOperator(head plan.Node) error {
	next, err := u.o.BindOver(u.reader.Binder(u.o), u.o.Head+1, u.o.Head, head)
	if err != nil {
		return err
	}
	return EachBatch(u.s.Execution, next.Node.Plan(plan.Request{Columns: next.Node.Shape().All()}), func(*chunk.Batch) error { return nil })
}

// countReads tells the cost model that some runs are read.
func (u *updater) countReads(lists ...[]runs.Descriptor) {
	for _, run := range slices.Concat(lists...) {
		kind := costs.Merged
		if run.Raw {
			kind = costs.Reread
		}
		u.observed.Work[kind] += float64(run.Rows)
		u.observed.Work[costs.Opened]++
	}
}

// merge writes the rows of some runs as one run. Either all of them are raw, or none is.
func (u *updater) merge(list []runs.Descriptor) ([]runs.Descriptor, error) {
	c := u.decompositionOf(list[0])
	u.countReads(list)
	return u.write(c, c.Merge(u.asSorted(u.concat(c, list), list)))
}

// compact is [updater.merge] for runs that are merged only to have fewer, so that no cell of the view changes by it.
func (u *updater) compact(list []runs.Descriptor) ([]runs.Descriptor, error) {
	merged, err := u.merge(list)
	if len(merged) > 0 {
		u.s.mergedFrom[merged[0].ID] = slices.Clone(list)
	}
	return merged, err
}

// fanIn is how many runs of about one size a step merges.
const fanIn = 4

// isFull reports whether a run holds so many rows of a head that joining it to others would gain nothing.
func isFull(run runs.Descriptor) bool { return run.Raw && run.Rows >= 4*chunk.BatchSize }

// appendRuns returns a list of runs with more added, and the last merged if that is due.
func (u *updater) appendRuns(list, more []runs.Descriptor) ([]runs.Descriptor, error) {
	list = append(list, more...)
	kept := len(list) - runs.Due(list, fanIn, isFull)
	if kept == len(list) {
		return list, nil
	}
	merged, err := u.compact(list[kept:])
	return append(list[:kept:kept], merged...), err
}

// addBatch adds rows of the view's stream.
func (u *updater) addBatch(in *StreamBatch) (err error) {
	began := time.Now()
	u.p.RowsIn += int64(in.Rows.Len)
	switch {
	case u.o.Range > 0:
		err = u.addToWindows(in)
	case u.o.Gap > 0:
		err = u.addToSessions(in)
	default:
		err = u.accumulate(in)
	}
	if err == nil {
		u.observe(began, int64(in.Rows.Len), u.p.Clock)
	}
	return err
}

// accumulate is [updater.addBatch] for a view without a window.
func (u *updater) accumulate(in *StreamBatch) error {
	if in.Rows.Len > 0 || u.o.TTL > 0 && in.clock > u.p.Clock {
		u.s.changed[u.o.Name] = true
	}
	u.p.Clock = max(u.p.Clock, in.clock)
	u.expiring = u.expiry()
	if in.Rows.Len == 0 {
		return u.expire(false)
	}
	run, passed, err := u.fold(u.core, plan.Held(u.reader.SourceShape(u.o), &in.Rows))
	switch {
	case err != nil:
		return err
	case !passed:
		return u.expire(false)
	}
	return u.keepRun(run)
}

// keepRun adds the run that some rows gave, if any, to a view without windows, and frees what has expired.
func (u *updater) keepRun(run []runs.Descriptor) (err error) {
	if u.core.States.Exclusive && len(run) > 0 {
		if err := u.checkCollisions(run); err != nil {
			return err
		}
	}
	if u.p.Runs, err = u.appendRuns(u.p.Runs, run); err != nil {
		return err
	}
	return u.expire(false)
}

// checkCollisions fails if a new run has a cell where the view has one.
func (u *updater) checkCollisions(run []runs.Descriptor) error {
	firsts, err := collect(u.s.Execution, u.concat(u.core, run), []int{0}, exec.Order{})
	if err != nil {
		return err
	}
	near := plan.Where(u.concat(u.core, slices.Concat(u.p.Runs, run)), where.OneOf(0, firsts.Cols[0].Ints))
	collided, err := collect(u.s.Execution, group.Collisions(u.core, u.unexpired(near)), plan.Span(0, u.core.States.Keys), exec.Order{})
	if err != nil || collided.Len == 0 {
		return err
	}
	var place []int64
	for _, v := range collided.Cols {
		place = append(place, v.Int(0))
	}
	return sqlerr.New(sqlerr.Collision, "redimension: there is already a cell at %v", place).WithHint("With false as its third argument, the last row wins.")
}
