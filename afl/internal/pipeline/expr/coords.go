package expr

import (
	"slices"
	"sync"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/coords"
	"arrayd/internal/dates"
	"arrayd/internal/sqlerr"
)

// Batches hold a dimension's positions. If it has coords, its name in an expression looks each position's value up.
// An expression of one such dimension has few enough values to compute them all while binding. That is how any
// test of it, even month(time) = 1, becomes ranges of positions by which a scan skips blocks.

// bindPosition binds position(dimension).
func bindPosition(b binder, call *syntax.Call, _ array.Type) (*Expr, error) {
	e, err := b.bind(call.Args[0], 0)
	if err != nil {
		return nil, err
	}
	if e.coords != nil {
		e = e.args[0]
	}
	if _, isColumn := e.ColumnIndex(); !isColumn || !e.coordinate {
		return nil, sqlerr.At(call.At, sqlerr.TypeMismatch, "position needs a dimension; got %.60s", call.Args[0])
	}
	return plain(call, e), nil
}

// tableOp gives the entry of a table that its argument, a position, chooses.
type tableOp struct {
	callOp
	// low is the position of the first of so many entries.
	low     int64
	entries int
}

// Lookup returns the expression that gives entry p - low of a table for each position p.
func Lookup(source syntax.Node, position *Expr, low int64, table []int64) *Expr {
	return lookup(source, position, low, len(table), array.Int64, func() *chunk.Vector { return &chunk.Vector{Ints: table} })
}

func lookup(source syntax.Node, position *Expr, low int64, entries int, t array.Type, table func() *chunk.Vector) *Expr {
	return compose(source, t, tableOp{low: low, entries: entries, callOp: callOp{body: func(out *chunk.Vector, args []*chunk.Vector) error {
		values, positions := table(), args[0].Ints
		pick(out.Ints, values.Ints, positions, low)
		pick(out.Floats, values.Floats, positions, low)
		pick(out.Texts, values.Texts, positions, low)
		return nil
	}}}, readsTable, position)
}

func pick[T scalar](dst, table []T, positions []int64, low int64) {
	for i := range dst {
		dst[i] = table[positions[i]-low]
	}
}

// coordsAt returns the values that a dimension has at its positions.
func coordsAt(position *Expr, c *array.Coords, low int64) *Expr {
	position.coordinate = true
	e := lookup(position.source, position, low, c.Len(), c.ShownType(), sync.OnceValue(func() *chunk.Vector { return coords.Shown(c) }))
	e.coords, e.calendar = c, dates.Calendar(c.Calendar)
	return e
}

// PositionOf returns the position at which a dimension, which must have coords, has each of e's values.
func PositionOf(e *Expr, dim array.Dimension) (*Expr, error) {
	c := dim.Coords
	if shown := c.ShownType(); e.typ != shown && (!e.typ.IsNumeric() || !shown.IsNumeric() || e.typ == array.Uint64) {
		return nil, sqlerr.At(e.source.Pos(), sqlerr.TypeMismatch, "the coords of %s are of type %s, but %.60s is %s", dim.Name, coords.Describe(c), e, typeName(e.typ))
	}
	if c.Type == array.Float {
		e = convert(e, array.Float)
	}
	return compose(e.source, array.Int64, callOp{body: try(func(args []*chunk.Vector, i int) (int64, error) {
		held, err := coords.Hold(c, args[0].Value(i))
		index, found := coords.Search(c, held)
		if err == nil && !found {
			err = sqlerr.New(sqlerr.OutOfBounds, "%s has no coordinate %s", dim.Name, args[0].Value(i))
		}
		return dim.Low + int64(index), err
	})}, fallible, e), nil
}

// SoleColumn returns the column that e reads, if it reads just one and depends on nothing else.
func (e *Expr) SoleColumn() (column int, ok bool) {
	column, ok = -1, !e.has(random|pending)
	e.Columns(func(index int) {
		ok = ok && (column < 0 || column == index)
		column = index
	})
	return column, ok && column >= 0
}

// Tabulate returns e's value at each of n positions from low on. Those are of e's [Expr.SoleColumn], a dimension.
func (e *Expr) Tabulate(column int, low int64, n int) (*chunk.Vector, error) {
	table, evaluator := &chunk.Vector{Type: e.typ}, e.NewEvaluator()
	positions := chunk.Batch{Cols: make([]chunk.Vector, column+1)}
	for from := 0; from < n; from += chunk.BatchSize {
		positions.Len = min(chunk.BatchSize, n-from)
		positions.Cols[column].Reset(array.Int64, positions.Len)
		kernel.Iota(positions.Cols[column].Ints, low+int64(from))
		values, err := evaluator.Eval(&positions)
		if err != nil {
			return nil, err
		}
		table.Append(values, 0, positions.Len)
	}
	return table, nil
}

// LooksUp returns the dimension that e reads, if it reads just one, and that through its coords or a [Lookup].
func (e *Expr) LooksUp() (column int, ok bool) {
	if !e.has(readsTable) {
		return 0, false
	}
	return e.SoleColumn()
}

// PositionsWhere turns a condition on e's values into one on the positions of the dimension that it [Expr.LooksUp].
func (e *Expr) PositionsWhere(c where.Condition) (where.Condition, bool) {
	column, ok := e.LooksUp()
	if !ok {
		return c, false
	}
	table := e.firstTable()
	values, err := e.Tabulate(column, table.low, table.entries)
	if err != nil { // which is left for run time, when no cell may be at the position that fails
		return c, false
	}
	return where.Positions(column, table.low, table.entries, func(i int) bool { return c.Holds(values, i) }), true
}

func (e *Expr) firstTable() tableOp {
	if table, ok := e.op.(tableOp); ok {
		return table
	}
	return e.args[slices.IndexFunc(e.args, func(arg *Expr) bool { return arg.has(readsTable) })].firstTable()
}

// IsCoords reports whether e is just the values of a dimension.
func (e *Expr) IsCoords() bool { return e.coords != nil }

// Calendar returns the calendar of which e's strings are times, or "" if they are not such.
func (e *Expr) Calendar() string { return string(e.calendar) }

// RisesWithTime reports whether e cuts rising coords down to the start of their month or the like,
// so that later positions can only add later values.
func (e *Expr) RisesWithTime() bool {
	call, isCall := e.source.(*syntax.Call)
	if !isCall || call.Name != "time_floor" && call.Name != "date_trunc" {
		return false
	}
	return slices.ContainsFunc(e.args, func(arg *Expr) bool { return arg.coords != nil && coords.Direction(arg.coords) > 0 })
}

// besideCoords returns what other means when it is compared with x. Beside coords a string is a time, and a
// decimal is the nearest float, as which results show them.
func (b binder) besideCoords(x, other *Expr) (*Expr, error) {
	switch {
	case x.calendar != dates.Gregorian && other.calendar == dates.Gregorian && (other.typ == array.String || other.typ == array.Datetime):
		return inCalendar(x.calendar, convert(other, array.String))
	case x.coords == nil || other.has(readsColumns):
	case x.typ == array.Datetime && other.typ == array.String:
		return checkedNow(convert(other, array.Datetime))
	case x.typ == array.Float && other.typ == array.Double && !b.postgres:
		return convert(other, array.Float), nil
	}
	return other, nil
}

// PeriodOf returns the first and the last second of a month or a year, if e is a constant
// such as '2008-01' and the coords, which may be nil, are times.
func (e *Expr) PeriodOf(c *array.Coords) (first, last int64, ok bool) {
	if c == nil || c.Type != array.Datetime || e.typ != array.String {
		return 0, 0, false
	}
	text, _ := e.Constant()
	return dates.Calendar(c.Calendar).Period(text.Text)
}

// comparePeriod compares a dimension's times with a whole month or year: a time is before it, equal to it if within it, or after it.
func comparePeriod(source syntax.Node, op kernel.Op, times *Expr, first, last int64) *Expr {
	with := func(op kernel.Op, seconds int64) *Expr {
		end := coords.Like(times.coords)
		coords.Append(end, array.Value{Int: seconds})
		return comparison(source, op, times, constant(end.Value(0), source))
	}
	switch op {
	case kernel.Lt, kernel.Ge:
		return with(op, first)
	case kernel.Gt, kernel.Le:
		return with(op, last)
	default:
		return negatedIf(op == kernel.Ne, source, compose(source, array.Bool, andOp, 0, with(kernel.Ge, first), with(kernel.Le, last)))
	}
}

// checkedNow returns the error of a constant that cannot be computed, and does not leave it for the first cell.
func checkedNow(e *Expr) (*Expr, error) {
	if e.has(readsColumns | random | pending) {
		return e, nil
	}
	_, err := e.Value()
	return e, err
}
