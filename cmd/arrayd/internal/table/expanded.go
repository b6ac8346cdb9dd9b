package table

import (
	"bufio"
	"fmt"
	"io"

	"github.com/mattn/go-runewidth"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
)

// Expanded prints each row as a record, with a line for each column.
func Expanded(out io.Writer, columns []connect.Column, rows Source) error {
	names, width := make([]string, len(columns)), 0
	for i, column := range columns {
		names[i] = printable.Line(column.Name)
		width = max(width, runewidth.StringWidth(names[i]))
	}
	for i, name := range names {
		names[i] = runewidth.FillRight(name, width)
	}
	buffered := bufio.NewWriter(out)
	var count int64
	err := rows(func(row connect.Row) error {
		count++
		_, err := fmt.Fprintf(buffered, "-[ RECORD %d ]-\n", count) // a write error sticks
		for i, value := range row {
			fmt.Fprintf(buffered, "%s | %s\n", names[i], printable.Line(string(value)))
		}
		return err
	})
	if err != nil {
		return err
	}
	printCount(buffered, count)
	return buffered.Flush()
}
