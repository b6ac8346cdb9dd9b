package agg

import (
	"math"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

func init() {
	register(Function{
		Signature: "var(attribute)",
		Help:      "The sample variance, which divides by n-1. It is null if there are fewer than two values.",
		Example:   "aggregate(build(<v:int64>[i=1:4], i), var(v))",
		accepts:   array.Type.IsNumeric,
		make:      func(arguments) Aggregate { return spread(false, 1) },
	})
	register(Function{
		Signature:  "stdev(attribute)",
		Help:       "The sample standard deviation: the square root of var.",
		Example:    "aggregate(build(<v:int64>[i=1:4], i), stdev(v))",
		accepts:    array.Type.IsNumeric,
		keepsUnits: true,
		make:       func(arguments) Aggregate { return spread(true, 1) },
	})
	register(Function{
		Signature: "var_pop(attribute)",
		Help:      "The population variance, which divides by n. It is null if there are no values.",
		Example:   "aggregate(build(<v:int64>[i=1:4], i), var_pop(v))",
		accepts:   array.Type.IsNumeric,
		make:      func(arguments) Aggregate { return spread(false, 0) },
	})
	register(Function{
		Signature:  "stdev_pop(attribute)",
		Help:       "The population standard deviation: the square root of var_pop.",
		Example:    "aggregate(build(<v:int64>[i=1:4], i), stdev_pop(v))",
		accepts:    array.Type.IsNumeric,
		keepsUnits: true,
		make:       func(arguments) Aggregate { return spread(true, 0) },
	})
}

// spread returns the variance or its root. It divides by the number of values less the correction.
func spread(root bool, correction int64) Aggregate {
	return Aggregate{
		Result: plan.Column{Type: array.Double}, States: []array.Type{array.Uint64, array.Double, array.Double},
		New: func() Accumulator { return &moments{root: root, correction: correction} },
	}
}

// moments keeps each group's count, mean and sum of squared deviations from the mean.
// Unlike a sum of squares, these lose nothing when the mean is far larger than the spread.
type moments struct {
	root           bool
	correction     int64
	counts         []int64
	means, squares []float64

	doubles Converter
	flat    [3]chunk.Vector
	scratch []float64
	nulls   []uint8
}

func (m *moments) Reset(groups int) {
	m.counts, m.means, m.squares = m.counts[:0], m.means[:0], m.squares[:0]
	m.Grow(groups)
}

func (m *moments) Grow(groups int) {
	m.counts, m.means, m.squares = grown(m.counts, groups), grown(m.means, groups), grown(m.squares, groups)
}

func (m *moments) Add(to Groups, inputs []chunk.Vector) {
	v := m.doubles.Convert(&inputs[0], to.N).Flat(to.N, &m.flat[0])
	values := v.Floats[:to.N]
	if to.isOne() && len(v.Nulls) == 0 && to.N > 1 {
		m.addToOne(to.First, values)
		return
	}
	for i, value := range values {
		if len(v.Nulls) == 0 || v.Nulls[i] == 0 {
			m.combine(to.of(i), 1, value, value*0) // NaN for an infinity, as any deviation from one is
		}
	}
}

// addToOne takes two passes over the values.
func (m *moments) addToOne(g int, values []float64) {
	m.scratch = reuse.Resized(m.scratch, len(values))
	deviations := m.scratch
	mean := Centre(deviations, values)
	kernel.MulFloats(deviations, deviations, deviations)
	m.combine(g, int64(len(values)), mean, kernel.SumFloats(deviations))
}

// Centre returns the mean of some values, and sets their deviations from it. It measures from
// the first of them, so that equal values have no deviation at all.
func Centre(deviations, values []float64) (mean float64) {
	first := values[0]
	kernel.AddFloatConst(deviations, values, -first)
	offset := kernel.SumFloats(deviations) / float64(len(values))
	kernel.AddFloatConst(deviations, deviations, -offset)
	return first + offset
}

// combine adds the moments of some values to a group's, by the formula of Chan, Golub and LeVeque.
func (m *moments) combine(g int, count int64, mean, squares float64) {
	had := m.counts[g]
	m.counts[g] += count
	if had == 0 {
		m.means[g], m.squares[g] = mean, squares
		return
	}
	gap := mean - m.means[g]
	// The conversions forbid a fused multiply-add, so that all processors round alike.
	shift := float64(gap * (float64(count) / float64(had+count)))
	m.means[g] += shift
	m.squares[g] += squares + float64(gap*shift*float64(had))
}

func (m *moments) Merge(to Groups, states []chunk.Vector) {
	counts := states[0].Flat(to.N, &m.flat[0]).Ints
	means, squares := states[1].Flat(to.N, &m.flat[1]).Floats, states[2].Flat(to.N, &m.flat[2]).Floats
	for i := range to.N {
		if counts[i] > 0 {
			m.combine(to.of(i), counts[i], means[i], squares[i])
		}
	}
}

func (m *moments) States(dst []chunk.Vector) {
	dst[0], dst[1], dst[2] = vectorOf(array.Uint64, m.counts), vectorOf(array.Double, m.means), vectorOf(array.Double, m.squares)
}

func (m *moments) Finish() chunk.Vector {
	m.scratch = reuse.Resized(m.scratch, len(m.counts))
	for g, count := range m.counts {
		m.scratch[g] = m.squares[g] / float64(count-m.correction)
		if m.root {
			m.scratch[g] = math.Sqrt(m.scratch[g])
		}
	}
	m.nulls = nullsWhere(m.nulls, m.counts, 1+m.correction)
	zeroNulls(m.scratch, m.nulls)
	return chunk.Vector{Type: array.Double, Floats: m.scratch, Nulls: m.nulls}
}

func (m *moments) Bytes() int { return 3 * 8 * len(m.counts) }
