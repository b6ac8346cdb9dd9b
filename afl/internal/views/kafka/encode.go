package kafka

import (
	"encoding/json"
	"math"
	"strconv"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// The columns of encoded records, after row_no.
const keyColumn, valueColumn = 1, 2

// mostRecordBytes leaves room for a record's framing within the megabyte that brokers take by default.
const mostRecordBytes = 990_000

// Field is a column of the rows that a sink writes.
type Field struct {
	plan.Column
	// Texts is the column's labels, if it has any.
	Texts *array.Labels
}

// Encode returns the row_no, the key and the value of a record for each row. The first field is row_no. A value is a JSON
// object of all the fields, which [ParseRow] reads back. A key is the text of the field at key, or empty if that is null
// or key is negative.
func Encode(fields []Field, key int, rows *chunk.Batch) (*chunk.Batch, error) {
	keys, values := make([]string, rows.Len), make([]string, rows.Len)
	var object, text []byte
	names := make([][]byte, len(fields))
	for c, f := range fields {
		names[c] = append(appendString([]byte{','}, f.Name), ':')
	}
	names[0][0] = '{'
	for i := range rows.Len {
		object = object[:0]
		for c, f := range fields {
			v := &rows.Cols[c]
			object = append(object, names[c]...)
			if v.IsNull(i) {
				object = append(object, "null"...)
				continue
			}
			text = f.appendText(text[:0], v, i)
			if c == key {
				keys[i] = string(text)
			}
			object = f.appendJSON(object, text, v.Value(i))
		}
		values[i] = string(append(object, '}'))
		if bytes := len(keys[i]) + len(values[i]); bytes > mostRecordBytes {
			return nil, sqlerr.New(sqlerr.OverLimit, "a row makes a record of %d bytes; the limit is %d", bytes, mostRecordBytes)
		}
	}
	return &chunk.Batch{Len: rows.Len, Cols: []chunk.Vector{rows.Cols[0], {Type: array.String, Texts: keys}, {Type: array.String, Texts: values}}}, nil
}

// appendText appends a value as a client would see it.
func (f Field) appendText(dst []byte, v *chunk.Vector, i int) []byte {
	if f.Texts != nil {
		return append(dst, f.Texts.Text(v.Int(i))...)
	}
	return pgtext.Append(dst, v, i)
}

// appendJSON appends a value, given its text. What JSON has no literal for, such as a date or NaN, becomes a string.
func (f Field) appendJSON(dst, text []byte, value array.Value) []byte {
	isFinite := value.Type.Kind() == array.FloatKind && !math.IsNaN(value.Float) && !math.IsInf(value.Float, 0)
	switch {
	case value.Type == array.Bool:
		return strconv.AppendBool(dst, value.Int != 0)
	case f.Texts == nil && (isFinite || value.Type.IsInteger()):
		return append(dst, text...)
	}
	return appendString(dst, string(text))
}

func appendString(dst []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // which cannot fail for a string
	return append(dst, quoted...)
}
