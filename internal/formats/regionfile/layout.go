package regionfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"arrayd/array"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/notice"
)

// role says what a column of a file holds.
type role uint8

const (
	chrRole role = iota + 1
	leftRole
	rightRole
	strandRole
	textRole
	integerRole
	realRole
	skipRole
)

var featureTypes = map[role]array.Type{textRole: array.String, integerRole: array.Int64, realRole: array.Double}

// column is one column of a file.
type column struct {
	name string
	role role
	// optional means that -1 stands for "not given".
	optional bool
	// guessedReal means that the column is of doubles only because the file's first rows have numbers there.
	guessedReal bool
	// slot is where a number or a text goes in a [row].
	slot int
}

func (c column) isFeature() bool { return featureTypes[c.role] != 0 }

func textColumn(name string) column    { return column{name: name, role: textRole} }
func integerColumn(name string) column { return column{name: name, role: integerRole} }
func realColumn(name string) column    { return column{name: name, role: realRole} }

// The columns that many formats have.
var (
	chrColumn    = column{name: "chromosome", role: chrRole}
	startColumn  = column{name: "start", role: leftRole}
	endColumn    = column{name: "end", role: rightRole}
	strandColumn = column{name: "strand", role: strandRole}
	nameColumn   = textColumn("name")
	scoreColumn  = realColumn("score")
	skipColumn   = column{role: skipRole}
)

// Layout says how the rows of one file become regions. It never changes once a [Head] has
// returned it, so workers share it.
type Layout struct {
	// Features are the attributes that each region gets.
	Features []array.Attribute
	// Notices say what was assumed of the file, if the user should know.
	Notices []notice.Notice
	// Lengths has those of the chromosomes, by their names as written, if a file of signal states them.
	Lengths map[string]int64
	// HasReads means that the file is BAM or SAM.
	HasReads bool

	columns []column
	// blank is a row before its columns are read.
	blank []int64
	// separator is a comma or a semicolon, or else zero: tabs if a line has any, or spaces.
	separator byte
	// oneBased means that starts count from 1 and ends are included.
	oneBased bool
	// mayBeEmpty means that a region counted from 1 may end just before its start, and so have no bases.
	mayBeEmpty bool
	// openEnded means that a row may have further columns, which are not read.
	openEnded bool
	// unknownStrand means that ? is a strand.
	unknownStrand bool
	// endMarks start a line that ends the regions before the file ends.
	endMarks []string
	// respell rewrites a row's fields as the columns want them. Only the careful path calls it, so
	// it must leave as they are the rows that the fast path takes.
	respell func(fields []string) ([]string, error)
	// derive completes a row from the columns that have been read.
	derive func(row) error
	// readFurther takes from a whole line what the further columns of an open-ended row say of its
	// region, which is complete but for that.
	readFurther func(r row, line string) error
	// widthFrom says, for an error, where the number of columns comes from.
	widthFrom string
	// hint is added to an error in the columns from hintFrom on.
	hint     string
	hintFrom int
}

// newLayout makes a layout whose features are the leading ones, null unless a column has
// their name, and then those of the other columns.
func newLayout(columns []column, leading ...column) *Layout {
	l := &Layout{columns: slices.Clone(columns), blank: make([]int64, featureSlots), widthFrom: "earlier rows have"}
	for _, c := range leading {
		if i := slices.IndexFunc(columns, func(other column) bool { return other.name == c.name }); i >= 0 {
			l.columns[i].slot = l.addFeature(columns[i])
		} else {
			l.addFeature(c)
		}
	}
	for i := range l.columns {
		switch c := &l.columns[i]; {
		case c.role == leftRole:
			c.slot = leftSlot
		case c.role == rightRole:
			c.slot = rightSlot
		case c.isFeature() && c.slot == 0:
			c.slot = l.addFeature(*c)
		}
	}
	return l
}

var dimensionNames = []string{"sid", "chr", "left", "right", "strand", "x"}

// addFeature adds a feature that is null until it is set, and returns its slot. A name that
// is in use gets _2.
func (l *Layout) addFeature(c column) int {
	name := c.name
	for n := 2; slices.Contains(dimensionNames, name) || l.slotOf(name) >= 0; n++ {
		name = c.name + "_" + strconv.Itoa(n)
	}
	if c.name == "sid" {
		l.inform("a file is one sample, so its column sid became the feature " + name + "; to keep samples apart, give each a file, as exporting to a folder does")
	}
	l.Features = append(l.Features, array.Attribute{Name: name, Type: featureTypes[c.role]})
	l.blank = append(l.blank, nullOf(featureTypes[c.role]))
	return len(l.blank) - 1
}

// slotOf returns the slot of a feature, or -1.
func (l *Layout) slotOf(name string) int {
	i := slices.IndexFunc(l.Features, func(a array.Attribute) bool { return a.Name == name })
	if i < 0 {
		return -1
	}
	return featureSlots + i
}

// indexOf returns the first column that has a role, or -1.
func (l *Layout) indexOf(r role) int {
	return slices.IndexFunc(l.columns, func(c column) bool { return c.role == r })
}

func (l *Layout) inform(text string) { l.Notices = append(l.Notices, notice.Notice{Text: text}) }

func (l *Layout) doubt(text string) {
	l.Notices = append(l.Notices, notice.Notice{Text: text, Doubt: true})
}

// fixed notes that a format, not the file's first row, sets the number of columns.
func (l *Layout) fixed(format string) *Layout {
	l.widthFrom = format + " has"
	return l
}

// atLeast notes that the layout has the fewest columns that a format may have.
func (l *Layout) atLeast(format string) *Layout {
	l.widthFrom = format + " needs at least"
	return l
}

// checkPlaces returns an error unless the columns place a region exactly once.
func checkPlaces(columns []column) error {
	count := map[role]int{}
	for _, c := range columns {
		count[c.role]++
	}
	if count[chrRole] != 1 || count[leftRole] != 1 || count[rightRole] != 1 || count[strandRole] > 1 {
		return errors.New("the columns must have one chr, one start and one end, and at most one strand")
	}
	return checkWidth(len(columns))
}

// maxColumns leaves room for the features that a layout adds to its columns.
const maxColumns = loadstream.MaxFeatures

func checkWidth(columns int) error {
	if columns > maxColumns {
		return fmt.Errorf("more than %d columns, which is the limit", maxColumns)
	}
	return nil
}
