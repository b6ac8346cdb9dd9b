// Package bucket reads and writes objects in S3 or in a directory.
//
// An object appears whole or not at all. Ranges are read from objects that never change,
// each with a checksum that the caller knows, so a cached range is never stale and a
// damaged one is never returned. A URL that [Open] accepts holds no secret: it can be
// logged, stored and put on a command line.
package bucket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // registers s3://
	"gocloud.dev/gcerrors"

	"arrayd/internal/sqlerr"
)

// Options configures a bucket. The zero Options has no cache.
type Options struct {
	// CacheDir keeps up to CacheBytes of the ranges that were read. It is for one process at a time.
	CacheDir   string
	CacheBytes int64
}

// Bucket is an open bucket. Its methods may be called concurrently.
type Bucket struct {
	location
	objects  *blob.Bucket
	cache    *cache // nil if there is none
	patience time.Duration
}

// Open opens s3://NAME[/PREFIX][?OPTION=VALUE&...] or file:///DIR. It sends no request.
func Open(ctx context.Context, url string, options Options) (*Bucket, error) {
	where, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	b := &Bucket{location: where, patience: patience}
	if options.CacheBytes > 0 {
		if b.cache, err = openCache(options.CacheDir, options.CacheBytes); err != nil {
			return nil, sqlerr.New(sqlerr.IO, "cannot open the bucket's cache: %w", err)
		}
	}
	if b.dir != "" {
		b.objects, err = fileblob.OpenBucket(b.dir, &fileblob.Options{CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	} else {
		b.objects, err = blob.OpenBucket(ctx, b.driverURL)
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.IO, "cannot open the bucket %s: %w", b, err)
	}
	return b, nil
}

// Close lets go of the bucket.
func (b *Bucket) Close() error { return b.objects.Close() }

// explain gives an error the object's name, or returns why ctx ended if it has.
func (b *Bucket) explain(ctx context.Context, verb, key string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case gcerrors.Code(err) == gcerrors.NotFound && verb == "read":
		err = fs.ErrNotExist
	}
	return sqlerr.New(sqlerr.IO, "cannot %s %s/%s: %w", verb, b, key, err)
}

// Get returns an object. If there is none, its error matches [fs.ErrNotExist].
func (b *Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := b.limit(ctx)
	defer cancel()
	var data bytes.Buffer
	err := b.objects.Download(ctx, key, &data, quietly)
	return data.Bytes(), b.explain(ctx, "read", key, err)
}

// quietly keeps the S3 client from printing a line for each response that has no checksum of
// S3's. What is read has checksums of its own.
var quietly = &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
	if options := new([]func(*s3.Options)); as(&options) {
		*options = append(*options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}}

// Read is [Bucket.Get] for an object of any size.
func (b *Bucket) Read(ctx context.Context, key string, use func(io.Reader) error) error {
	s := b.newStream(ctx, "read", key)
	defer s.cancel(nil)
	var r *blob.Reader
	err := s.step(func() (err error) {
		r, err = b.objects.NewReader(s.ctx, key, quietly)
		return err
	})
	if err != nil {
		return err
	}
	defer r.Close()
	return use(s.inSteps(r.Read))
}

// Object is an entry of a listing.
type Object struct {
	Key     string
	Written time.Time
}

// List calls visit for each object whose key starts with prefix. In a directory it also
// shows unfinished writes, each under its object's key followed by a dot and more.
func (b *Bucket) List(ctx context.Context, prefix string, visit func(Object) error) error {
	const pageSize = 1000
	for token := blob.FirstPageToken; len(token) > 0; {
		limited, cancel := b.limit(ctx)
		page, next, err := b.objects.ListPage(limited, token, pageSize, &blob.ListOptions{Prefix: prefix})
		err = b.explain(limited, "list", prefix, err)
		cancel()
		if b.dir != "" && errors.Is(err, fs.ErrNotExist) {
			continue // a file went while its directory was being read
		} else if err != nil {
			return err
		}
		for _, object := range page {
			if err := visit(Object{Key: object.Key, Written: object.ModTime}); err != nil {
				return err
			}
		}
		token = next
	}
	return nil
}

// Delete removes an object, if it exists.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	ctx, cancel := b.limit(ctx)
	defer cancel()
	if err := b.objects.Delete(ctx, key); gcerrors.Code(err) != gcerrors.NotFound && err != nil {
		return b.explain(ctx, "delete", key, err)
	}
	if b.dir != "" {
		b.removeEmptyDirs(key)
	}
	return nil
}

// removeEmptyDirs spares the top directories, which a writer may be about to use.
func (b *Bucket) removeEmptyDirs(key string) {
	for dir := filepath.Dir(key); filepath.Dir(dir) != "."; dir = filepath.Dir(dir) {
		if os.Remove(filepath.Join(b.dir, dir)) != nil {
			return
		}
	}
}

// ErrDamaged matches the errors about ranges that are missing or fail their checksums.
var ErrDamaged = errors.New("the object is damaged")

type damage string

func (d damage) Error() string { return string(d) }

func (damage) Is(target error) bool { return target == ErrDamaged }

func (b *Bucket) damaged(key, format string, args ...any) error {
	return sqlerr.New(sqlerr.Corrupt, "%s/%s %w", b, key, damage(fmt.Sprintf(format, args...)))
}
