package general

import (
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "columns(array, expression [as name], ...)",
		Help: "A dataframe of just these columns, which may be attributes, dimensions or expressions, or * for all. " +
			"A column keeps its labels under any name, and an expression without a name is called column_N. The order of a sort stays.",
		Example: "columns(build(<v:int64>[i=0:2], i*i), v, i as place, v - i as gap)",
		Traits:  traits.PerCell(2),
		Bind:    bindColumns,
	})
}

// bindColumns hides the input's dimensions and does not replace them, so no cell has to be numbered.
func bindColumns(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	cells, sources := c.Extend(shape), plan.Span(0, shape.Rank)
	var attrs []plan.Column
	for _, arg := range c.Args[1:] {
		if _, isStar := arg.(*syntax.Star); isStar {
			attrs, sources = append(attrs, shownAsAttributes(shape)...), append(sources, shownValues(cells, shape)...)
			continue
		}
		source, column, err := bindNamedColumn(cells, arg, len(attrs))
		if err != nil {
			return nil, err
		}
		attrs, sources = append(attrs, column), append(sources, source)
	}
	result := plan.NewShape(shape.Dims(), attrs)
	result.Dataframe = true
	for i := range result.Columns {
		column := &result.Columns[i]
		if i >= result.Rank {
			column.Qualifiers, column.Displaced = nil, ""
		} else if !strings.HasPrefix(column.Name, "$") {
			*column = column.Renamed("$" + column.Name).WithCoords(nil) // so that nothing takes it for the attribute of that name
		}
	}
	return plan.Select(cells.Over(input), result, sources), nil
}

// shownAsAttributes returns the columns that users see of a shape, as the attributes of a list.
func shownAsAttributes(shape plan.Shape) []plan.Column {
	attrs := shape.Pick(shape.Shown())
	for i := range attrs {
		attrs[i] = attrs[i].AsAttribute()
	}
	return attrs
}

// shownValues returns the columns that have the values of the [shownAsAttributes].
func shownValues(cells *bind.Extension, shape plan.Shape) []int {
	columns := shape.Shown()
	for i, column := range columns {
		columns[i] = cells.Values(column)
	}
	return columns
}

// unaliased takes x as name apart. The name is empty for any other argument.
func unaliased(arg syntax.Node) (x syntax.Node, name string) {
	if alias, ok := arg.(*syntax.Alias); ok {
		return alias.X, alias.Name
	}
	return arg, ""
}

// bindNamedColumn binds expression [as name], which is to have the given place among the attributes of a result.
func bindNamedColumn(cells *bind.Extension, arg syntax.Node, place int) (source int, column plan.Column, err error) {
	x, name := unaliased(arg)
	if source, err = cells.Column(x); err != nil {
		return 0, column, err
	}
	column = cells.Shape().Columns[source].AsAttribute()
	if name == "" {
		var isNamed bool
		if name, isNamed = cells.NameOf(source); !isNamed {
			name = "column_" + strconv.Itoa(place+1)
		}
	}
	if labels := column.Labels; name != column.Name {
		column = column.Renamed(name)
		column.Labels, column.Computed, column.DefaultName = labels, true, ""
	}
	return source, column, nil
}
