package expr

import (
	"math"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

var (
	integerArithmetic = map[string]body{
		"+": commutative(kernel.AddInts, kernel.AddIntConst),
		"-": subtraction(kernel.SubInts, kernel.AddIntConst),
		"*": commutative(kernel.MulInts, kernel.MulIntConst),
		"/": quotients,
		"%": remainders,
	}
	realArithmetic = map[string]body{
		"+": commutative(kernel.AddFloats, kernel.AddFloatConst),
		"-": subtraction(kernel.SubFloats, kernel.AddFloatConst),
		"*": commutative(kernel.MulFloats, kernel.MulFloatConst),
		"/": divideReals,
		"%": map2(math.Mod),
	}
)

// arithmetic binds one of + - * / %.
func (b binder) arithmetic(source syntax.Node, op string, left, right syntax.Node, want array.Type) (*Expr, error) {
	if (op != "+" || b.postgres) && !isNumber(want) && isParam(left) && isParam(right) {
		want = array.Double // a string, the usual last resort, would be of no use
	}
	x, y, err := b.pair(left, right, want, func(other *Expr) array.Type {
		switch {
		case other.typ == intervalType && (op == "*" || op == "/"):
			return array.Double
		case other.typ == intervalType && isParam(left):
			return array.Datetime
		case b.postgres && isTime(other.typ) && other.standsFor != dateType:
			if op == "+" {
				return intervalType
			}
		case other.typ == array.Datetime || other.typ == array.String && op == "*":
			return array.Int64
		}
		return other.typ
	})
	if err != nil {
		return nil, err
	}
	t, ok := commonType(x.typ, y.typ)
	switch {
	case x.typ == intervalType || y.typ == intervalType || b.postgres && (isTime(x.typ) || isTime(y.typ)):
		return b.timeArithmetic(source, op, x, y)
	case b.postgres:
		return b.checkedArithmetic(source, op, x, y)
	case ok && (isNumber(t) || t == untyped):
		return numeric(source, op, t, x, y), nil
	case ok && t == array.String && op == "+":
		return compose(source, t, callOp{body: concatenate}, fallible, convert(x, t), convert(y, t)), nil
	case op == "*" && x.typ == array.String && isImplicit(y.typ, array.Int64):
		return compose(source, x.typ, callOp{body: repeat}, fallible, x, convertExactly(y, array.Int64)), nil
	case op == "*" && y.typ == array.String && isImplicit(x.typ, array.Int64):
		return compose(source, y.typ, callOp{body: repeat}, fallible, y, convertExactly(x, array.Int64)), nil
	case (op == "+" || op == "-") && x.typ == array.Datetime && isImplicit(y.typ, array.Int64):
		return compose(source, x.typ, callOp{body: integerArithmetic[op]}, 0, x, convertExactly(y, array.Int64)), nil
	case ok && t == array.Datetime && op == "-":
		return compose(source, array.Int64, callOp{body: integerArithmetic[op]}, 0, convert(x, t), y), nil
	}
	return nil, errOperands(source, op, x, y)
}

func errOperands(source syntax.Node, op string, x, y *Expr) error {
	err := sqlerr.At(source.Pos(), sqlerr.NoSuchFunction, "there is no operator %s %s %s", typeName(x.typ), op, typeName(y.typ))
	switch {
	case x.typ == array.Bool || y.typ == array.Bool:
		err.Hint = conversionHint(array.Bool, array.Int64)
	case isExplicit(x.typ, y.typ):
		err.Hint = "Convert one side, with " + x.typ.String() + "(x) or " + y.typ.String() + "(x)."
	}
	return err
}

func numeric(source syntax.Node, op string, t array.Type, x, y *Expr) *Expr {
	t = numberType(t)
	if isReal(t) {
		return compose(source, t, callOp{body: fitted(realArithmetic[op])}, 0, convert(x, t), convert(y, t))
	}
	result := t
	if op == "-" {
		result = signed(t)
	}
	if needsValues(op, result, x, y) {
		return mixedArithmetic(source, op, result, x, y)
	}
	x, y = convert(x, t), convert(y, t)
	run := fitted(integerArithmetic[op])
	if !isDivision(op) {
		return compose(source, result, ringOp(run), 0, x, y)
	}
	var own traits
	if divisor, _ := y.Constant(); divisor.Int == 0 {
		own = fallible
	}
	return compose(source, result, callOp{body: run}, own, x, y)
}

// numberType returns the type that arithmetic on t is done in.
func numberType(t array.Type) array.Type {
	if t == array.Char {
		return array.Int8
	}
	return decided(t, array.Int64)
}

// sign binds -x and +x.
func (b binder) sign(n *syntax.Unary, want array.Type) (*Expr, error) {
	if !isNumber(want) {
		want = array.Double
	}
	x, err := b.bind(n.X, want)
	if err != nil {
		return nil, err
	}
	if b.postgres && x.typ != array.Uint64 {
		x = shown(x)
	}
	t := numberType(x.typ)
	if !isNumber(t) && t != intervalType {
		return nil, sqlerr.At(n.At, sqlerr.NoSuchFunction, "there is no operator %s%s", n.Op, t)
	}
	switch {
	case n.Op == "+":
		return plain(n, convert(x, t)), nil
	case t == array.Uint64:
		return compose(n, array.Int64, modularOp{callOp{body: negateUnsigned}, negate, true}, fallible, x), nil
	case isReal(t) || t == intervalType: // the fields of a packed interval are negated with it
		return compose(n, t, callOp{body: negate}, 0, x).inheriting(x), nil
	case b.postgres:
		return compose(n, t, callOp{body: refusingLeast(negate)}, checked, convert(x, t)), nil
	}
	return compose(n, signed(t), ringOp(fitted(negate)), 0, convert(x, t)), nil
}

// fitted makes a body that computes in 64 bits fit its results to their type.
func fitted(wide body) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		err := wide(out, args)
		switch out.Type {
		case array.Int64, array.Double:
		case array.Float:
			roundToType(out.Floats, out.Type)
		default:
			wrap(out.Ints, out.Type)
		}
		return err
	}
}

func commutative[T kernel.Number](ofVectors func(dst, a, b []T), withConstant func(dst, a []T, k T)) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		dst, x, y := valuesOf[T](out), valuesOf[T](args[0]), valuesOf[T](args[1])
		switch {
		case args[1].Const:
			withConstant(dst, x, y[0])
		case args[0].Const:
			withConstant(dst, y, x[0])
		default:
			ofVectors(dst, x, y)
		}
		return nil
	}
}

func subtraction[T kernel.Number](subtract func(dst, a, b []T), addConstant func(dst, a []T, k T)) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		dst, x, y := valuesOf[T](out), valuesOf[T](args[0]), valuesOf[T](args[1])
		switch {
		case args[1].Const:
			addConstant(dst, x, -y[0])
		case args[0].Const:
			kernel.Fill(dst, x[0])
			subtract(dst, dst, y)
		default:
			subtract(dst, x, y)
		}
		return nil
	}
}

func negate(out *chunk.Vector, args []*chunk.Vector) error {
	for i := range out.Ints {
		out.Ints[i] = -args[0].Ints[i]
	}
	for i := range out.Floats {
		out.Floats[i] = -args[0].Floats[i]
	}
	return nil
}

func divideReals(out *chunk.Vector, args []*chunk.Vector) error {
	x, y, xMask, yMask := args[0].Floats, args[1].Floats, indexMask(args[0]), indexMask(args[1])
	for i := range out.Floats {
		out.Floats[i] = x[i&xMask] / y[i&yMask]
	}
	return nil
}

var concatenate = buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
	return append(append(dst, args[0].Text(i)...), args[1].Text(i)...), nil
})

var repeat = buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
	text, times := args[0].Text(i), args[1].Int(i)
	switch {
	case text == "" || times < 1:
		return dst, nil
	case times > int64(MaxString/len(text)):
		return nil, errStringTooLong()
	}
	start, length := len(dst), len(text)*int(times)
	for dst = append(dst, text...); len(dst)-start < length; {
		done := dst[start:]
		dst = append(dst, done[:min(len(done), length-len(done))]...)
	}
	return dst, nil
})
