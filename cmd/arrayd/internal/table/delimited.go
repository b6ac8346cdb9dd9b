package table

import (
	"bufio"
	"bytes"
	"io"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
)

// Delimited prints CSV and its kin. A null is an empty field and an empty string is "",
// a difference that encoding/csv cannot write.
type Delimited struct {
	Separator byte
	// GuardFormulas puts an apostrophe before text that a spreadsheet would run as a formula.
	GuardFormulas bool
}

// CSV prints comma-separated values under a header.
func CSV(out io.Writer, columns []connect.Column, rows Source) error {
	return Delimited{Separator: ','}.Print(out, columns, rows)
}

// Print prints a header and the rows.
func (d Delimited) Print(out io.Writer, columns []connect.Column, rows Source) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	var header []byte
	for _, column := range columns {
		header = append(d.appendText(header, []byte(column.Name)), d.Separator)
	}
	writeLine := func(line []byte) error {
		line[len(line)-1] = '\n'
		_, err := buffered.Write(line)
		return err
	}
	if err := writeLine(header); err != nil {
		return err
	}
	err := rows(func(row connect.Row) error {
		line := buffered.AvailableBuffer()
		for i, value := range row {
			if value != nil && columns[i].Type == array.String {
				line = d.appendText(line, value)
			} else {
				line = append(line, value...)
			}
			line = append(line, d.Separator)
		}
		return writeLine(line)
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

func (d Delimited) appendText(line, text []byte) []byte {
	if d.GuardFormulas && startsFormula(text) {
		text = append([]byte{'\''}, text...)
	}
	if len(text) > 0 && bytes.IndexByte(text, d.Separator) < 0 && !bytes.ContainsAny(text, "\"\r\n;") {
		return append(line, text...)
	}
	line = append(line, '"')
	line = append(line, bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
	return append(line, '"')
}

// startsFormula follows OWASP's list of dangerous first characters. One of them alone,
// such as a strand, is only text.
func startsFormula(text []byte) bool {
	text = bytes.TrimLeft(text, " ")
	return len(text) > 1 && bytes.ContainsAny(text[:1], "=+-@\t\r\n")
}
