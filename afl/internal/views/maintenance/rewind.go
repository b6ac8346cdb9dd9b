package maintenance

import "arrayd/afl/internal/views/catalogue"

// rewindReaders sets back the clock of each active view and transform that is ahead of its stream, as they are once
// advance has forced a clock back. Objects come after their sources, so one pass serves a whole chain.
func (s *Step) rewindReaders(source *catalogue.Object) error {
	downstream := s.Downstream(source.Name)
	for _, o := range s.Objects {
		if !o.Streamed || !downstream[o.Name] {
			continue
		}
		clock, err := s.ClockOf(o.Source)
		if err == nil {
			err = s.rewind(o, clock)
		}
		if err != nil {
			return catalogue.NameInError(o, err)
		}
	}
	return nil
}

// rewind sets an object's clock back, which opens the windows after it again. What had expired, or had been in a session
// that closed, does not come back.
func (s *Step) rewind(o *catalogue.Object, clock int64) error {
	p, err := s.Progress(o)
	if err != nil || p.Clock <= clock || p.Inactive && o.Kind != catalogue.Stream {
		return err
	}
	s.edited[o.ID] = o
	if o.Kind != catalogue.Transform {
		u, err := s.updater(o)
		if err != nil {
			return err
		}
		if o.Gap > 0 {
			err = u.dropClosedSessions()
		} else {
			err = u.expire(true)
		}
		if err != nil {
			return err
		}
	}
	// The running state is that of a window which is now ahead of the clock.
	p.Clock, p.Running, s.changed[o.Name] = clock, nil, o.Kind == catalogue.View
	return nil
}
