// Package dates is the arithmetic of the calendars that the CF conventions name. Climate models often
// run on one whose years are all alike, such as twelve months of thirty days.
//
// A time is the seconds since 1970-01-01 00:00:00 of its own calendar.
package dates

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// Calendar is a calendar's name as it is stored.
type Calendar string

// Gregorian is the calendar of every datetime.
const Gregorian Calendar = ""

var monthLengths = map[Calendar]*[12]int64{
	"360_day":  {30, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30},
	"noleap":   {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31},
	"all_leap": {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31},
}

var aliases = map[string]Calendar{"proleptic_gregorian": Gregorian, "365_day": "noleap", "366_day": "all_leap"}

// Named returns the calendar that has a name.
func Named(name string) (Calendar, error) {
	if c, isAlias := aliases[name]; isAlias {
		return c, nil
	}
	if c := Calendar(name); c == Gregorian || monthLengths[c] != nil {
		return c, nil
	}
	return Gregorian, sqlerr.New(sqlerr.NoSuchObject, "there is no calendar %.40q; expected 360_day, noleap, all_leap or proleptic_gregorian", name)
}

// SecondsPerDay holds in every calendar, since none has leap seconds.
const SecondsPerDay = 24 * 60 * 60

const epochYear = 1970

// Date is a time as people write it. Months and days count from 1.
type Date struct {
	Year, Month, Day int64
	// Clock is the seconds since midnight.
	Clock int64
}

// Split returns the date of a time.
func (c Calendar) Split(seconds int64) Date {
	days, clock := divide(seconds, SecondsPerDay)
	if c == Gregorian {
		year, month, day := time.Unix(seconds, 0).UTC().Date()
		return Date{int64(year), int64(month), int64(day), clock}
	}
	lengths := monthLengths[c]
	years, day := divide(days, sum(lengths[:]))
	month := 0
	for ; day >= lengths[month]; month++ {
		day -= lengths[month]
	}
	return Date{epochYear + years, int64(month) + 1, day + 1, clock}
}

// Join undoes [Calendar.Split]. The month must be from 1 to 12.
func (c Calendar) Join(d Date) int64 {
	if c == Gregorian {
		return time.Date(int(d.Year), time.Month(d.Month), int(d.Day), 0, 0, 0, 0, time.UTC).Unix() + d.Clock
	}
	lengths := monthLengths[c]
	days := (d.Year-epochYear)*sum(lengths[:]) + sum(lengths[:d.Month-1]) + d.Day - 1
	return days*SecondsPerDay + d.Clock
}

// DayOfYear counts from 1.
func (c Calendar) DayOfYear(seconds int64) int64 {
	return (seconds-c.FloorMonths(seconds, 12))/SecondsPerDay + 1
}

// FloorMonths returns the start of the run of so many months that a time is in. Runs count from January of the year 0.
func (c Calendar) FloorMonths(seconds, months int64) int64 {
	d := c.Split(seconds)
	runs, _ := divide(d.Year*12+d.Month-1, months)
	year, month := divide(runs*months, 12)
	return c.Join(Date{Year: year, Month: month + 1, Day: 1})
}

// Holds reports whether a time is in the years 0 to 9999, whose texts all have one length and so sort as the times do.
func (c Calendar) Holds(seconds int64) bool {
	return c.Join(Date{Year: 0, Month: 1, Day: 1}) <= seconds && seconds < c.Join(Date{Year: 10000, Month: 1, Day: 1})
}

// Format returns a time as 2020-02-30 23:59:59.
func (c Calendar) Format(seconds int64) string {
	d := c.Split(seconds)
	return fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", d.Year, d.Month, d.Day, d.Clock/3600, d.Clock/60%60, d.Clock%60)
}

var written = lazyregexp.New(`\A(\d{4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?\z`)

// Parse reads what [Calendar.Format] writes. The seconds, or the whole time of day, may be left out.
func (c Calendar) Parse(text string) (int64, error) {
	if match := written().FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		var fields [6]int64
		for i := range fields {
			fields[i], _ = strconv.ParseInt(match[i+1], 10, 64) // what is left out is 0
		}
		d := Date{fields[0], fields[1], fields[2], fields[3]*3600 + fields[4]*60 + fields[5]}
		if 1 <= d.Month && d.Month <= 12 && fields[4] < 60 && fields[5] < 60 && c.Split(c.Join(d)) == d {
			return c.Join(d), nil
		}
	}
	return 0, sqlerr.New(sqlerr.BadDatetime, "%.40q is not a time of the calendar %s, such as 2020-01-30 23:59:59", text, c)
}

var writtenPeriod = lazyregexp.New(`\A(\d{4})(?:-(0[1-9]|1[0-2]))?\z`)

// Period returns the first and the last second of a year or a month, if the text is one, such as 2020 or 2020-02.
func (c Calendar) Period(text string) (first, last int64, ok bool) {
	match := writtenPeriod().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, 0, false
	}
	year, _ := strconv.ParseInt(match[1], 10, 64)
	month, _ := strconv.ParseInt(match[2], 10, 64) // 0 if there is none
	start, next := Date{Year: year, Month: max(month, 1), Day: 1}, Date{Year: year + 1, Month: 1, Day: 1}
	if 0 < month && month < 12 {
		next.Year, next.Month = year, month+1
	}
	return c.Join(start), c.Join(next) - 1, true
}

// divide rounds down, so that the remainder is never negative.
func divide(n, by int64) (quotient, remainder int64) {
	if quotient, remainder = n/by, n%by; remainder < 0 {
		return quotient - 1, remainder + by
	}
	return quotient, remainder
}

func sum(numbers []int64) (total int64) {
	for _, n := range numbers {
		total += n
	}
	return total
}
