package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "unpack(array, dimension [, chunk])",
		Help:      "Lists the cells in row-major order on a new dimension, from 0. Their coordinates become attributes.",
		Example:   "unpack(filter(build(<v:int64>[r=0:1; c=0:1], r + c), v = 1), n)",
		Keywords:  []string{"chunk_size"},
		Traits:    traits.Whole,
		Bind:      func(c *bind.Call) (plan.Node, error) { return bindUnpack(c, 2) },
	})
	bind.Register(bind.Operator{
		Signature: "flatten(array [, dimension])",
		Help:      "Gives the attributes as a dataframe, without the dimensions. With a dimension's name it is the same as unpack.",
		Example:   "flatten(build(<v:int64>[r=0:1; c=0:1], r + c))",
		Keywords:  []string{"cells_per_chunk"},
		Traits:    traits.Whole,
		Bind:      func(c *bind.Call) (plan.Node, error) { return bindUnpack(c, 1) },
	})
}

func bindUnpack(c *bind.Call, leastArgs int) (plan.Node, error) {
	input, err := c.Input(leastArgs, leastArgs+1)
	if err != nil {
		return nil, err
	}
	if err := c.CheckSizes("cells_per_chunk"); err != nil {
		return nil, err
	}
	attrs, cells := shownAsAttributes(input.Shape()), c.Extend(input.Shape())
	sources := shownValues(cells, input.Shape())
	input = cells.Over(input)
	if len(c.Args) == 1 {
		return unpacked(input, sources, plan.NewDataframe(attrs)), nil
	}
	name, err := c.Name(c.Args[1])
	if err != nil {
		return nil, err
	}
	dim, err := bindListDimension(c, name, 2)
	return unpacked(input, sources, plan.NewShape([]plan.Column{dim}, attrs)), err
}

// unpacked lists the input's cells in row-major order. The attributes of the result are the given columns of the input.
func unpacked(input plan.Node, sources []int, result plan.Shape) plan.Numbered {
	shape := input.Shape()
	return plan.Numbered{Result: result, List: func(wanted plan.ColumnSet, ordered bool) *plan.Step {
		want := plan.Request{Columns: wanted}.Through(sources, len(shape.Columns))
		if ordered {
			want.Order = exec.RowMajor(shape.Rank)
		}
		return plan.Picked(plan.Input(input, want), sources)
	}}
}
