package expr

import (
	"cmp"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

var comparisons = map[string]kernel.Op{
	"=": kernel.Eq, "<>": kernel.Ne, "<": kernel.Lt, "<=": kernel.Le, ">": kernel.Gt, ">=": kernel.Ge,
}

var comparisonSymbols = [...]string{
	kernel.Eq: "=", kernel.Ne: "<>", kernel.Lt: "<", kernel.Le: "<=", kernel.Gt: ">", kernel.Ge: ">=",
}

// compareOp compares two arguments of one type.
type compareOp struct {
	callOp
	op kernel.Op
	// nanLast means that NaN is above all other reals, and not unordered.
	nanLast bool
}

// comparandType returns the type of a parameter that is compared with e.
func comparandType(e *Expr) array.Type {
	if e.labels != nil {
		return array.String
	}
	return e.typ
}

func (b binder) compare(source syntax.Node, op kernel.Op, x, y *Expr) (_ *Expr, err error) {
	if first, last, ok := y.PeriodOf(x.coords); ok {
		return comparePeriod(source, op, x, first, last), nil
	}
	if first, last, ok := x.PeriodOf(y.coords); ok {
		return comparePeriod(source, op.Flip(), y, first, last), nil
	}
	if b.postgres {
		x, y = b.coerce(x, comparandType(y)), b.coerce(y, comparandType(x))
		if op, err = allowForFraction(source, op, x, y); err != nil {
			return nil, err
		}
		x, y = b.comparands(op, x, y)
	}
	if y, err = b.besideCoords(x, y); err != nil {
		return nil, err
	}
	if x, err = b.besideCoords(y, x); err != nil {
		return nil, err
	}
	switch {
	case x.labels != nil && y.typ == array.String:
		return b.compareLabel(source, op, x, y)
	case y.labels != nil && x.typ == array.String:
		return b.compareLabel(source, op.Flip(), y, x)
	}
	b.doubtLabelNumber(op, x, y)
	b.doubtLabelNumber(op, y, x)
	b.doubtOtherLabels(x, y)
	t, ok := commonType(x.typ, y.typ)
	if !ok {
		return nil, errOperands(source, comparisonSymbols[op], x, y)
	}
	if x.typ.IsInteger() && y.typ.IsInteger() {
		return compareIntegers(source, op, x, y), nil
	}
	if b.postgres && isReal(t) {
		return compose(source, array.Bool, newCompareOp(op, t).withNaNLast(), 0, convert(x, t), convert(y, t)), nil
	}
	return comparison(source, op, convert(x, t), convert(y, t)), nil
}

// compareIntegers compares two integers by their values, in a type that holds both if there is one.
func compareIntegers(source syntax.Node, op kernel.Op, x, y *Expr) *Expr {
	for _, t := range []array.Type{widerInteger(x.typ, y.typ), array.Int64, array.Uint64} {
		if !x.mayNotFit(t) && !y.mayNotFit(t) {
			return comparison(source, op, convert(x, t), convert(y, t))
		}
	}
	if y.typ == array.Uint64 {
		x, y, op = y, x, op.Flip()
	}
	return compose(source, array.Bool, compareSignsOp{callOp: callOp{body: compareBy(op, orderUnsignedWithSigned)}, op: op}, 0, x, convert(y, array.Int64))
}

// compareSignsOp compares a uint64 with an int64.
type compareSignsOp compareOp

func orderUnsignedWithSigned(unsigned, signed int64) int {
	if unsigned < 0 || signed < 0 {
		return 1
	}
	return cmp.Compare(unsigned, signed)
}

func comparison(source syntax.Node, op kernel.Op, x, y *Expr) *Expr {
	return compose(source, array.Bool, newCompareOp(op, x.typ), 0, x, y)
}

// between binds x [not] between low and high, as x >= low and x <= high.
func (b binder) between(n *syntax.Between) (*Expr, error) {
	x, low, err := b.pair(n.X, n.Low, 0, comparandType)
	if err != nil {
		return nil, err
	}
	high, err := b.bind(n.High, decided(comparandType(x), 0))
	if err != nil {
		return nil, err
	}
	above, err := b.compare(&syntax.Binary{Op: ">=", X: n.X, Y: n.Low, At: n.At}, kernel.Ge, x, low)
	if err != nil {
		return nil, err
	}
	below, err := b.compare(&syntax.Binary{Op: "<=", X: n.X, Y: n.High, At: n.At}, kernel.Le, x, high)
	if err != nil {
		return nil, err
	}
	if above.size+below.size > maxSteps {
		return nil, sqlerr.At(n.At, sqlerr.NestedTooDeeply, "between is nested too deeply in its own left side")
	}
	return negatedIf(n.Not, n, compose(n, array.Bool, andOp, 0, above, below)), nil
}

func newCompareOp(op kernel.Op, t array.Type) compareOp {
	var run body
	switch {
	case t.Kind() == array.TextKind:
		run = compareTexts(op)
	case t.Kind() == array.FloatKind:
		run = compareNumbers(op, kernel.CompareFloatVectors, kernel.CompareFloats)
	case t == array.Uint64:
		run = compareUnsigned(op)
	case t == array.DatetimeTZ:
		run = compareBy(op, func(x, y int64) int { return cmp.Compare(instantOf(x), instantOf(y)) })
	case t == intervalType:
		run = compareBy(op, orderIntervals)
	default:
		run = compareNumbers(op, kernel.CompareIntVectors, kernel.CompareInts)
	}
	return compareOp{callOp: callOp{body: run}, op: op}
}

func compareNumbers[T kernel.Number](op kernel.Op,
	ofVectors func([]int64, []T, kernel.Op, []T), withConstant func([]int64, []T, kernel.Op, T),
) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		x, y := valuesOf[T](args[0]), valuesOf[T](args[1])
		switch {
		case args[1].Const:
			withConstant(out.Ints, x, op, y[0])
		case args[0].Const:
			withConstant(out.Ints, y, op.Flip(), x[0])
		default:
			ofVectors(out.Ints, x, op, y)
		}
		return nil
	}
}

// compareUnsigned compares two uint64s, such as a count and a constant.
func compareUnsigned(op kernel.Op) body {
	small := compareNumbers(op, kernel.CompareIntVectors, kernel.CompareInts)
	large := compareBy(op, func(x, y int64) int { return cmp.Compare(uint64(x), uint64(y)) })
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		if allFit(args[0], array.Int64) && allFit(args[1], array.Int64) {
			return small(out, args)
		}
		return large(out, args)
	}
}

// compareBy compares through a function that returns -1, 0 or 1.
func compareBy[T scalar](op kernel.Op, order func(x, y T) int) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		x, y, xMask, yMask := valuesOf[T](args[0]), valuesOf[T](args[1]), indexMask(args[0]), indexMask(args[1])
		for i := range out.Ints {
			out.Ints[i] = int64(order(x[i&xMask], y[i&yMask]))
		}
		kernel.CompareInts(out.Ints, out.Ints, op, 0)
		return nil
	}
}

func compareTexts(op kernel.Op) body {
	if op != kernel.Eq && op != kernel.Ne {
		return compareBy(op, strings.Compare)
	}
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		x, y, xMask, yMask := args[0].Texts, args[1].Texts, indexMask(args[0]), indexMask(args[1])
		for i := range out.Ints {
			out.Ints[i] = truth((x[i&xMask] == y[i&yMask]) == (op == kernel.Eq))
		}
		return nil
	}
}
