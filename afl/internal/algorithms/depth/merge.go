package depth

import (
	"slices"
	"sort"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// stretch is consecutive changes of depth on one track. Their positions rise strictly, and no amount is 0.
type stretch struct {
	track              Track
	positions, amounts []int64
}

func (s stretch) isEmpty() bool { return len(s.positions) == 0 }

func (s stretch) start() Point { return Point{s.track, s.positions[0]} }

// take removes the first n changes and returns them.
func (s *stretch) take(n int) stretch {
	taken := stretch{s.track, s.positions[:n], s.amounts[:n]}
	s.positions, s.amounts = s.positions[n:], s.amounts[n:]
	return taken
}

func (s stretch) countBefore(p Point) int {
	switch order := s.track.compare(p.Track); {
	case order < 0:
		return len(s.positions)
	case order > 0:
		return 0
	}
	n, _ := slices.BinarySearch(s.positions, p.Position)
	return n
}

// source gives changes in order, each point once. A stretch is lent until the next call, and is empty only at the end.
type source interface{ next() (stretch, error) }

// refill replaces a stretch that has been used up.
func refill(from source, s *stretch) (err error) {
	if s.isEmpty() {
		*s, err = from.next()
	}
	return err
}

// mergedLists is the sum of some lists from a point on.
type mergedLists struct {
	source
	// head is the changes that come first, and depth the sum of all before them.
	head    stretch
	depth   int64
	cursors []*exec.Cursor
}

// openLists starts to read lists, the longest of which comes first. Unless it fails, the caller must close the result.
func openLists(r *exec.Run, lists []list, from Point) (*mergedLists, error) {
	m := new(mergedLists)
	type sized struct {
		source
		rows int64
	}
	var sources []sized
	for _, l := range lists {
		reader, depth, err := m.openList(r, l, from)
		if err != nil {
			m.close()
			return nil, err
		}
		sources, m.depth = append(sources, sized{reader, l.Rows()}), m.depth+depth
	}
	// The two shortest are always merged first, so most changes pass through one merge.
	for n := len(sources); n > 1; n-- {
		a, b := sources[n-2], sources[n-1]
		sources = append(sources[:n-2], sized{newMerger(a.source, b.source), a.rows + b.rows})
		sort.SliceStable(sources, func(i, j int) bool { return sources[i].rows > sources[j].rows })
	}
	m.source = sources[0].source
	if err := refill(m.source, &m.head); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

// openList returns a list's changes from a point on, and the sum of those before.
func (m *mergedLists) openList(r *exec.Run, l list, from Point) (source, int64, error) {
	place, depth := l.seek(from)
	rows, err := l.From(r, place)
	if err != nil {
		return nil, 0, err
	}
	if rows.Parts == 0 {
		return new(listReader), depth, nil
	}
	reader := &listReader{cursor: exec.NewCursor(rows.Coarsen(1).NewReader(), 0), run: r}
	m.cursors = append(m.cursors, reader.cursor)
	for {
		s, err := reader.next()
		n := s.countBefore(from)
		depth += kernel.SumInts(s.take(n).amounts)
		if err != nil || n == 0 || !s.isEmpty() {
			reader.unread = s
			return reader, depth, err
		}
	}
}

func (m *mergedLists) close() {
	for _, c := range m.cursors {
		c.Close()
	}
}

// listReader is the source of one stored list. A list may have several rows for one point, where two workers wrote it.
type listReader struct {
	// cursor is nil once the list has ended.
	cursor *exec.Cursor
	run    *exec.Run
	// unread, unless it is empty, is given first.
	unread stretch
	// held is the last change that was read, to which the next row may still add. Last is its memory.
	held stretch
	last [2]int64

	flat [ChangeAmount + 1]chunk.Vector
}

func (l *listReader) next() (s stretch, err error) {
	s, l.unread = l.unread, stretch{}
	for s.isEmpty() && l.cursor != nil && err == nil {
		s, err = l.read()
	}
	return s, err
}

// read takes the next rows that are on one track, and returns the changes that are then certain, which may be none.
func (l *listReader) read() (stretch, error) {
	more, err := l.cursor.More()
	if err != nil {
		return stretch{}, err
	}
	if !more {
		l.cursor = nil
		return l.release(), nil
	}
	b, from := l.cursor.Batch, l.cursor.At
	trackAt := func(i int) Track { return Track{b.Cols[ChangeChr].Int(i), b.Cols[ChangeStrand].Int(i)} }
	track := trackAt(from)
	if !l.held.isEmpty() {
		if l.held.start() != (Point{track, b.Cols[ChangePosition].Int(from)}) {
			return l.release(), nil
		}
		l.held.amounts[0] += b.Cols[ChangeAmount].Int(from)
		l.cursor.At++
		return stretch{}, nil
	}
	to := from + sort.Search(b.Len-from, func(i int) bool { return trackAt(from+i) != track })
	flat := func(column int) []int64 { return b.Cols[column].Flat(b.Len, &l.flat[column]).Ints[from:to] }
	s := stretch{track, flat(ChangePosition), flat(ChangeAmount)}
	s = s.take(kernel.FirstRepeat(s.positions))
	l.cursor.At += len(s.positions)
	certain := s.take(len(s.positions) - 1)
	l.last = [2]int64{s.positions[0], s.amounts[0]}
	l.held = stretch{track, l.last[:1], l.last[1:]}
	return certain, l.run.Err()
}

// release returns the change that was held back, unless it has come to nothing.
func (l *listReader) release() stretch {
	s := l.held.take(len(l.held.positions))
	if !s.isEmpty() && s.amounts[0] == 0 {
		return stretch{}
	}
	return s
}

// merger is the sum of two sources. It is quickest if one has far fewer changes than the other.
type merger struct {
	long, short         source
	longHead, shortHead stretch
	// room returns the memory for a sum of up to n changes.
	room func(n int) (positions, amounts []int64)
}

func newMerger(long, short source) *merger {
	return &merger{long: long, short: short, room: new(changes).room}
}

func (m *merger) next() (stretch, error) {
	for a, b := &m.longHead, &m.shortHead; ; {
		if err := refill(m.long, a); err != nil {
			return stretch{}, err
		}
		if err := refill(m.short, b); err != nil {
			return stretch{}, err
		}
		switch {
		case b.isEmpty() || !a.isEmpty() && a.countBefore(b.start()) == len(a.positions):
			return a.take(len(a.positions)), nil
		case a.isEmpty() || b.countBefore(a.start()) == len(b.positions):
			return b.take(len(b.positions)), nil
		}
		// Beyond the end of the stretch that ends first, its source may have more changes.
		end := Point{a.track, min(a.positions[len(a.positions)-1], b.positions[len(b.positions)-1]) + 1}
		if sum := m.add(a.take(a.countBefore(end)), b.take(b.countBefore(end))); !sum.isEmpty() {
			return sum, nil
		}
	}
}

// add returns the sum of two stretches of one track.
func (m *merger) add(long, short stretch) stretch {
	positions, amounts := m.room(len(long.positions) + len(short.positions))
	n, i := 0, 0
	for j, position := range short.positions {
		before := countBelow(long.positions[i:], position)
		copy(positions[n:], long.positions[i:i+before])
		copy(amounts[n:], long.amounts[i:i+before])
		n, i = n+before, i+before
		amount := short.amounts[j]
		if i < len(long.positions) && long.positions[i] == position {
			amount += long.amounts[i]
			i++
		}
		if amount != 0 {
			positions[n], amounts[n] = position, amount
			n++
		}
	}
	copy(amounts[n:], long.amounts[i:])
	n += copy(positions[n:], long.positions[i:])
	return stretch{long.track, positions[:n], amounts[:n]}
}

// countBelow returns how many of some rising positions are below a limit. It is quick if they are few.
func countBelow(positions []int64, limit int64) (n int) {
	const stride = 16
	for n+stride <= len(positions) && positions[n+stride-1] < limit {
		n += stride
	}
	// A loop that stopped at the limit would have a branch that cannot be predicted.
	for _, position := range positions[n:min(n+stride, len(positions))] {
		n += int(uint64(position-limit) >> 63)
	}
	return n
}
