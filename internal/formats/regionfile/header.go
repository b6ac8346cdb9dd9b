package regionfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arrayd/internal/formats/textfile"
	"arrayd/internal/lazyregexp"
)

// indexOfPlace returns which of a header's names means a column that places a region, or -1.
func indexOfPlace(names []string, place column) int {
	return slices.IndexFunc(names, func(name string) bool { return placeNamed(name) == place })
}

// NamesRegions reports whether a table's columns include a chromosome, a start and an end.
func NamesRegions(names []string) bool {
	names = withUCSCNames(names)
	return min(indexOfPlace(names, chrColumn), indexOfPlace(names, startColumn), indexOfPlace(names, endColumn)) >= 0
}

// namesInComment returns the columns' names if a comment has them. Words in prose count only in
// BED's order, and between tabs in any, as UCSC's tables start with #bin.
func namesInComment(comment string) []string {
	text := strings.TrimLeft(comment, "# ")
	names := withUCSCNames(splitAlone(text))
	names[0] = strings.TrimLeft(names[0], "# ") // a spreadsheet puts the # inside the quotes
	chr, start, end := indexOfPlace(names, chrColumn), indexOfPlace(names, startColumn), indexOfPlace(names, endColumn)
	position := indexOfPosition(names)
	inOrder := chr == 0 && (start == 1 && end == 2 || position == 1)
	isRow := strings.Contains(text, "\t") || separatorOf(text) != 0 && !strings.Contains(text, ", ")
	if textfile.Check(text) == nil && (inOrder || isRow && (chr == 0 || chr > 0 && max(start, position) >= 0 || namesPair(names))) {
		return names
	}
	return nil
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

// checkUnusedHeader questions a file whose header [shape.takeHeader] has passed over, if the names say that the
// regions are other than the layout reads them. It is no error, since a script may have rewritten only the rows.
func (l *Layout) checkUnusedHeader(s *shape, names []string) {
	passedOver := fmt.Sprintf("the header has %d names and the rows have %d columns, so it is passed over, though ", len(names), s.width)
	for _, place := range []column{chrColumn, startColumn, endColumn, strandColumn} {
		if i := indexOfPlace(names, place); 0 <= i && i < s.width && i != l.indexOf(place.role) {
			l.doubt(passedOver + fmt.Sprintf("it calls column %d %s; give each column one name, or list all of them in --columns", i+1, shown(names[i])))
			return
		}
	}
	if s.origin == Unstated && !l.oneBased && s.originNamedBy(names) == OneBased {
		l.doubt(passedOver + "it is that of a table which counts from 1; give each column one name, or give --zero-based or --one-based")
	}
}

// originNamedBy returns the origin that some names would give the file as its header: the one that
// they state, or else that of the tool that writes them.
func (s *shape) originNamedBy(names []string) (origin Origin) {
	if start := indexOfPlace(names, startColumn); start >= 0 {
		origin = originStatedBy(names[start])
	}
	named := *s
	named.header = names
	if tool := recognise(&named); tool != nil {
		return cmp.Or(origin, tool.origin)
	}
	return origin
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
	return indexOfPlace(s.header, startColumn) >= 0
}

// headerHas reports whether the header has all of some names, given as [plain] gives them.
func (s *shape) headerHas(names ...string) bool {
	for _, want := range names {
		if !slices.ContainsFunc(s.header, func(name string) bool { return plain(name) == want }) {
			return false
		}
	}
	return true
}

// headerStarts is [shape.headerHas] for the header's first names, in order.
func (s *shape) headerStarts(names ...string) bool {
	return len(s.header) >= len(names) && slices.EqualFunc(s.header[:len(names)], names, func(name, want string) bool { return plain(name) == want })
}

var (
	startWords = lazyregexp.New(`start|begin|^from$`)
	endWords   = lazyregexp.New(`end|stop|fin|right|last|^to$|^e$|^pos|2$`)
	// After a position there mostly comes a sample's name, so only a plain word for an end is one.
	plainEndWords = lazyregexp.New(`^(end|stop)|(end|stop)$|^(pos|position|bp)2$`)
	// placeholder matches what R, pandas, Spark and spreadsheets call a column that has only a number.
	placeholder = lazyregexp.New(`^(?:v|x|c|f|col|column|field|var|unnamed:)?([0-9]+)$`)
)

// isUnnamed reports whether the header calls a column nothing, or by its place: V4 over the fourth
// column is no name, but C1 there is a sample's.
func (s *shape) isUnnamed(column int) bool {
	number := placeholder().FindStringSubmatch(plain(s.header[column]))
	return isMissing(s.header[column]) || number != nil && (number[1] == strconv.Itoa(column) || number[1] == strconv.Itoa(column+1))
}

const placesRemedy = "name the columns chr, start and end, or list all of them, as in --columns -,chr,start,end"

// checkUnplaced refuses a file whose row of names does not name the coordinates, if they are not
// where BED has them. With chromosomes that are numbers, its rows would pass for regions.
func (s *shape) checkUnplaced(names []string) error {
	switch {
	case len(names) < 3 || s.namesCoordinates():
	case s.startsWithRowNumbers(names):
		return errors.New("the first column numbers the rows; " + placesRemedy)
	case startWords().MatchString(plain(names[2])):
		return fmt.Errorf("the third column is %q, where BED has the end; %s", names[2], placesRemedy)
	}
	return nil
}

// checkHasEnd refuses a file whose header names a start, and no end after it.
func (s *shape) checkHasEnd() error {
	namesStart := indexOfPlace(s.header, startColumn) == 1 || indexOfPosition(s.header) == 1
	if len(s.header) < 3 || !namesStart || s.namesEnd() {
		return nil
	}
	return fmt.Errorf("the header says that the third column is %q, where BED has the end; %s", s.header[2], placesRemedy)
}

// namesEnd reports whether the header names an end, or has a name that may mean one where BED has it.
func (s *shape) namesEnd() bool {
	switch position := indexOfPosition(s.header); {
	case indexOfPlace(s.header, endColumn) >= 0:
		return true
	case len(s.header) < 3 || position == 2:
		return false
	case position == 1:
		return plainEndWords().MatchString(plain(s.header[2]))
	}
	return s.isUnnamed(2) || endWords().MatchString(plain(s.header[2]))
}

// namedColumns returns the columns of a table with a header. Its names win over BED's positions:
// the fourth column is BED's name only if the header calls it that, or nothing.
func (s *shape) namedColumns() []column {
	standard := slices.Clone(bed6)
	for i := 3; i < min(len(s.header), len(standard)); i++ {
		if !s.isUnnamed(i) && (standard[i] != strandColumn || !s.holdsStrands(i)) {
			standard[i] = column{name: s.header[i]}
		}
	}
	return s.byHeader(standard, bed12)
}

// holdsStrands reports whether a column has only + and -, and what stands for neither.
func (s *shape) holdsStrands(column int) bool {
	stranded := false
	for _, fields := range s.firstRows() {
		switch {
		case column >= len(fields) || fields[column] == "*" || isMissing(fields[column]):
		case fields[column] == "+" || fields[column] == "-":
			stranded = true
		default:
			return false
		}
	}
	return stranded
}

// tableLayout reads a tool's table by its header or, if that has been cut off, as the tool's first
// columns and any further ones.
func (s *shape) tableLayout(format string, standard ...column) (*Layout, error) {
	if s.namesCoordinates() && s.columns.list == nil {
		return newBEDLayout(s.namedColumns())
	}
	if standard == nil && s.first == nil { // an empty file is a sample with no regions
		standard = bed12[:3]
	}
	if standard == nil {
		return nil, fmt.Errorf("a table of %s needs its header, with a name for each column; without one, list them, as in --columns -,chr,start,end", format)
	}
	return layoutByPosition(s, format, standard)
}

// byHeader returns the columns as the file's header names them. A name that means nothing
// here stands for the standard column in its place, as long as the header keeps the
// standard order; known has the other features that the header may name.
func (s *shape) byHeader(standard, known []column) []column {
	columns := make([]column, len(s.header))
	reordered := false
	for i, name := range s.header {
		if c, ok := findColumn(name, known); ok && !slices.Contains(columns, c) {
			columns[i] = c
			reordered = reordered || i >= len(known) || known[i] != c
		}
	}
	// If a coordinate has moved, the name of whatever stands first need not mean the chromosome.
	moved := false
	for i, place := range []column{chrColumn, startColumn, endColumn} {
		at := slices.Index(columns, place)
		moved = moved || at >= 0 && at != i
	}
	for i, c := range columns {
		switch {
		case c.role != 0:
		case i == 0 && s.header[i] == "" && reordered: // a data frame's row names
			columns[i] = skipColumn
		case i < len(standard) && !slices.Contains(columns, standard[i]) && (!reordered || !moved && i < 3):
			columns[i] = standard[i]
		default:
			columns[i].name = s.nameOf(i)
		}
	}
	return s.withTypes(columns)
}
