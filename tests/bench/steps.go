package main

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

func init() {
	suites["steps"] = suite{"one row into a view with large states, after a minute and after four hours; one row beside a slow view", func(b *bench) error {
		s, err := b.serveNew()
		if err != nil {
			return err
		}
		defer s.stop()
		return errors.Join(s.raceHistories(), s.measureBesideSlowView())
	}}
}

// history is a stream with a view by the minute, whose every minute has had so many different values.
type history struct {
	name    string
	minutes int
	sent    int
}

const valuesPerMinute = 6000

func (h *history) create(s *server, aggregate string, watched bool) error {
	statements := fmt.Sprintf(`drop stream if exists %s cascade; create stream %[1]s <v:int64, ts:int64> with (time = ts);
		create continuous view V%[1]s as grouped_aggregate(%[1]s, %s as a, count(*) as n, time_floor(ts, '1 min') as minute)`, h.name, aggregate)
	if watched {
		statements += fmt.Sprintf("; create continuous view Log%s as op_count(changes(V%[1]s))", h.name)
	}
	for minute := range h.minutes {
		statements += fmt.Sprintf("; insert(apply(build(<v:int64>[i=1:%d], (i + %d) * 7919 %% 1000003), ts, %d + i), %s)",
			valuesPerMinute, minute*valuesPerMinute, minute*60_000, h.name)
	}
	_, err := s.ask(statements)
	return err
}

// step sends one row to the latest minute.
func (h *history) step(s *server) task {
	return task{run: func() (answer, error) {
		h.sent++
		return s.ask(fmt.Sprintf("insert into %s values (%d, %d)", h.name, -h.sent, h.minutes*60_000-1))
	}}
}

func (h *history) check(s *server) error {
	counted, err := s.ask("op_sum(V" + h.name + ", n)")
	return errors.Join(err, counted.check(answer{{float64(h.minutes*valuesPerMinute + h.sent)}}))
}

// raceHistories has the two streams take turns. It gives mean times, so that the steps which merge runs count in full.
func (s *server) raceHistories() error {
	const steps = 500
	printHeading("one row into a view by the minute", "after 4 hours", "after 1 min")
	for _, c := range []struct {
		name, aggregate string
		watched         bool
	}{
		{"count_distinct", "count_distinct(v)", false},
		{"median", "median(v)", false},
		{"count_distinct, with changes", "count_distinct(v)", true},
	} {
		if !s.only.MatchString(c.name) {
			continue
		}
		long, short := &history{name: "Long", minutes: 240}, &history{name: "Short", minutes: 1}
		err := errors.Join(long.create(s, c.aggregate, c.watched), short.create(s, c.aggregate, c.watched))
		var longTime, shortTime time.Duration
		for i := 0; i < steps && err == nil; i++ {
			a, longErr := long.step(s).once()
			b, shortErr := short.step(s).once()
			longTime, shortTime, err = longTime+a.time, shortTime+b.time, errors.Join(longErr, shortErr)
		}
		if err := errors.Join(err, long.check(s), short.check(s)); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		printRow(c.name, longTime/steps, shortTime/steps)
	}
	return nil
}

// measureBesideSlowView keeps another connection in steps that each compare a median of a million values, before and after.
func (s *server) measureBesideSlowView() error {
	const name = "beside a slow view"
	if !s.only.MatchString(name) {
		return nil
	}
	_, err := s.ask(`create stream Slow <v:int64, ts:int64> with (time = ts); create continuous view Middle as aggregate(Slow, median(v));
		insert(apply(build(<v:int64>[i=1:1000000], i * 7919 % 1000003), ts, 0), Slow); create continuous view Moves as op_count(changes(Middle))`)
	quick := &history{name: "Quick", minutes: 1}
	other, connectErr := pgx.ConnectConfig(s.ctx, s.conn.Config())
	if err = errors.Join(err, connectErr, quick.create(s, "sum(v)", false)); err != nil {
		return err
	}
	defer other.Close(s.ctx)
	alone, aloneErr := s.measure(quick.step(s))

	var stop atomic.Bool
	slowSteps, began, ended := 0, time.Now(), make(chan error)
	go func() {
		var err error
		for ; err == nil && !stop.Load(); slowSteps++ {
			_, err = other.Exec(s.ctx, "insert into Slow values (1, 0)")
		}
		ended <- err
	}()
	beside, besideErr := s.measure(quick.step(s))
	stop.Store(true)
	if err := errors.Join(aloneErr, besideErr, <-ended, quick.check(s)); err != nil {
		return err
	}
	printHeading("one row into an unrelated stream", "beside", "alone")
	printRow(name, beside.time, alone.time)
	fmt.Printf("  %-34s %12s\n", "a step of the slow view", milliseconds(time.Since(began)/time.Duration(slowSteps)))
	return nil
}
