// Package panes is the arithmetic of sliding windows. Times and durations are milliseconds.
//
// Windows end at the multiples of the slide. The one that ends at t covers (t-range, t], or [t-range, t) if windows are
// closed on the left. A pane, named by its end too, is the longest stretch that no window's edge cuts.
package panes

// Limit bounds times and durations either way, so that sums of a few cannot overflow.
const Limit = 1 << 59

// NoClock is the clock of a stream that has seen no time. It is before every window that can hold a row.
const NoClock = -8 * Limit

// Geometry is a view's windows. The zero Geometry is none.
type Geometry struct {
	Range int64 `json:"range,omitempty"`
	Slide int64 `json:"slide,omitempty"`
	Slack int64 `json:"slack,omitempty"`
	// LeftClosed means that a window covers the time of its start, and not that of its end.
	LeftClosed bool `json:"left_closed,omitempty"`
	// Gap takes the place of Range and Slide for windows that are sessions. It is the longest pause within one.
	Gap int64 `json:"gap,omitempty"`
}

// HasWindows reports whether there are windows of either kind.
func (g Geometry) HasWindows() bool { return g.Range > 0 || g.Gap > 0 }

// Pane returns the length of a pane. That of sessions is the gap, so a group's rows in one pane are all in one session.
func (g Geometry) Pane() int64 {
	if g.Gap > 0 {
		return g.Gap
	}
	a, b := g.Range, g.Slide
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// shift is what to add to a time so that it can be treated as if windows were closed on the right.
func (g Geometry) shift() int64 {
	if g.LeftClosed {
		return 1
	}
	return 0
}

// PaneOf returns the end of the pane that covers a time.
func (g Geometry) PaneOf(time int64) int64 { return RoundUp(time+g.shift(), g.Pane()) }

// LastTime returns the last time that the pane or window with the given end covers.
func (g Geometry) LastTime(end int64) int64 { return end - g.shift() }

// Current returns the end of the first window that covers a time.
func (g Geometry) Current(time int64) int64 { return RoundUp(time+g.shift(), g.Slide) }

// FirstOpen returns the end of the first window that has not closed at a clock.
func (g Geometry) FirstOpen(clock int64) int64 { return g.Current(clock - g.Slack) }

// Horizon returns the end of the last pane that no window covers which is open at a clock.
func (g Geometry) Horizon(clock int64) int64 { return g.FirstOpen(clock) - g.Range }

// NextChange returns the least later clock at which a window closes, or another becomes the current one.
func (g Geometry) NextChange(clock int64) int64 {
	return g.LastTime(min(g.Current(clock), g.FirstOpen(clock)+g.Slack)) + 1
}

// IsLate reports whether the first window that covers a time has closed at a clock. With sessions, it reports whether a
// session that the time would have joined may have closed.
func (g Geometry) IsLate(time, clock int64) bool {
	// The first test spares most rows a division.
	return time+g.Slack < clock && (g.Gap > 0 || g.LastTime(g.Current(time))+g.Slack < clock)
}

// OpenSince returns the earliest time that the last row of an open session can have at a clock.
func (g Geometry) OpenSince(clock int64) int64 { return clock - g.Gap - g.Slack }

// RoundUp returns the least multiple of step that is not below time.
func RoundUp(time, step int64) int64 { return -RoundDown(-time, step) }

// RoundDown returns the greatest multiple of step that is not above time.
func RoundDown(time, step int64) int64 {
	rest := time % step
	if rest < 0 {
		rest += step
	}
	return time - rest
}
