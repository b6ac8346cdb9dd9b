package agg

import (
	"math"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/reuse"
)

func init() {
	register(Function{
		Signature:  "avg(attribute)",
		Help:       "The mean, as a double. Integers are summed exactly. It is null if there are no values.",
		Example:    "aggregate(build(<v:int64>[i=1:4], i), avg(v))",
		accepts:    array.Type.IsNumeric,
		keepsUnits: true,
		make: func(args arguments) Aggregate {
			if args.input.IsInteger() {
				return Aggregate{
					Result: plan.Column{Type: array.Double}, States: []array.Type{array.Double, array.Uint64, array.Int64},
					New: newIntegerMean, hasRemainder: true, Commutative: true, fromIndex: meanFromIndex,
				}
			}
			return Aggregate{
				Result: plan.Column{Type: array.Double}, States: []array.Type{array.Double, array.Uint64},
				New: func() Accumulator { return &mean{counted: newCounted(&floatSum, array.Double)} }, fromIndex: meanFromIndex,
			}
		},
	})
}

// meanFromIndex gives the sum in one cell and zeros in the others, unless a sum of integers may have wrapped round.
func meanFromIndex(info *block.Info, column int) ([]repeated, bool) {
	const safe = math.MaxInt64 / block.MaxCells
	sum, ok := info.Sum(column)
	if c := &info.Columns[column]; c.Type.IsInteger() {
		least, greatest := c.Min().Int, c.Max().Int
		ok = ok && -safe <= least && least <= greatest && greatest <= safe && (least >= 0 || !c.Type.IsUnsigned())
	}
	return []repeated{{sum, 1}, {array.Value{Type: sum.Type}, valuesIn(info, column) - 1}}, ok
}

// mean is the mean of doubles.
type mean struct{ counted[float64] }

func (m *mean) Add(to Groups, inputs []chunk.Vector) {
	v := &inputs[0]
	if to.IDs != nil && !v.Const && len(v.Nulls) == 0 {
		scatterAndCount(m.values.states, m.counts.states, to.IDs, v.Floats)
		return
	}
	m.counted.Add(to, inputs)
}

func (m *mean) Finish() chunk.Vector {
	sums := m.values.states
	m.results = reuse.Resized(m.results, len(sums))
	results, counts := m.results, m.counts.settled()[:len(sums)]
	for g, sum := range sums {
		results[g] = sum / float64(counts[g])
	}
	return m.resultsOrNulls()
}
