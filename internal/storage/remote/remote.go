// Package remote keeps a database's bucket in order. It knows objects, and nothing of arrays.
//
// A bucket holds four kinds of object, and this package has a file for the rules of each.
//
//	owner             the ownership token, which ties the bucket to one data directory (owner.go)
//	catalogue/NUMBER  a checkpoint of the catalogue, from which a lost directory is rebuilt (checkpoint.go)
//	queries/ID/...    the scratch objects of a query that runs as tasks (query.go)
//	packs/NAME        a segment, which only the garbage collector deletes (collect.go)
//
// The upkeep (upkeep.go) goes round these at an interval. Its invariants are these.
//
//   - Nothing is deleted, and no pack is acknowledged, until the bucket has shown this directory's token.
//   - The checkpoint names only packs that exist. So no garbage is deleted until this process has
//     written a checkpoint and deleted the older ones, and the packs of that checkpoint are spared.
//   - The directory has the latest commits, and the checkpoint may be an interval behind.
//
// # With a log
//
// A bucket may also have the database's log, which package commitlog explains. It then belongs to no directory. Each is
// a [Replica] of it, which joins the log (join.go), follows it (follow.go) and may become its primary (lead.go). The log
// takes the place of owner and catalogue/, and the primary's upkeep looks after three more kinds of object.
//
//	checkpoints/NUMBER-TIME  the catalogue as of an object of the log (history.go)
//	garbage/NUMBER-NAME      a list of packs that nothing needs from that object on (history.go)
//	followers/NAME           how far back a follower still reads (followers.go)
//
// The invariant is that the database can be read as of any object from the log's floor on. The floor is at a
// checkpoint, and rises no further than the retention and the followers allow.
package remote

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/pack"
	"arrayd/internal/storage/storeerr"
)

// The keys of the objects, or what those start with.
const (
	OwnerKey          = "owner"
	CheckpointsPrefix = "catalogue/"
	queriesPrefix     = "queries/"
)

// The first bytes of the keys of [Notes].
const (
	OwnershipNote = 'g'
	QueryNote     = 'h' // the query's id follows
	// PositionNote is how far the directory has the log. It is written in one batch with the commits up to there.
	PositionNote = 'j'
)

// Notes is where a data directory records its dealings with its bucket. A note is no part of any commit.
type Notes interface {
	// ReadNotes returns the notes whose keys start with a byte, by the rest of their keys.
	ReadNotes(kind byte) (map[string][]byte, error)
	// SetNote returns once the note is durable.
	SetNote(kind byte, key string, value []byte) error
	// DeleteNote may be undone by a crash.
	DeleteNote(kind byte, key string) error
}

// Database is what the upkeep needs of the database that owns the bucket.
type Database interface {
	Notes
	// Enter keeps the database open until Leave.
	Enter() error
	Leave()
	// Writable returns an error if the database takes no writes.
	Writable() error
	// Packs returns the packs that the database needs.
	Packs() *pack.References
	// Offload moves to the bucket the segments that belong there.
	Offload(ctx context.Context) error
	// LastCommit returns a number that changes with every commit.
	LastCommit() uint64
	// Catalogue returns the entries as of the latest commit, or nil while they name a large segment that
	// is not in the bucket.
	Catalogue() (*Catalogue, error)
	Replayer
}

// Options configures a [Remote].
type Options struct {
	// URL names the bucket. By default it is the one that the database had, if any.
	URL   string
	Cache bucket.Options
	// Interval is the time between rounds of upkeep, and how old garbage must be to be deleted.
	Interval time.Duration
	Logger   *slog.Logger
	Log      LogOptions
}

const defaultInterval = time.Minute

// Remote is a database's bucket, with what is known of the objects there. Its methods may be called concurrently.
type Remote struct {
	bucket   *bucket.Bucket
	db       Database
	log      *slog.Logger
	interval time.Duration

	owner   *ownership
	custody custody
	replica *Replica // nil without a log

	running  sync.Map    // the ids of the queries that have not ended
	sweepDue atomic.Bool // whether the bucket may hold garbage
	// upkeep is held to write a checkpoint or to collect garbage.
	upkeep *semaphore.Weighted
}

// custody is a directory's right to change its bucket, with the upkeep that depends on how it is held.
// It is a [soleCustody] or, if the bucket has a log, a [Replica].
type custody interface {
	// err returns an error if the directory is known not to have the right.
	err() error
	// confirm asks the bucket whether it still has.
	confirm(ctx context.Context) error
	// release gives the bucket up at a clean stop.
	release()

	// The caller of these holds [Remote.upkeep].
	renewCheckpoint(ctx context.Context) error
	verifyCheckpoint(ctx context.Context) error
	collect(ctx context.Context, grace time.Duration) error
}

// Open opens a database's bucket, or returns nil if the options name none and the database never had one.
// It may replace the directory's entries with a checkpoint's, so the database loads them only afterwards,
// and then calls [Remote.Attach].
func Open(ctx context.Context, db Database, options Options) (*Remote, error) {
	record, err := readOwnership(db)
	switch {
	case err != nil:
		return nil, err
	case options.URL != "" || record.isClaimed():
	case options.Log.isWanted():
		return nil, sqlerr.New(sqlerr.BadArgument, "a log of commits needs a bucket, and the database has none").WithHint("Give --bucket URL.")
	default:
		return nil, nil
	}
	b, err := bucket.Open(ctx, cmp.Or(options.URL, record.url), options.Cache)
	if err != nil {
		return nil, err
	}
	r := &Remote{
		bucket: b, db: db, log: options.Logger, interval: cmp.Or(max(options.Interval, 0), defaultInterval),
		owner: newOwnership(b, db, record), upkeep: semaphore.NewWeighted(1),
	}
	r.custody = &soleCustody{Remote: r}
	r.sweepDue.Store(true)
	if err := r.findLog(ctx, options.Log); err != nil {
		r.Abandon()
		return nil, err
	}
	return r, nil
}

// Attach takes ownership of the bucket or, if that has a log, catches up with it and takes the role that the options ask for.
func (r *Remote) Attach(ctx context.Context) error {
	if r.replica != nil {
		return r.replica.attach(ctx)
	}
	err := r.owner.claim(ctx)
	// On a full disk no new token can be recorded, but reading a bucket that is the database's takes none.
	if storeerr.IsDiskFull(err) && r.db.Writable() != nil && r.owner.record.isClaimed() {
		return nil
	}
	return err
}

// Abandon closes the bucket of a database that could not be opened.
func (r *Remote) Abandon() {
	if r.replica != nil {
		r.replica.release()
	}
	_ = r.bucket.Close() // the first failure is the one to tell
}

// Bucket returns the bucket, which stays open until [Remote.Close].
func (r *Remote) Bucket() *bucket.Bucket { return r.bucket }

// Replica returns the directory's part in the bucket's log, or nil if there is no log.
func (r *Remote) Replica() *Replica { return r.replica }

// Err returns an error on a follower, and once the bucket has been seen to belong to another directory.
func (r *Remote) Err() error { return r.custody.err() }

// ConfirmOwner asks the bucket whether it is still this database's. A write must do so after its last
// pack is written and before it commits, since a new owner's collector would delete the packs.
func (r *Remote) ConfirmOwner(ctx context.Context) error { return r.custody.confirm(ctx) }

// WritePack durably writes a pack that the caller holds a reference to, and confirms the ownership.
// With a log the commit itself does that.
func (r *Remote) WritePack(ctx context.Context, contents pack.Contents) error {
	if err := contents.Write(ctx, r.bucket); err != nil || r.replica != nil {
		return err
	}
	return r.ConfirmOwner(ctx)
}

// Close gives up the bucket and closes it.
func (r *Remote) Close() error {
	r.custody.release()
	return r.bucket.Close()
}
