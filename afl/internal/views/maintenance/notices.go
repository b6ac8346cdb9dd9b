package maintenance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// notify adds to what the step tells its writer.
func (s *Step) notify(format string, args ...any) {
	if notice := fmt.Sprintf(format, args...); !slices.Contains(s.otherNotices, notice) {
		s.otherNotices = append(s.otherNotices, notice)
	}
}

func (s *Step) notices() []string {
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(s.lateRows)) {
		counts = append(counts, fmt.Sprintf("%d for %s", s.lateRows[name], name))
	}
	if counts == nil {
		return s.otherNotices
	}
	late := "rows came late, after a window that covers them had closed: " + strings.Join(counts, ", ")
	return append(s.otherNotices, late+s.describeClockAhead())
}

// describeClockAhead names the usual cause of late rows, if it holds: an earlier row whose time was in the future.
func (s *Step) describeClockAhead() string {
	if s.fed == nil {
		return ""
	}
	ahead := s.Loaded(s.fed).Clock - Now()
	if ahead < time.Minute.Milliseconds() {
		return ""
	}
	return fmt.Sprintf("; the clock of %s is %d min ahead of the wall clock, and advance(%[1]s, now(), force:true) sets it back",
		s.fed.Name, ahead/time.Minute.Milliseconds())
}
