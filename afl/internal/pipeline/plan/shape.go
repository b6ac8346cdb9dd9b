package plan

import (
	"slices"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/array"
)

// Column is a dimension or an attribute of a result.
type Column struct {
	Name     string
	Type     array.Type
	Nullable bool
	// Labels names the array that labels the column's values, if any does.
	Labels string
	// Qualifiers are the names that may stand before the column's: a in a.v.
	Qualifiers []string
	// Joined is the dimensions that join paired with this one. Their names still find it.
	Joined []Column
	// Count marks an unchanged count, which clients get as a signed integer.
	Count bool
	// Origin, if set, ties an aggregate of a view to the states behind it, for combine. State marks those.
	Origin any
	State  bool
	// Computed marks an attribute that apply or an aggregate made.
	Computed bool
	// CopiesDimension marks an attribute that only repeats the dimension of its name, as after apply(A, sid, sid).
	CopiesDimension bool
	// OfSample marks an attribute that describes the cell's sample, as those of with_meta do.
	OfSample bool
	// Inherited marks an attribute of a reference, which a result only repeats for each sample.
	Inherited bool
	// DefaultName is set on a column that an operator adds and that may go by another name: count, for count_2.
	DefaultName string
	// Displaced is the name that a later column had to take because this attribute has the one it wanted.
	Displaced string

	// Sorted marks the dimension on which sort lists its cells. A client gets them in its order even where a dataframe hides it.
	Sorted bool

	Properties array.Properties

	// For a dimension, as in [array.Dimension]. Its vectors hold positions, whatever its coords.
	Low, High, Overlap, Chunk int64
	Coords                    *array.Coords
	// For an attribute, as in [array.Attribute].
	Default     array.Value
	Compression string
}

// Dimension returns a dimension with automatic chunks.
func Dimension(name string, low, high int64) Column {
	return Column{Name: name, Type: array.Int64, Low: low, High: high}
}

// AsAttribute returns a dimension as an attribute. That is to hold the values of any coords, which the caller must look up.
func (c Column) AsAttribute() Column {
	c.Type, c.Coords = c.ShownType(), nil
	c.Low, c.High, c.Overlap, c.Chunk, c.Joined, c.Sorted = 0, 0, 0, 0, nil, false
	return c
}

// Renamed returns c under another name, which ends its labels and what its old name implied.
func (c Column) Renamed(name string) Column {
	if name != c.Name {
		c.Name, c.Labels, c.Joined = name, "", nil
		c.Displaced, c.CopiesDimension = "", false
	}
	return c
}

// Bounded reports whether a dimension has a high bound.
func (c Column) Bounded() bool { return c.High != array.MaxCoordinate }

// Length returns the number of coordinates of a dimension.
func (c Column) Length() int64 { return c.High - c.Low + 1 }

// Shape is the columns of a result: Rank dimensions, then the attributes. Names may repeat.
// Shapes share their slices, so make a new one rather than change one.
type Shape struct {
	Columns []Column
	Rank    int
	// Dataframe hides the dimensions.
	Dataframe bool
	// Properties is those of the array. They last through the operators that only choose cells or columns, or add columns.
	Properties array.Properties
}

// NewShape returns a shape of its own with the given columns.
func NewShape(dims []Column, attrs ...[]Column) Shape {
	return Shape{Columns: slices.Concat(dims, slices.Concat(attrs...)), Rank: len(dims)}
}

// NewDataframe returns the shape of a dataframe with the given attributes.
func NewDataframe(attrs []Column) Shape {
	shape := NewShape(ShapeOf(array.Schema{Dims: expr.DataframeDims()}).Columns, attrs)
	shape.Dataframe = true
	return shape
}

// ValueNo is the place of value_no among the [GroupDimensions].
const ValueNo = 1

// GroupDimensions returns the dimensions on which SciDB's plugins list their results.
func GroupDimensions() []Column {
	dims := []Column{Dimension("instance_id", 0, array.MaxCoordinate), Dimension("value_no", 0, array.MaxCoordinate)}
	dims[0].Chunk, dims[1].Chunk = 1, ListChunk
	return dims
}

// ShapeOf returns the shape of an array with the given schema.
func ShapeOf(schema array.Schema) Shape {
	shape := Shape{Rank: len(schema.Dims), Dataframe: schema.Dataframe, Properties: schema.Properties}
	for _, d := range schema.Dims {
		shape.Columns = append(shape.Columns, Column{
			Name: d.Name, Type: array.Int64, Labels: d.Labels, Low: d.Low, High: d.High, Overlap: d.Overlap, Chunk: d.Chunk,
			Coords: d.Coords, Properties: d.Properties,
		})
	}
	for _, a := range schema.Attrs {
		shape.Columns = append(shape.Columns, Column{
			Name: a.Name, Type: a.Type, Nullable: !a.NotNull, Labels: a.Labels, Default: a.Default, Compression: a.Compression,
			Properties: a.Properties,
		})
	}
	return shape
}

// Schema returns s as a schema, repeated names and all.
func (s Shape) Schema() array.Schema {
	schema := array.Schema{Dataframe: s.Dataframe, Properties: s.Properties}
	for _, c := range s.Dims() {
		schema.Dims = append(schema.Dims, array.Dimension{
			Name: c.Name, Low: c.Low, High: c.High, Overlap: c.Overlap, Chunk: c.Chunk, Labels: c.Labels,
			Coords: c.Coords, Properties: c.Properties,
		})
	}
	for _, c := range s.Attrs() {
		schema.Attrs = append(schema.Attrs, array.Attribute{
			Name: c.Name, Type: c.Type, NotNull: !c.Nullable, Default: c.Default, Compression: c.Compression, Labels: c.Labels,
			Properties: c.Properties,
		})
	}
	return schema
}

// Dims returns the dimensions.
func (s Shape) Dims() []Column { return s.Columns[:s.Rank:s.Rank] }

// Attrs returns the attributes.
func (s Shape) Attrs() []Column { return slices.Clip(s.Columns[s.Rank:]) }

// Shown returns the columns that users see.
func (s Shape) Shown() []int {
	if s.Dataframe {
		return Span(s.Rank, len(s.Columns))
	}
	return Span(0, len(s.Columns))
}

// Clone returns a copy of s whose columns may be changed.
func (s Shape) Clone() Shape {
	s.Columns = slices.Clone(s.Columns)
	return s
}

// Qualified returns s with one more qualifier on every column.
func (s Shape) Qualified(qualifier string) Shape {
	s = s.Clone()
	for i := range s.Columns {
		s.Columns[i].Qualifiers = append(slices.Clip(s.Columns[i].Qualifiers), qualifier)
	}
	return s
}

// traceQualifier marks a traced dimension. No name in AFL can be spelt so without quotes.
const traceQualifier = "$trace"

// WithTrace returns s with a mark on one dimension, which follows it through the operators that
// work row by row. A transform finds by it which row of its stream each result came from.
func (s Shape) WithTrace(dim int) Shape {
	s = s.Clone()
	s.Columns[dim].Qualifiers = append(slices.Clip(s.Columns[dim].Qualifiers), traceQualifier)
	return s
}

// Traced returns the dimension that [Shape.WithTrace] marked, or -1.
func (s Shape) Traced() int {
	return slices.IndexFunc(s.Dims(), func(c Column) bool { return slices.Contains(c.Qualifiers, traceQualifier) })
}

// Unique returns s with repeated names made v, v_2, v_3.
func (s Shape) Unique() Shape {
	s = s.Clone()
	taken, seen := map[string]bool{}, map[string]bool{}
	for _, c := range s.Columns {
		taken[c.Name] = true
	}
	for i, c := range s.Columns {
		for n := 2; seen[c.Name] && taken[s.Columns[i].Name]; n++ {
			s.Columns[i].Name = c.Name + "_" + strconv.Itoa(n)
		}
		seen[c.Name], taken[s.Columns[i].Name] = true, true
	}
	return s
}

// Disambiguated is [Shape.Unique] for an operator that adds columns after those of its input.
// It records which columns had to give way, and to which attributes.
func (s Shape) Disambiguated() Shape {
	unique := s.Unique()
	for i, c := range s.Columns {
		renamed := &unique.Columns[i]
		if renamed.Name == c.Name {
			continue
		}
		renamed.DefaultName = c.Name
		if holder := s.Index(c.Name); holder >= s.Rank {
			unique.Columns[holder].Displaced = renamed.Name
		}
	}
	return unique
}

// Index returns the first column with the given name, or -1.
func (s Shape) Index(name string) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name })
}

// Names returns the names of the given columns.
func (s Shape) Names(columns []int) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = s.Columns[c].Name
	}
	return names
}

// Pick returns the given columns.
func (s Shape) Pick(columns []int) []Column {
	picked := make([]Column, len(columns))
	for i, c := range columns {
		picked[i] = s.Columns[c]
	}
	return picked
}

// Set returns the set of the given columns of s.
func (s Shape) Set(columns ...int) ColumnSet { return make(ColumnSet, len(s.Columns)).With(columns...) }

// All returns the set of all columns of s.
func (s Shape) All() ColumnSet { return s.Set(Span(0, len(s.Columns))...) }

// Span returns the numbers from from to to-1.
func Span(from, to int) []int {
	numbers := make([]int, to-from)
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers
}

// Except returns the columns that are not among the dropped, in columns' memory.
func Except(columns, dropped []int) []int {
	return slices.DeleteFunc(columns, func(c int) bool { return slices.Contains(dropped, c) })
}

// DescribeKeys returns keys as explain shows them.
func (s Shape) DescribeKeys(keys []exec.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = s.Columns[key.Column].Name
		if key.Descending {
			names[i] += " desc"
		}
	}
	return strings.Join(names, ", ")
}

// Outline returns the schema without its coords and properties, which could fill a message with thousands of values.
func (s Shape) Outline() array.Schema {
	bare := Shape{Rank: s.Rank, Dataframe: s.Dataframe, Columns: slices.Clone(s.Columns)}
	for i := range bare.Columns {
		bare.Columns[i].Coords, bare.Columns[i].Properties = nil, array.Properties{}
	}
	return bare.Schema()
}
