package expr

import (
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

// AFL follows SciDB, and so C: integers wrap round, 1/0.0 is inf, and NaN equals nothing. Within pg(...)
// the same syntax is bound by PostgreSQL's rules instead, which is how SQL gets PostgreSQL's answers without
// knowing any types. The rules only choose other steps, so both kinds of expression run on one evaluator.

func init() {
	register(function{
		name: "pg", signature: "any pg(any)", arity: 1, bind: bindPostgres,
		help: "An expression by PostgreSQL's rules, as SQL has it. Overflow and division by zero are errors, casts round, NaN is the greatest " +
			"number, a labelled column is text, and a string constant takes the type of the other operand. abs, ceil, exp, floor, length, " +
			"log, now, pow, random, round, sqrt and substr are PostgreSQL's.",
		example: "pg(2.5::int4 + '1')", result: "4",
	})
}

func bindPostgres(b binder, call *syntax.Call, want array.Type) (*Expr, error) {
	b.postgres = true
	if want == array.Bool {
		e, err := b.predicate(call.Args[0])
		if err != nil {
			return nil, err
		}
		return enclosed(call, e), nil
	}
	e, err := b.bind(call.Args[0], want)
	if err != nil {
		return nil, err
	}
	return enclosed(call, b.coerce(e, want)), nil
}

// enclosed returns e as the result of a call of pg. Each of its conjuncts is put in a call of its own,
// so that the conjunct's syntax keeps its meaning if it is bound again alone.
func enclosed(call *syntax.Call, e *Expr) *Expr {
	copied := *e
	copied.source = call
	if e.is(andOp) {
		copied.args = slices.Clone(e.args)
		for i, term := range e.args {
			copied.args[i] = enclosed(&syntax.Call{Name: call.Name, Args: []syntax.Node{term.source}, At: term.source.Pos()}, term)
		}
	}
	return &copied
}

// postgresType is a type of PostgreSQL's that AFL lacks, and holds as another. It lasts only within an expression.
type postgresType uint8

const (
	// numericType is held as a double. It rounds halves away from zero, where a double rounds them to even.
	numericType postgresType = iota + 1
	// dateType is held as a datetime at midnight. Its arithmetic counts days.
	dateType
)

// standingFor returns e as a value of one of PostgreSQL's types.
func (e *Expr) standingFor(t postgresType) *Expr {
	copied := *e
	copied.standsFor = t
	return &copied
}

// inheriting returns e as a numeric if it is a double that is computed from numerics and from no other
// reals, or as a date if it is a datetime that is computed from dates and from no other times.
func (e *Expr) inheriting(operands ...*Expr) *Expr {
	t, isAkin := numericType, isReal
	if e.typ == array.Datetime {
		t, isAkin = dateType, isTime
	} else if e.typ != array.Double {
		return e
	}
	isSuch := func(x *Expr) bool { return x.standsFor == t }
	isOther := func(x *Expr) bool { return isAkin(x.typ) && !isSuch(x) }
	if !slices.ContainsFunc(operands, isSuch) || slices.ContainsFunc(operands, isOther) {
		return e
	}
	return e.standingFor(t)
}

func (b binder) literal(n *syntax.Literal) *Expr {
	value := n.Value
	switch {
	case !b.postgres:
	case value.Type == array.Int64 && value.Int == int64(int32(value.Int)):
		value.Type = array.Int32
	case value.Type == array.Double:
		return constant(value, n).standingFor(numericType)
	}
	return constant(value, n)
}

// isUnknown reports whether e is a string constant whose type PostgreSQL would take from its context.
func (b binder) isUnknown(e *Expr) bool {
	return b.postgres && isLiteral(e.source) && e.typ == array.String
}

// coerce reads e as a value of type t, if its type is unknown.
func (b binder) coerce(e *Expr, t array.Type) *Expr {
	if !b.isUnknown(e) || decided(t, array.String) == array.String {
		return e
	}
	return b.parsed(e.source, e, shownType(t))
}

// shownType returns the type that clients of PostgreSQL are shown for t, except that a uint64 stays one.
func shownType(t array.Type) array.Type {
	switch t {
	case array.Char:
		return array.String
	case array.Int8, array.Uint8:
		return array.Int16
	case array.Uint16:
		return array.Int32
	case array.Uint32:
		return array.Int64
	}
	return t
}

// shown returns e as clients see it, and so as SQL must take it. A uint64 is taken for an int64.
func shown(e *Expr) *Expr {
	switch {
	case e.labels != nil:
		return convert(e, array.String)
	case e.typ == array.Uint64:
		return convertExactly(e, array.Int64)
	}
	return convert(e, shownType(e.typ))
}

// comparands gives two operands the types in which PostgreSQL would compare them.
func (b binder) comparands(op kernel.Op, x, y *Expr) (*Expr, *Expr) {
	// Equality can go by the coordinates, and so be tested by the scan.
	byCoordinate := !isOrdering(op) && (x.labels == y.labels || x.typ == array.String || y.typ == array.String)
	if x.labels != nil && !byCoordinate {
		x = shown(x)
	}
	if y.labels != nil && !byCoordinate {
		y = shown(y)
	}
	if !isTime(x.typ) || !isTime(y.typ) || x.typ == y.typ {
		return x, y
	}
	if b.TimeZone().Name() == "" { // In UTC it comes to the same, and a column of datetimes can be tested by the scan.
		return b.convertTime(x, array.Datetime), b.convertTime(y, array.Datetime)
	}
	return b.convertTime(x, array.DatetimeTZ), b.convertTime(y, array.DatetimeTZ)
}

// withNaNLast corrects a comparison of reals for PostgreSQL's order, in which NaN equals itself and is above all else.
func (c compareOp) withNaNLast() compareOp {
	usual, exact := c.body, compareBy(c.op, orderNaNLast)
	c.nanLast = true
	c.body = func(out *chunk.Vector, args []*chunk.Vector) error {
		// Adding is the quickest way to look for a NaN.
		if math.IsNaN(kernel.SumFloats(args[0].Floats) + kernel.SumFloats(args[1].Floats)) {
			return exact(out, args)
		}
		return usual(out, args)
	}
	return c
}

func orderNaNLast(x, y float64) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	}
	return int(truth(math.IsNaN(x)) - truth(math.IsNaN(y)))
}

func errNotBool(e *Expr) error {
	return sqlerr.At(e.source.Pos(), sqlerr.TypeMismatch, "expected a condition, but %.60s is %s", e, typeName(e.typ))
}
