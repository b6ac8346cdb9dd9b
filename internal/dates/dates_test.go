package dates_test

import (
	"testing"

	"arrayd/internal/dates"
)

// TestAgainstCounting walks each calendar a day at a time, from before 1970 to after it.
func TestAgainstCounting(t *testing.T) {
	const day, first, years = 24 * 60 * 60, 1967, 6
	for calendar, february := range map[dates.Calendar]int64{"360_day": 30, "noleap": 28, "all_leap": 29} {
		lengths, inYear := []int64{31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}, 337+february
		if february == 30 {
			lengths, inYear = []int64{30, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30}, 360
		}
		seconds := (first-1970)*inYear*day + 3661
		for year := int64(first); year < first+years; year++ {
			dayOfYear := int64(0)
			for month, length := range lengths {
				for d := range length {
					dayOfYear++
					want := dates.Date{Year: year, Month: int64(month) + 1, Day: d + 1, Clock: 3661}
					parsed, err := calendar.Parse(calendar.Format(seconds))
					if calendar.Split(seconds) != want || calendar.Join(want) != seconds || parsed != seconds || err != nil ||
						calendar.DayOfYear(seconds) != dayOfYear || calendar.FloorMonths(seconds, 1) != seconds-d*day-3661 {
						t.Fatalf("in %s, %d is %v and is written %s; want %v", calendar, seconds, calendar.Split(seconds), calendar.Format(seconds), want)
					}
					seconds += day
				}
			}
		}
	}
}

func TestParseRefusesWhatIsNoTime(t *testing.T) {
	for _, text := range []string{"", "2000-01-31", "2000-13-01", "2000-00-10", "2000-01-00", "2000-01-01 24:00", "2000-01-01 00:60", "2000-01-01 00:00:00.5", "20000-01-01"} {
		if seconds, err := dates.Calendar("360_day").Parse(text); err == nil {
			t.Errorf("%q is read as %d", text, seconds)
		}
	}
}
