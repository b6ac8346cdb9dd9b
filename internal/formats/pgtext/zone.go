package pgtext

import (
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zone files, such as small containers

	"arrayd/array"
	"arrayd/internal/dates"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// Zone is the time zone in which a time that gives no offset is read. The zero Zone is UTC.
//
// Drivers send their machine's zone whether or not it is needed, and under names that may be unknown
// here. So a name is looked up, and can fail, only when a time needs it.
type Zone struct {
	name string
	load func() (*time.Location, error)
}

// ZoneNamed returns the zone that a value of PostgreSQL's setting TimeZone stands for.
func ZoneNamed(name string) Zone {
	if name == "" || name == "UTC" {
		return Zone{}
	}
	return Zone{name, sync.OnceValues(func() (*time.Location, error) { return findLocation(name) })}
}

// Name returns what [ZoneNamed] was given, or "" for UTC.
func (z Zone) Name() string { return z.name }

// Check returns an error if the zone is unknown.
func (z Zone) Check() error {
	_, err := z.Place(0)
	return err
}

// Offset returns how many seconds the zone's clocks are ahead of UTC at an instant.
func (z Zone) Offset(utc int64) (int, error) {
	if z.load == nil {
		return 0, nil
	}
	location, err := z.load()
	if err != nil {
		return 0, err
	}
	_, offset := time.Unix(utc, 0).In(location).Zone()
	return offset, nil
}

// Place returns the datetimetz at which the zone's clocks show a datetime. As in PostgreSQL, a time that
// the clocks skipped has the offset from before the change, and one that they showed twice that from after it.
func (z Zone) Place(datetime int64) (int64, error) {
	if z.load == nil {
		return array.PackTZ(datetime, 0), nil
	}
	location, err := z.load()
	if err != nil {
		return 0, err
	}
	offsetAt := func(utc int64) int {
		_, offset := time.Unix(utc, 0).In(location).Zone()
		return offset
	}
	offset := offsetAt(datetime + dates.SecondsPerDay)
	if offsetAt(datetime-int64(offset)) != offset {
		offset = offsetAt(datetime - dates.SecondsPerDay)
	}
	return array.PackTZ(datetime-int64(offset), offset), nil
}

var (
	hoursPattern = lazyregexp.New(`^[-+]?\d\d?(\.\d+)?$`)
	posixPattern = lazyregexp.New(`^(?:[A-Za-z]*|<[^<>]*>)([-+]?)(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)?$`)
	wordPattern  = lazyregexp.New(`[A-Za-z]+`)
)

func findLocation(name string) (*time.Location, error) {
	if offset, ok := fixedOffset(name); ok && max(offset, -offset) < dates.SecondsPerDay {
		return time.FixedZone(name, offset), nil
	}
	// PostgreSQL ignores letter case and package time does not, so the two usual spellings are tried too.
	capitalised := wordPattern().ReplaceAllStringFunc(name, func(word string) string { return strings.ToUpper(word[:1]) + strings.ToLower(word[1:]) })
	for _, spelling := range []string{name, capitalised, strings.ToUpper(name)} {
		// To package time, Local is the zone of whichever machine asks.
		if location, err := time.LoadLocation(spelling); err == nil && location != time.Local {
			return location, nil
		}
	}
	return nil, sqlerr.New(sqlerr.BadArgument, "the time zone %s is unknown, so a datetimetz must give its offset", Excerpt(name)).
		WithHint("Set TimeZone to a name such as 'Asia/Tokyo', or to the hours east of UTC.")
}

// fixedOffset returns the seconds east of UTC in a bare number of hours, which counts eastwards,
// or in POSIX's notation, such as GMT-09:00, which counts westwards.
func fixedOffset(name string) (seconds int, ok bool) {
	if hoursPattern().MatchString(name) {
		hours, _ := strconv.ParseFloat(name, 64)
		return int(hours * 3600), true
	}
	parts := posixPattern().FindStringSubmatch(name)
	if parts == nil {
		return 0, false
	}
	for _, part := range parts[2:] {
		n, _ := strconv.Atoi(part) // a part left out is 0
		seconds = 60*seconds + n
	}
	if parts[1] == "-" {
		return seconds, true
	}
	return -seconds, true
}
