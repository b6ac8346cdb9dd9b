package expr

import (
	"math"
	"strconv"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

// These are PostgreSQL's functions of numbers. An argument outside the domain is an error, where SciDB's give NaN.

func init() {
	const double = array.Double
	total := func(f func(float64) float64) overload {
		return overload{params: takes(double), result: double, body: map1(f)}
	}
	withPlaces := func(round func(float64) float64) overload {
		return overload{params: takes(double, array.Int64), result: double, body: map2(func(f float64, places int64) float64 { return toPlaces(f, places, round) })}
	}
	powers := overload{params: takes(double, double), result: double, traits: fallible, body: try(func(args []*chunk.Vector, i int) (float64, error) {
		return power(args[0].Float(i), args[1].Float(i))
	})}
	register(function{
		name: "trunc", overloads: []overload{total(math.Trunc), withPlaces(math.Trunc)},
		help:    "A number without its fraction, or with only so many decimal places.",
		example: "trunc(-2.78, 1)", result: "-2.7",
	}, function{
		name: "ceiling", overloads: []overload{total(math.Ceil)},
		help:    "The same as ceil, but as a double.",
		example: "ceiling(2.1)", result: "3",
	}, function{
		name: "sign", overloads: []overload{total(func(f float64) float64 { return float64(truth(f > 0) - truth(f < 0)) })},
		help:    "-1, 0 or 1, as a number is negative, zero or positive.",
		example: "sign(-2.5)", result: "-1",
	}, function{
		name: "power", overloads: []overload{powers},
		help:    "A number to a power. Unlike pow, it fails if the result is undefined or too large.",
		example: "power(2, 10)", result: "1024",
	}, function{
		name: "ln", overloads: []overload{logarithm(math.Log)},
		help:    "The natural logarithm. Unlike log, it fails unless the number is positive.",
		example: "ln(1)", result: "0",
	}, function{
		name: "cbrt", overloads: []overload{total(math.Cbrt)},
		help:    "The cube root.",
		example: "cbrt(27)", result: "3",
	}, function{
		name: "pi", overloads: []overload{{result: double, body: func(out *chunk.Vector, _ []*chunk.Vector) error {
			kernel.Fill(out.Floats, math.Pi)
			return nil
		}}},
		help:    "The number π.",
		example: "pi()", result: "3.141592653589793",
	}, function{
		name: "degrees", overloads: []overload{total(func(f float64) float64 { return f / (math.Pi / 180) })},
		help:    "An angle in radians as degrees.",
		example: "degrees(pi())", result: "180",
	}, function{
		name: "radians", overloads: []overload{total(func(f float64) float64 { return f * (math.Pi / 180) })},
		help:    "An angle in degrees as radians.",
		example: "radians(180)", result: "3.141592653589793",
	}, function{
		name: "atan2", overloads: []overload{{params: takes(double, double), result: double, body: map2(math.Atan2)}},
		help:    "The angle in radians of the point with the given y and x.",
		example: "atan2(0, 1)", result: "0",
	})

	var magnitudes []overload
	for _, t := range []array.Type{array.Int16, array.Int32, array.Int64} {
		magnitudes = append(magnitudes, overload{params: takes(t), result: t, traits: fallible, body: refusingLeast(map1(func(n int64) int64 { return max(n, -n) }))})
	}
	registerPostgres("abs", append([]overload{total(math.Abs), {params: takes(array.Float), result: array.Float, body: map1(math.Abs)}}, magnitudes...)...)
	registerPostgres("floor", total(math.Floor))
	registerPostgres("ceil", total(math.Ceil))
	registerPostgres("round", withPlaces(math.Round), overload{params: takes(double), result: double, prepare: func(_ binder, args []*Expr) (body, error) {
		return map1(args[0].rounding()), nil
	}})
	registerPostgres("pow", powers)
	registerPostgres("log10", logarithm(log10))
	registerPostgres("log", logarithm(log10), overload{params: takes(double, double), result: double, traits: fallible, body: try(logarithmToBase)})
	registerPostgres("sqrt", partial(math.Sqrt, func(x, _ float64) bool { return x < 0 }, sqlerr.BadPower, "%v has no square root"))
	registerPostgres("exp", partial(math.Exp, func(x, y float64) bool { return isFinite(x) && (y == 0 || !isFinite(y)) }, sqlerr.OutOfRange, "exp(%v) is out of range for double"))
	for name, f := range map[string]func(float64) float64{"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos} {
		registerPostgres(name, partial(f, func(x, y float64) bool { return math.IsNaN(y) && !math.IsNaN(x) }, sqlerr.OutOfRange, "%v is out of range for "+name))
	}
	registerPostgres("atan", total(math.Atan))
	postgresFunctions["random"] = function{name: "random", signature: "double random()", varies: true, bind: func(_ binder, call *syntax.Call, _ array.Type) (*Expr, error) {
		return compose(call, double, randomOp{}, random), nil
	}}
}

// partial returns a function of a double that fails for some arguments, which isRefused tells by them and their results.
func partial(f func(float64) float64, isRefused func(x, y float64) bool, code, format string) overload {
	return overload{params: takes(array.Double), result: array.Double, traits: fallible, body: func(out *chunk.Vector, args []*chunk.Vector) error {
		for i, x := range args[0].Floats {
			y := f(x)
			if (y == 0 || !isFinite(y)) && isRefused(x, y) && !out.IsNull(i) {
				return sqlerr.New(code, format, x)
			}
			out.Floats[i] = y
		}
		return nil
	}}
}

func logarithm(f func(float64) float64) overload {
	return partial(f, func(x, _ float64) bool { return x <= 0 }, sqlerr.BadLogarithm, "%v has no logarithm")
}

func logarithmToBase(args []*chunk.Vector, i int) (float64, error) {
	base, x := args[0].Float(i), args[1].Float(i)
	switch {
	case base <= 0 || x <= 0:
		return 0, sqlerr.New(sqlerr.BadLogarithm, "%v has no logarithm", min(base, x))
	case base == 1:
		return 0, errDivisionByZero()
	}
	result := math.Log(x) / math.Log(base)
	if nearest := math.Round(result); math.Pow(base, nearest) == x {
		return nearest, nil
	}
	return result, nil
}

func power(x, y float64) (float64, error) {
	result := math.Pow(x, y)
	switch {
	case x == 0 && y < 0, x < 0 && isFinite(y) && y != math.Floor(y):
		return 0, sqlerr.New(sqlerr.BadPower, "%v to the power %v is undefined", x, y)
	case isFinite(x) && isFinite(y) && (!isFinite(result) || result == 0 && x != 0):
		return 0, sqlerr.New(sqlerr.OutOfRange, "%v to the power %v is out of range for double", x, y)
	}
	return result, nil
}

// toPlaces rounds f to so many decimal places as if it were the decimal that it is shown as.
// So 1.005 rounds to 1.01, though the nearest double is a little less than 1.005.
func toPlaces(f float64, places int64, round func(float64) float64) float64 {
	const mostPlaces, doubtful = 308, 1e-14
	scale := math.Pow10(int(min(max(places, -max(places, -mostPlaces)), mostPlaces)))
	scaled := f * scale
	if places < 0 {
		scaled = f / scale
	}
	if !isFinite(scaled) || math.Abs(scaled) >= 1<<52 {
		return f // it has no digits that far down
	}
	rounded := round(scaled)
	if math.Abs(scaled) < 1/doubtful && round(scaled*(1+doubtful)) != rounded {
		rounded = round(toDigits(scaled, digitsOf[array.Double]))
	}
	switch {
	case rounded == 0:
		return 0 // a decimal has no -0
	case places < 0:
		return rounded * scale
	}
	return rounded / scale
}

// toDigits rounds f to so many significant digits.
func toDigits(f float64, digits int) float64 {
	var buffer [32]byte
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], f, 'e', digits-1, 64)), 64) // it was just written
	return rounded
}
