package expr

import (
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/afltext"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// digitsOf gives the most significant digits that string(x) shows.
var digitsOf = map[array.Type]int{array.Float: 6, array.Double: 15}

// AppendText appends cell i of a vector, which is not null, as string(x) shows it.
func AppendText(dst []byte, v *chunk.Vector, i int) []byte {
	switch v.Type.Kind() {
	case array.TextKind:
		return append(dst, v.Text(i)...)
	case array.FloatKind:
		return appendReal(dst, v.Float(i), digitsOf[v.Type])
	}
	return afltext.AppendWhole(dst, v.Type, v.Int(i))
}

func toString(from array.Type) body {
	digits := digitsOf[from]
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		if digits > 0 {
			return appendReal(dst, args[0].Float(i), digits), nil
		}
		return afltext.AppendWhole(dst, from, args[0].Int(i)), nil
	})
}

// appendReal is C's %.*g.
func appendReal(dst []byte, f float64, digits int) []byte {
	if !isFinite(f) {
		return append(dst, array.Value{Type: array.Double, Float: f}.String()...)
	}
	return strconv.AppendFloat(dst, f, 'g', digits, 64)
}

// fromString reads the number that a string starts with, or the time that it is.
func fromString(to array.Type) body {
	if isReal(to) {
		return try(func(args []*chunk.Vector, i int) (float64, error) {
			return pgtext.ParseFloat(to, leadingReal(args[0].Text(i)))
		})
	}
	return try(func(args []*chunk.Vector, i int) (int64, error) {
		text := args[0].Text(i)
		switch to {
		case array.Datetime, array.DatetimeTZ:
			return afltext.ParseTime(to, text)
		case array.Int8, array.Uint8:
			return pgtext.ParseInt(to, text)
		}
		return pgtext.ParseInt(to, leadingInteger(text))
	})
}

const decimalDigits = "0123456789"

// skipSign returns text without its sign, if it has one.
func skipSign(text string) string {
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		return text[1:]
	}
	return text
}

// leadingInteger returns the integer that text starts with, or if there is none all of text, for the error to show.
func leadingInteger(text string) string {
	unsigned := skipSign(strings.TrimLeft(text, " \t\n\r"))
	rest := strings.TrimLeft(unsigned, decimalDigits)
	if len(rest) == len(unsigned) {
		return text
	}
	return text[:len(text)-len(rest)]
}

// leadingReal is leadingInteger for a number with a fraction and an exponent.
func leadingReal(text string) string {
	unsigned := skipSign(strings.TrimLeft(text, " \t\n\r"))
	rest := strings.TrimLeft(unsigned, decimalDigits)
	if fraction, ok := strings.CutPrefix(rest, "."); ok {
		rest = strings.TrimLeft(fraction, decimalDigits)
	}
	if mantissa := unsigned[:len(unsigned)-len(rest)]; mantissa == "" || mantissa == "." {
		return text
	}
	if strings.HasPrefix(rest, "e") || strings.HasPrefix(rest, "E") {
		exponent := skipSign(rest[1:])
		if after := strings.TrimLeft(exponent, decimalDigits); len(after) < len(exponent) {
			rest = after
		}
	}
	return text[:len(text)-len(rest)]
}

func errBadArgument(format string, args ...any) error {
	return sqlerr.New(sqlerr.BadArgument, format, args...)
}
