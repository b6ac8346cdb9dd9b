package maintenance

import (
	"sync/atomic"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// head binds the head over some of the source's cells. In a stream's head, the other side of a
// join is as it was when the step began.
func (u *updater) head(cells plan.Node) (plan.Node, error) {
	reader := u.reader
	if u.o.Streamed {
		reader = u.s.before
	}
	b := reader.Binder(u.o)
	for level := 1; level <= u.o.Head; level++ {
		operator, err := u.o.BindOver(b, level, level-1, cells)
		if err != nil {
			return nil, err
		}
		cells = operator.Node
		if operator.Traits.NumbersRows {
			cells = u.numberedOn(cells)
		}
	}
	return cells, nil
}

// numberedOn makes the value_no of a join count on from the last that the view has used.
func (u *updater) numberedOn(join plan.Node) plan.Node {
	return renumbered{join, u.nextValueNo.Load(), &u.nextValueNo}
}

// renumbered is the result of a join in the head, with value_no counting on from first, so that the rows of different
// steps have different coordinates. It raises next beyond every number that it gives.
type renumbered struct {
	plan.Node
	first int64
	next  *atomic.Int64
}

func (n renumbered) CanOrder(order exec.Order) bool { return plan.CanOrder(n.Node, order) }

func (n renumbered) Plan(want plan.Request) *plan.Step {
	if !want.Columns[plan.ValueNo] {
		return n.Node.Plan(want)
	}
	return plan.Streaming("number on", n.Node.Plan(want), func() exec.Stage {
		var out chunk.Batch
		var numbers chunk.Vector
		return func(in *chunk.Batch, emit exec.Emit) error {
			numbers.Reset(array.Int64, in.Len)
			kernel.AddIntConst(numbers.Ints, in.Cols[plan.ValueNo].Ints, n.first)
			for next, seen := numbers.Ints[in.Len-1]+1, n.next.Load(); seen < next && !n.next.CompareAndSwap(seen, next); {
				seen = n.next.Load()
			}
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			out.Cols[plan.ValueNo] = numbers
			return emit(&out)
		}
	})
}

// emptinessProbe is a node that notes whether it gave any cell.
type emptinessProbe struct {
	plan.Node
	gaveCells *atomic.Bool
}

func (n emptinessProbe) CanOrder(order exec.Order) bool { return plan.CanOrder(n.Node, order) }

func (n emptinessProbe) Plan(want plan.Request) *plan.Step {
	return plan.Streaming("head", n.Node.Plan(want), func() exec.Stage {
		return func(in *chunk.Batch, emit exec.Emit) error {
			n.gaveCells.Store(true)
			return emit(in)
		}
	})
}
