package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/chunk/where"
	"arrayd/internal/coords"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "top(array, count, key [asc | desc], ... [, by:dimension])",
		Help: "The cells that sort would list first, at most count of them, but at their own coordinates. A client gets them in that order. " +
			"Write desc for the greatest. With by:, which takes a dimension, an attribute or a list of them, each group gives its own first " +
			"cells. As in sort, null and NaN count as less than any value, and ties keep their row-major order.",
		Example:  "top(build(<v:int64>[i=0:1; j=0:3], (i + j*3) % 4), 2, v desc, by:i)",
		Keywords: []string{"by"},
		Traits: traits.Traits{
			Purity: traits.Pure, Decomposes: true, Samples: traits.All, ChoosesSamples: true,
			Division: traits.ByGroup{}, Cost: traits.Cost{Nanos: 5, Blocking: true},
		},
		Bind: bindTop,
	})
}

type top struct {
	input plan.Node
	count int64
	by    []int
	keys  []exec.Key
}

func bindTop(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(3, bind.Many)
	if err != nil {
		return nil, err
	}
	n, shape := top{input: input}, input.Shape()
	if n.count, err = c.AtLeast(c.Args[1], 0, "the count"); err != nil {
		return nil, err
	}
	for _, arg := range c.Args[2:] {
		var key exec.Key
		if ordered, ok := arg.(*syntax.Ordered); ok {
			arg, key.Descending = ordered.X, ordered.Descending
		}
		if key.Column, err = c.Column(shape, arg); err != nil {
			return nil, err
		}
		if values := shape.Columns[key.Column].Coords; values != nil && coords.Direction(values) < 0 {
			key.Descending = !key.Descending // since it is the positions that are compared
		}
		n.keys = append(n.keys, key)
	}
	if by := c.Keyword("by"); by != nil {
		for _, item := range bind.Items(by) {
			column, err := c.Column(shape, item)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(n.by, column) {
				n.by = append(n.by, column)
			}
		}
	}
	// Unless each sample is ranked apart, some may be left with no cell for that reason alone.
	c.Traits.ChoosesSamples = !slices.Contains(n.by, shape.Index(bind.Sid))
	c.Traits.Cost.Cells = n.guessCells
	return n, nil
}

// guessCells takes each combination of the grouping columns' values for a group.
func (n top) guessCells(result plan.Shape, operands []traits.Size) float64 {
	cells := float64(max(n.count, 1))
	for _, name := range result.Names(n.by) {
		cells *= max(operands[0].Distinct(name), 1)
	}
	return min(cells, operands[0].Cells)
}

func (n top) Shape() plan.Shape { return n.input.Shape() }

// Push takes a condition that drops whole groups.
func (n top) Push(c where.Condition) (plan.Node, bool) {
	if !slices.Contains(n.by, c.Column) {
		return nil, false
	}
	n.input = plan.Where(n.input, c)
	return n, true
}

// Decompose lets each task send only its own first cells, since the first of all are among those.
func (n top) Decompose(purpose plan.Purpose) (plan.Decomposition, bool) {
	of := func(cells plan.Node) plan.Node { return top{input: cells, count: n.count, by: n.by, keys: n.keys} }
	return plan.Decomposition{Partial: n, Merge: of, Finish: of, States: plan.States{Keys: n.Shape().Rank}}, purpose == plan.Exchange
}

// order returns the groups' columns, the keys, and then the dimensions, which break all ties.
func (n top) order() exec.Order {
	order := exec.By(n.by...).Grouped(len(n.by))
	order.Keys = append(order.Keys, n.keys...)
	for d := range n.Shape().Rank {
		if !slices.ContainsFunc(order.Keys, func(key exec.Key) bool { return key.Column == d }) {
			order.Keys = append(order.Keys, exec.Key{Column: d})
		}
	}
	return order
}

func (n top) Plan(want plan.Request) *plan.Step {
	want.Order = n.order()
	if len(n.by) > 0 && n.count > 0 {
		return group.Leaders(n.input, want, n.count)
	}
	want.Order.Whole = 0
	return limit{count: n.count}.over(plan.FirstInput(n.input, want, n.count), false)
}
