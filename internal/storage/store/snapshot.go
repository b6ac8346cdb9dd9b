package store

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"
)

// catalogue is the state of the database after one commit. It never changes.
type catalogue struct {
	number  uint64 // of that commit
	tables  map[string]*Table
	records recordSet
	epoch   *epoch
}

// emptyCatalogue returns a catalogue with nothing in it. Its successors' garbage is passed to discard.
func emptyCatalogue(discard func([]*segment)) *catalogue {
	first := &epoch{discard: discard}
	first.refs.Store(1)
	return &catalogue{tables: map[string]*Table{}, records: newRecordSet(), epoch: first}
}

func (c *catalogue) tableByID(id int64) *Table {
	for _, t := range c.tables {
		if t.ID == id {
			return t
		}
	}
	return nil
}

// pin returns a snapshot of a catalogue whose epoch the caller knows not to have ended.
func (c *catalogue) pin() *Snapshot {
	c.epoch.refs.Add(1)
	return &Snapshot{state: c}
}

// unpinned returns a snapshot that needs no Release, because something else keeps its segments.
func (c *catalogue) unpinned() *Snapshot {
	s := &Snapshot{state: c}
	s.released.Store(true)
	return s
}

// epoch counts the references to a catalogue: one for each snapshot, one for the database until a
// later catalogue is current, and one for the epoch before it. So epochs end in order, and when one
// ends nobody can reach the segments that the next commit stopped using.
type epoch struct {
	refs    atomic.Int64
	discard func([]*segment)
	// The next commit sets these two before the database drops its reference.
	next    *epoch
	garbage []*segment
}

// succeed returns the epoch of the next commit, which stopped using some segments.
func (e *epoch) succeed(garbage []*segment) *epoch {
	e.next, e.garbage = &epoch{discard: e.discard}, garbage
	e.next.refs.Store(2) // the database's and e's
	return e.next
}

// tryPin takes a reference, unless the epoch has ended.
func (e *epoch) tryPin() bool {
	for refs := e.refs.Load(); refs > 0; refs = e.refs.Load() {
		if e.refs.CompareAndSwap(refs, refs+1) {
			return true
		}
	}
	return false
}

func (e *epoch) unpin() {
	for ; e.refs.Add(-1) == 0; e = e.next {
		e.discard(e.garbage)
	}
}

// Snapshot is the database as of one commit. Its tables can be scanned until Release;
// their names, schemas and versions stay good after it.
type Snapshot struct {
	state    *catalogue
	released atomic.Bool

	// Only the snapshots of a [Branch] have these. onLookUp may stand a copy in for the table that was found, or nil.
	committed *Snapshot
	onLookUp  func(name string, t *Table) *Table
}

// Snapshot pins the latest commit that is durable.
func (db *DB) Snapshot() *Snapshot {
	for {
		if state := db.current.Load(); state.epoch.tryPin() {
			return &Snapshot{state: state}
		}
	}
}

// Share returns another hold on the commit of s, which must not have been released.
func (s *Snapshot) Share() *Snapshot {
	shared := s.state.pin()
	shared.committed, shared.onLookUp = s.committed, s.onLookUp
	return shared
}

// Release lets the space that only s needs be given back. A second call does nothing.
func (s *Snapshot) Release() {
	if !s.released.Swap(true) {
		s.state.epoch.unpin()
	}
}

// Table returns the named array.
func (s *Snapshot) Table(name string) (*Table, bool) {
	t, ok := s.state.tables[name]
	if s.onLookUp != nil {
		t = s.onLookUp(name, t)
	}
	return t, ok
}

// Tables returns all arrays that are not hidden, sorted by name. It is for listing them:
// a [Branch] does not learn what is read of these.
func (s *Snapshot) Tables() []*Table {
	return slices.DeleteFunc(s.allTables(), func(t *Table) bool { return isHidden(t.Name) })
}

func (s *Snapshot) allTables() []*Table {
	return slices.SortedFunc(maps.Values(s.state.tables), func(a, b *Table) int { return strings.Compare(a.Name, b.Name) })
}

// Record returns the value of a record, which the caller must not change.
func (s *Snapshot) Record(key string) ([]byte, bool) {
	return s.state.records.get(key)
}

// Records returns the records whose keys start with prefix, by their whole keys.
// The caller must not change the values.
func (s *Snapshot) Records(prefix string) map[string][]byte {
	return s.state.records.withPrefix(prefix)
}
