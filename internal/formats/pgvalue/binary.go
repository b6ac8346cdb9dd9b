package pgvalue

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/dates"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

const (
	// epoch is 2000-01-01, from which PostgreSQL counts, in seconds since 1970.
	epoch           = 946684800
	microsPerSecond = 1_000_000

	numericBase     = 10000
	numericNegative = 0x4000
)

// Appender appends cell i of v, which is not null, and is cell 0 if v is constant.
type Appender func(dst []byte, v *chunk.Vector, i int) []byte

// BinaryAppender returns the function that writes a vector in the binary form of the given type.
func BinaryAppender(oid OID) Appender {
	be := binary.BigEndian
	switch oid {
	case Bool:
		return func(dst []byte, v *chunk.Vector, i int) []byte { return append(dst, byte(v.Ints[i])) }
	case Int2:
		return func(dst []byte, v *chunk.Vector, i int) []byte { return be.AppendUint16(dst, uint16(v.Ints[i])) }
	case Int4:
		return func(dst []byte, v *chunk.Vector, i int) []byte { return be.AppendUint32(dst, uint32(v.Ints[i])) }
	case Int8:
		return func(dst []byte, v *chunk.Vector, i int) []byte { return be.AppendUint64(dst, uint64(v.Ints[i])) }
	case Numeric:
		return func(dst []byte, v *chunk.Vector, i int) []byte { return appendNumeric(dst, uint64(v.Ints[i])) }
	case Float4:
		return func(dst []byte, v *chunk.Vector, i int) []byte {
			return be.AppendUint32(dst, math.Float32bits(float32(v.Floats[i])))
		}
	case Float8:
		return func(dst []byte, v *chunk.Vector, i int) []byte {
			return be.AppendUint64(dst, math.Float64bits(v.Floats[i]))
		}
	case Timestamp:
		return func(dst []byte, v *chunk.Vector, i int) []byte { return appendTime(dst, v.Ints[i]) }
	case TimestampTZ:
		return func(dst []byte, v *chunk.Vector, i int) []byte {
			utc, _ := array.UnpackTZ(v.Ints[i])
			return appendTime(dst, utc)
		}
	case Bytea:
		return func(dst []byte, v *chunk.Vector, i int) []byte { return append(dst, v.Texts[i]...) }
	}
	return pgtext.Append
}

// appendTime writes a time beyond what microseconds can count as PostgreSQL's infinity.
func appendTime(dst []byte, seconds int64) []byte {
	const reach = math.MaxInt64 / microsPerSecond
	micros := (seconds - epoch) * microsPerSecond
	if seconds > epoch+reach {
		micros = math.MaxInt64
	} else if seconds < epoch-reach {
		micros = math.MinInt64
	}
	return binary.BigEndian.AppendUint64(dst, uint64(micros))
}

// appendNumeric writes the count of digits, the weight of the first, the sign, the scale,
// and then the digits, in base 10000.
func appendNumeric(dst []byte, n uint64) []byte {
	var digits [5]uint16
	count := 0
	for ; n > 0; n /= numericBase {
		digits[count] = uint16(n % numericBase)
		count++
	}
	dst = append(dst, 0, byte(count), 0, byte(max(count-1, 0)), 0, 0, 0, 0)
	for i := count - 1; i >= 0; i-- {
		dst = binary.BigEndian.AppendUint16(dst, digits[i])
	}
	return dst
}

// ParseBinary reads the binary form of a PostgreSQL type as a value of t, which is the
// type that is sent as oid or that oid declares. The result may share data's memory.
func ParseBinary(oid OID, t array.Type, data string) (array.Value, error) {
	value := array.Value{Type: t}
	info := infos[oid]
	if info.Size < 0 {
		return parseVariable(oid, t, data)
	}
	if len(data) != int(info.Size) {
		return value, sqlerr.New(sqlerr.BadBinary, "a binary %s has %d bytes, not %d", info.Name, info.Size, len(data))
	}
	n := Int(data)
	switch oid {
	case Bool:
		value.Int = min(n&0xff, 1)
	case Float4:
		value.Float = float64(math.Float32frombits(uint32(n)))
	case Float8:
		value.Float = math.Float64frombits(uint64(n))
	case Date, Timestamp, TimestampTZ:
		return parseTime(oid, t, n)
	default:
		if low, high := formats.IntegerRange(t); n < low || n > high { // t may be narrower than what it is sent as
			return value, sqlerr.New(sqlerr.OutOfRange, "%d is out of range for %s", n, t)
		}
		value.Int = n
	}
	return value, nil
}

// Int reads a signed big-endian integer of one to eight bytes.
func Int(data string) int64 {
	n := int64(int8(data[0]))
	for i := 1; i < len(data); i++ {
		n = n<<8 | int64(data[i])
	}
	return n
}

func parseTime(oid OID, t array.Type, n int64) (array.Value, error) {
	seconds, infinite := n/microsPerSecond, n == math.MaxInt64 || n == math.MinInt64
	if oid == Date {
		seconds, infinite = n*dates.SecondsPerDay, n == math.MaxInt32 || n == math.MinInt32
	} else if n%microsPerSecond < 0 {
		seconds--
	}
	if infinite {
		return array.Value{}, sqlerr.New(sqlerr.BadDatetime, "a %s cannot be infinite", t)
	}
	if t == array.DatetimeTZ {
		return array.Value{Type: t, Int: array.PackTZ(epoch+seconds, 0)}, nil
	}
	return array.Value{Type: t, Int: epoch + seconds}, nil
}

// Milliseconds returns the fraction of a second in the binary form of a valid time, which [ParseBinary] drops.
func Milliseconds(oid OID, data string) int64 {
	if oid != Timestamp && oid != TimestampTZ {
		return 0
	}
	return (Int(data)%microsPerSecond + microsPerSecond) % microsPerSecond / 1000
}

func parseVariable(oid OID, t array.Type, data string) (array.Value, error) {
	if item, isList := t.Item(); isList {
		return parseList(oid, item, data)
	}
	switch oid {
	case Bytea:
		return array.Value{Type: t, Text: data}, nil
	case Numeric:
		text, ok := numericText(data)
		if !ok {
			return array.Value{}, sqlerr.New(sqlerr.BadBinary, "this is not a binary numeric: %s", pgtext.Excerpt(data))
		}
		return pgtext.Parse(t, text)
	}
	return pgtext.Parse(t, data)
}

var numericSpecials = map[uint16]string{0xc000: "NaN", 0xd000: "Infinity", 0xf000: "-Infinity"}

// numericText spells a binary numeric, in plain digits if it is an integer of up to 64 bits.
func numericText(data string) (string, bool) {
	const header, maxPlainWeight = 8, 4
	if len(data) < header || int64(len(data)) != header+2*Int(data[:2]) {
		return "", false
	}
	weight, sign := int(Int(data[2:4])), uint16(Int(data[4:6]))
	if sign != 0 && sign != numericNegative {
		special, ok := numericSpecials[sign]
		return special, ok
	}
	text, digits := []byte("+0"), data[header:]
	if sign == numericNegative {
		text[0] = '-'
	}
	for len(digits) > 0 && Int(digits[len(digits)-2:]) == 0 {
		digits = digits[:len(digits)-2]
	}
	for ; len(digits) > 0; digits, weight = digits[2:], weight-1 {
		digit := Int(digits[:2])
		if digit < 0 || digit >= numericBase {
			return "", false
		}
		text = fmt.Appendf(text, "%04d", digit)
	}
	if weight < -1 || weight > maxPlainWeight {
		return string(text) + "e" + strconv.Itoa(4*(weight+1)), true
	}
	for ; weight >= 0; weight-- {
		text = append(text, "0000"...)
	}
	return string(text), true
}
