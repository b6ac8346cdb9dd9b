// Package description says what a query would give, as data: the schema of its result, where each
// attribute comes from, and whose samples it has. The engine makes a [Description], the server sends
// it as JSON in answer to DESCRIBE, and arrayd's commands read it. See docs/format/describe.md.
package description

import (
	"context"
	"fmt"

	"arrayd/array"
	"arrayd/internal/lex"
)

// Package afl sets these, and the engine is an *afl.Engine. As its methods they would be part of the API for good.
var (
	// OfQuery describes a query without running it.
	OfQuery func(ctx context.Context, engine any, query string) (Description, error)
	// OfSchema describes a schema as a user writes it.
	OfSchema func(ctx context.Context, engine any, schema string) (Description, error)
	// NameOf returns the name of the array, view or stream that SQL would find by a table's name.
	NameOf func(engine any, table lex.Token) (string, error)
)

// Description describes an array, stored or not.
type Description struct {
	// Name is set only for a stored array in a listing of them.
	Name string `json:"name,omitempty"`
	// Dimensions is empty for a dataframe, whose dimensions are hidden.
	Dimensions []Dimension `json:"dimensions,omitempty"`
	Attributes []Attribute `json:"attributes"`
	// SampleSources names the arrays in which a sid means the same sample as it does in this one.
	SampleSources []string `json:"sample_sources,omitempty"`
	// Locus is set if the query chose its regions from one stretch of a chromosome.
	Locus      *Locus            `json:"locus,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// Locus is a stretch of a chromosome. As in a region, Left counts from 0 and Right is not included.
type Locus struct {
	Chr   string `json:"chr"`
	Left  int64  `json:"left"`
	Right int64  `json:"right"`
}

// Dimension is [array.Dimension] as it is sent.
type Dimension struct {
	Name       string            `json:"name"`
	Low        int64             `json:"low"`
	High       int64             `json:"high"`
	Overlap    int64             `json:"overlap,omitempty"`
	Chunk      int64             `json:"chunk,omitempty"`
	Labels     string            `json:"labels,omitempty"`
	Coords     *Coords           `json:"coords,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// Attribute is [array.Attribute] without its default and compression, and with its origin.
type Attribute struct {
	Name    string `json:"name"`
	Type    Type   `json:"type"`
	NotNull bool   `json:"not_null,omitempty"`
	Labels  string `json:"labels,omitempty"`
	// DefaultName is what its operator calls it unless that name is taken or another is asked for: count, for count_2.
	DefaultName string `json:"default_name"`
	// Inherited marks an attribute of a reference, which the result only repeats for each sample.
	Inherited  bool              `json:"inherited,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// Type is an [array.Type] that is sent by its name.
type Type array.Type

// MarshalText returns the type's AFL name.
func (t Type) MarshalText() ([]byte, error) { return []byte(array.Type(t).String()), nil }

// UnmarshalText reads the type's AFL name.
func (t *Type) UnmarshalText(name []byte) error {
	parsed, known := array.ParseType(string(name))
	if !known {
		return fmt.Errorf("this version of arrayd does not know the type %q", name)
	}
	*t = Type(parsed)
	return nil
}

// New describes an array of which only the schema is known.
func New(schema array.Schema) Description {
	d := Description{Properties: sent(schema.Properties)}
	if !schema.Dataframe {
		for _, dim := range schema.Dims {
			d.Dimensions = append(d.Dimensions, Dimension{
				Name: dim.Name, Low: dim.Low, High: dim.High, Overlap: dim.Overlap, Chunk: dim.Chunk, Labels: dim.Labels,
				Coords: (*Coords)(dim.Coords), Properties: sent(dim.Properties),
			})
		}
	}
	for _, a := range schema.Attrs {
		d.Attributes = append(d.Attributes, Attribute{
			Name: a.Name, Type: Type(a.Type), NotNull: a.NotNull, Labels: a.Labels, DefaultName: a.Name, Properties: sent(a.Properties),
		})
	}
	return d
}

// sent returns properties as they are after a journey, which is nil if there are none.
func sent(properties array.Properties) map[string]string {
	if properties == (array.Properties{}) {
		return nil
	}
	return properties.Map()
}

// Schema returns the schema, without defaults, compression and a dataframe's hidden dimensions.
func (d Description) Schema() array.Schema {
	schema := array.Schema{Dataframe: len(d.Dimensions) == 0, Properties: array.NewProperties(d.Properties)}
	for _, dim := range d.Dimensions {
		schema.Dims = append(schema.Dims, array.Dimension{
			Name: dim.Name, Low: dim.Low, High: dim.High, Overlap: dim.Overlap, Chunk: dim.Chunk, Labels: dim.Labels,
			Coords: (*array.Coords)(dim.Coords), Properties: array.NewProperties(dim.Properties),
		})
	}
	for _, a := range d.Attributes {
		schema.Attrs = append(schema.Attrs, array.Attribute{
			Name: a.Name, Type: array.Type(a.Type), NotNull: a.NotNull, Labels: a.Labels, Properties: array.NewProperties(a.Properties),
		})
	}
	return schema
}
