package store

import (
	"cmp"
	"context"
	"slices"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// Txn is a transaction: the changes that one commit will make. It is for one goroutine at a time,
// and must end with [Txn.Commit] or [Txn.Rollback]. For a transaction of several statements, see [Branch].
type Txn struct {
	writeScope
	db       *DB
	locked   []string
	snapshot *Snapshot

	tables         map[string]*Table // drafts; nil for a name that is given up
	records        map[string][]byte // nil for one that is deleted
	segmentWriters []*segmentWriter
	writers        map[*Table]*Writer // those not yet finished
	err            error              // a failure that left a draft half changed
	lastWriter     *Writer            // the latest that was finished
	adopted        changeList         // the entries of the segments that a [Branch] has written
	ifUndone       func()             // called by a branch that does not keep the changes
	// keepsCells marks a transaction that only moves cells between blocks, which is no concern of the hook.
	keepsCells bool

	// releaseTurns is set while the transaction holds turns.
	releaseTurns     func()
	afterCommit      []func()
	atEnd            []func()
	ended, sequenced bool
}

// Begin takes the writer locks of the named arrays, which need not exist, and starts a transaction
// that may change them. Any other name may be locked too, to guard a record. The transaction runs
// under ctx, and does not commit once that has ended.
func (db *DB) Begin(ctx context.Context, names []string) (*Txn, error) {
	unlock, err := db.writers.acquire(ctx, names)
	if err != nil {
		return nil, err
	}
	return db.begin(ctx, names, unlock, db.Snapshot)
}

// begin starts a transaction on the snapshot that pin gives. It sees to it that unlock is called.
func (db *DB) begin(ctx context.Context, names []string, unlock func(), pin func() *Snapshot) (*Txn, error) {
	if err := db.Enter(); err != nil {
		unlock()
		return nil, err
	}
	txn := &Txn{
		writeScope: db.space.newWriteScope(ctx), db: db, locked: names, snapshot: pin(),
		tables: map[string]*Table{}, records: map[string][]byte{}, writers: map[*Table]*Writer{},
	}
	txn.atEnd = []func(){unlock, db.Leave, txn.snapshot.Release, txn.memory.GiveAll}
	if err := db.writable(); err != nil {
		txn.end(false)
		return nil, err
	}
	return txn, nil
}

// Update runs change in a transaction that it begins as [DB.Begin] does. It commits all that
// change did, or nothing if change fails or panics.
func (db *DB) Update(ctx context.Context, names []string, change func(*Txn) error) error {
	txn, err := db.Begin(ctx, names)
	if err != nil {
		return err
	}
	defer txn.Rollback() //nolint:errcheck // it has work to do only after a panic
	if err := change(txn); err != nil {
		return cmp.Or(txn.Rollback(), err)
	}
	return txn.Commit()
}

// Commit calls the hook of [DB.OnCommit], and returns once the transaction's changes are durable and
// visible. If it fails, it rolls the transaction back.
func (txn *Txn) Commit() error {
	if txn.ended {
		return sqlerr.New(sqlerr.Internal, "a transaction is committed after its end")
	}
	defer txn.Rollback() //nolint:errcheck // it has work to do only after a panic
	t, err := txn.sequence()
	if err != nil {
		return cmp.Or(txn.Rollback(), err)
	}
	if t == nil {
		txn.end(false)
		return nil
	}
	txn.passTurns()
	err = txn.db.await(t)
	txn.end(t.commit != nil)
	return err
}

// sequence finishes the transaction's work and queues its commit. It returns no ticket if there is
// nothing to wait for.
func (txn *Txn) sequence() (*ticket, error) {
	if hook := txn.db.hook.Load(); hook != nil && !txn.keepsCells {
		if err := (*hook)(txn); err != nil {
			return nil, err
		}
	}
	if err := txn.FinishWrites(); err != nil {
		return nil, err
	}
	changes := txn.changes()
	if len(changes) > 0 {
		if err := txn.interrupted(); err != nil {
			return nil, err
		}
	} else if !txn.holdsTurns() && len(txn.afterCommit) == 0 {
		return nil, nil
	}
	return txn.db.sequence(changes, txn.afterCommit)
}

// Rollback ends the transaction and drops its changes. After the end it does nothing. It fails only
// if the transaction read, under [Txn.TakeTurns], a commit that then failed. Whatever the caller
// concluded from the transaction, even an error, is then void.
func (txn *Txn) Rollback() error {
	if txn.ended {
		return nil
	}
	defer txn.end(false)
	if !txn.holdsTurns() {
		return nil
	}
	txn.passTurns()
	return txn.db.commitChanges()
}

// end gives back all that the transaction holds, in the reverse of the order that it took them.
func (txn *Txn) end(sequenced bool) {
	txn.ended, txn.sequenced = true, sequenced
	for _, w := range txn.segmentWriters {
		if sequenced {
			txn.db.releasePacks(w.written) // the catalogue has references of its own
		} else {
			txn.db.janitor.discard(w.abandon())
		}
	}
	for _, f := range slices.Backward(txn.atEnd) {
		f()
	}
}

// advanceTo gives the transaction a later snapshot. The earlier one stays readable until the end.
func (txn *Txn) advanceTo(snapshot *Snapshot) {
	txn.snapshot = snapshot
	txn.atEnd = append(txn.atEnd, snapshot.Release)
}

func (txn *Txn) newSegmentWriter(t *Table) *segmentWriter {
	w := &segmentWriter{writeScope: txn.writeScope, table: t}
	txn.segmentWriters = append(txn.segmentWriters, w)
	return w
}

// Snapshot returns the database as it was once the locks were held, without the
// transaction's own changes. The transaction releases it.
func (txn *Txn) Snapshot() *Snapshot { return txn.snapshot }

// Table returns an array as the transaction has it so far, for its ID and its schema.
func (txn *Txn) Table(name string) (*Table, bool) {
	t := txn.lookUp(name)
	return t, t != nil
}

func (txn *Txn) lookUp(name string) *Table {
	if t, ok := txn.tables[name]; ok {
		return t
	}
	return txn.snapshot.state.tables[name]
}

// prepare readies a name for a change, which comes after any write to it so far.
func (txn *Txn) prepare(name string) error {
	if held := slices.Contains(txn.locked, name) || txn.holdsTurns() && isHidden(name); !held {
		return sqlerr.New(sqlerr.Internal, "array %s is changed without its lock", name)
	}
	return txn.finishWriter(txn.lookUp(name))
}

// finishWriter finishes a draft's writer, if it has one.
func (txn *Txn) finishWriter(t *Table) error {
	if w := txn.writers[t]; w != nil && txn.err == nil {
		delete(txn.writers, t)
		txn.lastWriter, txn.err = w, w.finish()
	}
	return txn.err
}

// draft returns the transaction's own copy of an array.
func (txn *Txn) draft(name string) (*Table, error) {
	if err := txn.prepare(name); err != nil {
		return nil, err
	}
	t := txn.lookUp(name)
	if t == nil {
		return nil, errNoArray(name)
	}
	if txn.tables[name] == nil {
		txn.tables[name] = t.draft()
	}
	return txn.tables[name], nil
}

func (txn *Txn) checkUnused(name string) error {
	if err := txn.prepare(name); err != nil {
		return err
	}
	if txn.lookUp(name) != nil {
		return sqlerr.New(sqlerr.ArrayExists, "array %s already exists", name)
	}
	return nil
}

// Create makes an array with no version.
func (txn *Txn) Create(name string, schema array.Schema, temp bool) error {
	if err := txn.checkUnused(name); err != nil {
		return err
	}
	if len(schema.Dims) == 0 {
		return sqlerr.New(sqlerr.BadArgument, "array %s needs a dimension", name)
	}
	for _, dim := range schema.Dims {
		if dim.Low < -array.MaxCoordinate || dim.High > array.MaxCoordinate || dim.Chunk < 0 {
			return sqlerr.New(sqlerr.BadArgument, "array %s cannot have the dimension %s", name, dim)
		}
	}
	schema.Dims, schema.Attrs = slices.Clone(schema.Dims), slices.Clone(schema.Attrs)
	txn.tables[name] = &Table{Name: name, ID: int64(txn.db.lastTable.Add(1)), Schema: schema, Temp: temp, space: txn.space, instances: txn.db.instances}
	return nil
}

// Remove drops an array and all its versions.
func (txn *Txn) Remove(name string) error {
	if _, err := txn.draft(name); err != nil {
		return err
	}
	txn.tables[name] = nil
	return nil
}

// Rename gives an array a name that is not in use. Both names must be locked.
func (txn *Txn) Rename(from, to string) error {
	t, err := txn.draft(from)
	if err != nil {
		return err
	}
	if err := txn.checkUnused(to); err != nil {
		return err
	}
	t.Name = to
	txn.tables[from], txn.tables[to] = nil, t
	return nil
}

// RemoveVersions drops an array's versions before the given one, which must exist.
func (txn *Txn) RemoveVersions(name string, below int64) error {
	t, err := txn.draft(name)
	if err != nil {
		return err
	}
	i, err := t.versionIndex(below)
	if err == nil {
		t.keepVersionsFrom(i)
	}
	return err
}

// SetRecord stores a small value under a key. All records are kept in memory.
func (txn *Txn) SetRecord(key string, value []byte) {
	txn.records[key] = append([]byte{}, value...)
}

// DeleteRecord drops a record, if it exists.
func (txn *Txn) DeleteRecord(key string) { txn.records[key] = nil }
