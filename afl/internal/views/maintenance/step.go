package maintenance

import (
	"cmp"
	"context"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/runs"
	"arrayd/chunk"
	"arrayd/internal/storage/store"
)

// Step is one atomic change of streams and views. Its Reader shows what it has changed so far, and before shows the
// state in which it began.
type Step struct {
	*Reader
	before    *Reader
	txn       *store.Txn
	Execution *exec.Run
	// number is higher than that of every earlier step which changed any of the same objects.
	number int64
	// turns marks the names of the objects that the step may change.
	turns map[string]bool

	// pending is what each stream carries in the present pass over the objects.
	pending map[catalogue.Ref]*StreamBatch
	// changed marks the arrays and views whose cells may differ from before.
	changed     map[string]bool
	edited      map[int64]*catalogue.Object
	createdRuns []int64
	// activated is the view over arrays that the step makes active again, if any.
	activated *catalogue.Object
	// fed is the stream that the step has given rows, if any.
	fed *catalogue.Object
	// mergedFrom has, under the ID of each run that the step made only to have fewer, the runs that went into it.
	mergedFrom map[int64][]runs.Descriptor

	// lateRows counts each view's late rows.
	lateRows        map[string]int
	otherNotices    []string
	warnedOfSeconds bool

	subscribers []*Subscriber
	deliveries  map[*Subscriber][]*StreamBatch
	// deliveryBytes counts the bytes of the rows for each subscriber, including those that it has no room for.
	deliveryBytes map[*Subscriber]int
	// relayed is the rows for the subscribers on followers.
	relayed map[catalogue.Ref]relayed
}

// within makes one step of change inside a transaction, and returns its notices.
func (m *Maintainer) within(ctx context.Context, txn *store.Txn, sc scope, change func(*Step) error) (notices []string, err error) {
	if err := txn.FinishWrites(); err != nil {
		return nil, err
	}
	turns, err := m.takeTurns(txn, sc)
	if err != nil {
		return nil, err
	}
	s := &Step{
		before: m.At(txn.Snapshot()), txn: txn, turns: turns, Execution: exec.NewRun(ctx, m.options.Resources),
		pending: map[catalogue.Ref]*StreamBatch{}, changed: map[string]bool{}, edited: map[int64]*catalogue.Object{}, lateRows: map[string]int{},
		mergedFrom: map[int64][]runs.Descriptor{}, subscribers: m.subscribersOf(turns), deliveries: map[*Subscriber][]*StreamBatch{}, deliveryBytes: map[*Subscriber]int{},
		relayed: map[catalogue.Ref]relayed{},
	}
	defer s.Execution.Close()
	s.Reader = &Reader{Snapshot: s.before.Draft(txn), Maintainer: m, isDraft: true}
	err = exec.Guard(func() error {
		for _, stage := range []func() error{s.begin, func() error { return change(s) }, s.finishPropagation, s.save} {
			if err := stage(); err != nil {
				return err
			}
		}
		return nil
	})
	return s.notices(), err
}

func (s *Step) begin() error {
	if err := s.before.Damage(); err != nil {
		return err
	}
	err := s.Maintainer.counters.load(s.txn)
	s.number = s.Maintainer.counters.lastStep.Next()
	return err
}

// edit returns an object's progress, which the step will store.
func (s *Step) edit(o *catalogue.Object) (*catalogue.Progress, error) {
	s.edited[o.ID] = o
	return s.Progress(o)
}

// EditCurrent returns the present definition of an object that was looked up before the step began, and its progress,
// which the step will store. It fails if the object has been dropped.
func (s *Step) EditCurrent(earlier *catalogue.Object) (*catalogue.Object, *catalogue.Progress, error) {
	o, err := s.Current(earlier)
	if err != nil {
		return nil, nil, err
	}
	p, err := s.edit(o)
	return o, p, err
}

func (s *Step) hasReader(stream catalogue.Ref) bool {
	return s.IsRead[stream] || hasRelay(s.before.Arrays, stream) ||
		slices.ContainsFunc(s.subscribers, func(sub *Subscriber) bool { return sub.source == stream })
}

// Emit sends rows down one of an object's output streams. They are numbered here.
func (s *Step) Emit(o *catalogue.Object, output string, attrs *chunk.Batch, times []int64, clock int64) *StreamBatch {
	p := s.Loaded(o)
	if p.NextRowNo == nil {
		p.NextRowNo = map[string]int64{}
	}
	batch := newStreamBatch(attrs, p.NextRowNo[output], times, clock)
	p.NextRowNo[output] += int64(len(times))
	s.pending[catalogue.Ref{Output: output, Name: o.Name}] = batch
	return batch
}

// Propagate carries the rows appended so far through all the objects that read them. A step may make any number of
// passes. Only the final one updates the views over arrays and emits changes(V), so that these see the step's net
// change.
func (s *Step) Propagate(final bool) error {
	for _, o := range s.Objects {
		if err := s.updateObject(o, final); err != nil {
			return catalogue.NameInError(o, err)
		}
	}
	for _, sub := range s.subscribers {
		if batch := s.pending[sub.source]; batch != nil && batch.Rows.Len > 0 && s.reserveFor(sub, batch) {
			s.deliveries[sub] = append(s.deliveries[sub], batch)
		}
	}
	s.collectRelayed()
	clear(s.pending)
	return nil
}

func (s *Step) finishPropagation() error { return s.Propagate(true) }

func (s *Step) anyChanged(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return s.changed[name] })
}

func (s *Step) updateObject(o *catalogue.Object, final bool) error {
	if in := s.pending[o.Source]; in != nil && o.Streamed {
		if err := s.consume(o, in); err != nil {
			return err
		}
	}
	if !final || o.Kind != catalogue.View {
		return nil
	}
	if !o.Streamed && (s.changed[o.Source.Name] || s.anyChanged(o.SideInputs)) {
		if err := s.refreshFromArrays(o, s.anyChanged(o.SideInputs)); err != nil {
			return err
		}
	}
	if s.anyChanged(o.TailInputs) {
		p, err := s.edit(o)
		if err != nil {
			return err
		}
		s.changed[o.Name] = s.changed[o.Name] || !p.Inactive
	}
	if s.edited[o.ID] == nil || !s.hasReader(catalogue.Ref{Output: catalogue.Changes, Name: o.Name}) {
		return nil
	}
	return s.emitChanges(o)
}

// consume gives a view or a transform some rows of its stream.
func (s *Step) consume(o *catalogue.Object, in *StreamBatch) error {
	if p, err := s.Progress(o); err != nil || p.Inactive {
		return err
	}
	if o.Kind == catalogue.Transform {
		return s.transform(o, in)
	}
	u, err := s.updater(o)
	if err != nil {
		return err
	}
	return u.addBatch(in)
}

// save stores what was edited, and frees the runs that nothing needs any more.
func (s *Step) save() error {
	if len(s.edited) == 0 && len(s.createdRuns) == 0 {
		return nil
	}
	if s.fed != nil {
		endIdleness(s.fed, s.Loaded(s.fed))
	}
	unneeded := map[int64]bool{}
	for _, id := range s.createdRuns {
		unneeded[id] = true
	}
	for _, o := range s.edited {
		if err := cmp.Or(s.checkTurn(o), s.SaveProgress(s.txn, s.before.Snapshot, o, unneeded)); err != nil {
			return err
		}
	}
	for id := range unneeded {
		if err := runs.Drop(s.txn, id); err != nil {
			return err
		}
	}
	s.saveRelayed()
	s.txn.AfterCommit(s.notifySubscribers)
	return s.Maintainer.counters.save(s.txn)
}
