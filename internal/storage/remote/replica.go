package remote

import (
	"context"
	"sync/atomic"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/commitlog"
)

// Role is the part that a directory is opened to play in a log.
type Role int

const (
	// AsPrimary takes over before the database opens, or fails with [ErrHasPrimary] if another server holds the lease.
	AsPrimary Role = iota
	// AsStandby follows until the lease runs out or [Replica.Promote] is called.
	AsStandby
	// AsFollower only follows.
	AsFollower
)

// The lease and the retention of a new log.
const (
	DefaultLease     = 5 * time.Second
	defaultRetention = 24 * time.Hour
)

// LogOptions says how a directory takes part in its bucket's log. A database that has a log keeps it, whatever they say.
type LogOptions struct {
	// Durable starts a log if the bucket has none.
	Durable bool
	Role    Role
	// Lease and Retention, unless they are zero, replace those of the log when this directory takes over.
	Lease, Retention time.Duration
	// Until, if set, makes a follower stop at the last commit up to that time.
	Until time.Time
}

func (o LogOptions) isWanted() bool { return o.Durable || o.Role != AsPrimary }

// Replayer is what a [Replica] needs of its database.
type Replayer interface {
	// IsEmpty reports whether the directory has never had a commit.
	IsEmpty() (bool, error)
	// ReplaceEntries drops all of the directory's entries, and stores those that read lends to add. It is called before
	// the database is loaded. The entries are durable once a note is.
	ReplaceEntries(read func(add func(key, value []byte) error) error) error
	// RaiseFormat keeps an earlier arrayd, which would commit without the log, from opening the directory.
	RaiseFormat() error
	// LastSegment returns the highest id of a segment so far.
	LastSegment() uint64
	// Replay stores and publishes the commits of some objects of the log, and notes the position of the last.
	Replay(objects []*commitlog.Object) error
	// OldestRead returns the number of the earliest object as of which a snapshot is held, or else the number that it is given.
	OldestRead(latest uint64) uint64
	// Promoted is called once, just before the database takes its first write.
	Promoted()
}

// Replica is a directory's part in a log. It starts as a follower, and may become the primary once. It never goes back:
// a primary that is deposed has built on commits that the log lacks, so it ends, and its database is opened again.
// Its methods may be called concurrently.
type Replica struct {
	*Remote
	options LogOptions
	// token stands for this process as the holder of a term.
	token string
	// isStarting is set if the bucket has no log yet.
	isStarting bool

	// life ends with the reason why the replica can neither follow nor lead any longer.
	life context.Context
	end  context.CancelCauseFunc

	// followed is the position of the last object that was replayed.
	followed atomic.Pointer[commitlog.Position]
	// caughtUp is the latest moment at which the directory is known to have had the whole log.
	caughtUp atomic.Pointer[time.Time]
	// heard is when the log was last seen to grow. Only the goroutine that follows uses it.
	heard        time.Time
	registration registration

	promotions atomic.Int32 // the calls of [Replica.Promote] that are waiting
	writer     atomic.Pointer[commitlog.Writer]
	promoted   chan struct{} // closed once writer is set

	followers followerList
	history   history // guarded by [Remote.upkeep]
}

// Run follows the log, or keeps the lease, until ctx or the replica ends.
func (r *Replica) Run(ctx context.Context) {
	if r.Writer() == nil {
		r.follow(ctx)
	}
	if w := r.Writer(); w != nil {
		r.lead(ctx, w)
	}
}

// Writer returns the primary's end of the log, or nil on a follower.
func (r *Replica) Writer() *commitlog.Writer { return r.writer.Load() }

// Life returns a context that ends when the database must be opened again in order to go on, and whose cause says why.
func (r *Replica) Life() context.Context { return r.life }

// Position returns how far the directory has the log.
func (r *Replica) Position() commitlog.Position {
	if w := r.Writer(); w != nil {
		return w.Position()
	}
	return *r.followed.Load()
}

// Lag returns how long ago a follower last had the whole log. No commit that it lacks is older. On the primary it is 0.
func (r *Replica) Lag() time.Duration {
	if r.Writer() != nil {
		return 0
	}
	return time.Since(*r.caughtUp.Load())
}

func (r *Replica) err() error {
	if w := r.Writer(); w != nil {
		return w.Err()
	}
	return ErrFollower()
}

// ErrFollower returns the error with which a follower refuses a change.
func ErrFollower() error {
	return sqlerr.New(sqlerr.ReadOnly, "nothing can be changed on a follower").
		WithHint("Connect to the primary. Given several hosts and target_session_attrs=primary, a client finds it.")
}

func (r *Replica) confirm(ctx context.Context) error {
	if w := r.Writer(); w != nil {
		return w.Confirm(ctx, w.Mark())
	}
	return ErrFollower()
}

// release spares a standby the wait for the lease. The log has every commit, so no checkpoint is needed.
func (r *Replica) release() {
	w := r.Writer()
	if w != nil && w.Err() == nil {
		if err := w.Resign(""); err != nil {
			r.log.Error("cannot resign, so a standby will wait for the lease", "error", err)
		}
	}
	r.deregister()
}
