package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "scan(array[@version] [, trim])",
		Help:      "The stored cells. With true, the bounds shrink to the data. Wherever an array is expected, A means scan(A).",
		Example:   "store(build(<v:int64>[i=0:2], i), A); scan(A@1)",
		Traits:    traits.Traits{Purity: traits.Pure, RowByRow: traits.First, Division: traits.PassThrough{}, Samples: traits.All},
		Bind:      bindScan,
	})
}

func bindScan(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, 2); err != nil {
		return nil, err
	}
	stored, err := c.Scan(c.Args[0])
	if err != nil {
		return nil, err
	}
	if len(c.Args) == 1 {
		return stored.Node, nil
	}
	c.Traits.RowByRow, c.Traits.Division = traits.None, traits.OnServer{} // to trim needs the bounds of all the cells
	trim, err := c.Flag(c.Args[1])
	if err != nil || !trim {
		return stored.Node, err
	}
	shape := stored.Node.Shape().Clone()
	if low, high := stored.Extent(); low[0] <= high[0] {
		for d := range shape.Rank {
			shape.Columns[d] = shape.Columns[d].Narrowed(low[d], high[d])
		}
	}
	return plan.Relabel(stored.Node, shape), nil
}
