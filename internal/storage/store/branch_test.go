package store

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

var branchSeeds = flag.Int("branch-seeds", 10, "how many random histories TestBranchesAgainstAModel runs")

// modelLine is an array of the schema line, with all its versions. It never changes.
type modelLine struct {
	id       int
	oldest   int64
	versions []map[int64]int64
}

func (l *modelLine) cells() map[int64]int64 {
	if len(l.versions) == 0 {
		return map[int64]int64{}
	}
	return l.versions[len(l.versions)-1]
}

func (l *modelLine) latest() int64 { return l.oldest + int64(len(l.versions)) - 1 }

func (l *modelLine) with(change func(cells map[int64]int64)) *modelLine {
	cells := maps.Clone(l.cells())
	change(cells)
	return &modelLine{l.id, l.oldest, append(slices.Clip(l.versions), cells)}
}

type modelLines map[string]*modelLine

// modelStatement is a write, to the database and to the model.
type modelStatement struct {
	names []string
	run   func(*Txn) error
	apply func(modelLines)
	// cells is those that an overlay writes, and nil for any other write.
	cells []int64
	// scans marks a delete, which reads the whole array.
	scans bool
}

// modelReads has the positions that were read of each array, among which wholeArray may be.
type modelReads map[string][]int64

const wholeArray = -1

// modelBranch is a branch and what the model expects of it.
type modelBranch struct {
	*Branch
	base       modelLines
	statements []modelStatement
	read       modelReads
	rollBack   func()
}

func (b *modelBranch) sees() modelLines {
	lines := maps.Clone(b.base)
	for _, s := range b.statements {
		s.apply(lines)
	}
	return lines
}

// noteRead notes positions under the name that their array has in the base.
func (b *modelBranch) noteRead(name string, positions ...int64) {
	b.read[name] = slices.Clip(b.read[name]) // so that the name is there
	found := b.sees()[name]
	for original, l := range b.base {
		if found != nil && l.id == found.id {
			b.read[original] = append(b.read[original], positions...)
		}
	}
}

// nextStatement returns a random statement for a branch, whose reads count however it ends.
func (m *branchModel) nextStatement(b *modelBranch) modelStatement {
	s := m.statement(b.sees())
	if s.scans {
		b.noteRead(s.names[0], wholeArray)
	}
	return s
}

// conflicts says whether some statements, and reads, conflict with what has been committed.
func (b *modelBranch) conflicts(committed modelLines, statements []modelStatement, read modelReads) bool {
	changed := func(name string, positions []int64, whole bool) bool {
		before, after := b.base[name], committed[name]
		if before == nil || after == nil || before.id != after.id {
			return before != after
		}
		if whole {
			return before.oldest != after.oldest || before.latest() != after.latest()
		}
		return slices.ContainsFunc(positions, func(i int64) bool {
			return before.cells()[i] != after.cells()[i] || i == wholeArray && before.latest() != after.latest()
		})
	}
	for _, s := range statements {
		if slices.ContainsFunc(s.names, func(name string) bool { return changed(name, s.cells, s.cells == nil) }) {
			return true
		}
	}
	for name, positions := range read {
		if changed(name, positions, false) {
			return true
		}
	}
	return false
}

// branchModel runs several branches and plain writes in a random order, on one goroutine.
type branchModel struct {
	t         *testing.T
	rng       *rand.Rand
	db        *DB
	committed modelLines
	counter   int64 // makes every value, and every array's id, different
	outcomes  map[string]int
}

const modelPositions = 200

func (m *branchModel) name() string { return []string{"A", "A", "A", "B", "C"}[m.rng.IntN(5)] }

func (m *branchModel) statement(lines modelLines) modelStatement {
	name, other := m.name(), m.name()
	m.counter++
	id, kind := int(m.counter), m.rng.IntN(30)
	s := modelStatement{names: []string{name}}
	switch l := lines[name]; {
	case l == nil:
		s.run = func(txn *Txn) error { return txn.Create(name, line, false) }
		s.apply = func(lines modelLines) { lines[name] = &modelLine{id: id, oldest: 1} }
	case kind == 0:
		s.run = func(txn *Txn) error { return txn.Remove(name) }
		s.apply = func(lines modelLines) { delete(lines, name) }
	case kind < 3 && lines[other] == nil:
		s.names = []string{name, other}
		s.run = func(txn *Txn) error { return txn.Rename(name, other) }
		s.apply = func(lines modelLines) { lines[other] = lines[name]; delete(lines, name) }
	case kind < 5 && len(l.versions) > 1:
		s.run = func(txn *Txn) error { return txn.RemoveVersions(name, l.latest()) }
		s.apply = func(lines modelLines) { lines[name] = &modelLine{l.id, l.latest(), l.versions[len(l.versions)-1:]} }
	case kind < 7:
		s.scans = true
		doomed := func(i int64) bool { return i%7 == int64(id%7) }
		s.run = func(txn *Txn) error {
			_, err := txn.Delete(name, DeleteOptions{Columns: []bool{true}, NewMatcher: matching(func(r row) bool { return doomed(r[0].Int) })})
			return err
		}
		s.apply = func(lines modelLines) {
			lines[name] = lines[name].with(func(cells map[int64]int64) { maps.DeleteFunc(cells, func(i, _ int64) bool { return doomed(i) }) })
		}
	default:
		return m.write(name, []Mode{Replace, Overwrite}[min(kind/9, 1)])
	}
	return s
}

func (m *branchModel) write(name string, mode Mode) modelStatement {
	from := m.rng.Int64N(modelPositions)
	rows := lineRows(from, min(from+[]int64{1, 1, 2, 5, 120}[m.rng.IntN(5)], modelPositions), m.counter)
	s := modelStatement{names: []string{name}, run: func(txn *Txn) error { return writeRows(txn, name, line, mode, rows) }}
	s.apply = func(lines modelLines) {
		lines[name] = lines[name].with(func(cells map[int64]int64) {
			if mode == Replace {
				clear(cells)
			}
			for _, r := range rows {
				cells[r[0].Int] = r[1].Int
			}
		})
	}
	for i := 0; i < len(rows) && mode == Overwrite; i++ {
		s.cells = append(s.cells, rows[i][0].Int)
	}
	return s
}

// want compares every version in a snapshot with the model, which counts as no read.
func (m *branchModel) want(s *Snapshot, lines modelLines) {
	m.t.Helper()
	defer s.Release()
	if len(s.Tables()) != len(lines) {
		m.t.Fatalf("there are %d arrays; want %d", len(s.Tables()), len(lines))
	}
	for _, table := range s.Tables() {
		l := lines[table.Name]
		if l == nil || len(table.Versions()) != len(l.versions) || !slices.IsSortedFunc(table.Versions(), func(a, b Version) int { return a.Time.Compare(b.Time) }) {
			m.t.Fatalf("%s has the versions %v; want %+v", table.Name, table.Versions(), l)
		}
		for i, want := range l.versions {
			cells, err := table.At(l.oldest + int64(i))
			check(m.t, err)
			if got := m.scan(cells); !maps.Equal(got, want) {
				m.t.Fatalf("%s@%d is %v; want %v", table.Name, cells.Version(), got, want)
			}
		}
	}
}

func (m *branchModel) scan(cells *Cells, conditions ...where.Condition) map[int64]int64 {
	found := map[int64]int64{}
	check(m.t, cells.each(ScanOptions{Where: where.Pointers(conditions), Context: m.t.Context()}, func(b *chunk.Batch) error {
		for i := range b.Len {
			found[b.Cols[0].Int(i)] = b.Cols[1].Int(i)
		}
		return nil
	}))
	return found
}

func (m *branchModel) read(b *modelBranch) {
	name, from := m.name(), m.rng.Int64N(modelPositions)
	s := b.Snapshot()
	defer s.Release()
	if table, exists := s.Table(name); exists {
		m.scan(table.latest(), where.Between(0, from, from+2))
	}
	if b.serializable {
		b.noteRead(name, from, from+1, from+2)
	}
}

func (m *branchModel) wantConflict(err error, want bool) {
	m.t.Helper()
	if want {
		wantCode(m.t, err, sqlerr.Conflict)
		m.outcomes["conflict"]++
	} else {
		check(m.t, err)
	}
}

// step does one thing in a branch, and reports whether that has ended it.
func (m *branchModel) step(b *modelBranch) (ended bool) {
	switch choice := m.rng.IntN(20); {
	case choice < 9:
		s := m.nextStatement(b)
		err := b.Update(m.t.Context(), s.names, s.run)
		m.wantConflict(err, b.conflicts(m.committed, []modelStatement{s}, nil))
		if err == nil {
			if b.writes[len(b.writes)-1].overlay == nil { // there was no room to keep it
				s.cells = nil
			}
			b.statements = append(b.statements, s)
		}
	case choice < 11:
		s := m.nextStatement(b)
		wantCode(m.t, b.Update(m.t.Context(), s.names, func(txn *Txn) error {
			check(m.t, s.run(txn))
			check(m.t, txn.FinishWrites())
			return sqlerr.New(sqlerr.DivisionByZero, "the statement fails")
		}), sqlerr.DivisionByZero)
	case choice < 13:
		m.read(b)
	case choice < 14:
		undo, count := b.Savepoint(), len(b.statements)
		b.rollBack = func() { undo(); b.statements = b.statements[:count] }
	case choice < 15 && b.rollBack != nil:
		b.rollBack()
	case choice < 16:
		m.want(b.Snapshot(), b.sees())
	default:
		m.end(b, choice > 16)
		return true
	}
	return false
}

// end also checks that a snapshot outlasts its branch, whatever is cleaned up.
func (m *branchModel) end(b *modelBranch, commit bool) {
	held := b.Snapshot()
	if commit {
		err := b.Commit(m.t.Context())
		m.wantConflict(err, len(b.statements) > 0 && b.conflicts(m.committed, b.statements, b.read))
		for i := 0; i < len(b.statements) && err == nil; i++ {
			if name := b.statements[i].names[0]; i == 0 && m.committed[name] != b.base[name] {
				m.outcomes["commit over another's"]++
			}
			b.statements[i].apply(m.committed)
		}
	}
	b.Rollback()
	check(m.t, m.db.Tidy(m.t.Context()))
	m.want(held, b.sees())
	m.want(m.db.Snapshot(), m.committed)
}

func (m *branchModel) run() {
	var branches [3]*modelBranch
	for range 300 {
		switch i := m.rng.IntN(len(branches) + 1); {
		case i == len(branches) && m.rng.IntN(2) == 0:
			check(m.t, m.db.Tidy(m.t.Context()))
		case i == len(branches):
			s := m.statement(m.committed)
			check(m.t, m.db.Update(m.t.Context(), s.names, s.run))
			s.apply(m.committed)
		case branches[i] == nil:
			branches[i] = &modelBranch{Branch: m.db.Branch(m.rng.IntN(2) == 0), base: maps.Clone(m.committed), read: modelReads{}}
		case m.step(branches[i]):
			branches[i] = nil
		}
	}
	for _, b := range branches {
		if b != nil {
			m.end(b, false)
		}
	}
}

// TestBranchesAgainstAModel demands every conflict that the model has and no other, while blocks are merged.
func TestBranchesAgainstAModel(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range *branchSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			options := smallSizes(vfs.NewMem())
			if seed%5 == 4 {
				options = inBucket(t, options.FS)
			}
			m := &branchModel{t: t, rng: rand.New(rand.NewPCG(uint64(seed), 0)), db: open(t, options), committed: modelLines{}, outcomes: outcomes}
			m.run()
			wantSound(t, m.db)
			wantNoGarbage(t, m.db)
			check(t, m.db.Close())
			m.want(open(t, options).Snapshot(), m.committed)
		})
	}
	if outcomes["conflict"] == 0 || outcomes["commit over another's"] == 0 {
		t.Errorf("the histories are too tame: %v", outcomes)
	}
}

func TestABranchIsOneCommitAndAMergeIsNoConflict(t *testing.T) {
	db := open(t, smallSizes(vfs.NewMem()))
	for i := range int64(8) {
		check(t, put(t, db, "A", line, Overwrite, lineRows(i, i+1, 0)))
	}
	b := db.Branch(true)
	check(t, b.Update(t.Context(), []string{"A"}, func(txn *Txn) error { return deleteWhere(txn, func(i int64) bool { return i == 0 }) }))
	check(t, b.Update(t.Context(), []string{"B"}, func(txn *Txn) error {
		txn.SetRecord("note", []byte("kept"))
		return writeRows(txn, "B", line, Replace, lineRows(0, 500, 1))
	}))
	check(t, db.Tidy(t.Context()))
	merged, before := countBlocks(latest(t, db, "A")), db.current.Load().number
	if merged >= 8 {
		t.Fatalf("an open branch has kept %d blocks from being merged", merged)
	}
	check(t, b.Commit(t.Context()))
	if commits := db.current.Load().number - before; commits != 1 {
		t.Errorf("the branch made %d commits", commits)
	}
	if blocks := countBlocks(latest(t, db, "A")); blocks > merged {
		t.Errorf("the commit has undone the merge: there are %d blocks", blocks)
	}
	if note, _ := db.current.Load().unpinned().Record("note"); string(note) != "kept" {
		t.Errorf("the record is %q", note)
	}
	wantRows(t, db, "A", 0, lineRows(1, 8, 0))
	wantRows(t, db, "B", 0, lineRows(0, 500, 1))
	wantNoGarbage(t, db)
}

// The second time another write comes between, so the commit has to make all the branch's writes again.
func TestABranchOfManyWritesKeepsFewBlocksAndLittleMemory(t *testing.T) {
	for _, others := range [][]row{nil, lineRows(5000, 5001, 0)} {
		const writes = 400
		db := open(t, smallSizes(vfs.NewMem()))
		check(t, put(t, db, "A", line, Overwrite, lineRows(0, 1000, 0)))
		b := db.Branch(false)
		for i := int64(1000); i < 1000+writes; i++ {
			check(t, b.Update(t.Context(), []string{"A"}, func(txn *Txn) error { return writeRows(txn, "A", line, Overwrite, lineRows(i, i+1, 0)) }))
			if used := db.space.budget.Used(); used > 2*int64(db.space.segmentBytes) {
				t.Fatalf("at cell %d the branch holds %d bytes", i, used)
			}
		}
		if others != nil {
			check(t, put(t, db, "A", line, Overwrite, others))
		}
		check(t, b.Commit(t.Context()))
		if blocks := countBlocks(latest(t, db, "A")); blocks > writes/4 {
			t.Errorf("the array has %d blocks", blocks)
		}
		wantRows(t, db, "A", 0, append(lineRows(0, 1000+writes, 0), others...))
		wantSound(t, db)
		wantNoGarbage(t, db)
	}
}
