package ops

import (
	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/syntax"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "scan(array[@version] [, trim])",
		Help:      "The stored cells. With true, the bounds shrink to the data. Wherever an array is expected, A means scan(A).",
		Example:   "store(build(<v:int64>[i=0:2], i), A); scan(A@1)",
		Bind:      bindScan,
	})
}

func bindScan(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, 2); err != nil {
		return nil, err
	}
	name, alias := c.Args[0], ""
	if aliased, ok := name.(*syntax.Alias); ok {
		name, alias = aliased.X, aliased.Name
	}
	stored, err := c.Scan(name)
	if err != nil {
		return nil, err
	}
	trim, err := c.Flag(c.Arg(1))
	if err != nil || !trim && alias == "" {
		return stored, err
	}
	shape := stored.Shape().Qualified(alias)
	if low, high := bind.Extent(stored); trim && low[0] <= high[0] {
		for d := range shape.Rank {
			shape.Columns[d].Low, shape.Columns[d].High = low[d], high[d]
		}
	}
	return plan.Relabel(stored, shape), nil
}
