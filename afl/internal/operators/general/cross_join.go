package general

import (
	"cmp"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/chunk/where"
	"arrayd/internal/coords"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "cross_join(left, right [, left_dimension, right_dimension, ...])",
		Help: "Pairs every cell of left with every cell of right that has the same coordinates in the named dimensions. " +
			"The result has left's dimensions, right's unpaired ones, and the attributes of both. Put the smaller array on the right.",
		Example: "cross_join(build(<v:int64>[r=0:1; c=0:1], r*10 + c) as a, build(<w:int64>[c=0:1], -c) as b, a.c, b.c)",
		Traits:  traits.Traits{Purity: traits.Pure, RowByRow: traits.All, Division: traits.Paired{}, Cost: traits.Cost{Nanos: 15}, Samples: traits.All}.ChoosingSamples(),
		Naming:  bind.AfterBoth,
		Bind:    bindCrossJoin,
	})
}

type crossJoin struct {
	join  pair.Join
	shape plan.Shape
	// sources says where each column is in the join's batches.
	sources []int
}

func bindCrossJoin(c *bind.Call) (plan.Node, error) {
	left, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	right, err := c.Array(c.Args[1])
	if err != nil {
		return nil, err
	}
	if len(c.Args)%2 != 0 {
		return nil, c.Misuse(c.Args[len(c.Args)-1], "dimensions come in pairs, the left's and then the right's")
	}
	l, r := left.Shape().Clone(), right.Shape()
	join := pair.Join{Left: pair.Side{Node: left}, Right: pair.Side{Node: right}}
	for names := range slices.Chunk(c.Args[2:], 2) {
		if err := addPairedDimension(c, &join.Left, r, names[0]); err != nil {
			return nil, err
		}
		if err := addPairedDimension(c, &join.Right, l, names[1]); err != nil {
			return nil, err
		}
		ours, theirs := &l.Columns[join.Left.Keys[len(join.Left.Keys)-1]], r.Columns[join.Right.Keys[len(join.Right.Keys)-1]]
		if err := checkAligned(c, names[1], *ours, theirs); err != nil {
			return nil, err
		}
		*ours = overlapOf(*ours, theirs)
	}
	c.Traits.Division = traits.Paired{Left: join.Left.Keys, Right: join.Right.Keys}
	if len(join.Left.Keys) == 0 {
		c.Traits.Cost.Cells = func(_ plan.Shape, operands []traits.Size) float64 { return operands[0].Cells * operands[1].Cells }
	}
	width := len(l.Columns)
	unpaired := plan.Except(plan.Span(0, r.Rank), join.Right.Keys)
	for i := range unpaired {
		unpaired[i] += width
	}
	sources := slices.Concat(plan.Span(0, l.Rank), unpaired, plan.Span(l.Rank, width), plan.Span(width+r.Rank, join.Width()))
	both := plan.Shape{Columns: slices.Concat(l.Columns, r.Columns)}
	shape := plan.Shape{Columns: both.Pick(sources), Rank: l.Rank + len(unpaired), Dataframe: l.Dataframe && r.Dataframe}
	return crossJoin{join: join, shape: shape, sources: sources}, nil
}

// addPairedDimension adds a key to a side. A name that the other input has too must be qualified.
func addPairedDimension(c *bind.Call, side *pair.Side, other plan.Shape, n syntax.Node) error {
	d, err := c.Dimension(side.Node.Shape(), n)
	switch name, _ := n.(*syntax.Name); {
	case err != nil:
		return err
	case name.Qualifier == "" && len(bind.Matches(other, name)) > 0:
		return c.Errorf(n, sqlerr.Ambiguous, "%s is in both inputs", n).WithHint("Give the inputs aliases, as in X as a, and qualify the name.")
	case slices.Contains(side.Keys, d):
		return c.Errorf(n, sqlerr.DuplicateName, "%s is paired twice", n)
	}
	side.Keys = append(side.Keys, d)
	return nil
}

// checkAligned checks that a position means the same in two dimensions.
func checkAligned(c *bind.Call, at syntax.Node, a, b plan.Column) error {
	if a.Low != b.Low {
		return c.Errorf(at, sqlerr.TypeMismatch, "paired dimensions must start alike; %s of the first array starts at %d, and %s of the other at %d",
			a.Name, a.Low, b.Name, b.Low).WithHint("redimension gives an array other bounds, and keeps its coordinates.")
	}
	if a.Coords != nil && b.Coords != nil && !coords.Agree(a.Coords, b.Coords) && !c.Describing() {
		return c.Errorf(at, sqlerr.TypeMismatch, "it pairs cells by position, but %s of the first array has other coords than %s of the other", a.Name, b.Name).
			WithHint("broadcast pairs cells by their coords, interpolate brings an array to another's, and drop_coords leaves only positions.")
	}
	c.DoubtLabels(a, b)
	return nil
}

// overlapOf returns the first of two aligned dimensions with only the positions that both have, and the coords of either.
func overlapOf(ours, theirs plan.Column) plan.Column {
	high := min(ours.High, theirs.High)
	if ours.Labels == "" {
		ours.Coords = cmp.Or(ours.Coords, theirs.Coords)
	}
	return ours.Narrowed(ours.Low, high)
}

func (n crossJoin) Shape() plan.Shape { return n.shape }

// leftOrder returns the order of the left from which the given one follows.
func (n crossJoin) leftOrder(order exec.Order) (exec.Order, bool) {
	left := n.join.Left.Node.Shape()
	if len(order.Keys) > left.Rank && order.IsRowMajor(n.shape.Rank) {
		return exec.RowMajor(left.Rank).Grouped(min(order.Whole, left.Rank)), true
	}
	order, _ = order.Renumbered(n.sources)
	return order.Renumbered(plan.Span(0, len(left.Columns)))
}

func (n crossJoin) CanOrder(order exec.Order) bool {
	order, ok := n.leftOrder(order)
	return ok && plan.CanOrder(n.join.Left.Node, order)
}

func (n crossJoin) Push(c where.Condition) (plan.Node, bool) {
	left, right := &n.join.Left, &n.join.Right
	width := len(left.Node.Shape().Columns)
	c.Column = n.sources[c.Column]
	if c.Column >= width {
		c.Column -= width
		right.Node = plan.Where(right.Node, c)
		return n, true
	}
	left.Node = plan.Where(left.Node, c)
	if key := slices.Index(left.Keys, c.Column); key >= 0 {
		c.Column = right.Keys[key]
		right.Node = plan.Where(right.Node, c)
	}
	return n, true
}

func (n crossJoin) Plan(want plan.Request) *plan.Step {
	label := "cross_join"
	if keys := n.join.Left.Keys; len(keys) > 0 {
		label += " on " + strings.Join(n.shape.Names(keys), ", ")
	}
	leftOrder, _ := n.leftOrder(want.Order)
	return plan.Picked(n.join.Plan(label, want.Through(n.sources, n.join.Width()), leftOrder), n.sources)
}
