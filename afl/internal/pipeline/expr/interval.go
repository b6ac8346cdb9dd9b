package expr

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// intervalType is PostgreSQL's interval, to the second. No array can hold one, so it exists only within an expression.
const intervalType array.Type = 254

// interval keeps three parts apart, because months differ in days, and days in seconds where the clocks change.
type interval struct{ months, days, seconds int64 }

// A vector holds an interval as one int64, in signed fields of these widths. The months have the other 16 bits.
const (
	intervalDayBits    = 22
	intervalSecondBits = 26
)

const monthDays = 30 // where PostgreSQL must compare months with days

func (v interval) pack() (int64, error) {
	fits := func(n int64, width int) bool { return -1<<(width-1) < n && n < 1<<(width-1) }
	if !fits(v.seconds, intervalSecondBits) { // which is more than a year
		v.days, v.seconds = v.days+v.seconds/daySeconds, v.seconds%daySeconds
	}
	if !fits(v.days, intervalDayBits) || !fits(v.months, 64-intervalDayBits-intervalSecondBits) {
		return 0, errIntervalTooLong()
	}
	return (v.months<<intervalDayBits+v.days)<<intervalSecondBits + v.seconds, nil
}

func errIntervalTooLong() error {
	return sqlerr.New(sqlerr.DatetimeOverflow, "the interval is out of range: the limits are 2,730 years of months and 5,741 years of days")
}

func unpackInterval(packed int64) (v interval) {
	v.seconds = packed << (64 - intervalSecondBits) >> (64 - intervalSecondBits)
	packed = (packed - v.seconds) >> intervalSecondBits
	v.days = packed << (64 - intervalDayBits) >> (64 - intervalDayBits)
	v.months = (packed - v.days) >> intervalDayBits
	return v
}

func (v interval) plus(w interval, sign int64) interval {
	return interval{v.months + sign*w.months, v.days + sign*w.days, v.seconds + sign*w.seconds}
}

// roughSeconds is the length by which intervals are compared.
func (v interval) roughSeconds() int64 { return (v.months*monthDays+v.days)*daySeconds + v.seconds }

func orderIntervals(x, y int64) int {
	return cmp.Compare(unpackInterval(x).roughSeconds(), unpackInterval(y).roughSeconds())
}

// spilled returns the interval with the given parts, whose fractions spill into the next smaller part.
func spilled(months, days, seconds float64) (interval, error) {
	const tolerance = 1e-6 // so that a third of 3 days is 1 day, and not 24 hours
	if longest := max(math.Abs(months), math.Abs(days), math.Abs(seconds)); longest > 1<<50 || math.IsNaN(longest) {
		return interval{}, errIntervalTooLong()
	}
	whole := func(f float64) float64 { return math.Trunc(f + math.Copysign(tolerance, f)) }
	spilledDays := (months - whole(months)) * monthDays
	spilledSeconds := math.Round((days - whole(days) + spilledDays - whole(spilledDays)) * daySeconds)
	return interval{
		months:  int64(whole(months)),
		days:    int64(whole(days)+whole(spilledDays)) + int64(spilledSeconds)/daySeconds,
		seconds: int64(math.Round(seconds)) + int64(spilledSeconds)%daySeconds,
	}, nil
}

// intervalUnits has one of each unit, under its name in [unitOf].
var intervalUnits = map[string]interval{
	"second": {seconds: 1}, "minute": {seconds: minuteSeconds}, "hour": {seconds: hourSeconds}, "day": {days: 1}, "week": {days: 7},
	"month": {months: 1}, "year": {months: 12}, "decade": {months: 120}, "century": {months: 1200}, "millennium": {months: 12000},
}

var unitSpellings = map[string]string{
	"s": "second", "sec": "second", "secs": "second", "m": "minute", "min": "minute", "mins": "minute", "h": "hour", "hr": "hour", "hrs": "hour",
	"d": "day", "w": "week", "mon": "month", "mons": "month", "y": "year", "yr": "year", "yrs": "year", "centuries": "century", "millennia": "millennium",
	"ms": "millisecond", "msec": "millisecond", "us": "microsecond", "usec": "microsecond", "qtr": "quarter",
}

// unitOf returns the usual name of a unit of time or a field of a date.
func unitOf(word string) string {
	word = strings.ToLower(word)
	return cmp.Or(unitSpellings[word], strings.TrimSuffix(word, "s"))
}

var (
	clockTerm = lazyregexp.New(`^([-+]?)(\d+):([0-5]?\d)(?::([0-5]?\d))?\s*`)
	unitTerm  = lazyregexp.New(`^([-+]?)\s*(\d+\.?\d*|\.\d+)\s*([A-Za-z]*)[\s,]*`)
)

var parseIntervals = try(func(args []*chunk.Vector, i int) (int64, error) {
	v, err := parseInterval(args[0].Text(i))
	if err != nil {
		return 0, err
	}
	return v.pack()
})

// parseInterval reads text such as "1 year 2 mons", "90 min" or "3 days 04:05:06 ago".
func parseInterval(text string) (sum interval, err error) {
	rest, ago := strings.CutSuffix(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "@")), " ago")
	for first := true; first || rest != ""; first = false {
		var term interval
		parts := clockTerm().FindStringSubmatch(rest)
		number := func(part int) float64 {
			f, _ := strconv.ParseFloat(parts[1]+parts[part], 64) // a part left out is 0
			return f
		}
		if parts != nil {
			term, err = spilled(0, 0, number(2)*hourSeconds+number(3)*minuteSeconds+number(4))
		} else if parts = unitTerm().FindStringSubmatch(rest); parts != nil && (parts[3] != "" || parts[0] == rest) {
			term, err = intervalOf(number(2), cmp.Or(parts[3], "second"), text)
		} else {
			err = errBadInterval(text)
		}
		if err != nil {
			return sum, err
		}
		sum, rest = sum.plus(term, 1), rest[len(parts[0]):]
	}
	if ago {
		return interval{}.plus(sum, -1), nil
	}
	return sum, nil
}

// intervalOf returns so many of a unit. Text is the whole interval, for a message.
func intervalOf(count float64, word, text string) (interval, error) {
	name := unitOf(word)
	if name == "millisecond" {
		name, count = "second", count/1000
	}
	unit, ok := intervalUnits[name]
	months, seconds := count*float64(unit.months), count*float64(unit.seconds)
	switch {
	case !ok:
		return unit, errBadInterval(text)
	case math.Abs(seconds-math.Round(seconds)) > 1e-6:
		return unit, sqlerr.New(sqlerr.Unsupported, "the interval %s has a fraction of a second, and times have none", pgtext.Excerpt(text))
	case unit.months > 1:
		months = math.RoundToEven(months)
	}
	return spilled(months, count*float64(unit.days), seconds)
}

func errBadInterval(text string) error {
	return sqlerr.New(sqlerr.BadDatetime, "%s is not a valid interval", pgtext.Excerpt(text)).WithHint("Write an interval as '1 year 2 months' or '90 minutes'.")
}

// append appends PostgreSQL's text for v.
func (v interval) append(dst []byte) []byte {
	var terms []string
	plus := "" // a positive part is marked so after a negative one
	for i, n := range []int64{v.months / 12, v.months % 12, v.days} {
		unit := []string{"year", "mon", "day"}[i]
		if n != 1 {
			unit += "s"
		}
		if n < 0 {
			terms, plus = append(terms, fmt.Sprint(n, " ", unit)), "+"
		} else if n > 0 {
			terms, plus = append(terms, fmt.Sprint(plus, n, " ", unit)), ""
		}
	}
	if sign, seconds := plus, v.seconds; seconds != 0 || terms == nil {
		if seconds < 0 {
			sign, seconds = "-", -seconds
		}
		terms = append(terms, fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/hourSeconds, seconds%hourSeconds/minuteSeconds, seconds%minuteSeconds))
	}
	return append(dst, strings.Join(terms, " ")...)
}

func errIntervalAsResult(n syntax.Node) error {
	return sqlerr.At(n.Pos(), sqlerr.Unsupported, "%.60s is an interval, which no array can hold", n).
		WithHint("Take its seconds with date_part('epoch', x), or its text with x::text.")
}
