package maintenance

import (
	"slices"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/runs"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// changeCandidates returns a view's cells before the step and after it, leaving out of both some that cannot differ.
// Runs never change, so without a tail only the runs that came or went can make a difference.
func (s *Step) changeCandidates(o *catalogue.Object) (sides [2]plan.Node, err error) {
	readers := [2]*Reader{s.before, s.Reader}
	if o.HasTail() || o.Gap > 0 {
		for i, reader := range readers {
			if sides[i], err = reader.ReadView(reader.ByName[o.Name], o.Range, false); err != nil {
				break
			}
		}
		return sides, err
	}
	var views [2]*boundView
	for i, reader := range readers {
		if views[i], err = reader.bindView(reader.ByName[o.Name]); err != nil {
			return sides, err
		}
	}
	whole := [2]runSet{views[0].visibleRuns(o.Range), views[1].visibleRuns(o.Range)}
	unmerged := runSet{added: s.beforeMerging(whole[1].added), subtracted: s.beforeMerging(whole[1].subtracted)}
	sets := withoutSharedRuns([2]runSet{whole[0], unmerged}, views[0].expiry(), views[1].expiry())
	if o.Core {
		only, err := s.changedKeysFilter(views, sets, whole)
		if err != nil {
			return sides, err
		}
		sets = whole
		sets[0].keyFilter, sets[1].keyFilter = only, only
	}
	for i, v := range views {
		if sides[i], err = v.result(sets[i], false); err != nil {
			break
		}
	}
	return sides, err
}

// beforeMerging returns a list in which each run that the step has merged from others is replaced by those.
func (s *Step) beforeMerging(list []runs.Descriptor) (unmerged []runs.Descriptor) {
	for _, run := range list {
		if parts, merged := s.mergedFrom[run.ID]; merged {
			unmerged = append(unmerged, s.beforeMerging(parts)...)
		} else {
			unmerged = append(unmerged, run)
		}
	}
	return unmerged
}

// withoutSharedRuns removes from two sets the runs that are in both, unless some of such a run's rows may have expired
// in between.
func withoutSharedRuns(sets [2]runSet, before, after expiry) [2]runSet {
	without := func(list, other []runs.Descriptor) []runs.Descriptor {
		shared := make(map[int64]bool, len(other))
		for _, run := range other {
			shared[run.ID] = before == after || before.column == after.column && run.Low > max(before.horizon, after.horizon)
		}
		return slices.DeleteFunc(slices.Clone(list), func(run runs.Descriptor) bool { return shared[run.ID] })
	}
	a, b := sets[0], sets[1]
	return [2]runSet{
		{added: without(a.added, b.added), subtracted: without(a.subtracted, b.subtracted)},
		{added: without(b.added, a.added), subtracted: without(b.subtracted, a.subtracted)},
	}
}

// canFilterByKey reports whether a core's groups can be read by their first key. Floating-point
// states cannot: they would be added in another order, and a cell must leave with the value that it came with.
func (v *boundView) canFilterByKey() bool {
	if v.core.States.Keys == 0 || v.o.Range > 0 && !v.hasStates() {
		return false
	}
	return !slices.ContainsFunc(v.core.Shape().Columns, func(c plan.Column) bool { return c.Type.Kind() == array.FloatKind })
}

// changedKeysFilter returns a condition on the first key that holds for every group in the changed runs, which are in
// some. It returns no condition if reading the whole of both sides would cost little more.
func (s *Step) changedKeysFilter(views [2]*boundView, some, whole [2]runSet) ([]where.Condition, error) {
	const mostRows = 4 * MicroBatchRows
	isMuch := some[0].rows()+some[1].rows() > mostRows || 2*(some[0].weight()+some[1].weight()) >= whole[0].weight()+whole[1].weight()
	if isMuch || !views[1].canFilterByKey() {
		return nil, nil
	}
	var keys chunk.Vector
	for i, v := range views {
		states, err := v.states(some[i])
		if err != nil {
			return nil, err
		}
		err = EachBatch(s.Execution, states.Plan(plan.Request{Columns: states.Shape().Set(0)}), func(b *chunk.Batch) error {
			keys.Append(&b.Cols[0], 0, b.Len)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	keys.Type = views[1].core.Shape().Columns[0].Type
	return amongKeys(&keys), nil
}

// amongKeys returns a condition that a core's first key is one of some values, or none if no condition can say that.
func amongKeys(keys *chunk.Vector) []where.Condition {
	hasNull := slices.ContainsFunc(keys.Nulls, func(null uint8) bool { return null != 0 })
	if hasNull || keys.Type == array.Uint64 || keys.Type.Kind() == array.FloatKind {
		return nil
	}
	slices.Sort(keys.Texts)
	among := where.OneOf(0, keys.Ints)
	among.Type, among.Texts = keys.Type, slices.Compact(keys.Texts)
	return []where.Condition{among}
}
