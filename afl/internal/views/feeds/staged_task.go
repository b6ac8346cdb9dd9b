package feeds

import (
	"encoding/gob"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/views/kafka"
	"arrayd/afl/internal/views/maintenance"
)

func init() {
	gob.Register(topicErrand{})
	gob.Register(harvest{})
}

// topicErrand is a task of a staged step. It reads a range of some partitions, merged as the server merges them, and
// folds their rows into states.
type topicErrand struct {
	Topic   kafka.Config
	Folding *maintenance.Folding
	// The task stops early when it has read MostRecords, or its result has MostBytes.
	MostRecords int64
	MostBytes   int
}

// harvest is the result of a [topicErrand].
type harvest struct {
	Segments []segment
	// Complete means that the task came to the end of all its ranges.
	Complete bool
}

// segment is some consecutive records of a task, whose rows are of one phase. The server commits all of it or none.
type segment struct {
	Folded  maintenance.Folded
	Records int
	Rejects []reject
	// Reached has the position after the records, in just the partitions that they came from.
	Reached kafka.Position
}

// Run implements [stages.Errand].
func (e topicErrand) Run(r *exec.Run, env bind.Environment) (any, error) {
	topic, err := kafka.Open(r.Context(), e.Topic, parserOf(e.Folding.Stream))
	if err != nil {
		return nil, err
	}
	defer topic.Close()
	h := harvester{topicErrand: e, r: r, env: env, clock: e.Folding.Clock}
	for left := e.MostRecords; left > 0 && h.bytes < e.MostBytes && topic.Lag() > 0; {
		records, err := topic.Next(r.Context(), int(min(left, maintenance.MicroBatchRows)))
		if err == nil && len(records) > 0 {
			err = takeAll(records, h.fold)
		}
		if err != nil {
			return nil, err
		}
		left -= int64(len(records))
	}
	if h.Complete = topic.Lag() == 0; h.Complete {
		h.Segments = append(h.Segments, segment{Folded: maintenance.Folded{Clock: h.clock}, Reached: topic.PastUnreadable()})
	}
	return h.harvest, nil
}

type harvester struct {
	topicErrand
	harvest
	r     *exec.Run
	env   bind.Environment
	clock int64
	bytes int
}

// fold adds a segment for each phase of some records.
func (h *harvester) fold(records []record) error {
	phases, err := h.Folding.Fold(h.r, h.env, rowsOf(h.Folding.Stream, records), h.clock)
	if err != nil {
		return err
	}
	for _, folded := range phases {
		n := recordsWith(records, folded.Rows)
		s := segment{Folded: folded, Records: n, Rejects: rejectsOf(records[:n]), Reached: kafka.After(kafka.Position{}, records[:n])}
		h.Segments, h.clock, h.bytes, records = append(h.Segments, s), folded.Clock, h.bytes+folded.Bytes(), records[n:]
		for _, r := range s.Rejects {
			h.bytes += len(r.Raw) + len(r.Message)
		}
	}
	return nil
}

// recordsWith returns the most leading records that have no more than so many rows.
func recordsWith(records []record, rows int) int {
	for i := range records {
		if !hasRow(&records[i]) {
			continue
		}
		if rows == 0 {
			return i
		}
		rows--
	}
	return len(records)
}
