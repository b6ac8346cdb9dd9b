package general

import (
	"cmp"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "cast(array, schema | (old, new), ...)",
		Help: "Renames columns and converts attributes. A schema of the array's shape does both by position; any other schema retypes the " +
			"columns that it names. The schema's coords and properties replace the array's. In a pair, old may be $0 for the first attribute " +
			"or $_0 for the first dimension.",
		Example: "cast(build(<v:int64>[i=0:2], i), <text:string>[n=0:*], (n, row))",
		Traits:  traits.PerCell(2),
		Bind:    bindCast,
	})
}

func bindCast(c *bind.Call) (plan.Node, error) {
	node, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	for _, arg := range c.Args[1:] {
		if pair, ok := arg.(*syntax.List); ok {
			node, err = castPair(c, node, pair)
		} else {
			node, err = castSchema(c, node, arg)
		}
		if err != nil {
			return nil, err
		}
	}
	return node, nil
}

func castPair(c *bind.Call, input plan.Node, pair *syntax.List) (plan.Node, error) {
	if len(pair.Items) != 2 {
		return nil, c.Misuse(pair, "expected (old, new); got %d names", len(pair.Items))
	}
	shape := input.Shape().Clone()
	column, err := castSubject(c, shape, pair.Items[0])
	if err != nil {
		return nil, err
	}
	name, err := c.Name(pair.Items[1])
	if err != nil {
		return nil, err
	}
	for i, other := range shape.Columns {
		if other.Name == name && i != column {
			return nil, c.Errorf(pair.Items[1], sqlerr.DuplicateName, "the name %s is already in use", name)
		}
	}
	shape.Columns[column] = shape.Columns[column].Renamed(name)
	return plan.Relabel(input, shape), nil
}

// castSubject finds the column that a pair renames: by name, or as $0 or $_0.
func castSubject(c *bind.Call, shape plan.Shape, n syntax.Node) (int, error) {
	switch n := n.(type) {
	case *syntax.Param:
		if attrs := len(shape.Attrs()); n.Number >= attrs {
			return 0, c.Errorf(n, sqlerr.NoSuchColumn, "there is no attribute %s: the last is $%d", n, attrs-1)
		}
		return shape.Rank + n.Number, nil
	case *syntax.Name:
		digits, positional := strings.CutPrefix(n.Name, "$_")
		if d, err := strconv.ParseUint(digits, 10, 16); positional && err == nil {
			if shape.Dataframe || int(d) >= shape.Rank {
				return 0, c.Errorf(n, sqlerr.NoSuchColumn, "there is no dimension %s", n)
			}
			return int(d), nil
		}
	}
	return c.Column(shape, n)
}

func castSchema(c *bind.Call, input plan.Node, arg syntax.Node) (plan.Node, error) {
	schema, err := c.Schema(arg)
	if err != nil {
		return nil, err
	}
	from, to := input.Shape(), plan.ShapeOf(schema)
	targets := castTargets(from, to)
	if len(targets) == 0 {
		return nil, c.Errorf(arg, sqlerr.NoSuchColumn, "the schema has neither the array's shape nor any of its columns' names")
	}
	result, sources := from.Clone(), plan.Span(0, len(from.Columns))
	result.Properties = cmp.Or(to.Properties, from.Properties)
	converted := plan.Apply{Input: input, Result: from.Clone()}
	for i, column := range from.Columns {
		target, ok := targets[i]
		if !ok {
			continue
		}
		if result.Columns[i], err = castColumn(c, arg, column, target); err != nil {
			return nil, err
		}
		if column.Type == target.Type {
			continue
		}
		conversion, err := castConversion(c, arg, i, column, target.Type)
		if err != nil {
			return nil, err
		}
		sources[i] = len(converted.Result.Columns)
		converted.Result.Columns = append(converted.Result.Columns, result.Columns[i])
		converted.Exprs = append(converted.Exprs, conversion)
	}
	if len(converted.Exprs) > 0 {
		input = converted
	}
	return plan.Select(input, result, sources), nil
}

// castTargets says what some columns of from are to become. A dimension stays one, and so does an attribute.
func castTargets(from, to plan.Shape) map[int]plan.Column {
	targets := map[int]plan.Column{}
	sameShape := from.Rank == to.Rank && len(from.Columns) == len(to.Columns) && from.Dataframe == to.Dataframe
	byName := map[string]int{}
	for i, column := range to.Columns {
		byName[column.Name] = i
	}
	for i, column := range from.Columns {
		match, found := byName[column.Name]
		if sameShape {
			match, found = i, true
		}
		if isDim := i < from.Rank; found && isDim == (match < to.Rank) && (!isDim || !from.Dataframe) {
			targets[i] = to.Columns[match]
		}
	}
	return targets
}

// castColumn returns column with what a cast takes from its target.
func castColumn(c *bind.Call, at syntax.Node, column, target plan.Column) (plan.Column, error) {
	target.Coords = cmp.Or(target.Coords, column.Coords)
	if target.Coords != nil {
		target.Low = column.Low
		target = target.WithCoords(target.Coords)
	}
	switch {
	case target.High < column.High && !c.Describing():
		return column, c.Errorf(at, sqlerr.BadArgument, "the high bound of %s may grow, but not shrink to %d", column.Name, target.High).
			WithHint("Use subarray or redimension.")
	case column.Nullable && !target.Nullable:
		return column, c.Errorf(at, sqlerr.TypeMismatch, "%s is nullable, so it cannot become not null", column.Name).
			WithHint("substitute replaces nulls.")
	}
	column = column.Renamed(target.Name)
	if column.Type != target.Type {
		column.Count, column.Labels = false, ""
	}
	if target.Labels != "" {
		column.Labels = target.Labels
	}
	column.Type, column.Nullable, column.High = target.Type, target.Nullable, target.High
	column.Default, column.Compression = target.Default, target.Compression
	column.Coords, column.Properties = target.Coords, cmp.Or(target.Properties, column.Properties)
	if column.Coords != nil {
		column.Labels = ""
	}
	return column, nil
}

func castConversion(c *bind.Call, at syntax.Node, index int, column plan.Column, to array.Type) (*expr.Expr, error) {
	labels, err := c.LabelsOf(column)
	if err != nil {
		return nil, err
	}
	source := expr.ColumnRef(expr.Column{Index: index, Name: column.Name, Type: column.Type, Nullable: column.Nullable, Labels: labels})
	conversion, err := expr.Convert(source, to, true)
	if err != nil {
		return nil, c.Errorf(at, sqlerr.TypeMismatch, "%s is %s, which does not convert to %s", column.Name, column.Type, to)
	}
	return conversion, nil
}
