package expr

import (
	"github.com/lestrrat-go/strftime"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/dates"
	"arrayd/internal/formats/afltext"
	"arrayd/internal/formats/pgtext"
)

func init() {
	const noon, zonedNoon = "datetime('2020-01-31 12:00:00')", "datetimetz('2020-01-31 12:00:00 +01:00')"
	register(function{
		name: "now", stable: true,
		overloads: []overload{{result: array.Datetime, prepare: func(b binder, _ []*Expr) (body, error) { return always(b.Now().Unix()), nil }}},
		help:      "The time at which the statement began, in UTC.",
		example:   "now()",
	}, function{
		name: "tznow", stable: true,
		overloads: []overload{{result: array.DatetimeTZ, prepare: func(b binder, _ []*Expr) (body, error) {
			_, offset := b.Now().Zone()
			return always(array.PackTZ(b.Now().Unix(), offset)), nil
		}}},
		help:    "The time at which the statement began, in the server's zone.",
		example: "tznow()",
	}, function{
		name:      "strftime",
		overloads: []overload{{params: takes(array.Datetime, array.String), result: array.String, traits: fallible, prepare: prepareStrftime}},
		help:      "A time as text, through a C format.",
		example:   "strftime(" + noon + ", '%d %b %Y')", result: "'31 Jan 2020'",
	}, function{
		name:      "day_of_week",
		overloads: timePart(array.Datetime, array.Uint8, func(t int64) int64 { return int64(utcTime(t).Weekday()) }),
		help:      "The day of the week, from 0 for Sunday.",
		example:   "day_of_week(" + noon + ")", result: "5",
	}, function{
		name:      "hour_of_day",
		overloads: timePart(array.Datetime, array.Uint8, func(t int64) int64 { return int64(utcTime(t).Hour()) }),
		help:      "The hour, from 0 to 23.",
		example:   "hour_of_day(" + noon + ")", result: "12",
	}, function{
		name:      "togmt",
		overloads: timePart(array.DatetimeTZ, array.Datetime, instantOf),
		help:      "The same instant in UTC.",
		example:   "togmt(" + zonedNoon + ")", result: "'2020-01-31 11:00:00'",
	}, function{
		name:      "strip_offset",
		overloads: timePart(array.DatetimeTZ, array.Datetime, func(t int64) int64 { return instantOf(t) + offsetOf(t) }),
		help:      "The local time, without its offset.",
		example:   "strip_offset(" + zonedNoon + ")", result: "'2020-01-31 12:00:00'",
	}, function{
		name:      "get_offset",
		overloads: timePart(array.DatetimeTZ, array.Int64, offsetOf),
		help:      "The zone's offset, in seconds east of UTC.",
		example:   "get_offset(" + zonedNoon + ")", result: "3600",
	}, function{
		name:      "append_offset",
		overloads: zoning(func(clock, offset int64) int64 { return clock - offset }),
		help:      "Attaches an offset, in seconds east of UTC, to a local time.",
		example:   "append_offset(" + noon + ", 3600)", result: "'2020-01-31 12:00:00 +01:00'",
	}, function{
		name:      "apply_offset",
		overloads: zoning(func(utc, _ int64) int64 { return utc }),
		help:      "Converts a time in UTC to the zone at an offset, in seconds east.",
		example:   "apply_offset(" + noon + ", 3600)", result: "'2020-01-31 13:00:00 +01:00'",
	}, function{
		name: "time_floor",
		overloads: []overload{
			timeFloor(array.Int64, array.Int64), timeFloor(array.Int64, array.String),
			timeFloor(array.Datetime, array.Int64), timeFloor(array.Datetime, array.String),
		},
		help:    "The greatest multiple of a duration that is not after a time. Integers are milliseconds; a duration may be text such as '5 min', 'month' or '10 years'. Months and years count from the year 0, and all else from 1970.",
		example: "time_floor(125000, '1 min')", result: "120000",
	})
}

func always(value int64) body {
	return func(out *chunk.Vector, _ []*chunk.Vector) error {
		kernel.Fill(out.Ints, value)
		return nil
	}
}

func timePart(of, result array.Type, part func(int64) int64) []overload {
	return []overload{{params: takes(of), result: result, body: map1(part)}}
}

func offsetOf(packed int64) int64 {
	_, offset := array.UnpackTZ(packed)
	return int64(offset)
}

func zoning(instant func(t, offset int64) int64) []overload {
	return []overload{{
		params: takes(array.Datetime, array.Int64), result: array.DatetimeTZ, traits: fallible,
		body: try(func(args []*chunk.Vector, i int) (int64, error) {
			return afltext.PackTZ(instant(args[0].Int(i), args[1].Int(i)), args[1].Int(i))
		}),
	}}
}

func prepareStrftime(binder, []*Expr) (body, error) {
	compile := compiledOnce(func(format string) (*strftime.Strftime, error) {
		return strftime.New(format, strftime.WithUnixSeconds('s'))
	})
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		format, err := compile(args[1].Text(i))
		if err != nil {
			return nil, errBadArgument("strftime: %s is not a valid format: %w", pgtext.Excerpt(args[1].Text(i)), err)
		}
		return format.FormatBuffer(dst, utcTime(args[0].Int(i))), nil
	}), nil
}

func timeFloor(t, duration array.Type) overload {
	return overload{params: takes(t, duration), result: t, traits: fallible, prepare: func(binder, []*Expr) (body, error) {
		parse := compiledOnce(parsePeriod)
		return try(func(args []*chunk.Vector, i int) (_ int64, err error) {
			var length period
			if duration == array.Int64 {
				length, err = fixedPeriod(args[1].Int(i))
			} else {
				length, err = parse(args[1].Text(i))
			}
			switch {
			case err != nil:
				return 0, err
			case t == array.Datetime:
				return length.floor(dates.Gregorian, args[0].Int(i)), nil
			}
			return length.floorMilliseconds(args[0].Int(i)), nil
		}), nil
	}}
}

func floorTo(n, step int64) int64 {
	past := n % step
	if past < 0 {
		past += step
	}
	return n - past
}
