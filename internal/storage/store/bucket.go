package store

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/pack"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/storeerr"
)

// bucketBackend writes each large segment as a pack in a bucket. Pebble still has the catalogue, the small
// segments, and those from before the database had a bucket, until [bucketBackend.Offload] moves them.
type bucketBackend struct {
	local  localBackend
	remote *remote.Remote
	moving sync.Mutex // held to move segments to the bucket
}

// loadWithBucket loads the catalogue, and gives the database the bucket that the options name, or else the one that it had, if any.
func (db *DB) loadWithBucket(ctx context.Context, options Options) (err error) {
	b := &bucketBackend{local: localBackend{db}}
	b.remote, err = remote.Open(ctx, upkeepAccess{db, notes{db}, replayer{db}, b}, remote.Options{
		URL: options.Bucket, Interval: options.CheckpointInterval, Logger: db.log, Log: options.Log,
		Cache: bucket.Options{CacheDir: db.disk.PathJoin(db.dir, datadir.CacheDir), CacheBytes: options.BucketCacheBytes},
	})
	if err != nil {
		return err
	}
	if b.remote == nil {
		return db.load()
	}
	db.backend, db.space.segments, db.replica = b, b, b.remote.Replica()
	if err = db.load(); err == nil {
		err = b.remote.Attach(ctx)
	}
	if err != nil {
		b.remote.Abandon()
	}
	return err
}

// Remote returns what looks after the database's bucket, or nil if it has none.
func (db *DB) Remote() *remote.Remote {
	if b, ok := db.backend.(*bucketBackend); ok {
		return b.remote
	}
	return nil
}

// Bucket returns the database's bucket, or nil if it has none.
func (db *DB) Bucket() *bucket.Bucket {
	if r := db.Remote(); r != nil {
		return r.Bucket()
	}
	return nil
}

// blockOrder is that of a scan, so that one request gives it many blocks.
func (*bucketBackend) blockOrder(t *Table) func(a, b *storedBlock) int { return t.byChunk }

func (b *bucketBackend) write(ctx context.Context, s *segment, blocks []*storedBlock) error {
	contents := layOutSegment(pack.NewKey(""), s, blocks)
	b.local.db.packs.Hold(contents.Index.Key)
	return b.remote.WritePack(ctx, contents)
}

func (b *bucketBackend) read(ctx context.Context, column int, blocks ...*storedBlock) ([][]byte, error) {
	if blocks[0].pack() == nil {
		return b.local.read(ctx, column, blocks...)
	}
	return readPacked(ctx, b.remote.Bucket(), column, blocks)
}

func (b *bucketBackend) writable() error { return cmp.Or(b.remote.Err(), b.local.writable()) }

func (b *bucketBackend) keepUp(ctx context.Context) {
	var workers sync.WaitGroup
	workers.Go(func() { b.local.keepUp(ctx) })
	workers.Go(func() { b.remote.KeepUp(ctx) })
	workers.Wait()
}

func (b *bucketBackend) tidy(ctx context.Context) error {
	if b.local.db.IsFollower() {
		return b.local.tidy(ctx)
	}
	// Garbage is dropped again after the move, since a segment that moves leaves its columns behind.
	return errors.Join(b.local.tidy(ctx), b.Offload(ctx), b.local.db.dropGarbage(ctx), b.remote.Tidy(ctx))
}

func (b *bucketBackend) check(ctx context.Context, c *checker) error {
	for _, t := range c.tables {
		for s := range packedBlocks(t) {
			// Each pack is read from the bucket itself, since the caches could hide damage.
			if _, err := readWholePack(ctx, b.remote.Bucket(), s); err != nil {
				if err := cmp.Or(context.Cause(ctx), c.noteDamage(storeerr.IO("read", t.label(), err))); err != nil {
					return err
				}
			}
		}
	}
	if err := b.local.check(ctx, c); err != nil {
		return err
	}
	return c.noteDamage(b.remote.VerifyCheckpoint(ctx))
}

func (b *bucketBackend) close() error { return errors.Join(b.remote.Close(), b.local.close()) }

// upkeepAccess is the database as the upkeep of its bucket sees it. It implements [remote.Database].
type upkeepAccess struct {
	db *DB
	notes
	replayer
	*bucketBackend
}

func (a upkeepAccess) Enter() error            { return a.db.Enter() }
func (a upkeepAccess) Leave()                  { a.db.Leave() }
func (a upkeepAccess) Writable() error         { return a.db.writable() }
func (a upkeepAccess) Packs() *pack.References { return &a.db.packs }
func (a upkeepAccess) LastCommit() uint64      { return a.db.current.Load().number }

func (a upkeepAccess) Catalogue() (c *remote.Catalogue, err error) {
	a.db.whileSettled(func() { c, err = a.settledCatalogue() })
	return c, err
}

func (a upkeepAccess) settledCatalogue() (*remote.Catalogue, error) {
	if err := a.db.writable(); err != nil {
		return nil, err // Pebble may have a commit that failed
	}
	packs := map[string]bool{}
	for _, s := range a.db.pipeline.index.segments {
		if p := s.pack.Load(); p != nil {
			packs[p.Key] = true
		} else if !s.inline {
			return nil, nil
		}
	}
	c := &remote.Catalogue{Commit: a.db.pipeline.head.number, Packs: packs}
	if a.db.replica != nil {
		// Pebble has the position of the last commit, and the objects since then are empty.
		c.Position = a.db.replica.Position()
		if err := a.db.wrote(pebbleOf(a.db).Set([]byte{remote.PositionNote}, c.Position.Append(nil), pebble.NoSync)); err != nil {
			return nil, err
		}
	}
	var err error
	if c.Entries, err = pebbleOf(a.db).NewIter(&pebble.IterOptions{UpperBound: []byte{remote.PositionNote + 1}}); err != nil {
		return nil, storeerr.IO("read", "the catalogue", err)
	}
	return c, nil
}
