package general

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/coords"
	"arrayd/internal/sqlerr"
)

// dimensionFunction is an argument such as month(time) as month, with its value at each position of the dimension.
type dimensionFunction struct {
	name      string
	expr      *expr.Expr
	dimension int
	low       int64
	// values is in the form of [coords.Held]. They may repeat, and come in any order.
	values *array.Coords
}

// bindDimensionFunction binds expression [as name]. A call without a name goes by its function's.
func bindDimensionFunction(c *bind.Call, shape plan.Shape, arg syntax.Node) (f dimensionFunction, err error) {
	x, name := unaliased(arg)
	switch x := x.(type) {
	case *syntax.Call:
		name = cmp.Or(name, x.Name)
	case *syntax.Name:
		name = cmp.Or(name, x.Name)
	}
	if name == "" {
		return f, c.Misuse(arg, "%s needs a name, as in %[1]s as key", bind.Excerpt(arg))
	}
	if f.expr, err = c.Expr(shape, x, 0); err != nil {
		return f, err
	}
	read := shape.Set()
	f.expr.Columns(read.Add)
	if columns := read.List(); len(columns) != 1 || columns[0] >= shape.Rank || !f.expr.Deterministic() {
		return f, c.Errorf(arg, sqlerr.TypeMismatch, "expected a function of one dimension; got %s", bind.Excerpt(x)).
			WithHint("grouped_aggregate and equi_join take any key.")
	}
	f.name, f.dimension = name, read.List()[0]
	return f, f.tabulate(c, shape.Columns[f.dimension])
}

func (f *dimensionFunction) tabulate(c *bind.Call, dim plan.Column) error {
	at := f.expr.Syntax()
	f.low, f.values = dim.Low, &array.Coords{Type: f.expr.Type(), Calendar: f.expr.Calendar()}
	switch t := f.values.Type; {
	case f.values.Calendar != "":
		f.values.Type = array.Datetime
	case t == array.Bool:
		f.values.Type = array.Int64
	case !coords.CanHold(t):
		return c.Errorf(at, sqlerr.TypeMismatch, "%s is a %s, which cannot be a dimension", bind.Excerpt(at), t)
	}
	if uint64(dim.High-dim.Low+1) > coords.Max {
		return c.Errorf(at, sqlerr.OverLimit, "a function of %s needs it to have coords, or bounds with at most %d positions", dim.Name, coords.Max).
			WithHint("scan(A, true) shrinks the bounds to the data, and grouped_aggregate takes any key.")
	}
	if _, isKnown := f.expr.SoleColumn(); !isKnown { // it waits for a parameter or a query
		return nil
	}
	table, err := f.expr.Tabulate(f.dimension, dim.Low, int(dim.Length()))
	if err != nil {
		return err
	}
	for i := range int(dim.Length()) {
		if table.IsNull(i) {
			return c.Errorf(at, sqlerr.NullNotAllowed, "%s is null at position %d of %s", bind.Excerpt(at), dim.Low+int64(i), dim.Name)
		}
		held, err := coords.Hold(f.values, table.Value(i))
		if err != nil {
			return err
		}
		coords.Append(f.values, held)
	}
	return nil
}

// asDimension returns the dimension that has the function's values, and the position there for each of the source's.
// Integers are positions themselves, which an append to the source cannot change. Any other values become coords.
func (f dimensionFunction) asDimension() (dim plan.Column, positions []int64, err error) {
	dim = plan.Dimension(f.name, 0, -1)
	if f.values.Type.IsInteger() {
		if f.values.Len() > 0 {
			dim.Low, dim.High = slices.Min(f.values.Ints), slices.Max(f.values.Ints)
		}
		if dim.Low < -array.MaxCoordinate || dim.High > array.MaxCoordinate {
			return dim, nil, sqlerr.New(sqlerr.OutOfBounds, "%s runs from %d to %d, which no dimension can", f.name, dim.Low, dim.High)
		}
		return dim, f.values.Ints, nil
	}
	distinct := coords.Like(f.values)
	distinct.Ints = slices.Compact(slices.Sorted(slices.Values(f.values.Ints)))
	distinct.Floats = slices.Compact(slices.Sorted(slices.Values(f.values.Floats)))
	for i := range f.values.Len() {
		index, _ := coords.Search(distinct, coords.Held(f.values, i))
		positions = append(positions, int64(index))
	}
	return dim.WithCoords(distinct), positions, coords.Check(f.name, distinct)
}

// lookUp adds to the cells a column that has, for each position of the function's dimension, its entry in a table.
func (f dimensionFunction) lookUp(cells *bind.Extension, table []int64) int {
	position := expr.ColumnRef(expr.Column{Index: f.dimension, Name: cells.Shape().Columns[f.dimension].Name, Type: array.Int64})
	return cells.ColumnOf(expr.Lookup(f.expr.Syntax(), position, f.low, table))
}
