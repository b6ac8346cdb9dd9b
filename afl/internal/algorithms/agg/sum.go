package agg

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
)

func init() {
	register(Function{
		Signature: "sum(attribute)",
		Help: "The sum, as an int64, a uint64 or a double. Integers wrap round, and the sum of no values is 0. " +
			"Strings are joined in row-major order, up to 16 MiB or a quarter of the memory for queries, whichever is more.",
		Example:    "aggregate(build(<v:int64>[i=1:4], i), sum(v))",
		accepts:    func(t array.Type) bool { return t.IsNumeric() || t == array.String },
		keepsUnits: true,
		make: func(args arguments) Aggregate {
			if args.input == array.String {
				return Aggregate{
					Result: plan.Column{Type: array.String}, States: []array.Type{array.String}, Ordered: true, joinsTexts: true,
					New: func() Accumulator { return new(concatenation) },
				}
			}
			a := widened(args.input, &intSum, &floatSum)
			a.fromIndex = sumFromIndex
			return a
		},
	})
	register(Function{
		Signature: "prod(attribute)",
		Help:      "The product, as an int64, a uint64 or a double. Integers wrap round, and the product of no values is 1.",
		Example:   "aggregate(build(<v:int64>[i=1:4], i), prod(v))",
		accepts:   array.Type.IsNumeric,
		make:      func(args arguments) Aggregate { return widened(args.input, &intProduct, &floatProduct) },
	})
}

func sumFromIndex(info *block.Info, column int) ([]repeated, bool) {
	sum, ok := info.Sum(column)
	return []repeated{{sum, 1}}, ok
}

// widened returns the aggregate that folds numbers of type t in the widest type of their sort.
func widened(t array.Type, ints *operation[int64], floats *operation[float64]) Aggregate {
	switch {
	case t.IsUnsigned():
		return folding(ints, array.Uint64)
	case t.IsInteger():
		return folding(ints, array.Int64)
	}
	return folding(floats, array.Double)
}

var (
	intSum       = addition(kernel.SumInts, kernel.AddInts)
	floatSum     = addition(kernel.SumFloats, kernel.AddFloats)
	intProduct   = multiplication(kernel.MulInts)
	floatProduct = multiplication(kernel.MulFloats)
)

func addition[T kernel.Number](sum func([]T) T, add func(dst, a, b []T)) operation[T] {
	return operation[T]{
		reduce: func(state T, values []T) T { return state + sum(values) },
		repeat: func(state, value T, n int) T { return state + T(value*T(n)) }, //nolint:unconvert // it forbids a fused multiply-add
		zip:    func(states, values []T) { add(states, states, values) },
		scatter: func(states []T, ids []int32, values []T) {
			values = values[:len(ids)]
			for i, id := range ids {
				states[id] += values[i]
			}
		},
	}
}

func multiplication[T kernel.Number](multiply func(dst, a, b []T)) operation[T] {
	return operation[T]{
		identity: 1,
		reduce: func(state T, values []T) T {
			for _, value := range values {
				state *= value
			}
			return state
		},
		zip: func(states, values []T) { multiply(states, states, values) },
		scatter: func(states []T, ids []int32, values []T) {
			for i, id := range ids {
				states[id] *= values[i]
			}
		},
	}
}
