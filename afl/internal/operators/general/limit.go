package general

import (
	"fmt"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "limit(array, count [, offset])",
		Help:      "At most count cells, in row-major order, after skipping offset. They keep their coordinates. A null or negative count means all.",
		Example:   "limit(build(<v:int64>[i=0:9], i*i), 2, 3)",
		Keywords:  []string{"count", "offset"},
		Traits:    traits.Divided(traits.OnServer{}, traits.Cost{Nanos: 20, StopsEarly: true}).ChoosingSamples(),
		Bind:      bindLimit,
	})
}

type limit struct {
	input         plan.Node
	count, offset int64
}

func bindLimit(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(1, 3)
	if err != nil {
		return nil, err
	}
	if len(c.Args) == 1 && len(c.Syntax.Keywords) == 0 {
		return nil, c.Misuse(c.Syntax, "the count is missing")
	}
	l := limit{input: input}
	if l.count, err = bindCount(c, 1, "count", plan.Unbounded); err != nil {
		return nil, err
	}
	l.offset, err = bindCount(c, 2, "offset", 0)
	return l, err
}

// bindCount binds a number of cells, which is otherwise if it is missing, null or negative.
func bindCount(c *bind.Call, position int, keyword string, otherwise int64) (int64, error) {
	n, err := c.Option(position, keyword)
	if n == nil {
		return otherwise, err
	}
	count, err := c.Constant(n, array.Int64)
	if count.Null != 0 || count.Int < 0 {
		return otherwise, err
	}
	return count.Int, err
}

func (l limit) Shape() plan.Shape { return l.input.Shape() }

func (l limit) CanOrder(order exec.Order) bool { return order.IsRowMajor(l.Shape().Rank) }

// end returns how many cells of the input are skipped or taken.
func (l limit) end() int64 { return l.offset + min(l.count, plan.Unbounded-l.offset) }

func (l limit) Count() (most int64, exact bool) { return l.count, false }

func (l limit) Plan(want plan.Request) *plan.Step {
	input := plan.FirstInput(plan.Limit(l.input, l.end()), plan.Request{Columns: want.Columns, Order: exec.RowMajor(l.Shape().Rank)}, l.end())
	return l.over(input, want.Order.Whole > 0)
}

// over returns the step that takes the wanted cells of an input in the order in which they come, and in one part if asked.
func (l limit) over(input *plan.Step, inOnePart bool) *plan.Step {
	return plan.Over(fmt.Sprintf("limit %d offset %d", l.count, l.offset), input, func(_ *exec.Run, in exec.Stream) (exec.Stream, error) {
		const worthSizing = 1 << 16
		if in.Sizes == nil || l.end() < worthSizing {
			// Reading ahead in parallel could meet an error in cells that are not wanted.
			return takeStretches(in.Coarsen(1), []stretch{{skip: l.offset, take: l.count}}), nil
		}
		sizes, err := in.Sizes()
		taken := takeStretches(in, l.stretches(sizes))
		if inOnePart {
			taken = taken.Coarsen(1)
		}
		return taken, err
	})
}

// stretch is consecutive cells of one part of the input.
type stretch struct {
	part       int
	skip, take int64
}

// stretches returns the wanted cells of an input whose parts have the given sizes. The other parts are never read.
func (l limit) stretches(sizes []int64) (wanted []stretch) {
	var first int64
	for part, size := range sizes {
		if from, to := max(first, l.offset), min(first+size, l.end()); from < to {
			wanted = append(wanted, stretch{part: part, skip: from - first, take: to - from})
		}
		first += size
	}
	return wanted
}

// takeStretches returns a stream with a part for each stretch.
func takeStretches(in exec.Stream, stretches []stretch) exec.Stream {
	taken := in.Wrap(func(read exec.Reader) exec.Reader {
		var view chunk.Batch
		return func(part int, emit exec.Emit) error { return stretches[part].read(read, &view, emit) }
	})
	taken.Parts = min(in.Parts, len(stretches))
	return taken
}

func (s stretch) read(read exec.Reader, view *chunk.Batch, emit exec.Emit) error {
	if s.take == 0 {
		return nil
	}
	for b, err := range exec.Batches(read, s.part) {
		if err != nil {
			return err
		}
		skipped := min(s.skip, int64(b.Len))
		taken := min(s.take, int64(b.Len)-skipped)
		s.skip, s.take = s.skip-skipped, s.take-taken
		if taken > 0 {
			view.View(b, int(skipped), int(skipped+taken))
			err = emit(view)
		}
		if err != nil || s.take == 0 {
			return err
		}
	}
	return nil
}
