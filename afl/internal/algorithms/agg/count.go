package agg

import (
	"bytes"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
)

func init() {
	register(Function{
		Signature: "count(attribute or *)",
		Help:      "The number of values that are not null or, with *, of cells.",
		Example:   "aggregate(build(<v:int64>[i=0:3], iif(i = 0, null, i)), count(*), count(v))",
		takesStar: true,
		make: func(arguments) Aggregate {
			return Aggregate{
				Result: countColumn(), States: []array.Type{array.Uint64}, Commutative: true,
				New: func() Accumulator { return newCounter() }, fromIndex: countFromIndex,
			}
		},
	})
}

func countFromIndex(info *block.Info, column int) ([]repeated, bool) {
	return []repeated{{array.Value{Type: array.Bool}, valuesIn(info, column)}}, true
}

func countColumn() plan.Column { return plan.Column{Type: array.Uint64, Count: true} }

// Count returns count(column), or count(*) for a column of -1.
func Count(column int) Aggregate {
	a := functions["count"].make(arguments{})
	a.Label, a.Input = "count", column
	return a
}

// counter sums a 1 for each value.
type counter struct{ *fold[int64] }

func newCounter() *counter { return &counter{newFold(&intSum, array.Uint64)} }

func (c *counter) Add(to Groups, inputs []chunk.Vector) {
	if len(inputs) == 0 {
		c.addCells(to)
		return
	}
	switch v := &inputs[0]; {
	case len(v.Nulls) == 0 || v.Const && !v.IsNull(0):
		c.addCells(to)
	case v.Const:
	case to.isOne():
		c.states[to.First] += int64(bytes.Count(v.Nulls[:to.N], []byte{0}))
	default:
		c.scratch = resized(c.scratch, to.N)
		for i, null := range v.Nulls[:to.N] {
			c.scratch[i] = 1 - int64(min(null, 1))
		}
		c.addValues(to, c.scratch)
	}
}

func (c *counter) addCells(to Groups) {
	counts := c.states
	switch {
	case to.IDs != nil:
		for _, id := range to.IDs {
			counts[id]++
		}
	case to.Consecutive:
		counts = counts[to.First : to.First+to.N]
		kernel.AddIntConst(counts, counts, 1)
	default:
		counts[to.First] += int64(to.N)
	}
}
