package expr

import (
	"cmp"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

func init() {
	register(function{
		name: "coalesce", signature: "any coalesce(any...)", arity: 1, variadic: true, bind: bindCoalesce,
		help:    "The first argument that is not null, or else a null without a missing code. The arguments after it are not computed.",
		example: "coalesce(null, 2, 3)", result: "2",
	}, function{
		name: "nullif", signature: "any nullif(any, any)", arity: 2, bind: bindNullif,
		help:    "Null if the two arguments are equal, and otherwise the first.",
		example: "nullif('NA', 'NA')", result: "null",
	}, function{
		name: "greatest", signature: "any greatest(any...)", arity: 1, variadic: true, bind: bindOutermost(1),
		help:    "The greatest argument that is not null. NaN is above all other numbers.",
		example: "greatest(1, null, 3)", result: "3",
	}, function{
		name: "least", signature: "any least(any...)", arity: 1, variadic: true, bind: bindOutermost(-1),
		help:    "The least argument that is not null.",
		example: "least(1, null, 3)", result: "1",
	})
}

func bindCoalesce(b binder, call *syntax.Call, want array.Type) (*Expr, error) {
	args, err := b.unify(call.Name, call.Args, want)
	if err != nil {
		return nil, err
	}
	return skippingNulls(compose(call, args[0].typ, coalesceOp{}, 0, args...), args), nil
}

// skippingNulls returns e, which is one of the choices, and is null only if they all are.
func skippingNulls(e *Expr, choices []*Expr) *Expr {
	if slices.ContainsFunc(choices, func(choice *Expr) bool { return !choice.Nullable() }) {
		e = neverNull(e)
	}
	return e.inheriting(choices...)
}

type coalesceOp struct{}

func (coalesceOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	first, err := ev.eval(e.args[0], in)
	if err != nil || len(first.Nulls) == 0 {
		return first, err
	}
	out, places := ev.vector(e.typ, 0), ev.indexes.take()
	out.Append(first, 0, in.len())
	vectors, indexes := ev.vectors.used, ev.indexes.used
	for _, arg := range e.args[1:] {
		*places = (*places)[:0]
		for i, null := range out.Nulls {
			if null != 0 {
				*places = append(*places, int32(i))
			}
		}
		out.Nulls = out.Nulls[:0]
		if err := ev.evalInto(out, *places, arg, in); err != nil {
			return nil, err
		}
		ev.vectors.used, ev.indexes.used = vectors, indexes
	}
	for i, null := range out.Nulls {
		out.Nulls[i] = min(null, 1)
	}
	return out, nil
}

func bindNullif(b binder, call *syntax.Call, want array.Type) (*Expr, error) {
	x, y, err := b.pair(call.Args[0], call.Args[1], want, comparandType)
	if err != nil {
		return nil, err
	}
	if x.labels != nil && !isNumber(comparandType(y)) {
		x = shown(x)
	}
	return shared(call, b.coerce(x, comparandType(y)), func(x *Expr) (*Expr, error) {
		equal, err := b.compare(call, kernel.Eq, x, y)
		if err != nil {
			return nil, err
		}
		return compose(call, x.typ, iifOp{}, 0, equal, nullOf(call, x.typ), x).inheriting(x), nil
	})
}

// bindOutermost binds greatest, for which the sign is 1, or least.
func bindOutermost(sign int) func(binder, *syntax.Call, array.Type) (*Expr, error) {
	return func(b binder, call *syntax.Call, want array.Type) (*Expr, error) {
		args, err := b.unify(call.Name, call.Args, want)
		if err != nil {
			return nil, err
		}
		e := plain(call, args[0])
		var run body
		switch t := e.typ; {
		case t.Kind() == array.TextKind:
			run = outermost(sign, strings.Compare)
		case t.Kind() == array.FloatKind:
			run = outermost(sign, orderNaNLast)
		case t == array.Uint64:
			run = outermost(sign, func(x, y int64) int { return cmp.Compare(uint64(x), uint64(y)) })
		case t == intervalType:
			run = outermost(sign, orderIntervals)
		default:
			run = outermostIntegers(sign)
		}
		for _, arg := range args[1:] {
			e = compose(call, e.typ, callOp{body: run, seesNulls: true}, 0, e, arg)
		}
		return skippingNulls(e, args), nil
	}
}

func outermost[T scalar](sign int, order func(x, y T) int) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		results, x, y := valuesOf[T](out), valuesOf[T](args[0]), valuesOf[T](args[1])
		xMask, yMask := indexMask(args[0]), indexMask(args[1])
		for i := range results {
			switch xIsNull, yIsNull := args[0].IsNull(i), args[1].IsNull(i); {
			case xIsNull && yIsNull:
				withNulls(out, len(results))[i] = 1
			case xIsNull || !yIsNull && order(y[i&yMask], x[i&xMask]) == sign:
				results[i] = y[i&yMask]
			default:
				results[i] = x[i&xMask]
			}
		}
		return nil
	}
}

// outermostIntegers is [outermost] with vector loops for the usual case, in which there are no nulls.
func outermostIntegers(sign int) body {
	op := kernel.Lt
	if sign > 0 {
		op = kernel.Gt
	}
	withNulls, compare := outermost(sign, cmp.Compare[int64]), compareNumbers(op, kernel.CompareIntVectors, kernel.CompareInts)
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		if len(args[0].Nulls)+len(args[1].Nulls) > 0 {
			return withNulls(out, args)
		}
		err := compare(out, args)
		kernel.Blend(out.Ints, out.Ints, args[0].Ints, args[1].Ints)
		return err
	}
}
