// Package expr binds scalar expressions to columns and evaluates them a batch at a time.
//
// [Bind] resolves names, checks types, inserts conversions and folds constants. The [Expr] it
// returns never changes, so workers share it; each worker makes its own [Evaluator], which
// owns all the memory of an evaluation.
//
// Every step of an evaluation makes one vector with a value for each cell it was asked about,
// or one constant. A step that may fail is asked only about the cells that reach it, so
// iif(n = 0, 0, 1/n) never divides by zero.
//
// Within pg(...) the same syntax has PostgreSQL's meaning, which postgres.go explains.
//
// Operators have a file each. Functions are in the func_ files, each with its signatures and help.
package expr

import (
	"time"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/dates"
	"arrayd/internal/formats/pgtext"
)

// Column is what a name stands for.
type Column struct {
	// Index is the column's place in the batches to be evaluated.
	Index    int
	Name     string
	Type     array.Type
	Nullable bool
	// Coordinate means that the values lie within ±[array.MaxCoordinate].
	Coordinate bool
	Labels     *array.Labels
	// LabelArray names the array that the labels come from.
	LabelArray string
	// Coords, if set, has the values that the column's positions stand for, from Low on.
	Coords *array.Coords
	Low    int64
}

// Scope is where an expression stands.
type Scope interface {
	// Column resolves a name, or says why it cannot.
	Column(*syntax.Name) (Column, error)
	Environment
}

// Environment is what all the expressions of a statement share.
type Environment interface {
	// Param returns a parameter's value. One with no type yet takes want, which is 0 if nothing
	// decides. While the statement is only being described, known is false and value has just its Type.
	Param(p *syntax.Param, want array.Type) (value array.Value, known bool, err error)
	// Notice tells the client that a valid expression is probably not what was meant.
	Notice(text string)
	// HasLabel reports whether the cells that the expression is about have the label with a number,
	// among the labels of an array. If that cannot be told, known is false.
	HasLabel(labelArray string, number int64) (has, known bool)
	// Array returns a stored array's schema and the extent of its data, nil if it has none.
	Array(name string) (schema array.Schema, low, high []int64, err error)
	// Now returns the time at which the statement began.
	Now() time.Time
	// TimeZone returns the zone in which ::timestamptz reads text that has no offset.
	TimeZone() pgtext.Zone
	// Impure hears of each call of a function whose value depends on more than its arguments, and may
	// refuse it. A volatile function differs from cell to cell; any other is the same throughout a statement.
	Impure(call *syntax.Call, volatile bool) error
	// IsOperator reports whether a call of this name gives an array.
	IsOperator(name string) bool
	// Ask binds a query that stands within an expression, and returns its answer if that is known by now.
	Ask(query syntax.Node, question Question) (Answer, error)
	// Catalogue returns PostgreSQL's catalogue for a call of the named function of it, and may refuse as Impure does.
	Catalogue(at int, function string) (*pgcatalog.Catalogue, error)
}

// Expr is a bound expression.
type Expr struct {
	typ    array.Type
	op     operation
	args   []*Expr
	traits traits
	// size counts the steps of an evaluation. An argument used twice counts twice.
	size int
	// labels is set on a labelled column, and on nothing computed from it.
	labels     *array.Labels
	labelArray string
	// standsFor is set on a value of a type that only PostgreSQL has.
	standsFor postgresType
	// coordinate is set on a column that is a dimension.
	coordinate bool
	// coords is set on the values of a dimension, and on nothing computed from them.
	coords *array.Coords
	// calendar is set on strings that are the times of a climate model.
	calendar dates.Calendar
	// source gives the text, and the place that errors point at.
	source syntax.Node
}

// operation is how an expression is computed from its args.
type operation interface {
	eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error)
}

// traits are the properties that an expression has if any part of it does.
type traits uint8

const (
	nullable traits = 1 << iota
	readsColumns
	random
	pending    // it needs a parameter or a query whose value is not known
	fallible   // it may fail, or is too dear to compute for cells that do not need it
	checked    // it is cheap and seldom fails, as PostgreSQL's a + b does: see [Evaluator.spares]
	readsTable // it looks up a dimension's positions, as in its coords
)

// untyped is the type of null and of missing(n) until their context gives them one.
const untyped array.Type = 255

// nowhere is the offset of what no user wrote.
const nowhere = -1

func (e *Expr) has(t traits) bool { return e.traits&t != 0 }

// Type returns the type of e's values.
func (e *Expr) Type() array.Type { return e.typ }

// Nullable reports whether e mentions anything that may be null.
func (e *Expr) Nullable() bool { return e.has(nullable) }

// Deterministic reports whether e gives a cell the same value every time.
func (e *Expr) Deterministic() bool { return !e.has(random) }

// Constant returns e's value, if it has the same known value for every cell.
func (e *Expr) Constant() (array.Value, bool) {
	if c, ok := e.op.(*constantOp); ok {
		return c.vector.Value(0), true
	}
	return array.Value{}, false
}

// ColumnIndex returns the column that e is, if it is nothing more than a column.
func (e *Expr) ColumnIndex() (int, bool) {
	index, ok := e.op.(columnOp)
	return int(index), ok
}

// Columns calls mark with each column that e reads, perhaps more than once.
func (e *Expr) Columns(mark func(index int)) {
	if index, ok := e.ColumnIndex(); ok {
		mark(index)
	}
	for _, arg := range e.args {
		arg.Columns(mark)
	}
}

// Remap returns e as it reads from batches in which its column i is column to(i).
func (e *Expr) Remap(to func(index int) int) *Expr {
	if !e.has(readsColumns) {
		return e
	}
	moved := *e
	if index, ok := e.ColumnIndex(); ok {
		moved.op = columnOp(to(index))
	}
	moved.args = make([]*Expr, len(e.args))
	for i, arg := range e.args {
		moved.args[i] = arg.Remap(to)
	}
	return &moved
}

// String returns e as it was written.
func (e *Expr) String() string { return e.source.String() }

// Syntax returns what e was bound from.
func (e *Expr) Syntax() syntax.Node { return e.source }

// ColumnRef returns the expression that is just a column.
func ColumnRef(c Column) *Expr { return columnRef(c, &syntax.Name{Name: c.Name, At: nowhere}) }

func columnRef(c Column, source syntax.Node) *Expr {
	e := &Expr{typ: c.Type, op: columnOp(c.Index), traits: readsColumns, size: 1, labels: c.Labels, labelArray: c.LabelArray, source: source}
	e.coordinate = c.Coordinate
	if c.Coords != nil {
		return coordsAt(e, c.Coords, c.Low)
	}
	if c.Nullable {
		e.traits |= nullable
	}
	return e
}

type columnOp int

func (c columnOp) eval(ev *Evaluator, _ *Expr, in cells) (*chunk.Vector, error) {
	return ev.gather(&in.batch.Cols[c], in), nil
}

// gather returns the values of some cells, from a vector that has one for each cell of the batch.
func (ev *Evaluator) gather(column *chunk.Vector, in cells) *chunk.Vector {
	if in.picked == nil || column.Const {
		return column
	}
	out := ev.vectors.take()
	out.Gather(column, in.picked)
	return out
}

type constantOp struct{ vector chunk.Vector }

func (c *constantOp) eval(*Evaluator, *Expr, cells) (*chunk.Vector, error) { return &c.vector, nil }

func constant(value array.Value, source syntax.Node) *Expr {
	if value.Type == 0 {
		value.Type = untyped
	}
	op := &constantOp{}
	op.vector.SetConst(value)
	e := &Expr{typ: value.Type, op: op, size: 1, source: source}
	if value.Null != 0 {
		e.traits = nullable
	}
	return e
}

// neverNull returns e, which is known to give no null whatever its arguments give.
func neverNull(e *Expr) *Expr {
	copied := *e
	copied.traits &^= nullable
	return &copied
}

// mayBeNull returns e as nullable, whatever its arguments are.
func mayBeNull(e *Expr) *Expr {
	copied := *e
	copied.traits |= nullable
	return &copied
}

func boolConstant(source syntax.Node, value bool) *Expr {
	return constant(array.Value{Type: array.Bool, Int: truth(value)}, source)
}

func nullOf(source syntax.Node, t array.Type) *Expr {
	return constant(array.Value{Type: t, Null: 1}, source)
}

// compose returns op applied to args, computed at once if they are all constants.
func compose(source syntax.Node, t array.Type, op operation, own traits, args ...*Expr) *Expr {
	e := &Expr{typ: t, op: op, args: args, traits: own, size: 1, source: source}
	allConstant := true
	for _, arg := range args {
		e.traits |= arg.traits
		e.size += arg.size
		_, isConstant := arg.op.(*constantOp)
		allConstant = allConstant && isConstant
	}
	// A short statement must not be able to fill memory with long constants.
	const longestFolded = 1 << 10
	if allConstant {
		if folded := e.folded(); folded != e && len(folded.op.(*constantOp).vector.Value(0).Text) <= longestFolded {
			return folded
		}
	}
	return e
}

// folded returns e as a constant if it is one. A failure is left for run time, which may never come to it.
func (e *Expr) folded() *Expr {
	if e.has(readsColumns | random | pending) {
		return e
	}
	value, err := e.Value()
	if err != nil {
		return e
	}
	c := constant(value, e.source)
	c.traits |= e.traits & nullable
	return c
}

// Value evaluates an expression that reads no column.
func (e *Expr) Value() (array.Value, error) {
	v, err := e.NewEvaluator().Eval(&chunk.Batch{Len: 1})
	if err != nil {
		return array.Value{}, err
	}
	return v.Value(0), nil
}
