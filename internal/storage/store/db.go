package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/budget"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/guardfs"
	"arrayd/internal/storage/pack"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/storeerr"
)

// Options configures a database. The zero Options is a good start.
type Options struct {
	// CacheBytes is the size of the cache of encoded blocks. It is not drawn from Budget.
	CacheBytes int64
	// Budget is the memory that writes and merges draw on.
	Budget *budget.Budget
	// FS holds the database; by default the operating system's.
	FS vfs.FS
	// Logger hears of faults in background work; by default [slog.Default].
	Logger *slog.Logger

	// Bucket is the URL of the bucket that keeps the blocks; by default the one that the
	// database had, if any.
	Bucket string
	// BucketCacheBytes is how much of the bucket is kept on the operating system's disk.
	BucketCacheBytes int64
	// CheckpointInterval is how often the catalogue is copied to the bucket and garbage is
	// deleted from it, and how old that must be.
	CheckpointInterval time.Duration
	// Log says how the database takes part in a log of commits in its bucket.
	Log remote.LogOptions

	// BlockCells is for tests. It shrinks blocks, and with them chunks and the parts of
	// scans, so that a few cells make many of each.
	BlockCells int
	// SegmentBytes is for tests. It shrinks segments, so that small writes are ingested.
	SegmentBytes int
	// ManualTidy is for tests. It leaves all merging and clean-up to [DB.Tidy].
	ManualTidy bool
}

// FormatVersion is the version of the stored format that this package writes.
const FormatVersion = datadir.FormatVersion

const (
	defaultCacheBytes  = 256 << 20
	defaultBudgetBytes = 1 << 30
	defaultInstances   = 16
)

// DB is an open database. Its methods may be called concurrently.
type DB struct {
	space   *Workspace
	backend backend // which is also the workspace's segment store
	log     *slog.Logger

	dir     string
	disk    vfs.FS
	dirLock io.Closer
	// raiseFormat comes before each commit, so a database that is only read stays one that an earlier arrayd opens.
	raiseFormat func() error
	guard       *guardfs.FS
	kv          any // see [pebbleOf]

	pipeline  pipeline
	current   atomic.Pointer[catalogue]
	instances int
	lastTable atomic.Uint64
	packs     pack.References

	writers  lockTable
	turns    lockTable
	hook     atomic.Pointer[func(*Txn) error]
	counters sync.Map // of a *Counter for each name

	replica   *remote.Replica // nil without a log
	following following

	janitor    janitor
	background background
}

func newDB(dir string, options Options) *DB {
	db := &DB{
		dir:       filepath.Clean(dir),
		disk:      cmp.Or(options.FS, vfs.Default),
		log:       cmp.Or(options.Logger, slog.Default()),
		instances: defaultInstances,
	}
	db.raiseFormat = sync.OnceValue(func() error { return datadir.RaiseFormat(db.disk, db.dir) })
	db.backend = localBackend{db}
	db.space = newWorkspace(options, db.backend)
	db.space.files = &segmentFiles{db: db}
	db.janitor.init()
	db.pipeline.init(emptyCatalogue(db.janitor.discard))
	db.current.Store(db.pipeline.head)
	return db
}

// Open opens the database in dir, and creates it if dir is missing or empty.
// On a disk that is too full to write to, an existing database opens read-only.
func Open(dir string, options Options) (db *DB, err error) {
	// A primary may raise its log's floor just as a replica joins, before it has seen that replica. The next try
	// finds the new floor, and starts from a checkpoint.
	const attempts = 5
	for range attempts {
		if db, err = openOnce(dir, options); !errors.Is(err, commitlog.ErrTrimmed) {
			break
		}
	}
	return db, err
}

func openOnce(dir string, options Options) (_ *DB, err error) {
	if options.Bucket != "" {
		if err := bucket.CheckURL(options.Bucket, dir); err != nil {
			return nil, err
		}
	}
	db := newDB(dir, options)
	if db.dirLock, err = datadir.Claim(db.disk, db.dir); err != nil {
		return nil, err
	}
	if err = db.openPebble(cmp.Or(options.CacheBytes, defaultCacheBytes)); err == nil {
		err = db.loadWithBucket(context.Background(), options)
	}
	if err != nil {
		_ = db.closeFiles() // the first failure is the one to tell
		if damage, ok := errors.AsType[*sqlerr.Error](err); ok && damage.Hint == storeerr.HintToCheck {
			damage.Hint = "The database cannot be opened, even to check it. Restore it from a backup, or rebuild it from its bucket."
		}
		return nil, err
	}
	if db.replica != nil {
		db.Go(db.replica.Run)
	} else if err := db.writable(); err != nil {
		db.log.Warn("the database is open only to read and to back up", "error", err)
	}
	if !options.ManualTidy {
		db.Go(db.backend.keepUp)
	}
	return db, nil
}

// TempDir returns a directory for spill files. It is emptied at each Open.
func (db *DB) TempDir() string { return db.disk.PathJoin(db.dir, datadir.TempDir) }

// DiskUsage returns the bytes of the local store's files, and the bytes that are free on their disk.
func (db *DB) DiskUsage() (used, free int64, err error) {
	disk, err := db.disk.GetDiskUsage(db.dir)
	return int64(pebbleOf(db).Metrics().DiskSpaceUsage()), int64(disk.AvailBytes), err
}

// Budget returns the memory that writes draw on, for queries to share.
func (db *DB) Budget() *budget.Budget { return db.space.budget }

// Options returns the file system and the logger that the database was opened with.
func (db *DB) Options() Options { return Options{FS: db.disk, Logger: db.log} }

// Enter keeps the database open until [DB.Leave], or fails if it has been closed. Only work that is
// neither a scan nor a transaction needs it.
func (db *DB) Enter() error { return db.space.enter() }

// Leave ends a successful [DB.Enter].
func (db *DB) Leave() { db.space.leave() }

// writable returns an error if a write has failed, the bucket is another directory's, or the database is a follower.
func (db *DB) writable() error { return db.backend.writable() }

func (db *DB) isReadOnly() bool { return db.writable() != nil }

// wrote returns the outcome of a write to Pebble, which does not hear of the disk's failures.
func (db *DB) wrote(err error) error {
	if frozen := (localBackend{db}).writable(); frozen != nil || err == nil {
		return frozen
	}
	return storeerr.IO("write to", "the database", err)
}

// Close stops background work, waits a few seconds for reads and writes under way, and
// closes the database. Later calls fail, except Close, which does nothing.
func (db *DB) Close() error {
	if db.space.closed.Swap(true) {
		return nil
	}
	db.background.stop()
	const timeout = 10 * time.Second
	for start := time.Now(); db.space.users.Load() > 0; time.Sleep(time.Millisecond) {
		if time.Since(start) > timeout {
			return fmt.Errorf("cannot close %s: reads or writes are still under way", db.dir)
		}
	}
	return errors.Join(db.dropGarbage(context.Background()), db.backend.close())
}

func (db *DB) closeFiles() error {
	var errs []error
	if db.kv != nil {
		errs = append(errs, pebbleOf(db).Close())
	}
	if db.guard != nil {
		errs = append(errs, db.guard.Close())
	}
	if db.dirLock != nil {
		errs = append(errs, db.dirLock.Close())
	}
	return errors.Join(errs...)
}

// raise sets a counter to at least n.
func raise(counter *atomic.Uint64, n uint64) {
	for old := counter.Load(); old < n && !counter.CompareAndSwap(old, n); {
		old = counter.Load()
	}
}
