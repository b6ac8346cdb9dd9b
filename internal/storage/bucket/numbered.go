package bucket

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// numberDigits is enough for any uint64, so keys sort as their numbers do.
const numberDigits = 20

// NumberedKey returns the key of a numbered object in a folder, whose name ends in a slash.
func NumberedKey(folder string, number uint64) string {
	return fmt.Sprintf("%s%0*d", folder, numberDigits, number)
}

// Numbered is an object whose key starts with a [NumberedKey].
type Numbered struct {
	Key    string
	Number uint64
	// Suffix is the rest of the key.
	Suffix string
}

// IsUnfinished reports whether the object is a file that is being written, or whose writer has died.
func (n Numbered) IsUnfinished() bool { return strings.Contains(n.Suffix, ".") }

// ListNumbered returns a folder's numbered objects in order. Unlike [Bucket.List] it keeps a file that is
// deleted just after its folder is read, so it misses no object that gives way to a later one.
func (b *Bucket) ListNumbered(ctx context.Context, folder string) ([]Numbered, error) {
	var found []Numbered
	add := func(key string) {
		end := min(len(key), len(folder)+numberDigits)
		if number, err := strconv.ParseUint(key[len(folder):end], 10, 64); err == nil && key[:end] == NumberedKey(folder, number) {
			found = append(found, Numbered{Key: key, Number: number, Suffix: key[end:]})
		}
	}
	var err error
	if b.dir == "" {
		err = b.listS3(ctx, folder, func(object Object) error {
			add(object.Key)
			return nil
		})
	} else {
		entries, failure := b.readFolder(ctx, folder)
		for _, entry := range entries {
			add(folder + entry.Name())
		}
		err = failure
	}
	slices.SortFunc(found, func(a, b Numbered) int { return cmp.Compare(a.Key, b.Key) })
	return found, err
}

// DeleteAll removes those of some objects that exist, in no certain order.
func (b *Bucket) DeleteAll(ctx context.Context, keys []string) error {
	const deletesAtOnce = 8
	deletes, ctx := errgroup.WithContext(ctx)
	deletes.SetLimit(deletesAtOnce)
	for _, key := range keys {
		deletes.Go(func() error { return b.Delete(ctx, key) })
	}
	return deletes.Wait()
}
