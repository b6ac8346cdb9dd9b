package csvfile

import (
	"errors"
	"io"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/delimited"
	"arrayd/internal/formats/sheet"
)

// piece is some rows of the file, which one worker splits into cells.
type piece struct {
	file *textFile
	// number counts the pieces before this one.
	number int
	text   *sheet.Rows
	// cells has the rows one after another, and lines has the line of each row.
	cells []string
	lines []int
	// padded has the whole text of the quoted cells that have space at their ends, which cells lacks.
	padded []delimited.PaddedCell
	// shortLine is the first line with too few cells for the named columns, or 0. shortWidth counts its cells.
	shortLine, shortWidth int
	// err is the fault that ended the rows early.
	err error
}

// cutter gives out the pieces of a file. Every reading of a file cuts it alike.
type cutter struct {
	reader *sheet.Reader
	taken  int
}

func (c *cutter) take(p *piece) (bool, error) {
	// A piece of a wide table is longer, so that it still has enough rows to repay the work done for each column.
	const leastBytes, bytesPerColumn = 256 << 10, 512
	text, err := c.reader.NextRows(max(leastBytes, bytesPerColumn*len(p.file.header)))
	isEnd := errors.Is(err, io.EOF)
	if isEnd && c.taken > 0 {
		return false, nil
	}
	if err != nil && !isEnd {
		return false, err
	}
	p.text, p.number = text, c.taken // the first piece may have no text, and still has a header that is data
	c.taken++
	return true, nil
}

// split passes over comments, and the header where it is repeated, as in files that were joined.
func (p *piece) split() {
	f := p.file
	p.cells, p.lines, p.padded, p.shortLine, p.err = p.cells[:0], p.lines[:0], p.padded[:0], 0, nil
	if f.options.NoHeader && p.number == 0 {
		p.cells, p.lines = append(p.cells, f.header...), append(p.lines, f.headerLine)
	}
	for p.text != nil {
		cells, line, err := p.text.Append(p.cells)
		if err != nil {
			if !errors.Is(err, io.EOF) {
				p.err = err
			}
			return
		}
		row := cells[len(p.cells):]
		if len(row) > 1 && (strings.HasPrefix(row[0], "# ") && isLone(row) || !f.options.NoHeader && slices.Equal(row, f.header)) {
			continue
		}
		if p.text.Width < len(row)-f.unnamed && p.shortLine == 0 {
			p.shortLine, p.shortWidth = line, p.text.Width
		}
		p.cells, p.lines = cells, append(p.lines, line)
		for _, cell := range p.text.Padded() {
			if cell.Index < len(cells) { // or else it is a blank cell beyond the last column
				p.padded = append(p.padded, cell)
			}
		}
	}
}

// restorePadding gives the columns of text the space that quotes protected. Around a number or a date it means nothing.
func (p *piece) restorePadding() {
	columns := p.file.columns
	for _, cell := range p.padded {
		if kind := columns[cell.Index%len(columns)].kind; kind == array.String || kind == array.Char {
			p.cells[cell.Index] = cell.Text
		}
	}
}

// addTo adds a column's cells to its profile.
func (p *piece) addTo(profile *profile, column int) {
	if profile.isText() {
		return
	}
	width := len(p.file.header)
	for row, line := range p.lines {
		profile.add(cell{line, p.cells[row*width+column]})
	}
}
