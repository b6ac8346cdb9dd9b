package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"arrayd/internal/budget"
	"arrayd/internal/sqlerr"
)

// Branches
//
// A [Txn] is one statement. What a client calls a transaction, from BEGIN to COMMIT, is a [Branch]: a
// private catalogue that starts as a snapshot, its base. Each of the branch's statements is a Txn that
// takes no lock and makes no commit, and whose drafts become the branch's next catalogue (branchwrite.go).
//
//	database   7 ------ 8 ------ 9 ------ 10
//	            \                        /
//	branch       insert - remove - store
//
// So an open branch holds up nobody, and branches cannot deadlock. The price is paid in [Branch.Commit],
// which is one ordinary Txn under the locks of all the arrays that the branch depends on. It has two jobs.
//
//  1. Validate (conflict.go). Commits 8 and 9 must have left alone whatever the branch wrote and, if it is
//     serializable, whatever it read (reads.go). The branch then does just what it would have done had all
//     its statements run at this moment, so serializable branches take effect in the order of their commits.
//     One that only reads takes effect at its base, and never fails.
//  2. Rebase (rebase.go). An array that has no new version gets the branch's draft, adjusted to any merge of
//     its blocks. One whose other cells were written meanwhile has the branch's cells written to it again.
//
// Locks that last until COMMIT would spare a long transaction its retries, but one idle client could
// then stop every writer of an array.

// Database is where a statement reads and writes: a [DB], or a [Branch] of one.
type Database interface {
	Snapshot() *Snapshot
	Update(ctx context.Context, names []string, change func(*Txn) error) error
}

// Branch is a series of statements that read one snapshot and their own writes, and commit as one. It is for one
// goroutine at a time, and must end with [Branch.Commit] or [Branch.Rollback]. Its snapshots may outlast it.
type Branch struct {
	db           *DB
	serializable bool
	began        time.Time

	base, latest *catalogue
	// epoch counts the branch and its snapshots. It keeps the base's segments, and its garbage is
	// the segments of the writes that will never commit.
	epoch  *epoch
	reads  readSet
	writes []*branchWrite
	// ownsVersions marks the IDs of the tables whose lists of versions share no spare room with anyone else's.
	ownsVersions map[int64]bool
	// The blocks that the writes keep in memory, for the commit's batch and for [branchWrite.overlay].
	inlineMemory, overlayMemory *budget.Budget
	ended                       bool
}

// Branch starts a branch at the latest commit. If it is serializable its commit checks what it has read as well as what
// it has written. Otherwise it has snapshot isolation.
func (db *DB) Branch(serializable bool) *Branch {
	base := *db.Snapshot().state // the new epoch takes over the snapshot's reference
	base.epoch = &epoch{discard: db.janitor.discard, next: base.epoch}
	base.epoch.refs.Store(1)
	return &Branch{
		db: db, serializable: serializable, began: time.Now().UTC(), base: &base, latest: &base, epoch: base.epoch,
		ownsVersions: map[int64]bool{}, inlineMemory: db.space.budget.Share(), overlayMemory: db.space.budget.Share(),
	}
}

// Err returns an error once the branch has ended.
func (b *Branch) Err() error {
	if b.ended {
		return sqlerr.New(sqlerr.NotInTransaction, "the transaction has ended")
	}
	return nil
}

// HasWrites reports whether a commit would change anything.
func (b *Branch) HasWrites() bool { return len(b.writes) > 0 }

// Snapshot pins the base with the branch's writes so far. After the branch's end it is [DB.Snapshot].
func (b *Branch) Snapshot() *Snapshot {
	if b.ended {
		return b.db.Snapshot()
	}
	return b.pin(b.latest, nil)
}

// pin returns a snapshot for a statement that writes the given arrays. What the statement reads of those always counts.
// Otherwise two branches could each append after the same last cell, and neither would see the other's.
func (b *Branch) pin(state *catalogue, written []string) *Snapshot {
	s, base := state.pin(), b.base.unpinned()
	s.committed = base
	s.onLookUp = func(name string, t *Table) *Table {
		if b.serializable || slices.Contains(written, name) {
			return b.reads.watch(base.state, name, t)
		}
		return t
	}
	if b.serializable {
		base.onLookUp = func(name string, t *Table) *Table {
			if !isHidden(name) {
				b.reads.of(name).noteAll()
			}
			return t
		}
	}
	return s
}

// Committed returns the snapshot without the writes of its branch, if it has one. Derived data is read from there, and
// counts as a read of all the arrays that are looked up for it. The result is good for as long as s, and needs no Release.
func (s *Snapshot) Committed() *Snapshot {
	if s.committed != nil {
		return s.committed
	}
	return s
}

// Update is [DB.Update] within the branch. If it fails, the branch is as it was. It fails early with a conflict that
// the commit would find in what it has written.
func (b *Branch) Update(ctx context.Context, names []string, change func(*Txn) error) error {
	if err := b.Err(); err != nil {
		return err
	}
	next := b.fork(names)
	txn, err := b.db.begin(ctx, names, func() {}, func() *Snapshot { return b.pin(next, names) })
	if err != nil {
		return err
	}
	defer txn.Rollback() //nolint:errcheck // it fails only after TakeTurns
	txn.ifUndone = func() {}
	if err = change(txn); err == nil {
		err = b.keep(txn)
	}
	if err != nil {
		txn.ifUndone()
	}
	return err
}

// fork returns a copy of the latest catalogue in which the named tables can be given versions. The database's own writers
// append those in place, which is safe only under a table's lock.
func (b *Branch) fork(names []string) *catalogue {
	next := *b.latest
	next.tables = maps.Clone(next.tables)
	for _, name := range names {
		if t := next.tables[name]; t != nil && !b.ownsVersions[t.ID] {
			clipped := *t
			clipped.versions = slices.Clip(t.versions)
			next.tables[name] = &clipped
		}
	}
	return &next
}

// Savepoint returns a function that undoes all later writes. It may be called any number of times, but not after that of an
// earlier savepoint. Later reads still count, since the client has seen what they gave.
func (b *Branch) Savepoint() (rollBack func()) {
	state, writes := b.latest, len(b.writes)
	var last *branchWrite
	if writes > 0 {
		last = b.writes[writes-1]
	}
	return func() {
		if b.ended || writes > len(b.writes) || writes > 0 && b.writes[writes-1] != last {
			return
		}
		for _, w := range b.writes[writes:] {
			w.ifUndone()
		}
		b.abandon(b.writes[writes:])
		b.latest, b.writes = state, slices.Delete(b.writes, writes, len(b.writes))
		clear(b.ownsVersions)
	}
}

// Rollback ends the branch and drops its writes. After the end it does nothing.
func (b *Branch) Rollback() {
	if b.ended {
		return
	}
	b.abandon(b.writes)
	b.epoch.unpin()
	b.ended, b.base, b.latest, b.epoch, b.writes = true, nil, nil, nil, nil
	b.reads.forget()
}

// Commit ends the branch. It makes all its writes durable and visible as one commit, or none of them.
// It fails with the code [sqlerr.Conflict] if the same statements may succeed in a new branch.
func (b *Branch) Commit(ctx context.Context) error {
	defer b.Rollback()
	if !b.HasWrites() {
		return b.Err()
	}
	dependencies := b.dependencies()
	names := slices.Sorted(maps.Keys(dependencies))
	if err := b.db.writers.awaitEach(ctx, names); err != nil {
		return err
	}
	return b.db.Update(ctx, names, func(txn *Txn) error {
		for _, name := range names {
			if err := dependencies[name].check(ctx, name, b.base, txn.snapshot.state); err != nil {
				return err
			}
		}
		return b.rebase(txn)
	})
}
