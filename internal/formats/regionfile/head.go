package regionfile

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"arrayd/array"
	"arrayd/internal/formats/textfile"
)

// Head reads the start of a file, and settles its layout. Its errors are a [*textfile.Error].
type Head struct {
	file    string
	format  *Format
	columns Columns
	origin  Origin
	// comment is the last comment so far, which may name the columns.
	comment string
	// header is the row of column names, if one has been seen.
	header     []string
	headerLine int
	// types are those of the columns, if the file declares them.
	types []array.Type
}

// NewHead starts on a file. If the format is nil, it is BED unless the file says otherwise.
func NewHead(file string, f *Format, columns Columns, origin Origin) *Head {
	if columns.isWhole() {
		f = listed(columns, cmp.Or(f, bed))
	}
	return &Head{file: file, format: f, columns: columns, origin: origin}
}

// Declare gives the names and types of the columns of a table that is not stored as text. Its
// rows then come from [AppendRow].
func (h *Head) Declare(names []string, types []array.Type) error {
	h.header, h.types = withUCSCNames(names), types
	isUnnamed := h.format != nil && len(names) > 0 && placeholder().MatchString(plain(names[0]))
	if indexOfPlace(h.header, chrColumn) < 0 && !namesPair(h.header) && !h.columns.isWhole() && !isUnnamed {
		return &textfile.Error{File: h.file, Cause: errors.New("no column is named chr or chrom; " + placesRemedy)}
	}
	return nil
}

// listed returns the format of files whose every column the user has named.
func listed(columns Columns, named *Format) *Format {
	f := &Format{origin: named.origin, preamble: named.preamble, layout: func(s *shape) (*Layout, error) {
		return newLayout(s.extend(nil), nameColumn, scoreColumn).fixed("--columns"), nil
	}}
	for i, c := range columns.list {
		if c.role == leftRole || c.role == rightRole {
			f.coordinates = append(f.coordinates, i)
		}
	}
	return f
}

// read takes the next piece of a file, whose first line has the given number. Once a piece
// has a row of data it returns the layout, the piece from that row on, and the row's line.
// Until then the layout is nil.
func (h *Head) read(piece []byte, line int) (layout *Layout, rows []byte, firstLine int, err error) {
	for ; len(piece) > 0; line++ {
		end := bytes.IndexByte(piece, '\n')
		switch text := string(piece[:end]); {
		case isBlank(text), line == 1 && h.header == nil && isPreamble(text, piece[end+1:]):
		case isRemark(text):
			h.noteRemark(text)
		case h.takePreamble(text):
		case h.header == nil && h.isHeader(text):
			h.header, h.headerLine = withUCSCNames(splitAlone(text)), line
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

// settleEmpty returns the layout of a file that has ended with no row of data.
func (h *Head) settleEmpty() (*Layout, error) {
	if h.headerLine > 0 && indexOfPlace(h.header, chrColumn) < 0 && !namesPair(h.header) {
		return nil, &textfile.Error{File: h.file, Line: h.headerLine, Cause: errors.New("neither a region nor the names of a region's columns")}
	}
	return h.settle(nil, 0)
}

func (h *Head) noteRemark(text string) {
	h.comment = text
	lower := strings.ToLower(strings.ReplaceAll(text, `"`, ""))
	for _, f := range allFormats {
		if (h.format == nil || h.format == bed) && slices.ContainsFunc(f.marks, func(mark string) bool { return hasMark(lower, mark) }) {
			h.format = f
		}
	}
}

// takePreamble reports whether a line is of the preamble of the file's format, which the line
// chooses if nothing has yet.
func (h *Head) takePreamble(line string) bool {
	candidates := allFormats
	if h.chosen() != bed {
		candidates = []*Format{h.format}
	}
	for _, f := range candidates {
		if f.preamble != nil && f.preamble().MatchString(line) {
			h.format = f
			return true
		}
	}
	return false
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
	// Below a comment that puts the coordinates elsewhere, a row may have text where BED has them.
	names := namesInComment(h.comment)
	if start := max(indexOfPlace(names, startColumn), indexOfPosition(names)); start >= 0 && start < len(fields) && startsLikeNumber(fields[start]) {
		return false
	}
	if chr := indexOfPlace(fields, chrColumn); chr >= 0 && (indexOfPlace(fields, startColumn) >= 0 || indexOfPosition(fields) >= 0) {
		// A bacterium's chromosome may be called Chromosome, and a region on it left or pos.
		isRow := len(coordinates) > 0 && chr < coordinates[0] && numbersAt(fields, coordinates...) != nil
		return !isRow && textfile.Check(line) == nil
	}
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
	s.origin, s.types = h.origin, h.types
	layout, err := h.layoutOf(s)
	if err != nil {
		return nil, &textfile.Error{File: h.file, Line: line, Cause: err}
	}
	layout.separator = s.separator
	return layout, nil
}

func (h *Head) layoutOf(s *shape) (*Layout, error) {
	if err := checkWidth(s.width); err != nil && h.format != vcf {
		return nil, err
	}
	names := h.header
	if names == nil {
		names = namesInComment(h.comment)
	}
	if names != nil {
		s.takeHeader(names)
	}
	f := h.chosen()
	origin := f.origin
	// A table whose columns the user lists still counts as the tool that wrote it does.
	if known := recognise(s); known != nil && (f == bed || h.columns.isWhole()) {
		origin = cmp.Or(origin, known.origin)
		if h.columns.list == nil {
			f = known
		}
	}
	isPlacedAsBED, isHeaderPassedOver := slices.Equal(f.coordinates, bedCoordinates) && !h.columns.isWhole(), names != nil && s.header == nil
	if isPlacedAsBED {
		if err := cmp.Or(s.checkUnplaced(h.header), s.checkHasEnd()); err != nil {
			return nil, err
		}
	}
	layout, err := f.layout(s)
	if err != nil {
		return nil, err
	}
	for _, name := range s.commaColumns {
		layout.doubt("the column " + shown(name) + " has numbers with commas, and is read as text; save them with a decimal point, or give it the type string in --columns")
	}
	if err := layout.settleOrigin(s, origin); err != nil {
		return nil, err
	}
	if isPlacedAsBED && isHeaderPassedOver {
		layout.checkUnusedHeader(s, withoutPadding(names))
	}
	return layout, nil
}
