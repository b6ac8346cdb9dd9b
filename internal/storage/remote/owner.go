package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"arrayd/internal/chunk/codec"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/pack"
	"arrayd/internal/storage/storeerr"
)

// soleCustody is the [custody] of a bucket without a log, which belongs to one directory and has one checkpoint.
type soleCustody struct {
	*Remote

	// The fields below are guarded by [Remote.upkeep].
	kept *keptCheckpoint // nil unless the bucket is known to have just this one
	// lastNumber is never used again, since a checkpoint that seemed to fail may yet arrive.
	lastNumber uint64
}

func (r *soleCustody) err() error { return r.owner.err() }

func (r *soleCustody) confirm(ctx context.Context) error { return r.owner.confirm(ctx) }

// ownership shows that a bucket is a directory's: both have the same random token. The token changes
// at each start and each checkpoint, so of two copies of a directory only one keeps the bucket.
// That takes no conditional write, which some stores ignore.
type ownership struct {
	bucket *bucket.Bucket
	notes  Notes

	// lock guards record: a reader takes one unit of it, and a writer all. It is held during requests,
	// so unlike a mutex it must let a cancelled statement stop waiting.
	lock   *semaphore.Weighted
	record ownershipRecord
	// lost is set for good once the bucket has shown another directory's token.
	lost atomic.Bool
}

// writeLock is all the units of [ownership.lock].
const writeLock = math.MaxInt32

func newOwnership(b *bucket.Bucket, notes Notes, record ownershipRecord) *ownership {
	return &ownership{bucket: b, notes: notes, lock: semaphore.NewWeighted(writeLock), record: record}
}

// ownershipRecord is the directory's copy of the token.
type ownershipRecord struct {
	url string
	// The two tokens differ while the bucket's is being replaced, when it may be either.
	previous, current string
}

// isClaimed reports whether a claim has ever succeeded.
func (r ownershipRecord) isClaimed() bool { return r.previous != "" }

func readOwnership(notes Notes) (ownershipRecord, error) {
	const thing = "the name of the bucket"
	found, err := notes.ReadNotes(OwnershipNote)
	if err != nil {
		return ownershipRecord{}, storeerr.IO("read", thing, err)
	}
	note, exists := found[""]
	if !exists {
		return ownershipRecord{}, nil
	}
	in := codec.NewInput(note)
	record := ownershipRecord{url: string(in.Sized()), previous: string(in.Sized()), current: string(in.Sized())}
	if err := in.Finish(); err != nil {
		return ownershipRecord{}, storeerr.Damaged(thing, err)
	}
	return record, nil
}

func (o *ownership) saveTokens(previous, current string) error {
	o.record = ownershipRecord{url: o.bucket.URL(), previous: previous, current: current}
	note := codec.AppendSized(codec.AppendSized(codec.AppendSized(nil, o.record.url), previous), current)
	return o.notes.SetNote(OwnershipNote, "", note)
}

// readToken returns the token in the bucket, or "" if there is none.
func (o *ownership) readToken(ctx context.Context) (string, error) {
	content, err := o.bucket.Get(ctx, OwnerKey)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

// checkToken returns the token in the bucket, if it is this directory's.
func (o *ownership) checkToken(ctx context.Context) (string, error) {
	token, err := o.readToken(ctx)
	switch {
	case err != nil || token == o.record.previous || token == o.record.current:
		return token, err
	case token == "":
		return "", errLacks(o.bucket, OwnerKey).
			WithHint(fmt.Sprintf("Check the URL and the mount. If only that object was lost, write it again with the line %s.", o.record.current))
	}
	o.lost.Store(true)
	return "", o.err()
}

func (o *ownership) err() error {
	if !o.lost.Load() {
		return nil
	}
	return errAnothers(o.bucket)
}

// errLacks is the error for a bucket without the object that would show it to be the database's.
func errLacks(b *bucket.Bucket, key string) *sqlerr.Error {
	return sqlerr.New(sqlerr.IO, "%s does not hold this database: it has no object named %s", b, key)
}

func errAnothers(b *bucket.Bucket) *sqlerr.Error {
	return sqlerr.New(sqlerr.IO, "the bucket %s belongs to another data directory", b).
		WithHint("Give each database a prefix of its own. A directory that was rebuilt from the bucket, or a copy of this one, may have taken it over.")
}

// confirm returns an error unless the bucket is still this directory's.
func (o *ownership) confirm(ctx context.Context) error {
	if o.lock.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer o.lock.Release(1)
	_, err := o.checkToken(ctx)
	return err
}

// claim gives a new token to a bucket that is this directory's or unused.
func (o *ownership) claim(ctx context.Context) error {
	if o.lock.Acquire(ctx, writeLock) != nil {
		return context.Cause(ctx)
	}
	defer o.lock.Release(writeLock)
	token, err := o.checkToken(ctx)
	if err == nil && token == "" {
		err = checkUnused(ctx, o.bucket)
	}
	if err != nil {
		return err
	}
	// A write that seemed to fail may yet arrive, so its token is kept until a write succeeds.
	next := o.record.current
	if token == next {
		next = rand.Text()
	}
	return o.replaceToken(ctx, token, next)
}

// replaceToken changes the token in the bucket. The directory records both tokens first, so after
// a crash it knows whichever is there.
func (o *ownership) replaceToken(ctx context.Context, token, next string) error {
	if err := o.saveTokens(token, next); err != nil {
		return err
	}
	if err := o.bucket.PutDurably(ctx, OwnerKey, fmt.Appendln(nil, next)); err != nil {
		return err
	}
	return o.saveTokens(next, next)
}

// checkUnused refuses a bucket with objects that the collector would take for garbage.
func checkUnused(ctx context.Context, b *bucket.Bucket) error {
	for _, prefix := range []string{CheckpointsPrefix, pack.Prefix, queriesPrefix} {
		err := b.List(ctx, prefix, func(object bucket.Object) error {
			return sqlerr.New(sqlerr.BadArgument, "the bucket %s is in use: it has the object %q", b, object.Key).
				WithHint("Give each database a prefix of its own.")
		})
		if err != nil {
			return err
		}
	}
	return nil
}
