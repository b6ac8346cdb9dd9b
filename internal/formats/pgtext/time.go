package pgtext

import (
	"strconv"
	"strings"
	"time"

	"arrayd/array"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

var timestampPattern = lazyregexp.New(`^(?i)(\d{4,6})-(\d\d?)-(\d\d?)` +
	`(?:[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?)?` +
	` ?(Z|UTC|GMT|([-+])(\d\d?)(?::?([0-5]\d)(?::([0-5]\d))?)?)?( BC)?$`)

// parseTime reads an ISO 8601 date with an optional time and offset. Fractions of a second
// are dropped. A datetime ignores the offset, as PostgreSQL's timestamp does: drivers add
// their own zone to a wall-clock time, and expect that time back.
func (z Zone) parseTime(t array.Type, text string) (int64, error) {
	const year, month, day, hour, minute, second, zone, sign, zoneHour, zoneMinute, zoneSecond, bc = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12

	trimmed := strings.TrimSpace(text)
	if usual, err := time.Parse(time.DateTime, trimmed); err == nil {
		return z.packTime(t, usual)
	}
	parts := timestampPattern().FindStringSubmatch(trimmed)
	if parts == nil {
		return 0, badTime(t, text)
	}
	var n [bc]int
	for i := range n {
		n[i], _ = strconv.Atoi(parts[i]) // a part left out is 0
	}
	if parts[bc] != "" {
		n[year] = 1 - n[year]
	}
	wall := time.Date(n[year], time.Month(n[month]), n[day], n[hour], n[minute], n[second], 0, time.UTC)
	if int(wall.Month()) != n[month] || wall.Day() != n[day] || n[minute] > 59 || n[second] > 59 || n[zoneHour] > 23 {
		return 0, badTime(t, text)
	}
	if parts[zone] == "" || t == array.Datetime {
		return z.packTime(t, wall)
	}
	offset := 3600*n[zoneHour] + 60*n[zoneMinute] + n[zoneSecond]
	if parts[sign] == "-" {
		offset = -offset
	}
	return array.PackTZ(wall.Unix()-int64(offset), offset), nil
}

// Milliseconds returns the fraction of a second in the text of a valid time, which [Zone.Parse] drops.
func Milliseconds(text string) (milliseconds int64) {
	point := strings.IndexAny(text, ".,")
	if point < 0 {
		return 0
	}
	for i, place := point+1, int64(100); i < len(text) && place > 0 && '0' <= text[i] && text[i] <= '9'; i, place = i+1, place/10 {
		milliseconds += place * int64(text[i]-'0')
	}
	return milliseconds
}

func (z Zone) packTime(t array.Type, wall time.Time) (int64, error) {
	if t == array.DatetimeTZ {
		return z.Place(wall.Unix())
	}
	return wall.Unix(), nil
}

func badTime(t array.Type, text string) error {
	return sqlerr.New(sqlerr.BadDatetime, "%s is not a valid %s", Excerpt(text), t).
		WithHint("Write a time as 2020-01-31 23:59:59.")
}
