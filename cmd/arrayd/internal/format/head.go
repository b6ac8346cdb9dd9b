package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"arrayd/cmd/arrayd/internal/textfile"
)

// Head reads the start of a file, and settles its layout. Its errors are a [*textfile.Error].
type Head struct {
	file    string
	format  *Format
	columns Columns
	// comment is the last comment so far, which may name the columns.
	comment string
	// header is the row of column names, if one has been seen.
	header     string
	headerLine int
}

// NewHead starts on a file. If the format is nil, it is BED unless the file says otherwise.
func NewHead(file string, f *Format, columns Columns) *Head {
	if columns.isWhole() {
		f = listed(columns)
	}
	return &Head{file: file, format: f, columns: columns}
}

// listed returns the format of files whose every column the user has named.
func listed(columns Columns) *Format {
	f := &Format{layout: func(s *shape) (*Layout, error) {
		return newLayout(s.extend(nil), nameColumn, scoreColumn).fixed("--columns"), nil
	}}
	for i, c := range columns.list {
		if c.role == leftRole || c.role == rightRole {
			f.coordinates = append(f.coordinates, i)
		}
	}
	return f
}

// Read takes the next piece of a file, whose first line has the given number. Once a piece
// has a row of data it returns the layout, the piece from that row on, and the row's line.
// Until then the layout is nil.
func (h *Head) Read(piece []byte, line int) (layout *Layout, rows []byte, firstLine int, err error) {
	for ; len(piece) > 0; line++ {
		end := bytes.IndexByte(piece, '\n')
		switch text := string(piece[:end]); {
		case isBlank(text):
		case isRemark(text):
			h.noteRemark(text)
		case h.header == "" && h.isHeader(text):
			h.header, h.headerLine = text, line
		default:
			layout, err = h.settle(piece, line)
			return layout, piece, line, err
		}
		piece = piece[end+1:]
	}
	return nil, nil, line, nil
}

// Empty returns the layout of a file that has ended with no row of data.
func (h *Head) Empty() (*Layout, error) {
	if h.header != "" && !slices.ContainsFunc(splitAlone(h.header), func(name string) bool { return aliases[plain(name)] == chrColumn }) {
		return nil, &textfile.Error{File: h.file, Line: h.headerLine, Cause: errors.New("neither a region nor the names of a region's columns")}
	}
	return h.settle(nil, 0)
}

func (h *Head) noteRemark(text string) {
	h.comment = text
	lower := strings.ToLower(strings.ReplaceAll(text, `"`, ""))
	for _, f := range formats {
		if (h.format == nil || h.format == bed) && slices.ContainsFunc(f.marks, func(mark string) bool { return hasMark(lower, mark) }) {
			h.format = f
		}
	}
}

// hasMark reports whether a comment starts with a mark, or a track line has it as a setting.
func hasMark(line, mark string) bool {
	return strings.HasPrefix(line, mark) || strings.HasPrefix(line, "track") && slices.Contains(strings.Fields(line), mark)
}

func (h *Head) chosen() *Format {
	if h.format == nil {
		return bed
	}
	return h.format
}

// isHeader reports whether a line has names where rows have coordinates.
func (h *Head) isHeader(line string) bool {
	fields, coordinates := splitAlone(line), h.chosen().coordinates
	// With one coordinate to go by, a row with a slip in it would pass for a header.
	if first := plain(fields[0]); len(coordinates) == 1 && aliases[first] != chrColumn && first != "name" {
		return false
	}
	for _, i := range coordinates {
		if i >= len(fields) || !isName(fields[i]) {
			return false
		}
	}
	return textfile.Check(line) == nil
}

func isName(field string) bool {
	first, _ := utf8.DecodeRuneInString(field)
	_, err := parseReal(field)
	return (unicode.IsLetter(first) || first == '_') && !isMissing(field) && err != nil
}

func (h *Head) settle(rows []byte, line int) (*Layout, error) {
	s := newShape(rows, h.chosen().coordinates, h.columns)
	if err := checkWidth(s.width); err != nil && h.format != vcf {
		return nil, &textfile.Error{File: h.file, Line: line, Cause: err}
	}
	if h.header != "" {
		s.takeHeader(splitAlone(h.header))
	} else if names := splitAlone(strings.TrimLeft(h.comment, "# ")); textfile.Check(h.comment) == nil && len(names) >= 3 &&
		aliases[plain(names[0])] == chrColumn && aliases[plain(names[1])] == startColumn && aliases[plain(names[2])] == endColumn {
		s.takeHeader(names)
	}
	layout, err := h.chosen().layout(s)
	if err != nil {
		return nil, &textfile.Error{File: h.file, Line: line, Cause: err}
	}
	layout.separator = s.separator
	return layout, nil
}

// shape is what a format may go by to make a file's layout.
type shape struct {
	columns Columns
	// header has a name for each of the file's columns, or is nil.
	header []string
	// first is the first row that has coordinates, and width its number of columns, less any
	// empty ones that all the first rows end in, which make the file padded.
	first  []string
	width  int
	padded bool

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
			if read += len(line); len(s.rows) == mostRows || read > mostBytes {
				break
			}
		}
	}
	return s.rows
}

// takeHeader keeps the names if they are as many as the columns.
func (s *shape) takeHeader(names []string) {
	names = withoutPadding(names)
	switch {
	case len(names) > maxColumns:
	case s.first == nil || s.width <= len(names) && len(names) <= len(s.first):
		s.header, s.width, s.padded = names, len(names), false
	case len(names) == s.width-1 && aliases[plain(names[0])] == chrColumn && len(s.first) > 3 && !startsLikeNumber(s.first[1]):
		s.header = slices.Concat([]string{""}, names) // R writes no name over its row names
	}
}

// namesCoordinates reports whether the header has real names, not V1, V2, V3.
func (s *shape) namesCoordinates() bool {
	return slices.ContainsFunc(s.header, func(name string) bool { return aliases[plain(name)] == startColumn })
}

// refuseColumns is for a format that has no further columns to name.
func (s *shape) refuseColumns(format string) error {
	if s.columns.list != nil {
		return fmt.Errorf("--columns is for BED and its kin, not for %s", format)
	}
	return nil
}
