package taskio

import (
	"context"
	"crypto/rand"

	"arrayd/internal/chunk/codec"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/checksum"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/store"
)

// Worker is storage as a task has it: portions to read and packs to write. Its methods may be called concurrently.
type Worker struct {
	bucket *bucket.Bucket
	query  string
	space  *store.Workspace
}

// NewWorker returns a worker for a task of the query with the given [Query.ID]. The caller closes the
// bucket. Of the options, only the sizes and the budget count.
func NewWorker(b *bucket.Bucket, query string, options store.Options) *Worker {
	return &Worker{bucket: b, query: query, space: store.NewTaskWorkspace(b, query, options)}
}

// Stopped reports whether the query has ended, so that its tasks should.
func (w *Worker) Stopped(ctx context.Context) (bool, error) {
	return remote.IsStopped(ctx, w.bucket, w.query)
}

// Decode returns the portions that [Query.Encode] was given.
func (w *Worker) Decode(encoded []byte) (portions []*store.Portion, err error) {
	err = readMessage("a task's list of blocks", encoded, func(in *codec.Input) error {
		for range in.Count(len(in.Rest())) {
			p, err := w.space.ReadPortion(in)
			if err != nil {
				return err
			}
			portions = append(portions, p)
		}
		return nil
	})
	return portions, err
}

// Write has fill append cells to the array that [Query.Target] described. It writes them under fresh
// names, and returns the key of a manifest for [Query.Adopt].
func (w *Worker) Write(ctx context.Context, target []byte, fill func(*store.Writer) error) (manifest string, err error) {
	var table *store.Table
	err = readMessage("a task's target", target, func(in *codec.Input) (err error) {
		if string(in.Sized()) != w.query {
			in.Fail("it is for another query")
		}
		table, err = w.space.ReadArray(in)
		return err
	})
	if err != nil {
		return "", err
	}
	written, err := table.WriteDetached(ctx, fill)
	if err != nil {
		return "", err
	}
	manifest = remote.QueryPrefix(w.query) + "manifest-" + rand.Text()
	return manifest, w.bucket.Put(ctx, manifest, checksum.Seal(written.Append(codec.AppendSized(nil, target))))
}
