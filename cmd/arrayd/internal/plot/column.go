package plot

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/formats"
)

// maxCells bounds the memory that a chart takes. No screen has the pixels for more.
const maxCells = 1 << 20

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

func (c *column) isEmpty() bool { return len(c.numbers)+len(c.labels) == 0 }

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

func find(columns []*column, name string) *column {
	for _, c := range columns {
		if c.name == name {
			return c
		}
	}
	return nil
}

// findFirst returns the column of the earliest of the names that has one, or nil.
func findFirst(columns []*column, names []string) *column {
	for _, name := range names {
		if c := find(columns, name); c != nil {
			return c
		}
	}
	return nil
}

// read runs a subject's query, and returns its result column by column.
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
