package table

import (
	"bufio"
	"io"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/formats/delimited"
)

// CSV prints comma-separated values under a header.
func CSV(out io.Writer, columns []connect.Column, rows Source) error {
	return writeDelimited(out, columns, rows, delimited.Style{Separator: ','})
}

// GuardedCSV is [CSV] for a spreadsheet, which must not run any of the text as a formula.
func GuardedCSV(out io.Writer, columns []connect.Column, rows Source) error {
	return writeDelimited(out, columns, rows, delimited.Style{Separator: ',', GuardFormulas: true})
}

func writeDelimited(out io.Writer, columns []connect.Column, rows Source, style delimited.Style) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	var header []byte
	for _, column := range columns {
		header = append(style.Protect(append(header, column.Name...), len(header)), style.Separator)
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
				line = style.Protect(append(line, value...), len(line))
			} else {
				line = append(line, value...)
			}
			line = append(line, style.Separator)
		}
		return writeLine(line)
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}
