package pgcopy

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/delimited"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/formats/pgvalue"
	"arrayd/internal/sqlerr"
)

const (
	blockSize = 256 << 10
	// maxRow limits a row of a COPY, and so what an unclosed quote can make the server hold.
	maxRow = 64 << 20
	// eagerRow is past the longest row that a stream takes, so such a row need not be looked at as it trickles in.
	eagerRow = 2 << 20
	// maxBatchText ends a batch of long strings early.
	maxBatchText = 4 << 20
)

// errShort means that the unread data ends within a row.
var errShort = errors.New("short row")

// ErrNull is the fault of a null in a column that takes none.
var ErrNull error = sqlerr.New(sqlerr.NullNotAllowed, "the value cannot be null")

// value is one field of a row, unescaped.
type value struct {
	text string
	null bool
}

// Decoder reads the data of a COPY into batches.
type Decoder struct {
	Dialect
	// Eager has Next return the rows that have arrived, and not wait for a batch of them.
	Eager bool
	// Zone is that of times that give no offset.
	Zone pgtext.Zone
	// Milliseconds has each datetime come as an int64 of milliseconds, with its fraction of a second.
	Milliseconds bool

	columns []Column
	special [256]bool
	quoting delimited.Quoting

	source io.Reader
	block  []byte
	// data is what has arrived and is unread; complete means that nothing will follow it.
	data     string
	complete bool
	opened   bool
	ended    bool
	// line is the line, or binary row, on which the last row began; lines counts those read.
	line, lines int

	row   []value
	batch chunk.Batch
	// texts holds the strings that are kept, which would otherwise each pin a whole block.
	texts     strings.Builder
	textBytes int
	scratch   []byte
}

// NewDecoder returns a decoder of rows that have the given columns.
func NewDecoder(source io.Reader, columns []Column, dialect Dialect) *Decoder {
	d := &Decoder{Dialect: dialect, columns: columns, source: source}
	escaped := string([]byte{d.Quote, d.Escape})
	d.quoting = delimited.Quoting{Quote: d.Quote, Escape: d.Escape, Escaped: escaped, Meant: escaped}
	for _, c := range []byte{d.Delimiter, '\n', '\r', d.protector()} {
		d.special[c] = true
	}
	return d
}

// Next returns some rows, lent until the next call. It gives io.EOF only once the source has.
func (d *Decoder) Next() (*chunk.Batch, error) {
	b := &d.batch
	b.Reset(len(d.columns))
	for c, column := range d.columns {
		b.Cols[c].Reset(column.Type, chunk.BatchSize)
	}
	for d.textBytes = 0; d.hasRoom() && !d.ended; {
		err := d.step()
		if errors.Is(err, errShort) {
			if d.Eager && b.Len > 0 {
				break
			}
			err = d.refill()
		}
		if err != nil {
			return nil, err
		}
	}
	if b.Len == 0 {
		return nil, d.drain()
	}
	for c := range b.Cols {
		v := &b.Cols[c]
		if d.Milliseconds && v.Type == array.Datetime {
			v.Type = array.Int64
		}
		v.Ints, v.Floats, v.Texts, v.Nulls = cut(v.Ints, b.Len), cut(v.Floats, b.Len), cut(v.Texts, b.Len), cut(v.Nulls, b.Len)
	}
	return b, nil
}

func (d *Decoder) hasRoom() bool { return d.batch.Len < chunk.BatchSize && d.textBytes < maxBatchText }

func cut[T any](s []T, n int) []T { return s[:min(n, len(s))] }

// step reads one row or header, or notes the end.
func (d *Decoder) step() error {
	d.line = d.lines + 1
	if d.Format == Binary {
		return d.stepBinary()
	}
	return d.stepText()
}

// refill adds a block to the unread data, or doubles it, so that a long row is scanned few times.
func (d *Decoder) refill() error {
	if d.complete {
		return d.fault(sqlerr.BadCopyData, "the data ends in the middle of a row or of a quoted field")
	}
	if len(d.data) >= maxRow {
		return d.fault(sqlerr.OverLimit, "the row is longer than %d MiB; is a quote left open?", maxRow>>20)
	}
	size := max(blockSize, len(d.data))
	d.block = slices.Grow(d.block[:0], size)[:size]
	least := size
	if d.Eager && len(d.data) < eagerRow {
		least = 1
	}
	n, err := io.ReadAtLeast(d.source, d.block, least)
	d.complete = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !d.complete {
		return err
	}
	d.data += string(d.block[:n])
	return nil
}

// drain reads to the end of the source, since the client may yet give up.
func (d *Decoder) drain() error {
	for {
		if strings.TrimSpace(d.data) != "" {
			return d.fault(sqlerr.BadCopyData, "more data follows the end marker")
		}
		d.data = ""
		if d.complete {
			return io.EOF
		}
		if err := d.refill(); err != nil {
			return err
		}
	}
}

func (d *Decoder) place() string {
	if d.Format == Binary {
		return fmt.Sprintf("COPY, row %d", d.line)
	}
	return fmt.Sprintf("COPY, line %d", d.line)
}

func (d *Decoder) fault(code, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(code, "%s: %s", d.place(), fmt.Sprintf(format, args...))
}

func (d *Decoder) names() []string {
	names := make([]string, len(d.columns))
	for c, column := range d.columns {
		names[c] = column.Name
	}
	return names
}

func (d *Decoder) wrongCount(got string) error {
	return d.fault(sqlerr.BadCopyData, "expected %d fields (%s), got %s", len(d.columns), strings.Join(d.names(), ", "), got)
}

// keepRow adds the row to the batch.
func (d *Decoder) keepRow() error {
	if len(d.row) != len(d.columns) {
		return d.wrongCount(fmt.Sprint(len(d.row)))
	}
	for c, field := range d.row {
		if err := d.keep(c, field); err != nil {
			return locate(d.place(), d.columns[c].Name, err)
		}
	}
	d.batch.Len++
	return nil
}

// RowFault says that a value of a binary COPY is at fault. Rows count from 1.
func RowFault(row int64, column string, cause error) error {
	return locate(fmt.Sprintf("COPY, row %d", row), column, cause)
}

func locate(place, column string, cause error) error {
	located := sqlerr.New(sqlerr.Code(cause), "%s, column %s: %w", place, column, cause)
	if hinted, ok := errors.AsType[*sqlerr.Error](cause); ok {
		located.Hint = hinted.Hint
	}
	return located
}

func (d *Decoder) keep(c int, field value) (err error) {
	column, v, i := &d.columns[c], &d.batch.Cols[c], d.batch.Len
	switch {
	case field.null && !column.Nullable:
		return ErrNull
	case field.null:
		v.SetNull(i, 0)
	case column.Labels != nil:
		v.Ints[i], err = ParseLabel(column.Labels, field.text)
	case d.Format != Binary && column.Type.IsInteger():
		v.Ints[i], err = pgtext.ParseInt(column.Type, field.text)
	case d.Format != Binary && column.Type == array.Double:
		v.Floats[i], err = pgtext.ParseFloat(column.Type, field.text)
	case column.Type == array.String:
		v.Texts[i], err = d.keepText(field.text), pgtext.CheckString(field.text)
	default:
		err = d.keepAny(c, field.text)
	}
	return err
}

func (d *Decoder) keepAny(c int, text string) (err error) {
	var parsed array.Value
	v, i := &d.batch.Cols[c], d.batch.Len
	if d.Format == Binary {
		parsed, err = pgvalue.ParseBinary(pgvalue.Of(v.Type), v.Type, text)
	} else {
		parsed, err = d.Zone.Parse(v.Type, text)
	}
	if err == nil && d.Milliseconds && v.Type == array.Datetime {
		parsed.Int = 1000*parsed.Int + d.fractionOf(text)
	}
	switch v.Type.Kind() {
	case array.IntKind:
		v.Ints[i] = parsed.Int
	case array.FloatKind:
		v.Floats[i] = parsed.Float
	case array.TextKind:
		v.Texts[i] = d.keepText(parsed.Text)
	}
	return err
}

func (d *Decoder) fractionOf(time string) int64 {
	if d.Format == Binary {
		return pgvalue.Milliseconds(pgvalue.Timestamp, time)
	}
	return pgtext.Milliseconds(time)
}

// ParseLabel returns the number that a label stands for.
func ParseLabel(labels *array.Labels, text string) (int64, error) {
	number, ok := labels.Number(text)
	if !ok {
		return 0, sqlerr.New(sqlerr.BadText, "there is no label %s", pgtext.Excerpt(text)).
			WithHint(sqlerr.Suggest(text, labels.Texts()))
	}
	return number, nil
}

func (d *Decoder) keepText(text string) string {
	const arenaSize = 32 << 10
	if d.texts.Cap()-d.texts.Len() < len(text) {
		d.texts.Reset()
		d.texts.Grow(max(arenaSize, len(text)))
	}
	d.textBytes += len(text)
	d.texts.WriteString(text)
	return d.texts.String()[d.texts.Len()-len(text):]
}
