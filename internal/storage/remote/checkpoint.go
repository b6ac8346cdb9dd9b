package remote

import (
	"context"
	"errors"
	"io"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/commitlog"
)

// Catalogue is what a checkpoint is made of: a database's entries as of one commit.
type Catalogue struct {
	Commit uint64
	// Position is that of the commit in the log, if there is one.
	Position commitlog.Position
	// Packs has the key of each pack that the entries name.
	Packs map[string]bool
	// Entries must be closed.
	Entries Entries
}

// Entries is an iterator of Pebble's, which visits keys in order.
type Entries interface {
	First() bool
	Next() bool
	Key() []byte
	Value() []byte
	Error() error
	Close() error
}

// keptCheckpoint describes the checkpoint that the bucket has.
type keptCheckpoint struct {
	number uint64
	commit uint64
	packs  map[string]bool
}

func checkpointKey(number uint64) string { return bucket.NumberedKey(CheckpointsPrefix, number) }

// listCheckpoints returns the newest checkpoint's number, or 0, and the keys of all, finished or not.
func listCheckpoints(ctx context.Context, b *bucket.Bucket) (newest uint64, keys []string, err error) {
	objects, err := b.ListNumbered(ctx, CheckpointsPrefix)
	for _, object := range objects {
		// Only what arrayd could have named so is listed, since the old ones are deleted.
		if object.Suffix == "" {
			newest = object.Number
		} else if object.Suffix[0] != '.' {
			continue
		}
		keys = append(keys, object.Key)
	}
	return newest, keys, err
}

// renewCheckpoint replaces the checkpoint if there have been commits since it was taken. There is
// none until the database has moved to the bucket.
func (r *soleCustody) renewCheckpoint(ctx context.Context) error {
	if r.kept != nil && r.kept.commit == r.db.LastCommit() {
		return nil
	}
	catalogue, err := r.db.Catalogue()
	if catalogue == nil || err != nil {
		return err
	}
	defer catalogue.Entries.Close()
	taken := time.Now()
	if err := r.owner.claim(ctx); err != nil {
		return err
	}
	newest, older, err := listCheckpoints(ctx, r.bucket)
	if err != nil {
		return err
	}
	r.lastNumber = max(r.lastNumber, newest) + 1
	r.kept = nil
	err = r.bucket.WriteDurably(ctx, checkpointKey(r.lastNumber), func(w io.Writer) error { return writeCheckpoint(w, taken, catalogue.Entries) })
	if err != nil {
		return err
	}
	if err := r.ConfirmOwner(ctx); err != nil {
		return err
	}
	for _, key := range older {
		if err := r.bucket.Delete(ctx, key); err != nil {
			return err
		}
	}
	r.kept = &keptCheckpoint{number: r.lastNumber, commit: catalogue.Commit, packs: catalogue.Packs}
	return nil
}

func (r *soleCustody) verifyCheckpoint(ctx context.Context) error {
	newest, _, err := listCheckpoints(ctx, r.bucket)
	if r.kept != nil {
		newest = r.kept.number
	}
	if err == nil && newest > 0 {
		err = verifyCheckpoint(ctx, r.bucket, checkpointKey(newest))
	}
	if errors.Is(err, sqlerr.ErrCorrupt) {
		r.kept = nil
	}
	return err
}

// VerifyCheckpoint reads the newest checkpoint, and has the next upkeep replace a damaged one.
func (r *Remote) VerifyCheckpoint(ctx context.Context) error {
	return r.inUpkeep(ctx, func() error { return r.custody.verifyCheckpoint(ctx) })
}

func verifyCheckpoint(ctx context.Context, b *bucket.Bucket, key string) error {
	_, err := readCheckpoint(ctx, b, key, func(_, _ []byte) error { return nil })
	if errors.Is(err, sqlerr.ErrCorrupt) {
		return sqlerr.New(sqlerr.Corrupt, "%w; the next checkpoint will replace it", err)
	}
	return err
}
