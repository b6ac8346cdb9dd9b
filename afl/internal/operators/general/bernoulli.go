package general

import (
	"fmt"

	"arrayd/afl/internal/algorithms/splitmix"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "bernoulli(array, probability [, seed])",
		Help:      "Keeps each cell with the given probability. With a seed, the choice depends only on it and the cell's coordinates.",
		Example:   "bernoulli(build(<v:int64>[i=0:9], i), 0.3, 42)",
		Keywords:  []string{"seed"},
		Traits:    traits.Divided(traits.CellByCell{}, traits.Cost{Nanos: 2}),
		Bind:      bindBernoulli,
	})
}

func bindBernoulli(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, 3)
	if err != nil {
		return nil, err
	}
	probability, err := c.Required(c.Args[1], array.Double)
	if err != nil {
		return nil, err
	}
	if valid := probability.Float > 0 && probability.Float <= 1; !valid {
		return nil, c.Errorf(c.Args[1], sqlerr.BadArgument, "the probability must be above 0 and at most 1; got %s", probability)
	}
	seed := c.Seed()
	n, err := c.Option(2, "seed")
	if n != nil {
		seed, err = c.AtLeast(n, 0, "the seed")
	} else if err == nil {
		err = c.Impure("bernoulli without a seed", traits.Stable)
	}
	rank := input.Shape().Rank
	return plan.Filter{
		Input: input, Label: fmt.Sprint("bernoulli ", probability), Reads: plan.Span(0, rank),
		NewSelector: func() plan.Selector { return sampler(rank, probability.Float, uint64(seed)) },
	}, err
}

func sampler(rank int, probability float64, seed uint64) plan.Selector {
	var kept []int32
	return func(b *chunk.Batch) ([]int32, error) {
		kept = kept[:0]
		for i := range b.Len {
			draw := splitmix.Hash(seed)
			for d := range rank {
				draw = splitmix.Hash(draw ^ uint64(b.Cols[d].Int(i)))
			}
			if float64(draw>>11)/(1<<53) < probability {
				kept = append(kept, int32(i))
			}
		}
		return kept, nil
	}
}
