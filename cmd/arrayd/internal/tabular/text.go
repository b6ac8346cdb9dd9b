package tabular

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/sheet"
	"arrayd/cmd/arrayd/internal/textfile"
	"arrayd/internal/pgtext"
)

func init() {
	// The separator is told from the content, so the two formats are one.
	for _, name := range []string{"csv", "tsv"} {
		register(&Format{name: name, endings: []string{"." + name, "." + name + ".gz", "." + name + ".zst"}, open: openText})
	}
}

// TextOptions settle what a CSV file can leave in doubt. Their zero values go by the content.
type TextOptions struct {
	// HeaderLine is the line of the columns' names, counted from 1.
	HeaderLine int
	NoHeader   bool
	// Decimal is "." or ",".
	Decimal string
	// DateOrder is "mdy" or "dmy".
	DateOrder string
}

// textFile is read once to learn its columns' types and spellings, and again for its values.
type textFile struct {
	*Options
	file       *os.File
	header     []string
	headerLine int
	separator  rune
	columns    []textColumn
}

func openText(file *os.File, options *Options) (source, error) {
	f := &textFile{Options: options, file: file, headerLine: options.Text.HeaderLine}
	if err := f.read(f.checkRowNames); err != nil {
		return nil, err
	}
	if f.Text.HeaderLine == 0 && !f.Text.NoHeader {
		if i := slices.IndexFunc(f.header, looksLikeData); i >= 0 {
			return nil, f.errorAt(f.headerLine, fmt.Errorf("%s looks like a value, not a column's name: give --header %d if this line has the names, or --no-header if none has",
				pgtext.Excerpt(f.header[i]), f.headerLine))
		}
	}
	if f.Text.HeaderLine == 0 && f.headerLine > 1 {
		f.Warn(fmt.Sprintf("%s: the table starts on line %d, and what is above was left out", f.Path, f.headerLine))
	}
	return f, nil
}

func (f *textFile) checkRowNames(rows *sheet.Reader) error {
	switch {
	case rows.RowNames && f.Text.NoHeader:
		return f.errorAt(f.headerLine, errors.New("one cell fewer than the rows below, as in a header that R wrote; leave out --no-header"))
	case rows.RowNames:
		f.Warn(fmt.Sprintf("%s:%d: the header is one cell short, so the first column was read as R's row names", f.Path, f.headerLine))
	}
	return nil
}

func looksLikeData(text string) bool {
	p := newProfile()
	p.add(cell{text: text})
	return p.numbers.read+p.dates.read > 0 && strings.ContainsAny(text, "0123456789")
}

// read gives use a reader that stands below the file's first row.
func (f *textFile) read(use func(*sheet.Reader) error) error {
	text, err := textfile.Decode(io.NewSectionReader(f.file, 0, math.MaxInt64))
	if err != nil {
		return f.errorAt(0, err)
	}
	defer text.Close()
	rows, err := sheet.NewTableReader(f.Path, text, f.Text.HeaderLine)
	if err != nil {
		return err
	}
	f.header, f.headerLine, f.separator = rows.Header, rows.HeaderLine, rows.Separator
	return use(rows)
}

func (f *textFile) errorAt(line int, cause error) error {
	return &textfile.Error{File: f.Path, Line: line, Cause: cause}
}

// eachRow passes over comments, and the header where it is repeated, as in files that were joined.
func (f *textFile) eachRow(visit func(cells []string, line int) error) error {
	return f.read(func(rows *sheet.Reader) error {
		if f.Text.NoHeader {
			if err := visit(f.header, f.headerLine); err != nil {
				return f.errorAt(f.headerLine, err)
			}
		}
		for {
			cells, line, err := rows.Read()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if len(cells) > 1 && (isLone(cells) && strings.HasPrefix(cells[0], "# ") || !f.Text.NoHeader && slices.Equal(cells, f.header)) {
				continue
			}
			if err := visit(cells, line); err != nil {
				return f.errorAt(line, err)
			}
		}
	})
}

func isLone(cells []string) bool {
	return !slices.ContainsFunc(cells[1:], func(text string) bool { return text != "" })
}

func (f *textFile) shape() []int64 { return nil }

func (f *textFile) names() []string {
	if f.Text.NoHeader {
		return make([]string, len(f.header))
	}
	return f.header
}

var totalWords = regexp.MustCompile(`(?i)^(grand |sub)?(totals?|sum|summe|gesamt|average|mean):?$`)

func (f *textFile) settle(types []array.Type) error {
	f.columns = make([]textColumn, len(types))
	for i, name := range aflNames(f.names()) {
		f.columns[i] = textColumn{name: name, profile: newProfile()}
	}
	var last []string
	lastLine := 0
	err := f.eachRow(func(cells []string, line int) error {
		for i, text := range cells {
			f.columns[i].add(cell{line, text})
		}
		last, lastLine = cells, line
		return nil
	})
	if err != nil {
		return err
	}
	for i := range f.columns {
		if types[i], err = f.settleColumn(&f.columns[i], types[i]); err != nil {
			return err
		}
	}
	if len(last) > 1 && (totalWords.MatchString(last[0]) || len(last) > 2 && isLone(last) && types[0] == array.String) {
		f.Warn(fmt.Sprintf("%s:%d: the last row, %s, looks like a total or a note, and was loaded as data", f.Path, lastLine, pgtext.Excerpt(last[0])))
	}
	return nil
}

func (f *textFile) scan(visit func([]array.Value) error) error {
	row := make([]array.Value, len(f.columns))
	return f.eachRow(func(cells []string, _ int) (err error) {
		for i, text := range cells {
			if row[i], err = f.columns[i].parse(text); err != nil {
				return fmt.Errorf("column %s: %w", f.columns[i].name, err)
			}
		}
		return visit(row)
	})
}
