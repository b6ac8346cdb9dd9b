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
	register(Function{
		Signature:  "strict_min(attribute)",
		Help:       "SQL's min, which takes NaN to be above all numbers. So it is NaN only if all values are.",
		Example:    "aggregate(build(<v:double>[i=1:4], iif(i = 1, nan, i)), strict_min(v))",
		keepsValue: true,
		make:       func(args arguments) Aggregate { return minimumNumber.of(args.input) },
	})
	register(Function{
		Signature: "bool_and(attribute)",
		Help:      "Whether all the values are true. It is null if there are no values.",
		Example:   "aggregate(build(<v:int64>[i=1:4], i), bool_and(v > 1) as all_above)",
		accepts:   isBool,
		needs:     "a bool",
		make:      func(arguments) Aggregate { return minimum.of(array.Bool) },
	})
	register(Function{
		Signature: "bool_or(attribute)",
		Help:      "Whether any value is true. It is null if there are no values.",
		Example:   "aggregate(build(<v:int64>[i=1:4], i), bool_or(v > 3) as any_above)",
		accepts:   isBool,
		needs:     "a bool",
		make:      func(arguments) Aggregate { return maximum.of(array.Bool) },
	})
}

// Bounds returns the least and the greatest value of an int64 column. The state of each starts with that value.
func Bounds(column int) List {
	least, greatest := minimum.of(array.Int64), maximum.of(array.Int64)
	least.Label, least.Input, least.function = "least", column, "min"
	greatest.Label, greatest.Input, greatest.function = "greatest", column, "max"
	least.Result.Nullable, greatest.Result.Nullable = true, true
	return List{least, greatest}
}

func isBool(t array.Type) bool { return t == array.Bool }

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
	// minimumNumber passes over NaNs.
	minimumNumber = extreme{minimum.ints, leastNumber, chooseLeast}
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

var leastNumber = operation[float64]{
	identity: math.NaN(),
	reduce: func(state float64, values []float64) float64 {
		if low, _, hasNaN := kernel.MinMaxFloats(values); !hasNaN && len(values) > 0 {
			return lesserNumber(state, low)
		}
		for _, value := range values {
			state = lesserNumber(state, value)
		}
		return state
	},
	repeat: func(state, value float64, _ int) float64 { return lesserNumber(state, value) },
	zip: func(states, values []float64) {
		for i, value := range values[:len(states)] {
			states[i] = lesserNumber(states[i], value)
		}
	},
	scatter: func(states []float64, ids []int32, values []float64) {
		for i, id := range ids {
			states[id] = lesserNumber(states[id], values[i])
		}
	},
}

func lesserNumber(a, b float64) float64 {
	if b < a || math.IsNaN(a) {
		return b
	}
	return a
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
