package maintenance

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/runs"
	"arrayd/internal/chunk/where"
)

// boundView is a view's head, core and tail, ready to be bound over any input.
type boundView struct {
	reader *Reader
	o      *catalogue.Object
	p      *catalogue.Progress
	// core describes the runs that hold states, and rows those that hold the head's rows as they are. In a view without a
	// core the two are the same.
	rows, core plan.Decomposition
	// boundHead is the expression up to the top of the head, and stored that up to the level whose states or rows are stored.
	boundHead, stored *bind.Tree
}

func (reader *Reader) bindView(o *catalogue.Object) (*boundView, error) {
	p, err := reader.Progress(o)
	if err != nil {
		return nil, err
	}
	if o.Kind == catalogue.Stream {
		return bindRetained(reader, o, p), nil
	}
	var inputs []bind.Input
	if o.Streamed {
		inputs = []bind.Input{{At: o.Levels[0], Node: plan.Held(reader.SourceShape(o), nil)}}
	}
	head, err := reader.Binder(o).Array(o.Levels[o.Head], inputs...)
	if err != nil {
		return nil, err
	}
	rows := plan.Undecomposed(head.Node)
	v := &boundView{reader: reader, o: o, p: p, rows: rows, core: rows, boundHead: head, stored: head}
	switch {
	case o.Gap > 0:
		v.stored, v.core, err = v.bindCore(timedRows{Node: head.Node})
	case o.Core:
		v.stored, v.core, err = v.bindCore(head.Node)
	}
	return v, err
}

// bindCore binds the core over some rows of the head.
func (v *boundView) bindCore(head plan.Node) (*bind.Tree, plan.Decomposition, error) {
	operator, err := v.o.BindOver(v.reader.Binder(v.o), v.o.Head+1, v.o.Head, head)
	if err != nil {
		return nil, plan.Decomposition{}, err
	}
	purpose := plan.Storage
	if v.o.Gap > 0 {
		purpose = plan.Sessions
	}
	core, ok := operator.Decompose(purpose)
	if !ok {
		return nil, core, catalogue.ErrDamaged(catalogue.DefinitionsKey, fmt.Errorf("%s cannot be the core of a view", operator.Operator()))
	}
	return operator, core, nil
}

// partial returns the states that c, which is v.core or v.rows, makes of some rows of the head.
func (v *boundView) partial(c plan.Decomposition, head plan.Node) (plan.Node, error) {
	if c.States.Raw {
		return head, nil
	}
	_, core, err := v.bindCore(head)
	return core.Partial, err
}

// rowsOf returns the decomposition of runs that hold rows of a shape as they are.
func rowsOf(shape plan.Shape) plan.Decomposition { return plan.Undecomposed(plan.Held(shape, nil)) }

// decompositionOf returns v.rows or v.core, whichever describes a run.
func (v *boundView) decompositionOf(run runs.Descriptor) plan.Decomposition {
	if run.Raw {
		return v.rows
	}
	return v.core
}

// concat returns the rows of some runs, all of which c describes.
func (v *boundView) concat(c plan.Decomposition, list []runs.Descriptor) plan.Node {
	nodes := make([]plan.Node, len(list))
	for i, run := range list {
		nodes[i] = runs.Read(v.reader.Storage, run, c.Shape(), c.States.Keys)
	}
	return runs.Concat(c.Shape(), runs.Rows(list), nodes...)
}

// asSorted offers a core the runs that some states come from, if it can merge those faster than it can take any states.
func (v *boundView) asSorted(states plan.Node, list []runs.Descriptor) plan.Node {
	if v.core.States.Sorted == 0 || len(list) == 0 || slices.ContainsFunc(list, func(run runs.Descriptor) bool { return !run.Sorted }) {
		return states
	}
	sorted := plan.SortedRuns{Node: states}
	for _, run := range list {
		sorted.Runs = append(sorted.Runs, runs.Pages(v.reader.Storage, run, v.core.Shape()))
	}
	return sorted
}

// runSet is the state that results from adding some runs and subtracting others.
type runSet struct {
	added, subtracted []runs.Descriptor
	// keyFilter chooses among the groups of a core, by their keys.
	keyFilter []where.Condition
}

func (set runSet) rows() int64 { return runs.Rows(set.added) + runs.Rows(set.subtracted) }

func (set runSet) weight() int64 { return runs.Weight(set.added...) + runs.Weight(set.subtracted...) }

// visibleRuns returns the runs that a read sees, for a window of the given width if the view has windows.
func (v *boundView) visibleRuns(width int64) runSet {
	if v.o.Range == 0 {
		return runSet{added: v.p.Runs}
	}
	return v.window(v.o.Current(v.p.Clock), width)
}

func isRaw(run runs.Descriptor) bool { return run.Raw }

func isStates(run runs.Descriptor) bool { return !run.Raw }

// states returns the core's states for a set of runs. It computes them from the runs that hold raw rows.
func (v *boundView) states(set runSet) (plan.Node, error) {
	var nodes []plan.Node
	for sign, list := range [][]runs.Descriptor{set.added, set.subtracted} {
		var some []plan.Node
		if states := slices.DeleteFunc(slices.Clone(list), isRaw); len(states) > 0 {
			some = append(some, v.concat(v.core, states))
		}
		if rows := slices.DeleteFunc(slices.Clone(list), isStates); len(rows) > 0 {
			partial, err := v.partial(v.core, v.concat(v.rows, rows))
			if err != nil {
				return nil, err
			}
			some = append(some, partial)
		}
		for _, node := range some {
			node = plan.Where(node, set.keyFilter...)
			if sign == 1 {
				node = v.core.Negate(node)
			}
			nodes = append(nodes, node)
		}
	}
	return v.unexpired(runs.Concat(v.core.Shape(), set.rows(), nodes...)), nil
}

// result returns the view's cells for a set of runs. With withStates, the states come as further columns.
func (v *boundView) result(set runSet, withStates bool) (plan.Node, error) {
	kept, level, err := v.finish(set, withStates)
	if err != nil {
		return nil, err
	}
	whole, err := v.o.BindAll(v.reader.Binder(v.o), level, kept)
	if err != nil {
		return nil, err
	}
	return whole.Node, nil
}

// finish returns the cells that a set of runs stands for, and the level of the expression whose result they are. That is
// the core's, or the top of the head if the runs hold only raw rows.
func (v *boundView) finish(set runSet, withStates bool) (cells plan.Node, level int, err error) {
	if v.o.Gap > 0 {
		return v.openSessions(), v.o.Head + 1, nil
	}
	allRaw := len(set.added) > 0 && !slices.ContainsFunc(set.added, isStates) && len(set.subtracted) == 0
	if !v.o.Core || allRaw && !withStates && set.keyFilter == nil {
		return v.unexpired(v.concat(v.rows, set.added)), v.o.Head, nil
	}
	states, err := v.states(set)
	if err != nil {
		return nil, 0, err
	}
	core := v.core
	if set.keyFilter == nil && len(set.subtracted) == 0 && v.o.TTL == 0 {
		states = v.asSorted(states, set.added)
	}
	if withStates {
		core, _ = v.stored.Decompose(plan.Combination) // which is a kind of Storage
	}
	return core.Finish(states), v.o.Head + 1, nil
}
