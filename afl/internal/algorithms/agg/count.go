package agg

import (
	"bytes"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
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

// counter sums a 1 for each value. Its states are complete only as [counter.settled] gives them.
type counter struct {
	*fold[int64]
	// swept counts the cells that have gone to consecutive groups since the states were last settled. Once those have
	// passed over all groups several times, as the rows of a grid do, only the ends of each run are noted, in steps.
	// A group's count then lacks the sum of the steps up to its own.
	swept int
	steps []int64
}

func newCounter() *counter { return &counter{fold: newFold(&intSum, array.Uint64)} }

// settled returns each group's count.
func (c *counter) settled() []int64 {
	if len(c.steps) > 0 {
		lacking, counts := c.steps[:len(c.steps)-1], c.states[:len(c.steps)-1]
		kernel.PrefixSum(lacking, 0)
		kernel.AddInts(counts, counts, lacking)
	}
	c.swept, c.steps = 0, c.steps[:0]
	return c.states
}

func (c *counter) Reset(groups int) {
	c.swept, c.steps = 0, c.steps[:0]
	c.fold.Reset(groups)
}

func (c *counter) States(dst []chunk.Vector) { dst[0] = c.Finish() }

func (c *counter) Finish() chunk.Vector { return vectorOf(c.stateType, c.settled()) }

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
		c.scratch = reuse.Resized(c.scratch, to.N)
		for i, null := range v.Nulls[:to.N] {
			c.scratch[i] = 1 - int64(min(null, 1))
		}
		c.addValues(to, c.scratch)
	}
}

func (c *counter) addCells(to Groups) {
	const sweepsBeforeSteps = 4
	counts := c.states
	switch {
	case to.IDs != nil:
		for _, id := range to.IDs {
			counts[id]++
		}
	case to.Consecutive && c.swept >= sweepsBeforeSteps*len(counts):
		c.steps = grown(c.steps, len(counts)+1)
		c.steps[to.First]++
		c.steps[to.First+to.N]--
	case to.Consecutive:
		c.swept += to.N
		counts = counts[to.First : to.First+to.N]
		kernel.AddIntConst(counts, counts, 1)
	default:
		counts[to.First] += int64(to.N)
	}
}
