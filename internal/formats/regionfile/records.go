package regionfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"arrayd/internal/formats/alignment"
	"arrayd/internal/formats/bbi"
	"arrayd/internal/formats/textfile"
)

// RecordReader reads a file of any format. It cuts the file into pieces, which [Parser.Decode] turns into
// [Rows]. One goroutine at a time takes a piece, and any number decode theirs.
type RecordReader interface {
	// Next returns a piece of about size bytes. It may keep it in the buffer, and may replace that by a larger one.
	Next(buffer *[]byte, size int) (*Piece, error)
}

// Piece is some records of a file.
type Piece struct {
	Layout *Layout
	// Last means that the file ends with this piece.
	Last bool
	// End is the place that follows the piece. A place is a line's number, or any other that ascends through the file.
	End int

	decode func(*builder) error
}

// Request is what is known of a file before it is read.
type Request struct {
	// File names it in errors.
	File string
	// Format is what the user or the file's name says, or nil.
	Format  *Format
	Columns Columns
	Origin  Origin
	// Reads chooses among those of BAM and SAM.
	Reads alignment.Selection
}

// check refuses the requests that have no meaning for a format of records.
func (r Request) check(f *Format, origin Origin) error {
	err := r.Columns.refuse(f.name)
	if err == nil && r.Origin != Unstated && r.Origin != origin {
		err = fmt.Errorf("%s is for tables, and %s counts in one way only", originFlags[r.Origin], f.name)
	}
	return r.inFile(err)
}

// inFile adds the file's name to an error, if there is one.
func (r Request) inFile(err error) error { return r.inLine(0, err) }

func (r Request) inLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return &textfile.Error{File: r.File, Line: line, Cause: err}
}

// binaryFormat returns a format that [OpenBinary] knows by its content. A file that is only named so is refused.
func binaryFormat(name string, endings ...string) *Format {
	return &Format{name: name, endings: endings, hasRecords: true, coordinates: bedCoordinates, layout: func(*shape) (*Layout, error) {
		return nil, fmt.Errorf("the file does not start as %s does; if it is of another format, give --format", name)
	}}
}

// onlyAsText is the layout of a format that [openText] reads. It is reached only from a table of another kind, such as Parquet.
func onlyAsText(*shape) (*Layout, error) {
	return nil, errors.New("wiggle, SAM and chains are read from text only")
}

// OpenBinary returns the reader of a file that is BAM, bigWig or bigBed, and otherwise nil, having consumed
// nothing. Whole is called if the format must seek, and returns all of the file and its size.
func OpenBinary(r Request, stored *bufio.Reader, whole func() (io.ReaderAt, int64, error)) (RecordReader, error) {
	const telltaleBytes = 4096
	start, err := stored.Peek(telltaleBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, r.inFile(err)
	case alignment.IsBAM(start):
		return openBAM(r, stored)
	case bbi.KindOf(start) == 0:
		return nil, nil
	}
	source, size, err := whole()
	if err != nil {
		return nil, r.inFile(err)
	}
	return openBBI(r, source, size)
}

// openText returns the reader of a file that is wiggle, SAM or a chain file, and otherwise nil. First is the piece that has been taken from lines.
func openText(r Request, first []byte, lines *textfile.Lines) (RecordReader, error) {
	text := textPieces{lines: lines, first: first, line: 1}
	isOpen := r.Format == nil || r.Format == bed
	switch {
	case r.Format == samFormat || isOpen && startsLikeSAM(first):
		return openSAM(r, text)
	case r.Format == wiggle || isOpen && startsLikeWiggle(first):
		return openWiggle(r, text)
	case r.Format == chain || isOpen && startsLikeChain(first):
		return openChain(r, text)
	}
	return nil, nil
}

// textPieces gives a file's pieces from the first on, though that has been read already.
type textPieces struct {
	lines *textfile.Lines
	first []byte
	// line is the first of the latest piece.
	line    int
	started bool
}

func (t *textPieces) next(buffer *[]byte, size int) (text []byte, err error) {
	if !t.started {
		text, t.first, t.started = t.first, nil, true
		return text, nil
	}
	if text, t.line, err = t.lines.Next(*buffer, size); err == nil {
		*buffer = text
	}
	return text, err
}

// Decode reads a piece of a [RecordReader]. It calls bad for each record that it cannot take, and stops
// if that returns false. An error means that the file is damaged. The rows are lent until the next call.
func (p *Parser) Decode(piece *Piece, bad func(place int, err error) bool) (*Rows, error) {
	p.start(piece.Layout)
	err := piece.decode(&builder{Parser: p, bad: bad, chromosomeSlot: -1})
	p.rows.chromosomes = p.chromosomes.names
	return &p.rows, err
}

// builder adds rows whose places come as numbers.
type builder struct {
	*Parser
	bad func(place int, err error) bool
	// chromosome is that of the latest row, and chromosomeSlot what it puts in the placeSlot, or -1 at first.
	chromosome     string
	chromosomeSlot int64
}

// place returns a row without a strand or features, which is dropped unless [Rows.keep] is called.
func (b *builder) place(chromosome string, left, right int64) (row, error) {
	r := b.rows.next()
	if b.chromosomeSlot < 0 || chromosome != b.chromosome {
		if err := textfile.Check(chromosome); err != nil {
			return r, fmt.Errorf("chromosome %s is not UTF-8 text", shown(chromosome))
		}
		if err := b.takeChromosome(r, chromosome); err != nil {
			return r, err
		}
		b.chromosome, b.chromosomeSlot = chromosome, r.slots[placeSlot]
	}
	r.slots[placeSlot], r.slots[leftSlot], r.slots[rightSlot] = b.chromosomeSlot, left, right
	return r, nil
}
