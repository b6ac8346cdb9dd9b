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
	"math"
	"slices"
	"strconv"

	gonum "gonum.org/v1/plot"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/formats"
)

// maxCells bounds the memory that a chart takes. No screen has the pixels for more.
const maxCells = 1 << 20

var errEmpty = errors.New("there is nothing to draw: the result is empty")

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

// column holds a result's column: numbers, with NaN for what cannot be drawn, or else labels.
type column struct {
	name    string
	numbers []float64
	labels  []string
	// samples is set if the numbers are sids. It has each sample's name, even of those that have no cell.
	samples map[float64]string
	// isNamed means that some of the samples have a name other than their sid.
	isNamed bool
	// coords is set for a dimension that has some.
	coords     *array.Coords
	properties array.Properties
}

// nameSamples makes the column one of sids.
func (c *column) nameSamples(samples formats.Samples) {
	c.samples = map[float64]string{}
	for sid, sample := range samples {
		c.samples[finiteOrNaN([]byte(sid))] = printable.Line(cmp.Or(sample.Name, sid))
		c.isNamed = c.isNamed || sample.Name != ""
	}
}

// title returns what to call an axis that has the column's labels.
func (c *column) title() string {
	if c.isNamed {
		return "sample"
	}
	return c.name
}

func (c *column) isNumeric() bool { return c.numbers != nil }

func (c *column) label(i int) string {
	if c.isNumeric() {
		return c.labelOf(c.numbers[i])
	}
	return c.labels[i]
}

func (c *column) labelOf(number float64) string {
	if c.isTime() {
		return c.format(number)
	}
	return cmp.Or(c.samples[number], strconv.FormatFloat(number, 'f', -1, 64))
}

func (c *column) isConstant() bool {
	return len(slices.Compact(slices.Clone(c.numbers)))+len(slices.Compact(slices.Clone(c.labels))) == 1
}

func (c *column) hasNumbers() bool {
	return slices.ContainsFunc(c.numbers, func(v float64) bool { return !math.IsNaN(v) })
}

func withNumbers(columns []*column) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !c.hasNumbers() })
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
	if len(columns[0].numbers)+len(columns[0].labels) == 0 && (!isRegions || s.locus == nil) {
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

func find(columns []*column, name string) *column {
	for _, c := range columns {
		if c.name == name {
			return c
		}
	}
	return nil
}

func read(s subject) ([]*column, error) {
	columns := make([]*column, len(s.columns))
	for i, described := range s.columns {
		columns[i] = &column{name: printable.Line(described.Name)}
		if described.Type.IsNumeric() {
			columns[i].numbers = []float64{}
		}
		columns[i].annotate(s.schema, i)
		if samples := s.samples[described.Name]; i < s.rank && samples != nil {
			columns[i].nameSamples(samples)
		}
	}
	count := 0
	err := s.rows(func(row connect.Row) error {
		count++
		if count > maxCells {
			return fmt.Errorf("the result has over %d cells, too many to draw: use regrid, between or locus", maxCells)
		}
		for i, value := range row {
			c := columns[i]
			if c.isNumeric() {
				c.numbers = append(c.numbers, c.parse(value))
			} else {
				c.labels = append(c.labels, printable.Line(string(value)))
			}
		}
		return nil
	})
	return columns, err
}

func finiteOrNaN(text []byte) float64 {
	number, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsInf(number, 0) {
		return math.NaN()
	}
	return number
}
