package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"arrayd/internal/storage/checksum"
)

// Range is some bytes of an object that never changes, with their CRC-32C.
type Range struct {
	Offset   int64
	Length   int
	Checksum uint32
}

// RangeOf returns the range of data that is written at an offset.
func RangeOf(offset int64, data []byte) Range {
	return Range{Offset: offset, Length: len(data), Checksum: checksum.Of(data)}
}

// End returns the offset after the range.
func (r Range) End() int64 { return r.Offset + int64(r.Length) }

// ReadRanges returns the bytes of each range, from the cache if they are there. Ranges that
// follow each other without a gap take one request.
func (b *Bucket) ReadRanges(ctx context.Context, key string, ranges ...Range) ([][]byte, error) {
	if b.cache == nil {
		return b.ReadUncached(ctx, key, ranges...)
	}
	found := make([][]byte, len(ranges))
	var missing []Range
	for i, r := range ranges {
		if found[i] = b.cache.get(key, r); found[i] == nil {
			missing = append(missing, r)
		}
	}
	fetched, err := b.ReadUncached(ctx, key, missing...)
	if err != nil {
		return nil, err
	}
	for i, r := range ranges {
		if found[i] == nil {
			found[i], fetched = fetched[0], fetched[1:]
			b.cache.put(key, r, found[i])
		}
	}
	return found, nil
}

// ReadUncached is [Bucket.ReadRanges] without the cache.
func (b *Bucket) ReadUncached(ctx context.Context, key string, ranges ...Range) ([][]byte, error) {
	found := make([][]byte, len(ranges))
	for from := 0; from < len(ranges); {
		to := from + 1
		for to < len(ranges) && ranges[to].Offset == ranges[to-1].End() {
			to++
		}
		if err := b.readAdjoining(ctx, key, ranges[from:to], found[from:to]); err != nil {
			return nil, err
		}
		from = to
	}
	return found, nil
}

// errCut marks a response that broke off, which the S3 client does not try again.
var errCut = errors.New("the response broke off")

func (b *Bucket) readAdjoining(ctx context.Context, key string, ranges []Range, found [][]byte) error {
	const attempts = 3
	if ranges[0].Offset == ranges[len(ranges)-1].End() {
		return nil
	}
	ranges = slices.Clone(ranges) // the request may outlive the caller's use of them
	err := b.do(ctx, "read", key, func(ctx context.Context) (err error) {
		for range attempts {
			if err = b.request(ctx, key, ranges, found); !errors.Is(err, errCut) {
				break
			}
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return b.damaged(key, "is missing")
	}
	return err
}

func (b *Bucket) request(ctx context.Context, key string, ranges []Range, found [][]byte) error {
	start, end := ranges[0].Offset, ranges[len(ranges)-1].End()
	body, size, err := b.objects.openRange(ctx, key, start, end)
	if s3Code(err) == "InvalidRange" {
		return b.damaged(key, "ends before byte %d", start)
	} else if err != nil {
		return err
	}
	defer body.Close()
	if size < end {
		return b.damaged(key, "has %d bytes, and should have at least %d", size, end)
	}
	for i, r := range ranges {
		found[i] = make([]byte, r.Length)
		if _, err := io.ReadFull(body, found[i]); err != nil {
			return fmt.Errorf("%w: %w", errCut, err)
		}
		if RangeOf(r.Offset, found[i]) != r {
			return b.damaged(key, "fails its checksum in bytes %d to %d", r.Offset, r.End()-1)
		}
	}
	return nil
}
