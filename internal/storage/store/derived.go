package store

import (
	"context"
	"maps"
	"slices"
	"strings"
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
