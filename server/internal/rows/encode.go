package rows

import (
	"encoding/binary"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/pgtext"
	"arrayd/server/internal/pgvalue"
)

// Encoder writes a message for each cell of a batch. One goroutine at a time may use it.
type Encoder struct {
	appenders []pgvalue.Appender
	// header opens each message: its type, room for its length, and any count of fields.
	header []byte
	// null is a whole field that is null.
	null []byte
	// delimiter follows each field. If it is 0, the field's length precedes it instead.
	delimiter byte

	fields    []field
	constants []byte
}

// field is the plan for one batch's column, and the constant columns before it.
type field struct {
	// before is those columns, encoded once.
	before []byte
	// vector is nil in a last field that has only constants.
	vector *chunk.Vector
	append pgvalue.Appender
}

// NewEncoder returns an encoder of DataRow messages. isBinary is empty or has an entry for each column.
func NewEncoder(columns []afl.Column, isBinary []bool) *Encoder {
	e := &Encoder{
		appenders: make([]pgvalue.Appender, len(columns)),
		header:    binary.BigEndian.AppendUint16([]byte{'D', 0, 0, 0, 0}, uint16(len(columns))),
		null:      []byte{0xff, 0xff, 0xff, 0xff},
	}
	for c, column := range columns {
		switch {
		case column.Labels != nil:
			e.appenders[c] = labelAppender(column.Labels, pgtext.AppendString)
		case len(isBinary) > 0 && isBinary[c]:
			e.appenders[c] = pgvalue.BinaryAppender(OID(column))
		default:
			e.appenders[c] = pgvalue.TextAppender(OID(column))
		}
	}
	return e
}

// labelAppender encodes each of the usual, small coordinates only once.
func labelAppender(labels *array.Labels, encode func([]byte, string) []byte) pgvalue.Appender {
	const cached = 4096
	var cache [][]byte
	return func(dst []byte, v *chunk.Vector, i int) []byte {
		number := v.Ints[i]
		if number < 0 || number >= cached {
			return encode(dst, labels.Text(number))
		}
		for int64(len(cache)) <= number {
			cache = append(cache, nil)
		}
		if cache[number] == nil {
			cache[number] = encode(nil, labels.Text(number))
		}
		return append(dst, cache[number]...)
	}
}

// Append appends the messages for b.
func (e *Encoder) Append(dst []byte, b *chunk.Batch) []byte {
	if b.Len == 0 {
		return dst
	}
	e.plan(b)
	for i := range b.Len {
		start := len(dst)
		for f := range e.fields {
			field := &e.fields[f]
			if len(field.before) > 0 {
				dst = append(dst, field.before...)
			}
			if field.vector != nil {
				dst = e.appendField(dst, field.append, field.vector, i)
			}
		}
		if e.delimiter != 0 {
			dst[len(dst)-1] = '\n'
		}
		binary.BigEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-1))
	}
	return dst
}

func (e *Encoder) plan(b *chunk.Batch) {
	e.fields, e.constants = e.fields[:0], append(e.constants[:0], e.header...)
	used := 0
	for c, appender := range e.appenders {
		if v := &b.Cols[c]; v.Const {
			e.constants = e.appendField(e.constants, appender, v, 0)
		} else {
			e.fields = append(e.fields, field{before: e.constants[used:], vector: v, append: appender})
			used = len(e.constants)
		}
	}
	if used < len(e.constants) {
		e.fields = append(e.fields, field{before: e.constants[used:]})
	}
}

func (e *Encoder) appendField(dst []byte, appender pgvalue.Appender, v *chunk.Vector, i int) []byte {
	switch {
	case len(v.Nulls) > 0 && v.Nulls[i] != 0:
		return append(dst, e.null...)
	case e.delimiter != 0:
		return append(appender(dst, v, i), e.delimiter)
	}
	start := len(dst)
	dst = appender(append(dst, 0, 0, 0, 0), v, i)
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}
