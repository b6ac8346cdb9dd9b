package expr

import (
	"math"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// castTarget is what follows :: in a cast.
type castTarget struct {
	// name is without the modifiers, which are the numbers in numeric(10,2).
	name      string
	modifiers []int64
	typ       array.Type
}

func targetOf(n *syntax.Cast, text string) (castTarget, error) {
	before, rest, _ := strings.Cut(text, "(")
	numbers, after, _ := strings.Cut(rest, ")")
	target := castTarget{name: before + after, typ: intervalType}
	for number := range strings.FieldsFuncSeq(numbers, func(r rune) bool { return r == ',' }) {
		modifier, err := strconv.ParseInt(strings.TrimSpace(number), 10, 32)
		if err != nil {
			return target, sqlerr.At(n.At, sqlerr.BadArgument, "the type %.60s has a modifier that is out of range", text)
		}
		target.modifiers = append(target.modifiers, modifier)
	}
	if strings.HasSuffix(text, "[]") {
		return target, errListAsValue(n)
	}
	if target.name != "interval" {
		var ok bool
		if target.typ, ok = pgtext.TypeByName(target.name); !ok {
			return target, sqlerr.At(n.At, sqlerr.NoSuchObject, "there is no PostgreSQL type %s", text).
				WithHint("After :: comes PostgreSQL's name, such as int8 or float8. With AFL's names, write int64(x).")
		}
	}
	return target, nil
}

func (t castTarget) isNumeric() bool { return t.name == "numeric" || t.name == "decimal" }

// cast binds x::type, where a string constant is PostgreSQL's text for the type.
func (b binder) cast(n *syntax.Cast) (*Expr, error) {
	to, err := targetOf(n, n.Type)
	if err != nil {
		return nil, err
	}
	x, err := b.castOperand(n.X, to.typ, to.typ)
	if err != nil {
		return nil, err
	}
	switch {
	case b.postgres || to.typ == intervalType || x.typ == intervalType:
		x, err = b.postgresCast(n, x, to)
	case x.typ == array.String && to.typ != array.String && (isLiteral(n.X) || isParam(n.X)):
		x = b.parsed(n, x, to.typ)
	default:
		x, err = convertCall(n, x, to.typ)
	}
	if err != nil {
		return nil, err
	}
	return modified(n, x, to)
}

// castOperand binds what is to be cast to a type. A numeric is held as a double, which would round a large integer.
// So x::numeric::int8, which is how SQL's sum(x)::int8 arrives here, skips the numeric if x is an integer.
// Want is the type for a parameter.
func (b binder) castOperand(node syntax.Node, to, want array.Type) (*Expr, error) {
	inner, isCast := node.(*syntax.Cast)
	if !b.postgres || !to.IsInteger() || !isCast {
		return b.bind(node, want)
	}
	between := castTarget{name: inner.Type, typ: array.Double}
	if !between.isNumeric() {
		return b.bind(node, want)
	}
	x, err := b.castOperand(inner.X, to, between.typ)
	if err != nil || x.typ.IsInteger() && x.labels == nil {
		return x, err
	}
	return b.postgresCast(inner, x, between)
}

// parsed reads PostgreSQL's text for a type.
func (b binder) parsed(source syntax.Node, text *Expr, to array.Type) *Expr {
	if to == intervalType {
		return compose(source, to, callOp{body: parseIntervals}, fallible, text)
	}
	zone := b.TimeZone()
	parse := func(out *chunk.Vector, args []*chunk.Vector) error {
		for i, text := range args[0].Texts {
			if out.IsNull(i) {
				continue
			}
			value, err := zone.Parse(to, text)
			switch {
			case err != nil:
				return err
			case to.Kind() == array.IntKind:
				out.Ints[i] = value.Int
			case to.Kind() == array.FloatKind:
				out.Floats[i] = value.Float
			default:
				out.Texts[i] = value.Text
			}
		}
		return nil
	}
	return compose(source, to, callOp{body: parse}, fallible, text)
}

func (b binder) postgresCast(n *syntax.Cast, x *Expr, target castTarget) (*Expr, error) {
	if x.typ != array.Uint64 {
		x = shown(x)
	}
	switch from, to := x.typ, target.typ; {
	case from == untyped || from == to:
		x = convert(x, to)
	case to == array.String:
		x = b.asText(x)
	case from == array.String:
		x = b.parsed(n, x, to)
	case from.IsInteger() && to.IsInteger():
		if !HoldsAll(to, from) {
			return compose(n, to, callOp{body: narrowIntegers}, fallible, x), nil
		}
		x = convert(x, to)
	case isReal(from) && to.IsInteger():
		x = compose(n, to, callOp{body: roundToIntegers(x.rounding())}, fallible, x)
	case from == array.Double && to == array.Float:
		x = compose(n, to, callOp{body: narrowReals}, fallible, x)
	case from == array.Float && target.isNumeric():
		x = compose(n, to, callOp{body: map1(func(f float64) float64 { return toDigits(f, digitsOf[from]) })}, 0, x)
	case from.IsNumeric() && isReal(to), from.IsInteger() && to == array.Bool:
		x = convert(x, to)
	case from == array.Bool && to.IsInteger():
		x = compose(n, to, callOp{body: map1(func(truth int64) int64 { return truth })}, 0, x)
	case isTime(from) && isTime(to):
		x = b.convertTime(x, to)
	default:
		return nil, sqlerr.At(n.At, sqlerr.CannotCast, "there is no cast from %s to %s", typeName(from), target.name)
	}
	x = plain(n, x)
	switch {
	case target.isNumeric():
		return x.standingFor(numericType), nil
	case target.name == "date":
		return compose(n, x.typ, callOp{body: map1(startOfDay)}, 0, x).standingFor(dateType), nil
	case len(target.modifiers) == 0 && (target.name == "char" || target.name == "character"):
		return compose(n, x.typ, callOp{body: map1(func(s string) string { return leftPart(s, 1) })}, 0, x), nil
	}
	return x, nil
}

// modified applies the modifiers of a type to a value of it.
func modified(n *syntax.Cast, x *Expr, to castTarget) (*Expr, error) {
	switch count := len(to.modifiers); {
	case count == 0, count == 1 && isTime(to.typ): // times have no fractions to round
		return x, nil
	case count == 1 && (to.name == "varchar" || to.name == "character varying"):
		return compose(n, x.typ, callOp{body: map1(func(s string) string { return leftPart(s, to.modifiers[0]) })}, 0, x), nil
	case count <= 2 && to.isNumeric():
		precision, scale := to.modifiers[0], append(to.modifiers, 0)[1]
		limit := math.Pow10(int(precision - scale))
		return compose(n, x.typ, callOp{body: try(func(args []*chunk.Vector, i int) (float64, error) {
			rounded := toPlaces(args[0].Float(i), scale, math.Round)
			if math.Abs(rounded) >= limit {
				return 0, sqlerr.New(sqlerr.OutOfRange, "%s is out of range for %s", args[0].Value(i), n.Type)
			}
			return rounded, nil
		})}, fallible, x).standingFor(numericType), nil
	}
	return nil, sqlerr.At(n.At, sqlerr.Unsupported, "the type %s is not supported; only numeric, varchar and timestamp take modifiers", n.Type)
}

// rounding returns how PostgreSQL rounds e to an integer.
func (e *Expr) rounding() func(float64) float64 {
	if e.standsFor == numericType {
		return math.Round
	}
	return math.RoundToEven
}

func narrowIntegers(out *chunk.Vector, args []*chunk.Vector) error {
	x := args[0]
	copy(out.Ints, x.Ints)
	if allFit(x, out.Type) {
		return nil
	}
	for i := range out.Ints {
		if !wholeAt(x, i).fits(out.Type) {
			return errOverflow(x.Value(i).String(), out.Type)
		}
	}
	return nil
}

func roundToIntegers(round func(float64) float64) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		limit := math.Ldexp(1, bitsOf[out.Type]-1)
		for i, f := range args[0].Floats {
			rounded := round(f)
			if rounded < -limit || rounded >= limit || math.IsNaN(rounded) {
				return errOverflow(args[0].Value(i).String(), out.Type)
			}
			out.Ints[i] = int64(rounded)
		}
		return nil
	}
}

func narrowReals(out *chunk.Vector, args []*chunk.Vector) error {
	for i, f := range args[0].Floats {
		narrow := float64(float32(f))
		if isFinite(f) && !isFinite(narrow) || f != 0 && narrow == 0 {
			return errOverflow(args[0].Value(i).String(), out.Type)
		}
		out.Floats[i] = narrow
	}
	return nil
}

// asText returns x::text, as PostgreSQL has it.
func (b binder) asText(x *Expr) *Expr {
	if x.typ == array.Bool {
		return compose(x.source, array.String, callOp{body: map1(func(truth int64) string { return strconv.FormatBool(truth != 0) })}, 0, x)
	}
	return b.written(x)
}

// written returns the text that PostgreSQL writes for x in a result.
func (b binder) written(x *Expr) *Expr {
	write := pgtext.Append
	switch {
	case x.labels != nil || isImplicit(x.typ, array.String):
		return convert(x, array.String)
	case x.typ == intervalType:
		write = func(dst []byte, v *chunk.Vector, i int) []byte { return unpackInterval(v.Int(i)).append(dst) }
	case x.typ == array.DatetimeTZ:
		return compose(x.source, array.String, callOp{body: b.onCalendar(x.typ, writeZonedTimes)}, fallible, x)
	case x.standsFor == dateType:
		write = func(dst []byte, v *chunk.Vector, i int) []byte {
			return append(dst, strings.Replace(string(pgtext.Append(nil, v, i)), " 00:00:00", "", 1)...)
		}
	case x.standsFor == numericType:
		write = func(dst []byte, v *chunk.Vector, i int) []byte {
			if f := v.Float(i); isFinite(f) {
				return strconv.AppendFloat(dst, f, 'f', -1, 64)
			}
			return pgtext.Append(dst, v, i)
		}
	}
	run := buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) { return write(dst, args[0], i), nil })
	return compose(x.source, array.String, callOp{body: run}, fallible, x)
}
