package sheet

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"arrayd/internal/formats/delimited"
	"arrayd/internal/formats/textfile"
)

// Rows is some whole rows of a table, not yet split into cells. It shares nothing with its [Reader].
type Rows struct {
	// Width counts the cells of the line that was read last, with the empty ones at its end.
	Width int

	name      string
	separator rune
	columns   int
	firstLine int
	splitter  *delimited.Splitter
	// isChecked means that all the text has been looked at, and isText that it was found to be UTF-8.
	isChecked, isText bool
}

// Append appends to dst a cell for each column, from the next row that is not blank, and returns
// the row's line. After the last row it returns [io.EOF]. With any error dst comes back as it was.
func (r *Rows) Append(dst []string) (_ []string, line int, err error) {
	for {
		all, line, err := r.split(dst)
		if err != nil {
			return dst, 0, err
		}
		r.Width = len(all) - len(dst)
		switch filled := len(trim(all[len(dst):])); {
		case r.Width == 0:
			return dst, 0, io.EOF
		case filled > r.columns:
			return dst, 0, r.errorAt(line, fmt.Errorf("%d cells where the header has %d; put a cell that holds %q in double quotes", filled, r.columns, r.separator))
		case filled > 0:
			for range r.columns - r.Width {
				all = append(all, "")
			}
			return all[:len(dst)+r.columns], line, nil
		}
	}
}

// Padded returns the cells of the latest row from which [Rows.Append] dropped space that was within quotes.
// They are lent until the next row is read.
func (r *Rows) Padded() []delimited.PaddedCell { return r.splitter.Padded }

// split appends the cells of the next row as they stand, or none after the last.
func (r *Rows) split(dst []string) (_ []string, line int, err error) {
	if !r.isChecked {
		r.isChecked, r.isText = true, textfile.Check(r.splitter.Rest()) == nil
	}
	all := r.splitter.Append(dst)
	line = r.firstLine + r.splitter.Line
	// Lenient quoting would let a stray quote swallow the rows below it.
	if r.splitter.SpansLines && r.splitter.HasStrayQuote {
		return nil, 0, r.errorAt(line, errors.New("a cell opens with a double quote but does not close with one"))
	}
	if !r.isText {
		for _, cell := range all[len(dst):] {
			if err := textfile.Check(cell); err != nil {
				return nil, 0, r.errorAt(line, err)
			}
		}
	}
	return all, line, nil
}

func (r *Rows) errorAt(line int, cause error) error {
	return &textfile.Error{File: r.name, Line: line, Cause: cause}
}

// trim drops the space around each cell, and the empty cells at the end.
func trim(cells []string) []string {
	for i, cell := range cells {
		if cell != "" && (mayBeSpace(cell[0]) || mayBeSpace(cell[len(cell)-1])) {
			cells[i] = strings.TrimSpace(cell)
		}
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func mayBeSpace(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf }
