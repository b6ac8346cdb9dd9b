package expr

import (
	"math"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
)

func init() {
	register(
		realFunction("sin", math.Sin, "The sine of an angle in radians.", "sin(0)", "0"),
		realFunction("cos", math.Cos, "The cosine of an angle in radians.", "cos(0)", "1"),
		realFunction("tan", math.Tan, "The tangent of an angle in radians.", "tan(0)", "0"),
		realFunction("asin", math.Asin, "The inverse sine, in radians.", "asin(0)", "0"),
		realFunction("acos", math.Acos, "The inverse cosine, in radians.", "acos(1)", "0"),
		realFunction("atan", math.Atan, "The inverse tangent, in radians.", "atan(0)", "0"),
		realFunction("sqrt", math.Sqrt, "The square root.", "sqrt(2.25)", "1.5"),
		realFunction("exp", math.Exp, "e to a power.", "exp(0)", "1"),
		realFunction("log", math.Log, "The natural logarithm.", "log(1)", "0"),
		realFunction("log2", log2, "The logarithm to base 2.", "log2(8)", "3"),
		realFunction("log10", log10, "The logarithm to base 10.", "log10(1000)", "3"),
	)
	register(function{
		name:      "pow",
		overloads: []overload{{params: takes(array.Double, array.Double), result: array.Double, body: map2(math.Pow)}},
		help:      "A number to a power.",
		example:   "pow(2, 10)", result: "1024",
	}, function{
		name: "abs",
		overloads: []overload{
			{params: takes(array.Double), result: array.Double, body: map1(math.Abs)},
			{params: takes(array.Int32), result: array.Int32, body: fitted(map1(func(n int64) int64 { return max(n, -n) }))},
		},
		help:    "A number without its sign. It is a double even for an int64.",
		example: "abs(-2.5)", result: "2.5",
	}, function{
		name: "mod", signature: "number mod(number, number)", arity: 2,
		bind: func(b binder, call *syntax.Call, want array.Type) (*Expr, error) {
			return b.arithmetic(call, "%", call.Args[0], call.Args[1], want)
		},
		help:    "a % b, for clients that treat % as a placeholder.",
		example: "mod(-7, 3)", result: "-1",
	}, function{
		name: "floor", overloads: rounding(math.Floor),
		help:    "The greatest integer that is not above a number.",
		example: "floor(-2.1)", result: "-3",
	}, function{
		name: "ceil", overloads: rounding(math.Ceil),
		help:    "The least integer that is not below a number.",
		example: "ceil(2.1)", result: "3",
	}, function{
		name: "round",
		overloads: append(rounding(math.Round),
			overload{params: takes(array.Double, array.Int64), result: array.Double, body: map2(roundToPlaces)}),
		help:    "The nearest integer, or the nearest number with so many decimal places. Halves go away from zero.",
		example: "round(3.14159, 2)", result: "3.14",
	}, function{
		name: "random", signature: "uint32 random()", varies: true,
		bind: func(_ binder, call *syntax.Call, _ array.Type) (*Expr, error) {
			return compose(call, array.Uint32, randomOp{}, random), nil
		},
		help:    "A random integer from 0 to 2147483647, new for each cell.",
		example: "random() % 6 + 1",
	})
}

func realFunction(name string, f func(float64) float64, help, example, result string) function {
	return function{name: name, help: help, example: example, result: result, overloads: []overload{
		{params: takes(array.Double), result: array.Double, body: map1(f)},
		{params: takes(array.Float), result: array.Float, body: fitted(map1(f))},
	}}
}

// log2 keeps its digits just above 1, where math.Log2 adds two terms that nearly cancel.
func log2(f float64) float64 {
	if 1 < f && f < 2 {
		return math.Log(f) / math.Ln2
	}
	return math.Log2(f)
}

// log10 is exact at the powers of ten, which math.Log10 is not: floor(log10(1000)) must be 3.
func log10(f float64) float64 {
	logarithm := math.Log10(f)
	if nearest := math.Round(logarithm); math.Abs(logarithm-nearest) < 1e-12 && math.Pow10(int(nearest)) == f {
		return nearest
	}
	return logarithm
}

func rounding(round func(float64) float64) []overload {
	return []overload{
		{params: takes(array.Double), result: array.Int64, body: map1(func(f float64) int64 { return truncate(round(f)) })},
		{params: takes(array.Int64), result: array.Int64, body: wholeToWhole}, // a double would lose digits
		{params: takes(array.Uint64), result: array.Int64, traits: fallible, body: copyIfFits},
	}
}

func roundToPlaces(f float64, places int64) float64 {
	const mostPlaces = 308
	scale := math.Pow10(int(min(max(places, -places, 0), mostPlaces)))
	if places < 0 {
		return math.Round(f/scale) * scale
	}
	if scaled := f * scale; math.Abs(scaled) < 1<<52 {
		return math.Round(scaled) / scale
	}
	return f // it has no digits that far down
}

type randomOp struct{}

func (randomOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	out := ev.vector(e.typ, in.len())
	for i := range out.Ints {
		out.Ints[i] = int64(ev.random.Uint64() >> 33)
	}
	for i := range out.Floats { // PostgreSQL's, from 0 up to 1
		out.Floats[i] = float64(ev.random.Uint64()>>11) / (1 << 53)
	}
	return out, nil
}
