// Package storage opens the directory that holds a database.
//
// A [DB] keeps arrays with all their versions. Package afl reads and changes them. A write
// that has returned is durable, a write that fails leaves nothing, and a query sees one
// commit whatever happens meanwhile. Small writes are merged and unused space is given
// back in the background. Only one process can have a directory open.
//
// The guide is docs/embedding.md. The implementation is in the packages under internal/storage.
package storage

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"arrayd/internal/budget"
	"arrayd/internal/storage/backup"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/store"
)

// FormatVersion is the version of the stored format that this package writes.
// [Open] refuses a directory of a newer one.
const FormatVersion = store.FormatVersion

// ErrCorrupt matches, by [errors.Is], every error that damaged files cause.
var ErrCorrupt = store.ErrCorrupt

// Options configures a database. The zero Options is a good start.
type Options struct {
	// CacheBytes is the size of the cache of stored blocks, which is on the Go heap.
	// The default is 256 MiB.
	CacheBytes int64
	// Memory is how many bytes all queries, writes and background merges may hold together, beside the cache.
	// Past it they spill to disk. The default is 1 GiB.
	Memory int64
	// Logger receives the failures of background work. The default is [slog.Default].
	Logger *slog.Logger

	// Bucket, as s3://NAME/PREFIX or file:///DIR, keeps the blocks, while the directory keeps
	// the catalogue. A database that has no bucket yet moves there in the background. The default is
	// the bucket that the database had, if any.
	Bucket string
	// BucketCacheBytes is how much of the bucket the directory may hold copies of.
	// The default is 10 GiB, and a negative size is none.
	BucketCacheBytes int64
	// CheckpointInterval is how often the catalogue is copied to the bucket, and unused
	// objects are deleted from it. The default is a minute.
	CheckpointInterval time.Duration

	// DurableInBucket writes each commit to a log in the bucket before the commit returns. A database that has a log
	// keeps it. Open then makes this directory the primary, or fails if another primary is alive. A primary that has
	// been replaced refuses all writes until it is opened again, and its reads may be out of date.
	DurableInBucket bool
	// Follow opens a read-only replica of the database whose log is in the bucket, in an empty directory or that of an
	// earlier replica. Standby does the same, and the replica becomes the primary once the log has been silent for the lease.
	Follow, Standby bool
	// Lease is how long the primary may be silent, and Retention how much history it keeps. The defaults are the log's
	// present values, or for a new log 5 seconds and a day.
	Lease, Retention time.Duration
}

// DB is an open database. Its methods may be called concurrently.
type DB store.DB

// Open opens the database in dir, and creates it if dir is missing or empty.
// On a disk that is too full to write to, an existing database opens read-only.
func Open(dir string, options Options) (*DB, error) {
	const defaultBucketCache = 10 << 30
	inner := store.Options{
		CacheBytes: options.CacheBytes, Logger: options.Logger, Bucket: options.Bucket,
		BucketCacheBytes: cmp.Or(options.BucketCacheBytes, defaultBucketCache), CheckpointInterval: options.CheckpointInterval,
	}
	inner.Log = remote.LogOptions{Durable: options.DurableInBucket, Lease: max(options.Lease, 0), Retention: max(options.Retention, 0)}
	if options.Follow {
		inner.Log.Role = remote.AsFollower
	} else if options.Standby {
		inner.Log.Role = remote.AsStandby
	}
	if options.Memory > 0 {
		inner.Budget = budget.New(options.Memory)
	}
	db, err := store.Open(dir, inner)
	return (*DB)(db), err
}

// Close closes the database. Close all results that read from it first: Close fails if reads or writes
// are still under way after ten seconds.
func (db *DB) Close() error { return (*store.DB)(db).Close() }

// Backup copies the database as of one commit to dir, which must be missing or empty,
// while reads and writes go on. [Open] opens the copy, which needs no bucket.
func (db *DB) Backup(dir string) error { return backup.Write((*store.DB)(db), dir) }

// Report is what [DB.Check] found.
type Report struct {
	// Arrays, Blocks and Cells count what was looked at, in all versions.
	Arrays, Blocks int
	Cells          int64
	// Damage has an error for each thing that is damaged or cannot be read.
	Damage []error
}

// Check verifies every file and decodes every block of every version, while reads and
// writes go on. Damage goes in the report, and the error says only why the check could not finish.
func (db *DB) Check(ctx context.Context) (Report, error) {
	report, err := (*store.DB)(db).Check(ctx)
	return Report(report), err
}
