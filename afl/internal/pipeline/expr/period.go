package expr

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"arrayd/internal/dates"
	"arrayd/internal/formats/pgtext"
)

// period is what time_floor cuts time into: so many months, or else so many milliseconds.
type period struct{ months, milliseconds int64 }

var monthUnits = map[string]int64{"month": 1, "quarter": 3, "year": 12, "decade": 120}

// parsePeriod reads text such as "5 min", "3 months" or "year".
func parsePeriod(text string) (period, error) {
	const mostMonths = 12 * 10_000
	plain := strings.TrimSpace(text)
	name := strings.TrimLeft(plain, decimalDigits)
	digits := cmp.Or(plain[:len(plain)-len(name)], "1")
	if unit, ok := monthUnits[strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), "s")]; ok {
		count, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || count == 0 || count > mostMonths/unit {
			return period{}, errBadArgument("time_floor: the duration must be from 1 month to 10000 years; got %s", pgtext.Excerpt(text))
		}
		return period{months: count * unit}, nil
	}
	milliseconds, err := ParseDuration(digits + name)
	if err != nil {
		return period{}, errBadArgument("%s is not a duration: expected an integer and one of ms, s, min, h, d, week, month, quarter, year", pgtext.Excerpt(text))
	}
	return fixedPeriod(milliseconds)
}

func fixedPeriod(milliseconds int64) (period, error) {
	if milliseconds <= 0 {
		return period{}, errBadArgument("time_floor: the duration must be positive; got %d ms", milliseconds)
	}
	return period{milliseconds: milliseconds}, nil
}

// floor returns the start of the period that a time is in. Both are in seconds.
func (p period) floor(c dates.Calendar, seconds int64) int64 {
	if p.months > 0 {
		return c.FloorMonths(seconds, p.months)
	}
	return floorTo(floorTo(seconds*second, p.milliseconds), second) / second
}

// floorMilliseconds is [period.floor] for a time in milliseconds.
func (p period) floorMilliseconds(t int64) int64 {
	if p.months > 0 {
		return p.floor(dates.Gregorian, floorTo(t, second)/second) * second
	}
	return floorTo(t, p.milliseconds)
}

// Durations in milliseconds.
const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
)

var durationUnits = map[string]int64{
	"ms": 1, "s": second, "second": second, "seconds": second, "min": minute, "minute": minute, "minutes": minute,
	"h": hour, "hour": hour, "hours": hour, "d": day, "day": day, "days": day, "week": 7 * day, "weeks": 7 * day,
}

// ParseDuration returns the milliseconds in text such as "5 min".
func ParseDuration(text string) (int64, error) {
	plain := strings.TrimSpace(text)
	name := strings.TrimLeft(plain, decimalDigits)
	count, err := strconv.ParseInt(plain[:len(plain)-len(name)], 10, 64)
	unit, ok := durationUnits[strings.ToLower(strings.TrimSpace(name))]
	if err != nil || !ok || count > math.MaxInt64/unit {
		return 0, errBadArgument("%s is not a duration: expected an integer and one of ms, s, min, h, d, week", pgtext.Excerpt(text))
	}
	return count * unit, nil
}
