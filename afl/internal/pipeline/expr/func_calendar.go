package expr

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/afltext"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

func init() {
	const noon, text, integer = "datetime('2020-01-31 12:30:45')", array.String, array.Int64
	for _, f := range []struct{ name, field, help, result string }{
		{"year", "year", "The year. Like all the calendar's functions, it reads a datetimetz in the session's time zone.", "2020"},
		{"month", "month", "The month, from 1 to 12.", "1"},
		{"day", "day", "The day of the month, from 1.", "31"},
		{"hour", "hour", "The hour, from 0 to 23.", "12"},
		{"minute", "minute", "The minute, from 0 to 59.", "30"},
		{"second", "second", "The second, from 0 to 59.", "45"},
		{"day_of_year", "doy", "The day of the year, from 1.", "31"},
	} {
		register(function{name: f.name, help: f.help, example: f.name + "(" + noon + ")", result: f.result, overloads: forTimes(func(t array.Type) overload {
			return calendarOverload(t, takes(t), integer, func(c calendar) body {
				field := clockFields[f.field]
				return map1(func(t int64) int64 { return field(c.clock(t)) })
			})
		})})
	}
	parts := append(forTimes(func(t array.Type) overload { return calendarOverload(t, takes(text, t), array.Double, dateParts) }),
		overload{params: takes(text, intervalType), result: array.Double, traits: fallible, body: try(intervalPart)})
	register(function{
		name: "date_part", overloads: parts,
		help:    "A field of a time or an interval: epoch, or one of " + strings.Join(slices.Sorted(maps.Keys(clockFields)), ", ") + ".",
		example: "date_part('quarter', " + noon + ")", result: "1",
	}, function{
		name: "extract", overloads: parts,
		help:    "The same as date_part. SQL writes it extract(field from time).",
		example: "extract('epoch', interval '2 hours')", result: "7200",
	}, function{
		name: "date_trunc", overloads: forTimes(func(t array.Type) overload { return calendarOverload(t, takes(text, t), t, truncateTimes) }),
		help:    "The start of the second, minute, hour, day, week, month, quarter, year, decade, century or millennium that a time is in. Weeks start on Monday.",
		example: "date_trunc('month', " + noon + ")", result: "'2020-01-01 00:00:00'",
	}, function{
		name: "date_bin",
		overloads: slices.Concat(
			forTimes(func(t array.Type) overload { return calendarOverload(t, takes(intervalType, t, t), t, binTimes) }),
			forTimes(func(t array.Type) overload { return calendarOverload(t, takes(text, t, t), t, binTimes) })),
		help:    "The start of the bin that a time is in, given the bins' length, the time, and the start of any one bin.",
		example: "date_bin('20 min', " + noon + ", datetime(0))", result: "'2020-01-31 12:20:00'",
	}, function{
		name:      "to_timestamp",
		overloads: []overload{calendarOverload(array.DatetimeTZ, takes(array.Double), array.DatetimeTZ, timesSince1970), readingTimes(array.DatetimeTZ)},
		help:      "The time that is so many seconds since 1970, or that a string gives in a format of to_char's.",
		example:   "to_timestamp(86400)", result: "'1970-01-02 00:00:00 +00:00'",
	}, function{
		name: "make_date", overloads: []overload{{params: takes(integer, integer, integer), result: array.Datetime, traits: fallible, body: try(makeTime), standsFor: dateType}},
		help:    "Midnight at the start of a year, month and day.",
		example: "make_date(2020, 1, 31)", result: "'2020-01-31 00:00:00'",
	}, function{
		name:      "make_timestamp",
		overloads: []overload{{params: takes(integer, integer, integer, integer, integer, array.Double), result: array.Datetime, traits: fallible, body: try(makeTime)}},
		help:      "The time with a year, month, day, hour, minute and second.",
		example:   "make_timestamp(2020, 1, 31, 12, 30, 45)", result: "'2020-01-31 12:30:45'",
	}, function{
		name: "timezone",
		overloads: []overload{
			{params: takes(text, array.DatetimeTZ), result: array.Datetime, traits: fallible, prepare: prepareTimezone},
			{params: takes(text, array.Datetime), result: array.DatetimeTZ, traits: fallible, prepare: prepareTimezone},
		},
		help: "Converts a datetimetz to the local time in a zone, or a local time in that zone to a datetimetz. SQL writes it time AT TIME " +
			"ZONE zone.",
		example: "timezone('Asia/Tokyo', " + noon + ")", result: "'2020-01-31 12:30:45 +09:00'",
	})
	postgresFunctions["now"] = function{name: "now", stable: true, overloads: []overload{{
		result: array.DatetimeTZ, prepare: func(b binder, _ []*Expr) (body, error) { return always(array.PackTZ(b.Now().Unix(), 0)), nil },
	}}}
}

func forTimes(of func(t array.Type) overload) []overload {
	return []overload{of(array.Datetime), of(array.DatetimeTZ)}
}

// calendarOverload returns an overload whose body works on times of type t.
func calendarOverload(t array.Type, params []array.Type, result array.Type, build func(calendar) body) overload {
	return overload{params: params, result: result, traits: fallible, prepare: func(b binder, _ []*Expr) (body, error) { return b.onCalendar(t, build), nil }}
}

// clockFields has the fields of a datetime, under the names in [unitOf].
var clockFields = map[string]func(clock int64) int64{
	"microsecond": func(t int64) int64 { return (t - floorTo(t, minuteSeconds)) * 1e6 },
	"millisecond": func(t int64) int64 { return (t - floorTo(t, minuteSeconds)) * 1e3 },
	"second":      func(t int64) int64 { return t - floorTo(t, minuteSeconds) },
	"minute":      func(t int64) int64 { return (t - floorTo(t, hourSeconds)) / minuteSeconds },
	"hour":        func(t int64) int64 { return (t - startOfDay(t)) / hourSeconds },
	"day":         func(t int64) int64 { return int64(utcTime(t).Day()) },
	"dow":         func(t int64) int64 { return int64(utcTime(t).Weekday()) },
	"isodow":      isoWeekday,
	"doy":         func(t int64) int64 { return int64(utcTime(t).YearDay()) },
	"week":        func(t int64) int64 { _, week := utcTime(t).ISOWeek(); return int64(week) },
	"isoyear":     func(t int64) int64 { year, _ := utcTime(t).ISOWeek(); return withoutZero(int64(year)) },
	"month":       func(t int64) int64 { return int64(utcTime(t).Month()) },
	"quarter":     func(t int64) int64 { return int64(utcTime(t).Month()+2) / 3 },
	"year":        func(t int64) int64 { return withoutZero(yearOf(t)) },
	"decade":      func(t int64) int64 { return floorTo(yearOf(t), 10) / 10 },
	"century":     func(t int64) int64 { return withoutZero(floorTo(yearOf(t)-1, 100)/100 + 1) },
	"millennium":  func(t int64) int64 { return withoutZero(floorTo(yearOf(t)-1, 1000)/1000 + 1) },
}

func yearOf(clock int64) int64 { return int64(utcTime(clock).Year()) }

func isoWeekday(clock int64) int64 { return int64(utcTime(clock).Weekday()+6)%7 + 1 }

// withoutZero numbers a year or a century as historians do, for whom the one before the first is -1.
func withoutZero(n int64) int64 { return n - truth(n <= 0) }

func errBadUnit(word, of string) error {
	return errBadArgument("%s is not a field of %s", pgtext.Excerpt(word), of)
}

func dateParts(c calendar) body {
	find := compiledOnce(func(word string) (func(t int64) int64, error) {
		name := unitOf(word)
		switch field, ok := clockFields[name]; {
		case ok:
			return func(t int64) int64 { return field(c.clock(t)) }, nil
		case name == "epoch":
			return c.instant, nil
		case name == "timezone" && c.zoned:
			return c.offset, nil
		}
		return nil, errBadUnit(word, "a time")
	})
	return try(func(args []*chunk.Vector, i int) (float64, error) {
		field, err := find(args[0].Text(i))
		if err != nil {
			return 0, err
		}
		return float64(field(args[1].Int(i))), nil
	})
}

func intervalPart(args []*chunk.Vector, i int) (float64, error) {
	const yearSeconds = 365.25 * daySeconds
	v := unpackInterval(args[1].Int(i))
	var part int64
	switch unitOf(args[0].Text(i)) {
	case "epoch":
		part = v.months/12*yearSeconds + interval{v.months % 12, v.days, v.seconds}.roughSeconds()
	case "year":
		part = v.months / 12
	case "month":
		part = v.months % 12
	case "day":
		part = v.days
	case "hour":
		part = v.seconds / hourSeconds
	case "minute":
		part = v.seconds % hourSeconds / minuteSeconds
	case "second":
		part = v.seconds % minuteSeconds
	default:
		return 0, errBadUnit(args[0].Text(i), "an interval")
	}
	return float64(part), nil
}

// truncation is how a datetime is cut down to the start of a unit: a step of so many seconds, or else a function.
type truncation struct {
	step  int64
	start func(clock int64) int64
}

// monthsFrom returns the truncation to runs of so many months, one of which starts in the given year.
func monthsFrom(firstYear, months int64) truncation {
	return truncation{start: func(clock int64) int64 {
		year, month, _ := utcTime(clock).Date()
		elapsed := floorTo((int64(year)-firstYear)*12+int64(month)-1, months)
		return time.Date(int(firstYear), time.Month(elapsed+1), 1, 0, 0, 0, 0, time.UTC).Unix()
	}}
}

var truncations = map[string]truncation{
	"microsecond": {step: 1}, "millisecond": {step: 1}, "second": {step: 1}, "minute": {step: minuteSeconds}, "hour": {step: hourSeconds},
	"day":   {start: startOfDay},
	"week":  {start: func(clock int64) int64 { return startOfDay(clock) - (isoWeekday(clock)-1)*daySeconds }},
	"month": monthsFrom(0, 1), "quarter": monthsFrom(0, 3), "year": monthsFrom(0, 12),
	"decade": monthsFrom(0, 120), "century": monthsFrom(1, 1200), "millennium": monthsFrom(1, 12000),
}

func truncateTimes(c calendar) body {
	find := compiledOnce(func(word string) (truncation, error) {
		unit, ok := truncations[unitOf(word)]
		if !ok {
			return unit, errBadUnit(word, "a time that date_trunc can cut it to")
		}
		return unit, nil
	})
	return try(func(args []*chunk.Vector, i int) (int64, error) {
		unit, err := find(args[0].Text(i))
		if err != nil {
			return 0, err
		}
		t := args[1].Int(i)
		clock := c.clock(t)
		if unit.start != nil {
			return c.atClock(unit.start(clock))
		}
		// Going by the instant keeps apart the two hours that have one name when the clocks go back.
		return c.atInstant(c.instant(t) - (clock - floorTo(clock, unit.step)))
	})
}

func binTimes(c calendar) body {
	parse := compiledOnce(parseInterval)
	return try(func(args []*chunk.Vector, i int) (_ int64, err error) {
		var length interval
		if args[0].Type == intervalType {
			length = unpackInterval(args[0].Int(i))
		} else if length, err = parse(args[0].Text(i)); err != nil {
			return 0, err
		}
		switch {
		case length.months != 0:
			return 0, sqlerr.New(sqlerr.Unsupported, "date_bin: a bin cannot be months or years long").WithHint("Use date_trunc.")
		case length.roughSeconds() <= 0:
			return 0, sqlerr.New(sqlerr.DatetimeOverflow, "date_bin: the length of a bin must be positive")
		}
		origin := c.instant(args[2].Int(i))
		return c.atInstant(origin + floorTo(c.instant(args[1].Int(i))-origin, length.roughSeconds()))
	})
}

func timesSince1970(c calendar) body {
	return try(func(args []*chunk.Vector, i int) (int64, error) {
		return c.atInstant(truncate(math.Floor(args[0].Float(i))))
	})
}

func makeTime(args []*chunk.Vector, i int) (int64, error) {
	fields := dateFields{year: args[0].Int(i), month: args[1].Int(i), day: args[2].Int(i), hour: intOr(args, 3, i, 0), minute: intOr(args, 4, i, 0)}
	if len(args) > 5 {
		fields.second = truncate(math.Floor(args[5].Float(i)))
	}
	return fields.clock()
}

// dateFields is a time as people write it.
type dateFields struct{ year, month, day, hour, minute, second int64 }

func (f dateFields) clock() (int64, error) {
	const mostYears = 300_000
	year := f.year + truth(f.year < 0)
	date := time.Date(int(year), time.Month(f.month), int(f.day), 0, 0, 0, 0, time.UTC)
	isDate := f.year != 0 && -mostYears < year && year < mostYears && int64(date.Month()) == f.month && int64(date.Day()) == f.day
	seconds := f.hour*hourSeconds + f.minute*minuteSeconds + f.second
	if !isDate || min(f.hour, f.minute, f.second) < 0 || f.hour > 24 || f.minute > 59 || f.second > 60 || seconds > daySeconds {
		return 0, sqlerr.New(sqlerr.DatetimeOverflow, "there is no time %d-%02d-%02d %02d:%02d:%02d", f.year, f.month, f.day, f.hour, f.minute, f.second)
	}
	return date.Unix() + seconds, afltext.CheckSeconds(date.Unix() + seconds)
}

func prepareTimezone(_ binder, args []*Expr) (body, error) {
	find := compiledOnce(func(name string) (calendar, error) {
		if strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") || name != "" && strings.Trim(name, decimalDigits) == "" {
			name = "UTC" + name // here even a bare number counts westwards
		}
		zone := pgtext.ZoneNamed(name)
		if zone.Check() != nil || name == "" {
			return calendar{}, errBadArgument("there is no time zone %s", pgtext.Excerpt(name))
		}
		return calendar{zoned: true, zone: zone}, nil
	})
	toClock := args[1].typ == array.DatetimeTZ
	return try(func(args []*chunk.Vector, i int) (int64, error) {
		c, err := find(args[0].Text(i))
		switch {
		case err != nil:
			return 0, err
		case toClock:
			return c.clock(args[1].Int(i)), nil
		}
		return c.atClock(args[1].Int(i))
	}), nil
}
