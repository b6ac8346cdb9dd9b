package group

import (
	"fmt"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// Leaders plans the first count cells of each group, in the order asked. The order's first
// Whole keys tell the groups apart, and no two cells tie on all its keys.
//
// Each worker drops the cells that cannot lead, as far as it can tell from those that it has seen.
// Only the rest are sorted. So the result is the same however the workers shared the input.
func Leaders(input plan.Node, want plan.Request, count int64) *plan.Step {
	groupColumns := want.Order.Columns()[:want.Order.Whole]
	sorted := plan.Input(contenders{input: input, order: want.Order, count: count}, want)
	label := fmt.Sprintf("the first %d for each %s", count, input.Shape().DescribeKeys(want.Order.Keys[:want.Order.Whole]))
	return plan.Over(label, sorted, func(_ *exec.Run, in exec.Stream) (exec.Stream, error) {
		return in.Wrap(func(read exec.Reader) exec.Reader {
			first := firstOfRuns{runs: NewRuns(groupColumns), count: count}
			keep := plan.Keep(want.Columns, func(b *chunk.Batch) ([]int32, error) { return first.choose(b), nil })
			return func(part int, emit exec.Emit) error {
				first.runs.Reset()
				return read(part, func(b *chunk.Batch) error { return keep(b, emit) })
			}
		}), nil
	})
}

// firstOfRuns chooses the first count cells of each run, along a stream of batches.
type firstOfRuns struct {
	runs *Runs
	// room is how many more cells the latest run may give.
	count, room int64
	chosen      []int32
}

func (f *firstOfRuns) choose(b *chunk.Batch) []int32 {
	f.chosen = f.chosen[:0]
	from := 0
	takeUpTo := func(end int) {
		taken := min(f.room, int64(end-from))
		f.chosen, f.room, from = kernel.AppendIndexes(f.chosen, from, from+int(taken)), f.room-taken, end
	}
	for _, start := range f.runs.Starts(b) {
		takeUpTo(int(start))
		f.room = f.count
	}
	takeUpTo(b.Len)
	return f.chosen
}

// contenders is the node of some cells of its input, among which are all the leaders.
type contenders struct {
	input plan.Node
	order exec.Order
	count int64
}

func (n contenders) Shape() plan.Shape { return n.input.Shape() }

func (n contenders) Plan(want plan.Request) *plan.Step {
	// Each span starts without bounds, so there are only as many as keep the threads busy.
	const spansPerThread = 4
	return plan.Over("drop the cells that cannot lead", n.input.Plan(want), func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		return plan.Only(in, want.Columns).Coarsen(spansPerThread * r.Threads).Wrap(func(read exec.Reader) exec.Reader {
			s := newSieve(n, r.Allowance)
			return func(span int, emit exec.Emit) error {
				if err := read(span, func(b *chunk.Batch) error { return s.add(b, emit) }); err != nil {
					return err
				}
				return s.flush(emit)
			}
		}), nil
	})
}
