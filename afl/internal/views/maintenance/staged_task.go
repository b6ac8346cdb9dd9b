package maintenance

import (
	"sort"
	"sync/atomic"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/formats/pgtext"
)

// Fold is [Step.Append] for a task. It folds rows that come when the stream has the given clock, and returns a result
// for each phase that they pass through. It changes nothing, so after a failure the rows may be tried again in parts.
func (f *Folding) Fold(r *exec.Run, env bind.Environment, given *chunk.Batch, clock int64) (phases []Folded, err error) {
	if given.Len == 0 {
		return []Folded{{Clock: clock}}, nil
	}
	r = exec.NewRun(r.Context(), r.Resources) // since a failure ends a run
	defer r.Close()
	rows, times, err := checkedRows(f.Stream, given, clock)
	if err != nil {
		return nil, err
	}
	all := newStreamBatch(rows, 0, times, clock)
	for from := 0; from < rows.Len; {
		end := f.PhaseEnd(all.clocks[from])
		to := sort.Search(rows.Len, func(i int) bool { return all.clocks[i] > end })
		phase := &StreamBatch{times: all.times[from:to], clock: all.clocks[to-1]}
		phase.Rows.View(&all.Rows, from, to)
		folded, err := f.foldPhase(r, env, phase)
		if err != nil {
			return nil, err
		}
		phases, from = append(phases, folded), to
	}
	return phases, nil
}

func (f *Folding) foldPhase(r *exec.Run, env bind.Environment, phase *StreamBatch) (_ Folded, err error) {
	folded := Folded{Rows: phase.Rows.Len, Clock: phase.clock, Readers: make([]foldedFor, len(f.Readers))}
	carried := map[string]*StreamBatch{f.Stream.Name: phase}
	for i, o := range f.Readers {
		reader := f.taskReader(r, env, o, &folded.Readers[i])
		if o.Kind == catalogue.Transform {
			carried[o.Name], err = reader.transform(carried[o.Source.Name])
		} else {
			err = reader.foldView(carried[o.Source.Name])
		}
		if err != nil {
			return Folded{}, catalogue.NameInError(o, err)
		}
	}
	return folded, nil
}

// taskReader is a view or a transform in a task, for the rows of one phase.
type taskReader struct {
	r      *exec.Run
	binder *bind.Binder
	o      *catalogue.Object
	source plan.Shape
	*foldedFor
}

func (f *Folding) taskReader(r *exec.Run, env bind.Environment, o *catalogue.Object, into *foldedFor) taskReader {
	env.Zone = pgtext.ZoneNamed(o.TimeZone)
	return taskReader{r: r, binder: bind.New(env, nil), o: o, source: f.sourceShape(o), foldedFor: into}
}

func (t taskReader) transform(in *StreamBatch) (*StreamBatch, error) {
	rows, origins, err := RunHead(t.r, t.binder, t.o, t.source, &in.Rows)
	if err != nil {
		return nil, err
	}
	times := make([]int64, len(origins))
	for i, origin := range origins {
		times[i] = in.times[origin]
	}
	t.RowsIn = int64(rows.Len)
	return newStreamBatch(rows, 0, times, in.clock), nil
}

func (t taskReader) foldView(in *StreamBatch) error {
	t.RowsIn, t.States = int64(in.Rows.Len), map[int64][][]byte{}
	switch {
	case in.Rows.Len == 0:
		return nil
	case t.o.Range == 0:
		return t.foldPane(0, &in.Rows, true)
	}
	for _, time := range in.times {
		if t.o.IsLate(time, in.clock) {
			t.RowsLate++
		}
	}
	horizon := t.o.Horizon(in.clock)
	return eachPane(&in.Rows, byPane(in.times, 0, len(in.times), t.o.Geometry, horizon), horizon, t.foldPane)
}

func (t taskReader) foldPane(end int64, rows *chunk.Batch, keep bool) error {
	core, passed, err := t.bindCore(rows)
	if err != nil {
		return err
	}
	states, err := t.encode(core.Partial)
	if keep && passed.Load() {
		t.States[end] = states
	}
	return err
}

// bindCore binds the view's head and core over some rows. Passed is set when one of them gets through the head.
func (t taskReader) bindCore(rows *chunk.Batch) (core plan.Decomposition, passed *atomic.Bool, err error) {
	head, err := t.o.BindOver(t.binder, t.o.Head, 0, plan.Held(t.source, rows))
	if err != nil {
		return core, nil, err
	}
	passed = new(atomic.Bool)
	operator, err := t.o.BindOver(t.binder, t.o.Head+1, t.o.Head, emptinessProbe{head.Node, passed})
	if err == nil {
		core, _ = operator.Decompose(plan.Storage) // as the server has found that it can
	}
	return core, passed, err
}

// encode computes some states, and returns them as one encoded batch.
func (t taskReader) encode(states plan.Node) ([][]byte, error) {
	var all chunk.Batch
	if err := appendCells(t.r, &all, states.Plan(plan.Request{Columns: states.Shape().All()})); err != nil {
		return nil, err
	}
	return [][]byte{block.AppendBatch(nil, &all)}, nil
}

// Merge returns some parts of one phase as one, with a single state for each group of a pane. So what a task sends to the
// server grows with its groups, and not with its rows.
func (f *Folding) Merge(r *exec.Run, env bind.Environment, parts []Folded) (Folded, error) {
	r = exec.NewRun(r.Context(), r.Resources)
	defer r.Close()
	all := f.together(parts)
	for i, o := range f.Readers {
		if err := f.taskReader(r, env, o, &all.Readers[i]).mergePanes(); err != nil {
			return Folded{}, catalogue.NameInError(o, err)
		}
	}
	return all, nil
}

func (t taskReader) mergePanes() error {
	for end, batches := range t.States {
		if len(batches) == 1 {
			continue
		}
		core, _, err := t.bindCore(nil)
		if err != nil {
			return err
		}
		states, err := mergedStates(core, batches)
		if err != nil {
			return err
		}
		if t.States[end], err = t.encode(states); err != nil {
			return err
		}
	}
	return nil
}
