package pgtext

import (
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

var typesByName = map[string]array.Type{
	"bool": array.Bool, "boolean": array.Bool,
	"int2": array.Int16, "smallint": array.Int16,
	"int4": array.Int32, "int": array.Int32, "integer": array.Int32,
	"int8": array.Int64, "bigint": array.Int64,
	"float4": array.Float, "real": array.Float,
	"float8": array.Double, "float": array.Double, "double precision": array.Double,
	"numeric": array.Double, "decimal": array.Double,
	"text": array.String, "varchar": array.String, "character varying": array.String, "name": array.String,
	"char": array.String, "character": array.String, "bpchar": array.String,
	"bytea": array.Binary,
	"date":  array.Datetime, "timestamp": array.Datetime, "timestamp without time zone": array.Datetime,
	"timestamptz": array.DatetimeTZ, "timestamp with time zone": array.DatetimeTZ,
}

// TypeByName returns the type that PostgreSQL calls name, in any letter case, with one
// space between words. There int8 is int64 and float is double, unlike in AFL.
func TypeByName(name string) (array.Type, bool) {
	t, ok := typesByName[strings.ToLower(name)]
	return t, ok
}

// Parse is [Zone.Parse] in UTC, for text that comes from no session.
func Parse(t array.Type, text string) (array.Value, error) { return Zone{}.Parse(t, text) }

// Parse reads a value of type t. A string in the result may share text's memory.
func (z Zone) Parse(t array.Type, text string) (array.Value, error) {
	value := array.Value{Type: t}
	var err error
	switch t {
	case array.Bool:
		value.Int, err = parseBool(text)
	case array.Char:
		value.Int, err = parseChar(text)
	case array.Float, array.Double:
		value.Float, err = ParseFloat(t, text)
	case array.String:
		value.Text, err = text, CheckString(text)
	case array.Binary:
		value.Text, err = parseBytes(text)
	case array.Datetime, array.DatetimeTZ:
		value.Int, err = z.parseTime(t, text)
	default:
		if item, isList := t.Item(); isList {
			items, err := z.parseList(item, text)
			return array.List(item, items...), err
		}
		value.Int, err = ParseInt(t, text)
	}
	return value, err
}

// CheckString refuses text that is not valid UTF-8 or holds a NUL.
func CheckString(text string) error {
	if !isShortAndPlain(text) && (!utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0) {
		return sqlerr.New(sqlerr.BadUTF8, "%s is not valid UTF-8 text without NUL bytes", Excerpt(text))
	}
	return nil
}

// isShortAndPlain reports whether text has up to 16 bytes, all of which are ASCII and not NUL.
// Most texts are such, and for them two calls would cost more than the test.
func isShortAndPlain(text string) bool {
	const ones, highs = 0x01010101, 0x80808080
	n := len(text)
	if n < 4 || n > 16 {
		return n == 0 || n < 4 && isPlain(text[0]) && isPlain(text[n/2]) && isPlain(text[n-1])
	}
	var marks uint32
	for _, at := range [...]int{0, min(4, n-4), min(8, n-4), n - 4} {
		b := text[at : at+4]
		word := uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
		marks |= word | (word - ones)
	}
	return marks&highs == 0
}

// Excerpt quotes the start of a user's text for a message.
func Excerpt(text string) string {
	const longest = 60
	if len(text) > longest {
		return strconv.Quote(text[:longest]) + "..."
	}
	return strconv.Quote(text)
}

var integerBits = [...]int{
	array.Int8: 8, array.Int16: 16, array.Int32: 32, array.Int64: 64,
	array.Uint8: 8, array.Uint16: 16, array.Uint32: 32, array.Uint64: 64,
}

// ParseInt reads a value of one of the integer types. A uint64 comes back as its bits.
func ParseInt(t array.Type, text string) (int64, error) {
	if n, ok := ParsePlainInt(t, text); ok {
		return n, nil
	}
	digits := strings.TrimSpace(text)
	if t.IsUnsigned() && !strings.HasPrefix(digits, "-") {
		n, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), 10, integerBits[t])
		return int64(n), numberError(t, text, err)
	}
	n, err := strconv.ParseInt(digits, 10, integerBits[t])
	if t.IsUnsigned() && n < 0 {
		err = strconv.ErrRange
	}
	return n, numberError(t, text, err)
}

// ParsePlainInt reads the usual integer: perhaps a minus, and too few digits to overflow. It reports
// whether text is one, and is well within the range of t.
func ParsePlainInt(t array.Type, text string) (n int64, ok bool) {
	const mostDigits = 18
	isNegative := len(text) > 1 && text[0] == '-' && !t.IsUnsigned()
	if isNegative {
		text = text[1:]
	}
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	ok = 0 < len(text) && len(text) <= mostDigits && n>>(integerBits[t]-1) == 0
	if isNegative {
		n = -n
	}
	return n, ok
}

// ParseFloat reads a float or a double.
func ParseFloat(t array.Type, text string) (float64, error) {
	bitSize := 64
	if t == array.Float {
		bitSize = 32
	} else if f, ok := ParsePlainDouble(text); ok {
		return f, nil
	}
	if strings.IndexByte(text, '_') >= 0 { // Go's digit separator
		return 0, badText(t, text)
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(text), bitSize)
	return f, numberError(t, text, err)
}

// ParsePlainDouble reads the usual double: perhaps a minus, a few digits and a point. It reports whether
// text is one. With so few digits both sides of the division are exact, so its result is rightly rounded.
func ParsePlainDouble(text string) (f float64, ok bool) {
	const mostDigits = 15
	sign := 1.0
	if text != "" && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) > mostDigits || text == "" || text == "." {
		return 0, false
	}
	var n, scale int64 // scale is 0 before the point
	for i := range len(text) {
		switch digit := text[i] - '0'; {
		case digit <= 9:
			n, scale = n*10+int64(digit), scale*10
		case text[i] == '.' && scale == 0:
			scale = 1
		default:
			return 0, false
		}
	}
	return sign * float64(n) / float64(max(scale, 1)), true
}

func numberError(t array.Type, text string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return sqlerr.New(sqlerr.OutOfRange, "%s is out of range for %s", Excerpt(text), t)
	}
	return badText(t, text)
}

func badText(t array.Type, text string) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadText, "%s is not a valid %s", Excerpt(text), t)
}

func parseBool(text string) (int64, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "t", "true", "y", "yes", "on", "1":
		return 1, nil
	case "f", "false", "n", "no", "off", "0":
		return 0, nil
	}
	return 0, badText(array.Bool, text)
}

func parseChar(text string) (int64, error) {
	switch len(text) {
	case 0:
		return 0, nil
	case 1:
		return int64(text[0]), nil
	}
	return 0, badText(array.Char, text).WithHint("A char is one byte.")
}

// parseBytes reads both forms of bytea: \x and hex digits, or bytes with \\ and \ooo escapes.
func parseBytes(text string) (string, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		data, err := hex.DecodeString(digits)
		if err != nil {
			return "", badText(array.Binary, text)
		}
		return string(data), nil
	}
	var data strings.Builder
	for rest := text; ; {
		plain, escape, found := strings.Cut(rest, `\`)
		data.WriteString(plain)
		if !found {
			return data.String(), nil
		}
		if strings.HasPrefix(escape, `\`) {
			data.WriteByte('\\')
			rest = escape[1:]
			continue
		}
		octal, err := strconv.ParseUint(escape[:min(3, len(escape))], 8, 8)
		if err != nil || len(escape) < 3 {
			return "", badText(array.Binary, text)
		}
		data.WriteByte(byte(octal))
		rest = escape[3:]
	}
}
