package regionsink

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"

	"arrayd/array"
)

var gmql = &Format{Name: "gmql", Endings: []string{".gdm"}, arrange: arrangeGMQL, describeFolder: writeGMQLSchema}

func arrangeGMQL(l *Layout) error {
	l.fields = append([]field{strandField("*")}, l.otherFields(nil)...)
	for i, f := range l.fields {
		if f.kind.IsNumeric() {
			l.fields[i].missing = "null"
		}
	}
	return nil
}

type gmqlCollection struct {
	XMLName xml.Name `xml:"http://genomic.elet.polimi.it/entities gmqlSchemaCollection"`
	Name    string   `xml:"name,attr"`
	Schema  struct {
		Type        string      `xml:"type,attr"`
		Coordinates string      `xml:"coordinate_system,attr"`
		Fields      []gmqlField `xml:"field"`
	} `xml:"gmqlSchema"`
}

type gmqlField struct {
	Type string `xml:"type,attr"`
	Name string `xml:",chardata"`
}

func writeGMQLSchema(folder string, l *Layout) error {
	collection := gmqlCollection{Name: "arrayd"}
	schema := &collection.Schema
	schema.Type, schema.Coordinates = "tab", "0-based"
	schema.Fields = []gmqlField{{"STRING", "chr"}, {"LONG", "left"}, {"LONG", "right"}}
	for _, f := range l.fields {
		schema.Fields = append(schema.Fields, gmqlField{gmqlType(f.kind), f.name})
	}
	text, err := xml.MarshalIndent(collection, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "schema.xml"), fmt.Appendf(nil, "%s%s\n", xml.Header, text), 0o666)
}

func gmqlType(t array.Type) string {
	switch {
	case t.IsInteger():
		return "LONG"
	case t.IsNumeric():
		return "DOUBLE"
	case t == array.Char:
		return "CHAR"
	default:
		return "STRING"
	}
}
