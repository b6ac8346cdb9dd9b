package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/boxes"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "cross_between(array, boxes)",
		Help: "Keeps each cell that lies in any box. Each cell of boxes is a box, whose int64 attributes are the low bounds, then the " +
			"high bounds.",
		Example: "cross_between(build(<v:int64>[i=0:9], i), build(<low:int64, high:int64>[n=0:1], '[(1,2),(7,7)]', true))",
		Traits:  traits.Divided(traits.CellByCell{}, traits.Cost{Nanos: 15}).ChoosingSamples(),
		Bind:    bindCrossBetween,
	})
}

type crossBetween struct{ input, corners plan.Node }

func bindCrossBetween(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(2, 2)
	if err != nil {
		return nil, err
	}
	corners, err := c.Array(c.Args[1])
	if err != nil {
		return nil, err
	}
	bounds, rank := corners.Shape().Attrs(), input.Shape().Rank
	if len(bounds) != 2*rank || slices.ContainsFunc(bounds, func(a plan.Column) bool { return a.Type != array.Int64 }) {
		return nil, c.Errorf(c.Args[1], sqlerr.TypeMismatch, "the array has %d dimensions, so the boxes need exactly %d attributes, all int64", rank, 2*rank)
	}
	return crossBetween{input, corners}, nil
}

func (n crossBetween) Shape() plan.Shape { return n.input.Shape() }

func (n crossBetween) CanOrder(order exec.Order) bool { return plan.CanOrder(n.input, order) }

func (n crossBetween) Plan(want plan.Request) *plan.Step {
	rank, boxShape := n.Shape().Rank, n.corners.Shape()
	bounds := plan.Span(boxShape.Rank, len(boxShape.Columns))
	inputWant := plan.Request{Columns: want.Columns.With(plan.Span(0, rank)...), Order: want.Order}
	step := &plan.Step{Label: "cross_between", Inputs: []*plan.Step{
		n.input.Plan(inputWant), plan.Picked(plan.Input(n.corners, plan.Request{Columns: boxShape.Set(bounds...)}), bounds),
	}}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		corners, err := plan.Hold(r, step.Inputs[1], boxes.BytesPerBox(rank), "cross_between: the boxes")
		if err != nil {
			return exec.Stream{}, err
		}
		set := boxes.NewSet(corners, rank)
		input := n.input
		for d := range rank {
			if pushed, ok := plan.Push(input, set.Shadow(d)); ok {
				input = pushed
			}
		}
		cells, err := step.Replan(0, plan.Input(input, inputWant)).Open(r)
		return cells.Through(func() exec.Stage { return plan.Keep(want.Columns, set.NewSelector()) }), err
	}
	return step
}
