package afl

import (
	"context"
	"fmt"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/views/feeds"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// StreamColumns returns the attributes that the writer of a stream gives, or nil if the name is
// not a stream's. For a view, a transform or a stream that reads from Kafka it returns an error.
func (e *Engine) StreamColumns(name string) ([]Column, error) {
	_, columns, err := e.copier(name)
	return columns, err
}

func (e *Engine) copier(name string) (*feeds.Copier, []Column, error) {
	snapshot := e.data.Snapshot()
	defer snapshot.Release()
	copier, err := e.views.Copier(snapshot, name)
	if copier == nil || err != nil {
		return nil, nil, err
	}
	columns, err := columnsOf(bind.New(e.environment(context.Background(), snapshot, nil), nil), copier.Shape())
	return copier, columns, err
}

// Append sends rows to a stream. It calls next until that returns [io.EOF], and each batch has the
// stream's [Engine.StreamColumns]. Rows are committed as they come, 65,536 or 100 ms' worth at a
// time, so an error leaves the earlier ones. The result has the tag "COPY n", for n accepted rows.
//
// The function next runs on another goroutine. Its last call may still be under way when Append returns an error.
//
// A datetime column may be given as int64 milliseconds since 1970. If it is the stream's time, it keeps that precision.
func (e *Engine) Append(ctx context.Context, name string, next func() (*chunk.Batch, error)) (*Result, error) {
	if err := mayWrite(ctx); err != nil {
		return nil, err
	}
	if e.branch != nil {
		return nil, sqlerr.CannotTakePart("Append").WithHint("Call it on the engine that the transaction came from.")
	}
	copier, columns, err := e.copier(name)
	if err != nil {
		return nil, err
	}
	if copier == nil {
		return nil, sqlerr.New(sqlerr.NoSuchArray, "there is no stream %s", name)
	}
	return e.start(ctx, "COPY "+name+" FROM STDIN", func(result *Result) error {
		accepted, err := copier.Copy(result.run.Context(), func() (*chunk.Batch, error) {
			b, err := next()
			if err != nil || b.Len == 0 {
				return b, err
			}
			given := slices.Clone(columns)
			for c := range min(len(given), len(b.Cols)) {
				if given[c].Type == array.Datetime && b.Cols[c].Type == array.Int64 {
					given[c].Type = array.Int64
				}
			}
			return b, checkBatch(b, given)
		}, result.notices.Inform)
		result.outcome = bind.Outcome{Tag: fmt.Sprint("COPY ", accepted), Written: []string{name}}
		return err
	})
}

// Endless reports whether the result is a subscription, whose rows should be passed on as they come.
func (r *Result) Endless() bool { return r.endless }
