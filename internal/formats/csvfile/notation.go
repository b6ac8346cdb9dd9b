package csvfile

import (
	"math/big"
	"regexp"
	"strings"
	"time"

	"arrayd/internal/dates"
	"arrayd/internal/lazyregexp"
)

// A spelling is one of the two ways to read a number or a date.
type spelling int

const (
	decimalPoint spelling = 0 // 1,234.5
	decimalComma spelling = 1 // 1.234,5
	monthFirst   spelling = 0 // 12/31/2020
	dayFirst     spelling = 1 // 31/12/2020
)

// isMissing knows what R, pandas, spreadsheets and people write for no number or date.
func isMissing(text string) bool {
	if text != "" && text[0]-'0' <= 9 {
		return false
	}
	switch text {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaT", "null", "NULL", "None", `\N`, ".", "-":
		return true
	}
	return false
}

var (
	// The groups are the sign, the whole part with its separators, the fraction and the exponent.
	numberForms = [...]func() *regexp.Regexp{
		decimalPoint: lazyregexp.New(`^([-+−]?)(\d*|[1-9]\d{0,2}(?:[,'’\p{Zs}]\d{3})+)(?:\.(\d*))?([eE][-+]?\d+)?$`),
		decimalComma: lazyregexp.New(`^([-+−]?)(\d*|[1-9]\d{0,2}(?:[.'’\p{Zs}]\d{3})+)(?:,(\d+))?([eE][-+]?\d+)?$`),
	}
	notDigits = lazyregexp.New(`\D`)
	// listSeparators are the thousands separators that also stand between the items of a list or a code.
	listSeparators = [...]string{decimalPoint: ", ", decimalComma: ". "}
)

// plainNumber rewrites a number as Go and PostgreSQL read it.
func plainNumber(text string, s spelling) (string, bool) {
	// Nearly all numbers are digits with perhaps a minus, a point and an exponent, and skip the patterns.
	if whole, rest, _ := splitNumber(text); whole != "" && (rest == "" || s == decimalPoint && isFractionOrExponent(rest)) {
		return text, true
	}
	switch strings.ToLower(strings.TrimLeft(text, "+-")) {
	case "nan", "inf", "infinity":
		return text, true
	}
	parts := numberForms[s]().FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return "", false
	}
	number := strings.Replace(parts[1], "−", "-", 1) + notDigits().ReplaceAllString(parts[2], "")
	if parts[3] != "" {
		number += "." + parts[3]
	}
	return number + parts[4], true
}

// splitNumber cuts text after any minus and the digits that follow it.
func splitNumber(text string) (whole, rest string, isNegative bool) {
	if text != "" && text[0] == '-' {
		text, isNegative = text[1:], true
	}
	n := countDigits(text)
	return text[:n], text[n:], isNegative
}

// isFractionOrExponent reports whether text is such as .5, e-3 or .5E+03.
func isFractionOrExponent(text string) bool {
	if len(text) > 1 && text[0] == '.' {
		digits := countDigits(text[1:])
		if digits == 0 || 1+digits == len(text) {
			return digits > 0
		}
		text = text[1+digits:]
	}
	if len(text) < 2 || text[0] != 'e' && text[0] != 'E' {
		return false
	}
	return isDigits(text[1:]) || (text[1] == '+' || text[1] == '-') && isDigits(text[2:])
}

// countDigits counts the digits with which text starts.
func countDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func isDigits(text string) bool { return text != "" && countDigits(text) == len(text) }

// plainInteger rewrites a plain number such as 12.0 or 1e+05 as digits, if it is whole.
func plainInteger(number string) string {
	const longestExponent = len("+19")
	_, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	if !strings.ContainsAny(number, ".eE") || len(exponent) > longestExponent {
		return number
	}
	if exact, ok := new(big.Rat).SetString(number); ok && exact.IsInt() {
		return exact.Num().String()
	}
	return number
}

var (
	unambiguousDates = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}
	numberedDates    = [...][]string{
		monthFirst: {"1/2/2006", "1/2/06", "1-2-2006"},
		dayFirst:   {"2/1/2006", "2/1/06", "2-1-2006", "2.1.2006"},
	}
	// dateStart spares other text from being tried against every layout.
	dateStart = lazyregexp.New(`^(\d{1,4}[-/.]\d\d?[-/.]\d\d?|\d\d?[- ]\pL{3,9}[- ]\d\d|\pL{3,9} +\d\d?,? \d\d)`)
	clocks    = []string{"", " 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM"}
	zones     = []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700", "Z07", " UTC"}
)

// dateReader reads a column's dates. It tries first the layout that worked last.
type dateReader struct {
	spelling spelling
	layout   string
	hasZone  bool // of that layout
}

// moment is a date or a time. One without a zone is given as if it were in UTC.
type moment struct {
	seconds              int64
	hasFraction, hasZone bool
}

func (d *dateReader) read(text string) (moment, bool) {
	if seconds, ok := readISODate(text); ok {
		return moment{seconds: seconds}, true
	}
	t, ok := d.readAny(text)
	return moment{t.Unix(), t.Nanosecond() != 0, d.hasZone}, ok
}

// readISODate reads 2020-01-31 and 2020-01-31 23:59:59, which most programs write, several times as fast as [time.Parse].
func readISODate(text string) (seconds int64, ok bool) {
	hasClock := len(text) == len(time.DateTime) && (text[10] == ' ' || text[10] == 'T') && text[13] == ':' && text[16] == ':'
	if !hasClock && len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	century, yearInCentury, month, day := twoDigits(text, 0), twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8)
	if hasClock {
		hour, minute, second := twoDigits(text, 11), twoDigits(text, 14), twoDigits(text, 17)
		if hour > 23 || minute > 59 || second > 59 {
			return 0, false
		}
		seconds = int64(3600*hour + 60*minute + second)
	}
	if century > 99 || yearInCentury > 99 || month == 0 || month > 12 || day == 0 {
		return 0, false
	}
	const daysInEveryMonth = 28
	year := 100*century + yearInCentury
	first := firstDayOf(year, month)
	return (first+int64(day)-1)*dates.SecondsPerDay + seconds, day <= daysInEveryMonth || first+int64(day) <= firstDayOf(year, month+1)
}

// twoDigits returns the number at text[at], or 100 if there is none.
func twoDigits(text string, at int) uint {
	tens, ones := uint(text[at]-'0'), uint(text[at+1]-'0')
	if tens > 9 || ones > 9 {
		return 100
	}
	return 10*tens + ones
}

// firstDayOf counts the days from 1970 to the start of a month, from 1 to 13. Its years start in
// March, which puts a leap day last, and are moved on by one cycle of the calendar so that none is negative.
func firstDayOf(year, month uint) int64 {
	const yearsInCycle, daysBefore1970 = 400, 146_097 + 719_468
	year += yearsInCycle
	if month < 3 {
		year, month = year-1, month+12
	}
	return int64(365*year+year/4-year/100+year/400+(153*(month-3)+2)/5) - daysBefore1970
}

func (d *dateReader) readAny(text string) (time.Time, bool) {
	if t, err := time.Parse(d.layout, text); err == nil {
		return t, true
	}
	if !dateStart().MatchString(text) {
		return time.Time{}, false
	}
	for _, dates := range [][]string{unambiguousDates, numberedDates[d.spelling]} {
		for _, date := range dates {
			if t, ok := d.readAs(date, text); ok {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

func (d *dateReader) readAs(date, text string) (time.Time, bool) {
	for _, clock := range clocks {
		for _, zone := range zones {
			if t, err := time.Parse(date+clock+zone, text); err == nil {
				d.layout, d.hasZone = date+clock+zone, zone != ""
				return t, true
			}
			if clock == "" {
				break // a zone follows only a time of day
			}
		}
	}
	return time.Time{}, false
}
