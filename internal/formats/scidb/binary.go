package scidb

import (
	"bufio"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/afltext"
	"arrayd/internal/formats/literal"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// template is SciDB's binary format: a record for each cell, of little-endian fields. A nullable
// field starts with a byte that holds its missing code, or 255. A field of no fixed size starts
// with a 32-bit length, and a string's includes a closing NUL.
type template []slot

// slot is one field of a record.
type slot struct {
	typ      array.Type // 0 for padding
	size     int        // 0 if it varies
	nullable bool
}

const notNull = 0xff

var (
	slotPattern = lazyregexp.New(`\A\s*(\w+)\s*(?:\(\s*(\d{1,7})\s*\))?\s*(null|not\s+null)?\s*\z`)
	fixedSizes  = map[array.Type]int{
		array.Bool: 1, array.Char: 1, array.Int8: 1, array.Uint8: 1, array.Int16: 2, array.Uint16: 2,
		array.Int32: 4, array.Uint32: 4, array.Float: 4,
		array.Int64: 8, array.Uint64: 8, array.Double: 8, array.Datetime: 8, array.DatetimeTZ: 16,
	}
)

func parseTemplate(text string) (Format, error) {
	inside, closed := strings.CutSuffix(text[1:], ")")
	var t template
	for item := range strings.SplitSeq(inside, ",") {
		s, ok := parseSlot(item)
		if !ok || !closed {
			return nil, sqlerr.New(sqlerr.BadArgument, "a binary template cannot hold %s", pgtext.Excerpt(item)).
				WithHint("An example: (int64, double null, string, string(10), skip(4)).")
		}
		if t = append(t, s); len(t) > 2*afltext.MaxAttributes {
			return nil, sqlerr.New(sqlerr.OverLimit, "the binary template has more than %d fields", 2*afltext.MaxAttributes)
		}
	}
	return t, nil
}

func parseSlot(text string) (slot, bool) {
	parts := slotPattern().FindStringSubmatch(text)
	if parts == nil {
		return slot{}, false
	}
	t, known := array.ParseType(parts[1])
	s := slot{typ: t, size: fixedSizes[t], nullable: parts[3] == "null"}
	if size, err := strconv.Atoi(parts[2]); err == nil {
		if size == 0 || s.size != 0 && size != s.size {
			return s, false
		}
		s.size = size
	}
	return s, known || parts[1] == "skip" || parts[1] == "void"
}

// check makes sure that the slots, padding apart, pair off with the attributes.
func (t template) check(target literal.Target, reading bool) error {
	schema := target.Schema
	slots := slices.DeleteFunc(slices.Clone(t), func(s slot) bool { return s.typ == 0 })
	if len(slots) != len(schema.Attrs) {
		return sqlerr.New(sqlerr.BadArgument, "the template has %d fields for %d attributes", len(slots), len(schema.Attrs))
	}
	for a, attr := range schema.Attrs {
		from, to := attr.Type, slots[a].typ
		if reading {
			from, to = to, from
		}
		if _, err := target.Convert(array.Value{Type: from, Null: 1}, to); err != nil {
			return sqlerr.New(sqlerr.TypeMismatch, "the template has %s for %s, which is %s", slots[a].typ, attr.Name, attr.Type)
		}
	}
	return nil
}

func converted(target *literal.Target, value array.Value, to array.Type) (array.Value, error) {
	if value.Type == to {
		return value, nil
	}
	return target.Convert(value, to)
}

func (t template) Reader(target literal.Target) (func(*bufio.Reader, *literal.Cells) error, error) {
	return func(in *bufio.Reader, cells *literal.Cells) error {
		r := binaryReader{in: in, next: newSequence(cells)}
		for record := int64(1); ; record++ {
			if end, err := atEnd(in); end || err != nil {
				return err
			}
			if err := r.record(t); err != nil {
				return literal.Within(err, "record %d", record)
			}
		}
	}, t.check(target, true)
}

type binaryReader struct {
	in     *bufio.Reader
	next   *sequence
	buffer []byte
}

func (r *binaryReader) record(t template) error {
	a, cells := 0, r.next.cells
	for _, s := range t {
		code, data, err := r.field(s)
		if err != nil {
			return err
		}
		if s.typ == 0 {
			continue
		}
		var value array.Value
		if code != notNull {
			value, err = cells.Null(a, code+1)
		} else if value, err = decodeField(&cells.Target, s.typ, data, cells.Schema.Attrs[a].Type); err != nil {
			value, err = cells.Bad(a, err)
		}
		if err != nil {
			return err
		}
		r.next.values[a] = value
		a++
	}
	return r.next.add()
}

func (r *binaryReader) take(n int) ([]byte, error) {
	r.buffer = slices.Grow(r.buffer[:0], n)[:n]
	return r.buffer, readFull(r.in, r.buffer)
}

func (r *binaryReader) field(s slot) (code uint8, data []byte, err error) {
	code = notNull
	if s.nullable {
		if data, err = r.take(1); err != nil {
			return 0, nil, err
		}
		if code = data[0]; code > math.MaxInt8 && code != notNull {
			return 0, nil, sqlerr.New(sqlerr.BadBinary, "expected a missing code or 255; got %d", code)
		}
	}
	size := s.size
	if size == 0 {
		if data, err = r.take(4); err != nil {
			return 0, nil, err
		}
		length := binary.LittleEndian.Uint32(data)
		if length > afltext.MaxString+1 {
			return 0, nil, sqlerr.New(sqlerr.OverLimit, "a field claims %d bytes; the limit is %d", length, afltext.MaxString)
		}
		size = int(length)
	}
	data, err = r.take(size)
	return code, data, err
}

func decodeField(target *literal.Target, t array.Type, data []byte, to array.Type) (value array.Value, err error) {
	var padded [8]byte
	copy(padded[:], data)
	word := binary.LittleEndian.Uint64(padded[:])
	value.Type = t
	switch t {
	case array.String:
		value.Text = strings.TrimRight(string(data), "\x00")
		err = pgtext.CheckString(value.Text)
	case array.Binary:
		value.Text = string(data)
	case array.Float:
		value.Float = float64(math.Float32frombits(uint32(word)))
	case array.Double:
		value.Float = math.Float64frombits(word)
	case array.Bool:
		value.Int = int64(min(word, 1))
	case array.Int8, array.Int16, array.Int32:
		spare := 64 - 8*len(data)
		value.Int = int64(word) << spare >> spare
	case array.DatetimeTZ: // the time on the zone's clocks, then the offset
		offset := int64(binary.LittleEndian.Uint64(data[8:]))
		value.Int, err = afltext.PackTZ(int64(word)-offset, offset)
	default:
		value.Int = int64(word)
	}
	if err != nil {
		return value, err
	}
	return converted(target, value, to)
}

func (t template) Encoder(target literal.Target) (Encoder, error) {
	return Encoder{Append: func(dst []byte, b *chunk.Batch) (_ []byte, err error) {
		for i := 0; i < b.Len && err == nil; i++ {
			dst, err = t.appendRecord(dst, &target, b, i)
		}
		return dst, err
	}}, t.check(target, false)
}

func (t template) appendRecord(dst []byte, target *literal.Target, b *chunk.Batch, i int) ([]byte, error) {
	schema, a := &target.Schema, 0
	for _, s := range t {
		if s.typ == 0 {
			dst, _ = s.append(dst, array.Value{}) // padding always fits
			continue
		}
		value, err := converted(target, b.Cols[len(schema.Dims)+a].Value(i), s.typ)
		if err == nil {
			dst, err = s.append(dst, value)
		}
		if err != nil {
			return nil, literal.Within(err, "attribute %s", schema.Attrs[a].Name)
		}
		a++
	}
	return dst, nil
}

func (s slot) append(dst []byte, value array.Value) ([]byte, error) {
	if s.nullable {
		dst = append(dst, value.Null-1) // which wraps round to notNull
	} else if value.Null != 0 {
		return nil, sqlerr.New(sqlerr.NullNotAllowed, "it holds a null, so the template needs %s null", s.typ)
	}
	word := uint64(value.Int)
	switch s.typ {
	case 0, array.String, array.Binary:
		return s.appendBytes(dst, value)
	case array.Float:
		word = uint64(math.Float32bits(float32(value.Float)))
	case array.Double:
		word = math.Float64bits(value.Float)
	case array.DatetimeTZ:
		utc, offset := array.UnpackTZ(value.Int)
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, uint64(utc+int64(offset))), uint64(offset)), nil
	}
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+s.size], nil
}

func (s slot) appendBytes(dst []byte, value array.Value) ([]byte, error) {
	size := s.size
	if size == 0 {
		size = len(value.Text)
		if s.typ == array.String && value.Null == 0 {
			size++
		}
		dst = binary.LittleEndian.AppendUint32(dst, uint32(size))
	}
	if len(value.Text) > size {
		return nil, sqlerr.New(sqlerr.OutOfRange, "%s does not fit in %s(%d)", pgtext.Excerpt(value.Text), s.typ, size)
	}
	return append(append(dst, value.Text...), make([]byte, size-len(value.Text))...), nil
}
