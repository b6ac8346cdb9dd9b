package maintenance

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/array"
	"arrayd/chunk"
)

// A stream's retained rows are stored as those of a view that has no core. A run has row_no and the attributes. If the
// stream keeps milliseconds that its time attribute cannot hold, the exact time comes between the two.

// exactTime is the column of a retained row's time in milliseconds.
var exactTime = plan.Column{Name: "$time", Type: array.Int64}

// bindRetained presents a stream's retained rows as a view.
func bindRetained(reader *Reader, o *catalogue.Object, p *catalogue.Progress) *boundView {
	shape := catalogue.StreamShape(o.Name, o.Attrs)
	if o.KeepsMilliseconds {
		shape.Columns = slices.Insert(slices.Clone(shape.Columns), 1, exactTime)
	}
	rows := rowsOf(shape)
	return &boundView{reader: reader, o: o, p: p, rows: rows, core: rows}
}

// retainedTimeName returns the column by which retained rows expire.
func retainedTimeName(o *catalogue.Object) string {
	if o.KeepsMilliseconds {
		return exactTime.Name
	}
	return cmp.Or(o.Time, catalogue.Arrival)
}

// retainedTime converts a value of the column [retainedTimeName] to milliseconds.
func retainedTime(o *catalogue.Object, value int64) int64 {
	if o.HasDatetime() && !o.KeepsMilliseconds {
		return TimeOfSeconds(value)
	}
	return value
}

// retain stores a batch of a stream that keeps its rows, and frees those that have expired.
func (s *Step) retain(o *catalogue.Object, batch *StreamBatch) error {
	u, err := s.updater(o)
	if err != nil {
		return err
	}
	rows := batch.Rows
	if o.KeepsMilliseconds && rows.Len > 0 {
		rows.Cols = slices.Insert(slices.Clone(rows.Cols), 1, integers(batch.times))
	}
	run, err := u.write(u.rows, plan.Held(u.rows.Shape(), &rows))
	if err != nil {
		return err
	}
	return u.keepRun(run)
}

// retainedRuns returns the rows that a stream keeps now, as they are stored.
func (reader *Reader) retainedRuns(o *catalogue.Object) (plan.Node, error) {
	clock, err := reader.presentClock(catalogue.Ref{Name: o.Name})
	if err != nil {
		return nil, err
	}
	v := bindRetained(reader, o, reader.Loaded(o))
	return v.expiryAt(clock).apply(v.concat(v.rows, v.p.Runs)), nil
}

// retainedRows returns the rows that a stream keeps now, as a query sees them.
func (reader *Reader) retainedRows(o *catalogue.Object) (plan.Node, error) {
	kept, err := reader.retainedRuns(o)
	if err != nil || !o.KeepsMilliseconds {
		return kept, err
	}
	return plan.Select(kept, catalogue.StreamShape(o.Name, o.Attrs), slices.Delete(plan.Span(0, len(kept.Shape().Columns)), 1, 2)), nil
}

// replay gives a new view the rows that its stream has kept.
func (s *Step) replay(o, stream *catalogue.Object, p *catalogue.Progress) error {
	kept, err := s.retainedRuns(stream)
	if err != nil {
		return err
	}
	ordered := plan.Input(kept, plan.Request{Columns: kept.Shape().All(), Order: exec.RowMajor(1)})
	return InMicroBatches(s.Execution, ordered, func(rows *chunk.Batch) error {
		times := rows.Cols[1].Ints
		if stream.KeepsMilliseconds {
			rows.Cols = slices.Delete(rows.Cols, 1, 2)
		} else {
			times = timesOf(stream, rows.Cols[1:])
		}
		in := newStreamBatch(rows, 0, times, p.Clock)
		in.Rows = *rows
		return s.consume(o, in)
	})
}
