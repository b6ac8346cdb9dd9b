package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"arrayd/internal/testing/testcluster"
)

func init() {
	suites["cluster"] = suite{"two Spark workers of one core beside the local engine at 1,000 and 6,000 samples, and what a stage, a task and a byte cost", measureCluster}
}

const (
	clusterSlots = 2
	// The long queries take half a minute or more at longSamples.
	shortSamples, longSamples = 1000, 6000
	// claimedSlots makes the planner cut the same work into many tasks.
	claimedSlots = 32
)

var (
	oneTask = query{name: "one small task", afl: "aggregate(filter(REF_RD, chr = 'chr1'), sum(score))"}
	// exchange sends a fifth of the cells from one stage to the next.
	exchange = query{
		name: "redimension of a fifth",
		afl:  "aggregate(redimension(apply(filter(DS_RD, score > 0.8), bin, left / 100), <score:double, sid:int64>[bin; k]), count(*), sum(score), sum(sid))",
	}
)

// longQueries take long enough for the fixed costs not to matter. They are timed once.
var longQueries = []query{
	{name: "long: map with aggregates", afl: "aggregate(region_map(REF_RD, DS_RD, avg(score) as mean, max(score) as best), sum(count), sum(mean), sum(best))"},
	{name: "long: Q5-plain", afl: plainHistogram},
}

// clustered is a server that has both engines.
type clustered struct {
	*server
	cluster *testcluster.Cluster
	loaded  dataset
}

// staged is a query's times on the two engines, and what explain says of its stages.
type staged struct {
	local, cluster time.Duration
	stages, tasks  int
	// busy is the time of all its tasks, less their starts.
	busy      time.Duration
	exchanged float64
}

// useCredentials lets the servers that are started from now on into the cluster.
func useCredentials(cluster *testcluster.Cluster) {
	for _, variable := range cluster.Credentials() {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
}

// withRunningCluster starts Spark and an S3 server, and afterwards stops them and the server that use has started.
func (b *bench) withRunningCluster(use func(*clustered) error) error {
	return b.withCluster(func(cluster *testcluster.Cluster) error {
		useCredentials(cluster)
		if err := cluster.Start(b.ctx); err != nil {
			return err
		}
		c := &clustered{server: &server{bench: b}, cluster: cluster}
		defer func() {
			if c.process != nil {
				c.stop()
			}
		}()
		return use(c)
	})
}

func measureCluster(b *bench) error {
	return b.withRunningCluster(func(c *clustered) error {
		if err := c.restart(clusterSlots); err != nil {
			return err
		}
		samples := cmp.Or(b.samples, longSamples)
		rows, err := c.compareAt(min(samples, shortSamples), slices.Concat([]query{oneTask, exchange}, sixQueries))
		if err == nil && b.only.String() == "" {
			err = c.printCosts(rows)
		}
		if err == nil {
			_, err = c.compareAt(samples, longQueries)
		}
		return err
	})
}

// restart starts the server afresh, and returns when it has counted the slots.
func (c *clustered) restart(slots int, flags ...string) error {
	if c.process != nil {
		c.stop()
	}
	s, err := c.serve(append(flags, "--bucket", c.cluster.BucketURL(), "--spark", c.cluster.SparkURL())...)
	if err != nil {
		return err
	}
	c.server = s
	return testcluster.Await(c.ctx, func() error {
		log, err := os.ReadFile(c.logPath())
		if want := fmt.Sprintf("slots=%d\n", slots); err == nil && !strings.Contains(string(log), want) {
			err = fmt.Errorf("the server has not logged %s%s", want, log)
		}
		return err
	})
}

// compareAt grows the dataset to so many samples, and measures queries on it.
func (c *clustered) compareAt(samples int, queries []query) (map[query]staged, error) {
	queries = slices.DeleteFunc(slices.Clone(queries), func(q query) bool { return !c.only.MatchString(q.name) })
	if len(queries) == 0 {
		return nil, nil
	}
	if err := c.grow(samples); err != nil {
		return nil, err
	}
	// The local engine starts with every column in memory.
	_, err := c.on("local", "aggregate(apply(DS_RD, all, sid + left + right + x + int64(strand) + score), sum(all))").once()
	if err = cmp.Or(err, c.warm()); err != nil {
		return nil, err
	}
	fmt.Printf("\n%-28s %12s %12s %9s %7s %6s %11s\n", fmt.Sprintf("paper shape, %d samples", samples), "cluster", "local", "slower", "stages", "tasks", "ns/region")
	rows := map[query]staged{}
	for _, q := range queries {
		if rows[q], err = c.compare(q); err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
	}
	return rows, nil
}

func (c *clustered) grow(samples int) error {
	for c.loaded.samples < samples {
		d, err := c.generate("paper", c.loaded.samples+1, min(samples, c.loaded.samples+usualSamples))
		if err == nil && c.loaded.samples == 0 {
			err = c.load("REF", d.reference)
		}
		if err != nil {
			return err
		}
		if err := c.load("--append", "DS", d.folder); err != nil {
			return err
		}
		c.loaded.samples += d.samples
	}
	return nil
}

// warm runs enough stages for the JVMs to have compiled what a stage takes.
func (c *clustered) warm() (err error) {
	for i := 0; i < 10 && err == nil; i++ {
		_, err = c.on("cluster", oneTask.afl).once()
	}
	return err
}

func (c *clustered) on(engine, afl string) task {
	t := c.query(afl)
	t.before = func() error {
		_, err := c.ask("SET engine = " + sqlString(engine))
		return err
	}
	return t
}

// compare measures a query on both engines, checks that they agree, and prints their row.
func (c *clustered) compare(q query) (s staged, err error) {
	measure, long := c.measure, slices.Contains(longQueries, q)
	if long {
		measure = task.once
	}
	local, localErr := measure(c.on("local", q.afl))
	cluster, clusterErr := measure(c.on("cluster", q.afl))
	if err := cmp.Or(localErr, clusterErr, cluster.answer.check(local.answer)); err != nil {
		return s, err
	}
	s.local, s.cluster = local.time, cluster.time
	fmt.Printf("  %-26s %12s %12s %8.2fx", q.name, milliseconds(s.cluster), milliseconds(s.local), s.cluster.Seconds()/s.local.Seconds())
	defer fmt.Println()
	if !long {
		err = c.analyze(q, &s)
		fmt.Printf(" %7d %6d %11.1f", s.stages, s.tasks, float64(s.busy)/c.loaded.regions())
	}
	return s, err
}

var stageLine = regexp.MustCompile(`tasks=([1-9]\d*) busy=(\S+) exchanged=([\d.]+ ?\w*B)`)

// analyze runs a query again, and adds up what explain says of the stages that tasks ran.
func (c *clustered) analyze(q query, s *staged) error {
	results, err := c.conn.PgConn().Exec(c.ctx, "SET engine = 'cluster'; explain("+q.afl+", analyze:true)").ReadAll()
	if err != nil {
		return err
	}
	for _, row := range results[len(results)-1].Rows {
		found := stageLine.FindStringSubmatch(string(row[len(row)-1]))
		if found == nil {
			continue
		}
		tasks, tasksErr := strconv.Atoi(found[1])
		busy, busyErr := time.ParseDuration(found[2])
		bytes, bytesErr := humanize.ParseBytes(found[3])
		if err := errors.Join(tasksErr, busyErr, bytesErr); err != nil {
			return err
		}
		s.stages, s.tasks, s.busy, s.exchanged = s.stages+1, s.tasks+tasks, s.busy+busy, s.exchanged+float64(bytes)
	}
	if s.stages == 0 {
		return errors.New("no stage of it ran on the cluster")
	}
	return nil
}
