package scidb

import (
	"bufio"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/literal"
)

// Split cuts each line at a delimiter into the attributes of cells, all strings, as aio_input does.
// The last attribute is null, or for a ragged line "short", or "long" and the fields left over.
// It passes over so many header lines, and counts the others along the first dimension.
func Split(in *bufio.Reader, cells *literal.Cells, delimiter string, header int64) error {
	if err := skipByteOrderMark(in); err != nil {
		return err
	}
	at, values := make([]int64, len(cells.Schema.Dims)), make([]array.Value, len(cells.Schema.Attrs))
	for lines := newLineReader(in); ; {
		found, err := lines.next()
		if found && lines.number > header {
			splitFields(values, lines.text, delimiter)
			at[0] = lines.number - header - 1
			err = cells.Add(at, values)
		}
		if !found || err != nil {
			return literal.Within(err, "line %d", lines.number)
		}
	}
}

func splitFields(values []array.Value, line, delimiter string) {
	fields, last := strings.SplitN(line, delimiter, len(values)), len(values)-1
	for a := range values {
		values[a] = array.Value{Type: array.String, Null: 1}
		if a < len(fields) {
			values[a] = array.Value{Type: array.String, Text: fields[a]}
		}
	}
	if len(fields) > last {
		values[last].Text = "long" + delimiter + fields[last]
	} else if len(fields) < last {
		values[last] = array.Value{Type: array.String, Text: "short"}
	}
}
