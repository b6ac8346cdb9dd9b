package catalogue

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/runs"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Redefine replaces all the definitions, in the snapshot and in the transaction.
func (s *Snapshot) Redefine(txn *store.Txn, objects []*Object) error {
	s.Catalogue = newCatalogue(objects)
	if len(objects) == 0 {
		txn.DeleteRecord(DefinitionsKey)
		return nil
	}
	return Encode(txn, DefinitionsKey, storedCatalogue{Format: format, Objects: objects})
}

// SyntaxOf returns a name as syntax that has no position in any statement.
func SyntaxOf(name string) *syntax.Name { return &syntax.Name{Name: name, At: -1} }

// Snapshot is the objects and their progress as of one commit, or as a step has changed them so far.
// It belongs to one goroutine.
type Snapshot struct {
	*Catalogue
	// Arrays has the stored arrays of the same moment.
	Arrays *store.Snapshot
	// Storage has the runs and the records of progress. Within a step it is the step's transaction.
	Storage runs.Storage

	cache *Cache
	// loaded is the progress that has been read so far, by the ID of its object.
	loaded map[int64]loadedProgress
	// damage is why the catalogue could not be read.
	damage error
}

// At returns the objects of a commit. If they cannot be read there are none, and [Snapshot.Damage] says why.
func (c *Cache) At(arrays *store.Snapshot) *Snapshot {
	s := &Snapshot{cache: c, Arrays: arrays, Storage: arrays}
	s.Catalogue, s.damage = c.Catalogue(arrays)
	return s
}

// Draft returns a snapshot that starts equal to s and shows what txn changes.
func (s *Snapshot) Draft(txn *store.Txn) *Snapshot {
	return &Snapshot{Catalogue: s.Catalogue, cache: s.cache, Arrays: txn.Draft(), Storage: txn}
}

// Kind implements [bind.Derived].
func (s *Snapshot) Kind(name string) string {
	if o := s.ByName[name]; o != nil {
		return o.Kind
	}
	return ""
}

// Damage implements [bind.Derived].
func (s *Snapshot) Damage() error { return s.damage }

// LookUp finds the object that an argument names, which must be of one of the given kinds.
func (s *Snapshot) LookUp(n syntax.Node, kinds ...string) (*Object, error) {
	name, ok := n.(*syntax.Name)
	if !ok || name.Qualifier != "" {
		return nil, sqlerr.At(n.Pos(), sqlerr.Syntax, "expected the name of a %s; got %s", kinds[0], bind.Excerpt(n))
	}
	kind := s.Kind(name.Name)
	if _, stored := s.Arrays.Table(name.Name); stored {
		kind = "stored array"
	}
	switch {
	case s.damage != nil:
		return nil, s.damage
	case slices.Contains(kinds, kind):
		return s.ByName[name.Name], nil
	case kind != "":
		return nil, sqlerr.At(n.Pos(), sqlerr.WrongObjectKind, "%s is a %s, not a %s", name, kind, kinds[0])
	}
	var names []string
	for _, o := range s.Objects {
		names = append(names, o.Name)
	}
	return nil, sqlerr.At(n.Pos(), sqlerr.NoSuchArray, "there is no %s %s", kinds[0], name).WithHint(sqlerr.Suggest(name.Name, names))
}

// Current returns an object's present definition. It fails if the object has been dropped, even if another now has its
// name.
func (s *Snapshot) Current(o *Object) (*Object, error) {
	if s.IsDropped(o) {
		return nil, ErrDropped(o.Name)
	}
	return s.ByName[o.Name], nil
}

// IsDropped reports whether an object is gone, or has been replaced by another of its name.
func (s *Snapshot) IsDropped(o *Object) bool {
	now := s.ByName[o.Name]
	return now == nil || now.ID != o.ID
}

// ErrDropped is the error of a statement whose object was dropped while it ran.
func ErrDropped(name string) error {
	return sqlerr.New(sqlerr.NoSuchArray, "%s has been dropped", name)
}

// ClockOf returns the clock of a stream, which may be an output stream.
func (s *Snapshot) ClockOf(ref Ref) (int64, error) {
	o := s.ByName[ref.Name]
	p, err := s.Progress(o)
	switch {
	case ref.Output != "" && s.FollowsWallClock(ref):
		return p.WallClock, err
	case ref.IsByWindow() && p.HasClock():
		return p.Clock - o.Slack, err
	}
	return p.Clock, err
}
