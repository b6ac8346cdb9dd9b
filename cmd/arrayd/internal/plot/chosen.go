package plot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
)

// Choice is a chart that a user has asked for. What it leaves empty follows from the result's shape.
type Choice struct {
	// Kind is line, bar, scatter or heatmap.
	Kind string `json:"kind"`
	// X names the column that runs across, or that labels the bars.
	X string `json:"x"`
	// Y names the column whose numbers are drawn or, in a heat map, the one that runs down.
	Y string `json:"y"`
	// Value names the column whose numbers colour a heat map.
	Value string `json:"value"`
	// Upward makes a heat map's Y rise towards the top, as a latitude should.
	Upward bool `json:"upward"`
}

// Chosen runs a query and makes the chosen chart of it.
func Chosen(ctx context.Context, conn *connect.Conn, query string, choice Choice) (Chart, error) {
	if choice.Kind == "" {
		return Query(ctx, conn, query, "")
	}
	s, err := describeWithSamples(ctx, conn, query)
	if err != nil {
		return nil, err
	}
	return choice.chartOf(s)
}

func (c Choice) chartOf(s subject) (Chart, error) {
	columns, err := read(s)
	if err != nil {
		return nil, err
	}
	dims, attrs := columns[:s.rank], columns[s.rank:]
	if columns[0].isEmpty() {
		return nil, errEmpty
	}
	if len(withNumbers(columns)) == 0 {
		return nil, errNoNumbers
	}
	axes, values := dims, withNumbers(dims)
	if measured := withNumbers(attrs); len(measured) > 0 {
		if len(dims) == 1 && dims[0].name == "$n" { // which only counts the rows of a sorted table
			dims = nil
		}
		axes, values = chooseAxes(dims, attrs, measured)
	}
	named := map[string]*column{}
	for _, name := range []string{c.X, c.Y, c.Value} {
		named[name] = find(columns, printable.Line(name))
		if named[name] == nil && name != "" {
			return nil, fmt.Errorf("the result has no column %q", name)
		}
	}
	x, y := named[c.X], named[c.Y]
	if c.Kind == "heatmap" {
		// In a table the two columns that place a cell come first, as they do among dimensions.
		candidates := slices.Concat(axes, attrs, dims)
		y = cmp.Or(y, firstExcept(candidates, x))
		x = cmp.Or(x, firstExcept(candidates, y))
		return c.heatMap(y, x, cmp.Or(named[c.Value], firstExcept(values, x, y)))
	}
	if y != nil {
		values = []*column{y}
	}
	return newChartAlong(c.Kind, cmp.Or(x, firstExcept(axes), columns[0]), values)
}

// firstExcept returns the first column that is not taken, or nil.
func firstExcept(columns []*column, taken ...*column) *column {
	for _, c := range columns {
		if !slices.Contains(taken, c) {
			return c
		}
	}
	return nil
}

func newChartAlong(kind string, x *column, values []*column) (Chart, error) {
	if len(values) > 1 {
		values = slices.DeleteFunc(slices.Clone(values), func(c *column) bool { return c == x })
	}
	switch {
	case !slices.Contains([]string{"line", "bar", "scatter"}, kind):
		return nil, fmt.Errorf("there is no chart %q: expected line, bar, scatter or heatmap", kind)
	case len(values) == 0:
		return nil, errNoNumbers
	case !values[0].hasNumbers():
		return nil, fmt.Errorf("%s holds no numbers, so it cannot be drawn", values[0].name)
	case kind == "bar":
		return newBars(x, values[0])
	}
	return newXYChart(x, values, kind == "scatter"), nil
}

func (c Choice) heatMap(down, across, values *column) (Chart, error) {
	switch {
	case down == nil || across == nil || values == nil:
		return nil, errors.New("a heat map needs two columns that place a cell, and a third with numbers")
	case !values.hasNumbers():
		return nil, fmt.Errorf("%s holds no numbers, so it cannot colour a heat map", values.name)
	case slices.ContainsFunc(slices.Concat(down.numbers, across.numbers), math.IsNaN):
		return nil, fmt.Errorf("%s or %s has a null or a number that is not finite, which has no place on an axis: filter those cells out", down.name, across.name)
	}
	h := &heatMap{down: axisOfAny(down), across: axisOfAny(across), values: values}
	if c.Upward || down.risesUpward() {
		h.down = reversedAxis(down)
	}
	return h, nil
}

func reversedAxis(c *column) gridAxis {
	axis := newGridAxis(c)
	if axis.labels == nil {
		axis = newRankedAxis(c, c.numbers)
	}
	slices.Reverse(axis.labels)
	slices.Reverse(axis.values)
	for i, place := range axis.places {
		axis.places[i] = axis.extent.high - place
	}
	return axis
}

// axisOfAny is newGridAxis for a column that may be an attribute. Numbers that are not neighbouring
// integers, such as latitudes, would leave gaps or share a square, so each gets a place of its own.
func axisOfAny(c *column) gridAxis {
	if !c.isNumeric() || c.coords != nil {
		return newGridAxis(c)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(c.numbers)))
	isFraction := func(v float64) bool { return v != math.Trunc(v) }
	if slices.ContainsFunc(distinct, isFraction) || distinct[len(distinct)-1]-distinct[0] >= 1.5*float64(len(distinct)) {
		return newRankedAxis(c, distinct)
	}
	return newGridAxis(c)
}
