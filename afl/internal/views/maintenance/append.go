package maintenance

import (
	"slices"
	"strconv"
	"time"

	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
	"arrayd/chunk"
)

// Append gives a stream some rows, and returns how many it accepted. The rows have the stream's writable attributes, and
// no constant vector. A datetime may come as an int64 of milliseconds, which a row's time then keeps. Attributes that
// were added to the stream since the rows were read may be missing, and become null. The step keeps the rows' memory.
func (s *Step) Append(o *catalogue.Object, given *chunk.Batch) (int64, error) {
	p, err := s.edit(o)
	if err != nil || given.Len == 0 {
		return 0, err
	}
	clock, err := s.clockForRows(o, p)
	if err != nil {
		return 0, err
	}
	rows, times, err := checkedRows(o, given, clock)
	if err != nil {
		return 0, err
	}
	if o.Producer != "" {
		kept, err := s.withoutRepeats(o, rows)
		if err != nil {
			return 0, err
		}
		fresh, allTimes := new(chunk.Batch), integers(times)
		var freshTimes chunk.Vector
		fresh.Gather(rows, kept)
		freshTimes.Gather(&allTimes, kept)
		rows, times = fresh, freshTimes.Ints
		p.RowsSkipped += int64(given.Len - rows.Len)
	}
	s.warnOfSeconds(o, clock, times)
	batch := newStreamBatch(rows, p.RowsIn, times, clock)
	p.RowsIn += int64(rows.Len)
	return int64(rows.Len), s.publishRows(o, p, batch)
}

// clockForRows returns the clock that a stream has when rows reach it, which for an idle one has moved on meanwhile.
func (s *Step) clockForRows(o *catalogue.Object, p *catalogue.Progress) (int64, error) {
	if s.fed == o && o.Idle > 0 { // The step's own work is no idleness.
		return p.Clock, nil
	}
	clock, err := s.presentClock(catalogue.Ref{Name: o.Name})
	s.fed = o
	endIdleness(o, p)
	return clock, err
}

// warnOfSeconds tells the writer of times that are in January 1970 as milliseconds, but from 2001 to 2096 as seconds.
// Once the clock is among those, the writer has been told.
func (s *Step) warnOfSeconds(o *catalogue.Object, clock int64, times []int64) {
	looksLikeSeconds := func(time int64) bool { return 1e9 <= time && time < 4e9 }
	if o.Time == "" || o.HasDatetime() || looksLikeSeconds(clock) || s.warnedOfSeconds {
		return
	}
	if i := slices.IndexFunc(times, looksLikeSeconds); i >= 0 {
		s.warnedOfSeconds = true
		s.notify("stream %s: the time %d looks like seconds, but a time is milliseconds, so it is read as %s; multiply it by 1000",
			o.Name, times[i], time.UnixMilli(times[i]).UTC().Format(time.DateTime))
	}
}

// publishRows moves a stream's clock on and offers a batch to the stream's readers. It stores the rows if the stream
// retains them.
func (s *Step) publishRows(o *catalogue.Object, p *catalogue.Progress, batch *StreamBatch) error {
	p.Clock, s.pending[catalogue.Ref{Name: o.Name}] = batch.clock, batch
	if o.Retain == 0 {
		return nil
	}
	return s.retain(o, batch)
}

// withoutRepeats returns the indexes of the rows whose sequence is above the highest of their producer.
func (s *Step) withoutRepeats(o *catalogue.Object, rows *chunk.Batch) ([]int32, error) {
	producers, sequences := &rows.Cols[o.AttrIndex(o.Producer)], rows.Cols[o.AttrIndex(o.Sequence)].Ints
	key := func(producer array.Value) string {
		if producer.Type == array.Int64 {
			return catalogue.ProducersKey(o) + strconv.FormatInt(producer.Int, 10)
		}
		return catalogue.ProducersKey(o) + producer.Text
	}
	highest := map[array.Value]*int64{}
	var kept []int32
	for i, sequence := range sequences {
		producer := producers.Value(i)
		known := highest[producer]
		if known == nil {
			if err := catalogue.Decode(s.txn, key(producer), &known); err != nil {
				return nil, err
			}
		}
		if known == nil || sequence > *known {
			known, kept = &sequences[i], append(kept, int32(i))
		}
		highest[producer] = known
	}
	for producer, sequence := range highest {
		if err := catalogue.Encode(s.txn, key(producer), sequence); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// AdvanceClock raises a stream's clock, as a row without data would. With force it also lowers the clock, and those of
// all that is downstream.
func (s *Step) AdvanceClock(o *catalogue.Object, p *catalogue.Progress, time int64, force bool) error {
	if time > latestTime(o) || time < -panes.Limit {
		return errTime(o, time)
	}
	clock, err := s.clockForRows(o, p)
	if err != nil {
		return err
	}
	s.warnOfSeconds(o, clock, []int64{time})
	switch {
	case !force:
		time = max(time, clock)
	case time < p.Clock:
		if err := s.rewind(o, time); err != nil {
			return err
		}
		return s.rewindReaders(o)
	}
	return s.publishRows(o, p, clockBatch(time))
}
