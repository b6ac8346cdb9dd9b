package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"time"

	"arrayd/internal/storage/bucket"
)

// QueryPrefix returns what the keys of a query's scratch objects start with.
func QueryPrefix(id string) string { return queriesPrefix + id + "/" }

// stopKey names the object that tells a query's tasks to stop.
func stopKey(id string) string { return QueryPrefix(id) + "stop" }

// IsStopped is how a task finds out that its query has ended.
func IsStopped(ctx context.Context, b *bucket.Bucket, id string) (bool, error) {
	_, err := b.Get(ctx, stopKey(id))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// StartQuery durably records a query, so that a restart stops its tasks, and returns an id that no other
// query ever has. The collector spares the query's objects until [Remote.EndQuery].
func (r *Remote) StartQuery(ctx context.Context) (id string, err error) {
	if err := r.db.Enter(); err != nil {
		return "", err
	}
	defer r.db.Leave()
	if err := r.ConfirmOwner(ctx); err != nil {
		return "", err
	}
	id = rand.Text()
	r.running.Store(id, true)
	if err := r.db.SetNote(QueryNote, id, nil); err != nil {
		r.running.Delete(id)
		return "", err
	}
	return id, nil
}

// EndQuery tells a query's tasks to stop, and leaves its objects to the collector.
func (r *Remote) EndQuery(id string) {
	// Nobody need wait long: the upkeep stops whatever this does not.
	const timeout = 5 * time.Second
	defer r.running.Delete(id)
	if r.db.Enter() != nil {
		return
	}
	defer r.db.Leave()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if err := r.stopQuery(ctx, id); err != nil {
		r.log.Error("cannot tell a query's tasks to stop yet", "query", id, "error", err)
	}
}

func (r *Remote) stopQuery(ctx context.Context, id string) error {
	if err := r.bucket.Put(ctx, stopKey(id), nil); err != nil {
		return err
	}
	r.running.Delete(id)
	r.sweepDue.Store(true)
	return r.db.DeleteNote(QueryNote, id)
}

// StopAbandoned stops the recorded queries that are not running, such as an earlier process's.
func (r *Remote) StopAbandoned(ctx context.Context) error {
	recorded, err := r.db.ReadNotes(QueryNote)
	if err != nil {
		return err
	}
	for id := range recorded {
		if r.isRunning(id) {
			continue
		}
		if err := r.stopQuery(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (r *Remote) isRunning(id string) bool {
	_, running := r.running.Load(id)
	return running
}
