package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"arrayd/internal/chunk/codec"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/storage/storeerr"
	"arrayd/internal/wait"
)

// ErrHasPrimary matches the failure to open a database as the primary while another server is.
var ErrHasPrimary = errors.New("another server is the primary")

// readPosition returns how far the directory has a log. That is the zero Position if it has none, and one with
// only a Database while a checkpoint is being restored.
func readPosition(notes Notes) (commitlog.Position, error) {
	found, err := notes.ReadNotes(PositionNote)
	if err != nil {
		return commitlog.Position{}, storeerr.IO("read", "the position in the log", err)
	}
	if note, exists := found[""]; exists {
		return decodePosition(note)
	}
	return commitlog.Position{}, nil
}

func decodePosition(note []byte) (commitlog.Position, error) {
	in := codec.NewInput(note)
	at := commitlog.ReadPosition(in)
	if err := in.Finish(); err != nil {
		return at, storeerr.Damaged("the position in the log", err)
	}
	return at, nil
}

func isRestored(at commitlog.Position) bool { return at.Time != 0 }

func (r *Replica) savePosition(at commitlog.Position) error {
	r.followed.Store(&at)
	return r.db.SetNote(PositionNote, "", at.Append(nil))
}

// findLog makes the directory a replica if its bucket has a log or is to have one. A bucket has a log once it has the
// first object, which is a takeover and so is never deleted.
func (r *Remote) findLog(ctx context.Context, options LogOptions) error {
	at, err := readPosition(r.db)
	if err != nil {
		return err
	}
	first, err := commitlog.Read(ctx, r.bucket, 1)
	switch {
	case err != nil:
		return err
	case first != nil:
	case at.Number > 0 || at.Database != "" && !isRestored(at):
		return errLacks(r.bucket, commitlog.Key(1)).WithHint("Check the URL and the mount.")
	case options.Role != AsPrimary:
		return sqlerr.New(sqlerr.NoSuchFile, "the bucket %s has no log of commits", r.bucket).
			WithHint("Check the URL. A database has a log once it has been served with --durable bucket.")
	case !options.Durable && at.Database == "":
		return nil
	}
	r.replica = &Replica{Remote: r, options: options, token: rand.Text(), isStarting: first == nil, promoted: make(chan struct{})}
	r.replica.life, r.replica.end = context.WithCancelCause(context.Background())
	r.replica.registration.changed = make(chan struct{}, 1)
	r.replica.followed.Store(&at)
	r.replica.caughtUp.Store(new(time.Now()))
	if first == nil {
		return nil
	}
	r.custody = r.replica
	return r.replica.join(ctx, first.Database)
}

// join readies the directory to follow the log of a database, from where it is or else from a checkpoint.
func (r *Replica) join(ctx context.Context, database string) error {
	if r.Position().Database != database {
		if err := r.enrol(database); err != nil {
			return err
		}
	}
	if record := r.owner.record; record.url != r.bucket.URL() || !record.isClaimed() {
		if err := r.owner.saveTokens(cmp.Or(record.previous, rand.Text()), cmp.Or(record.current, rand.Text())); err != nil {
			return err
		}
	}
	// The floor is read after registering, and the primary reads the followers after raising it. So one sees the other.
	if err := r.register(ctx); err != nil {
		return err
	}
	floor, err := commitlog.Floor(ctx, r.bucket)
	if err != nil {
		return err
	}
	start, err := r.chooseCheckpoint(ctx, floor)
	if err != nil {
		return err
	}
	// Fetching this many objects takes about as long as fetching a large checkpoint.
	const mostToReplay = 4096
	if at := r.Position(); isRestored(at) && at.Number >= floor && at.Number+mostToReplay >= start.Number {
		return r.checkInLog(ctx, at, floor)
	}
	return r.restore(ctx, start)
}

// enrol gives an empty directory to a database.
func (r *Replica) enrol(database string) error {
	switch isEmpty, err := r.db.IsEmpty(); {
	case err != nil:
		return err
	case !isEmpty || !r.options.isWanted():
		return errAnothers(r.bucket).WithHint("It has another database's log. To serve that database, give an empty directory and --standby or --follow.")
	}
	if err := r.db.RaiseFormat(); err != nil {
		return err
	}
	return r.savePosition(commitlog.Position{Database: database})
}

// checkInLog refuses a directory that has commits which the bucket lacks, as it would after an incomplete copy of the bucket.
func (r *Replica) checkInLog(ctx context.Context, at commitlog.Position, floor uint64) error {
	if at.Number == floor {
		return nil
	}
	o, err := commitlog.Read(ctx, r.bucket, at.Number)
	if err != nil || o != nil && o.Position == at {
		return err
	}
	return sqlerr.New(sqlerr.IO, "the directory has commits that %s lacks: %s is missing there, or is another", r.bucket, commitlog.Key(at.Number)).
		WithHint("Check the URL, and that every object was copied. To go on from what the bucket has, give an empty directory.")
}

// chooseCheckpoint returns the latest checkpoint that the log can be followed from.
func (r *Replica) chooseCheckpoint(ctx context.Context, floor uint64) (checkpoint, error) {
	all, _, err := listHistory(ctx, r.bucket)
	if err != nil {
		return checkpoint{}, err
	}
	all = slices.DeleteFunc(all, func(c checkpoint) bool { return c.Number < floor })
	if len(all) == 0 {
		return checkpoint{}, storeerr.Damaged(r.bucket.String(), errors.New("it has a log but no checkpoint"))
	}
	for _, c := range slices.Backward(all) {
		if until := r.options.Until; until.IsZero() || !c.time.After(until) {
			return c, nil
		}
	}
	return checkpoint{}, sqlerr.New(sqlerr.BadArgument, "the history in %s goes back only to %s", r.bucket, all[0].time.UTC().Format(time.RFC3339Nano)).
		WithHint("arrayd serve --retain says how much of it is kept.")
}

// restore replaces the directory's entries with a checkpoint's. The position goes first and comes last, so after
// a crash the next start begins again.
func (r *Replica) restore(ctx context.Context, from checkpoint) error {
	database := r.Position().Database
	if err := r.savePosition(commitlog.Position{Database: database}); err != nil {
		return err
	}
	var at commitlog.Position
	err := r.db.ReplaceEntries(func(add func(key, value []byte) error) error {
		_, err := readCheckpoint(ctx, r.bucket, from.Key, func(key, value []byte) (err error) {
			if key[0] != PositionNote {
				return add(key, value)
			}
			at, err = decodePosition(value)
			return err
		})
		return err
	})
	if err != nil {
		return err
	}
	if at.Database != database || at.Number != from.Number {
		return storeerr.Damaged(r.bucket.String()+"/"+from.Key, errors.New("it is not of this log"))
	}
	return r.savePosition(at)
}

// attach catches up with the log, and takes over if the role is the primary's.
func (r *Replica) attach(ctx context.Context) error {
	if r.options.Role != AsFollower {
		if err := commitlog.Prove(ctx, r.bucket); err != nil {
			return err
		}
	}
	if r.isStarting {
		if err := r.startLog(ctx); err != nil {
			return err
		}
	}
	r.heard = time.Now()
	if err := r.catchUp(ctx); err != nil || r.options.Role != AsPrimary {
		return err
	}
	found := r.Position()
	if !r.mayTakeOver() {
		r.log.Info("waiting for the last primary's lease to run out", "lease", found.Lease)
	}
	for {
		if err := r.takeOverIfDue(ctx); err != nil || r.Writer() != nil {
			return err
		}
		if r.Position() != found {
			return sqlerr.New(sqlerr.ObjectInUse, "%w of %s", ErrHasPrimary, r.bucket).WithHint("Connect to that server, or stop it first.")
		}
		wait.For(ctx, pollInterval)
		if err := r.catchUp(ctx); err != nil {
			return err
		}
	}
}

// startLog writes the checkpoint at which a log begins. Until then the directory has the bucket to itself.
func (r *Replica) startLog(ctx context.Context) error {
	if err := r.owner.claim(ctx); err != nil {
		return err
	}
	if err := r.db.Offload(ctx); err != nil {
		return fmt.Errorf("a log begins only once the blocks are in the bucket: %w", err)
	}
	if err := r.db.RaiseFormat(); err != nil {
		return err
	}
	if !isRestored(r.Position()) { // or else an earlier start was cut short
		err := r.savePosition(commitlog.Position{
			Database: rand.Text(), Time: time.Now().UnixNano(), Lease: DefaultLease, Retention: defaultRetention, LastSegment: r.db.LastSegment(),
		})
		if err != nil {
			return err
		}
	}
	if err := r.renewCheckpoint(ctx); err != nil {
		return err
	}
	r.custody = r
	return nil
}
