package maintenance

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"arrayd/afl/internal/views/catalogue"
)

// ErrOutdated means that tasks folded rows for other views, or at another clock, than the stream now has.
var ErrOutdated = errors.New("the stream or its views changed while the tasks ran")

// AddFolded is [Step.Append] for rows that tasks have folded. The parts may be in any order.
func (s *Step) AddFolded(stream *catalogue.Object, done *Folding, parts []Folded) error {
	f, _, err := s.FoldingOf(stream)
	if err != nil {
		return err
	}
	if f == nil || !f.isServedBy(done) {
		return ErrOutdated
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(part Folded) bool { return part.Rows == 0 })
	slices.SortStableFunc(parts, func(a, b Folded) int { return cmp.Compare(a.Clock, b.Clock) })
	for _, phase := range ByPhase(f, parts, func(part Folded) int64 { return part.Clock }) {
		if err := s.addPhase(f, f.together(phase)); err != nil {
			return err
		}
	}
	return nil
}

// isServedBy reports whether the states from an earlier folding are those that f would give. The clock may have
// moved on since, but not into another phase, nor back.
func (f *Folding) isServedBy(earlier *Folding) bool {
	sameID := func(a, b *catalogue.Object) bool { return a.ID == b.ID }
	return f.Stream.StreamOptions == earlier.Stream.StreamOptions && slices.EqualFunc(f.Readers, earlier.Readers, sameID) &&
		earlier.storedClock <= f.storedClock && f.storedClock <= f.PhaseEnd(earlier.Clock)
}

// addPhase moves the clock into a phase, which closes the windows that end before it. Then it adds the phase's states.
func (s *Step) addPhase(f *Folding, phase Folded) error {
	p, err := s.edit(f.Stream)
	if err != nil {
		return err
	}
	p.RowsIn, s.fed = p.RowsIn+int64(phase.Rows), f.Stream
	if err := s.publishRows(f.Stream, p, clockBatch(max(p.Clock, phase.Clock))); err != nil {
		return err
	}
	if err := s.Propagate(false); err != nil {
		return err
	}
	for i, o := range f.Readers {
		if err := s.addFoldedFor(o, phase.Readers[i]); err != nil {
			return catalogue.NameInError(o, err)
		}
	}
	return nil
}

func (s *Step) addFoldedFor(o *catalogue.Object, given foldedFor) error {
	p, err := s.edit(o)
	if err != nil {
		return err
	}
	began, rows := time.Now(), given.RowsIn
	p.RowsIn, p.RowsLate = p.RowsIn+rows, p.RowsLate+given.RowsLate
	if o.Kind == catalogue.Transform {
		p.NextRowNo[""] += rows // The move of the clock has made the map.
		return nil
	}
	u, err := s.updater(o)
	if err != nil {
		return err
	}
	for _, end := range slices.Sorted(maps.Keys(given.States)) {
		if err := u.addStates(end, given.States[end]); err != nil {
			return err
		}
	}
	s.changed[o.Name] = s.changed[o.Name] || rows > 0
	u.observe(began, rows, p.Clock)
	p.Staged = true
	return nil
}

// addStates merges the states that tasks made of one pane, and adds them to the view.
func (u *updater) addStates(end int64, encoded [][]byte) error {
	states, err := mergedStates(u.core, encoded)
	if err != nil {
		return err
	}
	run, err := u.write(u.core, states)
	switch {
	case err != nil:
		return err
	case u.o.Range > 0:
		return u.keepInPane(end, run)
	}
	return u.keepRun(run)
}
