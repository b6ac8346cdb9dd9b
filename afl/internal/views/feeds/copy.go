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

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgcopy"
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
	buffer := &copyBuffer{uncommitted: c.m.Status(c.o).Uncommitted, ready: maintenance.NewSignal()}
	buffer.room = sync.NewCond(&buffer.mu)
	defer buffer.abandon(cancel)
	go func() { buffer.end(exec.Guard(func() error { return buffer.fill(ctx, c.uniform(next)) })) }()

	for read := int64(0); ; {
		batch, end := buffer.take(ctx)
		if end != nil && !errors.Is(end, io.EOF) {
			buffer.release(batch)
			return accepted, errAfterCommits(end, accepted)
		}
		taken, err := c.commit(ctx, &batch.rows, notify)
		buffer.release(batch)
		if err != nil {
			return accepted, errAfterCommits(inRows(err, read, batch.rows.Len), accepted)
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

func (c *Copier) commit(ctx context.Context, rows *chunk.Batch, notify func(string)) (accepted int64, err error) {
	if rows.Len == 0 {
		return 0, nil
	}
	notices, err := c.m.Update(ctx, c.o.Name, func(s *maintenance.Step) error {
		o, err := s.Current(c.o)
		if err == nil {
			accepted, err = s.Append(o, rows)
		}
		return err
	})
	for _, notice := range notices {
		notify(notice)
	}
	return accepted, err
}

// inRows says in which rows a step failed: the one at fault, or else all of a micro-batch that follows so many others.
func inRows(err error, before int64, rows int) error {
	if _, ok := errors.AsType[*sqlerr.Error](err); !ok {
		return err
	}
	if one, ok := errors.AsType[maintenance.RowError](err); ok {
		return pgcopy.RefusedRows{Place: fmt.Sprint("row ", before+int64(one.Row)+1), Cause: err}
	}
	return pgcopy.RefusedRows{Place: fmt.Sprintf("rows %d to %d", before+1, before+int64(rows)), Cause: err}
}

// errAfterCommits adds to a user's error how many rows stay in the stream.
func errAfterCommits(err error, committed int64) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return err
	}
	return sqlerr.New(cause.Code, "%w; %d rows were committed before it", err, committed).WithHint(cause.Hint)
}
