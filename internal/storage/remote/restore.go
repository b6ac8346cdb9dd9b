package remote

import (
	"context"
	"crypto/rand"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
)

// Importer is an empty data directory that a checkpoint can be restored to.
type Importer interface {
	Notes
	// Import stores the entries that read lends to add, and fails unless they are a sound catalogue.
	Import(read func(add func(key, value []byte) error) error) error
}

// Restore copies a bucket's newest checkpoint to a directory, makes that directory the bucket's owner,
// and returns when the checkpoint was taken. It takes the bucket only once it has a sound catalogue, so
// that a restore that fails does no harm to a server that is still there.
func Restore(ctx context.Context, b *bucket.Bucket, into Importer) (taken time.Time, err error) {
	newest, _, err := listCheckpoints(ctx, b)
	if err != nil {
		return taken, err
	}
	if newest == 0 {
		return taken, sqlerr.New(sqlerr.NoSuchFile, "the bucket %s has no checkpoint", b).
			WithHint("Check the URL. A database writes its first checkpoint once it has moved to the bucket.")
	}
	owner := newOwnership(b, into, ownershipRecord{})
	token, err := owner.readToken(ctx)
	if err != nil {
		return taken, err
	}
	err = into.Import(func(add func(key, value []byte) error) (err error) {
		taken, err = readCheckpoint(ctx, b, checkpointKey(newest), add)
		return err
	})
	if err != nil {
		return taken, err
	}
	if err := owner.replaceToken(ctx, token, rand.Text()); err != nil {
		return taken, err
	}
	if now, _, err := listCheckpoints(ctx, b); err != nil || now == newest {
		return taken, err
	}
	return taken, sqlerr.New(sqlerr.IO, "a server wrote a new checkpoint to %s meanwhile, and has now lost the bucket", b).
		WithHint("Stop that server, and rebuild again.")
}
