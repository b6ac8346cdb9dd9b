// Package delimited splits and joins the cells of CSV and its kin. Every reader of such text uses it.
//
// A [Grammar] cuts one cell at a time, says which were quoted, and reports a quote that is out of place.
// Its options give the CSV of a Kafka record, that of SciDB, and the lines of a region file.
//
// A [Splitter] reads whole tables. It is as lenient as encoding/csv with LazyQuotes, so that 5" and
// 5'UTR "long" are cells. Unlike that package it copies nothing, and can find where rows end without
// splitting them, which lets several cores share one file.
//
// Three readers find the ends of cells for themselves, since their grammars differ by more than an option:
//
//   - In COPY's CSV a quote opens anywhere in a cell, and a row may not have arrived whole. Package pgcopy
//     takes only the [Quoting] from here.
//   - COPY's text and SciDB's tsv have backslashes in place of quotes. They disagree on what an escape stands
//     for, and on whether one can protect a tab or a line's end.
//   - The fast path of package regionfile finds the ends of many lines' cells at once. It leaves every line with
//     a quoted cell to a Grammar.
package delimited

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Splitter reads rows from text in which every line, the last included, ends in one LF.
type Splitter struct {
	// Line is the line on which the latest row starts, counted from 0.
	Line int
	// SpansLines means that a quoted cell of the latest row holds a line's end.
	SpansLines bool
	// HasStrayQuote means that a quote in the latest row neither opens nor closes a cell, nor is doubled.
	// It is sure to be set only if SpansLines is.
	HasStrayQuote bool
	// Padded has the quoted cells of the latest row that begin or end with space.
	Padded []PaddedCell

	text      string
	separator byte
	at        int // the first byte that has not been read
	lines     int // that end before at
	// ends marks the separators and LFs from at up to searched. Bit 0 is for the byte blockSize before searched.
	ends     uint64
	searched int
}

// PaddedCell is a cell whose quotes protect some space at its ends.
type PaddedCell struct {
	// Index is its place in the slice that [Splitter.Append] returned.
	Index int
	Text  string
}

// NewSplitter returns a splitter that stands before the first row.
func NewSplitter(text string, separator byte) *Splitter {
	return &Splitter{text: text, separator: separator}
}

// Rest returns the text below the latest row.
func (s *Splitter) Rest() string { return s.text[s.at:] }

// Append appends the cells of the next row, or none after the last. It passes over empty lines.
// A cell keeps the space around it, unless it is quoted. It may share the text's memory.
func (s *Splitter) Append(cells []string) []string {
	text, at, ends, searched := s.text, s.at, s.ends, s.searched
	for at < len(text) && text[at] == '\n' {
		at++
		s.lines++
		ends, searched = 0, at
	}
	s.Line, s.SpansLines, s.HasStrayQuote, s.Padded = s.lines, false, false, s.Padded[:0]
	cellQuotes := 0 // the quotes of the row that are within quoted cells or around them
	for at < len(text) {
		var cell string
		if open := openingQuote(text, at, s.separator); open >= 0 {
			cell, at = s.quotedCell(open)
			if len(strings.TrimSpace(cell)) < len(cell) {
				s.Padded = append(s.Padded, PaddedCell{len(cells), cell})
			}
			cellQuotes += strings.Count(text[open:at], `"`)
			if at < searched {
				ends &^= 2<<(at+blockSize-searched) - 1
			} else {
				ends, searched = 0, at+1
			}
		} else {
			for ends == 0 {
				ends, searched = endsInBlock(text[searched:], s.separator), searched+blockSize
			}
			end := searched - blockSize + bits.TrailingZeros64(ends)
			cell, at, ends = text[at:end], end, ends&(ends-1)
		}
		cells = append(cells, cell)
		at = min(at+1, len(text))
		if text[at-1] == '\n' {
			break
		}
	}
	if s.SpansLines && strings.Count(text[s.at:at], `"`) != cellQuotes {
		s.HasStrayQuote = true
	}
	s.at, s.ends, s.searched = at, ends, searched
	s.lines++
	return cells
}

// openingQuote returns the place of the quote with which the cell at text[at] opens, or -1.
func openingQuote(text string, at int, separator byte) int {
	if c := text[at]; c > '"' && c < utf8.RuneSelf {
		return -1
	}
	return quoteAfterSpace(text, at, separator)
}

func quoteAfterSpace(text string, at int, separator byte) int {
	if separator != '\t' { // with tabs, empty cells would pass for space
		at = len(text) - len(strings.TrimLeftFunc(text[at:], isSpaceInLine))
	}
	if at < len(text) && text[at] == '"' {
		return at
	}
	return -1
}

func isSpaceInLine(r rune) bool { return r != '\n' && unicode.IsSpace(r) }

// blockSize is how many bytes are searched at once, with a bit for each.
const blockSize = 64

// endsInBlock marks the separators and LFs among the first bytes of text, and its end. Finding many
// ends at once spares the processor a branch that it cannot predict for each cell.
func endsInBlock(text string, separator byte) (marks uint64) {
	if len(text) < blockSize {
		for i := range len(text) {
			if text[i] == separator || text[i] == '\n' {
				marks |= 1 << i
			}
		}
		return marks | 1<<len(text)
	}
	const ones, lows, gatherHighs = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	separators := ones * uint64(separator)
	for at := 0; at < blockSize; at += 8 {
		b := text[at : at+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 | uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A byte's high bit stays clear only if the byte is ASCII and equals the one that is sought.
		differs := ((word&lows ^ separators) + lows) & ((word&lows ^ ones*'\n') + lows)
		marks = marks>>8 | (^(differs | word | lows) * gatherHighs >> 56 << 56)
	}
	return marks
}

// quotedCell returns the cell that opens at text[open], and the place of the separator or LF after it.
func (s *Splitter) quotedCell(open int) (cell string, end int) {
	closing, hasQuotes, hasStray := closingQuote(s.text, open, s.separator)
	cell = s.text[open+1 : closing]
	lineEnds := strings.Count(cell, "\n")
	s.lines += lineEnds
	s.SpansLines, s.HasStrayQuote = s.SpansLines || lineEnds > 0, s.HasStrayQuote || hasStray
	if hasQuotes {
		cell = strings.ReplaceAll(cell, `""`, `"`)
	}
	return cell, min(closing+1, len(s.text))
}

// closingQuote returns the place of the quote that closes a cell, or the text's length if none does.
// It also tells whether the cell holds quotes, and whether any of them is not doubled.
func closingQuote(text string, open int, separator byte) (at int, hasQuotes, hasStray bool) {
	for at = open + 1; ; hasQuotes = true {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return len(text), hasQuotes, true
		}
		at += next + 1
		switch {
		case at == len(text) || text[at] == separator || text[at] == '\n':
			return at - 1, hasQuotes, hasStray
		case text[at] == '"':
			at++
		default:
			hasStray = true
		}
	}
}

// EndOfRows returns where the whole rows of a text end: at its end, unless its last quoted cell is
// still open. The text starts with a row and ends with a line. Only its quotes are looked at.
func EndOfRows(text string, separator byte) int {
	rowStart := 0
	for at := 0; ; {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return len(text)
		}
		quote := at + next
		if lineEnd := strings.LastIndexByte(text[at:quote], '\n'); lineEnd >= 0 {
			rowStart = at + lineEnd + 1
		}
		before := text[rowStart:quote]
		if separator != '\t' && before != "" && before[len(before)-1] != separator {
			before = strings.TrimRightFunc(before, isSpaceInLine)
		}
		if before == "" || before[len(before)-1] == separator {
			if quote, _, _ = closingQuote(text, quote, separator); quote == len(text) {
				return rowStart
			}
		}
		at = quote + 1
	}
}
