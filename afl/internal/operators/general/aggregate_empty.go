package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

// withEmptySamples binds aggregate's empty:true. It adds a cell for each sample of the input that has no group.
func withEmptySamples(c *bind.Call, groups group.Node) (plan.Node, error) {
	keyword := c.Keyword("empty")
	wanted, err := c.Flag(keyword)
	if err != nil || !wanted {
		return groups, err
	}
	if len(groups.Keys) != 1 || groups.Result.Columns[0].Name != bind.Sid {
		return nil, c.Errorf(keyword, sqlerr.BadArgument, "empty:true keeps the samples that have no cell, so it needs sid as the only dimension")
	}
	roster, sid, err := c.Roster(c.Operands()[0])
	if err != nil {
		return nil, err
	}
	// Only the server sees all the groups, and so knows which samples have none.
	c.Traits.Division, c.Traits.Decomposes = traits.OnServer{}, false
	dim := groups.Result.Columns[0]
	ofNothing := group.Node{
		Input: plan.Held(groups.Input.Shape(), nil), Aggregates: groups.Aggregates,
		Result: plan.NewShape([]plan.Column{plan.Dimension("i", 0, 0)}, groups.Result.Attrs()),
	}
	samples := group.Node{
		Input: plan.Where(roster, where.Between(sid, dim.Low, dim.High)), Keys: []int{sid}, Result: plan.NewShape([]plan.Column{dim}),
	}
	return merge{inputs: []plan.Node{groups, emptyGroups{groups.Result, samples, ofNothing}}, shape: groups.Result}, nil
}

// emptyGroups gives each sample the aggregates of no cells.
type emptyGroups struct {
	shape              plan.Shape
	samples, ofNothing plan.Node
}

func (n emptyGroups) Shape() plan.Shape { return n.shape }

func (n emptyGroups) CanOrder(order exec.Order) bool { return order.IsRowMajor(1) }

func (n emptyGroups) Plan(want plan.Request) *plan.Step {
	samples := plan.Input(n.samples, plan.Request{Columns: n.samples.Shape().All(), Order: want.Order})
	ofNothing := plan.Input(n.ofNothing, plan.Request{Columns: n.shape.All()})
	return plan.Over("every sample, as if it had no cell", samples, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		aggregates, err := plan.Hold(r, ofNothing, 0, "one cell")
		if err != nil {
			return exec.Stream{}, err
		}
		constants := make([]chunk.Vector, len(n.shape.Columns))
		for c := range constants {
			constants[c].SetConst(aggregates.Cols[c].Value(0))
		}
		return in.Through(func() exec.Stage {
			out := chunk.Batch{Cols: slices.Clone(constants)}
			return func(in *chunk.Batch, emit exec.Emit) error {
				out.Len, out.Cols[0] = in.Len, in.Cols[0]
				return emit(&out)
			}
		}), nil
	})
}
