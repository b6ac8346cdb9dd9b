package maintenance

import (
	"cmp"
	"context"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/runs"
	"arrayd/internal/storage/store"
)

// mergeBulky merges the runs of the views whose states are too large to merge within a step, as a histogram's are.
func (m *Maintainer) mergeBulky(ctx context.Context, c *catalogue.Catalogue) {
	for _, o := range c.Objects {
		if o.FollowsArray && o.Core && m.isBulky(o) {
			m.Status(o).Report(exec.Guard(func() error { return m.mergeRuns(ctx, o) }))
		}
	}
}

// isBulky reports whether a view's states are [plan.States.Bulky].
func (m *Maintainer) isBulky(o *catalogue.Object) bool {
	known := &m.Status(o).bulky
	if known.Load() == nil {
		snapshot := m.db.Snapshot()
		defer snapshot.Release()
		v, err := m.At(snapshot).bindView(o)
		if err != nil { // it has been dropped, or else its steps and reads report the fault
			return false
		}
		known.Store(new(v.core.States.Bulky))
	}
	return *known.Load()
}

// bulkyRunsDue returns the runs that it is time to merge. A read is about as quick as a scan while nearly all the rows are
// in one run, so with mayMergeAll they are all merged once that is no longer so.
//
// A run that takes cells away can be merged only with all the others, since any of them may hold the cells that it takes.
func bulkyRunsDue(list []runs.Descriptor, mayMergeAll bool) []runs.Descriptor {
	const mostRemovals, removedShare, minorShare = 16, 4, 32
	// These states merge in any order. Sorting by size keeps a large run from being rewritten for the sake of small ones.
	list = slices.SortedStableFunc(slices.Values(list), func(a, b runs.Descriptor) int { return cmp.Compare(b.Rows, a.Rows) })
	isRemoval := func(run runs.Descriptor) bool { return run.Removal }
	removals := slices.DeleteFunc(slices.Clone(list), func(run runs.Descriptor) bool { return !run.Removal })
	switch {
	case len(removals) >= mostRemovals || removedShare*runs.Rows(removals) > runs.Rows(list):
		return list
	case slices.ContainsFunc(list, func(run runs.Descriptor) bool { return !run.Sorted }): // from an earlier release
		return list
	case mayMergeAll && len(list) > 1 && minorShare*runs.Rows(list[1:]) > list[0].Rows:
		return list
	}
	additions := slices.DeleteFunc(list, isRemoval)
	return additions[len(additions)-runs.Due(additions, fanIn, isRemoval):]
}

// mergeRuns writes the merged run while other steps go on, and needs a step of its own only to put the run in place.
func (m *Maintainer) mergeRuns(ctx context.Context, o *catalogue.Object) error {
	snapshot := m.db.Snapshot()
	err := m.counters.load(snapshot)
	snapshot.Release()
	if err != nil {
		return err
	}
	id := m.counters.lastID.Next()
	return m.db.Update(ctx, []string{runs.Name(id)}, func(txn *store.Txn) error {
		reader := m.At(txn.Snapshot())
		if _, err := reader.Current(o); err != nil {
			return err
		}
		v, err := reader.bindView(o)
		if err != nil {
			return err
		}
		restsUntil, began := &m.Status(o).restsUntil, Now()
		old := bulkyRunsDue(v.p.Runs, began >= restsUntil.Load())
		if len(old) == 0 {
			return nil
		}
		if len(old) == len(v.p.Runs) {
			// However fast samples come, merging all of them takes no more than a part of the time.
			const restPerWork = 3
			defer func() { restsUntil.Store(Now() + restPerWork*(Now()-began)) }()
		}
		resources := m.options.Resources
		resources.Threads = max(1, resources.Threads/2) // Nobody waits for this, so it leaves cores to those who do.
		r := exec.NewRun(ctx, resources)
		defer r.Close()
		states, err := v.core.Merge(v.asSorted(v.concat(v.core, old), old)).Plan(plan.Request{Columns: v.core.Shape().All()}).Open(r)
		if err != nil {
			return err
		}
		merged, err := runs.Write(r, txn, v.core.Shape(), states, runs.Options{ID: id, Bounded: -1})
		merged.Sorted = true
		if err == nil {
			_, err = m.within(ctx, txn, scope{names: []string{o.Name}}, func(s *Step) error { return s.replaceRuns(o, old, merged) })
		}
		return err
	})
}

// replaceRuns puts a merged run in the place of others, if the view still has them.
func (s *Step) replaceRuns(o *catalogue.Object, old []runs.Descriptor, merged runs.Descriptor) error {
	_, p, err := s.EditCurrent(o)
	if err != nil {
		return err
	}
	var made []runs.Descriptor
	if merged.Rows > 0 {
		made, s.createdRuns = append(made, merged), append(s.createdRuns, merged.ID)
	}
	others := slices.DeleteFunc(slices.Clone(p.Runs), func(run runs.Descriptor) bool { return slices.Contains(old, run) })
	if len(others)+len(old) == len(p.Runs) {
		p.Runs = slices.Concat(others, made)
	}
	return nil
}
