package bind

import (
	"math"

	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/coords"
	"arrayd/internal/dates"
	"arrayd/internal/progression"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// bindCoords gives a dimension the coords that a schema declares for it, and the high bound that they call for.
func (c *Call) bindCoords(decl *syntax.CoordsDecl, dim *array.Dimension) error {
	calendar, err := dates.Named(decl.Calendar)
	if err != nil {
		return err
	}
	values := &array.Coords{Calendar: string(calendar)}
	if decl.Listed {
		err = c.listCoords(decl, dim.Name, values)
	} else {
		err = c.copyCoords(&syntax.Name{Name: decl.Source, At: decl.At}, dim.Name, values)
	}
	if err == nil && !c.Describing() {
		err = coords.Check(dim.Name, values)
	}
	high := dim.Low + int64(values.Len()) - 1
	switch {
	case err != nil:
		return err
	case dim.Labels != "":
		return sqlerr.At(decl.At, sqlerr.BadArgument, "%s cannot have both labels and coords", dim.Name)
	case high >= array.MaxCoordinate || dim.High != array.MaxCoordinate && dim.High != high && !c.Describing():
		return sqlerr.At(decl.At, sqlerr.BadArgument, "%s runs from %d to %d, but has %d coords", dim.Name, dim.Low, dim.High, values.Len()).
			WithHint("Leave the bounds out, or make the high one *.")
	}
	dim.Coords, dim.High = values, high
	return nil
}

// listCoords fills in values from the list that a schema has.
func (c *Call) listCoords(decl *syntax.CoordsDecl, dimension string, values *array.Coords) error {
	values.Type, _ = array.ParseType(decl.Source)
	if values.Type == 0 {
		return sqlerr.At(decl.At, sqlerr.NoSuchObject, "there is no type %s", decl.Source)
	}
	if err := coords.Check(dimension, values); err != nil {
		return err
	}
	for _, item := range decl.Items {
		first, err := c.listedValue(item.First, values)
		if err != nil {
			return err
		}
		run := []array.Value{first}
		if item.Last != nil {
			if run, err = c.listedRun(item, first, dimension, values); err != nil {
				return err
			}
		}
		for _, value := range run {
			if values.Type == array.Float {
				value.Float = float64(float32(value.Float))
			}
			coords.Append(values, value)
		}
		if values.Len() > coords.Max {
			return coords.ErrTooMany(dimension)
		}
	}
	return nil
}

// listedValue evaluates one value of a list, which must fit the coords' type. A real stays a double.
func (c *Call) listedValue(n syntax.Node, like *array.Coords) (array.Value, error) {
	if like.Type.IsInteger() {
		value, err := c.Required(n, array.Int64)
		if narrowed, _ := expr.ConvertValue(value, like.Type, true); err == nil && narrowed.Int != value.Int {
			err = c.Errorf(n, sqlerr.OutOfRange, "%s is out of range for %s", value, like.Type)
		}
		return value, err
	}
	if like.Type != array.Datetime {
		return c.Required(n, array.Double)
	}
	e, err := c.ConstantExpr(n, like.ShownType())
	if err != nil {
		return array.Value{}, err
	}
	value, err := c.coordsValue(n, e, like)
	if err == nil && value.Null != 0 {
		err = c.Errorf(n, sqlerr.BadArgument, "coords cannot be null")
	}
	return value, err
}

// listedRun returns the values of "first to last by step". The last is among them only if the steps meet it.
func (c *Call) listedRun(item syntax.CoordsItem, first array.Value, dimension string, like *array.Coords) (run []array.Value, err error) {
	last, err := c.listedValue(item.Last, like)
	if err != nil {
		return nil, err
	}
	stepType := array.Int64
	if like.Type.Kind() == array.FloatKind {
		stepType = array.Double
	}
	step, err := c.Required(item.Step, stepType)
	if err != nil || c.Describing() {
		return []array.Value{first}, err
	}
	steps := (coords.Real(last) - coords.Real(first)) / coords.Real(step)
	switch {
	case coords.Real(step) == 0 || math.IsNaN(steps) || steps < 0:
		return nil, c.Errorf(item.Step, sqlerr.BadArgument, "steps of %s do not lead from %s to %s", step, item.First, item.Last)
	case steps >= coords.Max:
		return nil, coords.ErrTooMany(dimension)
	case like.Type.Kind() == array.IntKind:
		// The distance may be too great for an int64, but not for a uint64.
		distance, stride := uint64(max(last.Int, first.Int)-min(last.Int, first.Int)), uint64(max(step.Int, -step.Int))
		for i := range int64(min(distance/stride, coords.Max)) + 1 {
			run = append(run, array.Value{Int: first.Int + i*step.Int})
		}
		return run, nil
	}
	const rounding = 0.01 // of a step, by which a last value that was printed as a float may fall short
	for _, value := range progression.Reals(first.Float, step.Float, int(steps+rounding)+1) {
		run = append(run, array.Value{Float: value})
	}
	return run, nil
}

// copyCoords fills in values from the first attribute of a stored array.
func (c *Call) copyCoords(name *syntax.Name, dimension string, values *array.Coords) error {
	table, err := c.Table(name)
	if err != nil {
		return err
	}
	c.tree.Consults = append(c.tree.Consults, referenceTo(name, false))
	cells, err := table.At(0)
	if err != nil {
		return err
	}
	source := table.Schema.Attrs[0]
	values.Type = source.Type
	if values.Calendar != "" {
		values.Type = array.Datetime
	}
	switch {
	case len(table.Schema.Dims) != 1 || source.Type != values.ShownType() || !coords.CanHold(values.Type):
		return c.Errorf(name, sqlerr.TypeMismatch, "%s cannot give %s its coords: those come from an array with one dimension, "+
			"whose first attribute is a number, a datetime or, for a calendar, a string", name, dimension)
	case cells.Count() > coords.Max:
		return coords.ErrTooMany(dimension)
	}
	scan := cells.Scan(store.ScanOptions{Columns: plan.ShapeOf(table.Schema).Set(0, 1), RowMajor: true, Threads: 1, Context: c.Context})
	read := scan.NewReader()
	for part := 0; part < scan.Parts && err == nil; part++ {
		err = read(part, func(b *chunk.Batch) error {
			for i := range b.Len {
				if at := table.Schema.Dims[0].Low + int64(values.Len()); b.Cols[0].Int(i) != at || b.Cols[1].IsNull(i) {
					return c.Errorf(name, sqlerr.BadArgument, "%s cannot give %s its coords: it has no value at %d", name, dimension, at)
				}
				held, err := coords.Hold(values, b.Cols[1].Value(i))
				if err != nil {
					return err
				}
				coords.Append(values, held)
			}
			return nil
		})
	}
	return err
}

// CoordsRange evaluates an argument that is to be compared with some coords, in the form of [coords.Held].
// Both ends are its value, which may be null, unless it is a whole month or year.
func (c *Call) CoordsRange(n syntax.Node, like *array.Coords) (least, greatest array.Value, err error) {
	e, err := c.ConstantExpr(n, like.ShownType())
	if err != nil {
		return least, greatest, err
	}
	if first, last, ok := e.PeriodOf(like); ok {
		return array.Value{Type: like.Type, Int: first}, array.Value{Type: like.Type, Int: last}, nil
	}
	value, err := c.coordsValue(n, e, like)
	return value, value, err
}

// coordsValue evaluates the expression of an argument as one value of some coords, or null.
func (c *Call) coordsValue(n syntax.Node, e *expr.Expr, like *array.Coords) (array.Value, error) {
	t := like.ShownType()
	switch given := e.Type(); {
	case like.Type == array.Datetime && (given == array.String || given == array.Datetime):
		e, _ = expr.Convert(e, t, true) // each of the two converts to the other
	case like.Type.IsInteger() && given.IsInteger():
		t = array.Int64
	case like.Type.IsInteger():
		t = array.Double
	}
	value, err := c.valueOf(n, e, t)
	if _, isKnown := e.Constant(); err != nil || value.Null != 0 || !isKnown && c.Describing() {
		return value, err
	}
	if math.IsNaN(value.Float) {
		return value, c.Errorf(n, sqlerr.BadArgument, "coords cannot be compared with NaN")
	}
	return coords.Hold(like, value)
}

// checkCoords refuses a result whose dimensions no longer have one of their coords for each position.
func (c *Call) checkCoords(shape plan.Shape) error {
	for i, column := range shape.Columns {
		if column.Coords != nil && (i >= shape.Rank || column.Length() != int64(column.Coords.Len())) {
			return c.Errorf(c.Syntax, sqlerr.Unsupported, "the coords of %s do not fit the result", column.Name).WithHint("drop_coords leaves an array only its positions.")
		}
	}
	return nil
}
