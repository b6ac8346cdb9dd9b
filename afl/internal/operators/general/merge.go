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
		Signature: "merge(array, array, ...)",
		Help:      "The cells that are present in any of the arrays. The first that has a cell wins, even if its values are null. Columns pair by position.",
		Example:   "merge(filter(build(<v:int64>[i=0:3], 1), i = 2), build(<v:int64>[i=0:3], 0))",
		Traits:    traits.Divided(traits.Aligned{}, traits.Cost{Nanos: 10}),
		Bind:      bindMerge,
	})
}

type merge struct {
	inputs []plan.Node
	shape  plan.Shape
}

func bindMerge(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(2, bind.Many); err != nil {
		return nil, err
	}
	inputs, err := bindAlike(c)
	if err != nil {
		return nil, err
	}
	shape := inputs[0].Shape().Clone()
	for i, input := range inputs {
		other := input.Shape()
		if len(other.Columns) != len(shape.Columns) {
			return nil, c.Errorf(c.Args[i], sqlerr.TypeMismatch, "the first array has %d attributes, but this one %d", len(shape.Attrs()), len(other.Attrs()))
		}
		for k, theirs := range other.Columns {
			ours := &shape.Columns[k]
			if ours.Type != theirs.Type || ours.Nullable != theirs.Nullable {
				return nil, c.Errorf(c.Args[i], sqlerr.TypeMismatch, "attributes must agree in type and in being nullable; got %s and %s",
					shape.Schema().Attrs[k-shape.Rank], other.Schema().Attrs[k-shape.Rank])
			}
			if k >= shape.Rank {
				c.DoubtLabels(*ours, theirs)
			}
			if theirs.Coords != nil && theirs.High >= ours.High && ours.Labels == "" {
				ours.Coords = theirs.Coords
			}
			ours.High, ours.Count = max(ours.High, theirs.High), ours.Count && theirs.Count
			ours.CopiesDimension = ours.CopiesDimension && theirs.CopiesDimension
		}
		c.DoubtPositions(shape.Attrs(), other.Attrs(), "To pair them by name, put the attributes in one order with project.")
	}
	return merge{inputs, shape}, nil
}

func (m merge) Shape() plan.Shape { return m.shape }

func (m merge) CanOrder(order exec.Order) bool { return order.IsUngroupedRowMajor(m.shape.Rank) }

// Push takes conditions on dimensions only: dropping a cell for its value would uncover another's.
func (m merge) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= m.shape.Rank {
		return nil, false
	}
	m.inputs = slices.Clone(m.inputs)
	for i, input := range m.inputs {
		m.inputs[i] = plan.Where(input, c)
	}
	return m, true
}

func (m merge) Plan(want plan.Request) *plan.Step {
	rank := m.shape.Rank
	columns := want.Columns.With(plan.Span(0, rank)...)
	inputs := make([]*plan.Step, len(m.inputs))
	for i, input := range m.inputs {
		inputs[i] = plan.Input(input, plan.Request{Columns: columns, Order: exec.RowMajor(rank)})
	}
	return plan.OverAll("merge", inputs, func(r *exec.Run, in []exec.Stream) (exec.Stream, error) {
		for i := range in {
			in[i] = plan.Only(in[i], columns)
		}
		aligned, err := pair.Align(r, in, rank)
		if err != nil {
			return exec.Stream{}, err
		}
		return unionOfAll(aligned, rank), nil
	})
}

// unionOfAll merges in a balanced tree, so a cell passes through few unions.
func unionOfAll(streams []exec.Stream, rank int) exec.Stream {
	if len(streams) == 1 {
		return streams[0]
	}
	half := len(streams) / 2
	return pair.Union(unionOfAll(streams[:half], rank), unionOfAll(streams[half:], rank), rank)
}
