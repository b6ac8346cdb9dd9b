package maintenance

import (
	"cmp"
	"context"
	"slices"
	"time"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/afl/internal/views/runs"
	"arrayd/internal/storage/store"
)

// start starts the background work, which a database without streams or views never does.
func (m *Maintainer) start() {
	m.started.Do(func() {
		m.Every(50*time.Millisecond, m.tick)
		m.Every(time.Second, m.mergeBulky)
		if m.options.OnStart != nil {
			m.options.OnStart(m)
		}
	})
}

// Every calls look at intervals with the latest definitions, until the database closes.
func (m *Maintainer) Every(interval time.Duration, look func(context.Context, *catalogue.Catalogue)) {
	m.db.Go(func(ctx context.Context) {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			snapshot := m.db.Snapshot()
			c, _ := m.cache.Catalogue(snapshot) // statements report the damage
			snapshot.Release()
			look(ctx, c)
		}
	})
}

// tick moves on the clocks that follow the wall clock, where anything depends on them, and those of idle streams.
func (m *Maintainer) tick(ctx context.Context, c *catalogue.Catalogue) {
	due := map[catalogue.Ref]bool{}
	for _, o := range c.Objects {
		from := catalogue.Ref{Name: o.Name}
		if o.Range > 0 || o.TTL > 0 {
			for from = o.Source; !c.FollowsWallClock(from) && c.ByName[from.Name].Streamed; {
				from = c.ByName[from.Name].Source
			}
		} else if o.Retain <= 0 && o.Idle == 0 {
			continue
		}
		due[from] = c.FollowsWallClock(from) || due[from] || o.Idle > 0 && Now()-m.Status(o).lastRow.Load() >= o.Idle
	}
	for from, isDue := range due {
		o := c.ByName[from.Name]
		if isDue {
			_, err := m.Update(ctx, o.Name, func(s *Step) error { return s.tick(o, from.Output) })
			if err != nil || o.Kafka == "" {
				m.Status(o).Report(err)
			}
		}
	}
}

func (s *Step) tick(o *catalogue.Object, output string) error {
	o, err := s.Current(o)
	if err != nil {
		return err
	}
	p, err := s.Progress(o)
	if err != nil || p.Inactive || o.Time != "" && output == "" && p.Clock == panes.NoClock {
		return err
	}
	s.edited[o.ID] = o
	switch {
	case output == catalogue.Changes: // Marking the view as edited is enough to move this clock on.
		return nil
	case output == catalogue.Rejected:
		p.WallClock = max(p.WallClock, Now())
		s.Emit(o, catalogue.Rejected, nil, nil, p.WallClock)
		return nil
	case o.Time == "":
		return s.publishRows(o, p, &StreamBatch{clock: max(Now(), p.Clock)})
	}
	status := s.Maintainer.Status(o)
	quiet := Now() - status.lastRow.Load()
	if quiet < o.Idle { // a row has just come
		return nil
	}
	s.txn.AfterCommit(func() { status.idleAdvance.Store(quiet) })
	return s.publishRows(o, p, &StreamBatch{clock: p.Clock + max(0, quiet-status.idleAdvance.Load())})
}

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

// bulkyRunsDue returns the runs that it is time to merge. A run that takes cells away can be merged only with all the
// others, since any of them may hold the cells that it takes.
func bulkyRunsDue(list []runs.Descriptor) []runs.Descriptor {
	const bulkyFanIn, removedShare = 16, 4
	isRemoval := func(run runs.Descriptor) bool { return run.Removal }
	removals := slices.DeleteFunc(slices.Clone(list), func(run runs.Descriptor) bool { return !run.Removal })
	if len(removals) >= bulkyFanIn || removedShare*runs.Rows(removals) > runs.Rows(list) {
		return list
	}
	// These states merge in any order. Sorting by size keeps a large run from being rewritten for the sake of small ones.
	additions := slices.DeleteFunc(slices.Clone(list), isRemoval)
	slices.SortStableFunc(additions, func(a, b runs.Descriptor) int { return cmp.Compare(b.Rows, a.Rows) })
	return additions[len(additions)-runs.Due(additions, bulkyFanIn, isRemoval):]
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
		old := bulkyRunsDue(v.p.Runs)
		if len(old) == 0 {
			return nil
		}
		r := m.NewExecution(ctx)
		defer r.Close()
		states, err := v.core.Merge(v.concat(v.core, old)).Plan(plan.Request{Columns: v.core.Shape().All()}).Open(r)
		if err != nil {
			return err
		}
		merged, err := runs.Write(r, txn, v.core.Shape(), states, runs.Options{ID: id, Bounded: -1})
		if err == nil {
			_, err = m.within(ctx, txn, scope{names: []string{o.Name}}, func(s *Step) error { return s.replaceRuns(o, old, merged) })
		}
		return err
	})
}

// replaceRuns puts a merged run in the place of others, if the view still has them.
func (s *Step) replaceRuns(o *catalogue.Object, old []runs.Descriptor, merged runs.Descriptor) error {
	if _, err := s.Current(o); err != nil {
		return err
	}
	p, err := s.Edit(o)
	var made []runs.Descriptor
	if merged.Rows > 0 {
		made, s.createdRuns = append(made, merged), append(s.createdRuns, merged.ID)
	}
	others := slices.DeleteFunc(slices.Clone(p.Runs), func(run runs.Descriptor) bool { return slices.Contains(old, run) })
	if len(others)+len(old) == len(p.Runs) {
		p.Runs = slices.Concat(others, made)
	}
	return err
}
