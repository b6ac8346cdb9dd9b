package regionfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// GMQLSchemaFiles are the names of the file that describes the samples of a GMQL folder.
var GMQLSchemaFiles = []string{"schema.xml", "test.schema"}

type gmqlSchema struct {
	Type        string `xml:"type,attr"`
	Coordinates string `xml:"coordinate_system,attr"`
	Fields      []struct {
		Type string `xml:"type,attr"`
		Name string `xml:",chardata"`
	} `xml:"field"`
}

// GMQL returns the format that the text of a GMQL folder's schema.xml describes.
func GMQL(text io.Reader) (*Format, error) {
	const maxSchemaBytes = 1 << 20
	decoder := xml.NewDecoder(io.LimitReader(text, maxSchemaBytes))
	// The text is decoded already, whatever encoding it declares.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	var collection struct {
		Schemas []gmqlSchema `xml:"gmqlSchema"`
	}
	if err := decoder.Decode(&collection); err != nil {
		return nil, fmt.Errorf("not a GMQL schema: %w", err)
	}
	if len(collection.Schemas) != 1 {
		return nil, fmt.Errorf("%d gmqlSchema elements where a GMQL schema has 1", len(collection.Schemas))
	}
	return collection.Schemas[0].format()
}

func (g *gmqlSchema) format() (*Format, error) {
	base := map[string]*Format{"gtf": gtf, "vcf": vcf}[strings.ToLower(strings.TrimSpace(g.Type))]
	oneBased, known := map[string]bool{"": base != nil, "default": base != nil, "0-based": false, "1-based": true}[strings.ToLower(strings.TrimSpace(g.Coordinates))]
	switch {
	case !known:
		return nil, fmt.Errorf("coordinate_system is %q, not 0-based, 1-based or default", g.Coordinates)
	case base == vcf && !oneBased:
		return nil, errors.New("coordinate_system is 0-based, which VCF never is")
	case base == nil:
		var err error
		if base, err = g.tabFormat(); err != nil {
			return nil, err
		}
	}
	return &Format{name: "GMQL", coordinates: base.coordinates, layout: func(s *shape) (*Layout, error) {
		layout, err := base.layout(s)
		layout.oneBased, s.header = oneBased, nil // the schema alone says how the file counts
		return layout, err
	}}, nil
}

func (g *gmqlSchema) tabFormat() (*Format, error) {
	if err := checkWidth(len(g.Fields)); err != nil {
		return nil, err
	}
	var columns []column
	var coordinates []int
	for i, field := range g.Fields {
		c := column{name: strings.TrimSpace(field.Name), role: typeRoles[strings.ToLower(strings.TrimSpace(field.Type))]}
		if place, ok := aliases[strings.ToLower(c.name)]; ok && !slices.Contains(columns, place) {
			c = place
		}
		switch {
		case c.name == "":
			return nil, fmt.Errorf("field %d has no name", i+1)
		case c.role == 0:
			return nil, fmt.Errorf("field %s has type %q, not STRING, CHAR, INTEGER, LONG or DOUBLE", shown(c.name), field.Type)
		case c.role == leftRole || c.role == rightRole:
			coordinates = append(coordinates, i)
		}
		columns = append(columns, c)
	}
	var leading []column
	if !slices.ContainsFunc(columns, column.isFeature) { // an array needs an attribute
		leading = []column{nameColumn, scoreColumn}
	}
	return &Format{coordinates: coordinates, layout: func(s *shape) (*Layout, error) {
		return newLayout(columns, leading...).fixed("the folder's schema"), s.columns.refuse("a GMQL folder")
	}}, checkPlaces(columns)
}
