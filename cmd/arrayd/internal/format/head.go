package format

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
		case isBlank(text), line == 1 && isPreamble(text, piece[end+1:]):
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

// isPreamble reports whether a first line is Excel's naming of the separator, or the 0, 1, 2
// that pandas writes over columns without names.
func isPreamble(line string, below []byte) bool {
	if rest, ok := strings.CutPrefix(line, "sep="); ok && len(rest) == 1 {
		return true
	}
	fields := splitAlone(line)
	for i, field := range fields {
		if field != strconv.Itoa(i) {
			return false
		}
	}
	next, _, _ := bytes.Cut(below, []byte{'\n'})
	return len(fields) >= 3 && splitAlone(string(next))[0] != "0" // or else a chromosome is so named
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
		if err := h.checkUnplaced(s); err != nil {
			return nil, &textfile.Error{File: h.file, Line: line, Cause: err}
		}
	} else if names := h.commentNames(); names != nil {
		s.takeHeader(names)
	}
	layout, err := h.chosen().layout(s)
	if err != nil {
		return nil, &textfile.Error{File: h.file, Line: line, Cause: err}
	}
	layout.separator = s.separator
	return layout, nil
}

// commentNames returns the columns' names if the last comment has them. Words in prose count
// only in BED's order, and between tabs in any, as UCSC's tables start with #bin.
func (h *Head) commentNames() []string {
	text := strings.TrimLeft(h.comment, "# ")
	names := splitAlone(text)
	var places [3]int
	for i, place := range []column{chrColumn, startColumn, endColumn} {
		places[i] = slices.IndexFunc(names, func(name string) bool { return aliases[plain(name)] == place })
	}
	if textfile.Check(text) != nil || slices.Contains(places[:], -1) || places != [3]int{0, 1, 2} && !strings.Contains(text, "\t") {
		return nil
	}
	return names
}

var startWords = regexp.MustCompile(`start|begin|^from$`)

// checkUnplaced refuses a file whose header does not name the coordinates, if they are not
// where BED has them. With chromosomes that are numbers, its rows would pass for regions.
func (h *Head) checkUnplaced(s *shape) error {
	const remedy = "name the columns chr, start and end, or list all of them, as in --columns -,chr,start,end"
	switch names := splitAlone(h.header); {
	case s.namesCoordinates() || h.columns.isWhole() || !slices.Equal(h.chosen().coordinates, bedCoordinates):
	case s.startsWithRowNumbers(names):
		return errors.New("the first column numbers the rows; " + remedy)
	case startWords.MatchString(plain(names[2])):
		return fmt.Errorf("the third column is %q, where BED has the end; %s", names[2], remedy)
	}
	return nil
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
	case len(names) == s.width-1 && aliases[plain(names[0])] == chrColumn && len(s.first) > 3 &&
		(!startsLikeNumber(s.first[1]) || s.startsWithRowNumbers(names)):
		s.header = slices.Concat([]string{""}, names) // R writes no name over its row names
	}
}

// startsWithRowNumbers reports whether the rows have a column more than the header names, and
// each is a number of its own and then a region. Where chromosomes are numbers too, nothing else
// would show that every column is one place off.
func (s *shape) startsWithRowNumbers(names []string) bool {
	if names = withoutPadding(names); len(names) > 0 && names[0] == "" {
		names = names[1:]
	}
	if len(names) != s.width-1 || len(names) < 3 {
		return false
	}
	seen := map[string]bool{}
	for _, fields := range s.firstRows() {
		if len(fields) < 4 {
			continue // a bad row, which is reported in its turn
		}
		start, startErr := parseReal(fields[2])
		end, endErr := parseReal(fields[3])
		if seen[fields[0]] || !startsLikeNumber(fields[0]) || startErr == nil && endErr == nil && start > end || endErr != nil && len(seen) == 0 {
			return false
		}
		seen[fields[0]] = true
	}
	return true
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
