package feeds

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"arrayd/afl/internal/views/maintenance"
	"arrayd/chunk"
)

// microBatch is the rows that one step commits.
type microBatch struct {
	rows  chunk.Batch
	began time.Time
	// reserved is the bytes that it holds of [maintenance.Status.Uncommitted].
	reserved int64
}

func (b *microBatch) isFull() bool {
	return b.rows.Len >= maintenance.MicroBatchRows || b.reserved >= maintenance.MicroBatchBytes
}

// copyBuffer holds the micro-batch that the reading goroutine fills and the committing goroutine takes.
type copyBuffer struct {
	// uncommitted is the stream's [maintenance.Status.Uncommitted]. It is kept here, since a stream that is dropped loses its status.
	uncommitted *semaphore.Weighted
	// ready wakes the committing goroutine when the micro-batch gets its first row, is full, or is the last.
	ready maintenance.Signal

	mu       sync.Mutex
	room     *sync.Cond
	filling  microBatch
	ended    error
	lastRows int
}

func (buffer *copyBuffer) fill(ctx context.Context, next func() (*chunk.Batch, error)) error {
	for {
		b, err := next()
		for from := 0; err == nil && from < b.Len; {
			from, err = buffer.add(ctx, b, from)
		}
		if err != nil {
			return err
		}
	}
}

// add waits for room, and appends as many of b's rows as fit, starting at from. It returns the first row that is left.
func (buffer *copyBuffer) add(ctx context.Context, b *chunk.Batch, from int) (int, error) {
	buffer.mu.Lock()
	for buffer.filling.isFull() && buffer.ended == nil {
		buffer.room.Wait()
	}
	to := min(b.Len, from+maintenance.MicroBatchRows-buffer.filling.rows.Len)
	buffer.mu.Unlock()
	charge := int64(min(b.Bytes()/b.Len*(to-from), maintenance.MostUncommitted))
	if err := buffer.uncommitted.Acquire(ctx, charge); err != nil {
		return 0, err
	}
	buffer.mu.Lock()
	defer buffer.mu.Unlock()
	if buffer.ended != nil {
		buffer.uncommitted.Release(charge)
		return 0, buffer.ended
	}
	first := buffer.filling.rows.Len == 0
	if first {
		buffer.filling.began = time.Now()
		buffer.reserve(b)
	}
	buffer.filling.rows.Append(b, from, to)
	buffer.filling.reserved += charge
	if first || buffer.filling.isFull() {
		buffer.ready.Raise()
	}
	return to, nil
}

// reserve gives a new micro-batch room for as many rows as the last had, since growing costs as much as filling.
func (buffer *copyBuffer) reserve(like *chunk.Batch) {
	buffer.filling.rows.Reset(len(like.Cols))
	for c := range like.Cols {
		buffer.filling.rows.Cols[c].Reset(like.Cols[c].Type, buffer.lastRows)
		buffer.filling.rows.Cols[c].Reset(like.Cols[c].Type, 0)
	}
}

func (buffer *copyBuffer) end(err error) {
	buffer.mu.Lock()
	defer buffer.mu.Unlock()
	if buffer.ended == nil {
		buffer.ended = err
	}
	buffer.room.Broadcast()
	buffer.ready.Raise()
}

func (buffer *copyBuffer) abandon(cancel func()) {
	buffer.end(context.Canceled)
	cancel()
	batch, _ := buffer.take(context.Background())
	buffer.release(batch)
}

// release makes room for more input, once a micro-batch has been committed or dropped.
func (buffer *copyBuffer) release(batch microBatch) { buffer.uncommitted.Release(batch.reserved) }

// take waits until the micro-batch is full, old enough or the last, and returns it. The error says why no other will
// follow.
func (buffer *copyBuffer) take(ctx context.Context) (microBatch, error) {
	for {
		buffer.mu.Lock()
		taken, ended := buffer.filling, buffer.ended
		wait := maintenance.MostWait - time.Since(taken.began)
		if ended != nil || taken.isFull() || taken.rows.Len > 0 && wait <= 0 {
			defer buffer.mu.Unlock()
			buffer.filling, buffer.lastRows = microBatch{}, taken.rows.Len
			buffer.room.Broadcast()
			if taken.isFull() && !errors.Is(ended, context.Canceled) {
				ended = nil // A full micro-batch is committed even if a bad row follows it. The next call reports that.
			}
			return taken, ended
		}
		buffer.mu.Unlock()
		var due <-chan time.Time
		if taken.rows.Len > 0 {
			due = time.After(wait)
		}
		select {
		case <-buffer.ready:
		case <-due:
		case <-ctx.Done():
			return microBatch{}, context.Cause(ctx)
		}
	}
}
