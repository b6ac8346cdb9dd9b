package bucket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"arrayd/internal/sqlerr"
)

var (
	// ErrDamaged matches the errors about ranges that are missing or fail their checksums.
	ErrDamaged = errors.New("the object is damaged")
	// ErrStalled matches the errors about requests that the bucket did not answer in time.
	ErrStalled = errors.New("did not answer")
)

// explain gives an error the object's name, or returns why ctx ended if it has. Callers take
// [fs.ErrNotExist] to mean that the bucket is there and lacks the object, so nothing else matches it.
// It may look at the bucket's directory, so it must run within a [call].
func (b *Bucket) explain(ctx context.Context, verb, key string, err error) error {
	switch {
	case err == nil || errors.Is(err, ErrDamaged):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s3Code(err) == "NoSuchBucket" || b.dirIsGone():
		return sqlerr.New(sqlerr.IO, "cannot %s %s/%s: the bucket does not exist", verb, b, key).
			WithHint("Check the URL and, for a directory, its mount.")
	case verb == "read" && b.objects.lacksObject(err):
		err = fs.ErrNotExist
	case errors.Is(err, fs.ErrNotExist): // such as a file of credentials
		err = errors.New(err.Error())
	}
	return sqlerr.New(sqlerr.IO, "cannot %s %s/%s: %w", verb, b, key, err)
}

func (b *Bucket) dirIsGone() bool { return b.dir != "" && directory(b.dir).isGone() }

func (b *Bucket) errStalled() error {
	return sqlerr.New(sqlerr.IO, "the bucket %s %w within %v", b, ErrStalled, b.stallTimeout)
}

type damage string

func (d damage) Error() string { return string(d) }

func (damage) Is(target error) bool { return target == ErrDamaged }

func (b *Bucket) damaged(key, format string, args ...any) error {
	return sqlerr.New(sqlerr.Corrupt, "%s/%s %w", b, key, damage(fmt.Sprintf(format, args...)))
}
