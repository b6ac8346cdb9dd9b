package expr

import (
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/dates"
	"arrayd/internal/sqlerr"
)

// The times of a climate model's calendar are strings of one length, which therefore compare as the times do.
// An expression knows that its strings are such, and the functions here then take the place of those on datetimes.

// inCalendar reads strings as times of a calendar, and writes them in full.
func inCalendar(c dates.Calendar, text *Expr) (*Expr, error) {
	e := compose(text.source, array.String, callOp{body: try(func(args []*chunk.Vector, i int) (string, error) {
		seconds, err := c.Parse(args[0].Text(i))
		return c.Format(seconds), err
	})}, fallible, text)
	e.calendar = c
	return checkedNow(e)
}

var modelFields = map[string]func(c dates.Calendar, seconds int64) int64{
	"year":    func(c dates.Calendar, t int64) int64 { return c.Split(t).Year },
	"quarter": func(c dates.Calendar, t int64) int64 { return (c.Split(t).Month + 2) / 3 },
	"month":   func(c dates.Calendar, t int64) int64 { return c.Split(t).Month },
	"day":     func(c dates.Calendar, t int64) int64 { return c.Split(t).Day },
	"doy":     dates.Calendar.DayOfYear,
	"hour":    func(_ dates.Calendar, t int64) int64 { return clockFields["hour"](t) },
	"minute":  func(_ dates.Calendar, t int64) int64 { return clockFields["minute"](t) },
	"second":  func(_ dates.Calendar, t int64) int64 { return clockFields["second"](t) },
}

// modelCall binds a function of times whose argument is a time of a calendar. It returns nil for any other call.
func modelCall(call *syntax.Call, args []*Expr) *Expr {
	at := slices.IndexFunc(args, func(arg *Expr) bool { return arg.calendar != dates.Gregorian })
	if at < 0 {
		return nil
	}
	// A function of two arguments names a field or a unit in the other.
	c, hasWord := args[at].calendar, len(args) == 2 && args[1-at].typ == array.String
	name := call.Name
	if name == "day_of_year" {
		name = "doy"
	}
	switch field := modelFields[name]; {
	case len(args) == 1 && field != nil:
		return compose(call, array.Int64, callOp{body: onModelTimes(c, at, func(t int64, _ string) (int64, error) { return field(c, t), nil })}, fallible, args...)
	case hasWord && at == 1 && (name == "date_part" || name == "extract"):
		return compose(call, array.Double, callOp{body: onModelTimes(c, at, func(t int64, word string) (float64, error) {
			field := modelFields[unitOf(word)]
			if field == nil {
				return 0, errBadUnit(word, "a time of the calendar "+string(c))
			}
			return float64(field(c, t)), nil
		})}, fallible, args...)
	case hasWord && (at == 0 && name == "time_floor" || at == 1 && name == "date_trunc"):
		e := compose(call, array.String, callOp{body: onModelTimes(c, at, func(t int64, word string) (string, error) {
			length, err := parsePeriod(word)
			if err == nil && length.months == 0 && length.milliseconds%(7*day) == 0 {
				err = sqlerr.New(sqlerr.Unsupported, "the calendar %s has no weeks", c)
			}
			if err != nil {
				return "", err
			}
			return c.Format(length.floor(c, t)), nil
		})}, fallible, args...)
		e.calendar = c
		return e
	}
	return nil
}

// onModelTimes makes a body from a function of the time in one argument, and of the word in the other if there is one.
func onModelTimes[R scalar](c dates.Calendar, at int, f func(seconds int64, word string) (R, error)) body {
	return try(func(args []*chunk.Vector, i int) (result R, err error) {
		seconds, err := c.Parse(args[at].Text(i))
		if err != nil {
			return result, err
		}
		return f(seconds, textOr(args, 1-at, i, ""))
	})
}
