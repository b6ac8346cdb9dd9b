package maintenance

import (
	"context"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/kafka"
	"arrayd/afl/internal/views/runs"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// A sink is a transform whose rows go to a Kafka topic. No step waits for a broker. A step stores the records in the
// sink's outbox, in its own commit. They are sent afterwards, and only when the brokers have them does a later step
// take them out. So no record is lost, none is sent for a step that failed, and a crash may send some twice.

var outboxShape = catalogue.StreamShape("outbox", []catalogue.Attribute{
	{Name: "key", Type: array.String, NotNull: true}, {Name: "value", Type: array.String, NotNull: true},
})

// bindOutbox presents a sink's outbox as a view that has no core, and whose rows expire when they have been sent.
func (reader *Reader) bindOutbox(o *catalogue.Object, p *catalogue.Progress) (*boundView, expiry) {
	rows := rowsOf(outboxShape)
	return &boundView{reader: reader, o: o, p: p, rows: rows, core: rows}, expiry{column: 0, typ: array.Int64, horizon: p.Sent - 1}
}

func (s *Step) outboxUpdater(o *catalogue.Object, p *catalogue.Progress) *updater {
	v, sent := s.bindOutbox(o, p)
	return &updater{boundView: v, s: s, expiring: sent}
}

// fillOutbox stores the rows that a transform has just emitted, if it is a sink.
func (s *Step) fillOutbox(o *catalogue.Object, p *catalogue.Progress) (err error) {
	rows := &s.pending[catalogue.Ref{Name: o.Name}].Rows
	if !o.IsSink() || rows.Len == 0 {
		return nil
	}
	shape, binder := catalogue.StreamShape(o.Name, o.Attrs), s.Binder(o)
	fields := make([]kafka.Field, len(shape.Columns))
	for c, column := range shape.Columns {
		fields[c].Column = column
		if fields[c].Texts, err = binder.LabelsOf(column); err != nil {
			return err
		}
	}
	records, err := kafka.Encode(fields, shape.Index(o.Key), rows)
	if err != nil {
		return err
	}
	u := s.outboxUpdater(o, p)
	run, err := u.write(u.rows, plan.Held(outboxShape, records))
	if err == nil {
		p.Runs, err = u.appendRuns(p.Runs, run)
	}
	return err
}

// unsent returns how many records wait in a sink's outbox.
func unsent(p *catalogue.Progress) int64 { return p.NextRowNo[""] - p.Sent }

// Unsent returns the first records in a sink's outbox, in order: at most so many, and about a micro-batch's bytes.
func (m *Maintainer) Unsent(ctx context.Context, o *catalogue.Object, most int64) (*chunk.Batch, error) {
	snapshot, records := m.db.Snapshot(), new(chunk.Batch)
	defer snapshot.Release()
	reader := m.At(snapshot)
	p, err := reader.Progress(o)
	if err != nil || unsent(p) == 0 {
		return records, err
	}
	v, _ := reader.bindOutbox(o, p)
	list := slices.DeleteFunc(slices.Clone(p.Runs), func(run runs.Descriptor) bool { return run.Low >= p.Sent+most })
	next := plan.Where(v.concat(v.rows, list), where.Between(0, p.Sent, p.Sent+most-1))
	r, bytes := m.NewExecution(ctx), 0
	defer r.Close()
	return records, EachBatch(r, plan.Input(next, plan.Request{Columns: outboxShape.All(), Order: exec.RowMajor(1)}), func(b *chunk.Batch) error {
		if bytes < MicroBatchBytes {
			records.Append(b, 0, b.Len)
			bytes += b.Bytes()
		}
		return nil
	})
}

// MarkSent takes the records before a row_no out of a sink's outbox.
func (s *Step) MarkSent(o *catalogue.Object, next int64) error {
	o, p, err := s.EditCurrent(o)
	if err != nil {
		return err
	}
	p.Sent = max(p.Sent, next)
	return s.outboxUpdater(o, p).expire(false)
}
