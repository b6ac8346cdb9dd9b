package expr

import (
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
)

// timeArithmetic binds PostgreSQL's operators on times, dates and intervals.
func (b binder) timeArithmetic(source syntax.Node, op string, x, y *Expr) (*Expr, error) {
	if op == "+" && isTime(y.typ) || op == "*" && y.typ == intervalType {
		x, y = y, x
	}
	switch isText := y.typ == array.String && (b.isUnknown(y) || isParam(y.source)); {
	case op == "*" || op == "/":
		y = b.coerce(y, array.Double)
	case isText && (op == "+" || x.typ == intervalType):
		y = b.parsed(y.source, y, intervalType)
	case y.typ == untyped:
		y = convert(y, intervalType)
	default:
		x, y = b.coerce(x, y.typ), b.coerce(y, x.typ)
	}
	sign, isSum := int64(1), op == "+" || op == "-"
	if op == "-" {
		sign = -1
	}
	result := func(t array.Type, f func(args []*chunk.Vector, i int) (int64, error), args ...*Expr) *Expr {
		return compose(source, t, callOp{body: try(f)}, fallible, args...)
	}
	switch {
	case isSum && isTime(x.typ) && y.typ == intervalType:
		return compose(source, x.typ, callOp{body: b.onCalendar(x.typ, addingIntervals(sign))}, fallible, x, y), nil
	case isSum && x.typ == intervalType && y.typ == intervalType:
		return result(intervalType, func(args []*chunk.Vector, i int) (int64, error) {
			return unpackInterval(args[0].Int(i)).plus(unpackInterval(args[1].Int(i)), sign).pack()
		}, x, y), nil
	case isSum && x.standsFor == dateType && y.typ.IsInteger():
		return result(x.typ, func(args []*chunk.Vector, i int) (int64, error) {
			return calendar{}.atClock(args[0].Int(i) + sign*args[1].Int(i)*daySeconds)
		}, x, convertExactly(y, array.Int32)).standingFor(dateType), nil
	case op == "-" && x.standsFor == dateType && (y.standsFor == dateType || isLiteral(y.source) && y.typ == x.typ):
		return compose(source, array.Int32, callOp{body: map2(func(x, y int64) int64 { return (x - startOfDay(y)) / daySeconds })}, 0, x, y), nil
	case op == "-" && isTime(x.typ) && isTime(y.typ):
		c := calendar{zoned: x.typ == array.DatetimeTZ || y.typ == array.DatetimeTZ}
		if c.zoned {
			x, y = b.convertTime(x, array.DatetimeTZ), b.convertTime(y, array.DatetimeTZ)
		}
		return result(intervalType, func(args []*chunk.Vector, i int) (int64, error) {
			seconds := c.instant(args[0].Int(i)) - c.instant(args[1].Int(i))
			return interval{days: seconds / daySeconds, seconds: seconds % daySeconds}.pack()
		}, x, y), nil
	case (op == "*" || op == "/") && x.typ == intervalType && isImplicit(comparandType(y), array.Double):
		return result(intervalType, scalingIntervals(op == "/"), x, convert(y, array.Double)), nil
	}
	return nil, errOperands(source, op, x, y)
}

func isLiteral(n syntax.Node) bool {
	_, ok := n.(*syntax.Literal)
	return ok
}

// addingIntervals moves the clocks by the months and days, and then lets the seconds pass.
func addingIntervals(sign int64) func(calendar) body {
	return func(c calendar) body {
		return try(func(args []*chunk.Vector, i int) (t int64, err error) {
			t = args[0].Int(i)
			v := interval{}.plus(unpackInterval(args[1].Int(i)), sign)
			if v.months != 0 || v.days != 0 {
				if t, err = c.atClock(addMonths(c.clock(t), v.months) + v.days*daySeconds); err != nil {
					return 0, err
				}
			}
			return c.atInstant(c.instant(t) + v.seconds)
		})
	}
}

func scalingIntervals(divides bool) func(args []*chunk.Vector, i int) (int64, error) {
	return func(args []*chunk.Vector, i int) (int64, error) {
		v, factor := unpackInterval(args[0].Int(i)), args[1].Float(i)
		if divides {
			if factor == 0 {
				return 0, errDivisionByZero()
			}
			factor = 1 / factor
		}
		scaled, err := spilled(float64(v.months)*factor, float64(v.days)*factor, float64(v.seconds)*factor)
		if err != nil {
			return 0, err
		}
		return scaled.pack()
	}
}
