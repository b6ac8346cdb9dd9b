package feeds

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/kafka"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/brokers"
	"arrayd/internal/sqlerr"
)

// ReadTopics keeps every active Kafka stream fed from its topic, until the database closes.
// It connects to no broker but those that are allowed.
func ReadTopics(m *maintenance.Maintainer, access brokers.Access) {
	supervise(m, readingOf, func(ctx context.Context, o *catalogue.Object, r reading) {
		(&topicReader{m: m, access: access, o: o, status: m.Status(o), pauses: r.pauses}).run(ctx)
	})
}

// reading is what a topic's reader takes to be fixed. Its parser has the stream's attributes and max_ahead.
type reading struct {
	attrs            int
	maxAhead, pauses int64
}

func readingOf(reader *maintenance.Reader, o *catalogue.Object) (_ reading, isRead bool) {
	if o.Kind != catalogue.Stream || o.Kafka == "" {
		return reading{}, false
	}
	p, err := reader.Progress(o)
	return reading{len(o.Attrs), o.MaxAhead, reader.Maintainer.Status(o).Pauses.Load()}, err == nil && !p.Inactive
}

type topicReader struct {
	m       *maintenance.Maintainer
	access  brokers.Access
	o       *catalogue.Object
	status  *maintenance.Status
	// position is what the stream had committed when the reader last looked.
	position kafka.Position
	// pauses is the stream's count of them when the reader started.
	pauses int64
}

// wasPaused reports whether the stream has been deactivated since the reader started. What the reader has fetched
// is then dropped, and the next reader finds the topic as it is by then.
func (t *topicReader) wasPaused() bool { return t.status.Pauses.Load() != t.pauses }

// run reads until it is stopped, and starts again after each failure.
func (t *topicReader) run(ctx context.Context) {
	acceptGap := false
	for pause := new(backOff); ctx.Err() == nil; {
		began, resumed := time.Now(), t.status.Activations.Load()
		err := exec.Guard(func() error { return t.read(ctx, acceptGap) })
		if ctx.Err() != nil || t.wasPaused() {
			return
		}
		if acceptGap = errors.Is(err, kafka.ErrGap); !acceptGap {
			t.status.Report(err)
			pause.wait(ctx, began)
			continue
		}
		resumed = max(resumed, t.status.Activations.Load())
		t.status.Report(errors.New(err.Error() + "; activate(" + t.o.Name + ") accepts the gap"))
		for t.status.Activations.Load() == resumed && ctx.Err() == nil {
			sleep(ctx, lookEvery)
		}
	}
}

// parsed is a record's row, or why it has none.
type parsed struct {
	row   []array.Value
	fault error
}

type record = kafka.Record[parsed]

func (t *topicReader) parser() kafka.Parser[parsed] {
	attrs := t.o.WritableAttrs()
	columns, timeColumn := catalogue.ColumnsOf(attrs), t.o.AttrIndex(t.o.Time)
	return func(value []byte, stamp int64) (parsed, int64) {
		row, err := kafka.ParseRow(t.o.Format, columns, value)
		// The step would refuse a null too, but finding its row would then take many steps.
		for c := 0; c < len(row) && err == nil; c++ {
			if attrs[c].NotNull && row[c].Null != 0 {
				err = maintenance.ErrNull(t.o, attrs[c])
			}
		}
		switch {
		case err != nil:
			return parsed{fault: err}, panes.NoClock
		case timeColumn < 0:
			return parsed{row: row}, stamp
		}
		return parsed{row: row}, row[timeColumn].Int
	}
}

func (t *topicReader) read(ctx context.Context, acceptGap bool) error {
	snapshot := t.m.DB().Snapshot()
	p, err := t.m.At(snapshot).Progress(t.o)
	snapshot.Release()
	if err != nil {
		return err
	}
	t.position = p.Position
	topic, err := kafka.Open(ctx, kafka.Config{
		Seeds: t.o.Brokers(), Access: t.access, Topic: t.o.Topic,
		From: p.Position, Latest: t.o.Start == "latest", AcceptGap: acceptGap,
	}, t.parser())
	if err != nil {
		return err
	}
	defer topic.Close()
	for err = t.commit(ctx, nil, topic.Start()); err == nil; {
		t.status.Report(nil)
		t.status.Lag.Store(topic.Lag())
		var records []record
		if records, err = topic.Next(ctx, maintenance.MicroBatchRows); len(records) > 0 {
			err = t.commitAll(ctx, records)
		}
	}
	return err
}

// commitAll commits records in one step. If a bad row fails the step, it commits each half by itself, and so on until
// the row is alone and can be sent to rejected(S).
func (t *topicReader) commitAll(ctx context.Context, records []record) error {
	position := kafka.After(t.position, records)
	err := t.commit(ctx, records, position)
	isRowsFault := slices.Contains([]string{"22", "23", "54"}, sqlerr.Code(err)[:2])
	switch half := len(records) / 2; {
	case err == nil || !isRowsFault:
		return err
	case half > 0:
		if err := t.commitAll(ctx, records[:half]); err != nil {
			return err
		}
		return t.commitAll(ctx, records[half:])
	}
	records[0].Parsed.fault = err
	return t.commit(ctx, records, position)
}

var errSuperseded = errors.New("the stream was paused, or has been read on meanwhile")

// commit makes one step of some records and the position that follows them.
func (t *topicReader) commit(ctx context.Context, records []record, position kafka.Position) error {
	_, err := t.m.Update(ctx, t.o.Name, func(s *maintenance.Step) error {
		o, err := s.Current(t.o)
		if err != nil {
			return err
		}
		p, err := s.Edit(o)
		if err != nil {
			return err
		}
		if p.Inactive || t.wasPaused() || !t.position.Equal(p.Position) {
			return errSuperseded
		}
		rows, rejects := newRows(t.o.WritableAttrs()), newRows(s.AttrsOf(catalogue.Ref{Output: catalogue.Rejected, Name: o.Name}))
		for _, r := range records {
			if r.Parsed.fault != nil {
				appendRow(rejects, []array.Value{{Int: int64(r.Partition)}, {Int: r.Offset}, asText(string(r.Value)), asText(r.Parsed.fault.Error())})
			} else if !r.Control {
				appendRow(rows, r.Parsed.row)
			}
		}
		p.Position, p.RowsSkipped, p.WallClock = position, p.RowsSkipped+int64(rejects.Len), max(p.WallClock, maintenance.Now())
		s.Emit(o, catalogue.Rejected, rejects, slices.Repeat([]int64{p.WallClock}, rejects.Len), p.WallClock)
		_, err = s.Append(o, rows)
		return err
	})
	if err == nil {
		t.position = position
	}
	return err
}

// asText returns any bytes as a string that clients can take.
func asText(raw string) array.Value {
	return array.Value{Text: strings.ReplaceAll(strings.ToValidUTF8(raw, "\ufffd"), "\x00", "\ufffd")}
}

func newRows(attrs []catalogue.Attribute) *chunk.Batch {
	rows := &chunk.Batch{Cols: make([]chunk.Vector, len(attrs))}
	for c, a := range attrs {
		rows.Cols[c].Type = a.Type
	}
	return rows
}

func appendRow(rows *chunk.Batch, row []array.Value) {
	for c, value := range row {
		rows.Cols[c].AppendValue(value)
	}
	rows.Len++
}
