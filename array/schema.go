package array

import (
	"fmt"
	"strings"
)

// MaxCoordinate is the greatest coordinate, and its negative is the least.
// As a high bound it means "unbounded" and is written *.
const MaxCoordinate = 1<<62 - 1

// Schema is the shape of an array.
type Schema struct {
	Dims  []Dimension
	Attrs []Attribute
	// Dataframe marks an array whose dimensions, $inst and $seq, are hidden from users.
	Dataframe bool
	// Properties describes the array as a whole.
	Properties Properties
}

// Dimension is one axis of an array. Both bounds are included.
type Dimension struct {
	Name      string
	Low, High int64
	// Overlap and Chunk are hints for storage. A Chunk of 0 is automatic.
	Overlap, Chunk int64
	// Labels names the array that gives the coordinates their labels, if any does.
	Labels string
	// Coords, if set, has a value for each position from Low to High.
	Coords     *Coords
	Properties Properties
}

// Attribute is one of the values in each cell.
type Attribute struct {
	Name    string
	Type    Type
	NotNull bool
	// Default fills a field that a literal or a file leaves out. If its Type is zero,
	// the field is null, or the type's zero under NotNull.
	Default Value
	// Compression is kept as declared and changes nothing: encodings follow the data.
	Compression string
	// Labels is as in [Dimension], for an attribute that once was one.
	Labels     string
	Properties Properties
}

// Types returns the type of each column: the dimensions, then the attributes.
func (s Schema) Types() []Type {
	types := make([]Type, 0, len(s.Dims)+len(s.Attrs))
	for range s.Dims {
		types = append(types, Int64)
	}
	for _, a := range s.Attrs {
		types = append(types, a.Type)
	}
	return types
}

// String returns the canonical text, such as <v:int64> [i=0:*:0:1000].
func (s Schema) String() string {
	text := "<" + join(s.Attrs, ",") + ">"
	if !s.Dataframe {
		text += " [" + join(s.Dims, "; ") + "]"
	}
	return text + s.Properties.clause()
}

func join[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}

// String returns the dimension as a schema writes it.
func (d Dimension) String() string {
	high, chunk := "*", "*"
	if d.High != MaxCoordinate {
		high = fmt.Sprint(d.High)
	}
	if d.Chunk != 0 {
		chunk = fmt.Sprint(d.Chunk)
	}
	text := fmt.Sprintf("%s=%d:%s:%d:%s", d.Name, d.Low, high, d.Overlap, chunk) + labelsClause(d.Labels)
	if d.Coords != nil {
		text += " coords " + d.Coords.String()
	}
	return text + d.Properties.clause()
}

// ShownType returns the type that the dimension has in results: that of its coords, or else int64.
func (d Dimension) ShownType() Type {
	if d.Coords != nil {
		return d.Coords.ShownType()
	}
	return Int64
}

// String returns the attribute as a schema writes it.
func (a Attribute) String() string {
	text := a.Name + ":" + a.Type.String()
	if a.NotNull {
		text += " NOT NULL"
		if a.Default.Type != 0 && a.Default != (Value{Type: a.Type}) {
			text += " DEFAULT " + a.Default.String()
		}
	}
	if a.Compression != "" {
		text += " COMPRESSION " + quote(a.Compression)
	}
	return text + labelsClause(a.Labels) + a.Properties.clause()
}

func labelsClause(source string) string {
	if source == "" {
		return ""
	}
	return " labels " + source
}
