// Package plot draws a query's result, in the terminal or as a picture.
//
// The result's shape chooses the chart: regions give a track, one dimension gives bars or
// lines, and two give a heat map. Each chart draws itself both ways.
package plot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	gonum "gonum.org/v1/plot"
)

var (
	errEmpty     = errors.New("there is nothing to draw: the result is empty")
	errNoNumbers = errors.New("there is nothing to draw: no column of the result holds numbers")
)

// Screen is the room that a chart has in the terminal.
type Screen struct {
	Width, Height int
	Colour        bool
}

// Chart is a result that is ready to be drawn.
type Chart interface {
	// Print draws the chart with characters.
	Print(out io.Writer, screen Screen)
	// compose draws the chart on a picture.
	compose(picture *gonum.Plot) error
}

// newChart reads a result and chooses its chart.
func newChart(s subject) (Chart, error) {
	columns, err := read(s)
	if err != nil {
		return nil, err
	}
	dims, attrs := columns[:s.rank], columns[s.rank:]
	isRegions := find(dims, "chr") != nil && find(dims, "left") != nil && find(dims, "right") != nil
	// That a locus has no region is worth a picture, which may also show its genes.
	if columns[0].isEmpty() && (!isRegions || s.locus == nil) {
		return nil, errEmpty
	}
	if isRegions {
		return newTrack(dims, attrs, s.locus)
	}
	values := withNumbers(attrs)
	if len(values) == 0 {
		return nil, errors.New("there is nothing to draw: no attribute of the result holds numbers")
	}
	axes, values := chooseAxes(dims, attrs, values)
	// The attributes before region_jaccard's ratio only say what it was computed from.
	chief, cells := cmp.Or(find(values, "jaccard"), values[0]), len(values[0].numbers)
	switch {
	case len(axes) == 2:
		return newHeatMap(axes[0], axes[1], chief), nil
	case len(axes) > 2:
		return nil, fmt.Errorf("the result varies along %d dimensions and a plot shows 1 or 2: use aggregate or slice", len(axes))
	case !axes[0].isNumeric() || axes[0].isNamed && cells <= maxBars || len(values) == 1 && cells <= fewBars && !axes[0].isTime():
		return newBars(axes[0], chief)
	default:
		return &lines{x: axes[0], series: values}, nil
	}
}

// chooseAxes returns the columns that place a cell, and the values left to be drawn.
func chooseAxes(dims, attrs, values []*column) (axes, drawn []*column) {
	// The coordinates of grouped_aggregate only count its rows: the group is its first attribute.
	isTable := len(dims) == 0 || find(dims, "value_no") != nil
	if isTable && (len(values) > 1 || values[0] != attrs[0]) {
		return attrs[:1], slices.DeleteFunc(values, func(c *column) bool { return c == attrs[0] })
	}
	if len(dims) == 0 {
		count := &column{name: "row"}
		for i := range values[0].numbers {
			count.numbers = append(count.numbers, float64(i))
		}
		return []*column{count}, values
	}
	axes = slices.DeleteFunc(slices.Clone(dims), (*column).isConstant)
	if len(axes) == 0 {
		axes = dims[:1]
	}
	// A name, such as with_meta adds, labels a bar better than a number does.
	named := slices.IndexFunc(attrs, func(c *column) bool { return !c.isNumeric() && len(c.labels) <= maxBars })
	if len(axes) == 1 && axes[0].isNumeric() && axes[0].coords == nil && named >= 0 {
		return attrs[named : named+1], values
	}
	return axes, values
}
