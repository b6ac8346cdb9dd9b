package depth

import (
	"cmp"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
)

const (
	// crowdedEntries is the fewest at which a pass over all a window's bases costs less than a sort.
	crowdedEntries = windowBases / 32
	// sortedTogether is the most entries in several windows that share a sort.
	sortedTogether = 1024
	// longTrack is the fewest entries that earn a track batches of its own, in which its coordinates are constants.
	longTrack = 128
)

// sweeper is one reader of a pile's runs.
type sweeper struct {
	pile    *Pile
	windows []window
	record  record
	sorter  eventSorter
	changes changes
	// trackEntries counts those that have been swept of the present track.
	trackEntries int64
}

func newSweeper(p *Pile, windows []window) *sweeper { return &sweeper{pile: p, windows: windows} }

// sweep emits the runs that end in windows from to to-1.
func (s *sweeper) sweep(from, to int, emit exec.Emit) error {
	if from == to {
		return nil
	}
	if err := s.enter(from); err != nil {
		return err
	}
	if err := s.sweepWindows(s.windows[from:to], emit); err != nil {
		return err
	}
	return s.changes.flush(emit)
}

// enter finds the run that is under way where a window begins. It started at the last
// change of depth, which is in the window before unless all events there cancel out.
func (s *sweeper) enter(first int) error {
	const unknown = -1
	track, start, depth := s.windows[first].track, int64(unknown), s.windows[first].depth
	for i := first - 1; depth > 0 && start == unknown; i-- {
		s.changes.reset(track, unknown, s.windows[i].depth)
		if err := s.sweepWindows(s.windows[i:i+1], func(*chunk.Batch) error { return nil }); err != nil {
			return err
		}
		_, start, _ = s.changes.last()
	}
	s.changes.reset(track, start, depth)
	s.trackEntries = 0
	return nil
}

func (s *sweeper) sweepWindows(windows []window, emit exec.Emit) (err error) {
	for len(windows) > 0 && err == nil {
		n, entries := 1, windows[0].entries
		for n < min(len(windows), digits) && entries+windows[n].entries <= sortedTogether {
			n, entries = n+1, entries+windows[n].entries
		}
		if entries >= crowdedEntries {
			err = s.sweepCrowded(&windows[0], emit)
		} else {
			err = s.sweepSparse(windows[:n], emit)
		}
		windows, err = windows[n:], cmp.Or(err, s.pile.run.Err())
	}
	return err
}

func (s *sweeper) sweepCrowded(w *window, emit exec.Emit) error {
	d := blankDeltas.Get().(*deltas)
	if err := s.read(w, d.add, d.addDeltas); err != nil {
		return err
	}
	if err := s.begin(w, emit); err != nil {
		return err
	}
	const step = chunk.BatchSize / 4
	for offset := 0; offset < windowBases; offset += step {
		s.changes.addDeltas(d[offset:offset+step], w.number<<windowBits+int64(offset))
		if err := s.flushIfFull(emit); err != nil {
			return err
		}
	}
	blankDeltas.Put(d) // after an error they may not be blank
	return nil
}

func (s *sweeper) sweepSparse(windows []window, emit exec.Emit) error {
	s.sorter.reset()
	for i := range windows {
		// Only a crowded window can have deltas.
		if err := s.read(&windows[i], s.sorter.add, nil); err != nil {
			return err
		}
		s.sorter.endWindow()
	}
	s.sorter.sort()
	for i := range windows {
		w := &windows[i]
		if err := s.begin(w, emit); err != nil {
			return err
		}
		s.changes.addEvents(s.sorter.of(i), w.number<<windowBits)
	}
	return s.flushIfFull(emit)
}

// read hands over all that the collectors hold for a window, in memory or on disk.
func (s *sweeper) read(w *window, addEntries func([]entry), addDeltas func([]int32)) (err error) {
	for _, b := range w.buckets {
		for extent := b.spilled; extent.Size > 0; {
			if extent, err = s.record.read(s.pile.file, extent); err != nil {
				return err
			}
			if len(s.record.dense) > 0 {
				addDeltas(s.record.dense)
			}
			addEntries(s.record.entries)
			if err := s.pile.run.Err(); err != nil {
				return err
			}
		}
		if b.dense != nil {
			addDeltas(b.dense[:])
		}
		for _, segment := range b.full {
			addEntries(segment)
		}
		addEntries(b.tail)
	}
	return nil
}

// begin prepares for the changes in a window, which may be on another track.
func (s *sweeper) begin(w *window, emit exec.Emit) (err error) {
	if track, _, _ := s.changes.last(); track != w.track {
		if s.trackEntries >= longTrack || w.entries >= longTrack {
			err = s.changes.flush(emit)
		}
		s.changes.turnTo(w.track)
		s.trackEntries = 0
	}
	s.trackEntries += w.entries
	return err
}

func (s *sweeper) flushIfFull(emit exec.Emit) error {
	if len(s.changes.positions) <= chunk.BatchSize {
		return nil
	}
	return s.changes.flush(emit)
}
