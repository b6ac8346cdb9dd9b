package agg

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

func init() {
	register(Function{
		Signature: "weighted_avg(attribute, weight)",
		Help: "The sum of each value times its weight, over the sum of the weights. Cells in which either is null are skipped. " +
			"It is null if the weights add up to 0.",
		Example:    "aggregate(apply(build(<v:int64>[i=1:2], i * 10), w, i * i), weighted_avg(v, w))",
		accepts:    array.Type.IsNumeric,
		takesTwo:   true,
		keepsUnits: true,
		make: func(arguments) Aggregate {
			return Aggregate{
				Result: plan.Column{Type: array.Double}, States: []array.Type{array.Double, array.Double},
				New: func() Accumulator {
					return &weightedMean{products: newFold(&floatSum, array.Double), weights: newFold(&floatSum, array.Double)}
				},
			}
		},
	})
}

// weightedMean keeps each group's sum of values times weights, and its sum of weights.
type weightedMean struct {
	products, weights *fold[float64]

	pairs   completePairs
	scratch []float64
	nulls   []uint8
}

func (m *weightedMean) Reset(groups int) {
	m.products.Reset(groups)
	m.weights.Reset(groups)
}

func (m *weightedMean) Grow(groups int) {
	m.products.Grow(groups)
	m.weights.Grow(groups)
}

func (m *weightedMean) Add(to Groups, inputs []chunk.Vector) {
	to, values, weights := m.pairs.of(to, inputs)
	m.scratch = reuse.Resized(m.scratch, to.N)
	kernel.MulFloats(m.scratch, values, weights)
	m.products.addValues(to, m.scratch)
	m.weights.addValues(to, weights)
}

func (m *weightedMean) Merge(to Groups, states []chunk.Vector) {
	m.products.Merge(to, states)
	m.weights.Merge(to, states[1:])
}

func (m *weightedMean) States(dst []chunk.Vector) {
	m.products.States(dst)
	m.weights.States(dst[1:])
}

func (m *weightedMean) Finish() chunk.Vector {
	results := chunk.Vector{Type: array.Double, Floats: m.scratch[:0], Nulls: m.nulls[:0]}
	for g, weight := range m.weights.states {
		if weight == 0 {
			results.AppendValue(array.Value{Null: 1})
		} else {
			results.AppendValue(array.Value{Float: m.products.states[g] / weight})
		}
	}
	m.scratch, m.nulls = results.Floats, results.Nulls
	return results
}

func (m *weightedMean) Bytes() int { return m.products.Bytes() + m.weights.Bytes() }
