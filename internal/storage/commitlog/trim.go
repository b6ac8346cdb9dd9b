package commitlog

import (
	"context"
	"errors"
	"slices"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/storeerr"
)

// floorPrefix starts the keys of the objects that record the floor, of which the highest counts. One object that was
// overwritten would not do, since a deposed primary's late write could lower it.
const floorPrefix = "floor/"

// ErrTrimmed means that the objects which a server needs next may have been deleted. It must start again from a checkpoint.
var ErrTrimmed = sqlerr.New(sqlerr.IO, "the log has been trimmed past this server's place in it")

// Floor returns the number up to which objects may have been deleted.
func Floor(ctx context.Context, b *bucket.Bucket) (floor uint64, err error) {
	records, err := b.ListNumbered(ctx, floorPrefix)
	for _, record := range records {
		if !record.IsUnfinished() {
			floor = record.Number
		}
	}
	return floor, err
}

// CheckKept fails with [ErrTrimmed] unless the object with a number has never been deleted.
func CheckKept(ctx context.Context, b *bucket.Bucket, number uint64) error {
	floor, err := Floor(ctx, b)
	if err == nil && number <= floor {
		return ErrTrimmed
	}
	return err
}

// RaiseFloor announces that the objects up to a number may be deleted. There must be a checkpoint at that number.
func RaiseFloor(ctx context.Context, b *bucket.Bucket, floor uint64) error {
	if err := b.PutDurably(ctx, bucket.NumberedKey(floorPrefix, floor), nil); err != nil {
		return err
	}
	records, err := b.ListNumbered(ctx, floorPrefix)
	if err != nil {
		return err
	}
	var lower []string
	for _, record := range records {
		if record.Number < floor {
			lower = append(lower, record.Key)
		}
	}
	return b.DeleteAll(ctx, lower)
}

// Trimmer deletes a log's old objects. The zero Trimmer is ready for use, within one term.
type Trimmer struct {
	// takeovers is the numbers of the takeovers found so far, from the latest back, and earlier that of the next to be read.
	takeovers []uint64
	earlier   uint64
}

// Trim deletes the objects up to a number that is not above the floor, except takeovers. At is the primary's position.
func (t *Trimmer) Trim(ctx context.Context, b *bucket.Bucket, at Position, through uint64) error {
	if err := t.findTakeovers(ctx, b, at); err != nil {
		return err
	}
	objects, err := b.ListNumbered(ctx, objectPrefix)
	if err != nil {
		return err
	}
	var old []string
	for _, o := range objects {
		if o.Number <= through && (o.IsUnfinished() || o.Suffix == "" && !slices.Contains(t.takeovers, o.Number)) {
			old = append(old, o.Key)
		}
	}
	return b.DeleteAll(ctx, old)
}

// findTakeovers goes from each takeover to the one before. It never comes to a void one, which is thus deleted like any other object.
func (t *Trimmer) findTakeovers(ctx context.Context, b *bucket.Bucket, at Position) error {
	if t.takeovers == nil {
		t.takeovers, t.earlier = []uint64{at.Term}, at.PreviousTerm
	}
	for t.earlier > 0 {
		takeover, err := Read(ctx, b, t.earlier)
		if err != nil {
			return err
		}
		if takeover == nil {
			return storeerr.Damaged(nameOf(b, t.earlier), errors.New("it is missing, and a takeover must never be deleted"))
		}
		t.takeovers, t.earlier = append(t.takeovers, t.earlier), takeover.PreviousTerm
	}
	return nil
}
