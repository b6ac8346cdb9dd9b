// Package table prints a result as text: aligned, a record at a time, or delimited.
// Each printer streams, holding at most a page of rows.
package table

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
)

// Source lends each row of a result to visit, as [connect.Rows.Each] does.
type Source func(visit func(connect.Row) error) error

// SourceOf returns a source of rows that are in memory.
func SourceOf(rows []connect.Row) Source {
	return func(visit func(connect.Row) error) error {
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}
}

const (
	// A page is the rows that are measured together. Columns can widen from one page to the next.
	pageRows  = 1000
	pageBytes = 1 << 20
	// maxPadding keeps one huge value from making every row as wide.
	maxPadding = 200
)

// Aligned prints rows under a header, as psql does.
func Aligned(out io.Writer, columns []connect.Column, rows Source) error {
	t := &aligned{out: bufio.NewWriter(out), columns: columns, widths: make([]int, len(columns))}
	for i, column := range columns {
		t.header = append(t.header, printable.Line(column.Name))
		t.widths[i] = runewidth.StringWidth(t.header[i])
	}
	if err := rows(t.add); err != nil {
		return err
	}
	t.printPage()
	printCount(t.out, t.count)
	return t.out.Flush()
}

type aligned struct {
	out     *bufio.Writer
	columns []connect.Column
	header  []string // nil once printed
	widths  []int
	page    [][]string
	bytes   int
	count   int64
}

func (t *aligned) add(row connect.Row) error {
	cells := make([]string, len(row))
	for i, value := range row {
		cells[i] = printable.Line(string(value))
		t.widths[i] = max(t.widths[i], min(runewidth.StringWidth(cells[i]), maxPadding))
		t.bytes += len(value)
	}
	t.page = append(t.page, cells)
	t.count++
	if len(t.page) < pageRows && t.bytes < pageBytes {
		return nil
	}
	t.printPage()
	return t.out.Flush()
}

func (t *aligned) printPage() {
	if t.header != nil {
		t.printLine(t.header, func(_, spare int) int { return spare / 2 })
		rules := make([]string, len(t.widths))
		for i, width := range t.widths {
			rules[i] = strings.Repeat("-", width+2)
		}
		fmt.Fprintln(t.out, strings.Join(rules, "+"))
		t.header = nil
	}
	for _, cells := range t.page {
		t.printLine(cells, func(column, spare int) int {
			if t.columns[column].Type.IsNumeric() {
				return spare
			}
			return 0
		})
	}
	t.page, t.bytes = t.page[:0], 0
}

var padding = strings.Repeat(" ", maxPadding)

// printLine prints one line. Of a cell's spare width, indent says how much goes before it.
// Errors stay in t.out until it is flushed.
func (t *aligned) printLine(cells []string, indent func(column, spare int) int) {
	line := t.out.AvailableBuffer()
	for i, cell := range cells {
		spare := min(max(t.widths[i]-runewidth.StringWidth(cell), 0), maxPadding)
		before := indent(i, spare)
		if i == len(cells)-1 && cell == "" {
			break
		}
		line = append(append(append(line, ' '), padding[:before]...), cell...)
		if i < len(cells)-1 {
			line = append(append(line, padding[:spare-before]...), " |"...)
		}
	}
	_, _ = t.out.Write(append(line, '\n'))
}

func printCount(out io.Writer, count int64) {
	if count == 1 {
		fmt.Fprint(out, "(1 row)\n\n")
	} else {
		fmt.Fprintf(out, "(%d rows)\n\n", count)
	}
}
