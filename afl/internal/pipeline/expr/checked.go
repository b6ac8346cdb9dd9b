package expr

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

// This file is PostgreSQL's arithmetic, in which an overflow is an error. It computes a batch with AFL's
// own loops, and then a quick pass shows that all is well. Only if that leaves a doubt are cells checked one by one.

// checkedArithmetic binds one of + - * / % by PostgreSQL's rules.
func (b binder) checkedArithmetic(source syntax.Node, op string, x, y *Expr) (*Expr, error) {
	x, y = shown(x), shown(y)
	x, y = b.coerce(x, y.typ), b.coerce(y, x.typ)
	t, ok := commonType(x.typ, y.typ)
	if t = decided(t, array.Int32); !ok || !t.IsNumeric() {
		return nil, errOperands(source, op, x, y)
	}
	if t.IsInteger() {
		run, own := checkedIntegers(op), checked
		switch divisor, _ := y.Constant(); {
		case isDivision(op) && divisor.Int > 0, (op == "+" || op == "-") && t == array.Int64 && x.hasBitToSpare() && y.hasBitToSpare():
			run, own = integerArithmetic[op], 0
		case isDivision(op):
			own = fallible
		}
		return compose(source, t, callOp{body: run}, own, convert(x, t), convert(y, t)), nil
	}
	e := compose(source, t, callOp{body: checkedReals(op)}, checked, convert(x, t), convert(y, t)).inheriting(x, y)
	if exact, ok := exactDecimal(op, x, y); ok && e.standsFor == numericType {
		return constant(array.Value{Type: t, Float: exact}, source).standingFor(numericType), nil
	}
	return e, nil
}

// hasBitToSpare reports whether e, an integer, is known to be so small that adding another such cannot overflow an int64.
func (e *Expr) hasBitToSpare() bool {
	value, isConstant := e.Constant()
	return e.coordinate || e.typ != array.Int64 || isConstant && allWithin([]int64{value.Int}, 63)
}

// exactDecimal computes with two constants as the decimals that they were written as, so that 0.06 + 0.01 is 0.07.
func exactDecimal(op string, x, y *Expr) (float64, bool) {
	var operands [2]big.Rat
	for i, e := range []*Expr{x, y} {
		value, isConstant := convert(e, array.Double).Constant()
		if !isConstant || value.Null != 0 {
			return 0, false
		}
		if _, finite := operands[i].SetString(strconv.FormatFloat(value.Float, 'e', -1, 64)); !finite {
			return 0, false
		}
	}
	calculate := map[string]func(z, x, y *big.Rat) *big.Rat{"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul, "/": (*big.Rat).Quo}[op]
	if calculate == nil || op == "/" && operands[1].Sign() == 0 {
		return 0, false
	}
	result, _ := calculate(new(big.Rat), &operands[0], &operands[1]).Float64()
	return result, !math.IsInf(result, 0)
}

func checkedIntegers(op string) body {
	wrapping, exactly := integerArithmetic[op], wholeArithmetic[op]
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		if err := wrapping(out, args); err != nil || surelyFits(op, out, args[0], args[1]) {
			return err
		}
		for i := range out.Ints {
			if out.IsNull(i) {
				continue
			}
			if result, exact := exactly(wholeAt(args[0], i), wholeAt(args[1], i)); !exact || !result.fits(out.Type) {
				return errOverflow(args[0].Value(i).String()+" "+op+" "+args[1].Value(i).String(), out.Type)
			}
		}
		return nil
	}
}

func errOverflow(text string, t array.Type) error {
	return sqlerr.New(sqlerr.OutOfRange, "%s is out of range for %s", text, t)
}

// surelyFits reports whether out, which is x op y in 64 bits, has certainly not overflowed its type.
func surelyFits(op string, out, x, y *chunk.Vector) bool {
	switch {
	case op == "%" || op == "/" && y.Const && y.Ints[0] != -1:
		return true
	case out.Type != array.Int64:
		return allWithin(out.Ints, bitsOf[out.Type])
	case op == "*" && y.Const:
		return allWithin(x.Ints, 64-bits.Len64(wholeAt(y, 0).magnitude))
	case op == "*" && allWithin(x.Ints, 32) && allWithin(y.Ints, 32):
		return true
	case op == "*":
		return magnitudeBits(x.Ints)+magnitudeBits(y.Ints) < 64
	}
	return allWithin(x.Ints, 63) && (op == "/" || allWithin(y.Ints, 63))
}

// allWithin reports whether a signed integer of so many bits holds every value.
func allWithin(values []int64, width int) bool {
	return width > 0 && kernel.CountInts(values, -1<<(width-1), 1<<(width-1)-1) == len(values)
}

func magnitudeBits(values []int64) int {
	least, greatest := kernel.MinMaxInts(values)
	return bits.Len64(max(wholeOf(array.Int64, least).magnitude, wholeOf(array.Int64, greatest).magnitude))
}

func checkedReals(op string) body {
	usual := fitted(realArithmetic[op])
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		if err := usual(out, args); err != nil || isFinite(kernel.SumFloats(out.Floats)) {
			return err
		}
		for i, result := range out.Floats {
			if isFinite(result) || out.IsNull(i) {
				continue
			}
			switch x, y := args[0].Float(i), args[1].Float(i); {
			case isDivision(op) && y == 0 && !math.IsNaN(x):
				return errDivisionByZero()
			case isFinite(x) && isFinite(y):
				return errOverflow(args[0].Value(i).String()+" "+op+" "+args[1].Value(i).String(), out.Type)
			}
		}
		return nil
	}
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// refusingLeast guards a body that negates integers against the one that has no opposite.
func refusingLeast(run body) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		if least := int64(-1) << (bitsOf[out.Type] - 1); kernel.CountInts(args[0].Ints, least, least) > 0 {
			return errOverflow("-("+strconv.FormatInt(least, 10)+")", out.Type)
		}
		return run(out, args)
	}
}
