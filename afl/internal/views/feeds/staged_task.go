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
	gob.Register(errandResult{})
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

// errandResult is the result of a [topicErrand].
type errandResult struct {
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
	attempt := &errandAttempt{topicErrand: e, r: r, env: env, clock: e.Folding.Clock}
	for left, isFull := e.MostRecords, false; left > 0 && !isFull && topic.Lag() > 0; {
		records, err := topic.Next(r.Context(), int(min(left, maintenance.MicroBatchRows)))
		if err == nil && len(records) > 0 {
			err = takeAll(records, attempt.fold)
		}
		if err == nil && attempt.bytes() >= e.MostBytes {
			err = attempt.merge()
			isFull = attempt.bytes() >= e.MostBytes/2 // with less room than that, it would merge again and again
		}
		if err != nil {
			return nil, err
		}
		left -= int64(len(records))
	}
	complete := topic.Lag() == 0
	if complete {
		attempt.segments = append(attempt.segments, segment{Folded: maintenance.Folded{Clock: attempt.clock}, Reached: topic.PastUnreadable()})
	}
	err = attempt.merge()
	return errandResult{Segments: attempt.segments, Complete: complete}, err
}

// errandAttempt gathers the segments of one attempt at an errand.
type errandAttempt struct {
	topicErrand
	r        *exec.Run
	env      bind.Environment
	segments []segment
	clock    int64
}

// fold adds a segment for each phase of some records.
func (attempt *errandAttempt) fold(records []record) error {
	phases, err := attempt.Folding.Fold(attempt.r, attempt.env, rowsOf(attempt.Folding.Stream, records), attempt.clock)
	for _, folded := range phases {
		n := recordsWith(records, folded.Rows)
		attempt.segments = append(attempt.segments, segment{Folded: folded, Records: n, Rejects: rejectsOf(records[:n]), Reached: kafka.After(kafka.Position{}, records[:n])})
		attempt.clock, records = folded.Clock, records[n:]
	}
	return err
}

func (attempt *errandAttempt) bytes() (bytes int) {
	for _, s := range attempt.segments {
		bytes += s.Folded.Bytes()
		for _, r := range s.Rejects {
			bytes += len(r.Raw) + len(r.Message)
		}
	}
	return bytes
}

// merge leaves one segment for each phase.
func (attempt *errandAttempt) merge() error {
	var merged []segment
	for _, phase := range maintenance.ByPhase(attempt.Folding, attempt.segments, func(s segment) int64 { return s.Folded.Clock }) {
		one, parts := joined(phase)
		var err error
		switch one.Folded, err = attempt.Folding.Merge(attempt.r, attempt.env, parts); {
		case isRowsFault(err): // as when a sum overflows, whose row the server will find
			merged = append(merged, phase...)
		case err != nil:
			return err
		default:
			merged = append(merged, one)
		}
	}
	attempt.segments = merged
	return nil
}

// joined returns some segments as one that lacks their states, and those states.
func joined(segments []segment) (one segment, parts []maintenance.Folded) {
	reached := make([]kafka.Position, len(segments))
	for i, s := range segments {
		one.Records, one.Rejects, reached[i], parts = one.Records+s.Records, append(one.Rejects, s.Rejects...), s.Reached, append(parts, s.Folded)
	}
	one.Reached = kafka.Position{}.With(reached...)
	return one, parts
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
