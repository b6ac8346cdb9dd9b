package commitlog

import (
	"context"
	"fmt"
	"sync"

	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/storeerr"
)

// ReadAfter returns up to so many of the objects that follow a position, which it fetches at once. Fewer mean that the log
// ends there, or else that it has been trimmed past there, which only [CheckKept] can tell.
func ReadAfter(ctx context.Context, b *bucket.Bucket, last Position, most int) ([]*Object, error) {
	objects, errs := make([]*Object, most), make([]error, most)
	var reads sync.WaitGroup
	for i := range most {
		reads.Go(func() { objects[i], errs[i] = Read(ctx, b, last.Number+1+uint64(i)) })
	}
	reads.Wait()
	for i, o := range objects {
		if errs[i] != nil {
			return nil, errs[i]
		}
		if o == nil {
			return objects[:i], nil
		}
		if err := checkFollows(ctx, b, last, o.Position); err != nil {
			return nil, err
		}
		last = o.Position
	}
	return objects, nil
}

// checkFollows refuses an object whose writer had not read the one before it.
func checkFollows(ctx context.Context, b *bucket.Bucket, last, next Position) error {
	termBefore := next.Term
	if next.isTakeover() {
		if err := CheckKept(ctx, b, next.Number); err != nil {
			return err
		}
		termBefore = next.PreviousTerm
	}
	if next.Database != last.Database || termBefore != last.Term {
		return storeerr.Damaged(nameOf(b, next.Number), fmt.Errorf("it does not follow the object before it, which is of term %d", last.Term))
	}
	return nil
}
