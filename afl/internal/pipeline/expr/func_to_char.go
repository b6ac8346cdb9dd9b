package expr

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

func init() {
	dates := readingTimes(array.Datetime)
	dates.standsFor = dateType
	register(function{
		name: "to_char",
		overloads: forTimes(func(t array.Type) overload {
			return calendarOverload(t, takes(t, array.String), array.String, formatTimes)
		}),
		help: "A time as text, through PostgreSQL's patterns: YYYY, YY, IYYY, Q, MM, Month, Mon, WW, IW, DDD, DD, D, ID, Day, Dy, HH24, HH12, HH, AM, MI, SS, MS, US and OF. " +
			"FM before one drops its padding, and text in double quotes stays as it is.",
		example: "to_char(datetime('2020-01-31 12:00:00'), 'DD Mon YYYY')", result: "'31 Jan 2020'",
	}, function{
		name: "to_date", overloads: []overload{dates},
		help:    "Midnight at the start of the day that a string gives, in a format of to_char's.",
		example: "to_date('31/01/2020', 'DD/MM/YYYY')", result: "'2020-01-31 00:00:00'",
	})
}

// timePattern is one piece of a format. It stands for a number, for one of some names, for the zone's offset, or for its own text.
type timePattern struct {
	text string
	// number gives the number, or with names the place among them, counted from 1.
	number   func(clock int64) int64
	names    []string
	isOffset bool
	// width is what the number or the name is padded to.
	width    int
	unpadded bool
	// field, if set, is where a number that is read belongs.
	field func(*readTime) *int64
}

// readTime is what a string has said of a time so far.
type readTime struct {
	dateFields
	shortYear, hourOfHalf, half, fraction int64
}

func (p timePattern) isText() bool { return p.number == nil && !p.isOffset }

// unsupportedPatterns are PostgreSQL's too. They are refused, since they would otherwise be taken for text.
var unsupportedPatterns = strings.Fields("SSSS FF1 FF2 FF3 FF4 FF5 FF6 A.M. P.M. A.D. B.C. Y,YYY IDDD IYY IY I BC AD CC RM TZ TM FX SP TH J W")

// timePatterns has each pattern in each of its spellings, the longest first.
var timePatterns = func() (all []timePattern) {
	number := func(text string, width int, f func(int64) int64, field func(*readTime) *int64) {
		for _, spelling := range []string{text, strings.ToLower(text)} {
			all = append(all, timePattern{text: spelling, number: f, width: width, field: field})
		}
	}
	named := func(text string, width int, names string, f func(int64) int64, field func(*readTime) *int64) {
		for _, spell := range []func(string) string{strings.ToUpper, strings.ToLower, strings.Clone} {
			all = append(all, timePattern{text: spell(text), number: f, names: strings.Fields(spell(names)), width: width, field: field})
		}
	}
	year := func(t int64) int64 { return max(yearOf(t), 1-yearOf(t)) }
	weekday := func(t int64) int64 { return clockFields["dow"](t) + 1 }
	month := func(r *readTime) *int64 { return &r.month }
	number("YYYY", 4, year, func(r *readTime) *int64 { return &r.year })
	number("YYY", 3, func(t int64) int64 { return year(t) % 1000 }, nil)
	number("YY", 2, func(t int64) int64 { return year(t) % 100 }, func(r *readTime) *int64 { return &r.shortYear })
	number("Y", 1, func(t int64) int64 { return year(t) % 10 }, nil)
	number("IYYY", 4, clockFields["isoyear"], nil)
	number("Q", 1, clockFields["quarter"], nil)
	number("MM", 2, clockFields["month"], month)
	number("WW", 2, func(t int64) int64 { return (clockFields["doy"](t) + 6) / 7 }, nil)
	number("IW", 2, clockFields["week"], nil)
	number("DDD", 3, clockFields["doy"], nil)
	number("DD", 2, clockFields["day"], func(r *readTime) *int64 { return &r.day })
	number("D", 1, weekday, nil)
	number("ID", 1, isoWeekday, nil)
	number("HH24", 2, clockFields["hour"], func(r *readTime) *int64 { return &r.hour })
	for _, text := range []string{"HH12", "HH"} {
		number(text, 2, func(t int64) int64 { return (clockFields["hour"](t)+11)%12 + 1 }, func(r *readTime) *int64 { return &r.hourOfHalf })
	}
	number("MI", 2, clockFields["minute"], func(r *readTime) *int64 { return &r.minute })
	number("SS", 2, clockFields["second"], func(r *readTime) *int64 { return &r.second })
	number("MS", 3, func(int64) int64 { return 0 }, func(r *readTime) *int64 { return &r.fraction })
	number("US", 6, func(int64) int64 { return 0 }, func(r *readTime) *int64 { return &r.fraction })
	named("Month", 9, "January February March April May June July August September October November December", clockFields["month"], month)
	named("Mon", 3, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", clockFields["month"], month)
	named("Day", 9, "Sunday Monday Tuesday Wednesday Thursday Friday Saturday", weekday, nil)
	named("Dy", 3, "Sun Mon Tue Wed Thu Fri Sat", weekday, nil)
	for _, text := range []string{"AM", "PM"} {
		named(text, 2, "AM PM", func(t int64) int64 { return clockFields["hour"](t)/12 + 1 }, func(r *readTime) *int64 { return &r.half })
	}
	all = append(all, timePattern{text: "OF", isOffset: true}, timePattern{text: "of", isOffset: true})
	slices.SortStableFunc(all, func(a, b timePattern) int { return len(b.text) - len(a.text) })
	return all
}()

func compileTimeFormat(format string) (patterns []timePattern, err error) {
	for rest := format; rest != ""; {
		if quoted, isQuoted := strings.CutPrefix(rest, `"`); isQuoted {
			var text string
			text, rest, _ = strings.Cut(quoted, `"`)
			patterns = append(patterns, timePattern{text: text})
			continue
		}
		unpadded := strings.HasPrefix(rest, "FM") || strings.HasPrefix(rest, "fm")
		if unpadded {
			rest = rest[len("FM"):]
		}
		next := timePattern{text: leftPart(rest, 1)}
		known := slices.IndexFunc(timePatterns, func(p timePattern) bool { return strings.HasPrefix(rest, p.text) })
		if known >= 0 {
			next = timePatterns[known]
			next.unpadded = unpadded
		}
		for _, text := range unsupportedPatterns {
			if (known < 0 || len(text) > len(next.text)) && (strings.HasPrefix(rest, text) || strings.HasPrefix(rest, strings.ToLower(text))) {
				return nil, sqlerr.New(sqlerr.Unsupported, "the pattern %s in the format %s is not supported", text, pgtext.Excerpt(format)).
					WithHint("Text that is to stay as it is goes in double quotes.")
			}
		}
		patterns, rest = append(patterns, next), rest[len(next.text):]
	}
	return patterns, nil
}

func formatTimes(c calendar) body {
	compile := compiledOnce(compileTimeFormat)
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		patterns, err := compile(args[1].Text(i))
		clock := c.clock(args[0].Int(i))
		for _, p := range patterns {
			switch {
			case p.isText():
				dst = append(dst, p.text...)
			case p.isOffset:
				dst = appendOffset(dst, c.offset(args[0].Int(i)))
			default:
				dst = p.append(dst, p.number(clock))
			}
		}
		return dst, err
	})
}

func (p timePattern) append(dst []byte, number int64) []byte {
	start := len(dst)
	if p.names != nil {
		dst = append(dst, p.names[number-1]...)
	} else {
		dst = strconv.AppendInt(dst, number, 10)
	}
	for !p.unpadded && len(dst)-start < p.width {
		if p.names != nil {
			dst = append(dst, ' ')
		} else {
			dst = slices.Insert(dst, start, '0')
		}
	}
	return dst
}

// readingTimes returns to_timestamp(string, format), or for a datetime to_date(string, format).
func readingTimes(t array.Type) overload {
	return calendarOverload(t, takes(array.String, array.String), t, func(c calendar) body {
		compile := compiledOnce(compileTimeFormat)
		return try(func(args []*chunk.Vector, i int) (int64, error) {
			patterns, err := compile(args[1].Text(i))
			if err != nil {
				return 0, err
			}
			clock, err := readClock(args[0].Text(i), patterns)
			if err != nil || !c.zoned {
				return startOfDay(clock), err
			}
			return c.atClock(clock)
		})
	})
}

// readClock is stricter than PostgreSQL: the text must have a value for each pattern, and nothing more.
func readClock(text string, patterns []timePattern) (int64, error) {
	const absent = -1
	read := readTime{dateFields: dateFields{year: -1, month: int64(time.January), day: 1}, shortYear: absent, hourOfHalf: absent}
	rest, fits := text, true
	for i := 0; i < len(patterns) && fits; i++ {
		switch p := patterns[i]; {
		case p.isText():
			rest, fits = skipText(rest, p.text)
		case p.field == nil:
			return 0, sqlerr.New(sqlerr.Unsupported, "the pattern %s can be written but not read", p.text)
		default:
			*p.field(&read), rest, fits = p.read(strings.TrimLeft(rest, " "), i+1 < len(patterns) && !patterns[i+1].isText())
		}
	}
	if !fits || strings.TrimSpace(rest) != "" || read.hourOfHalf == 0 || read.hourOfHalf > 12 || read.hour > 23 || read.half != 0 && read.hourOfHalf == absent {
		return 0, sqlerr.New(sqlerr.BadDatetime, "%s does not fit its format", pgtext.Excerpt(text))
	}
	if read.shortYear != absent {
		read.year = read.shortYear
		if read.shortYear < 100 { // the nearest such year to 2020
			read.year = 1970 + (read.shortYear+30)%100
		}
	}
	if read.hourOfHalf != absent {
		read.hour = read.hourOfHalf%12 + 12*truth(read.half == 2)
	}
	return read.clock()
}

// skipText takes a format's own text off the start of s. Any mark of punctuation may stand for another.
func skipText(s, text string) (rest string, fits bool) {
	const punctuation = " -/.,:;_"
	if len(text) == 1 && strings.Contains(punctuation, text) && s != "" && strings.Contains(punctuation, s[:1]) {
		return s[1:], true
	}
	rest, fits = strings.CutPrefix(s, text)
	return rest, fits || text == " "
}

// read takes a number or a name off the start of s. A number that abuts the next pattern has no more digits than its width.
func (p timePattern) read(s string, abuts bool) (number int64, rest string, fits bool) {
	for i, name := range p.names {
		if len(s) >= len(name) && strings.EqualFold(s[:len(name)], name) {
			return int64(i + 1), s[len(name):], true
		}
	}
	digits := len(s) - len(strings.TrimLeft(s, decimalDigits))
	if abuts {
		digits = min(digits, p.width)
	}
	number, err := strconv.ParseInt(s[:digits], 10, 32)
	return number, s[digits:], err == nil && p.names == nil
}
