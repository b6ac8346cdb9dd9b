package csvfile

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/formats/sheet"
)

var errChanged = errors.New("the file changed while it was read")

func (f *textFile) Scan(ctx context.Context, newEncoder func() formats.Encoder, deliver func([]byte) error) error {
	return f.read(func(rows *sheet.Reader) error {
		s := &scan{cutter: cutter{reader: rows}, deliver: deliver}
		err := formats.InOrder(ctx, func() formats.Worker { return &scanner{scan: s, piece: piece{file: f}, encode: newEncoder()} })
		if err == nil && s.taken < len(f.pieceRows) {
			return f.errorAt(0, errChanged)
		}
		return err
	})
}

// scan is a reading of the file's values.
type scan struct {
	cutter
	// takenRows counts the rows of the pieces that have been taken, as the survey found them.
	takenRows int64
	deliver   func([]byte) error
}

// scanner is one worker of a scan.
type scanner struct {
	*scan
	piece
	encode formats.Encoder

	first       int64 // the rows before the piece
	batch, view chunk.Batch
	encoded     []byte
}

func (s *scanner) Take() (bool, error) {
	taken, err := s.take(&s.piece)
	if !taken {
		return false, err
	}
	if s.number >= len(s.file.pieceRows) {
		return false, s.file.errorAt(0, errChanged)
	}
	s.first = s.takenRows
	s.takenRows += int64(s.file.pieceRows[s.number])
	return true, nil
}

func (s *scanner) Work() {
	f := s.file
	s.split()
	s.restorePadding()
	if s.err == nil && len(s.lines) != f.pieceRows[s.number] {
		s.err = f.errorAt(0, errChanged)
	}
	s.encoded = s.encoded[:0]
	step := max(1, min(chunk.BatchSize, formats.MaxBatchValues/len(f.columns)))
	for from := 0; from < len(s.lines) && s.err == nil; from += step {
		s.err = s.encodeRows(from, min(from+step, len(s.lines)))
		if fault, ok := errors.AsType[*formats.RowError](s.err); ok {
			s.err = f.errorAt(s.lines[from+fault.Row], fault.Cause)
		}
	}
}

// encodeRows parses and encodes the piece's rows from to to-1. Its error is that of the first row that has one.
func (s *scanner) encodeRows(from, to int) (fault error) {
	columns, rows := s.file.columns, to-from
	s.batch.Reset(len(columns))
	for c := range columns {
		parsed, err := columns[c].parseAll(&s.batch.Cols[c], s.cells[from*len(columns)+c:], len(columns), rows)
		if err != nil {
			rows, fault = parsed, &formats.RowError{Row: parsed, Cause: fmt.Errorf("column %s: %w", columns[c].name, err)}
		}
	}
	s.view.View(&s.batch, 0, rows)
	encoded, err := s.encode(s.encoded, &s.view, s.first+int64(from))
	if err != nil {
		return err
	}
	s.encoded = encoded
	return fault
}

func (s *scanner) Finish() error {
	if s.err != nil {
		return s.err
	}
	return s.deliver(s.encoded)
}

// parseAll makes v the values of n cells that lie stride apart. It returns how many it could read.
func (c *textColumn) parseAll(v *chunk.Vector, cells []string, stride, n int) (parsed int, err error) {
	v.Reset(c.kind, n)
	dates := c.dateReaders[c.spelling]
	isText := c.kind.Kind() == array.TextKind || c.kind == array.Char
	for i := range n {
		switch text := cells[i*stride]; {
		case text == "" || !isText && (isMissing(text) || c.nanIsMissing && strings.EqualFold(text, "nan")):
			v.SetNull(i, 0)
		case c.kind == array.String: // the sheet has checked the text
			v.Texts[i] = text
		case c.kind.IsInteger():
			v.Ints[i], err = c.parseInteger(text)
		case c.kind.IsNumeric():
			v.Floats[i], err = c.parseReal(text)
		case c.kind == array.Datetime || c.kind == array.DatetimeTZ:
			v.Ints[i], err = c.parseTime(text, &dates)
		default:
			err = parseOther(v, i, text)
		}
		if err != nil {
			return i, err
		}
	}
	return n, nil
}

func (c *textColumn) parseInteger(text string) (int64, error) {
	if n, ok := pgtext.ParsePlainInt(c.kind, text); ok {
		return n, nil
	}
	number, ok := plainNumber(text, c.spelling)
	if !ok {
		return 0, c.notANumber(text)
	}
	return pgtext.ParseInt(c.kind, plainInteger(number))
}

func (c *textColumn) parseReal(text string) (float64, error) {
	if c.kind == array.Double && c.spelling == decimalPoint {
		if f, ok := pgtext.ParsePlainDouble(text); ok {
			return f, nil
		}
	}
	number, ok := plainNumber(text, c.spelling)
	if !ok {
		return 0, c.notANumber(text)
	}
	return pgtext.ParseFloat(c.kind, number)
}

func (c *textColumn) notANumber(text string) error {
	return fmt.Errorf("%s is not a valid %s", pgtext.Excerpt(text), c.kind)
}

func (c *textColumn) parseTime(text string, dates *dateReader) (int64, error) {
	switch t, ok := dates.read(text); {
	case !ok:
		return 0, fmt.Errorf("%s is not a valid date: write it as 2020-01-31 or 2020-01-31 23:59:59", pgtext.Excerpt(text))
	case c.kind == array.Datetime:
		return t.seconds, nil
	case t.hasZone:
		return array.PackTZ(t.seconds, 0), nil
	default:
		return c.zone.Place(t.seconds)
	}
}

func parseOther(v *chunk.Vector, i int, text string) error {
	value, err := pgtext.Parse(v.Type, text)
	if v.Type.Kind() == array.TextKind {
		v.Texts[i] = value.Text
	} else {
		v.Ints[i] = value.Int
	}
	return err
}
