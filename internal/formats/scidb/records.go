package scidb

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"arrayd/internal/formats/delimited"
	"arrayd/internal/formats/literal"
	"arrayd/internal/sqlerr"
)

// maxLine is the most bytes in a line, or in the lines that one quoted field joins.
const maxLine = 16 << 20

// lineReader reads lines that end in LF, CRLF or CR.
type lineReader struct {
	scanner *bufio.Scanner
	// number is that of the latest line, from 1.
	number int64
	// text is the latest line, and ending is what closed it.
	text, ending string
}

// newLineReader returns a reader that stands before the first line.
func newLineReader(in io.Reader) *lineReader {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(make([]byte, 64<<10), maxLine)
	scanner.Split(splitLine)
	return &lineReader{scanner: scanner}
}

func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n") + 1
	switch {
	case end > 0 && bytes.HasPrefix(data[end-1:], []byte("\r\n")):
		end++
	case !atEOF && (end == 0 || end == len(data) && data[end-1] == '\r'), len(data) == 0:
		return 0, nil, nil
	case end == 0:
		end = len(data)
	}
	return end, data[:end], nil
}

// next moves to the next line, and reports whether there is one.
func (l *lineReader) next() (bool, error) {
	l.number++
	if !l.scanner.Scan() {
		if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
			return false, errLineTooLong()
		}
		return false, l.scanner.Err()
	}
	line := l.scanner.Text()
	l.text = strings.TrimRight(line, "\r\n")
	l.ending = line[len(l.text):]
	return true, nil
}

func errLineTooLong() error {
	return sqlerr.New(sqlerr.OverLimit, "it is longer than the limit of %d bytes", maxLine)
}

type field struct {
	text   string
	quoted bool
	null   uint8 // as in array.Value
}

// quotings has the ways to quote a field. Only single quotes have backslash escapes.
var quotings = []delimited.Quoting{
	delimited.Doubled,
	{Quote: '\'', IsDoubled: true, Escape: '\\', Escaped: `'\ntr`, Meant: "'\\\n\t\r"},
}

// recordReader cuts lines into fields.
type recordReader struct {
	lines   *lineReader
	format  lineFormat
	grammar delimited.Grammar
	// line is where the latest record began, and blank says that it was an empty line.
	line  int64
	blank bool

	rest string // of the line
	// joined counts the bytes of the lines that the field at hand has run over.
	joined int
	fields []field
	buffer []byte
}

func newRecordReader(in io.Reader, format lineFormat) *recordReader {
	r := &recordReader{lines: newLineReader(in), format: format}
	isRuledOut := func(q delimited.Quoting) bool { return format.quote != 0 && q.Quote != format.quote }
	r.grammar = delimited.Grammar{
		Separator: format.delimiter, Quotings: slices.DeleteFunc(slices.Clone(quotings), isRuledOut), TrimsSpaces: true, NextLine: r.continueField,
	}
	return r
}

// next returns a record, lent until the next call, or nil at the end.
func (r *recordReader) next() ([]field, error) {
	found, err := r.lines.next()
	r.line = r.lines.number
	if !found {
		return nil, err
	}
	const mostFields = 1 << 16
	r.rest, r.blank, r.fields = r.lines.text, r.lines.text == "", r.fields[:0]
	for len(r.fields) < mostFields {
		f, isLast, err := r.field()
		r.fields = append(r.fields, f)
		if err != nil || isLast {
			return r.fields, err
		}
	}
	return nil, sqlerr.New(sqlerr.OverLimit, "it has more than %d fields", mostFields)
}

// field reads a field and the delimiter after it.
func (r *recordReader) field() (f field, isLast bool, err error) {
	if r.format.escaped {
		f = r.escapedField()
		isLast = r.rest == ""
		r.rest = r.rest[min(1, len(r.rest)):]
		return f, isLast, nil
	}
	r.joined = 0
	cell, rest, err := r.grammar.Cut(r.rest)
	r.rest = rest
	switch {
	case err == nil && cell.Quote == 0:
		f = field{text: cell.Text, null: nullMark(cell.Text)}
	case err == nil:
		f = field{text: cell.Text, quoted: true}
	case errors.Is(err, delimited.ErrOpenQuote):
		err = errQuote("a field opens with %c, which is never closed", cell.Quote)
	case errors.Is(err, delimited.ErrTextAfterQuote):
		err = errQuote("a field in quotes goes on after its closing %c", cell.Quote)
	}
	return f, cell.IsLast, err
}

func nullMark(raw string) uint8 {
	if raw == `\N` {
		return 1
	}
	return literal.NullMark(raw)
}

func (r *recordReader) escapedField() field {
	end := 0
	for ; end < len(r.rest) && r.rest[end] != r.format.delimiter; end++ {
		if r.rest[end] == '\\' && end+1 < len(r.rest) && r.rest[end+1] != '\t' {
			end++
		}
	}
	raw := r.rest[:end]
	r.rest = r.rest[end:]
	f := field{text: raw, null: nullMark(raw)}
	if !strings.Contains(raw, `\`) {
		return f
	}
	r.buffer = r.buffer[:0]
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		if c == '\\' && i+1 < len(raw) {
			i++
			c = literal.Unescape(raw[i])
		}
		r.buffer = append(r.buffer, c)
	}
	f.text = string(r.buffer)
	return f
}

// continueField is the grammar's NextLine.
func (r *recordReader) continueField() (string, error) {
	ending := r.lines.ending
	r.joined += len(r.lines.text) + len(ending)
	if r.joined > maxLine {
		return "", errLineTooLong()
	}
	found, err := r.lines.next()
	if !found {
		return "", err
	}
	return ending + r.lines.text, nil
}

func errQuote(format string, quote byte) error {
	return sqlerr.New(sqlerr.BadCopyData, format+"; the format csv:d allows only double quotes, and csv:s only single ones", quote)
}
