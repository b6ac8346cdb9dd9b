package agg

import (
	"math"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
)

func init() {
	register(Function{
		Signature:  "min(attribute)",
		Help:       "The least value. It is null if there are no values, and NaN if any is.",
		Example:    "aggregate(build(<v:int64>[i=1:4], i), min(v))",
		keepsValue: true,
		make:       func(args arguments) Aggregate { return minimum.of(args.input) },
	})
	register(Function{
		Signature:  "max(attribute)",
		Help:       "The greatest value. It is null if there are no values, and NaN if any is.",
		Example:    "aggregate(build(<v:int64>[i=1:4], i), max(v))",
		keepsValue: true,
		make:       func(args arguments) Aggregate { return maximum.of(args.input) },
	})
}

// extreme is one end of the order of values.
type extreme struct {
	ints   operation[int64]
	floats operation[float64]
	// choice is for the types that do not sort as their Go numbers do, or are not numbers.
	choice choice
}

var (
	minimum = extreme{least(math.MaxInt64, kernel.MinMaxInts), least(math.Inf(1), floatRange), chooseLeast}
	maximum = extreme{greatest(math.MinInt64, kernel.MinMaxInts), greatest(math.Inf(-1), floatRange), chooseGreatest}
)

func (e *extreme) of(t array.Type) Aggregate {
	// Of 0 and -0, the vector kernels may keep either.
	a := Aggregate{Result: plan.Column{Type: t}, States: []array.Type{t, array.Uint64}, Commutative: t.Kind() != array.FloatKind}
	if t.IsNumeric() {
		a.fromIndex = extremesFromIndex
	}
	switch {
	case t == array.Uint64 || t.Kind() == array.TextKind:
		a.New = func() Accumulator { return newChooser(t, e.choice) }
	case t.Kind() == array.FloatKind:
		a.New = func() Accumulator { return new(newCounted(&e.floats, t)) }
	default:
		// The identity may not fit a narrower type.
		a.States[0] = array.Int64
		a.New = func() Accumulator { return &narrowed{newCounted(&e.ints, array.Int64), t} }
	}
	return a
}

// narrowed gives its int64 results the type of its input.
type narrowed struct {
	counted[int64]
	result array.Type
}

func (n *narrowed) Finish() chunk.Vector {
	v := n.counted.Finish()
	v.Type = n.result
	return v
}

// extremesFromIndex gives both bounds, which serve either aggregate, and the least for every other value.
func extremesFromIndex(info *block.Info, column int) ([]repeated, bool) {
	c := &info.Columns[column]
	return []repeated{{c.Min(), valuesIn(info, column) - 1}, {c.Max(), 1}}, !c.HasNaN
}

// floatRange returns the least and greatest value, or NaN for both if there is one.
func floatRange(values []float64) (low, high float64) {
	low, high, hasNaN := kernel.MinMaxFloats(values)
	if hasNaN {
		return math.NaN(), math.NaN()
	}
	return low, high
}

func least[T kernel.Number](identity T, rangeOf func([]T) (low, high T)) operation[T] {
	return operation[T]{
		identity: identity,
		reduce: func(state T, values []T) T {
			low, _ := rangeOf(values)
			return min(state, low)
		},
		repeat: func(state, value T, _ int) T { return min(state, value) },
		zip: func(states, values []T) {
			for i, value := range values[:len(states)] {
				states[i] = min(states[i], value)
			}
		},
		scatter: func(states []T, ids []int32, values []T) {
			for i, id := range ids {
				states[id] = min(states[id], values[i])
			}
		},
	}
}

func greatest[T kernel.Number](identity T, rangeOf func([]T) (low, high T)) operation[T] {
	return operation[T]{
		identity: identity,
		reduce: func(state T, values []T) T {
			_, high := rangeOf(values)
			return max(state, high)
		},
		repeat: func(state, value T, _ int) T { return max(state, value) },
		zip: func(states, values []T) {
			for i, value := range values[:len(states)] {
				states[i] = max(states[i], value)
			}
		},
		scatter: func(states []T, ids []int32, values []T) {
			for i, id := range ids {
				states[id] = max(states[id], values[i])
			}
		},
	}
}
