package store

import (
	"sync"

	"arrayd/internal/chunk/where"
)

// A branch learns what its statements read from the tables that its snapshots give out. Each is a copy that points
// at an [arrayReads], and every method of [Table] and [Cells] that tells anything of the cells notes so there. So no
// operator can forget to, and one that asks a broad question, such as for the bounds, has read the whole array.

// readSet is the arrays that a branch has looked up by name, including those that did not exist.
// Its methods may be called concurrently.
type readSet struct {
	mu     sync.Mutex
	byName map[string]*arrayReads
}

func (s *readSet) of(name string) *arrayReads {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == nil {
		setLazily(&s.byName, name, new(arrayReads))
	}
	return s.byName[name]
}

// watch notes that a name was looked up, and returns what to give out for the table that was found, or nil. Its cells
// are noted under the name that it has in the base, since the branch's renames and creates may yet be undone.
func (s *readSet) watch(base *catalogue, name string, t *Table) *Table {
	reads := s.of(name)
	if t == nil {
		return nil
	}
	if same := base.tables[name]; same != nil && same.ID == t.ID {
		return reads.watch(t)
	}
	if renamed := base.tableByID(t.ID); renamed != nil {
		return s.of(renamed.Name).watch(t)
	}
	return t // nobody else can change it
}

// dependencies returns what the reads so far depend on.
func (s *readSet) dependencies() map[string]*dependency {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := make(map[string]*dependency, len(s.byName))
	for name, r := range s.byName {
		r.mu.Lock()
		found[name] = &dependency{readAll: r.all, read: r.some}
		r.mu.Unlock()
	}
	return found
}

func (s *readSet) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byName = nil
}

// arrayReads is the cells that a branch has read of one array. Its methods may be called concurrently, and those that
// note a read do nothing on nil, which is what a table outside a branch has.
type arrayReads struct {
	mu  sync.Mutex
	all bool
	// some has the conditions of each scan.
	some [][]*where.Condition
	// watched is the latest copy that was given out, of original.
	original, watched *Table
}

// mostScansNoted bounds the time that a commit spends on an array's reads. After so many, the whole array counts as read.
const mostScansNoted = 1000

// watch returns a copy of a table whose reads are noted.
func (r *arrayReads) watch(t *Table) *Table {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.original != t {
		watched := *t
		watched.reads, watched.original = r, t
		r.original, r.watched = t, &watched
	}
	return r.watched
}

func (r *arrayReads) noteAll() { r.note(nil) }

// note notes a read of the cells that meet all the conditions.
func (r *arrayReads) note(conditions []*where.Condition) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.all || len(conditions) == 0 || len(r.some) == mostScansNoted {
		r.all, r.some = true, nil
	} else {
		r.some = append(r.some, conditions)
	}
}

// readsOf returns where the transaction's reads of an array are noted, or nil.
func (txn *Txn) readsOf(name string) *arrayReads {
	if t, exists := txn.snapshot.Table(name); exists {
		return t.reads
	}
	return nil
}

// NoteReplacedAsRead is for a statement whose outcome depends on the cells that its finished write has replaced in an array.
// A branch depends on those for the write's sake. This has it still depend on them if the statement fails or is undone.
func (txn *Txn) NoteReplacedAsRead(name string) error {
	reads := txn.readsOf(name)
	if reads == nil {
		return nil
	}
	var conditions []*where.Condition
	var err error
	if overlay := txn.overlay(); overlay != nil {
		conditions, err = overlay.surroundings(txn.ctx)
	}
	txn.ifUndone = func() { reads.note(conditions) }
	return err
}

// ReadWhole is for a cache of what is computed from all of a table's cells. It counts as a read of them, and returns
// the table as a pointer that is the same in every snapshot and branch that has the table unchanged.
func (t *Table) ReadWhole() *Table {
	if t.reads == nil {
		return t
	}
	t.reads.noteAll()
	return t.original
}

// Estimate is [Cells.Count] for choosing among plans that give the same result. It does not count as a read.
func (c *Cells) Estimate() int64 { return c.count() }

// End returns the greatest coordinate of the latest version in each dimension, for a writer that appends after them.
// In a dataframe that does not count as a read, since a branch's rows are numbered again when it commits.
func (t *Table) End() (high []int64, ok bool) {
	if t.reads != nil && t.Schema.Dataframe {
		t = t.original
	}
	_, high, ok = t.latest().Bounds()
	return high, ok
}
