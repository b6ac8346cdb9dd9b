package formats

import (
	"cmp"
	"io"

	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
)

// LineEncoder appends the lines of some rows to dst. Several goroutines call it at once.
type LineEncoder = func(dst []byte, rows *chunk.Batch) ([]byte, error)

// pieceBytes is about the size in memory of the rows that one goroutine turns into lines.
const pieceBytes = 512 << 10

// lineSink gathers rows into pieces, which are turned into lines on all cores and written in order.
type lineSink struct {
	out    io.Writer
	encode LineEncoder

	filling      *linesPiece
	fillingBytes int
	// spare has the pieces that are not in use. Their number bounds how far the rows get ahead of out.
	spare chan *linesPiece
	// lastWritten gives the first error so far, once the latest piece has been written.
	lastWritten chan error
}

type linesPiece struct {
	rows  chunk.Batch
	lines []byte
	// err is the first error up to the piece's last use.
	err error
}

// NewLineSink returns the sink of a format of text: a header, and then the lines that encode makes.
// Out is given whole lines, in order, by one goroutine at a time.
func NewLineSink(out io.Writer, header string, encode LineEncoder) Sink {
	s := &lineSink{out: out, encode: encode, spare: make(chan *linesPiece, Cores()+1), lastWritten: make(chan error, 1)}
	s.filling = &linesPiece{lines: []byte(header)}
	for range Cores() {
		s.spare <- new(linesPiece)
	}
	s.lastWritten <- nil
	return s
}

func (s *lineSink) Write(rows *chunk.Batch) error {
	s.filling.rows.Append(rows, 0, rows.Len)
	s.fillingBytes += max(rows.Bytes(), 8*rows.Len*len(rows.Cols))
	if s.fillingBytes >= pieceBytes {
		s.startPiece()
	}
	return s.filling.err
}

func (s *lineSink) startPiece() {
	piece, previous, written := s.filling, s.lastWritten, make(chan error, 1)
	go func() {
		lines, err := s.encode(piece.lines, &piece.rows)
		piece.err = cmp.Or(<-previous, err)
		if piece.err == nil {
			_, piece.err = s.out.Write(lines)
		}
		written <- piece.err
		piece.rows.Reset(len(piece.rows.Cols))
		piece.lines = lines[:0]
		s.spare <- piece
	}()
	s.filling, s.fillingBytes, s.lastWritten = <-s.spare, 0, written
}

func (s *lineSink) Close() error {
	s.startPiece()
	return <-s.lastWritten
}

// TextOf returns cell i of v as the server prints it, and a null as nothing.
func TextOf(v *chunk.Vector, i int) string {
	if v.IsNull(i) {
		return ""
	}
	return string(pgtext.Append(nil, v, i))
}
