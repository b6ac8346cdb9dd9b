package array

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
)

// Value is one typed value. Only the field that Type.Kind names is in use.
type Value struct {
	Type Type
	// Null is 0 for a value, and 1 plus the missing code (0 to 127) for a null.
	Null  uint8
	Int   int64
	Float float64
	Text  string
}

// Compare orders two values of one type: nulls by their code, then NaN, then the rest.
func (v Value) Compare(w Value) int {
	switch {
	case v.Null != 0 || w.Null != 0:
		return cmp.Compare(v.Null-1, w.Null-1) // "not null" wraps round to the top
	case v.Type == Uint64:
		return cmp.Compare(uint64(v.Int), uint64(w.Int))
	case v.Type.Kind() == FloatKind:
		return cmp.Compare(v.Float, w.Float)
	case v.Type.Kind() == TextKind:
		return strings.Compare(v.Text, w.Text)
	default:
		return cmp.Compare(v.Int, w.Int)
	}
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\t", `\t`, "\r", `\r`)

// String returns the value as an AFL constant.
func (v Value) String() string {
	switch {
	case v.Null == 1:
		return "null"
	case v.Null > 1:
		return "missing(" + strconv.Itoa(int(v.Null-1)) + ")"
	}
	if _, isList := v.Type.Item(); isList {
		var texts []string
		for _, item := range v.Items() {
			texts = append(texts, item.String())
		}
		return "(" + strings.Join(texts, ", ") + ")"
	}
	switch v.Type {
	case Bool:
		return strconv.FormatBool(v.Int != 0)
	case Char:
		return quote(string([]byte{byte(v.Int)}))
	case Uint64:
		return strconv.FormatUint(uint64(v.Int), 10)
	case Float:
		return formatReal(v.Float, 32)
	case Double:
		return formatReal(v.Float, 64)
	case String, Binary:
		return quote(v.Text)
	case Datetime:
		return quote(time.Unix(v.Int, 0).UTC().Format(time.DateTime))
	case DatetimeTZ:
		utc, offset := UnpackTZ(v.Int)
		return quote(time.Unix(utc, 0).In(time.FixedZone("", offset)).Format(time.DateTime + " -07:00"))
	default:
		return strconv.FormatInt(v.Int, 10)
	}
}

func quote(s string) string { return "'" + literalEscapes.Replace(s) + "'" }

func formatReal(f float64, bits int) string {
	switch {
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case math.IsNaN(f):
		return "nan"
	}
	return strconv.FormatFloat(f, 'g', -1, bits)
}

// offsetBits has room for a zone offset of a day, in seconds, either way.
const offsetBits = 18

// PackTZ makes a datetimetz from an instant, in seconds since 1970 UTC, and its zone's
// offset in seconds east, which must be within a day. Packed values sort by their instant.
func PackTZ(utc int64, offset int) int64 { return utc<<offsetBits + int64(offset) }

// UnpackTZ undoes [PackTZ].
func UnpackTZ(packed int64) (utc int64, offset int) {
	utc = (packed + 1<<(offsetBits-1)) >> offsetBits
	return utc, int(packed - utc<<offsetBits)
}
