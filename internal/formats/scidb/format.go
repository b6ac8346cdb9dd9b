// Package scidb reads and writes cells in SciDB's file formats, which are those of input, load and save.
//
// csv, tsv and binary files hold attributes only, and their cells are placed in row-major
// order from the low corner. text and opaque files carry coordinates. Readers take constant
// memory, and what save writes, input reads back the same.
package scidb

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/literal"
	"arrayd/internal/sqlerr"
)

// Format is one way of keeping cells in a file.
type Format interface {
	// Reader returns a function that adds a file's cells to cells, or says why no file of
	// this format fits the schema.
	Reader(literal.Target) (func(in *bufio.Reader, cells *literal.Cells) error, error)
	// Encoder says how to write the cells of an array.
	Encoder(literal.Target) (Encoder, error)
}

// Encoder makes the bytes of a file.
type Encoder struct {
	Header, Footer string
	// Append adds cells that have all their columns. It may be called concurrently.
	Append func(dst []byte, b *chunk.Batch) ([]byte, error)
}

// Parse returns the format with a name such as csv, tsv+:l or (int64,string null).
func Parse(text string) (Format, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(text, "(") {
		return parseTemplate(text)
	}
	name, options, _ := strings.Cut(text, ":")
	switch name {
	case "csv", "csv+":
		return lineFormat{delimiter: ',', coordinates: name == "csv+"}.with(options)
	case "tsv", "tsv+":
		return lineFormat{delimiter: '\t', coordinates: name == "tsv+", escaped: true}.with(options)
	case "dcsv":
		return lineFormat{delimiter: ',', coordinates: true, braces: true, header: true}.with(options)
	}
	switch text {
	case "text", "store", "":
		return textFormat{}, nil
	case "opaque":
		return opaque{}, nil
	}
	return nil, sqlerr.New(sqlerr.BadArgument, "there is no format %.60q", text).
		WithHint("Expected csv, tsv, text, opaque or a template such as (int64,string null); save also has csv+, tsv+ and dcsv.")
}

// sequence places cells that come without coordinates.
type sequence struct {
	cells  *literal.Cells
	at     []int64
	values []array.Value
}

func newSequence(cells *literal.Cells) *sequence {
	s := &sequence{cells: cells, values: make([]array.Value, len(cells.Schema.Attrs))}
	for _, dim := range cells.Schema.Dims {
		s.at = append(s.at, dim.Low)
	}
	return s
}

// add puts the values in the next cell.
func (s *sequence) add() error {
	err := s.cells.Add(s.at, s.values)
	for d, dim := range slices.Backward(s.cells.Schema.Dims) {
		s.at[d]++
		if s.at[d] <= dim.High || d == 0 {
			break
		}
		s.at[d] = dim.Low
	}
	return err
}

// skipByteOrderMark passes the mark that some editors start a text file with.
func skipByteOrderMark(in *bufio.Reader) error {
	start, _ := in.Peek(3) // the next read reports any error
	switch text := string(start); {
	case text == "\uFEFF":
		_, err := in.Discard(len(start))
		return err
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return sqlerr.New(sqlerr.BadUTF8, "the file is in UTF-16; save it as UTF-8")
	case strings.HasPrefix(text, "\x1f\x8b"):
		return sqlerr.New(sqlerr.BadCopyData, "the file is compressed with gzip; decompress it first")
	}
	return nil
}

// atEnd reports whether nothing is left to read.
func atEnd(in *bufio.Reader) (bool, error) {
	_, err := in.Peek(1)
	if err == io.EOF {
		return true, nil
	}
	return false, err
}

// readFull fills p from a file that must not end first.
func readFull(in io.Reader, p []byte) error {
	_, err := io.ReadFull(in, p)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return sqlerr.New(sqlerr.BadBinary, "the file ends too soon")
	}
	return err
}
