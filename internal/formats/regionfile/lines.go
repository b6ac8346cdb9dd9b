package regionfile

import (
	"bytes"
	"io"

	"arrayd/internal/formats/textfile"
)

// lineReader is the [RecordReader] of text. Unless its first lines show a format that has a reader of
// its own, as wiggle does, it is lines of columns.
type lineReader struct {
	request Request
	lines   *textfile.Lines
	// mayBeOther holds until the first piece has been looked at. Other is then the reader that took over, if any.
	mayBeOther bool
	other      RecordReader
	// head is given the lines until it settles the layout.
	head   *Head
	layout *Layout
}

// OpenLines returns the reader of a file of text, which has been decompressed.
func OpenLines(r Request, text io.Reader) RecordReader {
	return &lineReader{request: r, lines: textfile.NewLines(r.File, text), mayBeOther: true, head: NewHead(r.File, r.Format, r.Columns, r.Origin)}
}

// OpenDeclared returns the reader of a table whose columns have been given to [Head.Declare].
func OpenDeclared(head *Head, rows io.Reader) RecordReader {
	return &lineReader{request: Request{File: head.file}, lines: textfile.NewLines(head.file, rows), head: head}
}

func (r *lineReader) Next(buffer *[]byte, size int) (*Piece, error) {
	for r.other == nil {
		text, line, err := r.lines.Next(*buffer, size)
		if err != nil {
			return nil, err
		}
		*buffer = text
		if r.mayBeOther {
			r.mayBeOther = false
			if r.other, err = openText(r.request, text, r.lines); err != nil {
				return nil, err
			}
		}
		if r.other != nil {
			break
		}
		if r.layout == nil {
			r.layout, text, line, err = r.head.read(text, line)
		}
		if err == nil && r.layout == nil && r.lines.Ended() {
			r.layout, err = r.head.settleEmpty()
		}
		if err != nil {
			return nil, err
		}
		if r.layout != nil {
			return r.pieceOf(text, line, size)
		}
	}
	return r.other.Next(buffer, size)
}

// pieceOf returns the regions among some lines, of which the first has the given number.
func (r *lineReader) pieceOf(text []byte, line, size int) (*Piece, error) {
	layout := r.layout
	regions, hasTail := layout.cutTail(text)
	if hasTail {
		if err := r.checkTail(text[len(regions):], line+bytes.Count(regions, []byte{'\n'}), size); err != nil {
			return nil, err
		}
	}
	return &Piece{Layout: layout, Last: r.lines.Ended(), End: r.lines.NextLine(), decode: func(b *builder) error {
		b.parseLines(layout, regions, line, func(line int, cause error) bool { return b.bad(line, r.request.inLine(line, cause)) })
		return nil
	}}, nil
}

// checkTail reads what follows a file's regions, from the given text and line to the file's end.
func (r *lineReader) checkTail(text []byte, line, size int) (err error) {
	var buffer []byte // the caller's own still holds the regions
	for {
		if err := r.layout.checkTail(r.request.File, text, line); err != nil || r.lines.Ended() {
			return err
		}
		if buffer, line, err = r.lines.Next(buffer, size); err != nil {
			return err
		}
		text = buffer
	}
}
