package maintenance

import (
	"context"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/afl/internal/views/runs"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// never is a clock that no stream reaches.
const never = 4 * panes.Limit

// isDue reports whether a tick of one of an object's streams would now change anything but clocks.
func (m *Maintainer) isDue(ctx context.Context, o *catalogue.Object, ref catalogue.Ref) (due bool, err error) {
	snapshot := m.db.Snapshot()
	defer snapshot.Release()
	r := m.NewExecution(ctx)
	defer r.Close()
	reader := m.At(snapshot)
	if reader.IsDropped(o) {
		return false, nil
	}
	err = exec.Guard(func() error {
		clock, err := reader.presentClock(ref)
		if stored, _ := reader.ClockOf(ref); err != nil || clock == stored {
			return err
		}
		next, err := reader.nextChange(r, ref)
		due = clock >= next
		return err
	})
	return due, err
}

// nextChange returns the least clock of a stream at which it, or anything downstream of it, changes though no row comes.
func (reader *Reader) nextChange(r *exec.Run, ref catalogue.Ref) (int64, error) {
	next := int64(never)
	if o := reader.ByName[ref.Name]; ref.Output == "" && o.Retain > 0 {
		// A read leaves out the rows that have expired, so a step is needed only to free a whole run.
		for _, run := range reader.Loaded(o).Runs {
			next = min(next, retainedTime(o, run.High)+o.Retain)
		}
	}
	for _, o := range reader.Users[ref.Name] {
		if !o.Streamed || o.Source != ref {
			continue
		}
		own, err := reader.nextChangeOf(r, o)
		if err != nil {
			return 0, catalogue.NameInError(o, err)
		}
		next = min(next, own)
	}
	return next, nil
}

// nextChangeOf is [Reader.nextChange] for one view or transform of the stream.
func (reader *Reader) nextChangeOf(r *exec.Run, o *catalogue.Object) (next int64, err error) {
	p, err := reader.Progress(o)
	next = never
	switch {
	case err != nil || p.Inactive:
		return never, err
	case o.Range > 0:
		everyWindow := reader.Maintainer.isRead(reader.Catalogue, catalogue.Ref{Output: catalogue.AllClosed, Name: o.Name})
		if len(p.Panes) > 0 || p.LastClosed != nil && p.LastClosed.HadRows || everyWindow {
			next = o.NextChange(p.Clock)
		}
	case o.Gap > 0 && len(p.Panes) > 0, o.TTL > 0 && len(p.Runs) > 0:
		next, err = reader.nextExpiry(r, o, p)
	}
	for _, output := range []string{"", catalogue.Changes, catalogue.Late, catalogue.Closed, catalogue.AllClosed, catalogue.WindowChanges} {
		if ref := (catalogue.Ref{Output: output, Name: o.Name}); err == nil && reader.IsRead[ref] {
			var downstream int64
			downstream, err = reader.nextChange(r, ref)
			if ref.IsByWindow() {
				downstream += o.Slack
			}
			next = min(next, downstream)
		}
	}
	return next, err
}

// knownExpiry is when the next of some runs' rows expires, as found for the given clock.
type knownExpiry struct {
	runs        []runs.Descriptor
	life        int64
	clock, next int64
}

// nextExpiry returns the least clock at which a cell of a view with a ttl expires, or a session may close.
func (reader *Reader) nextExpiry(r *exec.Run, o *catalogue.Object, p *catalogue.Progress) (int64, error) {
	list, life, next := p.Runs, o.TTL, int64(never)
	if o.Gap > 0 {
		list, life = p.Panes[0].Runs, o.Gap+o.Slack+1
		next = p.Panes[0].End + life // when the pane is freed
	}
	known := &reader.Maintainer.Status(o).expiry
	if k := known.Load(); k != nil && slices.Equal(k.runs, list) && k.life == life && k.clock <= p.Clock && p.Clock < k.next {
		return k.next, nil
	}
	v, err := reader.bindView(o)
	if err != nil {
		return 0, err
	}
	e := v.expiry()
	if o.Gap > 0 {
		e = expiry{column: v.lastTimeColumn(), typ: array.Int64, horizon: p.Clock - life}
	}
	for _, run := range list {
		earliest, err := v.earliestAlive(r, run, e)
		if err != nil {
			return 0, err
		}
		next = min(next, earliest+life)
	}
	known.Store(&knownExpiry{runs: list, life: life, clock: p.Clock, next: next})
	return next, nil
}

// earliestAlive returns the least time, in milliseconds, among the rows of a run that have not expired.
func (v *boundView) earliestAlive(r *exec.Run, run runs.Descriptor, e expiry) (earliest int64, err error) {
	if earliest = run.Low; earliest <= e.horizon {
		earliest = never
		alive := e.apply(v.concat(v.core, []runs.Descriptor{run}))
		err = EachBatch(r, alive.Plan(plan.Request{Columns: alive.Shape().Set(e.column)}), func(b *chunk.Batch) error {
			low, _ := kernel.MinMaxInts(b.Cols[e.column].Ints)
			earliest = min(earliest, low)
			return nil
		})
	}
	if e.typ == array.Datetime {
		return TimeOfSeconds(earliest), err
	}
	return min(earliest, never), err
}
