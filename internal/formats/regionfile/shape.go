package regionfile

import (
	"bytes"
	"slices"

	"arrayd/array"
)

// shape is what a format may go by to make a file's layout.
type shape struct {
	// columns and origin are what the user has said.
	columns Columns
	origin  Origin
	// types are those of the columns, if the file declares them.
	types []array.Type
	// header has a name for each of the file's columns, or is nil.
	header []string
	// first is the first row that has coordinates, and width its number of columns, less any
	// empty ones that all the first rows end in, which make the file padded.
	first  []string
	width  int
	padded bool

	// commaColumns are the columns that are read as text only because their numbers have commas.
	commaColumns []string

	separator byte
	text      []byte
	rows      [][]string
}

func newShape(text []byte, coordinates []int, columns Columns) *shape {
	s := &shape{text: text, columns: columns}
	if len(text) == 0 {
		return s
	}
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	s.separator = separatorOf(string(line))
	s.first = split(nil, string(line), s.separator)
	hasCoordinates := func(fields []string) bool {
		return !slices.ContainsFunc(coordinates, func(i int) bool { return i >= len(fields) || !startsLikeNumber(fields[i]) })
	}
	if !hasCoordinates(s.first) { // a bad first row must not make the good ones bad
		if i := slices.IndexFunc(s.firstRows(), hasCoordinates); i >= 0 {
			s.first = s.firstRows()[i]
		}
	}
	s.width = len(withoutPadding(s.first))
	if s.width < len(s.first) {
		for _, fields := range s.firstRows() {
			s.width = max(s.width, min(len(withoutPadding(fields)), len(s.first)))
		}
	}
	s.padded = s.width < len(s.first)
	return s
}

// firstRows returns the fields of the file's first rows. Few files need them looked at.
func (s *shape) firstRows() [][]string {
	const mostRows, mostBytes = 2000, 1 << 20
	if s.rows == nil {
		read := 0
		for line := range bytes.Lines(s.text) {
			if text := string(line[:len(line)-1]); !isBlank(text) && !isRemark(text) {
				s.rows = append(s.rows, split(nil, text, s.separator))
			}
			read += len(line)
			if len(s.rows) == mostRows || read > mostBytes {
				break
			}
		}
	}
	return s.rows
}

// numbersAt returns some fields of a row as numbers, or nil unless all are.
func numbersAt(fields []string, columns ...int) []float64 {
	numbers := make([]float64, len(columns))
	for i, column := range columns {
		if column >= len(fields) {
			return nil
		}
		var err error
		if numbers[i], err = parseReal(fields[column]); err != nil {
			return nil
		}
	}
	return numbers
}
