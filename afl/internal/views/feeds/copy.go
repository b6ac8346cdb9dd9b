// Package feeds carries rows into and out of streams: INSERT, COPY and Kafka topics on the way in, and
// subscribe on the way out.
//
// A feed cuts its rows into micro-batches and hands each to a [maintenance.Step], which does the rest.
// It stores nothing itself.
package feeds

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Copier copies rows into one stream for as long as they keep coming.
type Copier struct {
	m *maintenance.Maintainer
	o *catalogue.Object
}

// NewCopier returns a copier into the named stream, or nil if no stream, transform or view has the name.
func NewCopier(m *maintenance.Maintainer, snapshot *store.Snapshot, name string) (*Copier, error) {
	reader := m.At(snapshot)
	if reader.Kind(name) == "" {
		return nil, nil
	}
	o, err := writableStream(reader, catalogue.SyntaxOf(name))
	return &Copier{m, o}, err
}

// Shape returns the attributes that a writer gives.
func (c *Copier) Shape() plan.Shape {
	return plan.Shape{Columns: catalogue.ColumnsOf(c.o.WritableAttrs())}
}

// Copy commits the rows that next gives, a micro-batch at a time, until next returns [io.EOF]. It returns how many rows
// were accepted. Next is called on another goroutine, so that one micro-batch is read while the one before is committed.
// If Copy fails, a last call of next may still be under way.
func (c *Copier) Copy(ctx context.Context, next func() (*chunk.Batch, error), notify func(string)) (accepted int64, err error) {
	ctx, cancel := context.WithCancel(ctx)
	buffer := &copyBuffer{status: c.m.Status(c.o), ready: make(chan struct{}, 1)}
	buffer.room = sync.NewCond(&buffer.mu)
	defer buffer.abandon(cancel)
	go func() { buffer.end(exec.Guard(func() error { return buffer.fill(ctx, c.uniform(next)) })) }()

	for read := int64(0); ; {
		batch, end := buffer.take(ctx)
		if end != nil && !errors.Is(end, io.EOF) {
			buffer.status.Uncommitted.Release(batch.reserved)
			return accepted, errAfterCommits(end, "", accepted)
		}
		taken, err := c.commit(ctx, batch, notify)
		if err != nil {
			place := fmt.Sprintf("COPY, rows %d to %d: ", read+1, read+int64(batch.rows.Len))
			if one, ok := errors.AsType[maintenance.RowError](err); ok {
				place = fmt.Sprintf("COPY, row %d: ", read+int64(one.Row)+1)
			}
			return accepted, errAfterCommits(err, place, accepted)
		}
		accepted, read = accepted+taken, read+int64(batch.rows.Len)
		if end != nil {
			return accepted, nil
		}
	}
}

// uniform has the stream's time always come in milliseconds and any other datetime in seconds, so that batches can be joined.
func (c *Copier) uniform(next func() (*chunk.Batch, error)) func() (*chunk.Batch, error) {
	attrs := c.o.WritableAttrs()
	var out chunk.Batch
	return func() (*chunk.Batch, error) {
		b, err := next()
		if err != nil || b.Len == 0 {
			return b, err
		}
		out.Len, out.Cols = b.Len, append(out.Cols[:0], b.Cols...)
		for i, a := range attrs {
			switch v := &out.Cols[i]; {
			case a.Name == c.o.Time && v.Type == array.Datetime:
				*v = maintenance.InMilliseconds(v)
			case a.Name != c.o.Time && v.Type != a.Type:
				*v = maintenance.InSeconds(v)
			}
		}
		return &out, nil
	}
}

func (c *Copier) commit(ctx context.Context, batch microBatch, notify func(string)) (accepted int64, err error) {
	defer c.m.Status(c.o).Uncommitted.Release(batch.reserved)
	if batch.rows.Len == 0 {
		return 0, nil
	}
	notices, err := c.m.Update(ctx, c.o.Name, func(s *maintenance.Step) error {
		o, err := s.Current(c.o)
		if err == nil {
			accepted, err = s.Append(o, &batch.rows)
		}
		return err
	})
	for _, notice := range notices {
		notify(notice)
	}
	return accepted, err
}

func errAfterCommits(err error, place string, committed int64) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return err
	}
	return sqlerr.New(cause.Code, "%s%w; %d rows were committed before it", place, err, committed).WithHint(cause.Hint)
}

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
	status *maintenance.Status
	// ready wakes the committing goroutine when the micro-batch gets its first row, is full, or is the last.
	ready chan struct{}

	mu       sync.Mutex
	room     *sync.Cond
	filling  microBatch
	ended    error
	lastRows int
}

func wake(ready chan<- struct{}) {
	select {
	case ready <- struct{}{}:
	default:
	}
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
	if err := buffer.status.Uncommitted.Acquire(ctx, charge); err != nil {
		return 0, err
	}
	buffer.mu.Lock()
	defer buffer.mu.Unlock()
	if buffer.ended != nil {
		buffer.status.Uncommitted.Release(charge)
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
		wake(buffer.ready)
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
	wake(buffer.ready)
}

func (buffer *copyBuffer) abandon(cancel func()) {
	buffer.end(context.Canceled)
	cancel()
	batch, _ := buffer.take(context.Background())
	buffer.status.Uncommitted.Release(batch.reserved)
}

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
