package maintenance

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/afl/internal/views/runs"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// secondPane returns the pane that directly follows the oldest, or nil if that has had no rows.
func (v *boundView) secondPane() *catalogue.Pane {
	if all := v.p.Panes; len(all) > 1 && all[1].End == all[0].End+v.o.Gap {
		return &all[1]
	}
	return nil
}

// fragments returns those fragments of sessions in the oldest pane that keep chooses, given the time of a fragment's last
// row and whether its session goes on in the next pane. It looks only at the groups that meet keyFilter.
func (v *boundView) fragments(keyFilter []where.Condition, keep func(last int64, goesOn bool) bool) plan.Node {
	merged := func(list []runs.Descriptor) plan.Node {
		return v.core.Merge(plan.Where(v.concat(v.core, list), keyFilter...))
	}
	var next []runs.Descriptor
	if pane := v.secondPane(); pane != nil {
		next = pane.Runs
	}
	return chosenFragments{oldest: merged(v.p.Panes[0].Runs), next: merged(next), states: v.core.States, gap: v.o.Gap, keep: keep}
}

// chosenFragments walks the merged states of two panes in the order of their keys.
type chosenFragments struct {
	oldest, next plan.Node
	states       plan.States
	gap          int64
	keep         func(last int64, goesOn bool) bool
}

func (n chosenFragments) Shape() plan.Shape { return n.oldest.Shape() }

func (n chosenFragments) CanOrder(order exec.Order) bool {
	return order.IsUngroupedRowMajor(n.states.Keys)
}

func (n chosenFragments) Plan(plan.Request) *plan.Step {
	shape, byKey := n.Shape(), exec.RowMajor(n.states.Keys)
	inputs := []*plan.Step{
		plan.Input(n.oldest, plan.Request{Columns: shape.All(), Order: byKey}),
		plan.Input(n.next, plan.Request{Columns: shape.Set(n.states.FirstTime), Order: byKey}),
	}
	return plan.OverAll("follow sessions into the next pane", inputs, func(r *exec.Run, in []exec.Stream) (exec.Stream, error) {
		oldest, next := r.Serial(in[0]), r.Serial(in[1])
		return exec.Stream{Parts: 1, NewReader: func() exec.Reader {
			return func(_ int, emit exec.Emit) error {
				following := exec.NewCursor(next.NewReader(), 0)
				defer following.Close()
				choose := plan.Keep(shape.All(), n.newSelector(following, byKey.Keys))
				return oldest.NewReader()(0, func(b *chunk.Batch) error { return choose(b, emit) })
			}
		}}, nil
	})
}

func (n chosenFragments) newSelector(following *exec.Cursor, keys []exec.Key) plan.Selector {
	var kept []int32
	keepsGroup := false
	return func(b *chunk.Batch) ([]int32, error) {
		kept = kept[:0]
		for i := range b.Len {
			// A row without times has the remainder of a mean, and goes with the row before it.
			if last := b.Cols[n.states.LastTime].Int(i); last >= -panes.Limit {
				first, found, err := n.seek(following, b, i, keys)
				if err != nil {
					return nil, err
				}
				keepsGroup = n.keep(last, found && first <= last+n.gap)
			}
			if keepsGroup {
				kept = append(kept, int32(i))
			}
		}
		return kept, nil
	}
}

// seek moves a cursor on to the group of row i of b, and returns the time of its first row if the cursor has that group.
func (n chosenFragments) seek(c *exec.Cursor, b *chunk.Batch, i int, keys []exec.Key) (first int64, found bool, err error) {
	for ; ; c.At++ {
		if more, err := c.More(); !more || err != nil {
			return 0, false, err
		}
		if order := exec.Compare(c.Batch, c.At, keys, b, i, keys); order >= 0 {
			return c.Batch.Cols[n.states.FirstTime].Int(c.At), order == 0, nil
		}
	}
}
