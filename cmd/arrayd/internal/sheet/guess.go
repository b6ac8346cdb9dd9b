package sheet

import (
	"bytes"
	"errors"
	"io"

	"arrayd/cmd/arrayd/internal/textfile"
)

// NewTableReader is [NewReader] for a table of which no column's name is known. The separator
// is the one that cuts most rows alike, and the header is on headerLine or, if that is 0, the
// first row that is as wide as most.
func NewTableReader(name string, text io.Reader, headerLine int) (*Reader, error) {
	lines := textfile.NewLines(name, text)
	piece, _, err := lines.Next(nil, pieceSize)
	if err != nil {
		return nil, err
	}
	line := max(headerLine, 1)
	piece = skipLines(piece, line-1)
	best := survey(piece, '\t')
	for _, separator := range ";,|" {
		if other := survey(piece, separator); other.alike > best.alike {
			best = other
		}
	}
	if headerLine == 0 {
		if above := skipLines(piece, best.titleLines-1); best.titleLines > 0 && above[0] != '\n' &&
			startsWithHeader(above, best.separator) && hasRowNames(above, best.separator) {
			best.titleLines--
		}
		piece, line = skipLines(piece, best.titleLines), line+best.titleLines
	}
	r := &Reader{name: name, HeaderLine: line, Separator: best.separator, source: &source{lines: lines, text: piece}}
	r.records = newCSV(r.source, r.Separator)
	if r.Header, _, err = r.next(); errors.Is(err, io.EOF) || err == nil && len(r.Header) == 0 {
		return nil, r.errorAt(headerLine, ErrNoHeader)
	}
	r.allowForRowNames(piece)
	return r, err
}

func skipLines(text []byte, n int) []byte {
	for ; n > 0 && len(text) > 0; n-- {
		_, text, _ = bytes.Cut(text, []byte{'\n'})
	}
	return text
}

// cut is how the first rows of a text look under one separator.
type cut struct {
	separator rune
	// alike counts the rows that have the most common number of cells, if that is more than one.
	alike      int
	titleLines int
}

func survey(text []byte, separator rune) cut {
	records := newCSV(bytes.NewReader(text), separator)
	var lines, widths, filled []int
	for len(lines) < 2*maxTitleLines {
		cells, err := records.Read()
		if err != nil {
			break
		}
		if width, line := len(cells), trim(cells); len(line) > 0 {
			number, _ := records.FieldPos(0)
			lines, widths, filled = append(lines, number), append(widths, width), append(filled, len(line))
		}
	}
	c := cut{separator: separator}
	if width, count := mostCommon(widths); width > 1 {
		c.alike = count
	}
	// Titles may outnumber the rows of a short table, so only the lower half says what is usual.
	usual, _ := mostCommon(filled[len(filled)/2:])
	if width, count := mostCommon(widths[len(widths)/2:]); c.alike == 0 && width > 1 && count > 1 {
		c.alike = count
	}
	for i, width := range filled {
		if width >= usual {
			c.titleLines = lines[i] - 1
			break
		}
	}
	return c
}

// mostCommon returns the most common number, the greatest of those that tie, and its count.
func mostCommon(numbers []int) (number, count int) {
	counts := map[int]int{}
	for _, n := range numbers {
		if counts[n]++; counts[n] > count || counts[n] == count && n > number {
			number, count = n, counts[n]
		}
	}
	return number, count
}
