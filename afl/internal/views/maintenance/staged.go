package maintenance

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/stages"
	"arrayd/afl/internal/views/analysis"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
)

// A staged step takes in rows that the server never sees. Tasks read them and fold them into the states of the stream's
// views, and the server adds those states. This file finds what the tasks must do, staged_task.go does it,
// staged_states.go has what they give, and staged_step.go is the server's part.
//
// The result must be that of a step on the server, where the clock is taken row by row. But all that a row's clock
// decides is which windows have closed when the row comes. So the clock's values fall into phases, within which no view
// closes a window, and the order of the rows of one phase does not matter. With one view whose slide is 10:
//
//	partition 0 has the times   3  8 | 12  9 | 25        The row 9 is late, since its clock is 12.
//	partition 1 has the times   5    | 14 17 | 21 22
//	the phase ends at             10      20      30
//
// The server would merge the partitions by taking the least time at their heads. The clock at any row is then just the
// greatest time so far in the row's own partition. So a task needs no other's rows to know the phases of its own. It
// gives states for each phase, and the server adds them phase by phase, closing windows in between.

// Folding is what a task needs in order to fold the rows of a stream into states.
type Folding struct {
	Stream *catalogue.Object
	// Readers is the active transforms and views that the rows reach, each after its source.
	Readers []*catalogue.Object
	// Clock is the stream's clock before the rows.
	Clock int64

	// storedClock is the stream's last committed clock, which for an idle stream may be before Clock.
	storedClock int64
	// expressions is the part of each reader that tasks run, as the server has bound it.
	expressions []*bind.Tree
}

// PhaseEnd returns the greatest clock at which no more windows have closed than at the given one.
func (f *Folding) PhaseEnd(clock int64) int64 {
	end := int64(math.MaxInt64)
	for _, o := range f.Readers {
		if o.Range > 0 {
			end = min(end, o.LastTime(o.FirstOpen(clock))+o.Slack)
		}
	}
	return end
}

// ByPhase cuts parts that are in the order of their clocks into those of each phase.
func ByPhase[Part any](f *Folding, parts []Part, clockOf func(Part) int64) (phases [][]Part) {
	for len(parts) > 0 {
		n, end := 1, f.PhaseEnd(clockOf(parts[0]))
		for n < len(parts) && clockOf(parts[n]) <= end {
			n++
		}
		phases, parts = append(phases, parts[:n]), parts[n:]
	}
	return phases
}

// sourceShape returns the shape in which one of the readers sees its source.
func (f *Folding) sourceShape(o *catalogue.Object) plan.Shape {
	source := f.Stream
	if i := slices.IndexFunc(f.Readers, func(other *catalogue.Object) bool { return other.Name == o.Source.Name }); i >= 0 {
		source = f.Readers[i]
	}
	return catalogue.StreamShape(source.Name, source.Attrs[:o.SourceAttrs])
}

// Cluster returns the planner of the server's cluster, or nil if it has none.
func (m *Maintainer) Cluster() *stages.Planner { return m.options.Planner }

// RunErrands runs a stage whose tasks can do a folding that this reader has found.
func (reader *Reader) RunErrands(r *exec.Run, f *Folding, errands []stages.Errand) ([]stages.ErrandReport, error) {
	return reader.Maintainer.Cluster().RunErrands(r, reader.Binder(f.Stream), f.expressions, errands)
}

// FoldingOf returns what tasks would do with a stream's rows, or else the obstacle that keeps the rows on the server.
func (reader *Reader) FoldingOf(stream *catalogue.Object) (f *Folding, obstacle string, err error) {
	p, err := reader.Progress(stream)
	if obstacle = reader.obstacleIn(stream); err != nil || obstacle != "" {
		return nil, obstacle, err
	}
	f = &Folding{Stream: stream, storedClock: p.Clock}
	if f.Clock, err = reader.presentClock(catalogue.Ref{Name: stream.Name}); err != nil {
		return nil, "", err
	}
	reached := map[catalogue.Ref]bool{{Name: stream.Name}: true}
	for _, o := range reader.Objects {
		if !o.Streamed || !reached[o.Source] {
			continue
		}
		p, err := reader.Progress(o)
		if err != nil {
			return nil, "", err
		}
		if p.Inactive {
			continue
		}
		expression, obstacle, err := reader.bindForTasks(o)
		if obstacle == "" && p.Clock != f.storedClock {
			obstacle = "has another clock than its stream"
		}
		if err != nil || obstacle != "" {
			return nil, "the " + o.Kind + " " + o.Name + " " + obstacle, err
		}
		f.Readers, f.expressions = append(f.Readers, o), append(f.expressions, expression)
		reached[catalogue.Ref{Name: o.Name}] = o.Kind == catalogue.Transform
	}
	return f, "", nil
}

// obstacleIn says why the server must see a stream's rows whatever its views are, or returns "".
func (reader *Reader) obstacleIn(stream *catalogue.Object) string {
	switch {
	case reader.Maintainer.Cluster() == nil:
		return "this server has no cluster"
	case stream.Time == "":
		return "the stream has no time but that of arrival"
	case stream.Retain != 0:
		return "the stream retains its rows"
	case stream.Producer != "":
		return "the stream checks each producer's sequence"
	case reader.Maintainer.isSubscribedTo(catalogue.Ref{Name: stream.Name}):
		return "the stream has a subscriber"
	}
	return ""
}

// isSubscribedTo reports whether a stream has a reader other than a view or a transform.
func (m *Maintainer) isSubscribedTo(stream catalogue.Ref) bool {
	return m.isRead(new(catalogue.Catalogue), stream)
}

// bindForTasks returns the part of a view or a transform that tasks would run, or else what keeps them from it.
func (reader *Reader) bindForTasks(o *catalogue.Object) (_ *bind.Tree, obstacle string, err error) {
	late := catalogue.Ref{Output: catalogue.Late, Name: o.Name}
	switch {
	case o.IsSink():
		return nil, "sends every row to a topic", nil
	case reader.Maintainer.isSubscribedTo(catalogue.Ref{Name: o.Name}):
		return nil, "has a subscriber", nil
	case o.Kind == catalogue.View && (!o.Core || o.Plan == string(costs.Recompute)):
		return nil, "keeps rows, and not states", nil
	case o.Gap > 0:
		return nil, "has sessions, whose ends depend on the order of its rows", nil
	case o.Engine == catalogue.LocalEngine:
		return nil, "is set to the engine 'local'", nil
	case reader.Maintainer.isRead(reader.Catalogue, late):
		return nil, "has a reader of its late rows", nil
	}
	expression, err := o.BindOver(reader.Binder(o), o.StoredLevel(), 0, plan.Held(reader.SourceShape(o), nil))
	if err != nil {
		return nil, "", err
	}
	if !stages.CanBindInErrand(expression) {
		return nil, "reads a view, or a pinned version, for each row", nil
	}
	if core, _ := expression.Decompose(plan.Storage); o.Core && (core.States.Ordered || core.States.Exclusive) {
		return nil, "depends on the order of its rows", nil
	}
	if reads, err := reader.readsRowNumbers(o); err != nil || reads {
		return nil, "depends on the numbers of its rows", err
	}
	return expression, "", nil
}

// readsRowNumbers reports whether a view's states or a transform's attributes depend on row_no, or on the value_no of a
// join. Both count all the rows that came before, which no task knows. The plan tells, since it reads only the columns
// that it needs.
func (reader *Reader) readsRowNumbers(o *catalogue.Object) (reads bool, err error) {
	b := reader.Binder(o)
	var cells plan.Node = columnProbe{plan.Held(reader.SourceShape(o), nil), 0, &reads}
	for level := 1; level <= o.StoredLevel(); level++ {
		operator, err := o.BindOver(b, level, level-1, cells)
		switch {
		case err != nil:
			return false, err
		case level > o.Head:
			core, _ := operator.Decompose(plan.Storage)
			core.Partial.Plan(plan.Request{Columns: core.Shape().All()})
			return reads, nil
		case operator.Traits.NumbersRows:
			cells = columnProbe{operator.Node, plan.ValueNo, &reads}
		default:
			cells = operator.Node
		}
	}
	cells.Plan(plan.Request{Columns: cells.Shape().Set(analysis.StreamedColumns(cells.Shape())...)})
	return reads, nil
}

// columnProbe is a node that notes whether a plan reads one of its columns.
type columnProbe struct {
	plan.Node
	column int
	isRead *bool
}

func (n columnProbe) CanOrder(order exec.Order) bool { return plan.CanOrder(n.Node, order) }

func (n columnProbe) Plan(want plan.Request) *plan.Step {
	*n.isRead = *n.isRead || want.Columns[n.column]
	return n.Node.Plan(want)
}
