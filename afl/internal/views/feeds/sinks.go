package feeds

import (
	"context"
	"fmt"
	"time"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/kafka"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/internal/brokers"
	"arrayd/internal/wait"
)

// WriteTopics sends the records of every sink to its topic, until the database closes. A sink that is inactive takes no
// new rows, but still sends those that it has.
func WriteTopics(m *maintenance.Maintainer, access brokers.Access) {
	isSink := func(_ *maintenance.Reader, o *catalogue.Object) (struct{}, bool) { return struct{}{}, o.IsSink() }
	supervise(m, isSink, func(ctx context.Context, o *catalogue.Object, _ struct{}) {
		w := sinkWriter{m: m, access: access, o: o, status: m.Status(o)}
		for retry := new(backOff); ctx.Err() == nil; {
			began := time.Now()
			w.status.Report(exec.Guard(func() error { return w.write(ctx) }))
			retry.wait(ctx, began)
		}
	})
}

type sinkWriter struct {
	m      *maintenance.Maintainer
	access brokers.Access
	o      *catalogue.Object
	status *maintenance.Status
}

// write empties the sink's outbox again and again, until something fails.
func (w sinkWriter) write(ctx context.Context) error {
	topic, err := kafka.NewWriter(ctx, kafka.Destination{
		Access: w.access, Seeds: w.o.Brokers(), Topic: w.o.Topic, Sink: fmt.Sprint(w.o.Name, "/", w.o.ID), Keyed: w.o.Key != "",
	})
	if err != nil {
		return err
	}
	defer topic.Close()
	for ctx.Err() == nil {
		if err := w.sendSome(ctx, topic); err != nil {
			return err
		}
		w.status.Report(nil)
	}
	return nil
}

func (w sinkWriter) sendSome(ctx context.Context, topic *kafka.Writer) error {
	records, err := w.m.Unsent(ctx, w.o, kafka.MostSent)
	if err != nil || records.Len == 0 {
		wait.For(ctx, lookEvery)
		return err
	}
	if err := topic.Send(ctx, records); err != nil {
		return err
	}
	next := records.Cols[0].Int(records.Len-1) + 1
	_, err = w.m.Update(ctx, w.o.Name, func(s *maintenance.Step) error { return s.MarkSent(w.o, next) })
	return err
}
