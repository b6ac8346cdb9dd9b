package agg

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

func init() {
	register(Function{
		Signature: "strict_sum(attribute)",
		Help: "SQL's sum, as an int64 or a double. Unlike sum it is null if there are no values, " +
			"and a sum of integers that an int64 cannot hold is an error.",
		Example:    "aggregate(build(<v:int64>[i=1:4], i), strict_sum(v))",
		accepts:    array.Type.IsNumeric,
		keepsUnits: true,
		make: func(args arguments) Aggregate {
			if args.input.IsInteger() {
				return Aggregate{
					Result: plan.Column{Type: array.Int64}, States: []array.Type{array.Int64, array.Uint64, array.Int64},
					New: newExactSum, Commutative: true, fromIndex: meanFromIndex,
				}
			}
			return Aggregate{
				Result: plan.Column{Type: array.Double}, States: []array.Type{array.Double, array.Uint64},
				New: func() Accumulator { return new(newCounted(&floatSum, array.Double)) }, fromIndex: meanFromIndex,
			}
		},
	})
}

const (
	// lowBits is how much of a large integer goes to the low sum of an [exactSum].
	lowBits = 32
	lowMask = 1<<lowBits - 1
	// smallIntegers is the magnitude below which a value, or a state that is lent, stays whole in the low sum.
	smallIntegers = 1 << 40
)

// exactSum is a sum of integers that cannot wrap round. A group's sum is low + high * 2^32. Usual values
// go to the low sum alone, which is carried into the high one before it could overflow.
type exactSum struct {
	// counted has the low sums.
	counted[int64]
	highs *fold[int64]
	// bound is at least the magnitude of every low sum.
	bound float64

	low, high  [1]chunk.Vector
	overflowed bool
}

func newExactSum() Accumulator {
	return &exactSum{counted: newCounted(&intSum, array.Int64), highs: newFold(&intSum, array.Int64)}
}

func (s *exactSum) Reset(groups int) {
	s.counted.Reset(groups)
	s.highs.Reset(groups)
	s.bound = 0
}

func (s *exactSum) Grow(groups int) {
	s.counted.Grow(groups)
	s.highs.Grow(groups)
}

func (s *exactSum) Add(to Groups, inputs []chunk.Vector) {
	v := &inputs[0]
	magnitude := magnitudeOfInts(v, to.N)
	if magnitude >= smallIntegers {
		s.split(v, to.N)
		s.highs.Add(to, s.high[:])
		s.makeRoom(lowMask * float64(to.N))
		s.values.Add(to, s.low[:])
		s.counts.Add(to, inputs)
		return
	}
	s.makeRoom(magnitude * float64(to.N))
	if to.IDs == nil || v.Const || len(v.Nulls) > 0 {
		s.counted.Add(to, inputs)
		return
	}
	sums, values := s.values.states, v.Ints[:to.N]
	counts := s.counts.settled()[:len(sums)]
	for i, id := range to.IDs {
		sums[id] += values[i]
		counts[id]++
	}
}

// magnitudeOfInts returns at least the magnitude of each of the first n cells.
func magnitudeOfInts(v *chunk.Vector, n int) float64 {
	least, greatest := kernel.MinMaxInts(v.Ints[:min(n, len(v.Ints))])
	if v.Type == array.Uint64 && least < 0 {
		return 1 << 64
	}
	return max(-float64(least), float64(greatest), 0)
}

// split sets s.low and s.high to the two halves of the first n cells.
func (s *exactSum) split(v *chunk.Vector, n int) {
	values, low, high := v.Ints[:min(n, len(v.Ints))], &s.low[0], &s.high[0]
	low.Reset(array.Int64, len(values))
	high.Reset(array.Int64, len(values))
	low.Const, high.Const = v.Const, v.Const
	highMask := int64(-1)
	if v.Type == array.Uint64 {
		highMask = lowMask
	}
	for i, value := range values {
		low.Ints[i], high.Ints[i] = value&lowMask, value>>lowBits&highMask
	}
}

// makeRoom lets every low sum grow by so much.
func (s *exactSum) makeRoom(growth float64) {
	if s.bound+growth >= 1<<62 {
		s.carry()
	}
	s.bound += growth
}

func (s *exactSum) carry() {
	for g, low := range s.values.states {
		if low >= smallIntegers || low <= -smallIntegers {
			s.values.states[g] = low & lowMask
			s.highs.states[g] += low >> lowBits
		}
	}
	s.bound = smallIntegers
}

// Merge also takes the total of some stored cells, which has no high sum.
func (s *exactSum) Merge(to Groups, states []chunk.Vector) {
	s.makeRoom(magnitudeOfInts(&states[0], to.N) * float64(to.N))
	s.counted.Merge(to, states)
	if len(states) > 2 {
		s.highs.Merge(to, states[2:])
	}
}

func (s *exactSum) States(dst []chunk.Vector) {
	if s.bound > smallIntegers {
		s.carry()
	}
	s.counted.States(dst)
	s.highs.States(dst[2:])
}

func (s *exactSum) Finish() chunk.Vector {
	sums := s.counted.Finish()
	s.overflowed = false
	if allZero(s.highs.states) {
		return sums
	}
	for g, high := range s.highs.states {
		sum := shifted(s.values.states[g], 0).plus(shifted(high, lowBits))
		if !sums.IsNull(g) {
			sums.Ints[g] = int64(sum.low)
			s.overflowed = s.overflowed || sum.high != sums.Ints[g]>>63
		}
	}
	return sums
}

func (s *exactSum) finishError() error {
	if s.overflowed {
		return sqlerr.New(sqlerr.OutOfRange, "a sum of integers is beyond the range of int64").WithHint("Convert the values to double before summing them.")
	}
	return nil
}

func (s *exactSum) Bytes() int { return s.counted.Bytes() + s.highs.Bytes() }
