package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"arrayd/internal/sqlerr"
)

// This file is what data that is derived from arrays needs in order to change in their commits.

// HiddenPrefix starts the name of an array that holds derived data. Such an array is not
// listed and never repacked, and is changed under [Txn.TakeTurns] in place of a lock of its own.
const HiddenPrefix = "$"

func isHidden(name string) bool { return strings.HasPrefix(name, HiddenPrefix) }

// OnCommit has every [Txn.Commit] call hook after the transaction's own changes, so that the hook can add to
// the commit or refuse it. It replaces any earlier hook.
func (db *DB) OnCommit(hook func(*Txn) error) { db.hook.Store(&hook) }

// Context returns the context that the transaction runs under.
func (txn *Txn) Context() context.Context { return txn.ctx }

// Changed returns the names of the arrays that were created, changed or given up so far.
func (txn *Txn) Changed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(txn.tables)), isHidden)
}

// TakeTurns waits for the transaction's turn at each of the names that needed returns, and then moves [Txn.Snapshot] on to
// include the commits of all earlier turns. Those may not be durable yet, so nothing that is read from then on may be
// shown to anyone before the transaction has ended without an error, or in [Txn.AfterCommit].
//
// The names may depend on what is stored, so needed is last called with the snapshot that the transaction then has.
// Turns are taken all at once, and after every other lock, so they cannot deadlock.
func (txn *Txn) TakeTurns(needed func(*Snapshot) []string) error {
	if txn.isExclusive() {
		return sqlerr.New(sqlerr.Internal, "a transaction takes turns twice")
	}
	for names := needed(txn.snapshot); ; {
		release, err := txn.db.exclusive.acquire(txn.ctx, names)
		if err != nil {
			return err
		}
		head, held := txn.db.headSnapshot(), names
		names = needed(head)
		if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(held, name) }) {
			txn.releaseExclusive = release
			txn.advanceTo(head)
			return nil
		}
		head.Release()
		release()
	}
}

// TakeLastTurn follows [Txn.TakeTurns], just before the commit. It waits for one more turn, which is the same for all
// transactions, so those that take it commit in the order that they took it.
func (txn *Txn) TakeLastTurn() error {
	// The wait is too short to need a limit, and a lock timeout would now waste all the work.
	releaseLast, err := txn.db.exclusive.acquire(context.Background(), []string{lastTurn})
	if err != nil {
		return err
	}
	releaseOthers := txn.releaseExclusive
	txn.releaseExclusive = func() {
		releaseLast()
		releaseOthers()
	}
	return nil
}

// lastTurn is a name that no statement can spell.
const lastTurn = "\x00"

func (txn *Txn) isExclusive() bool { return txn.releaseExclusive != nil }

// passTurn gives up the turns that the transaction holds.
func (txn *Txn) passTurn() {
	if txn.isExclusive() {
		txn.releaseExclusive()
		txn.releaseExclusive = nil
	}
}

// AfterCommit has f called once the commit is durable and visible, before [Txn.Commit] returns and
// while the arrays are still locked. Such calls are made one at a time in the order of the commits,
// on any goroutine, so f must be brief and must not wait for another commit.
func (txn *Txn) AfterCommit(f func()) { txn.afterCommit = append(txn.afterCommit, f) }

// FinishWrites ends all writers, so that [Txn.Table] gives their cells.
func (txn *Txn) FinishWrites() error {
	for t := range txn.writers {
		if err := txn.finishWriter(t); err != nil {
			return err
		}
	}
	return txn.err
}

// Record is [Snapshot.Record] with the transaction's own changes.
func (txn *Txn) Record(key string) ([]byte, bool) {
	if value, changed := txn.records[key]; changed {
		return value, value != nil
	}
	return txn.snapshot.Record(key)
}

// Draft returns the arrays with the writes that the transaction has finished so far.
// It is good until the transaction ends, and needs no Release.
func (txn *Txn) Draft() *Snapshot {
	state := *txn.snapshot.state
	if len(txn.tables) > 0 {
		state.tables = maps.Clone(state.tables)
		maps.Copy(state.tables, txn.tables)
		maps.DeleteFunc(state.tables, func(_ string, t *Table) bool { return t == nil })
	}
	return state.unpinned()
}

// Since returns what turns an earlier version into c: the cells to take away, and those to
// add. A cell that was only rewritten is in both. Version 0 is the empty array.
func (c *Cells) Since(version int64) (removed, added *Cells, err error) {
	if version != 0 {
		if _, err := c.table.versionIndex(version); err != nil {
			return nil, nil, err
		}
	}
	return c.table.onlyIn(version, c.version), c.table.onlyIn(c.version, version), nil
}

// onlyIn returns the cells of the extents that one version has and another lacks.
func (t *Table) onlyIn(version, other int64) *Cells {
	part := *t
	part.chunks = nil
	for _, c := range t.chunks {
		if extents := c.onlyIn(version, other); len(extents) > 0 {
			part.chunks = append(part.chunks, newChunk(c.position, extents))
		}
	}
	return &Cells{table: &part, version: version}
}

// background is the goroutines that [DB.Go] started.
type background struct {
	mu      sync.Mutex
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

// Go runs work in the background. [DB.Close] ends its context and waits for it.
func (db *DB) Go(work func(context.Context)) {
	b := &db.background
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx == nil {
		b.ctx, b.cancel = context.WithCancel(context.Background())
	}
	if !db.space.closed.Load() {
		b.workers.Go(func() { work(b.ctx) })
	}
}

func (b *background) stop() {
	b.mu.Lock()
	if b.cancel != nil {
		b.cancel()
	}
	b.mu.Unlock()
	b.workers.Wait()
}
