package printable

import (
	"bytes"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Writer passes on whole lines, escaped as by [Line] except for their tabs.
type Writer struct {
	out     io.Writer
	partial []byte
}

// NewWriter returns a Writer that writes to out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

func (w *Writer) Write(data []byte) (int, error) {
	w.partial = append(w.partial, data...)
	end := bytes.LastIndexByte(w.partial, '\n') + 1
	fields := strings.Split(string(w.partial[:end]), "\t")
	w.partial = append(w.partial[:0], w.partial[end:]...)
	for i, field := range fields {
		fields[i] = Text(field)
	}
	_, err := io.WriteString(w.out, strings.Join(fields, "\t"))
	return len(data), err
}
