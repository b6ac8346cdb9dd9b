// Package bucket reads and writes objects in S3 or in a directory.
//
// An object appears whole or not at all. Ranges are read from objects that never change,
// each with a checksum that the caller knows, so a cached range is never stale and a
// damaged one is never returned. A URL that [Open] accepts holds no secret: it can be
// logged, stored and put on a command line.
//
// Every method returns soon after its context ends, or after the bucket has been silent for two
// minutes, even if a mount hangs. So a write or a delete that seemed to fail may yet take effect.
package bucket

import (
	"bytes"
	"context"
	"io"
	"strings"
	"time"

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
	objects      objectStore
	cache        *cache // nil if there is none
	stallTimeout time.Duration
	abandoned    abandonedCalls
}

// objectStore is where the objects are: S3 or a directory. It does not limit how long a call takes, or explain its errors.
type objectStore interface {
	open(ctx context.Context, key string) (io.ReadCloser, error)
	// openRange returns a reader that starts at start and need not go on past end, and the size of the whole object.
	openRange(ctx context.Context, key string, start, end int64) (body io.ReadCloser, size int64, err error)
	newWriter(ctx context.Context, key string) (objectWriter, error)
	// create returns [io/fs.ErrExist] if the object exists.
	create(ctx context.Context, key string, data []byte) error
	remove(ctx context.Context, key string) error
	// lacksObject reports whether an error means that there is no such object, and not, say, that it is archived.
	lacksObject(err error) bool
}

// objectWriter is an object that nobody can read yet. Exactly one of finish and discard must be called.
type objectWriter interface {
	io.Writer
	finish(durably bool) error
	discard()
}

// Open opens s3://NAME[/PREFIX][?OPTION=VALUE&...] or file:///DIR. It sends no request.
func Open(ctx context.Context, url string, options Options) (*Bucket, error) {
	where, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	b := &Bucket{location: where, stallTimeout: stallTimeout}
	if options.CacheBytes > 0 {
		if b.cache, err = openCache(options.CacheDir, options.CacheBytes); err != nil {
			return nil, sqlerr.New(sqlerr.IO, "cannot open the bucket's cache: %w", err)
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, b.stallTimeout, b.errStalled())
	defer cancel()
	err = b.await(ctx, start(func() (err error) {
		if b.dir != "" {
			b.objects, err = openDirectory(b.dir)
		} else {
			b.objects, err = openS3(ctx, b.url)
		}
		return err
	}))
	if err != nil {
		return nil, sqlerr.New(sqlerr.IO, "cannot open the bucket %s: %w", b, err)
	}
	return b, nil
}

// Close lets go of the bucket. First it waits a little for abandoned calls, which may be aborting uploads.
func (b *Bucket) Close() error {
	closing := start(func() error {
		for _, c := range b.abandoned.running() {
			<-c.done
		}
		return nil
	})
	select {
	case <-closing.done:
	case <-time.After(cleanUpTimeout): // whoever made the call that hangs has been told
	}
	return nil
}

// Get returns an object. If the bucket has no such object, its error matches [io/fs.ErrNotExist].
func (b *Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	var data bytes.Buffer
	err := b.do(ctx, "read", key, func(ctx context.Context) error {
		body, err := b.objects.open(ctx, key)
		if err != nil {
			return err
		}
		defer body.Close()
		_, err = data.ReadFrom(body)
		return err
	})
	if err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// Read is [Bucket.Get] for an object of any size.
func (b *Bucket) Read(ctx context.Context, key string, use func(io.Reader) error) error {
	s := b.newStream(ctx, "read", key)
	var r io.ReadCloser
	defer s.end(func() {
		if r != nil {
			_ = r.Close()
		}
	})
	err := s.step(func() error {
		body, err := b.objects.open(s.ctx, key)
		if err == nil {
			r = body
		}
		return err
	})
	if err != nil {
		return err
	}
	return use(streamReader{s, r})
}

// Object is an entry of a listing.
type Object struct {
	Key     string
	Written time.Time
}

// pageSize is how many objects one request of a listing describes.
const pageSize = 1000

// List calls visit for each object whose key starts with prefix, in no certain order. In a directory
// it also shows unfinished writes, each under its object's key followed by a dot and more.
func (b *Bucket) List(ctx context.Context, prefix string, visit func(Object) error) error {
	if b.dir != "" {
		return b.listDirectory(ctx, prefix, visit)
	}
	return b.listS3(ctx, prefix, visit)
}

// folderOf returns a prefix up to and including its last slash, or "" if it has none.
func folderOf(prefix string) string { return prefix[:strings.LastIndex(prefix, "/")+1] }

// Delete removes an object, if it exists.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	return b.do(ctx, "delete", key, func(ctx context.Context) error {
		if err := b.objects.remove(ctx, key); err != nil && !b.objects.lacksObject(err) {
			return err
		}
		return nil
	})
}
