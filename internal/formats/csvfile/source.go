// Package csvfile reads and writes tables as CSV and TSV. The separator is told from the content,
// so the two formats are one.
//
// A file is read twice, both times on all cores: once to learn each column's type and spelling
// from all its cells, and again for the values. Nothing is guessed from a sample.
package csvfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/formats/sheet"
	"arrayd/internal/formats/textfile"
	"arrayd/internal/lazyregexp"
)

// Options settle what a CSV file can leave in doubt. Their zero values go by the content.
type Options struct {
	// HeaderLine is the line of the columns' names, counted from 1.
	HeaderLine int
	NoHeader   bool
	// Decimal is "." or ",".
	Decimal string
	// DateOrder is "mdy" or "dmy".
	DateOrder string
}

// textFile is the source of a file's rows.
type textFile struct {
	*formats.Input
	options    Options
	header     []string
	headerLine int
	// unnamed counts the columns after the last one that has a name.
	unnamed   int
	separator rune
	columns   []textColumn
	// shortRowLine is the first line that has too few cells for the named columns, or 0.
	shortRowLine int
	// pieceRows has the number of rows in each piece of the file, as the first reading cut it.
	pieceRows []int
	// provenNumbers and provenDates tell, for each spelling, whether some column can be read only with it.
	provenNumbers, provenDates [2]bool
}

// Open finds a file's header.
func Open(input *formats.Input, options Options) (formats.Source, error) {
	f := &textFile{Input: input, options: options, headerLine: options.HeaderLine}
	if err := f.read(f.checkHeader); err != nil {
		return nil, err
	}
	if f.options.HeaderLine == 0 && !f.options.NoHeader {
		if i := slices.IndexFunc(f.header, looksLikeData); i >= 0 {
			return nil, f.errorAt(f.headerLine, fmt.Errorf("%s looks like a value, not a column's name: give --header %d if this line has the names, or --no-header if none has",
				pgtext.Excerpt(f.header[i]), f.headerLine))
		}
	}
	return f, nil
}

// checkHeader says what was assumed in finding the header.
func (f *textFile) checkHeader(rows *sheet.Reader) error {
	isGuessed := f.options.HeaderLine == 0
	switch {
	case isGuessed && rows.Title != "":
		f.Doubt("%s: the table starts on line %d, and what is above was left out, such as %s: give --header with the line that names the columns",
			f.Path, f.headerLine, pgtext.Excerpt(rows.Title))
	case isGuessed && f.headerLine > 1:
		f.Notices.Inform(fmt.Sprintf("%s: the table starts on line %d, and what is above was left out", f.Path, f.headerLine))
	}
	switch {
	case rows.RowNames && f.options.NoHeader:
		return f.errorAt(f.headerLine, errors.New("one cell fewer than the rows below, as in a header that R wrote; leave out --no-header"))
	case rows.RowNames && isGuessed:
		f.Doubt("%s: the header is one cell short, so the first column was read as R's row names: add the missing name, or give --header %d to accept this",
			f.place(f.headerLine), f.headerLine)
	case rows.Width > len(rows.Header):
		named := len(f.header)
		if err := f.findUnnamedColumns(rows); err != nil {
			return err
		}
		if f.unnamed > 0 && isGuessed && !f.options.NoHeader {
			f.Doubt("%[1]s: this line was read as the header, though it has no name for column %[2]d, which became column%[2]d: give --header with the line that names the columns",
				f.place(f.headerLine), named+1)
		}
	}
	return nil
}

// findUnnamedColumns reads a file whose header ends in empty cells, to learn which of them have
// values below. Many programs end every line with a separator, which starts no column.
func (f *textFile) findUnnamedColumns(rows *sheet.Reader) error {
	named, width := len(rows.Header), rows.Width
	rows.Header = append(rows.Header, make([]string, width-named)...)
	for {
		cells, _, err := rows.Read()
		if errors.Is(err, io.EOF) {
			f.header = rows.Header[:named+f.unnamed]
			return nil
		} else if err != nil {
			return err
		}
		// A row that is wider than the header has a stray separator, and proves no column.
		for i := named + f.unnamed; i < width && rows.Width <= width; i++ {
			if cells[i] != "" {
				f.unnamed = i + 1 - named
			}
		}
	}
}

func looksLikeData(text string) bool {
	p := newProfile()
	p.add(cell{text: text})
	return p.numbers.read+p.dates.read > 0 && strings.ContainsAny(text, "0123456789")
}

// read gives use a reader that stands below the file's first row.
func (f *textFile) read(use func(*sheet.Reader) error) error {
	text, err := textfile.Decode(io.NewSectionReader(f.File, 0, math.MaxInt64))
	if err != nil {
		return f.errorAt(0, err)
	}
	defer text.Close()
	rows, err := sheet.NewTableReader(f.Path, text, f.options.HeaderLine)
	if err != nil {
		return err
	}
	rows.Header = append(rows.Header, make([]string, f.unnamed)...)
	f.header, f.headerLine, f.separator = rows.Header, rows.HeaderLine, rows.Separator
	return use(rows)
}

func (f *textFile) place(line int) string { return fmt.Sprintf("%s:%d", f.Path, line) }

func (f *textFile) errorAt(line int, cause error) error {
	return &textfile.Error{File: f.Path, Line: line, Cause: cause}
}

func isLone(cells []string) bool {
	return !slices.ContainsFunc(cells[1:], func(text string) bool { return text != "" })
}

func (f *textFile) Shape() []int64 { return nil }

func (f *textFile) Headings() []string {
	if f.options.NoHeader {
		return make([]string, len(f.header))
	}
	return f.header
}

var totalWords = lazyregexp.New(`(?i)^(grand |sub)?(totals?|sum|summe|gesamt|average|mean):?$`)

func (f *textFile) Settle(ctx context.Context, types []array.Type) error {
	s, err := f.survey(ctx)
	if err != nil {
		return err
	}
	f.columns = make([]textColumn, len(types))
	for i, name := range formats.Names(f.Headings()) {
		c := &f.columns[i]
		c.name, c.profile = name, &s.profiles[i]
		for each := range spelling(2) {
			f.provenNumbers[each] = f.provenNumbers[each] || c.numbers.proves(each)
			f.provenDates[each] = f.provenDates[each] || c.dates.proves(each)
		}
	}
	for i := range f.columns {
		if types[i], err = f.settleColumn(&f.columns[i], types[i]); err != nil {
			return err
		}
	}
	f.checkOuterRows(s, types)
	return nil
}

// checkOuterRows questions a first row that looks like units, and a last one that looks like a total.
// Units other than a dash are text among numbers, which [textFile.checkText] refuses.
func (f *textFile) checkOuterRows(s *survey, types []array.Type) {
	isAllText := !slices.ContainsFunc(types, func(t array.Type) bool { return t != array.String })
	if !f.options.NoHeader && !isAllText && hasOnlyDashes(s.firstRow) {
		f.Doubt("%s: the first row has only dashes, as a row of units may, and was loaded as data: remove it if it is one, or else write NA for its missing values", f.place(s.firstLine))
	}
	if last := s.lastRow; len(last) > 1 && (totalWords().MatchString(last[0]) || len(last) > 2 && isLone(last) && types[0] == array.String) {
		f.Doubt("%s: the last row, %s, looks like a total or a note, and was loaded as data: remove it if it is one", f.place(s.lastLine), pgtext.Excerpt(last[0]))
	}
}

// hasOnlyDashes passes over empty cells.
func hasOnlyDashes(row []string) bool {
	return slices.Contains(row, "-") && !slices.ContainsFunc(row, func(text string) bool { return text != "-" && text != "" })
}
