package maintenance

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/internal/sqlerr"
)

// redefine gives the step another catalogue.
func (s *Step) redefine(objects []*catalogue.Object) error {
	s.txn.AfterCommit(s.Maintainer.start)
	return s.Redefine(s.txn, objects)
}

// Create adds an object, gives it an ID, and fills it with what its source holds already.
func (s *Step) Create(o *catalogue.Object) error {
	// The statement chose its turns before it had them, and another may have changed what its names stand for.
	if i := slices.IndexFunc(o.Uses, func(name string) bool { return !s.turns[name] }); i >= 0 {
		return sqlerr.New(sqlerr.ObjectIsRequired, "%s changed while %s was being created", o.Uses[i], o.Name).WithHint("Run the statement again.")
	}
	o.ID = s.newID()
	p, err := s.edit(o)
	if err = cmp.Or(err, s.redefine(append(slices.Clip(s.Objects), o))); err != nil || o.Kind == catalogue.Stream {
		return err
	}
	if o.Kind == catalogue.View {
		if err := cmp.Or(s.calibrate(), s.choosePlan(o)); err != nil {
			return err
		}
	}
	if !o.Streamed {
		return catalogue.NameInError(o, s.refreshFromArrays(o, true))
	}
	if stream := s.ByName[o.Source.Name]; o.Kind == catalogue.View && o.Source.Output == "" && stream.Retain != 0 {
		if err := s.replay(o, stream, p); err != nil {
			return catalogue.NameInError(o, err)
		}
	}
	return s.adoptStreamClock(o)
}

// adoptStreamClock gives a view or a transform its stream's clock.
func (s *Step) adoptStreamClock(o *catalogue.Object) error {
	clock, err := s.ClockOf(o.Source)
	if err != nil {
		return err
	}
	return catalogue.NameInError(o, s.consume(o, clockBatch(clock)))
}

// Alter replaces the definition of the object that has the same name.
func (s *Step) Alter(o *catalogue.Object) error {
	old := s.ByName[o.Name]
	if o.TTL != old.TTL || o.TTLColumn != old.TTLColumn || o.Retain != old.Retain {
		if err := s.changeExpiry(old, o); err != nil {
			return err
		}
	}
	objects := slices.Clone(s.Objects)
	objects[slices.Index(objects, old)] = o
	p, err := s.edit(o)
	if o.Idle != old.Idle {
		endIdleness(o, p)
	}
	if err == nil && o.Kind == catalogue.View {
		err = s.choosePlan(o)
	}
	return cmp.Or(err, s.redefine(objects))
}

// Drop removes an object and, with cascade, all that depend on it.
func (s *Step) Drop(d *syntax.Definition) error {
	first, err := s.LookUp(d.Name, d.Kind)
	if err != nil {
		return err
	}
	if users := s.Users[first.Name]; len(users) > 0 && !d.Cascade {
		return sqlerr.New(sqlerr.ObjectIsRequired, "the %s %s uses %s", users[0].Kind, users[0].Name, first.Name).
			WithHint("Drop that first, or both at once: " + d.Title() + " " + d.Name.String() + " cascade")
	}
	dropped := map[string]bool{}
	var kept []*catalogue.Object
	for _, o := range s.Objects {
		if o != first && !slices.ContainsFunc(o.Uses, func(name string) bool { return dropped[name] }) {
			kept = append(kept, o)
			continue
		}
		dropped[o.Name], s.edited[o.ID] = true, o
		if o.Producer != "" {
			for key := range s.Arrays.Records(catalogue.ProducersKey(o)) {
				s.txn.DeleteRecord(key)
			}
		}
	}
	return s.redefine(kept)
}
