package agg

import (
	"math"

	"github.com/cespare/xxhash/v2"

	"arrayd/afl/internal/algorithms/splitmix"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
)

// sketchSize is how many hashes approxdc keeps. Its standard error is one over the square root.
const sketchSize = 8192

func init() {
	register(Function{
		Signature: "count_distinct(attribute)",
		Help:      "The exact number of different values that are not null.",
		Example:   "aggregate(build(<v:int64>[i=0:9], i % 3), count_distinct(v))",
		make: func(args arguments) Aggregate {
			s := &summary{codeType: args.input, distinct: true, exact: true, result: func(s findings) array.Value { return countOf(s.n) }}
			return s.aggregate(countColumn())
		},
	})
	register(Function{
		Signature:  "sum_distinct(attribute)",
		Help:       "The sum of the different values, as a double. It is null if there are no values.",
		Example:    "aggregate(build(<v:int64>[i=0:9], i % 3), sum_distinct(v))",
		accepts:    array.Type.IsNumeric,
		keepsUnits: true,
		make: func(args arguments) Aggregate {
			return ofDistinctSum(args.input, func(s findings) float64 { return s.sum })
		},
	})
	register(Function{
		Signature:  "avg_distinct(attribute)",
		Help:       "The mean of the different values, as a double. It is null if there are no values.",
		Example:    "aggregate(build(<v:int64>[i=0:9], i % 3), avg_distinct(v))",
		accepts:    array.Type.IsNumeric,
		keepsUnits: true,
		make: func(args arguments) Aggregate {
			return ofDistinctSum(args.input, func(s findings) float64 { return s.sum / float64(s.n) })
		},
	})
	register(Function{
		Signature: "approxdc(attribute)",
		Help: "An estimate of count_distinct, found in little memory. " +
			"It is exact below 8,192 different values, and above that is usually within 2%.",
		Example: "aggregate(build(<v:int64>[i=0:9], i % 3), approxdc(v))",
		make: func(arguments) Aggregate {
			s := &summary{
				codeType: array.Double, encode: asHashes, distinct: true, most: sketchSize, result: estimateDistinct,
				ranks: func(n int64) (low, high int64) { return 0, min(n, sketchSize) - 1 },
			}
			return s.aggregate(countColumn())
		},
	})
}

// ofDistinctSum returns an aggregate whose result follows from the sum and the number of the different values.
func ofDistinctSum(input array.Type, result func(findings) float64) Aggregate {
	s := &summary{codeType: input, distinct: true, exact: true, sums: true, result: func(s findings) array.Value {
		if s.n == 0 {
			return array.Value{Type: array.Double, Null: 1}
		}
		return array.Value{Type: array.Double, Float: result(s)}
	}}
	return s.aggregate(plan.Column{Type: array.Double})
}

func countOf(n int64) array.Value { return array.Value{Type: array.Uint64, Int: n} }

// estimateDistinct judges by how closely the least hashes crowd towards 0.
func estimateDistinct(s findings) array.Value {
	if s.n < sketchSize {
		return countOf(s.n)
	}
	return countOf(max(sketchSize, int64((sketchSize-1)/s.high)))
}

// asHashes spreads the values evenly from 0 to 1. States outlive the process, so the hashes must never change.
func asHashes(codes []float64, values *chunk.Vector) {
	for i := range codes {
		codes[i] = float64(hashOf(values, i)>>11) / (1 << 53)
	}
}

// hashOf returns a stable hash of cell i, which is the same for values that compare equal.
func hashOf(v *chunk.Vector, i int) uint64 {
	switch v.Type.Kind() {
	case array.IntKind:
		return splitmix.Hash(uint64(v.Int(i)))
	case array.TextKind:
		return xxhash.Sum64String(v.Text(i))
	}
	switch value := v.Float(i); {
	case value == 0: // of either sign
		return splitmix.Hash(0)
	case math.IsNaN(value):
		return splitmix.Hash(math.MaxUint64)
	default:
		return splitmix.Hash(math.Float64bits(value))
	}
}
