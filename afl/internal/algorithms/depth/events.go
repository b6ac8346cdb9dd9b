package depth

import (
	"slices"

	"arrayd/internal/reuse"
)

// An event is a region's start or end. From the top, it has its window's place among those that are
// sorted together, its offset in that window, and a bit that is set for an end.
type event uint32

const (
	// An offset is sorted as two digits, and a window's place as a third.
	digitBits = windowBits / 2
	digits    = 1 << digitBits

	lowShift    = 1
	highShift   = lowShift + digitBits
	windowShift = highShift + digitBits
)

// eventSorter sorts the events of a few windows by radix. Sparse windows go together, since each sort
// must also pass over the counts of all digits.
type eventSorter struct {
	events, spare []event
	// ends has where the events of each finished window end.
	ends []uint32
}

func (s *eventSorter) reset() { s.events, s.ends = s.events[:0], s.ends[:0] }

// add takes some entries of the present window.
func (s *eventSorter) add(entries []entry) {
	n, window := len(s.events), event(len(s.ends))<<windowShift
	events := slices.Grow(s.events, 2*len(entries))[:n+2*len(entries)]
	for _, e := range entries {
		start, length := window|event(e.offset())<<1, e.length()
		if length < loneStart {
			events[n], events[n+1] = start, start+event(length)<<1+1
			n += 2
		} else {
			events[n] = start + event(length-loneStart)
			n++
		}
	}
	s.events = events[:n]
}

func (s *eventSorter) endWindow() { s.ends = append(s.ends, uint32(len(s.events))) }

// sort puts the events in the order of their windows and offsets.
func (s *eventSorter) sort() {
	s.spare = reuse.Resized(s.spare, len(s.events))
	var next [2][digits]uint32
	countDigits(&next, s.events)
	low, high := &next[0], &next[1]
	var lowStart, highStart uint32
	for digit := range digits {
		low[digit], high[digit], lowStart, highStart = lowStart, highStart, lowStart+low[digit], highStart+high[digit]
	}
	scatter(s.spare, s.events, low, lowShift)
	scatter(s.events, s.spare, high, highShift)
	if len(s.ends) > 1 {
		starts := low
		starts[0] = 0
		copy(starts[1:], s.ends)
		scatter(s.spare, s.events, starts, windowShift)
		s.events, s.spare = s.spare, s.events
	}
}

// countDigits counts the events that have each low digit and each high one. Like scatter, it
// takes four at a time, for the reason that package kernel gives.
func countDigits(counts *[2][digits]uint32, events []event) {
	count := func(e event) {
		counts[0][e>>lowShift%digits]++
		counts[1][e>>highShift%digits]++
	}
	for ; len(events) >= 4; events = events[4:] {
		a, b, c, d := events[0], events[1], events[2], events[3]
		count(a)
		count(b)
		count(c)
		count(d)
	}
	for _, e := range events {
		count(e)
	}
}

// scatter copies each event to the next place in dst for its digit at a shift.
func scatter(dst, events []event, next *[digits]uint32, shift uint) {
	take := func(e event) uint32 {
		digit := e >> (shift & 31) % digits
		at := next[digit]
		next[digit] = at + 1
		return at
	}
	for ; len(events) >= 4; events = events[4:] {
		a, b, c, d := events[0], events[1], events[2], events[3]
		i, j, k, l := take(a), take(b), take(c), take(d)
		dst[i], dst[j], dst[k], dst[l] = a, b, c, d
	}
	for _, e := range events {
		dst[take(e)] = e
	}
}

// of returns the sorted events of the i-th window.
func (s *eventSorter) of(i int) []event {
	if i == 0 {
		return s.events[:s.ends[0]]
	}
	return s.events[s.ends[i-1]:s.ends[i]]
}
