package agg

import (
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// integerMean is the mean of integers. A group's sum is a double, as for any other mean, plus an
// int64 remainder that collects all that the double loses by rounding. The two together are exact,
// so the result does not depend on the order of the cells. Remainders stay 0 while sums are below 2^53.
type integerMean struct {
	mean
	remainders *fold[int64]
	// bound is at least the magnitude of every sum. While it is below 2^53, no addition needs a check.
	bound float64

	doubles         Converter
	flat, high, low chunk.Vector
}

func newIntegerMean() Accumulator {
	return &integerMean{mean: mean{counted: newCounted(&floatSum, array.Double)}, remainders: newFold(&intSum, array.Int64)}
}

func (m *integerMean) Reset(groups int) {
	m.mean.Reset(groups)
	m.remainders.Reset(groups)
	m.bound = 0
}

func (m *integerMean) Grow(groups int) {
	m.mean.Grow(groups)
	m.remainders.Grow(groups)
}

func (m *integerMean) Add(to Groups, inputs []chunk.Vector) {
	v := &inputs[0]
	values := v.Flat(to.N, &m.flat).Ints[:to.N] // a null's place holds zero
	magnitude := magnitudeOfInts(v, to.N)
	exact := m.raiseBound(to, magnitude)
	if exact && to.IDs != nil && len(v.Nulls) == 0 {
		scatterAndCount(m.values.states, m.counts.states, to.IDs, values)
		return
	}
	m.counts.Add(to, inputs)
	switch {
	case to.isOne() && magnitude*float64(to.N) < 1<<62:
		sum := kernel.SumInts(values)
		m.addTo(to.First, float64(sum))
		m.remainders.states[to.First] += sum - int64(float64(sum))
	case magnitude < exactDoubles:
		m.addDoubles(to, m.doubles.Convert(&chunk.Vector{Type: array.Int64, Ints: values}, to.N).Floats, exact)
	default:
		m.addLarge(to, v.Type, values)
	}
}

// scatterAndCount is the usual grouping, in one pass.
func scatterAndCount[T kernel.Number](sums []float64, counts []int64, ids []int32, values []T) {
	counts, values = counts[:len(sums)], values[:len(ids)]
	for i, id := range ids {
		sums[id] += float64(values[i])
		counts[id]++
	}
}

// addLarge takes in integers that doubles may not hold. The 11 lowest bits of each go to the remainder.
func (m *integerMean) addLarge(to Groups, t array.Type, values []int64) {
	const remainderMask = 1<<(64-53) - 1
	m.high.Reset(t, to.N)
	m.low.Reset(array.Int64, to.N)
	for i, value := range values {
		m.high.Ints[i], m.low.Ints[i] = value&^remainderMask, value&remainderMask
	}
	m.addDoubles(to, m.doubles.Convert(&m.high, to.N).Floats, false)
	m.remainders.addValues(to, m.low.Ints)
}

// raiseBound allows for values of at most the given magnitude, and reports whether doubles will add them exactly.
func (m *integerMean) raiseBound(to Groups, magnitude float64) bool {
	growth := magnitude
	if !to.Consecutive {
		growth *= float64(to.N)
	}
	// The bound supposes that one group gets everything. Measure it anew, unless that costs more than checking each addition.
	if sums := m.values.states; m.bound+growth >= exactDoubles && len(sums) <= 16*to.N {
		m.bound = magnitudeOfFloats(sums)
	}
	m.bound += growth
	return m.bound < exactDoubles
}

// addDoubles adds doubles that have no fraction to the sums. Exact says that none will be rounded.
func (m *integerMean) addDoubles(to Groups, values []float64, exact bool) {
	if exact {
		m.values.addValues(to, values)
		return
	}
	for i, value := range values {
		m.addTo(to.of(i), value)
	}
}

func magnitudeOfFloats(values []float64) float64 {
	least, greatest, _ := kernel.MinMaxFloats(values)
	return max(-least, greatest, 0)
}

// addTo adds a value to group g's sum, and finds what that loses by Knuth's TwoSum.
func (m *integerMean) addTo(g int, value float64) {
	old := m.values.states[g]
	sum := old + value
	taken := sum - old
	m.values.states[g] = sum
	m.remainders.states[g] += int64((old - (sum - taken)) + (value - taken))
}

// Merge also takes states in their stored form, which has no vector of remainders.
func (m *integerMean) Merge(to Groups, states []chunk.Vector) {
	// Sums go first. A running total merges each of its own states into the next, and so passes on what they lose.
	sums := states[0].Flat(to.N, &m.flat).Floats[:to.N]
	m.addDoubles(to, sums, m.raiseBound(to, magnitudeOfFloats(sums)))
	m.counts.Merge(to, states[1:])
	if len(states) > 2 {
		m.remainders.Merge(to, states[2:])
	}
}

func (m *integerMean) States(dst []chunk.Vector) {
	m.mean.States(dst)
	m.remainders.States(dst[2:])
}

func (m *integerMean) Finish() chunk.Vector {
	means := m.mean.Finish()
	if allZero(m.remainders.states) {
		return means
	}
	for g, remainder := range m.remainders.states {
		if remainder != 0 && !means.IsNull(g) {
			means.Floats[g] = int128Of(m.values.states[g]).plus(shifted(remainder, 0)).over(m.counts.states[g])
		}
	}
	return means
}

func (m *integerMean) Bytes() int { return m.mean.Bytes() + m.remainders.Bytes() }

func allZero(values []int64) bool {
	least, greatest := kernel.MinMaxInts(values)
	return least >= 0 && greatest <= 0
}
