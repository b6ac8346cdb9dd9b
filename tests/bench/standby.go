package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"arrayd/internal/testing/testcluster"
)

func init() {
	suites["standby"] = suite{"what --durable bucket costs, a follower's lag and the time to take over, on an S3 server and in a directory", func(b *bench) error {
		d, err := b.dataset("paper")
		if err != nil {
			return err
		}
		return b.withCluster(func(cluster *testcluster.Cluster) error {
			useCredentials(cluster)
			if err := cluster.StartS3(b.ctx); err != nil {
				return err
			}
			inS3 := replicas{b, "SeaweedFS", func(prefix string) string { return testcluster.BucketURLAt(cluster.Endpoint(), prefix) }}
			inDirectory := replicas{b, "file://", func(prefix string) string { return "file://" + b.path("bucket", prefix) }}
			return errors.Join(inS3.measureAll(d), inDirectory.measureAll(d))
		})
	}}
}

// replicas starts servers on the buckets of one kind.
type replicas struct {
	*bench
	kind string
	url  func(prefix string) string
}

// start starts a server with an empty directory.
func (r replicas) start(prefix string, flags ...string) (*server, error) {
	dir, err := os.MkdirTemp(r.dir, "replica")
	if err != nil {
		return nil, err
	}
	return r.serveIn(dir, append(flags, "--bucket", r.url(prefix))...)
}

func (r replicas) measureAll(d dataset) error {
	if err := r.measureCosts(d); err != nil {
		return err
	}
	fmt.Printf("\n%-36s %12s %12s\n", r.kind+", at the defaults", "median", "longest")
	return cmp.Or(r.measureLag(), r.measureTakeovers("takeover after SIGKILL", "killed", kill), r.measureTakeovers("takeover by arrayd promote", "promoted", promote))
}

// measureCosts compares two servers that both keep their blocks in the bucket. They take turns, so that a slow spell slows both.
func (r replicas) measureCosts(d dataset) error {
	const rate, perCopy, copies = 1_000_000, 500_000, 20
	plain, plainErr := r.start("plain")
	defer plain.stop()
	logged, loggedErr := r.start("logged", "--durable", "bucket")
	defer logged.stop()
	if err := errors.Join(plainErr, loggedErr); err != nil {
		return err
	}
	var texts [][]byte
	for i := range copies {
		texts = append(texts, r.streamText(i*perCopy, perCopy, rate))
	}
	printHeading(r.kind+", --durable", "directory", "bucket")
	for _, row := range []struct {
		name string
		runs int
		rows float64
		task func(*server) task
	}{
		{name: fmt.Sprintf("load of %d samples", d.samples), runs: r.runs, task: func(s *server) task {
			t := s.loading("DS", d.folder)
			t.before = func() error {
				_, _ = s.ask("remove(DS_RD); remove(DS_MD)") // they are not there the first time
				return nil
			}
			return t.inspectedBy(s.query("aggregate(DS_RD, count(*), sum(score))"))
		}},
		{name: "COPY into a windowed sum", runs: r.runs, rows: copies * perCopy, task: func(s *server) task { return s.pouring(texts) }},
		{name: "a write of one cell", runs: 200, task: func(s *server) task {
			return s.query("store(build(<v:int64>[i=0:0], 1), One)").inspectedBy(s.query("scan(One)"))
		}},
		{name: "a query of one cell", runs: 200, task: func(s *server) task { return s.query("build(<v:int64>[i=0:0], 1)") }},
	} {
		if !r.only.MatchString(row.name) {
			continue
		}
		m, err := inTurns(row.runs, row.task(plain), row.task(logged))
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		printRow(row.name, m[0].time, m[1].time)
		if row.rows > 0 {
			fmt.Printf("  %-34s %12.0f %12.0f\n", "rows a second", row.rows/m[0].time.Seconds(), row.rows/m[1].time.Seconds())
		}
	}
	return nil
}

// inTurns runs two tasks by turns, once to warm them and then so many times, and checks that they agree.
func inTurns(runs int, first, second task) (m [2]measured, err error) {
	tasks, times := [2]task{first, second}, [2][]time.Duration{}
	for run := range 2 * (runs + 1) {
		if m[run%2], err = tasks[run%2].once(); err != nil {
			return m, err
		}
		times[run%2] = append(times[run%2], m[run%2].time)
	}
	for i, t := range tasks {
		m[i].time = median(times[i][1:])
		if t.inspect != nil {
			if m[i].answer, err = t.inspect(); err != nil {
				return m, err
			}
		}
	}
	return m, m[1].answer.check(m[0].answer)
}

// pouring returns the task of sending texts to a new stream with a windowed sum.
func (s *server) pouring(texts [][]byte) task {
	return task{
		before: func() error {
			_, _ = s.ask("drop stream S cascade") // it is not there the first time
			_, err := s.ask(createStream + ";" + fmt.Sprintf(windowedSum, 1000, "auto"))
			return err
		},
		run: func() (answer, error) {
			_, err := s.pour(texts...)
			return nil, err
		},
	}.inspectedBy(s.query("aggregate(W, count(*), sum(s), max(s))"))
}

// until repeats a statement until a server gives an answer that is wanted, and returns how long that took.
func (s *server) until(afl string, isWanted func(answer) bool) (time.Duration, error) {
	for start := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		got, err := s.ask(afl)
		if err == nil && isWanted(got) {
			return time.Since(start), nil
		}
		if time.Since(start) > time.Minute || s.ctx.Err() != nil {
			return 0, errors.Join(fmt.Errorf("%s still gives %v", afl, got), err)
		}
	}
}

// measureLag times commits from their acknowledgement until a query on a follower sees them.
func (r replicas) measureLag() error {
	const commits = 40
	if !r.only.MatchString("lag") {
		return nil
	}
	primary, err := r.start("followed", "--durable", "bucket")
	if err != nil {
		return err
	}
	defer primary.stop()
	follower, err := r.start("followed", "--follow")
	if err != nil {
		return err
	}
	defer follower.stop()
	probe := func(name string) error {
		var lags []time.Duration
		for range commits {
			time.Sleep(rand.N(100 * time.Millisecond)) // so as not to keep step with the follower's polling
			value := rand.IntN(1e9)
			if _, err := primary.ask(fmt.Sprintf("store(build(<v:int64>[i=0:0], %d), One)", value)); err != nil {
				return err
			}
			lag, err := follower.until("scan(One)", func(got answer) bool { return got.check(answer{{float64(value)}}) == nil })
			if err != nil {
				return err
			}
			lags = append(lags, lag)
		}
		printSpread(name, lags)
		return nil
	}
	return cmp.Or(probe("lag, with the primary idle"), primary.whileStreaming(func() error { return probe("lag, under COPY at full speed") }))
}

// whileStreaming sends rows to a windowed sum on another connection, as fast as the server takes them, until work is done.
func (s *server) whileStreaming(work func() error) (err error) {
	const perCopy = 500_000
	feeder := *s
	if feeder.conn, err = pgx.ConnectConfig(s.ctx, s.conn.Config()); err != nil {
		return err
	}
	defer feeder.conn.Close(s.ctx)
	feed := feeder.pouring([][]byte{s.streamText(0, perCopy, perCopy)})
	var isDone atomic.Bool
	fed := make(chan error)
	go func() {
		err := feed.before()
		for err == nil && !isDone.Load() {
			_, err = feed.run()
		}
		fed <- err
	}()
	err = work()
	isDone.Store(true)
	return errors.Join(err, <-fed)
}

func kill(primary, _ *server) error { return primary.process.Process.Kill() }

func promote(_, standby *server) error {
	_, err := output(standby.command(standby.binary, "promote", "-h", "127.0.0.1", "-p", standby.port))
	return err
}

// measureTakeovers times from just after a commit, when the whole lease is still to run, until the standby acknowledges the next.
func (r replicas) measureTakeovers(name, prefix string, depose func(primary, standby *server) error) error {
	const write = "insert(build(<v:int64>[i=0:0], 1), One); aggregate(versions(One), count(*))"
	if !r.only.MatchString(name) {
		return nil
	}
	primary, err := r.start(prefix, "--durable", "bucket")
	if err != nil {
		return err
	}
	defer func() { primary.stop() }()
	if _, err := primary.ask("create array One <v:int64>[i=0:0]"); err != nil {
		return err
	}
	var times []time.Duration
	for run := range r.runs {
		standby, err := r.start(prefix, "--standby")
		if err != nil {
			return err
		}
		_, err = primary.ask(write)
		start := time.Now()
		if err = cmp.Or(err, depose(primary, standby)); err == nil {
			_, err = standby.until(write, func(got answer) bool { return got.check(answer{{float64(2*run + 2)}}) == nil })
		}
		times = append(times, time.Since(start))
		primary.stop()
		primary = standby
		if err != nil {
			return err
		}
	}
	printSpread(name, times)
	return nil
}

func printSpread(name string, times []time.Duration) {
	fmt.Printf("  %-34s %12s %12s\n", name, milliseconds(median(times)), milliseconds(slices.Max(times)))
}
