// Package pgcopy reads the data of a COPY FROM into batches, and checks it against the columns that it is for.
// A labelled column is text in the data and int64 in a batch.
package pgcopy

import (
	"strings"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// Column is a column that the data must have.
type Column struct {
	Name     string
	Type     array.Type
	Nullable bool
	// Labels, if set, gives the text that stands for each of the column's values.
	Labels *array.Labels
}

// Format is one of COPY's formats.
type Format uint8

// The formats.
const (
	Text Format = iota
	CSV
	Binary
	// Cells is arrayd's own format, which package cellstream reads and writes.
	Cells
	// Arrow is Apache Arrow's streaming format, which package arrowstream reads and writes.
	Arrow
)

// IsBinary reports whether the format is not text.
func (f Format) IsBinary() bool { return f == Binary || f.IsColumnar() }

// IsColumnar reports whether the format has batches of named columns, and not rows.
func (f Format) IsColumnar() bool { return f == Cells || f == Arrow }

// Header says what the first line of a COPY is.
type Header uint8

// The kinds of header.
const (
	// NoHeader means that it is data.
	NoHeader Header = iota
	// AnyHeader means that it names the columns, and is passed over.
	AnyHeader
	// OrderedHeader is AnyHeader, but refuses the columns' own names in another order.
	OrderedHeader
	// MatchHeader means that it must give the columns' names.
	MatchHeader
)

// Dialect is the layout of a COPY's data.
type Dialect struct {
	Format    Format
	Header    Header
	Delimiter byte
	Null      string
	// Quote and Escape are for CSV.
	Quote, Escape byte
	// Dense is for Arrow, and says that the data has runs of cells in place of a row for each.
	Dense bool
}

// NewDialect returns a format with PostgreSQL's defaults.
func NewDialect(format Format) Dialect {
	if format == CSV {
		return Dialect{Format: CSV, Delimiter: ',', Quote: '"', Escape: '"'}
	}
	return Dialect{Format: format, Delimiter: '\t', Null: `\N`}
}

// Check refuses a dialect whose data could not be read back.
func (d Dialect) Check() error {
	marks := "\r\n" + string(rune(d.Delimiter))
	if d.Format == CSV {
		marks += string(rune(d.Quote))
	}
	switch {
	case d.Delimiter == '\r' || d.Delimiter == '\n' || d.Quote == '\r' || d.Quote == '\n' || d.Delimiter == d.Quote:
		return sqlerr.New(sqlerr.BadArgument, "COPY: the delimiter, the quote and the line ending must all differ")
	case d.Format == Text && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, d.Delimiter) >= 0:
		return sqlerr.New(sqlerr.BadArgument, "COPY: the delimiter cannot be %q in text format", d.Delimiter)
	case strings.ContainsAny(d.Null, marks):
		return sqlerr.New(sqlerr.BadArgument, "COPY: the null text cannot hold the delimiter, the quote or a line ending")
	}
	return nil
}

const (
	// BinarySignature opens the binary format. Flags and the length of an extension follow.
	BinarySignature = "PGCOPY\n\xff\r\n\x00"
	// EndMarker is a line that ends the text and CSV formats.
	EndMarker = `\.`
)

// The text format writes each byte of Controls as a backslash and the letter in its place in ControlLetters.
const (
	Controls       = "\b\f\n\r\t\v"
	ControlLetters = "bfnrtv"
)
