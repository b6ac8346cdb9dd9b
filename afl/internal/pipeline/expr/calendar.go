package expr

import (
	"fmt"
	"strings"
	"time"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/afltext"
	"arrayd/internal/formats/pgtext"
)

// Lengths of time in seconds.
const (
	minuteSeconds = 60
	hourSeconds   = 60 * minuteSeconds
	daySeconds    = 24 * hourSeconds
)

func isTime(t array.Type) bool { return t == array.Datetime || t == array.DatetimeTZ }

// calendar reads times of one type as clocks show them. A datetime is such a reading already.
// A datetimetz is read in the session's zone, as PostgreSQL reads a timestamptz, whatever its own offset.
type calendar struct {
	zoned bool
	// zone has been checked, so it gives no errors.
	zone pgtext.Zone
}

// onCalendar makes a body that works on times of type t. An unknown zone is an error only once it is needed.
func (b binder) onCalendar(t array.Type, build func(calendar) body) body {
	c := calendar{zoned: t == array.DatetimeTZ, zone: b.TimeZone()}
	if c.zoned {
		if err := c.zone.Check(); err != nil {
			return func(*chunk.Vector, []*chunk.Vector) error { return err }
		}
	}
	return build(c)
}

// instant returns a time's seconds since 1970.
func (c calendar) instant(t int64) int64 {
	if c.zoned {
		return instantOf(t)
	}
	return t
}

// offset returns how far the clocks are ahead of UTC at a time.
func (c calendar) offset(t int64) int64 {
	if !c.zoned {
		return 0
	}
	offset, _ := c.zone.Offset(instantOf(t))
	return int64(offset)
}

// clock returns what the clocks show at a time, as a datetime.
func (c calendar) clock(t int64) int64 { return c.instant(t) + c.offset(t) }

// atClock returns the time at which the clocks show a datetime.
func (c calendar) atClock(clock int64) (int64, error) {
	if err := afltext.CheckSeconds(clock); err != nil || !c.zoned {
		return clock, err
	}
	return c.zone.Place(clock)
}

// atInstant returns the time that is so many seconds since 1970.
func (c calendar) atInstant(seconds int64) (int64, error) {
	if err := afltext.CheckSeconds(seconds); err != nil || !c.zoned {
		return seconds, err
	}
	offset, err := c.zone.Offset(seconds)
	return array.PackTZ(seconds, offset), err
}

// convertTime converts between datetime and datetimetz in the session's zone.
func (b binder) convertTime(x *Expr, to array.Type) *Expr {
	if x.typ == to {
		return x
	}
	return compose(x.source, to, callOp{body: b.onCalendar(array.DatetimeTZ, func(c calendar) body {
		if to == array.Datetime {
			return map1(c.clock)
		}
		return try(func(args []*chunk.Vector, i int) (int64, error) { return c.atClock(args[0].Int(i)) })
	})}, fallible, x)
}

func startOfDay(clock int64) int64 { return floorTo(clock, daySeconds) }

// addMonths keeps the day of the month, or takes the month's last if it has no such day.
func addMonths(clock, months int64) int64 {
	if months == 0 {
		return clock
	}
	year, month, day := utcTime(clock).Date()
	month += time.Month(months)
	lastDay := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	return time.Date(year, month, min(day, lastDay), 0, 0, 0, 0, time.UTC).Unix() + clock - startOfDay(clock)
}

func writeZonedTimes(c calendar) body {
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		clock := chunk.Vector{Type: array.Datetime, Ints: []int64{c.clock(args[0].Int(i))}}
		text, isBC := strings.CutSuffix(string(pgtext.Append(nil, &clock, 0)), " BC")
		dst = appendOffset(append(dst, text...), c.offset(args[0].Int(i)))
		if isBC {
			dst = append(dst, " BC"...)
		}
		return dst, nil
	})
}

// appendOffset appends an offset from UTC as +01, +05:30 or +00:19:32.
func appendOffset(dst []byte, offset int64) []byte {
	sign := '+'
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = fmt.Appendf(dst, "%c%02d", sign, offset/hourSeconds)
	if offset%hourSeconds != 0 {
		dst = fmt.Appendf(dst, ":%02d", offset%hourSeconds/minuteSeconds)
	}
	if offset%minuteSeconds != 0 {
		dst = fmt.Appendf(dst, ":%02d", offset%minuteSeconds)
	}
	return dst
}
