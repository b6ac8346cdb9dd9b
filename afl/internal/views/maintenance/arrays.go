package maintenance

import (
	"slices"
	"time"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/runs"
	"arrayd/internal/chunk/where"
	"arrayd/internal/storage/store"
)

// States that cannot be subtracted, such as a maximum, are kept in slabs. A slab is a run that covers a range of the
// source's first dimension, and is computed again when a cell in that range is removed. slabCells is about the most
// cells that go into one.
const slabCells = 1 << 22

// refreshFromArrays brings a view over arrays up to date. Stale says that a side input has changed, so that the state
// must be computed afresh.
func (s *Step) refreshFromArrays(o *catalogue.Object, stale bool) error {
	p, err := s.edit(o)
	p.Stale = p.Stale || stale
	if err != nil || p.Inactive {
		return err
	}
	u, err := s.updater(o)
	if err != nil {
		return err
	}
	began, rowsBefore := time.Now(), p.RowsIn
	if o.FollowsArray {
		err = u.catchUp()
	} else if p.Stale {
		err = u.recompute()
	}
	s.changed[o.Name], p.Stale = true, false
	u.observe(began, p.RowsIn-rowsBefore, Now())
	return err
}

// recompute makes the state of a view that cannot follow its source's changes.
func (u *updater) recompute() error {
	u.inBulk = true
	states, err := u.statesOf(nil)
	if err != nil {
		return err
	}
	read := u.s.Execution.CellsRead.Load()
	u.p.Runs, err = u.write(u.core, states)
	u.p.RowsIn += u.s.Execution.CellsRead.Load() - read
	return err
}

// catchUp reads what the source has lost and gained since the version that the state describes.
func (u *updater) catchUp() error {
	table, _ := u.reader.Arrays.Table(u.o.Source.Name)
	node, err := plan.NewScan(table, 0)
	if err != nil {
		return err
	}
	all, p := node.(*plan.Scan), u.p
	u.inBulk = p.Version == 0 || u.s.activated == u.o
	removed, added, gone := all.Cells.Since(p.Version)
	p.Version = table.Latest()
	if gone != nil || p.Stale || p.Plan == costs.Recompute || removed.Count() > 0 && removed.Count() >= all.Cells.Count() {
		p.Runs, u.inBulk = nil, true
		return u.add(all, all.Cells)
	}
	switch {
	case u.core.States.Linear() && removed.Count() > 0:
		if err := u.addSigned(plan.ScanOf(table, removed), removed.Count(), true); err != nil {
			return err
		}
	case removed.Count() > 0 || u.o.BySample && u.overlaps(added):
		return u.rebuildSlabs(all, removed, added)
	}
	return u.add(plan.ScanOf(table, added), added)
}

// statesOf returns the core's states for some of the source's cells, or for all if cells is nil.
func (u *updater) statesOf(cells plan.Node) (plan.Node, error) {
	if states, err := u.statesOnCluster(cells); states != nil || err != nil {
		return states, err
	}
	if cells == nil {
		return u.core.Partial, nil
	}
	head, err := u.head(cells)
	if err != nil {
		return nil, err
	}
	return u.partial(u.core, head)
}

// add takes in the cells that a node scans.
func (u *updater) add(scan plan.Node, cells *store.Cells) error {
	low, high, ok := cells.Bounds()
	switch {
	case !ok:
		return nil
	case u.core.States.Linear():
		return u.addSigned(scan, cells.Count(), false)
	}
	u.p.RowsIn += cells.Count()
	return u.addSlabs(scan, low[0], high[0], cells.Count())
}

// addSigned stores the states of some cells as a run that adds them or, if negative, takes them away.
func (u *updater) addSigned(scan plan.Node, cells int64, negative bool) error {
	u.p.RowsIn += cells
	states, err := u.statesOf(scan)
	if err != nil {
		return err
	}
	if negative {
		states = u.core.Negate(states)
	}
	run, err := u.write(u.core, states)
	switch {
	case err != nil || len(run) == 0:
	case u.core.States.Bulky:
		run[0].Removal = negative
		u.p.Runs = append(u.p.Runs, run...)
	default:
		u.p.Runs, err = u.appendRuns(u.p.Runs, run)
	}
	return err
}

// addSlabs stores, as slabs, the states of the cells whose first coordinate is from low to high. Cells is about how many
// those are.
func (u *updater) addSlabs(scan plan.Node, low, high, cells int64) error {
	// A stage has a fixed cost, which a slab of the usual size would not repay.
	const mostStages = 8
	slabs := cells/slabCells + 1
	if slabs > mostStages {
		if states, err := u.statesOnCluster(plan.Where(scan, where.Between(0, low, high))); err != nil {
			return err
		} else if states != nil {
			slabs = mostStages
		}
	}
	width := (high-low)/slabs + 1
	for from := low; ; from += width {
		to := from + min(width-1, high-from)
		states, err := u.statesOf(plan.Where(scan, where.Between(0, from, to)))
		if err != nil {
			return err
		}
		run, err := u.write(u.core, states)
		if err == nil && len(run) > 0 {
			run[0].Low, run[0].High, run[0].Cells = from, to, cells/slabs
			err = u.mergeSlabsIfDue(append(u.p.Runs, run...))
		}
		if err != nil || to == high {
			return err
		}
	}
}

// mergeSlabsIfDue sets the view's runs to list, after merging the last few if they are small and many enough.
func (u *updater) mergeSlabsIfDue(list []runs.Descriptor) error {
	kept := len(list) - runs.Due(list, fanIn, func(run runs.Descriptor) bool { return isFull(run) || run.Cells > slabCells/fanIn })
	u.p.Runs = list
	if kept == len(list) {
		return nil
	}
	merged, err := u.merge(list[kept:])
	if err != nil {
		return err
	}
	joint := &merged[0]
	joint.Low, joint.High = list[kept].Low, list[kept].High
	for _, run := range list[kept:] {
		joint.Low, joint.High, joint.Cells = min(joint.Low, run.Low), max(joint.High, run.High), joint.Cells+run.Cells
	}
	u.p.Runs = slices.Concat(list[:kept], merged)
	return nil
}

func overlapping(low, high int64) func(runs.Descriptor) bool {
	return func(run runs.Descriptor) bool { return run.Low <= high && low <= run.High }
}

func (u *updater) overlaps(cells *store.Cells) bool {
	low, high, ok := cells.Bounds()
	return ok && slices.ContainsFunc(u.p.Runs, overlapping(low[0], high[0]))
}

// rebuildSlabs computes again the slabs whose ranges overlap the changed cells, and any that overlap those slabs.
func (u *updater) rebuildSlabs(all *plan.Scan, changed ...*store.Cells) error {
	low, high, cells := int64(1<<63-1), int64(-1<<63), int64(0)
	for _, some := range changed {
		if least, greatest, ok := some.Bounds(); ok {
			low, high, cells = min(low, least[0]), max(high, greatest[0]), cells+some.Count()
		}
	}
	for {
		i := slices.IndexFunc(u.p.Runs, overlapping(low, high))
		if i < 0 {
			break
		}
		run := u.p.Runs[i]
		low, high, cells = min(low, run.Low), max(high, run.High), cells+run.Cells
		u.p.Runs = slices.Delete(u.p.Runs, i, i+1)
	}
	cells = min(cells, all.Cells.Count())
	u.p.RowsIn += cells
	return u.addSlabs(all, low, high, cells)
}
