package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/storeerr"
)

// localBackend keeps every segment in Pebble: a large one as an sstable of its own.
type localBackend struct{ db *DB }

func (localBackend) blockOrder(*Table) func(a, b *storedBlock) int { return byInstance }

func (l localBackend) write(_ context.Context, s *segment, blocks []*storedBlock) error {
	return l.db.ingest(s, blocks)
}

func (l localBackend) read(_ context.Context, column int, blocks ...*storedBlock) (columns [][]byte, err error) {
	columns = make([][]byte, len(blocks))
	for i, b := range blocks {
		if columns[i], err = l.readColumn(b, column); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (l localBackend) readColumn(b *storedBlock, column int) ([]byte, error) {
	key := appendColumnKey(nil, b, column)
	if c := b.segment.unsynced.Load(); c != nil && b.segment.inline {
		return slices.Clone(c.valueOf(key)), nil
	}
	data, pin, err := pebbleOf(l.db).Get(key)
	if err != nil {
		return nil, err
	}
	return slices.Clone(data), pin.Close()
}

// writable returns an error if a failed write has frozen the disk, or a commit has failed in any other way.
func (l localBackend) writable() error {
	if cause := l.db.guard.Err(); cause != nil {
		err := storeerr.IO("write to", "the database", cause)
		return sqlerr.New(sqlerr.Code(err), "%w; it is read-only until it is opened again", err).
			WithHint("Free some space or mend the disk, then restart arrayd. Every acknowledged write is safe.")
	}
	if failure := l.db.pipeline.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (l localBackend) keepUp(ctx context.Context) {
	// A pause lets a burst of small writes be merged at once, not over and over.
	const dropPause, repackPause = 10 * time.Millisecond, 250 * time.Millisecond
	db := l.db
	var workers sync.WaitGroup
	workers.Go(func() { db.repeat(ctx, &db.janitor.dropWork, dropPause, db.dropGarbage) })
	workers.Go(func() { db.repeat(ctx, &db.janitor.repackWork, repackPause, db.repackChanged) })
	workers.Wait()
}

func (l localBackend) tidy(ctx context.Context) error {
	return errors.Join(l.db.repackChanged(ctx), l.db.dropGarbage(ctx))
}

func (localBackend) check(ctx context.Context, c *checker) error {
	return c.checkFilesAndTables(ctx)
}

func (l localBackend) close() error {
	var err error
	if l.db.guard.Err() == nil {
		err = pebbleOf(l.db).Flush() // which spares the next Open a replay of the log
	}
	return errors.Join(err, l.db.closeFiles())
}
