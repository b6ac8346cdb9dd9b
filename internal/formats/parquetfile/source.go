// Package parquetfile reads a table from a Parquet file or a folder of them, and writes one as a file.
//
// parquet-go reads and writes the metadata and has the encodings and codecs. Pages are handled here, a
// vector at a time. That is several times as fast as the library's rows, and mends its gaps: it lacks the
// legacy LZ4 codec, allocates without end on a damaged LZ4 block, uses the first row group's codec
// for all, and fails on a page of nulls that has no bytes to decompress.
package parquetfile

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"arrayd/array"
	"arrayd/internal/formats"
)

// Table is the source of a table in one Parquet file, or in a folder of such files, which are its parts.
//
// Parts are matched by the names of their columns. The table has every column that some part
// has, with a type that holds the values of all parts. Only one part is open at a time.
type Table struct {
	*formats.Input
	// headings are as the files spell them, and names as AFL does.
	headings, names []string
	stored, wanted  []array.Type
	// mayRound is set for a column whose type the user chose, or whose rounding has been reported.
	mayRound []bool

	parts []part
	// origins has what is known of each column across the parts.
	origins []columnOrigin
	// places gives the columns that have a heading. A file may use a heading more than once.
	places map[string][]int
	// omitted are the headings of pandas indexes that the table goes without.
	omitted []string
}

// part is one file of a table.
type part struct {
	path string
	// handle is set if the part is open already, as a copy of standard input is.
	handle *os.File
	keys   []partitionKey
}

type columnOrigin struct {
	// typedBy is the first part that gave the column a type, and parts counts those that have it.
	typedBy string
	parts   int
	// clash says which two parts give the column types which no one type holds.
	clash        string
	isRangeIndex bool
	// countedTime describes a column of periods or durations.
	countedTime string
}

// Open finds the parts of a file or folder, and their columns. If input.File is nil, each scan
// opens the path anew, and the table holds nothing open between calls.
func Open(input *formats.Input) (*Table, error) {
	t := &Table{Input: input, parts: []part{{path: input.Path, handle: input.File}}}
	info, err := os.Stat(input.Path)
	if input.File != nil {
		info, err = input.File.Stat()
	}
	if err == nil && info.IsDir() {
		t.parts, err = findParts(input)
	}
	if err != nil {
		return nil, err
	}
	return t, t.readColumns()
}

// Headings returns the names of the columns, as the files spell them.
func (t *Table) Headings() []string { return t.headings }

// Shape returns nil, since a table is no grid.
func (t *Table) Shape() []int64 { return nil }

func (t *Table) readColumns() error {
	t.headings, t.stored, t.origins, t.places = nil, nil, nil, map[string][]int{}
	err := t.eachPart(func(f *file) error {
		countedTimes := f.countedTimes()
		for i, place := range t.place(f.columns) {
			t.origins[place].countedTime = countedTimes[f.columns[i].heading]
			t.mergeType(place, f.columns[i].t, f.path)
			t.origins[place].isRangeIndex = f.columns[i].isRangeIndex
		}
		return nil
	})
	t.names = formats.Names(t.headings)
	return err
}

func (t *Table) eachPart(use func(*file) error) error {
	for _, p := range t.parts {
		if err := guarded(func() error { return t.withPart(p, use) }); err != nil {
			return fmt.Errorf("%s: %w", p.path, err)
		}
	}
	return nil
}

func (t *Table) withPart(p part, use func(*file) error) (err error) {
	if p.handle == nil {
		if p.handle, err = os.Open(p.path); err != nil {
			return err
		}
		defer p.handle.Close()
	}
	f, err := readFooter(p, t.Input)
	if err != nil {
		return err
	}
	f.addPandasIndex(t.omitted)
	f.addPartitionKeys()
	return use(f)
}

// place returns the table's column for each of a part's, and adds those that the table lacks.
func (t *Table) place(columns []column) []int {
	places, uses := make([]int, len(columns)), map[string]int{}
	for i, c := range columns {
		if uses[c.heading] == len(t.places[c.heading]) {
			t.places[c.heading] = append(t.places[c.heading], len(t.headings))
			t.headings, t.stored, t.origins = append(t.headings, c.heading), append(t.stored, 0), append(t.origins, columnOrigin{})
		}
		places[i] = t.places[c.heading][uses[c.heading]]
		uses[c.heading]++
	}
	return places
}

// mergeType widens a column's type to hold the values of one more part.
func (t *Table) mergeType(place int, other array.Type, path string) {
	origin, known := &t.origins[place], t.stored[place]
	origin.parts++
	switch {
	case other == 0 || other == known || origin.clash != "":
	case known == 0:
		t.stored[place], origin.typedBy = other, path
	case known.IsNumeric() && other.IsNumeric():
		t.stored[place] = widerNumber(known, other)
	default:
		origin.clash = fmt.Sprintf("%s in %s and %s in %s", known, origin.typedBy, other, path)
	}
}

// widerNumber returns the type for numbers of two different types. A value that does not fit
// the type is reported when it is read.
func widerNumber(a, b array.Type) array.Type {
	switch {
	case !a.IsInteger() || !b.IsInteger():
		return array.Double
	case a.IsUnsigned() == b.IsUnsigned():
		return max(a, b)
	}
	return array.Int64
}

// Settle fills each zero in types with a type that holds the column's values in all parts.
func (t *Table) Settle(_ context.Context, types []array.Type) error {
	t.wanted, t.mayRound = types, make([]bool, len(types))
	for i, name := range t.names {
		origin := t.origins[i]
		if t.stored[i] == 0 {
			t.stored[i] = array.String
		}
		if origin.clash != "" && types[i] == 0 {
			return fmt.Errorf("the column %[1]s is %[2]s: give it one type, as in --schema '<%[1]s:string>'", name, origin.clash)
		}
		if origin.countedTime != "" && !t.IsChosen(types[i]) {
			t.Doubt("%[1]s: the column %[2]s is %[3]s, and was loaded as a count of that unit: "+
				"convert it before saving, or give --schema '<%[2]s:int64>' to accept this", t.Path, name, origin.countedTime)
		}
		if origin.parts < len(t.parts) && !t.IsChosen(types[i]) {
			t.Doubt("%[1]s: only %[2]d of the %[3]d files have the column %[4]s, so it is null in the rows of the others: "+
				"load different tables one by one, or give --schema '<%[4]s:%[5]s>' to accept this", t.Path, origin.parts, len(t.parts), name, t.stored[i])
		}
		types[i], t.mayRound[i] = cmp.Or(types[i], t.stored[i]), t.IsChosen(types[i])
	}
	return nil
}

// guarded runs a library's reading of a file, and makes an error of its panic on damaged bytes.
func guarded(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged("%v", cause)
		}
	}()
	return read()
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+format, args...)
}
