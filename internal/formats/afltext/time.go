package afltext

import (
	"strings"
	"time"

	"arrayd/array"
	"arrayd/internal/dates"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// maxSeconds keeps a time within the years that a datetimetz can be packed for, some 500,000 either way.
const maxSeconds = 1 << 44

// timeLayouts are the spellings of a datetime that SciDB reads, and ISO 8601's. Package time
// also takes a fraction after the seconds, and the names of months in any letter case.
var timeLayouts = []string{
	"2006-1-2 15:4:5", "2006-1-2", "2006-1-2T15:4:5", "2006-1-2 15:4", "2006-1-2 15.4.5",
	"1/2/2006 15:4:5", "1/2/2006 15:4", "1/2/2006",
	"2.1.2006 15:4:5", "2.1.2006 15:4", "2.1.2006",
	"2-Jan-2006 3.4.5 PM", "2-Jan-2006 15.4.5", "2-Jan-2006", "2Jan2006:15:4:5",
	"2-Jan-06 3.4.5 PM", "2-Jan-06 15.4.5", "2-Jan-06", "2Jan06:15:4:5",
}

// zonedLayouts are those of a datetimetz.
var zonedLayouts = func() (layouts []string) {
	for _, zone := range []string{" Z07:00", "Z07:00", " Z07", "Z07", " Z0700", "Z0700"} {
		for _, layout := range timeLayouts {
			layouts = append(layouts, layout+zone)
		}
	}
	return layouts
}()

// ParseTime reads a datetime or a datetimetz, and returns it as a vector holds it.
func ParseTime(t array.Type, text string) (int64, error) {
	layouts, example := timeLayouts, "2020-01-31 23:59:59"
	if t == array.DatetimeTZ {
		layouts, example = zonedLayouts, example+" +01:00"
	}
	const longest = 64
	if plain := strings.TrimSpace(text); len(plain) <= longest {
		plain = strings.ToUpper(plain)
		for _, layout := range layouts {
			parsed, err := time.Parse(layout, plain)
			if err != nil {
				continue
			}
			if t == array.Datetime {
				return parsed.Unix(), nil
			}
			_, offset := parsed.Zone()
			return PackTZ(parsed.Unix(), int64(offset))
		}
	}
	err := sqlerr.New(sqlerr.BadDatetime, "%s is not a valid %s, such as %s", pgtext.Excerpt(text), t, example)
	if t == array.DatetimeTZ {
		return 0, err.WithHint("For a time in the session's zone, write '2020-01-31 23:59:59'::timestamptz.")
	}
	return 0, err
}

// PackTZ is [array.PackTZ] for numbers that may be out of range.
func PackTZ(utc, offset int64) (int64, error) {
	if offset <= -dates.SecondsPerDay || offset >= dates.SecondsPerDay {
		return 0, sqlerr.New(sqlerr.BadArgument, "a time zone's offset must be less than a day; got %d seconds", offset)
	}
	return array.PackTZ(utc, int(offset)), CheckSeconds(utc)
}

// CheckSeconds refuses a time, in seconds since 1970, that a datetime cannot hold.
func CheckSeconds(seconds int64) error {
	if seconds < -maxSeconds || seconds > maxSeconds {
		return sqlerr.New(sqlerr.OutOfRange, "%d seconds from 1970 is out of range for a datetime", seconds)
	}
	return nil
}

func appendTime(dst []byte, t array.Type, n int64) []byte {
	if t == array.Datetime {
		return time.Unix(n, 0).UTC().AppendFormat(dst, time.DateTime)
	}
	utc, offset := array.UnpackTZ(n)
	return time.Unix(utc, 0).In(time.FixedZone("", offset)).AppendFormat(dst, time.DateTime+" -07:00")
}
