package kafka

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/formats/delimited"
	"arrayd/internal/formats/pgtext"
)

// ParseRow reads a record as one row, in the format json, csv or tsv. If the column at timeColumn is a datetime, it
// comes as an int64 of milliseconds, and so keeps its fraction of a second.
func ParseRow(format string, columns []plan.Column, timeColumn int, record []byte) ([]array.Value, error) {
	if record == nil {
		return nil, errors.New("the record is a tombstone, which has no value")
	}
	if !utf8.Valid(record) {
		return nil, errors.New("the record is not UTF-8")
	}
	record = bytes.TrimPrefix(record, []byte("\ufeff"))
	var fields []*string // nil for a null
	var err error
	switch format {
	case "csv":
		fields, err = csvFields(strings.Trim(string(record), "\r\n"))
	case "tsv":
		fields = tsvFields(strings.TrimRight(string(record), "\r\n"), columns)
	default:
		if fields, err = jsonFields(record, columns); err != nil {
			fields, err = jsonFields(quoteNonFinite(record), columns)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(fields) != len(columns) {
		return nil, fmt.Errorf("expected %d fields; got %d", len(columns), len(fields))
	}
	row := make([]array.Value, len(columns))
	for c, column := range columns {
		if fields[c] == nil {
			row[c] = array.Value{Type: column.Type, Null: 1}
		} else if row[c], err = parseField(column.Type, *fields[c], c == timeColumn); err != nil {
			return nil, fmt.Errorf("%s: %w", column.Name, err)
		}
	}
	return row, nil
}

// parseField reads a value. A datetime with an offset becomes its instant in UTC, so that events from several zones fall in the right windows.
func parseField(t array.Type, text string, isStreamTime bool) (array.Value, error) {
	if t != array.Datetime {
		return pgtext.Parse(t, text)
	}
	value, err := pgtext.Parse(array.DatetimeTZ, text)
	utc, _ := array.UnpackTZ(value.Int)
	if isStreamTime {
		return array.Value{Type: array.Int64, Int: 1000*utc + pgtext.Milliseconds(text)}, err
	}
	return array.Value{Type: t, Int: utc}, err
}

var csvGrammar = delimited.Grammar{Separator: ',', Quotings: []delimited.Quoting{delimited.Doubled}}

// csvFields reads one row of RFC 4180. It takes an empty field as null, unless it is quoted.
func csvFields(line string) (fields []*string, err error) {
	const expected = "expected one line of CSV"
	if line == "" {
		return nil, errors.New(expected + "; the record is empty")
	}
	line = strings.ReplaceAll(line, "\r\n", "\n")
	for cell := (delimited.Cell{}); !cell.IsLast; {
		cell, line, err = csvGrammar.Cut(line)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", expected, err)
		case cell.Quote == 0 && strings.ContainsAny(cell.Text, "\"\n"):
			return nil, errors.New(expected + ": a field that is not in quotes holds a quote or a line break")
		case cell.Quote == 0 && cell.Text == "":
			fields = append(fields, nil)
		default:
			fields = append(fields, new(cell.Text))
		}
	}
	return fields, nil
}

// tsvFields takes \N as null, and an empty field too unless it is a string's.
func tsvFields(line string, columns []plan.Column) []*string {
	texts := strings.Split(line, "\t")
	fields := make([]*string, len(texts))
	for i, text := range texts {
		if text != `\N` && (text != "" || i < len(columns) && columns[i].Type == array.String) {
			fields[i] = &texts[i]
		}
	}
	return fields
}
