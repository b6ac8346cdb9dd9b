package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "join(left, right)",
		Help: "The cells that are present in both arrays, with the attributes of both. Dimensions pair by position, and take the left's " +
			"names. Expressions may use the right's names too.",
		Example: "join(build(<a:int64>[i=0:3], i), filter(build(<b:int64>[i=0:3], -i), i > 1))",
		Traits:  traits.Divided(traits.Aligned{}, traits.Cost{Nanos: 10}).ChoosingSamples(),
		Naming:  bind.AfterBoth,
		Bind:    bindJoin,
	})
}

type join struct {
	left, right plan.Node
	shape       plan.Shape
}

func bindJoin(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(2, 2); err != nil {
		return nil, err
	}
	inputs, err := bindAlike(c)
	if err != nil {
		return nil, err
	}
	l, r := inputs[0].Shape(), inputs[1].Shape()
	shape := plan.NewShape(l.Dims(), l.Attrs(), r.Attrs())
	for d, theirs := range r.Dims() {
		ours := &shape.Columns[d]
		*ours = overlapOf(*ours, theirs)
		ours.Joined = slices.Concat(ours.Joined, []plan.Column{theirs}, theirs.Joined)
		if ours.Name == theirs.Name {
			ours.Qualifiers = slices.Concat(ours.Qualifiers, theirs.Qualifiers)
		}
	}
	return join{within(inputs[0], shape), within(inputs[1], shape), shape}, nil
}

// within spares n the cells beyond a shape's high bounds, if it can skip them.
func within(n plan.Node, shape plan.Shape) plan.Node {
	for d, dim := range n.Shape().Dims() {
		if high := shape.Columns[d].High; high < dim.High {
			if clipped, ok := plan.Push(n, where.Between(d, dim.Low, high)); ok {
				n = clipped
			}
		}
	}
	return n
}

// bindAlike binds all arguments as arrays whose dimensions pair by position.
func bindAlike(c *bind.Call) ([]plan.Node, error) {
	var inputs []plan.Node
	for _, arg := range c.Args {
		input, err := c.Grid(arg)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
		first, dims := inputs[0].Shape().Dims(), input.Shape().Dims()
		if len(dims) != len(first) {
			return nil, c.Errorf(arg, sqlerr.TypeMismatch, "the first array has %d dimensions, but this one %d", len(first), len(dims))
		}
		for d := range dims {
			for _, earlier := range inputs[:len(inputs)-1] {
				if err := checkAligned(c, arg, earlier.Shape().Columns[d], dims[d]); err != nil {
					return nil, err
				}
			}
		}
		c.DoubtPositions(first, dims, "To pair them by name, put the dimensions in one order with transpose or redimension.")
	}
	return inputs, nil
}

func (j join) Shape() plan.Shape { return j.shape }

func (j join) CanOrder(order exec.Order) bool { return order.IsUngroupedRowMajor(j.shape.Rank) }

func (j join) Push(c where.Condition) (plan.Node, bool) {
	width, rank := len(j.left.Shape().Columns), j.shape.Rank
	switch {
	case c.Column < rank:
		j.left, j.right = plan.Where(j.left, c), plan.Where(j.right, c)
	case c.Column < width:
		j.left = plan.Where(j.left, c)
	default:
		c.Column -= width - rank
		j.right = plan.Where(j.right, c)
	}
	return j, true
}

func (j join) Plan(want plan.Request) *plan.Step {
	width, rank := len(j.left.Shape().Columns), j.shape.Rank
	sources := append(plan.Span(0, width), plan.Span(width+rank, len(j.shape.Columns)+rank)...)
	columns := want.Through(sources, len(sources)+rank).Columns
	inputs := []*plan.Step{
		plan.Input(j.left, plan.Request{Columns: columns[:width], Order: exec.RowMajor(rank)}),
		plan.Input(j.right, plan.Request{Columns: columns[width:], Order: exec.RowMajor(rank)}),
	}
	return plan.Picked(plan.OverAll("join", inputs, func(r *exec.Run, in []exec.Stream) (exec.Stream, error) {
		aligned, err := pair.Align(r, in, rank)
		if err != nil {
			return exec.Stream{}, err
		}
		return pair.Intersect(aligned[0], aligned[1], rank), nil
	}), sources)
}
