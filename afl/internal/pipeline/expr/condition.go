package expr

import (
	"maps"
	"math"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
)

// Condition returns the condition on one column that holds exactly where e is true, if there is one.
func (e *Expr) Condition() (where.Condition, bool) {
	if e.typ == array.Bool {
		if c, ok := e.PositionsWhere(where.Between(0, 1, 1)); ok {
			return c, true
		}
	}
	switch op := e.op.(type) {
	case columnOp:
		return where.Condition{Column: int(op), Type: array.Bool, Ints: ranges{{Low: 1, High: 1}}}, e.typ == array.Bool
	case compareOp:
		if k, ok := e.args[0].Constant(); ok {
			return comparisonCondition(e.args[1], op.op.Flip(), k, op.nanLast)
		}
		if k, ok := e.args[1].Constant(); ok {
			return comparisonCondition(e.args[0], op.op, k, op.nanLast)
		}
	case notOp:
		// Only among integers is every value that is not null either in a set or in its complement.
		if c, ok := e.args[0].Condition(); ok && c.Type.Kind() == array.IntKind {
			c.Ints = complement(c.Ints)
			return c, true
		}
	case logicOp:
		return op.condition(e.args)
	case lookupOp:
		c := *op.set
		column, isColumn := e.args[0].ColumnIndex()
		c.Column = column
		return c, isColumn && c.Type != array.Uint64
	}
	return where.Condition{}, false
}

func (l logicOp) condition(terms []*Expr) (where.Condition, bool) {
	parts := make([]where.Condition, len(terms))
	for i, term := range terms {
		var ok bool
		if parts[i], ok = term.Condition(); !ok || parts[i].Column != parts[0].Column {
			return where.Condition{}, false
		}
	}
	if l == andOp {
		return intersection(parts), true
	}
	return union(parts)
}

// Implied returns conditions that hold wherever e is true, though e need not be true wherever they hold.
func (e *Expr) Implied() []where.Condition {
	if c, ok := e.Condition(); ok {
		return []where.Condition{c}
	}
	if _, ok := e.op.(isTrueOp); ok {
		return e.args[0].Implied()
	}
	op, ok := e.op.(logicOp)
	if !ok {
		return nil
	}
	byColumn := map[int][]where.Condition{}
	for _, term := range e.args {
		for _, c := range term.Implied() {
			byColumn[c.Column] = append(byColumn[c.Column], c)
		}
	}
	var implied []where.Condition
	for _, column := range slices.Sorted(maps.Keys(byColumn)) {
		parts := byColumn[column]
		if op == andOp {
			implied = append(implied, intersection(parts))
		} else if c, ok := union(parts); ok && len(parts) == len(e.args) {
			implied = append(implied, c)
		}
	}
	return implied
}

// comparisonCondition returns x op k as a condition, if x is a column or a column widened.
func comparisonCondition(x *Expr, op kernel.Op, k array.Value, nanLast bool) (where.Condition, bool) {
	if _, converted := x.op.(convertOp); converted {
		from := x.args[0]
		if isWidening(from.typ, x.typ) && x.typ != array.Uint64 || from.typ.IsInteger() && x.typ == array.Double {
			x = from
		}
	}
	column, ok := x.ColumnIndex()
	c := where.Condition{Column: column, Type: x.typ}
	if !ok || k.Null != 0 || x.typ == array.Uint64 || x.typ == array.DatetimeTZ {
		return c, false
	}
	switch {
	case x.typ.Kind() == array.TextKind:
		c.Texts = []string{k.Text}
		return c, op == kernel.Eq
	case x.typ.Kind() == array.FloatKind:
		c.Floats, ok = realsWhere(op, k.Float)
		c.NaN = nanLast && (op == kernel.Gt || op == kernel.Ge)
		return c, ok
	case k.Type == array.Double:
		// Past 2^53 several integers convert to one double.
		c.Ints = integersWhere(op, truncate(math.Floor(k.Float)), truncate(math.Ceil(k.Float)))
		return c, math.Abs(k.Float) < 1<<53
	}
	c.Ints = integersWhere(op, k.Int, k.Int)
	return c, true
}

// integersWhere returns the integers x for which x op k, given k rounded down and up.
func integersWhere(op kernel.Op, floor, ceiling int64) ranges {
	switch op {
	case kernel.Ge:
		return ranges{{Low: ceiling, High: math.MaxInt64}}
	case kernel.Le:
		return ranges{{Low: math.MinInt64, High: floor}}
	case kernel.Lt:
		return complement(integersWhere(kernel.Ge, floor, ceiling))
	case kernel.Gt:
		return complement(integersWhere(kernel.Le, floor, ceiling))
	case kernel.Ne:
		return complement(integersWhere(kernel.Eq, floor, ceiling))
	}
	if floor != ceiling {
		return nil
	}
	return ranges{{Low: floor, High: floor}}
}

func realsWhere(op kernel.Op, k float64) (where.Range[float64], bool) {
	r := where.Range[float64]{Low: math.Inf(-1), High: math.Inf(1)}
	switch op {
	case kernel.Eq:
		r.Low, r.High = k, k
	case kernel.Ge:
		r.Low = k
	case kernel.Le:
		r.High = k
	case kernel.Gt:
		r.Low = math.Nextafter(k, r.High)
	case kernel.Lt:
		r.High = math.Nextafter(k, r.Low)
	}
	return r, op != kernel.Ne && !math.IsNaN(k) && !math.IsInf(k, 0)
}

// lookupOp tests whether a value is in a set.
type lookupOp struct {
	callOp
	set *where.Condition
}

// asLookup turns a long chain of or on one column into one search for each cell.
func asLookup(e *Expr) *Expr {
	const fewestTerms = 16
	// A set of positions says only where e is true, and so cannot tell null from false.
	if len(e.args) < fewestTerms || e.has(readsTable) && e.Nullable() {
		return e
	}
	set, ok := e.Condition()
	if !ok {
		return e
	}
	search := func(out *chunk.Vector, args []*chunk.Vector) error {
		for i := range out.Ints {
			out.Ints[i] = truth(set.Holds(args[0], i))
		}
		return nil
	}
	column := columnRef(Column{Index: set.Column, Type: set.Type, Nullable: e.Nullable()}, e.source)
	return compose(e.source, array.Bool, lookupOp{callOp{body: resettingCodes(search)}, &set}, 0, column)
}
