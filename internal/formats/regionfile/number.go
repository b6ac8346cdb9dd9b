package regionfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"arrayd/array"
)

const digits = "0123456789"

// exactDigits is the length up to which a double holds every whole number.
const exactDigits = 15

// These complete a sentence that starts with a column's name and value.
var (
	errNotNumber = errors.New("is not a number")
	errComma     = errors.New("is not a number; write it with a decimal point and no commas")
	errNotWhole  = errors.New("is not a whole number")
	errNegative  = errors.New("is negative")
	errTooLarge  = fmt.Errorf("is too large; the limit is %d", int64(array.MaxCoordinate))
	errRounded   = errors.New("has lost its last digits to rounding; save the file again with whole numbers")
	errRange     = errors.New("does not fit in 64 bits")
	errInexact   = errors.New("would be rounded, since the first rows made the column a double; give its type with --columns")
)

// isMissing reports whether a field is how some tool writes a number that it does not have.
func isMissing(field string) bool {
	switch field {
	case "", ".", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "null", "NULL", "None", `\N`:
		return true
	}
	return false
}

func startsLikeNumber(field string) bool { return field != "" && '0' <= field[0] && field[0] <= '9' }

// parseReal reads a decimal number or an infinity.
func parseReal(field string) (float64, error) {
	value, err := strconv.ParseFloat(field, 64)
	switch {
	case err == nil && !math.IsNaN(value) && !strings.ContainsAny(field, "xX_"):
		return value, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case strings.Contains(field, ",") && strings.Trim(field, digits+",.-") == "":
		return 0, errComma
	}
	return 0, errNotNumber
}

// parseReal refuses a whole number that a double would change, unless someone has said that the column is of doubles.
// Such a number is most likely an identifier, and two of them could become one.
func (c *column) parseReal(field string) (float64, error) {
	value, err := parseReal(field)
	isLongWhole := c.guessedReal && len(field) > exactDigits && strings.Trim(field, digits) == ""
	if err == nil && isLongWhole && strconv.FormatFloat(value, 'f', 0, 64) != field {
		return 0, errInexact
	}
	return value, err
}

// parseWhole reads a decimal number that is exactly whole, such as 100.0 or 1e+05. It works
// on the digits, since a double would round.
func parseWhole(field string) (int64, error) {
	if value, err := strconv.ParseInt(field, 10, 64); err == nil && value != nullInt {
		return value, nil
	}
	switch value, err := parseReal(field); {
	case err != nil:
		return 0, err
	case math.IsInf(value, 0):
		return 0, errNotNumber
	}
	mantissa, exponentText, scientific := strings.Cut(strings.ToLower(strings.TrimLeft(field, "+-")), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	significant := strings.TrimRight(whole+fraction, "0")
	if significant == "" {
		return 0, nil
	}
	zeros := len(whole) - len(significant)
	if scientific {
		exponent, _ := strconv.ParseInt(exponentText, 10, 32) // out of range, it gives the nearest bound
		zeros += int(exponent)
	}
	if zeros < 0 {
		return 0, errNotWhole
	}
	const tooManyZeros = 19
	value, err := strconv.ParseInt(significant+strings.Repeat("0", min(zeros, tooManyZeros)), 10, 64)
	if err != nil {
		return 0, errRange
	}
	if field[0] == '-' {
		value = -value
	}
	return value, nil
}

func parseCoordinate(field string) (int64, error) {
	value, err := parseWhole(field)
	switch {
	case err != nil:
		return 0, err
	case value < 0:
		return 0, errNegative
	case value > array.MaxCoordinate:
		return 0, errTooLarge
	case isRounded(field, value):
		return 0, errRounded
	}
	return value, nil
}

// parseNamedCoordinate is [parseCoordinate] with an error that is a whole sentence.
func parseNamedCoordinate(name, field string) (int64, error) {
	value, err := parseCoordinate(field)
	if err != nil {
		return 0, fmt.Errorf("%s %s %w", name, shown(field), err)
	}
	return value, nil
}

// checkEnd returns an end that has been computed, unless it is past the limit.
func checkEnd(end int64) (int64, error) {
	if end > array.MaxCoordinate {
		return 0, fmt.Errorf("the end %w", errTooLarge)
	}
	return end, nil
}

// isRounded reports whether a whole number is written as Excel and awk round one: 1.23457E+08.
// R writes an exponent only where that is exact and shorter, as in 1e+05 and 1.25e+08.
func isRounded(field string, value int64) bool {
	exponent := strings.LastIndexByte(field, '+') - 1
	if exponent <= 0 {
		return false
	}
	const fewestRoundedDigits = 4
	mantissa, width := strings.Replace(field[:exponent], ".", "", 1), len(strconv.FormatInt(value, 10))
	return len(mantissa) < width && len(field) >= width && len(strings.TrimRight(mantissa, "0")) >= fewestRoundedDigits
}

// shown returns a field as an error quotes it: short, and harmless to a terminal.
func shown(field string) string {
	const longest = 60
	if len(field) > longest {
		field = strings.ToValidUTF8(field[:longest], "") + "..."
	}
	if quoted := strconv.Quote(field); field == "" || strings.Contains(field, " ") || quoted[1:len(quoted)-1] != field {
		return quoted
	}
	return field
}
