package store

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/storeerr"
)

// The commit pipeline
//
// Every change to the database is a [commit]: a number, and the catalogue entries that it sets
// and deletes. A commit passes through four phases:
//
//  1. Encode. A transaction compares its drafts with its snapshot (diff.go). Its large segments
//     are durable already, though no entry names them yet. Transactions do this in parallel.
//  2. Sequence. Under [pipeline.mu] the commit takes the next number, [DB.apply] makes the next
//     catalogue from it, that catalogue becomes the head, and the commit joins the queue.
//  3. Sync. One of the waiting writers takes the whole queue, and writes it as one synced Pebble
//     batch or, if the bucket has a log, as one object there (log.go). The commits that are
//     sequenced meanwhile form the next group.
//  4. Publish. That writer makes each commit's catalogue current, calls what the transaction gave
//     to [Txn.AfterCommit], and wakes the commit's own writer.
//
// So there are two catalogues of note. The current one is the latest that is durable, and is what
// readers get. The head is the latest that is sequenced, and may be several commits ahead.
//
//	   current                                            head
//	      |                                                 |
//	... - 7 ------- 8 ------- 9 ------- 10 ------ 11 ------ 12
//	published     one batch, being synced       queued for the next
//
// The invariants are these.
//
//   - Commits are sequenced, made durable and published in the order of their numbers. A crash
//     leaves all commits up to some number, and no part of any other.
//   - The catalogue in memory comes only from [DB.apply], which reads nothing but the commit and the
//     catalogue before it. [Open] applies the stored entries with the same function, so a running
//     database cannot differ from a restarted one, nor from a follower that is sent the commits.
//   - No reader sees a commit, and no writer is told that it succeeded, before it is durable.
//   - A transaction holds its arrays' locks until it is published. So those arrays are the same in
//     its snapshot as in the head, and its changes mean the same in both.
//   - Turns alone are released as soon as their holder is sequenced, and [Txn.TakeTurns]
//     gives the next holder the head. That is how the steps of a view, which must take turns, share a
//     sync. Since such a transaction has read what may yet be lost, it does not end, even by a
//     rollback or with nothing to write, until all that it read is durable.
//   - The first failure of a sync is final. It fails its group and every later commit, any of which
//     may have built on the group. The current catalogue stays readable, and the database takes no
//     more writes until it is opened again.
//
// It would be simpler to give each commit to Pebble at once and share only the sync. But then Pebble
// could make a commit durable at any moment, whereas a backup or a checkpoint needs a moment at which
// it holds exactly the published commits: see [DB.whileSettled]. The price is that the columns of an
// inline segment must be read from its commit until that is synced.
//
// Two kinds of write to Pebble are not commits, because they concern this directory and not the
// database, and a follower must not repeat them: dropping segments that no snapshot here can reach,
// and the notes of this directory's dealings with its bucket.

// commit is one atomic change of the database. It points at no state of the process that made it.
type commit struct {
	// number counts from 1 at each Open, since the stored format has no place for it. A log numbers whole groups.
	number uint64
	// changes is in the order of the keys, which puts each entry after the entries that it names.
	changes []change
}

// change sets or deletes one of the entries that docs/format.md describes.
type change struct {
	key   []byte
	value []byte // nil deletes the entry
	// volatile marks a version or a block of a temporary array, which is applied but not stored.
	volatile bool
}

func compareKeys(a, b change) int { return bytes.Compare(a.key, b.key) }

// valueOf returns the value that the commit gives a key, or nil.
func (c *commit) valueOf(key []byte) []byte {
	i, found := slices.BinarySearchFunc(c.changes, change{key: key}, compareKeys)
	if !found {
		return nil
	}
	return c.changes[i].value
}

// pipeline is the commits that are sequenced but not yet published.
type pipeline struct {
	mu    sync.Mutex
	head  *catalogue
	index segmentIndex // of the head
	queue []*ticket

	// syncing is the lock of the writer that syncs and publishes a group. It is a channel so that a
	// writer can wait at once for the lock and for another writer to publish its commit.
	syncing chan struct{}
	failure atomic.Pointer[error]
}

func (p *pipeline) init(head *catalogue) {
	p.head = head
	p.index = segmentIndex{segments: map[uint64]segmentUse{}, blocks: map[blockID]*storedBlock{}}
	p.syncing = make(chan struct{}, 1)
}

// ticket is a place in the queue.
type ticket struct {
	// commit is nil for a transaction that only waits until what it read is durable.
	commit      *commit
	applied     applied
	afterCommit []func()

	done chan struct{}
	err  error // set before done is closed
}

// sequence makes a commit of some changes, applies it to the head and queues it. Without changes
// it queues a ticket that is done once the present head is durable. The caller must await the ticket.
func (db *DB) sequence(changes []change, afterCommit []func()) (*ticket, error) {
	p := &db.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &ticket{afterCommit: afterCommit, done: make(chan struct{})}
	if len(changes) > 0 {
		err := db.writable()
		if err != nil {
			return nil, err
		}
		// The header is encoded under the lock, so that the last ID in it never goes down.
		header := change{key: []byte{headerPrefix}, value: db.encodeHeader()}
		t.commit = &commit{number: p.head.number + 1, changes: slices.Insert(changes, 0, header)}
		if t.applied, err = db.apply(t.commit.number, slices.Values(t.commit.changes)); err != nil {
			return nil, sqlerr.New(sqlerr.Internal, "a commit does not fit the catalogue: %w", err)
		}
		for _, s := range t.applied.segments {
			s.unsynced.Store(t.commit)
		}
	}
	p.queue = append(p.queue, t)
	return t, nil
}

// await returns once a ticket's commit is published or has failed. It syncs the queue itself
// unless another writer does so first.
func (db *DB) await(t *ticket) error {
	p := &db.pipeline
	select {
	case <-t.done:
	case p.syncing <- struct{}{}:
		defer func() { <-p.syncing }()
		if !t.isDone() {
			db.flush(p.takeQueue())
		}
	}
	return t.err
}

func (t *ticket) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (p *pipeline) takeQueue() []*ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	group := p.queue
	p.queue = nil
	return group
}

// commitChanges sequences some changes and awaits them.
func (db *DB) commitChanges(changes ...change) error {
	t, err := db.sequence(changes, nil)
	if err != nil {
		return err
	}
	return db.await(t)
}

// flush syncs and publishes a group, or fails all of it. The caller holds [pipeline.syncing].
func (db *DB) flush(group []*ticket) {
	err := db.syncGroup(group)
	for _, t := range group {
		t.err = err
		if err == nil {
			t.err = db.publish(t)
		}
		close(t.done)
	}
}

func (db *DB) syncGroup(group []*ticket) error {
	p := &db.pipeline
	if failure := p.failure.Load(); failure != nil {
		return *failure
	}
	if !slices.ContainsFunc(group, func(t *ticket) bool { return t.commit != nil }) {
		return nil
	}
	err := db.writable()
	if err == nil {
		err = db.makeDurable(group)
	}
	if err != nil {
		p.failure.Store(&err)
	}
	return err
}

// writeGroup writes a group's commits to Pebble, with their position if they are in a log. The log is then what makes
// them durable, so Pebble need not sync: after a crash it has an earlier position, and the rest is replayed.
func (db *DB) writeGroup(group []*ticket, logged *commitlog.Position) (err error) {
	defer storeerr.ContainPanic(&err)
	if err := db.raiseFormat(); err != nil {
		return err
	}
	batch := pebbleOf(db).NewBatch()
	defer batch.Close()
	for _, c := range netChanges(group) {
		switch {
		case c.volatile:
		case c.value == nil:
			err = cmp.Or(err, batch.Delete(c.key, nil))
		default:
			err = cmp.Or(err, batch.Set(c.key, c.value, nil))
		}
	}
	durability := pebble.Sync
	if logged != nil {
		durability, err = pebble.NoSync, cmp.Or(err, batch.Set([]byte{remote.PositionNote}, logged.Append(nil), nil))
	}
	if err == nil {
		err = batch.Commit(durability)
	}
	if db.guard.Err() != nil {
		err := localBackend{db}.writable()
		db.log.Error("a commit failed", "error", err)
		return sqlerr.New(sqlerr.Code(err), "%w", err).
			WithHint("Free some space or mend the disk, then restart arrayd. This statement will then be there whole or not at all.")
	}
	if err != nil {
		return storeerr.IO("write to", "the database", err)
	}
	return nil
}

// netChanges returns the last change that a group makes to each key. The steps of a view all change the same few.
func netChanges(group []*ticket) []change {
	if len(group) == 1 && group[0].commit != nil {
		return group[0].commit.changes
	}
	var changes []change
	for _, t := range slices.Backward(group) {
		if t.commit != nil {
			changes = append(changes, t.commit.changes...)
		}
	}
	slices.SortStableFunc(changes, compareKeys)
	return slices.CompactFunc(changes, func(a, b change) bool { return compareKeys(a, b) == 0 })
}

// publish makes a durable commit visible. A bug in one transaction's callback is that transaction's
// error, and must not leave the rest of the group waiting.
func (db *DB) publish(t *ticket) (err error) {
	defer storeerr.ContainPanic(&err)
	if t.commit != nil {
		db.makeCurrent(t.applied)
	}
	for _, f := range t.afterCommit {
		f()
	}
	return nil
}

func (db *DB) makeCurrent(a applied) {
	for _, s := range a.segments {
		s.unsynced.Store(nil)
	}
	db.current.Swap(a.catalogue).epoch.unpin()
	db.janitor.noteChanged(a.tables)
}

// whileSettled calls f at a moment when no commit is under way. Unless a sync has failed, the head
// is then the current catalogue, and Pebble holds exactly its commits. Writers wait for f.
func (db *DB) whileSettled(f func()) {
	p := &db.pipeline
	p.syncing <- struct{}{}
	defer func() { <-p.syncing }()
	p.mu.Lock()
	defer p.mu.Unlock()
	db.flush(p.queue)
	p.queue = nil
	f()
}

// headSnapshot pins the latest commit that is sequenced, which may not be durable.
func (db *DB) headSnapshot() *Snapshot {
	p := &db.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.head.pin()
}
