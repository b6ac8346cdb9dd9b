package csvfile

import (
	"io"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/delimited"
	"arrayd/internal/formats/pgtext"
)

// Heading is a column of a table that is written.
type Heading struct {
	Name string
	// Null is written for each of the column's nulls.
	Null string
}

type lineEncoder struct {
	style delimited.Style
	// nulls has the cell that stands for a null in each column, quoted if it must be.
	nulls [][]byte
}

// NewSink returns a sink that writes a header and a line for each row. A null is an empty cell.
func NewSink(out io.Writer, columns []formats.Column, style delimited.Style) formats.Sink {
	headings := make([]Heading, len(columns))
	for c, column := range columns {
		headings[c].Name = column.Name
	}
	return NewHeadedSink(out, headings, style)
}

// NewHeadedSink is [NewSink] for columns that each say how their nulls are written.
func NewHeadedSink(out io.Writer, headings []Heading, style delimited.Style) formats.Sink {
	e := &lineEncoder{style: style, nulls: make([][]byte, len(headings))}
	unguarded := delimited.Style{Separator: style.Separator} // a null may be written as -1
	var header []byte
	for c, heading := range headings {
		header = append(style.Protect(append(header, heading.Name...), len(header)), style.Separator)
		if heading.Null != "" {
			e.nulls[c] = unguarded.Protect([]byte(heading.Null), 0)
		}
	}
	header[len(header)-1] = '\n'
	return formats.NewLineSink(out, string(header), e.appendLines)
}

func (e *lineEncoder) appendLines(lines []byte, rows *chunk.Batch) ([]byte, error) {
	for i := range rows.Len {
		for c := range rows.Cols {
			if v := &rows.Cols[c]; v.IsNull(i) {
				lines = append(lines, e.nulls[c]...)
			} else {
				lines = e.appendCell(lines, v, i)
			}
			lines = append(lines, e.style.Separator)
		}
		lines[len(lines)-1] = '\n'
	}
	return lines, nil
}

func (e *lineEncoder) appendCell(line []byte, v *chunk.Vector, i int) []byte {
	switch v.Type {
	case array.Int64:
		return pgtext.AppendInt(line, v.Int(i))
	case array.Double:
		return pgtext.AppendDouble(line, v.Float(i))
	case array.String, array.Char:
		return e.style.Protect(pgtext.Append(line, v, i), len(line))
	case array.Bool:
		if e.style.HasShortBools {
			break
		}
		if v.Int(i) != 0 {
			return append(line, "TRUE"...)
		}
		return append(line, "FALSE"...)
	}
	return pgtext.Append(line, v, i)
}
