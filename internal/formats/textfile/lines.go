package textfile

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// MaxLine is the most bytes that a line may have.
const MaxLine = 16 << 20

var errLongLine = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLine>>20)

// Lines reads text in pieces of whole lines. In a piece every line, the last included,
// ends in one LF, whether the file has LF, CRLF or CR.
type Lines struct {
	name   string
	source io.Reader
	rest   []byte // read, but not yet part of a piece
	line   int    // the number of the next line
	ended  bool
}

// NewLines reads the text that [Decode] gave. Its errors are an [*Error] with the given name.
func NewLines(name string, text io.Reader) *Lines {
	return &Lines{name: name, source: text, line: 1}
}

// Ended reports whether the last piece has been read.
func (l *Lines) Ended() bool { return l.ended }

// NextLine returns the number of the line that follows the latest piece.
func (l *Lines) NextLine() int { return l.line }

// Next returns a piece of about size bytes, in buffer's memory if that is enough, and the
// number of its first line. The last piece may be empty.
func (l *Lines) Next(buffer []byte, size int) (piece []byte, firstLine int, err error) {
	piece = buffer[:0]
	piece = append(piece, l.rest...)
	end := 0
	for ; end == 0 && !l.ended; size *= 2 {
		if piece, err = l.fill(piece, size); err != nil {
			return nil, 0, &Error{File: l.name, Line: l.line + bytes.Count(piece, []byte{'\n'}), Cause: err}
		}
		if len(piece) > MaxLine && !bytes.ContainsAny(piece[:MaxLine+1], "\r\n") {
			return nil, 0, &Error{File: l.name, Line: l.line, Cause: errLongLine}
		}
		end = endOfLastLine(piece)
	}
	if l.ended {
		end = len(piece)
	}
	l.rest = append(l.rest[:0], piece[end:]...)
	piece = unifyLineEnds(piece[:end])
	firstLine = l.line
	l.line += bytes.Count(piece, []byte{'\n'})
	return piece, firstLine, nil
}

// fill reads until piece has size bytes or the text ends. Memory grows only as text comes.
func (l *Lines) fill(piece []byte, size int) ([]byte, error) {
	const leastGrowth = 512
	for len(piece) < size {
		if len(piece) == cap(piece) {
			piece = slices.Grow(piece, min(max(len(piece), leastGrowth), size-len(piece)))
		}
		n, err := l.source.Read(piece[len(piece):min(cap(piece), size)])
		piece = piece[:len(piece)+n]
		if err == io.EOF {
			l.ended = true
			break
		}
		if err != nil {
			return piece, err
		}
	}
	return piece, nil
}

// endOfLastLine returns where the last whole line ends, or 0. A CR that is the last byte
// does not count, since an LF may follow it.
func endOfLastLine(text []byte) int {
	return bytes.LastIndexAny(bytes.TrimSuffix(text, []byte{'\r'}), "\r\n") + 1
}

// unifyLineEnds works in place.
func unifyLineEnds(text []byte) []byte {
	if bytes.IndexByte(text, '\r') >= 0 {
		unified := text[:0]
		for rest, found := text, true; found; {
			var line []byte
			line, rest, found = bytes.Cut(rest, []byte{'\r'})
			unified = append(unified, line...)
			if found && !bytes.HasPrefix(rest, []byte{'\n'}) {
				unified = append(unified, '\n')
			}
		}
		text = unified
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	return text
}
