package maintenance

import (
	"context"
	"slices"

	"arrayd/afl/internal/views/catalogue"
)

// Clocks that move by themselves
//
// The clock of a stream without a time of its own follows the wall clock, and so does that of an idle stream. It would
// cost a synced commit to store each movement. So the stored clock lags until a row comes, or until the time that has
// passed would change something: see [Reader.nextChange]. Only then does a step without rows, a tick, bring it up to date.

// movesByItself reports whether a stream's own clock may move when no row comes.
func movesByItself(c *catalogue.Catalogue, ref catalogue.Ref) bool {
	return c.FollowsWallClock(ref) || ref.Output == "" && c.ByName[ref.Name].Idle > 0
}

// presentClock returns the clock that a stream would have if its source ticked now.
func (reader *Reader) presentClock(ref catalogue.Ref) (int64, error) {
	o := reader.ByName[ref.Name]
	clock, err := reader.ClockOf(ref)
	switch p := reader.Loaded(o); {
	case err != nil || p.Inactive:
		return clock, err
	case reader.FollowsWallClock(ref):
		return max(clock, Now()), nil
	case o.Streamed:
		source, err := reader.presentClock(o.Source)
		if ref.IsByWindow() {
			source -= o.Slack
		}
		return max(clock, source), err
	case o.Idle > 0 && p.HasClock() && !reader.Maintainer.Status(o).Staging.Load():
		// The time that the server was down is not idle time, since rows may be waiting from then.
		now, started := Now(), reader.Maintainer.Status(o).since
		if now-max(p.LastRow, started) >= o.Idle {
			clock += max(0, now-max(p.IdleUntil, started))
		}
	}
	return clock, nil
}

// endIdleness notes that an idle stream has had a row, or something that counts as one.
func endIdleness(o *catalogue.Object, p *catalogue.Progress) {
	if o.Idle > 0 {
		p.LastRow = Now()
		p.IdleUntil = p.LastRow
	}
}

// tickAll starts a tick of each stream for which one is due. Each has a goroutine, so that a slow one delays no other.
func (m *Maintainer) tickAll(_ context.Context, c *catalogue.Catalogue) {
	for _, o := range c.Objects {
		refs := []catalogue.Ref{{Name: o.Name}, {Output: catalogue.Rejected, Name: o.Name}}
		if o.Kind != catalogue.Stream {
			refs = []catalogue.Ref{{Output: catalogue.Changes, Name: o.Name}}
		}
		refs = slices.DeleteFunc(refs, func(ref catalogue.Ref) bool {
			return !movesByItself(c, ref) || !c.IsRead[ref] && (ref.Output != "" || o.Retain <= 0)
		})
		if len(refs) == 0 || !m.Status(o).ticking.CompareAndSwap(false, true) {
			continue
		}
		status := m.Status(o)
		m.db.Go(func(ctx context.Context) {
			defer status.ticking.Store(false)
			for _, ref := range refs {
				ticked, err := m.tickIfDue(ctx, o, ref)
				if err != nil || ticked && o.Kafka == "" {
					status.Report(err)
				}
			}
		})
	}
}

func (m *Maintainer) tickIfDue(ctx context.Context, o *catalogue.Object, ref catalogue.Ref) (ticked bool, err error) {
	if due, err := m.isDue(ctx, o, ref); !due || err != nil {
		return false, err
	}
	_, err = m.Update(ctx, o.Name, func(s *Step) error { return s.tick(o, ref.Output) })
	return true, err
}

// CatchUp brings the stored clocks that lead to a stream up to date. A new reader of closed(V, empty:true) needs that, or
// it would be sent the empty windows from before its time.
func (m *Maintainer) CatchUp(ctx context.Context, c *catalogue.Catalogue, ref catalogue.Ref) error {
	if ref.Output != catalogue.AllClosed {
		return nil
	}
	for c.ByName[ref.Name].Streamed {
		ref = c.ByName[ref.Name].Source
	}
	if !movesByItself(c, ref) {
		return nil
	}
	_, err := m.Update(ctx, ref.Name, func(s *Step) error { return s.tick(c.ByName[ref.Name], ref.Output) })
	return err
}

// tick moves on the clock of one of an object's streams.
func (s *Step) tick(o *catalogue.Object, output string) error {
	o, err := s.Current(o)
	if err != nil {
		return err
	}
	clock, err := s.presentClock(catalogue.Ref{Output: output, Name: o.Name})
	p := s.Loaded(o)
	if err != nil || p.Inactive || output == "" && clock == p.Clock {
		return err
	}
	s.edited[o.ID] = o
	switch output {
	case catalogue.Changes: // Marking the view as edited is enough to move this clock on.
		return nil
	case catalogue.Rejected:
		p.WallClock = clock
		s.Emit(o, catalogue.Rejected, nil, nil, clock)
		return nil
	}
	if o.Idle > 0 {
		p.IdleUntil = max(p.IdleUntil, s.Maintainer.Status(o).since) + clock - p.Clock
	}
	return s.publishRows(o, p, clockBatch(clock))
}
