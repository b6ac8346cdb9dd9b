package expr

import (
	"math"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/dates"
	"arrayd/internal/sqlerr"
)

// Convert returns e as the given type. explicit allows what int64(x) or string(x) would.
//
// Integers wrap round, with two exceptions, since nobody means a negative number by a large
// one: a literal or parameter beyond int64, and a uint64 that is taken for an int64 unasked.
func Convert(e *Expr, to array.Type, explicit bool) (*Expr, error) {
	literal, ok := e.source.(*syntax.Literal)
	written := ok && literal.At != nowhere || isParam(e.source)
	if e.typ == array.Uint64 && to.IsInteger() && (written || !explicit && to == array.Int64) {
		return convertExactly(e, to), nil
	}
	return convertWrapping(e, to, explicit)
}

// convertWrapping is [Convert] without its exceptions.
func convertWrapping(e *Expr, to array.Type, explicit bool) (*Expr, error) {
	if explicit && to.IsInteger() && bitsOf[to] <= bitsOf[e.typ] {
		e = e.wrapping()
	}
	if isImplicit(e.typ, to) || explicit && isExplicit(e.typ, to) {
		return convert(e, to), nil
	}
	err := sqlerr.At(e.source.Pos(), sqlerr.TypeMismatch, "expected %s, but %.60s is %s", to, e, typeName(e.typ))
	return nil, err.WithHint(conversionHint(e.typ, to))
}

func conversionHint(from, to array.Type) string {
	switch {
	case from == array.String && to == array.DatetimeTZ:
		return "Write '...'::timestamptz, which takes a time without an offset to be in the session's zone."
	case isExplicit(from, to):
		return "Convert it with " + to.String() + "(x)."
	case from == array.Bool:
		return "A bool converts to nothing. Use iif(b, 1, 0)."
	case to == array.Bool:
		return "Compare it with something."
	case from == array.String && to == array.Char:
		return "Use strchar(s)."
	}
	return ""
}

// Predicate returns e as a condition. An integer is true unless it is zero.
func Predicate(e *Expr) (*Expr, error) { return Convert(e, array.Bool, false) }

// ConvertValue is [Convert] for one value. A null with no type converts to any.
func ConvertValue(v array.Value, to array.Type, explicit bool) (array.Value, error) {
	e, err := Convert(Literal(v), to, explicit)
	if err != nil {
		return array.Value{}, err
	}
	return e.Value()
}

// convertCall is a conversion that the user wrote.
func convertCall(source syntax.Node, x *Expr, to array.Type) (*Expr, error) {
	e, err := convertWrapping(x, to, true)
	if err != nil {
		return nil, err
	}
	return plain(source, e), nil
}

// plain returns e's value, with no labels, as the result of source.
func plain(source syntax.Node, e *Expr) *Expr {
	copied := *e
	copied.source, copied.labels, copied.standsFor = source, nil, 0
	copied.coords, copied.calendar = nil, dates.Gregorian
	return &copied
}

// convertOp is a conversion, which conditions may be able to see through.
type convertOp struct{ callOp }

// convert makes a conversion that is known to exist.
func convert(e *Expr, to array.Type) *Expr {
	if e.typ == to {
		return e
	}
	var own traits
	if e.typ == array.String || to == array.String || to == array.Datetime {
		own = fallible
	}
	run := conversion(e.typ, to)
	if e.labels != nil && to == array.String {
		run = map1(e.labels.Text)
	}
	return compose(e.source, to, convertOp{callOp{body: run}}, own, e)
}

func conversion(from, to array.Type) body {
	switch {
	case from == untyped: // all null
		return func(*chunk.Vector, []*chunk.Vector) error { return nil }
	case from == array.String:
		return fromString(to)
	case to == array.String:
		return toString(from)
	case to == array.Datetime:
		return toDatetime(from)
	case to == array.Bool:
		return nonZero
	case isReal(from) && isReal(to):
		return realToReal
	case isReal(from):
		return realToWhole
	case isReal(to):
		return wholeToReal
	}
	return wholeToWhole
}

func nonZero(out *chunk.Vector, args []*chunk.Vector) error {
	kernel.CompareInts(out.Ints, args[0].Ints, kernel.Ne, 0)
	return nil
}

func realToReal(out *chunk.Vector, args []*chunk.Vector) error {
	copy(out.Floats, args[0].Floats)
	roundToType(out.Floats, out.Type)
	return nil
}

func wholeToWhole(out *chunk.Vector, args []*chunk.Vector) error {
	copy(out.Ints, args[0].Ints)
	if args[0].Type == array.Char {
		wrap(out.Ints, array.Int8) // as a number a char is signed, as in C
	}
	if !isWidening(args[0].Type, out.Type) {
		wrap(out.Ints, out.Type)
	}
	return nil
}

func wholeToReal(out *chunk.Vector, args []*chunk.Vector) error {
	switch x := args[0]; x.Type {
	case array.Uint64:
		for i := range out.Floats {
			out.Floats[i] = float64(uint64(x.Ints[i]))
		}
	case array.Char:
		for i := range out.Floats {
			out.Floats[i] = float64(int8(x.Ints[i]))
		}
	default:
		kernel.IntsToFloats(out.Floats, x.Ints, 1)
	}
	roundToType(out.Floats, out.Type)
	return nil
}

func realToWhole(out *chunk.Vector, args []*chunk.Vector) error {
	unsigned := out.Type == array.Uint64
	for i, f := range args[0].Floats {
		if unsigned && f >= 1<<63 && f < 1<<64 {
			out.Ints[i] = int64(uint64(f))
		} else {
			out.Ints[i] = truncate(f)
		}
	}
	wrap(out.Ints, out.Type)
	return nil
}

// truncate drops f's fraction. What int64 cannot hold becomes its least value, on every processor.
func truncate(f float64) int64 {
	if math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}
