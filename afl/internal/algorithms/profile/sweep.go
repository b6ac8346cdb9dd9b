package profile

import (
	"cmp"
	"math"
	"slices"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// RegionBytes is what a [Sweep] needs for each region of a chromosome, besides the totals of its bins.
const RegionBytes = 80

// Sweep computes the profiles of one chromosome after another. It belongs to one goroutine.
type Sweep struct {
	Layout
	// MissingIsZero means that a bin's mean is over all its bases, and not only those that the signal covers.
	MissingIsZero bool
	// Grow is called before memory is taken for the totals of another window, with the bytes of all.
	Grow func(bytes int) error
	// Advance is told of the work that is done, and may end it with an error.
	Advance func(steps int) error

	windows []window
	// waiting has the windows that the signal has not reached, by their starts. Open has those that it is in.
	waiting, open []int32
	byStart       []int32
	// totals has those of each window, from left to right, or nil if no signal has touched it.
	totals [][]total
	spare  [][]total
	made   int
	// given counts the windows whose profiles have been given, and no signal is to come that starts before passed.
	given  int
	passed int64

	reaches []int64
	bins    []span
	means   chunk.Vector
}

// total is a bin's sum of values over its bases, and the number of bases in that sum.
type total struct{ sum, bases float64 }

// Start begins a chromosome that has the given regions.
func (s *Sweep) Start(regions interval.Regions) {
	for _, totals := range s.totals { // a reader may have stopped early
		if totals != nil {
			s.spare = append(s.spare, totals)
		}
	}
	s.windows, s.byStart, s.open, s.given, s.passed = s.windows[:0], s.byStart[:0], s.open[:0], 0, math.MinInt64
	for i, left := range regions.Lefts {
		s.windows, s.byStart = append(s.windows, s.windowOf(left, regions.Rights[i], regions.Strands[i])), append(s.byStart, int32(i))
	}
	slices.SortFunc(s.byStart, func(a, b int32) int { return cmp.Compare(s.windows[a].start, s.windows[b].start) })
	s.waiting, s.totals = s.byStart, append(s.totals[:0], make([][]total, len(s.windows))...)
}

// Add takes the next intervals, which are sorted by left. If values is nil, each counts 1.
func (s *Sweep) Add(lefts, rights []int64, values []float64) error {
	if len(lefts) == 0 {
		return nil
	}
	// Intervals may overlap, so their ends need not ascend. How far they have reached does, and can be searched.
	s.reaches = reuse.Resized(s.reaches, len(rights))
	reaches, reach := s.reaches, int64(0)
	for i, right := range rights {
		reach = max(reach, right)
		reaches[i] = reach
	}
	for len(s.waiting) > 0 && s.windows[s.waiting[0]].start < reach {
		s.open, s.waiting = append(s.open, s.waiting[0]), s.waiting[1:]
	}
	s.passed = lefts[len(lefts)-1]
	for _, number := range s.open {
		w := s.windows[number]
		from, _ := slices.BinarySearch(reaches, w.start+1)
		to, _ := slices.BinarySearch(lefts, w.end)
		if from >= to {
			continue
		}
		totals, err := s.totalsOf(number)
		if err != nil {
			return err
		}
		var someValues []float64
		if values != nil {
			someValues = values[from:to]
		}
		s.bins = s.appendBins(s.bins[:0], w)
		if err := s.Advance(addToBins(totals, s.bins, lefts[from:to], rights[from:to], someValues)); err != nil {
			return err
		}
	}
	s.open = slices.DeleteFunc(s.open, func(number int32) bool { return s.windows[number].end <= s.passed })
	return nil
}

// addToBins takes intervals that start before the last bin ends, and returns about how many steps that took.
func addToBins(totals []total, bins []span, lefts, rights []int64, values []float64) (steps int) {
	first, value := 0, 1.0
	for i, left := range lefts {
		for bins[first].end <= left {
			first++
		}
		if values != nil {
			value = values[i]
		}
		b, right := first, rights[i]
		for ; b < len(bins) && bins[b].start < right; b++ {
			if bases := float64(min(right, bins[b].end) - max(left, bins[b].start)); bases > 0 {
				totals[b].sum += float64(value * bases) // the conversion forbids a fused operation, so all processors round alike
				totals[b].bases += bases
			}
		}
		steps += 1 + b - first
	}
	return steps
}

func (s *Sweep) totalsOf(number int32) ([]total, error) {
	const totalBytes = 16
	switch last := len(s.spare) - 1; {
	case s.totals[number] != nil:
	case last >= 0:
		s.totals[number], s.spare = s.spare[last], s.spare[:last]
		clear(s.totals[number])
	default:
		s.made++
		if err := s.Grow(s.made * s.Bins() * totalBytes); err != nil {
			return nil, err
		}
		s.totals[number] = make([]total, s.Bins())
	}
	return s.totals[number], nil
}

// End says that the chromosome has no more signal.
func (s *Sweep) End() { s.passed = math.MaxInt64 }

// Next returns the place among the regions of the next one, and its profile from upstream to downstream,
// which is lent until the next call. The profile is nil if there is no such region, or if more signal may fall in it.
func (s *Sweep) Next() (number int, means *chunk.Vector) {
	number = s.given
	if number == len(s.windows) || s.windows[number].end > s.passed {
		return number, nil
	}
	w, totals := s.windows[number], s.totals[number]
	s.means.Reset(array.Double, s.Bins())
	if s.MissingIsZero {
		s.bins = s.appendBins(s.bins[:0], w)
	}
	for b := range s.means.Floats {
		var t total
		if totals != nil {
			t = totals[b]
		}
		if s.MissingIsZero { // but there are no bases before the chromosome's start
			t.bases = float64(s.bins[b].end - max(s.bins[b].start, 0))
		}
		place := b
		if w.reverse {
			place = len(s.means.Floats) - 1 - b
		}
		if t.bases > 0 {
			s.means.Floats[place] = t.sum / t.bases
		} else {
			s.means.SetNull(place, 0)
		}
	}
	if totals != nil {
		s.spare, s.totals[number] = append(s.spare, totals), nil
	}
	s.given++
	return number, &s.means
}
