package expr

import (
	"math"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

func init() {
	register(function{
		name: "is_null", signature: "bool is_null(any)", arity: 1,
		bind:    bindAny(array.Bool, callOp{body: isNull, seesNulls: true}),
		help:    "Whether a value is null, with any missing code.",
		example: "is_null(missing(3))", result: "true",
	}, function{
		name: "is_nan",
		overloads: []overload{{
			params: takes(array.Double), result: array.Bool,
			body: map1(func(f float64) int64 { return truth(math.IsNaN(f)) }),
		}},
		help:    "Whether a number is NaN.",
		example: "is_nan(0 / 0.0)", result: "true",
	}, function{
		name:      "missing",
		overloads: []overload{{params: takes(array.Int64), result: untyped, traits: nullable | fallible, body: missing}},
		help:      "A null with a missing code, from 0 to 127. Plain null has code 0.",
		example:   "missing(3)", result: "missing(3)",
	}, function{
		name: "missing_reason", signature: "int32 missing_reason(any)", arity: 1,
		bind:    bindAny(array.Int32, callOp{body: missingReason, seesNulls: true}),
		help:    "The missing code of a null, or -1 for any other value.",
		example: "missing_reason(missing(3))", result: "3",
	})
}

// bindAny binds a function of one argument of any type.
func bindAny(result array.Type, op callOp) func(binder, *syntax.Call, array.Type) (*Expr, error) {
	return func(b binder, call *syntax.Call, _ array.Type) (*Expr, error) {
		x, err := b.bind(call.Args[0], 0)
		if err != nil {
			return nil, err
		}
		return compose(call, result, op, 0, x), nil
	}
}

func (b binder) isNull(n *syntax.IsNull) (*Expr, error) {
	x, err := b.bind(n.X, 0)
	if err != nil {
		return nil, err
	}
	return negatedIf(n.Not, n, nullTest(n, x)), nil
}

func nullTest(source syntax.Node, x *Expr) *Expr {
	return compose(source, array.Bool, callOp{body: isNull, seesNulls: true}, 0, x)
}

func isNull(out *chunk.Vector, args []*chunk.Vector) error {
	clear(out.Ints)
	for i, null := range args[0].Nulls {
		out.Ints[i] = int64(min(null, 1))
	}
	return nil
}

func missingReason(out *chunk.Vector, args []*chunk.Vector) error {
	kernel.Fill(out.Ints, -1)
	for i, null := range args[0].Nulls {
		out.Ints[i] += int64(null)
	}
	return nil
}

func missing(out *chunk.Vector, args []*chunk.Vector) error {
	for i, code := range args[0].Ints {
		if code < 0 || code > math.MaxInt8 {
			return errBadArgument("a missing code is from 0 to 127; got %d", code)
		}
		if !out.IsNull(i) {
			out.SetNull(i, uint8(code))
		}
	}
	return nil
}
