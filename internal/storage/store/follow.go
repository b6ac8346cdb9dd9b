package store

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/internal/storage/commitlog"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/storeerr"
)

// A follower passes the log's commits through the same phases as the primary did, from the second on. It drops its own
// garbage, and leaves all other background work until it is promoted.

// following is what a database keeps while it follows.
type following struct {
	mu          sync.Mutex
	isPromoted  bool
	whenPrimary []func()
	observers   []func(Followed)
	// past has the epochs before the current one that may not have ended, oldest first.
	past []pastEpoch
}

// pastEpoch is an epoch, with the number of the last object of the log that its catalogue has whole.
type pastEpoch struct {
	*epoch
	object uint64
}

// Followed is a commit that a follower has just published. Its snapshots are lent, and can be kept with [Snapshot.Share].
type Followed struct {
	Before, After *Snapshot
	// Records is the keys of the records that it set or deleted.
	Records []string
}

// IsFollower reports whether the database gets its commits from another server, and so refuses all transactions.
func (db *DB) IsFollower() bool { return db.replica != nil && db.replica.Writer() == nil }

// WhenPrimary calls f at once, or on a follower when it has taken over, just before it takes its first write.
func (db *DB) WhenPrimary(f func()) {
	own := &db.following
	own.mu.Lock()
	isDue := own.isPromoted || db.replica == nil
	if !isDue {
		own.whenPrimary = append(own.whenPrimary, f)
	}
	own.mu.Unlock()
	if isDue {
		f()
	}
}

// OnFollow has observe called for each commit that the database gets from another server from now on, as [Txn.AfterCommit] would be.
func (db *DB) OnFollow(observe func(Followed)) {
	db.following.mu.Lock()
	defer db.following.mu.Unlock()
	db.following.observers = append(slices.Clip(db.following.observers), observe)
}

// BetweenCommits lends f the latest commit, and publishes no other until f returns.
func (db *DB) BetweenCommits(f func(*Snapshot)) {
	db.whileSettled(func() {
		snapshot := db.Snapshot()
		defer snapshot.Release()
		f(snapshot)
	})
}

// replayer is the database as the follower of a log. It implements [remote.Replayer].
type replayer struct{ db *DB }

func (r replayer) RaiseFormat() error  { return r.db.raiseFormat() }
func (r replayer) LastSegment() uint64 { return r.db.space.lastSegment.Load() }

func (r replayer) IsEmpty() (bool, error) {
	header, err := notes(r).ReadNotes(headerPrefix)
	return len(header) == 0, err
}

func (r replayer) ReplaceEntries(read func(add func(key, value []byte) error) error) error {
	kv := pebbleOf(r.db)
	err := cmp.Or(
		kv.DeleteRange([]byte{headerPrefix}, []byte{remote.OwnershipNote}, pebble.NoSync),
		kv.DeleteRange([]byte{remote.OwnershipNote + 1}, []byte{remote.PositionNote}, pebble.NoSync))
	if err := r.db.wrote(err); err != nil {
		return err
	}
	return r.db.importEntries(read)
}

func (r replayer) Replay(objects []*commitlog.Object) (err error) {
	defer storeerr.ContainPanic(&err)
	db, last := r.db, objects[len(objects)-1].Position
	db.pipeline.syncing <- struct{}{}
	defer func() { <-db.pipeline.syncing }()
	var group []*ticket
	for _, o := range objects {
		tickets, err := db.sequenceObject(o)
		if err != nil {
			return storeerr.Damaged(db.Bucket().String()+"/"+commitlog.Key(o.Number), err)
		}
		group = append(group, tickets...)
	}
	raise(&db.space.lastSegment, last.LastSegment)
	if err := db.writeGroup(group, &last); err != nil {
		return err
	}
	for _, t := range group {
		db.publishFollowed(t)
	}
	return nil
}

// sequenceObject applies the commits of one of the log's objects to the head.
func (db *DB) sequenceObject(o *commitlog.Object) (tickets []*ticket, err error) {
	commits, err := decodeCommits(o.Commits)
	if err != nil {
		return nil, err
	}
	p := &db.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, changes := range commits {
		db.following.supersede(p.head.epoch, o.Number-1)
		t := &ticket{commit: &commit{number: p.head.number + 1, changes: changes}}
		if t.applied, err = db.apply(t.commit.number, slices.Values(changes)); err != nil {
			return nil, fmt.Errorf("a commit does not fit the catalogue: %w", err)
		}
		tickets = append(tickets, t)
	}
	return tickets, nil
}

func (db *DB) publishFollowed(t *ticket) {
	commit := Followed{Before: db.Snapshot()}
	defer commit.Before.Release()
	db.makeCurrent(t.applied)
	commit.After = t.applied.catalogue.pin()
	defer commit.After.Release()
	for _, c := range t.commit.changes {
		if c.key[0] == recordPrefix {
			commit.Records = append(commit.Records, string(c.key[1:]))
		}
	}
	db.following.mu.Lock()
	observers := db.following.observers
	db.following.mu.Unlock()
	for _, observe := range observers {
		observe(commit)
	}
}

// supersede notes that an epoch is about to have a successor.
func (f *following) supersede(e *epoch, object uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forgetEnded()
	f.past = append(f.past, pastEpoch{e, object})
}

// forgetEnded relies on epochs ending in order.
func (f *following) forgetEnded() {
	for len(f.past) > 0 && f.past[0].refs.Load() == 0 {
		f.past[0], f.past = pastEpoch{}, f.past[1:]
	}
}

func (r replayer) OldestRead(latest uint64) uint64 {
	f := &r.db.following
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forgetEnded()
	if len(f.past) > 0 {
		return min(f.past[0].object, latest)
	}
	return latest
}

func (r replayer) Promoted() {
	f := &r.db.following
	f.mu.Lock()
	waiting := f.whenPrimary
	f.isPromoted, f.whenPrimary, f.past = true, nil, nil
	f.mu.Unlock()
	for _, call := range waiting {
		call()
	}
	// The last primary may have left small blocks that it was about to merge.
	r.db.janitor.noteChanged(r.db.current.Load().unpinned().allTables())
}
