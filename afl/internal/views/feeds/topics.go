package feeds

import (
	"context"
	"errors"
	"slices"
	"time"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/kafka"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/array"
	"arrayd/internal/brokers"
	"arrayd/internal/wait"
)

// ReadTopics keeps every active Kafka stream fed from its topic, until the database closes.
// It connects to no broker but those that are allowed.
func ReadTopics(m *maintenance.Maintainer, access brokers.Access) {
	supervise(m, readerSettingsOf, func(ctx context.Context, o *catalogue.Object, r readerSettings) {
		(&topicReader{m: m, access: access, o: o, status: m.Status(o), pauses: r.pauses}).run(ctx)
	})
}

// readerSettings is what a topic's reader takes to be fixed, so that a change starts another reader.
// Its parser depends on the number of attributes and on max_ahead.
type readerSettings struct {
	attrs            int
	maxAhead, pauses int64
}

func readerSettingsOf(reader *maintenance.Reader, o *catalogue.Object) (_ readerSettings, isRead bool) {
	if o.Kind != catalogue.Stream || o.Kafka == "" {
		return readerSettings{}, false
	}
	p, err := reader.Progress(o)
	return readerSettings{len(o.Attrs), o.MaxAhead, reader.Maintainer.Status(o).Pauses.Load()}, err == nil && !p.Inactive
}

type topicReader struct {
	m      *maintenance.Maintainer
	access brokers.Access
	o      *catalogue.Object
	status *maintenance.Status
	// position is what the stream had committed when the reader last looked.
	position kafka.Position
	// pauses is how often the stream had been deactivated when the reader started.
	pauses int64
	staging
}

// wasPaused reports whether the stream has been deactivated since the reader started. What the reader has fetched
// is then dropped, and the next reader finds the topic as it is by then.
func (t *topicReader) wasPaused() bool { return t.status.Pauses.Load() != t.pauses }

// run reads until it is stopped, and starts again after each failure.
func (t *topicReader) run(ctx context.Context) {
	acceptGap := false
	for retry := new(backOff); ctx.Err() == nil; {
		began, resumed := time.Now(), t.status.Activations.Load()
		err := exec.Guard(func() error { return t.read(ctx, acceptGap) })
		if ctx.Err() != nil || t.wasPaused() {
			return
		}
		if acceptGap = errors.Is(err, kafka.ErrGap); !acceptGap {
			t.status.Report(err)
			retry.wait(ctx, began)
			continue
		}
		resumed = max(resumed, t.status.Activations.Load())
		t.status.Report(errors.New(err.Error() + "; activate(" + t.o.Name + ") accepts the gap"))
		for t.status.Activations.Load() == resumed && ctx.Err() == nil {
			wait.For(ctx, lookEvery)
		}
	}
}

func (t *topicReader) config() kafka.Config {
	return kafka.Config{Access: t.access, Seeds: t.o.Brokers(), Topic: t.o.Topic, From: t.position, Latest: t.o.Start == "latest"}
}

// read makes steps until one fails.
func (t *topicReader) read(ctx context.Context, acceptGap bool) error {
	snapshot := t.m.DB().Snapshot()
	p, err := t.m.At(snapshot).Progress(t.o)
	snapshot.Release()
	if err != nil {
		return err
	}
	t.position = p.Position
	for err = t.readOn(ctx, acceptGap); errors.Is(err, errMovedOn); {
		t.status.Report(nil)
		err = t.readOn(ctx, false)
	}
	return err
}

// readOn opens the topic at the committed position, and makes steps until one fails or is staged.
func (t *topicReader) readOn(ctx context.Context, acceptGap bool) error {
	config := t.config()
	config.AcceptGap = acceptGap
	topic, err := kafka.Open(ctx, config, parserOf(t.o))
	if err != nil {
		return err
	}
	defer topic.Close()
	for err = t.commitRecords(ctx, nil, topic.Start()); err == nil; {
		t.status.Lag.Store(topic.Lag())
		err = t.step(ctx, topic)
	}
	return err
}

func (t *topicReader) step(ctx context.Context, topic *kafka.Reader[parsed]) error {
	staged, err := t.choosesCluster(topic)
	if err != nil {
		return err
	}
	if !staged || topic.Lag() == 0 { // The failure of a stage stays on show until one succeeds.
		t.status.Report(nil)
	}
	if staged {
		return t.stagedStep(ctx, topic)
	}
	return t.localStep(ctx, topic)
}

// localStep has the server read some records, if any come soon.
func (t *topicReader) localStep(ctx context.Context, topic *kafka.Reader[parsed]) (err error) {
	began, waits := time.Now(), topic.Lag() == 0
	var records []record
	// A slow broker's time is part of the step's, unless there is nothing to fetch.
	for isAwaited := true; isAwaited; isAwaited = !waits && len(records) == 0 && topic.Lag() > 0 {
		if records, err = topic.Next(ctx, maintenance.MicroBatchRows); err != nil {
			return err
		}
	}
	if len(records) == 0 {
		return nil
	}
	err = takeAll(records, func(some []record) error { return t.commitRecords(ctx, some, kafka.After(t.position, some)) })
	t.status.Intake.ObserveLocal(int64(len(records)), time.Since(began), waits)
	t.owed -= int64(len(records))
	return err
}

func (t *topicReader) commitRecords(ctx context.Context, records []record, position kafka.Position) error {
	rows := rowsOf(t.o, records)
	return t.commit(ctx, position, rejectsOf(records), func(s *maintenance.Step, o *catalogue.Object) error {
		_, err := s.Append(o, rows)
		return err
	})
}

var errSuperseded = errors.New("the stream was paused, or has been read on meanwhile")

// commit makes one step of some records and the position that follows them. Add gives the step the records' rows.
func (t *topicReader) commit(ctx context.Context, position kafka.Position, rejects []reject, add func(*maintenance.Step, *catalogue.Object) error) error {
	_, err := t.m.Update(ctx, t.o.Name, func(s *maintenance.Step) error {
		o, p, err := s.EditCurrent(t.o)
		if err != nil {
			return err
		}
		if p.Inactive || t.wasPaused() || !t.position.Equal(p.Position) {
			return errSuperseded
		}
		rejected := newRows(s.AttrsOf(catalogue.Ref{Output: catalogue.Rejected, Name: o.Name}))
		for _, r := range rejects {
			appendRow(rejected, []array.Value{{Int: int64(r.Partition)}, {Int: r.Offset}, {Text: r.Raw}, {Text: r.Message}})
		}
		p.Position, p.RowsSkipped, p.WallClock = position, p.RowsSkipped+int64(rejected.Len), max(p.WallClock, maintenance.Now())
		s.Emit(o, catalogue.Rejected, rejected, slices.Repeat([]int64{p.WallClock}, rejected.Len), p.WallClock)
		return add(s, o)
	})
	if err == nil {
		t.position = position
	}
	return err
}
