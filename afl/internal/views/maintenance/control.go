package maintenance

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/internal/sqlerr"
)

// Activate ends [Step.Deactivate]. A view over arrays catches up, and a reader of a stream goes on at the stream's
// clock.
func (s *Step) Activate(o *catalogue.Object, p *catalogue.Progress) error {
	wasActive := !p.Inactive
	s.changed[o.Name] = p.Frozen != nil
	p.Inactive, p.Frozen = false, nil
	endIdleness(o, p)
	switch {
	case o.Kind == catalogue.Stream && wasActive:
		s.txn.AfterCommit(func() { s.Maintainer.Status(o).Activations.Add(1) })
	case o.Kind == catalogue.Stream, wasActive:
	case o.Streamed:
		if err := s.rewindReaders(o); err != nil { // The stream's clock may have been forced back meanwhile.
			return err
		}
		return s.adoptStreamClock(o)
	default:
		s.activated = o
		return catalogue.NameInError(o, s.refreshFromArrays(o, false))
	}
	return nil
}

// Deactivate keeps an object as it is until it is activated again.
func (s *Step) Deactivate(o *catalogue.Object, p *catalogue.Progress) error {
	if p.Inactive {
		return nil
	}
	p.Inactive = true
	s.txn.AfterCommit(func() { s.Maintainer.Status(o).Pauses.Add(1) })
	return s.freeze(o, p)
}

// freeze stores the cells of an inactive view whose tail reads other arrays, since running the tail later could give
// other cells.
func (s *Step) freeze(o *catalogue.Object, p *catalogue.Progress) error {
	p.Frozen = nil
	if !p.Inactive || len(o.TailInputs) == 0 {
		return nil
	}
	cells, err := s.ReadView(o, o.Range, false)
	if err != nil {
		return err
	}
	u, err := s.updater(o)
	if err != nil {
		return err
	}
	u.expiring.column = -1
	frozen, err := u.write(plan.Undecomposed(cells), cells)
	p.Frozen = &catalogue.Pane{Runs: frozen}
	return err
}

// Truncate empties the state of a view over a stream. Its clock stays.
func (s *Step) Truncate(o *catalogue.Object, p *catalogue.Progress) error {
	if !o.Streamed {
		return sqlerr.New(sqlerr.WrongObjectKind, "truncate: %s is a view over arrays, and always equals its expression", o.Name)
	}
	p.Runs, p.Panes, p.Running, s.changed[o.Name] = nil, nil, nil, true
	return s.freeze(o, p)
}
