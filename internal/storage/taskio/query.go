// Package taskio lets the tasks of a query, in other processes, read and write a database through its bucket.
//
// A task has no catalogue and no directory. The server's side is a [Query] and the task's a [Worker], and
// all that passes between them is three kinds of message.
//
//	server                                     task
//	Query.Encode   -- portions of arrays -->   Worker.Decode, and then ordinary scans
//	Query.Target   -- the array to write -->   Worker.Write, which writes packs
//	Query.Adopt    <-- a manifest of those --
//
// Nothing that a task writes is seen until the server has adopted it and committed. The packs of an
// attempt that failed or lost are never adopted, and are garbage once the query has ended.
package taskio

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"arrayd/internal/chunk/codec"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/checksum"
	"arrayd/internal/storage/pack"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/store"
	"arrayd/internal/storage/storeerr"
)

// Query is a query whose tasks use the bucket. Until it ends, its inputs and its objects stay.
// Its methods may be called concurrently.
type Query struct {
	id     string
	remote *remote.Remote
	inputs *store.Snapshot

	mu       sync.Mutex
	ended    bool
	portions *store.PortionEncoder
}

// StartQuery pins the inputs and durably records a query, so that a restart stops its tasks.
func StartQuery(ctx context.Context, db *store.DB, inputs *store.Snapshot) (*Query, error) {
	r := db.Remote()
	if r == nil {
		return nil, sqlerr.New(sqlerr.Unsupported, "tasks need a database with a bucket")
	}
	id, err := r.StartQuery(ctx)
	if err != nil {
		return nil, err
	}
	q := &Query{id: id, remote: r, inputs: inputs.Share()}
	q.portions = store.NewPortionEncoder(q.uploadBlocks)
	return q, nil
}

// ID returns a name that no other query ever has.
func (q *Query) ID() string { return q.id }

// Prefix returns what the keys of the query's scratch objects must start with.
func (q *Query) Prefix() string { return remote.QueryPrefix(q.id) }

// End tells the query's tasks to stop, and leaves to the collector whatever they wrote that
// was not adopted. A second call does nothing.
func (q *Query) End() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.ended {
		q.ended = true
		q.remote.EndQuery(q.id)
		q.inputs.Release()
	}
}

// whileRunning calls f unless the query has ended, and keeps it from ending meanwhile.
func (q *Query) whileRunning(f func() error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ended {
		return sqlerr.New(sqlerr.Internal, "a query is used after its end")
	}
	return f()
}

// Encode returns the portions as [Worker.Decode] reads them. Blocks that only this machine has
// are copied to the bucket first, once for the query.
func (q *Query) Encode(ctx context.Context, portions ...*store.Portion) ([]byte, error) {
	body := codec.AppendCount(nil, len(portions))
	err := q.whileRunning(func() (err error) {
		for _, p := range portions {
			if body, err = q.portions.Append(ctx, body, p); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return checksum.Seal(body), nil
}

func (q *Query) uploadBlocks(ctx context.Context, blocks [][][]byte) (*pack.Index, error) {
	contents := pack.LayOut(q.Prefix()+"blocks-"+rand.Text(), blocks)
	return contents.Index, contents.WriteScratch(ctx, q.remote.Bucket())
}

// Target returns what [Worker.Write] needs in order to write cells of a writer's version. An array that
// has no grid yet gets the chunk lengths like, if they suit its schema. Like may be nil.
func (q *Query) Target(w *store.Writer, like []uint64) []byte {
	w.FixGrid(like)
	return q.target(w)
}

func (q *Query) target(w *store.Writer) []byte {
	return checksum.Seal(w.AppendArray(codec.AppendSized(nil, q.id)))
}

// Adopt adds to a writer's version the cells that tasks wrote, given the key of each task's manifest.
// The cells of each task are a part, under the rule of a [store.Appender]. If Adopt fails, so does the commit.
func (q *Query) Adopt(ctx context.Context, w *store.Writer, manifests ...string) error {
	const readsAtOnce = 16
	target := q.target(w)
	reads, readsCtx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	for _, key := range manifests {
		reads.Go(func() error { return q.adoptManifest(readsCtx, w, target, key) })
	}
	if err := reads.Wait(); err != nil {
		return w.Fail(err)
	}
	return w.Fail(q.remote.ConfirmOwner(ctx))
}

func (q *Query) adoptManifest(ctx context.Context, w *store.Writer, target []byte, key string) (err error) {
	defer storeerr.ContainPanic(&err)
	message, err := q.remote.Bucket().Get(ctx, key)
	if err != nil {
		return err
	}
	var manifest store.Manifest
	err = readMessage(key, message, func(in *codec.Input) (err error) {
		if !bytes.Equal(in.Sized(), target) {
			return errors.New("it is for another query or array")
		}
		manifest, err = w.ReadManifest(in)
		return err
	})
	if err != nil {
		return err
	}
	// After the query's end, the collector may have deleted the packs.
	return q.whileRunning(func() error {
		w.Adopt(manifest)
		return nil
	})
}
