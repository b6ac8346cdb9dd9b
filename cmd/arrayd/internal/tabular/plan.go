package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/sqlerr"
)

// rowNumber stands for the file's column where a dimension only counts the rows.
const rowNumber = -1

// maxColumns is the most attributes that an array can have. It is checked before a file is read.
const maxColumns = 10_000

// plan says which of a file's columns fills each of an array's.
type plan struct {
	source formats.Source
	// names are those of the file's columns, made fit for AFL, and types are what they are read as.
	names  []string
	types  []array.Type
	byName map[string]int
	// schema has only the attributes that the file fills.
	schema array.Schema
	// columns has a column of the file for each dimension and attribute.
	columns []int
	// offsets are added to the coordinates of a grid, or to a row's number.
	offsets []int64
}

// newPlan matches a file with what is declared of the array, which may be nothing, and infers the rest.
func newPlan(ctx context.Context, s formats.Source, declared array.Schema, dims []string) (*plan, error) {
	switch n := len(s.Headings()); {
	case n == 0:
		return nil, errors.New("the file has no columns")
	case n > maxColumns:
		return nil, fmt.Errorf("the file has %d columns, and the limit is %d: save a wide matrix as .npy", n, maxColumns)
	}
	p := &plan{source: s, names: formats.Names(s.Headings()), schema: declared}
	p.types = make([]array.Type, len(p.names))
	var err error
	if s.Shape() != nil {
		err = p.matchGrid(dims)
	} else {
		err = p.matchTable(dims)
	}
	if err != nil {
		return nil, err
	}
	if len(p.schema.Attrs) == 0 {
		return nil, errors.New("every column would be a dimension, and an array needs an attribute")
	}
	if err := s.Settle(ctx, p.types); err != nil {
		return nil, err
	}
	for i, column := range p.columns[len(p.schema.Dims):] {
		p.schema.Attrs[i].Type = cmp.Or(p.schema.Attrs[i].Type, p.types[column])
	}
	if len(dims) > 0 && s.Shape() == nil {
		err = p.lowerBounds(ctx)
	}
	return p, err
}

// matchGrid matches by place, since a grid's columns have no names.
func (p *plan) matchGrid(dims []string) error {
	shape := p.source.Shape()
	if given := max(len(dims), len(p.schema.Dims)); given != 0 && given != len(shape) {
		return fmt.Errorf("the file has %d dimensions, with the shape %v, and the array would have %d", len(shape), shape, given)
	}
	if len(p.schema.Attrs) > 1 {
		return fmt.Errorf("the file has one value for each cell, and the array would have %d", len(p.schema.Attrs))
	}
	copy(p.names, formats.Names(dims))
	for i, length := range shape {
		if i == len(p.schema.Dims) {
			d := array.Dimension{Name: p.names[i], High: length - 1}
			if length == 0 {
				d.High = array.MaxCoordinate // no bounds enclose nothing
			}
			p.schema.Dims = append(p.schema.Dims, d)
		}
		p.use(i, array.Int64, "", p.schema.Dims[i].Low)
	}
	if len(p.schema.Attrs) == 0 {
		p.schema.Attrs = []array.Attribute{{Name: p.names[len(shape)]}}
	}
	p.use(len(shape), p.schema.Attrs[0].Type, "", 0)
	p.schema.Dataframe = false
	return nil
}

// matchTable matches by name.
func (p *plan) matchTable(dims []string) error {
	p.indexNames()
	for _, name := range dims {
		column, err := p.find(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		p.schema.Dims = append(p.schema.Dims, array.Dimension{Name: p.names[column], High: array.MaxCoordinate})
	}
	if len(p.schema.Dims) == 0 {
		p.schema.Dims = []array.Dimension{{Name: formats.RowDimension(p.names), High: array.MaxCoordinate}}
	}
	p.schema.Dataframe = false
	for _, d := range p.schema.Dims {
		switch column, err := p.find(d.Name); {
		case err == nil:
			p.use(column, d.ShownType(), d.Labels, 0)
		case len(p.schema.Dims) == 1 && d.Coords == nil:
			p.use(rowNumber, 0, "", d.Low)
		default:
			return err
		}
	}
	return p.matchAttributes()
}

// matchAttributes makes an attribute of each column that is not a dimension, in the file's order.
func (p *plan) matchAttributes() error {
	declared := map[int]array.Attribute{}
	for _, a := range p.schema.Attrs {
		column, err := p.find(a.Name)
		if err != nil {
			return err
		}
		if slices.Contains(p.columns, column) {
			return fmt.Errorf("the column %s cannot be both a dimension and an attribute", a.Name)
		}
		declared[column] = a
	}
	p.schema.Attrs = nil
	for column, name := range p.names {
		if !slices.Contains(p.columns[:len(p.schema.Dims)], column) {
			a := declared[column]
			a.Name = cmp.Or(a.Name, name)
			p.schema.Attrs = append(p.schema.Attrs, a)
			p.use(column, a.Type, a.Labels, 0)
		}
	}
	return nil
}

// use gives the array's next column its place in the file.
func (p *plan) use(column int, t array.Type, labels string, offset int64) {
	p.columns, p.offsets = append(p.columns, column), append(p.offsets, offset)
	if labels != "" {
		t = array.String
	}
	if column != rowNumber {
		p.types[column] = t
	}
}

// find returns the file's column of a name: as it is spelt in AFL or in the file, or else in any letter case.
func (p *plan) find(name string) (int, error) {
	if column, found := p.byName[name]; found {
		return column, nil
	}
	if column := slices.IndexFunc(p.names, func(other string) bool { return strings.EqualFold(other, name) }); column >= 0 {
		return column, nil
	}
	return 0, sqlerr.New(sqlerr.NoSuchColumn, "the file has no column %s; it has %s", name, listed(p.names)).
		WithHint(sqlerr.Suggest(name, p.names))
}

// indexNames fills p.byName. A name in AFL comes before a heading, and an earlier heading before a later one.
func (p *plan) indexNames() {
	p.byName = map[string]int{}
	for _, names := range [][]string{p.source.Headings(), p.names} {
		for column, name := range slices.Backward(names) {
			p.byName[name] = column
		}
	}
}

// lowerBounds lets the dimensions that --dims names start below 0 if the data does.
func (p *plan) lowerBounds(ctx context.Context) error {
	var mu sync.Mutex
	lower := func(dst []byte, rows *chunk.Batch, _ int64) ([]byte, error) {
		mu.Lock()
		defer mu.Unlock()
		for i := range p.schema.Dims {
			if coordinates := rows.Cols[p.columns[i]].Ints; len(coordinates) > 0 {
				p.schema.Dims[i].Low = min(p.schema.Dims[i].Low, slices.Min(coordinates))
			}
		}
		return dst, nil
	}
	return p.source.Scan(ctx, func() formats.Encoder { return lower }, func([]byte) error { return nil })
}
