package group

import (
	"fmt"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
)

// spans is how many pieces of the input are folded apart. It does not follow the number of
// threads, so that floating-point values are added in the same order on any machine.
const spans = 32

// job is one grouping. It never changes once it is planned.
//
// Its partial rows have the keys, the states of the bounded aggregates, a count for each
// unbounded one and then a value for each. A row that has states has null values, and counts
// the values that are to come. Any other has one value, with its count.
type job struct {
	input              plan.Shape
	keys               []int
	all                agg.List
	bounded, unbounded agg.List
	// unfinished gives each group's states in place of its results. Then no aggregate is unbounded.
	unfinished bool
	listing
	// dims, if set, has the dimension of the result that each key becomes.
	dims []plan.Column
	// fromIndex, if set, is the partial row of the blocks that are not read.
	fromIndex *chunk.Batch
}

func newJob(input plan.Shape, keys []int, aggregates agg.List, unfinished bool) *job {
	j := &job{input: input, keys: keys, all: aggregates, unfinished: unfinished}
	for _, a := range aggregates {
		if a.Unbounded() {
			j.unbounded = append(j.unbounded, a)
		} else {
			j.bounded = append(j.bounded, a)
		}
	}
	return j
}

func (j *job) countColumn(u int) int { return len(j.keys) + j.bounded.Width() + u }

func (j *job) valueColumn(u int) int { return j.countColumn(len(j.unbounded) + u) }

// plan returns a step that gives the keys and the results. Order numbers the keys from 0.
func (j *job) plan(input plan.Node, order exec.Order) *plan.Step {
	label := "aggregate " + j.all.String()
	if len(j.keys) > 0 {
		label += " by " + strings.Join(j.input.Names(j.keys), ", ")
	}
	want := j.request(input, j.keys)
	if byKeys, _ := order.Renumbered(j.keys); j.suitsOrderedInput() && plan.CanOrder(input, byKeys) {
		want.Order = byKeys
		return plan.Over(label+", in order", plan.Input(input, want), func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
			return j.merged(r, in, false), nil
		})
	}
	if tiles := j.tile(input); tiles != nil {
		return tiles.plan(label, order)
	}
	if len(j.unbounded) == 0 && !j.all.Ordered() {
		input = plan.WithShortcuts(input, plan.Reading{
			Keys: j.keys, Values: j.all.Inputs(), OnlySums: j.all.NeedOnlySums(),
			LongBatches: slices.Contains(j.keys, j.input.Rank-1), // then each cell of a row has a group of its own
		})
	}
	if slices.ContainsFunc(j.unbounded, agg.Aggregate.NeedsSweep) {
		return j.folded(label, plan.Input(input, want), order, j.newTables)
	}
	if j.scattered || len(j.unbounded) > 0 {
		return j.hashed(label, plan.Input(input, want), order)
	}
	blocks, rest := j.takeFromIndex(input)
	if blocks > 0 {
		label += fmt.Sprintf(", %d blocks from the index", blocks)
	}
	return j.folded(label, plan.Input(rest, want), order, j.newTables)
}

// request asks for some columns and for what the aggregates need.
func (j *job) request(input plan.Node, columns []int) plan.Request {
	want := plan.Request{Columns: input.Shape().Set(columns...).With(j.all.Inputs()...), Aggregated: true}
	if j.all.Ordered() {
		want.Order = exec.RowMajor(j.input.Rank)
	}
	return want
}

// suitsOrderedInput guesses whether groups are so many that a table would save little. If they are
// few, the input is best read as it lies: asking for an order costs a scan speed and parallelism.
func (j *job) suitsOrderedInput() bool {
	rank := j.input.Rank
	return len(j.unbounded) == 0 && !j.all.Ordered() && len(j.keys) >= max(rank-1, min(rank, 2))
}

// groupsInSlab returns how many groups there can be, if the keys are a few bounded dimensions other
// than the first, and else 0. A dense array then gives each group once for each step along the first.
func (j *job) groupsInSlab() int {
	var ranges []keyRange
	for _, key := range j.keys {
		if key == 0 || key >= j.input.Rank {
			return 0
		}
		ranges = append(ranges, keyRange{j.input.Columns[key].Low, j.input.Columns[key].High})
	}
	if groups := volume(ranges); groups <= mostPlaces {
		return groups
	}
	return 0
}

// spans returns how many pieces of the input are folded apart. They are fewer if each is known to
// give many groups, since all of those must then be sorted.
func (j *job) spans() int {
	const fewest, enoughRows = 8, 1 << 19
	return min(spans, max(fewest, enoughRows/max(1, j.groupsInSlab())))
}

// folder turns one worker's cells into partial rows.
type folder interface {
	add(*chunk.Batch, exec.Emit) error
	// endSpan gives up all rows, and forgets whatever would make the next span's depend on
	// which worker took it.
	endSpan(exec.Emit) error
}

// folded returns the step that folds each span of its input, and merges the partial rows.
func (j *job) folded(label string, input *plan.Step, order exec.Order, newFolder func(allowance int) folder) *plan.Step {
	return plan.Over(label, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		return j.foldAndSort(r, in, order, newFolder)
	})
}

func (j *job) foldAndSort(r *exec.Run, in exec.Stream, order exec.Order, newFolder func(allowance int) folder) (exec.Stream, error) {
	partials := in.Coarsen(j.spans()).Wrap(func(read exec.Reader) exec.Reader {
		f := newFolder(r.Allowance)
		return func(span int, emit exec.Emit) error {
			if err := read(span, func(b *chunk.Batch) error { return f.add(b, emit) }); err != nil {
				return err
			}
			return f.endSpan(emit)
		}
	})
	if j.fromIndex != nil {
		partials = exec.Concat(exec.Of(j.fromIndex), partials)
	}
	partials, err := j.together(r, partials, order)
	return j.merged(r, partials, true), err
}

// together returns partial rows with those of each group side by side, in one part.
func (j *job) together(r *exec.Run, partials exec.Stream, order exec.Order) (exec.Stream, error) {
	order.Keys = slices.Clip(order.Keys)
	for u := range j.unbounded {
		order.Keys = append(order.Keys, exec.Key{Column: j.valueColumn(u)})
	}
	if len(order.Keys) == 0 {
		kept, err := r.Buffer(partials)
		// The one group has a result even if the input has no part.
		return exec.Concat(kept.Stream(), exec.Of(new(chunk.Batch))).Coarsen(1), err
	}
	sorted, err := r.Sort(partials, order)
	if len(j.keys) == 0 {
		sorted = sorted.Coarsen(1)
	}
	return sorted, err
}

// merged returns the results from partial rows, or else cells, that come group after group.
func (j *job) merged(r *exec.Run, in exec.Stream, partial bool) exec.Stream {
	return in.Wrap(func(read exec.Reader) exec.Reader {
		m := newMerger(j, partial, &r.Resources)
		return func(part int, emit exec.Emit) error {
			m.reset()
			if err := read(part, func(b *chunk.Batch) error { return m.add(b, emit) }); err != nil {
				return err
			}
			return m.flush(emit)
		}
	})
}
