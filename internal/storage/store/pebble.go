package store

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/guardfs"
	"arrayd/internal/storage/storeerr"
)

const (
	// pebbleFormat is the first whose tables have a checksum on every byte that is read.
	// It is pinned, so that a newer Pebble does not change the files unasked.
	pebbleFormat  = pebble.FormatTableFormatV6
	memTableBytes = 4 << 20
	// Pebble gets this share of the cache, for its indexes and for derived data.
	pebbleCacheShare, leastPebbleCache = 16, 8 << 20
)

// pebbleOf returns the database's Pebble, once it is open.
//
// No field or method of [DB] may name one of Pebble's large types. Go compiles all the generic types that an imported
// type leads to again in each importing package. Pebble has so many that they were half of all the code compiled for arrayd.
func pebbleOf(db *DB) *pebble.DB { return db.kv.(*pebble.DB) }

func (db *DB) pebblePath() string { return db.disk.PathJoin(db.dir, datadir.PebbleDir) }

// openPebble succeeds on a full disk too, which is then frozen.
func (db *DB) openPebble(cacheBytes int64) error {
	err := guardfs.Verify(db.disk, db.pebblePath())
	if lost, ok := errors.AsType[*guardfs.DamageError](err); ok && lost.IsLog() {
		return db.errLostCommits(lost)
	}
	if err == nil {
		db.guard, err = guardfs.New(db.disk, db.pebblePath())
	}
	if err == nil {
		var kv *pebble.DB
		if kv, err = pebble.Open(db.pebblePath(), pebbleOptions(db, cacheBytes)); err == nil {
			db.kv = kv
		}
	}
	if db.guard != nil && db.guard.Err() != nil && !storeerr.IsDiskFull(db.guard.Err()) {
		err = db.guard.Err()
	}
	if _, fromSystem := errors.AsType[syscall.Errno](err); fromSystem {
		return storeerr.IO("open", db.dir, err)
	} else if err != nil {
		return storeerr.Damaged(db.dir, err) // Pebble does not mark all that it cannot parse as corrupt
	}
	return nil
}

// errLostCommits reports a damaged log, and how to go on without it.
func (db *DB) errLostCommits(log *guardfs.DamageError) error {
	return sqlerr.New(sqlerr.Corrupt, "%w in the log of %s, which held acknowledged writes: %w", ErrCorrupt, db.dir, log).
		WithHint(fmt.Sprintf("Put that file back, restore a backup, or rebuild the database from its bucket. "+
			"To go on without those writes, keep a copy of the directory, delete %s and any log with a higher number, and run arrayd check. "+
			"If the database still does not open, delete the damaged log too.",
			db.disk.PathJoin(db.pebblePath(), guardfs.WitnessName)))
}

func pebbleOptions(db *DB, cacheBytes int64) *pebble.Options {
	log := &pebbleLog{log: db.log}
	options := &pebble.Options{
		FS:                 db.guard,
		FormatMajorVersion: pebbleFormat,
		// Pebble takes its memtables, one in use and one spare, out of the cache.
		CacheSize:    max(cacheBytes/pebbleCacheShare, leastPebbleCache) + 2*memTableBytes,
		MemTableSize: memTableBytes,
		// Pebble would not open while any table is missing or has the wrong size, though most
		// tables matter to one array only. The read that needs such a table reports it.
		DisableConsistencyCheck: true,
		// A damaged table can stop compactions for good. Writes should outlive that.
		L0StopWritesThreshold: 1 << 20,
		Logger:                log,
		EventListener: &pebble.EventListener{
			BackgroundError: log.backgroundError,
			// The default ends the process. The read that found the damage reports it.
			DataCorruption: func(pebble.DataCorruptionInfo) {},
		},
	}
	// Columns are compressed already.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	// Reads never overlap in the segments' range, so there is nothing for them to set off.
	options.Experimental.ReadSamplingMultiplier = -1
	return options
}

// pebbleLog passes on what Pebble has to say.
type pebbleLog struct {
	log *slog.Logger

	mu         sync.Mutex
	lastLogged time.Time
}

func (l *pebbleLog) Infof(format string, args ...any) {
	l.log.Debug("pebble", "message", fmt.Sprintf(format, args...))
}

func (l *pebbleLog) Errorf(format string, args ...any) {
	l.log.Error("pebble", "message", fmt.Sprintf(format, args...))
}

// Fatalf must not return. Since guardfs keeps failed writes from Pebble, what is left is a
// broken invariant, which is a bug.
func (l *pebbleLog) Fatalf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	l.log.Error("the storage engine cannot go on", "message", message)
	panic("pebble: " + message)
}

// backgroundError slows Pebble down, which retries failed work at once and without end.
func (l *pebbleLog) backgroundError(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.lastLogged) > time.Minute {
		l.lastLogged = time.Now()
		l.log.Error("background work on the database's files failed", "error", storeerr.FirstLine(err))
	}
	time.Sleep(20 * time.Millisecond)
}

// tableReaderOptions lets the sstables that Pebble writes be read without it.
func tableReaderOptions() sstable.ReaderOptions {
	var options pebble.Options
	options.EnsureDefaults()
	return options.MakeReaderOptions()
}
