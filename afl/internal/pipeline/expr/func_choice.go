package expr

import (
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

func init() {
	register(function{
		name: "iif", signature: "any iif(bool, any, any)", arity: 3, bind: bindIif,
		help:    "The second argument if the condition is true, and the third if it is false or null. Only the chosen one is computed.",
		example: "iif(2 > 1, 'yes', 'no')", result: "'yes'",
	}, function{
		name: "func_min", signature: "any func_min(any, any)", arity: 2, bind: bindExtreme(kernel.Lt, -1), macro: true,
		help:    "The lesser of two values: iif(a < b, a, b).",
		example: "func_min(3, 2.5)", result: "2.5",
	}, function{
		name: "func_max", signature: "any func_max(any, any)", arity: 2, bind: bindExtreme(kernel.Gt, 1), macro: true,
		help:    "The greater of two values: iif(a > b, a, b).",
		example: "func_max(3, 2)", result: "3",
	}, function{
		name: "min",
		overloads: []overload{
			{params: takes(array.String, array.String), result: array.String, body: map2(func(a, b string) string { return min(a, b) })},
			{params: takes(array.Bool, array.Bool), result: array.Bool, body: map2(func(a, b int64) int64 { return min(a, b) })},
		},
		help:    "The lesser of two strings or bools. For numbers use func_min.",
		example: "min('b', 'a')", result: "'a'",
	}, function{
		name: "max",
		overloads: []overload{
			{params: takes(array.String, array.String), result: array.String, body: map2(func(a, b string) string { return max(a, b) })},
			{params: takes(array.Bool, array.Bool), result: array.Bool, body: map2(func(a, b int64) int64 { return max(a, b) })},
		},
		help:    "The greater of two strings or bools. For numbers use func_max.",
		example: "max('b', 'a')", result: "'b'",
	})
}

// alternatives binds the last two arguments of a call, and returns their common type.
func (b binder) alternatives(call *syntax.Call, want array.Type) (x, y *Expr, t array.Type, err error) {
	last := len(call.Args) - 1
	if x, y, err = b.pair(call.Args[last-1], call.Args[last], want, (*Expr).Type); err != nil {
		return nil, nil, 0, err
	}
	t, ok := commonType(x.typ, y.typ)
	if !ok {
		return nil, nil, 0, sqlerr.At(call.At, sqlerr.TypeMismatch, "%s cannot choose between %s and %s", call.Name, x.typ, y.typ).
			WithHint(conversionHint(y.typ, x.typ))
	}
	return x, y, t, nil
}

func bindIif(b binder, call *syntax.Call, want array.Type) (*Expr, error) {
	condition, err := b.predicate(call.Args[0])
	if err != nil {
		return nil, err
	}
	if b.postgres {
		return b.branches(&syntax.Case{Whens: []syntax.When{{Test: call.Args[0], Then: call.Args[1]}}, Else: call.Args[2], At: call.At}, want,
			func(syntax.Node) (*Expr, error) { return condition, nil })
	}
	yes, no, t, err := b.alternatives(call, want)
	if err != nil {
		return nil, err
	}
	return compose(call, t, iifOp{}, 0, condition, convertExactly(yes, t), convertExactly(no, t)), nil
}

type iifOp struct{}

func (iifOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	condition, err := ev.eval(e.args[0], in)
	yes, no := e.args[1], e.args[2]
	switch {
	case err != nil:
		return nil, err
	case condition.Const && condition.Ints[0] != 0:
		return ev.eval(yes, in)
	case condition.Const:
		return ev.eval(no, in)
	case yes.isInteger(1) && no.isInteger(0) && ev.vectors.isLatest(condition):
		// The usual way to count: a condition already is 1 or 0, and 0 where it is null.
		condition.Type, condition.Nulls = e.typ, condition.Nulls[:0]
		return condition, nil
	case ev.spares(yes) || ev.spares(no):
		out := ev.vector(e.typ, in.len())
		if err := ev.evalInto(out, ev.placesOf(condition, 1), yes, in); err != nil {
			return nil, err
		}
		return out, ev.evalInto(out, ev.placesOf(condition, 0), no, in)
	}
	x, y, err := ev.evalBoth(yes, no, in)
	if err != nil {
		return nil, err
	}
	return ev.blend(condition, x, y), nil
}

func (e *Expr) isInteger(n int64) bool {
	value, _ := e.Constant()
	return value.Type.IsInteger() && value == array.Value{Type: value.Type, Int: n}
}

func (ev *Evaluator) evalBoth(first, second *Expr, in cells) (x, y *chunk.Vector, err error) {
	if x, err = ev.eval(first, in); err == nil {
		y, err = ev.eval(second, in)
	}
	return x, y, err
}

// evalInto computes e for the cells at some places, and puts its values at those places of out.
func (ev *Evaluator) evalInto(out *chunk.Vector, places []int32, e *Expr, in cells) error {
	if len(places) == 0 {
		return nil
	}
	v, err := ev.eval(e, ev.narrow(in, places))
	if err != nil {
		return err
	}
	scatterVector(out, in.len(), places, v)
	return nil
}

// scatterVector puts the values of v at some places of out, which has n.
func scatterVector(out *chunk.Vector, n int, places []int32, v *chunk.Vector) {
	mask := indexMask(v)
	switch out.Type.Kind() {
	case array.IntKind:
		scatter(out.Ints, places, v.Ints, mask)
	case array.FloatKind:
		scatter(out.Floats, places, v.Floats, mask)
	case array.TextKind:
		scatter(out.Texts, places, v.Texts, mask)
	}
	if len(v.Nulls) > 0 {
		scatter(withNulls(out, n), places, v.Nulls, mask)
	}
}

func scatter[T any](dst []T, places []int32, src []T, srcMask int) {
	for i, place := range places {
		dst[place] = src[i&srcMask]
	}
}

// blend takes each cell from yes where the condition is true, and else from no.
func (ev *Evaluator) blend(condition, yes, no *chunk.Vector) *chunk.Vector {
	if condition.Const {
		if condition.Ints[0] != 0 {
			return yes
		}
		return no
	}
	out := ev.vector(yes.Type, len(condition.Ints))
	switch out.Type.Kind() {
	case array.IntKind:
		kernel.Blend(out.Ints, condition.Ints, yes.Ints, no.Ints)
	case array.FloatKind:
		kernel.Blend(out.Floats, condition.Ints, yes.Floats, no.Floats)
	case array.TextKind:
		blendAny(out.Texts, condition.Ints, yes.Texts, no.Texts)
	}
	if len(yes.Nulls)+len(no.Nulls) > 0 {
		blendAny(withNulls(out, len(condition.Ints)), condition.Ints, nullsOf(yes), nullsOf(no))
	}
	return out
}

var noNulls = []uint8{0}

func nullsOf(v *chunk.Vector) []uint8 {
	if len(v.Nulls) == 0 {
		return noNulls
	}
	return v.Nulls
}

// blendAny is [kernel.Blend] for other types.
func blendAny[T any](dst []T, condition []int64, yes, no []T) {
	for i, chosen := range condition {
		from := no
		if chosen != 0 {
			from = yes
		}
		dst[i] = from[min(i, len(from)-1)]
	}
}

// extremeOp is iif(x op y, x, y), with x and y computed once.
type extremeOp struct{ test compareOp }

// bindExtreme binds func_min or func_max. Order is the sign of x - y for which op holds.
func bindExtreme(op kernel.Op, order int) func(binder, *syntax.Call, array.Type) (*Expr, error) {
	return func(b binder, call *syntax.Call, want array.Type) (*Expr, error) {
		x, y, t, err := b.alternatives(call, want)
		switch {
		case err != nil:
			return nil, err
		case x.mayNotFit(t) || y.mayNotFit(t):
			return mixedExtreme(call, order, t, x, y), nil
		}
		return compose(call, t, extremeOp{newCompareOp(op, t)}, 0, convert(x, t), convert(y, t)), nil
	}
}

func (op extremeOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	x, y, err := ev.evalBoth(e.args[0], e.args[1], in)
	if err != nil {
		return nil, err
	}
	base := len(ev.operands)
	ev.operands = append(ev.operands, x, y)
	condition, err := op.test.apply(ev, array.Bool, ev.operands[base:], in.len())
	ev.operands = ev.operands[:base]
	if err != nil {
		return nil, err
	}
	return ev.blend(condition, x, y), nil
}
