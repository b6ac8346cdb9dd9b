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

// Folded is what a task made of some consecutive rows, all of one phase.
type Folded struct {
	// Rows counts them, and Clock is the stream's after them.
	Rows  int
	Clock int64
	// Readers has an entry for each of the folding's, unless there were no rows.
	Readers []foldedFor
}

// foldedFor is what the rows gave one view or transform.
type foldedFor struct {
	// RowsIn and RowsLate add to the counts in its progress.
	RowsIn, RowsLate int64
	// States has, by the end of each pane in which a row got through the head, a batch of states in the encoding of blocks.
	// A view without windows has one pane, which ends at 0.
	States map[int64][]byte
}

// Bytes returns about how much memory it takes.
func (f Folded) Bytes() (bytes int) {
	const overhead = 64
	for _, reader := range f.Readers {
		bytes += overhead
		for _, states := range reader.States {
			bytes += overhead + len(states)
		}
	}
	return bytes
}

// Fold is [Step.Append] for a task. It folds rows that come when the stream has the given clock, and returns a result
// for each phase that they pass through. It changes nothing, so after a failure the rows may be tried again in parts.
func (f *Folding) Fold(r *exec.Run, env bind.Environment, given *chunk.Batch, clock int64) (phases []Folded, err error) {
	if given.Len == 0 {
		return []Folded{{Clock: clock}}, nil
	}
	rows := withAllAttrs(f.Stream, given, clock)
	if err := checkRows(f.Stream, rows); err != nil {
		return nil, err
	}
	all := newStreamBatch(rows, 0, timesOf(f.Stream, rows.Cols), clock)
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
		env.Zone = pgtext.ZoneNamed(o.TimeZone)
		reader := taskReader{r: r, binder: bind.New(env, nil), o: o, source: f.sourceShape(o), foldedFor: &folded.Readers[i]}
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
	t.RowsIn, t.States = int64(in.Rows.Len), map[int64][]byte{}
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
	return eachPane(t.o, in, 0, len(in.times), t.o.Horizon(in.clock), t.foldPane)
}

func (t taskReader) foldPane(end int64, rows *chunk.Batch, keep bool) error {
	head, err := t.o.BindOver(t.binder, t.o.Head, 0, plan.Held(t.source, rows))
	if err != nil {
		return err
	}
	watched := emptinessProbe{head.Node, new(atomic.Bool)}
	operator, err := t.o.BindOver(t.binder, t.o.Head+1, t.o.Head, watched)
	if err != nil {
		return err
	}
	core, _ := operator.Decompose(plan.Storage) // as the server has found that it can
	var states chunk.Batch
	if err := appendCells(t.r, &states, core.Partial.Plan(plan.Request{Columns: core.Shape().All()})); err != nil {
		return err
	}
	if keep && watched.gaveCells.Load() {
		t.States[end] = block.AppendBatch(nil, &states)
	}
	return nil
}
