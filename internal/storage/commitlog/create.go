package commitlog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
)

// ErrTaken means that another server has written the object with that number.
var ErrTaken = errors.New("another server has written to the log")

// withPatience limits a request that carries so many bytes. A primary that is cut off spends this time on its put and
// again on reading that back, and so steps down at about the time that a standby takes over.
func withPatience(ctx context.Context, b *bucket.Bucket, lease time.Duration, bytes int) (context.Context, context.CancelFunc) {
	const slowestBytesPerSecond = 4 << 20
	patience := max(lease/2, time.Second) + time.Duration(bytes/slowestBytesPerSecond)*time.Second
	return context.WithTimeoutCause(ctx, patience, sqlerr.New(sqlerr.IO, "the bucket %s %w within %v", b, bucket.ErrStalled, patience))
}

// create writes an object unless its number is taken. After any other error than [ErrTaken] the object may be there, or may yet arrive.
func create(ctx context.Context, b *bucket.Bucket, o Object) (err error) {
	const attempts = 3
	key, data := Key(o.Number), o.encode()
	patiently := func(request func(context.Context) error) error {
		ctx, cancel := withPatience(ctx, b, o.Lease, len(data))
		defer cancel()
		return request(ctx)
	}
	readBack := func(ctx context.Context) error {
		found, err := b.Get(ctx, key)
		switch {
		case err != nil:
			return err
		case !bytes.Equal(found, data):
			return ErrTaken
		}
		return b.Settle(ctx, key)
	}
	for range attempts {
		if err = patiently(func(ctx context.Context) error { return b.Create(ctx, key, data) }); err == nil {
			return nil
		}
		// No failure says whose object is there: even a refusal may be of a second try, after the reply to the first was lost.
		if err := patiently(readBack); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}

// Prove fails unless the bucket honours the condition on a put, both when several race and when the object has long been there.
// Some servers ignore the condition without a word, and two primaries would then overwrite each other's commits.
func Prove(ctx context.Context, b *bucket.Bucket) error {
	// SeaweedFS keeps each loser of a race waiting for a second, so there are several small races and not one large.
	const races = 4
	var proofs errgroup.Group
	for range races {
		proofs.Go(func() error { return proveOnce(ctx, b) })
	}
	return proofs.Wait()
}

func proveOnce(ctx context.Context, b *bucket.Bucket) error {
	const racers = 2
	key := "probes/" + rand.Text()
	outcomes := make([]error, racers+1)
	put := func(i int) { outcomes[i] = b.Create(ctx, key, []byte{byte(i)}) }
	var race sync.WaitGroup
	for i := range racers {
		race.Go(func() { put(i) })
	}
	race.Wait()
	put(racers)
	var winners []byte
	for i, err := range outcomes {
		if err == nil {
			winners = append(winners, byte(i))
		} else if !errors.Is(err, fs.ErrExist) {
			return sqlerr.New(sqlerr.Code(err), "cannot write on condition: %w", err)
		}
	}
	stored, err := b.Get(ctx, key)
	if err := cmp.Or(err, b.Delete(ctx, key)); err != nil {
		return err
	}
	// There is no winner if the reply to it was lost.
	if len(winners) > 0 && !slices.Equal(winners, stored) {
		return sqlerr.New(sqlerr.Unsupported, "the bucket %s does not honour If-None-Match: it took %d puts of one object, each on condition that there was none", b, len(winners)).
			WithHint("A log of commits needs a store that does. This one can still keep the blocks, without --durable bucket.")
	}
	return nil
}
