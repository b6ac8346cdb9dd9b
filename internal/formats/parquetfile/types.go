package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/dates"
	"arrayd/internal/formats"
)

// logicalType turns the stored values of one column into AFL's.
type logicalType struct {
	// t is 0 for Parquet's type that has only nulls.
	t array.Type
	// fromInteger or fromBytes reads a value that is not null. If neither is set the values are used as they are.
	fromInteger func(int64) int64
	fromBytes   func(string) array.Value
	// A decimal has scale digits after its point.
	isDecimal       bool
	scale           int
	droppedFraction bool
}

// maxDecimalScale is far above what any writer uses, and bounds the text of one number.
const maxDecimalScale = 1000

// newLogicalType also reports whether AFL has a type for the column.
func newLogicalType(element format.SchemaElement) (*logicalType, bool) {
	annotation, isKnown := annotationOf(element)
	if !isKnown {
		return nil, false
	}
	l, stored := new(logicalType), physicalType(element.Type.V)
	hasLength := func(n int32) bool { return element.Type.V == format.FixedLenByteArray && element.TypeLength.V == n }
	holdsIntegers, holdsBytes := stored.IsInteger(), stored == array.Binary
	switch logical := annotation.(type) {
	case nil:
		l.t = stored
		if element.Type.V == format.Int96 {
			l.t, l.fromBytes = array.Datetime, l.sparkTime
		}
		return l, true
	case *format.NullType:
		return l, true
	case *format.StringType, *format.EnumType, *format.JsonType:
		l.t = array.String
		return l, holdsBytes
	case *format.UUIDType:
		l.t, l.fromBytes = array.String, func(b string) array.Value { return array.Value{Text: uuid.UUID([]byte(b)).String()} }
		return l, hasLength(16)
	case *format.Float16Type:
		l.t, l.fromBytes = array.Float, halfFloat
		return l, hasLength(2)
	case *format.IntType:
		return l, l.useInteger(logical, stored) && holdsIntegers
	case *format.DecimalType:
		l.t, l.isDecimal, l.scale = array.Double, true, int(logical.Scale)
		return l, 0 <= l.scale && l.scale <= maxDecimalScale && (holdsIntegers || holdsBytes)
	case *format.DateType:
		l.t, l.fromInteger = array.Datetime, func(days int64) int64 { return days * dates.SecondsPerDay }
		return l, holdsIntegers
	case *format.TimestampType:
		l.useTimestamp(logical)
		return l, holdsIntegers
	}
	return nil, false
}

func (l *logicalType) useInteger(logical *format.IntType, stored array.Type) (isKnown bool) {
	name := "int"
	if !logical.IsSigned {
		name = "uint"
		if stored == array.Int32 {
			l.fromInteger = func(n int64) int64 { return int64(uint32(n)) }
		}
	}
	l.t, isKnown = array.ParseType(fmt.Sprint(name, logical.BitWidth))
	return isKnown
}

func (l *logicalType) useTimestamp(logical *format.TimestampType) {
	unit := time.Nanosecond
	switch logical.Unit.Value.(type) {
	case *format.MilliSeconds:
		unit = time.Millisecond
	case *format.MicroSeconds:
		unit = time.Microsecond
	}
	perSecond := int64(time.Second / unit)
	l.t, l.fromInteger = array.Datetime, func(count int64) int64 { return l.seconds(count, perSecond) }
	if logical.IsAdjustedToUTC {
		l.t, l.fromInteger = array.DatetimeTZ, func(count int64) int64 { return array.PackTZ(l.seconds(count, perSecond), 0) }
	}
}

// seconds rounds a number of units down to whole seconds.
func (l *logicalType) seconds(count, perSecond int64) int64 {
	whole, fraction := count/perSecond, count%perSecond
	l.droppedFraction = l.droppedFraction || fraction != 0
	if fraction < 0 {
		whole--
	}
	return whole
}

// sparkTime reads nanoseconds into a day, and then that day's Julian number.
func (l *logicalType) sparkTime(b string) array.Value {
	const julian1970 = 2_440_588
	nanoseconds, day := binary.LittleEndian.Uint64([]byte(b[:8])), binary.LittleEndian.Uint32([]byte(b[8:]))
	return array.Value{Int: (int64(day)-julian1970)*dates.SecondsPerDay + l.seconds(int64(nanoseconds), int64(time.Second))}
}

func halfFloat(b string) array.Value {
	return array.Value{Float: float64(float16.Frombits(binary.LittleEndian.Uint16([]byte(b))).Float32())}
}

// apply turns a vector of stored values into one of AFL's.
func (l *logicalType) apply(v *chunk.Vector, wanted array.Type) {
	switch {
	case l.t == 0:
		v.Reset(wanted, formats.LengthOf(v))
		for i := range formats.LengthOf(v) {
			v.SetNull(i, 0)
		}
	case l.isDecimal:
		l.applyDecimal(v, wanted)
	case l.fromBytes != nil:
		replaceValues(v, l.t, func(stored array.Value) array.Value { return l.fromBytes(stored.Text) })
	default:
		if l.fromInteger != nil {
			for i, n := range v.Ints { // a null holds 0, which stays 0
				v.Ints[i] = l.fromInteger(n)
			}
		}
		v.Type = l.t
		// Nothing keeps a file from storing 300 as an int8. As a wider integer it is refused when it is converted.
		if low, high := formats.IntegerRange(l.t); !formats.Within(v.Ints, low, high) {
			v.Type = array.Int64
		}
	}
}

// replaceValues makes v a vector of type t, with what f makes of each value that is not null.
func replaceValues(v *chunk.Vector, t array.Type, f func(array.Value) array.Value) {
	replaced := chunk.Vector{Type: t}
	for i := range formats.LengthOf(v) {
		value := array.Value{Null: 1}
		if !v.IsNull(i) {
			value = f(v.Value(i))
		}
		replaced.AppendValue(value)
	}
	*v = replaced
}

// applyDecimal gives the numbers as text, so that no digit is lost before the column's type is applied,
// unless they have so few digits that a division gives the nearest doubles.
func (l *logicalType) applyDecimal(v *chunk.Vector, wanted array.Type) {
	const mostUnscaled, mostScale = 1e15 - 1, 22
	if v.Type == array.Binary || wanted != array.Double || l.scale > mostScale || !formats.Within(v.Ints, -mostUnscaled, mostUnscaled) {
		replaceValues(v, array.String, l.decimalText)
		return
	}
	divisor := math.Pow10(l.scale)
	for _, unscaled := range v.Ints {
		v.Floats = append(v.Floats, float64(unscaled)/divisor)
	}
	v.Type, v.Ints = array.Double, v.Ints[:0]
}

func (l *logicalType) decimalText(stored array.Value) array.Value {
	unscaled := big.NewInt(stored.Int)
	if size := len(stored.Text); size > 0 {
		unscaled.SetBytes([]byte(stored.Text))
		if unscaled.Bit(8*size-1) == 1 { // two's complement
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
		}
	}
	digits := fmt.Sprintf("% 0*d", l.scale+2, unscaled) // a space or a minus, and at least one digit before the point
	point := len(digits) - l.scale
	fraction := strings.TrimSuffix(strings.TrimRight("."+digits[point:], "0"), ".")
	return array.Value{Text: strings.TrimSpace(digits[:point]) + fraction}
}
