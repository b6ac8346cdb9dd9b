package shell

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/cmd/arrayd/internal/table"
	"arrayd/internal/lex"
)

// describe is \d.
func (s *Shell) describe(ctx context.Context, argument string) error {
	return s.present(ctx, "", func(out io.Writer) error {
		if argument == "" {
			return s.listArrays(ctx, out)
		}
		query, err := connect.AsQuery(argument)
		if err != nil {
			return err
		}
		schema, err := s.conn.Schema(ctx, query)
		if err != nil {
			return err
		}
		return s.printTexts(out, []string{"column", "kind", "type", "range", "notes"}, describeColumns(schema))
	})
}

func (s *Shell) listArrays(ctx context.Context, out io.Writer) error {
	arrays, err := s.conn.Arrays(ctx)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, a := range arrays {
		dims, attrs := columnNames(a.Schema())
		rows = append(rows, []string{a.Name, strings.Join(dims, ", "), strings.Join(attrs, ", ")})
	}
	return s.printTexts(out, []string{"name", "dimensions", "attributes"}, rows)
}

func columnNames(schema array.Schema) (dims, attrs []string) {
	for _, d := range schema.Dims {
		dims = append(dims, d.Name)
	}
	for _, a := range schema.Attrs {
		attrs = append(attrs, a.Name)
	}
	return dims, attrs
}

func describeColumns(schema array.Schema) [][]string {
	labels := func(source string) string {
		if source == "" {
			return ""
		}
		return "labels " + source
	}
	var rows [][]string
	for _, d := range schema.Dims {
		high := "*"
		if d.High != array.MaxCoordinate {
			high = strconv.FormatInt(d.High, 10)
		}
		notes := strings.TrimSpace(labels(d.Labels) + describeCoords(d.Coords) + describeUnits(d.Properties))
		rows = append(rows, []string{d.Name, "dimension", d.ShownType().String(), fmt.Sprintf("%d:%s", d.Low, high), notes})
	}
	for _, a := range schema.Attrs {
		notes := strings.TrimSpace(labels(a.Labels) + describeUnits(a.Properties))
		if a.NotNull {
			notes = strings.TrimSpace("not null " + notes)
		}
		rows = append(rows, []string{a.Name, "attribute", a.Type.String(), "", notes})
	}
	return rows
}

func describeCoords(c *array.Coords) string {
	switch {
	case c == nil:
		return ""
	case c.Len() == 0:
		return "no coords yet"
	case c.Calendar != "":
		return fmt.Sprintf("coords %s to %s calendar %s", c.Value(0), c.Value(c.Len()-1), c.Calendar)
	}
	return fmt.Sprintf("coords %s to %s", c.Value(0), c.Value(c.Len()-1))
}

func describeUnits(properties array.Properties) string {
	if units := properties.Get("units"); units != "" {
		return " in " + units
	}
	return ""
}

// printTexts prints a table that the shell has made itself.
func (s *Shell) printTexts(out io.Writer, header []string, rows [][]string) error {
	columns := make([]connect.Column, len(header))
	for i, name := range header {
		columns[i] = connect.Column{Name: name, Type: array.String}
	}
	cells := make([]connect.Row, len(rows))
	for i, texts := range rows {
		for _, text := range texts {
			cells[i] = append(cells[i], []byte(text))
		}
	}
	return s.printTable(out, columns, table.SourceOf(cells))
}

// explainOperator is \h.
func (s *Shell) explainOperator(ctx context.Context, name string) error {
	return s.present(ctx, "", func(out io.Writer) error {
		if name == "" {
			return s.listOperators(ctx, out)
		}
		records, err := s.conn.Records(ctx, "help("+lex.QuoteString(name)+")")
		if err != nil {
			return err
		}
		var text strings.Builder
		for _, entry := range records {
			meaning := wrap(strings.Fields(entry["meaning"]), "    ", s.screen().Width)
			fmt.Fprintf(&text, "%s\n\n%s\nExample:\n    %s\n\n", entry["signature"], meaning, entry["example"])
		}
		_, err = io.WriteString(out, printable.Text(text.String()))
		return err
	})
}

func (s *Shell) listOperators(ctx context.Context, out io.Writer) error {
	names, err := s.conn.Names(ctx, "operators")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Operators (\\h NAME explains one):\n%s\n", printable.Text(wrap(names, "    ", s.screen().Width)))
	return err
}

// wrap sets words in indented lines that are narrower than width.
func wrap(words []string, indent string, width int) string {
	var text strings.Builder
	line := indent
	for _, word := range words {
		if line != indent && len(line)+len(word) >= width {
			text.WriteString(strings.TrimRight(line, " ") + "\n")
			line = indent
		}
		line += word + " "
	}
	return text.String() + strings.TrimRight(line, " ") + "\n"
}
