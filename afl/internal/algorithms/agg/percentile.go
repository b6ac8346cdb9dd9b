package agg

import (
	"math"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
)

func init() {
	register(Function{
		Signature: "median(attribute)",
		Help: "The middle value, or the mean of the two middle values, as a double. " +
			"It is null if there are no values, and NaN if any is.",
		Example:    "aggregate(build(<v:int64>[i=1:4], i * i), median(v))",
		accepts:    array.Type.IsNumeric,
		keepsUnits: true,
		make: func(arguments) Aggregate {
			s := &summary{
				codeType: array.Double, encode: asDoubles, exact: true, result: betweenRanks,
				ranks: func(n int64) (low, high int64) { return (n - 1) / 2, n / 2 },
			}
			return s.aggregate(plan.Column{Type: array.Double})
		},
	})
	register(Function{
		Signature: "percentile_cont(attribute, fraction)",
		Help: "The sorted value at index fraction * (n-1), as a double, interpolated if that lies between two. " +
			"It is null if there are no values, and NaN if any is.",
		Example:       "aggregate(build(<v:int64>[i=1:4], i * 10), percentile_cont(v, 0.25))",
		accepts:       array.Type.IsNumeric,
		takesFraction: true,
		keepsUnits:    true,
		make:          func(args arguments) Aggregate { return continuousPercentile(args.fraction) },
	})
	register(Function{
		Signature: "percentile_disc(attribute, fraction)",
		Help: "The least value that at least this fraction of the values do not exceed, as a double. " +
			"It is null if there are no values, and NaN if any is.",
		Example:       "aggregate(build(<v:int64>[i=1:4], i * 10), percentile_disc(v, 0.3))",
		accepts:       array.Type.IsNumeric,
		takesFraction: true,
		keepsUnits:    true,
		make: func(args arguments) Aggregate {
			s := &summary{
				codeType: array.Double, encode: asDoubles, exact: true, result: betweenRanks,
				ranks: func(n int64) (low, high int64) {
					rank := max(int64(math.Ceil(args.fraction*float64(n)))-1, 0)
					return rank, rank
				},
			}
			return s.aggregate(plan.Column{Type: array.Double})
		},
	})
	register(Function{
		Signature: "approx_percentile(attribute, fraction)",
		Help: "A double within 1% of the sorted value at index floor(fraction * (n-1)), found in little memory. " +
			"It is null if there are no values, and NaN if any is.",
		Example:       "aggregate(build(<v:int64>[i=0:100], i), approx_percentile(v, 0.9))",
		accepts:       array.Type.IsNumeric,
		takesFraction: true,
		keepsUnits:    true,
		make: func(args arguments) Aggregate {
			s := &summary{
				codeType: array.Double, encode: asBuckets, result: betweenRanks,
				ranks: func(n int64) (low, high int64) {
					rank := int64(args.fraction * float64(n-1))
					return rank, rank
				},
			}
			return s.aggregate(plan.Column{Type: array.Double})
		},
	})
}

func continuousPercentile(fraction float64) Aggregate {
	// The conversions of products forbid a fused multiply-add, so that all processors round alike.
	index := func(n int64) float64 { return float64(fraction * float64(n-1)) }
	s := &summary{
		codeType: array.Double, encode: asDoubles, exact: true,
		ranks: func(n int64) (low, high int64) { return int64(index(n)), int64(math.Ceil(index(n))) },
		result: func(s findings) array.Value {
			result := betweenRanks(s)
			if s.n > 0 && !s.hasNaN && s.low != s.high {
				_, share := math.Modf(index(s.n))
				result.Float = s.low + float64(share*(s.high-s.low))
			}
			return result
		},
	}
	return s.aggregate(plan.Column{Type: array.Double})
}

func asDoubles(codes []float64, values *chunk.Vector) {
	c := Converter{doubles: chunk.Vector{Floats: codes}}
	copy(codes, c.Convert(values, len(codes)).Floats)
}

// asBuckets rounds each value to 8 significant bits. That makes 128 buckets for each power
// of two, moves no value by more than 0.4%, and leaves small integers as they are.
func asBuckets(codes []float64, values *chunk.Vector) {
	const scale = 1 << 8
	asDoubles(codes, values)
	for i, value := range codes {
		fraction, exponent := math.Frexp(value)
		codes[i] = math.Ldexp(math.RoundToEven(fraction*scale)/scale, exponent)
		if math.IsInf(codes[i], 0) { // the largest doubles must not round up
			codes[i] = math.Ldexp(math.Trunc(fraction*scale)/scale, exponent)
		}
	}
}

func betweenRanks(s findings) array.Value {
	result := array.Value{Type: array.Double}
	switch {
	case s.n == 0:
		result.Null = 1
	case s.hasNaN:
		result.Float = math.NaN()
	case s.low == s.high:
		result.Float = s.low
	default:
		result.Float = s.low/2 + s.high/2 // their sum might overflow
	}
	return result
}
