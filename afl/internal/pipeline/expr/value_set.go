package expr

import (
	"maps"
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// valueSet collects the constants that an expression is to be looked up among, as values of the expression's own type.
type valueSet struct {
	of       *Expr
	postgres bool
	// keys has the integers, the instants of datetimetz values, or the [realKey] of reals.
	keys  []int64
	texts map[string]struct{}
	// added counts the constants, of which some may equal no value of the type and so have no key.
	added int
}

func newValueSet(of *Expr, postgres bool) *valueSet {
	return &valueSet{of: of, postgres: postgres, texts: map[string]struct{}{}}
}

func (s *valueSet) isEmpty() bool { return s.added == 0 }

// add takes a value that is not null. It reports false if the two types need a comparison of their own, or have none.
func (s *valueSet) add(value array.Value) bool {
	const exactIntegers = 1 << 53 // past this, several integers convert to one double
	switch t := s.of.typ; {
	case s.of.labels != nil && value.Type == array.String:
		if number, found := s.of.labels.Number(value.Text); found {
			s.keys = append(s.keys, number)
		}
	case s.of.labels != nil && s.postgres, t == intervalType:
		return false
	case t.IsInteger() && value.Type.IsInteger():
		if wholeOf(value.Type, value.Int).fits(t) {
			s.keys = append(s.keys, value.Int)
		}
	case t.IsInteger() && isReal(value.Type) && math.Abs(value.Float) < exactIntegers:
		if n := int64(value.Float); float64(n) == value.Float && wholeOf(array.Int64, n).fits(t) {
			s.keys = append(s.keys, n)
		}
	case isReal(t) && value.Type == array.Uint64:
		s.keys = append(s.keys, realKey(float64(uint64(value.Int))))
	case isReal(t) && value.Type.IsInteger():
		s.keys = append(s.keys, realKey(float64(value.Int)))
	case isReal(t) && isReal(value.Type):
		if s.postgres || !math.IsNaN(value.Float) {
			s.keys = append(s.keys, realKey(value.Float))
		}
	case t != value.Type:
		return false
	case t.Kind() == array.TextKind:
		s.texts[value.Text] = struct{}{}
	case t == array.DatetimeTZ:
		s.keys = append(s.keys, instantOf(value.Int))
	default:
		s.keys = append(s.keys, value.Int)
	}
	s.added++
	return true
}

// realKey returns an integer that is the same for equal reals, and for all NaNs.
func realKey(f float64) int64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return -1
	}
	return int64(math.Float64bits(f))
}

// contains returns whether x, which stands for the expression that the set was made for, is in the set.
func (s *valueSet) contains(source syntax.Node, x *Expr) *Expr {
	var condition where.Condition
	var run body
	var own traits
	switch t := x.typ; {
	case t.Kind() == array.TextKind:
		condition = where.Condition{Texts: slices.Sorted(maps.Keys(s.texts))}
		own, run = fallible, map1(func(text string) int64 {
			_, found := s.texts[text]
			return truth(found)
		})
	case isReal(t):
		return s.contains(source, compose(source, array.Uint64, callOp{body: map1(realKey)}, 0, x))
	case t == array.DatetimeTZ:
		return s.contains(source, compose(source, array.Uint64, callOp{body: map1(instantOf)}, 0, x))
	default:
		condition, run = where.OneOf(0, s.keys), searchIntegers(s.keys)
	}
	condition.Type = x.typ
	return compose(source, array.Bool, lookupOp{callOp{body: resettingCodes(run)}, &condition}, own, x)
}

// resettingCodes makes a body of one argument give plain nulls, as a comparison does.
func resettingCodes(run body) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		for i, null := range out.Nulls {
			out.Nulls[i] = min(null, 1)
		}
		return run(out, args)
	}
}

// searchIntegers returns a body that looks each value up: in a bitmap if the keys lie close together, or else in a hash table.
func searchIntegers(keys []int64) body {
	const smallBitmap, mostBitsPerKey = 1 << 16, 256
	var least int64
	var span uint64
	if len(keys) > 0 {
		least = slices.Min(keys)
		span = uint64(slices.Max(keys) - least)
	}
	if span > smallBitmap+mostBitsPerKey*uint64(len(keys)) {
		table := make(map[int64]struct{}, len(keys))
		for _, key := range keys {
			table[key] = struct{}{}
		}
		return map1(func(n int64) int64 {
			_, found := table[n]
			return truth(found)
		})
	}
	beyond := span + 1 // a bit that is never set, which all other values share
	bitmap := make([]uint64, beyond/64+1)
	for _, key := range keys {
		bit := uint64(key - least)
		bitmap[bit/64] |= 1 << (bit % 64)
	}
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		for i, n := range args[0].Ints {
			bit := min(uint64(n-least), beyond)
			out.Ints[i] = int64(bitmap[bit/64] >> (bit % 64) & 1)
		}
		return nil
	}
}
