package arrowstream

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/x448/float16"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

const secondsPerDay = 24 * 60 * 60

// aflTypes has the type in which each of Arrow's is read, unless that depends on its parameters.
var aflTypes = map[arrow.Type]array.Type{
	arrow.BOOL: array.Bool,
	arrow.INT8: array.Int8, arrow.INT16: array.Int16, arrow.INT32: array.Int32, arrow.INT64: array.Int64,
	arrow.UINT8: array.Uint8, arrow.UINT16: array.Uint16, arrow.UINT32: array.Uint32, arrow.UINT64: array.Uint64,
	arrow.FLOAT16: array.Float, arrow.FLOAT32: array.Float, arrow.FLOAT64: array.Double,
	arrow.STRING: array.String, arrow.LARGE_STRING: array.String, arrow.STRING_VIEW: array.String,
	arrow.BINARY: array.Binary, arrow.LARGE_BINARY: array.Binary, arrow.BINARY_VIEW: array.Binary,
	arrow.DATE32: array.Datetime, arrow.DATE64: array.Datetime,
}

// aflType returns 0 if AFL has no such type.
func aflType(t arrow.DataType) array.Type {
	switch t := t.(type) {
	case *arrow.NullType:
		return array.String // a null converts to any type
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return array.DatetimeTZ
		}
		return array.Datetime
	case *arrow.DictionaryType:
		return aflTypes[t.ValueType.ID()]
	}
	return aflTypes[t.ID()]
}

// decode makes v the values from to to-1 of a column that has been validated. Its texts share the column's memory.
func decode(v *chunk.Vector, column arrow.Array, from, to int) {
	v.Reset(aflType(column.DataType()), to-from)
	switch column := column.(type) {
	case *arrowarray.Null:
		for i := range to - from {
			v.SetNull(i, 0)
		}
		return
	case *arrowarray.Dictionary:
		decodeDictionary(v, column, from, to)
		return
	}
	decodeValues(v, column, from)
	if column.NullN() == 0 {
		return
	}
	for i := range to - from {
		if column.IsNull(from + i) {
			v.SetNull(i, 0)
		}
	}
}

func decodeDictionary(v *chunk.Vector, column *arrowarray.Dictionary, from, to int) {
	var word chunk.Vector
	v.Reset(v.Type, 0)
	for i := from; i < to; i++ {
		if column.IsNull(i) {
			v.AppendValue(array.Value{Null: 1})
			continue
		}
		at := column.GetValueIndex(i)
		decode(&word, column.Dictionary(), at, at+1)
		v.AppendValue(word.Value(0))
	}
}

// decodeValues fills v with the column's values from the given one on, whether or not they are null.
func decodeValues(v *chunk.Vector, column arrow.Array, from int) {
	switch column := column.(type) {
	case *arrowarray.Boolean:
		for i := range v.Ints {
			v.Ints[i] = 0
			if column.Value(from + i) {
				v.Ints[i] = 1
			}
		}
	case *arrowarray.Int8:
		widen(v.Ints, column.Values()[from:])
	case *arrowarray.Int16:
		widen(v.Ints, column.Values()[from:])
	case *arrowarray.Int32:
		widen(v.Ints, column.Values()[from:])
	case *arrowarray.Int64:
		copy(v.Ints, column.Values()[from:])
	case *arrowarray.Uint8:
		widen(v.Ints, column.Values()[from:])
	case *arrowarray.Uint16:
		widen(v.Ints, column.Values()[from:])
	case *arrowarray.Uint32:
		widen(v.Ints, column.Values()[from:])
	case *arrowarray.Uint64:
		widen(v.Ints, column.Values()[from:])
	case *arrowarray.Float16:
		for i := range v.Floats {
			v.Floats[i] = float64(float16.Frombits(column.Value(from + i).Uint16()).Float32())
		}
	case *arrowarray.Float32:
		kernel.UnpackSingles(v.Floats, arrow.GetBytes(column.Values()[from:][:len(v.Floats)]))
	case *arrowarray.Float64:
		copy(v.Floats, column.Values()[from:])
	case *arrowarray.Date32:
		widen(v.Ints, column.Values()[from:])
		kernel.MulIntConst(v.Ints, v.Ints, secondsPerDay)
	case *arrowarray.Date64:
		widen(v.Ints, column.Values()[from:])
		toSeconds(v, arrow.Millisecond)
	case *arrowarray.Timestamp:
		widen(v.Ints, column.Values()[from:])
		toSeconds(v, column.DataType().(*arrow.TimestampType).Unit)
	case arrowarray.StringLike:
		decodeTexts(v, column, from, column.Value)
	case binaryLike:
		decodeTexts(v, column, from, column.ValueString)
	}
}

type binaryLike interface {
	arrow.Array
	ValueString(int) string
}

func widen[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](dst []int64, values []T) {
	for i, value := range values[:len(dst)] {
		dst[i] = int64(value)
	}
}

// toSeconds rounds times down to whole seconds.
func toSeconds(v *chunk.Vector, unit arrow.TimeUnit) {
	perSecond := int64(time.Second / unit.Multiplier())
	for i, count := range v.Ints {
		v.Ints[i] = count / perSecond
		if count%perSecond < 0 {
			v.Ints[i]--
		}
		if v.Type == array.DatetimeTZ {
			v.Ints[i] = array.PackTZ(v.Ints[i], 0)
		}
	}
}

// decodeTexts passes over nulls, whose views have not been validated.
func decodeTexts(v *chunk.Vector, column arrow.Array, from int, text func(int) string) {
	for i := range v.Texts {
		if column.IsValid(from + i) {
			v.Texts[i] = text(from + i)
		}
	}
}
