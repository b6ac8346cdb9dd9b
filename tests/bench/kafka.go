package main

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"time"

	"arrayd/internal/testing/testcluster"
)

var topicRecords = flag.Int("records", 4_000_000, "records that the suite kafka puts in its topic")

//go:embed kafka.py
var structuredStreamingScript string

func init() {
	suites["kafka"] = suite{"JSON from Kafka into a windowed count: the local engine, two Spark workers of one core, and Spark Structured Streaming", measureKafka}
}

const (
	topicPartitions = 8
	// An event's time rises by a millisecond for every eventsPerMilli events, and a window has eventWindow milliseconds.
	eventsPerMilli, eventWindow = 100, 10_000
)

// grouping is a key of the events to count by, and how many values it has.
type grouping struct {
	key    string
	groups int
}

var byPage, byVisitor = grouping{"page", 1000}, grouping{"visitor", 100_000}

// ingestion is what it took to read the whole topic once.
type ingestion struct {
	measured
	// serverCPU is the server's own processor time, and clusterCPU that of Spark, its tasks and the S3 server.
	serverCPU, clusterCPU time.Duration
	// why is the planner's last word, which has its measured costs.
	why string
}

func (b *bench) event(number int) []byte {
	random := rand.New(rand.NewPCG(b.seed, uint64(number)))
	return fmt.Appendf(nil, `{"ts":%d,"page":"/products/%d","visitor":%d,"ms":%d}`,
		1_700_000_000_001+number/eventsPerMilli, random.IntN(byPage.groups), random.IntN(byVisitor.groups), random.IntN(2000))
}

func measureKafka(b *bench) error {
	topic, err := testcluster.StartTopic(topicPartitions)
	if err != nil {
		return err
	}
	defer topic.Close()
	if err := topic.Send(b.ctx, 0, *topicRecords, b.event); err != nil {
		return err
	}
	groupings := []grouping{byPage, byVisitor}
	local, staged := map[grouping]ingestion{}, map[grouping]ingestion{}
	err = b.withRunningCluster(func(c *clustered) error {
		if err := c.restart(clusterSlots, "--kafka-brokers", topic.Broker); err != nil {
			return err
		}
		_, err := c.ask("store(build(<v:int64>[i=0:9], i), Small)")
		for i := 0; i < 10 && err == nil; i++ { // This warms the JVMs.
			_, err = c.on("cluster", "aggregate(Small, sum(v))").once()
		}
		for _, g := range groupings {
			var localErr, stagedErr error
			local[g], localErr = c.ingest(topic, g, "local")
			staged[g], stagedErr = c.ingest(topic, g, "cluster")
			err = cmp.Or(err, localErr, stagedErr, staged[g].answer.check(local[g].answer))
		}
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("\n%-36s %12s %12s %9s %14s\n", fmt.Sprintf("%d records, a second", *topicRecords), "two workers", "local", "ratio", "server's CPU")
	for _, g := range groupings {
		s := staged[g]
		fmt.Printf("  %-34s %12.0f %12.0f %8.2fx %13.1f%%\n", g, perSecond(s.time), perSecond(local[g].time),
			local[g].time.Seconds()/s.time.Seconds(), 100*s.serverCPU.Seconds()/(s.serverCPU+s.clusterCPU).Seconds())
	}
	return errors.Join(projectIngestion(staged), b.raceStructuredStreaming(groupings, staged))
}

func (g grouping) String() string { return fmt.Sprintf("count by %s, %d groups", g.key, g.groups) }

func perSecond(took time.Duration) float64 { return float64(*topicRecords) / took.Seconds() }

// ingest reads the topic into a new stream, on one engine.
func (c *clustered) ingest(topic *testcluster.Topic, g grouping, engine string) (in ingestion, err error) {
	cpu := func() (server, cluster time.Duration) {
		server, serverErr := testcluster.CPUTime(c.process.Process.Pid)
		cluster, clusterErr := c.cluster.CPUTime()
		err = cmp.Or(err, serverErr, clusterErr)
		return server, cluster
	}
	// The stream is paused before its reader has committed any record, or else the answer shows it.
	if _, err := c.ask(fmt.Sprintf(`SET engine = 'local';
		create stream S <ts:int64, page:string, visitor:int64, ms:int64> with (time = ts, kafka = '%s', topic = '%s', engine = '%s'); deactivate(S);
		create continuous view W with (range = %d, slide = %[4]d) as grouped_aggregate(S, count(*) as n, %s);
		create continuous view History as closed(W)`, topic.Broker, testcluster.TopicName, engine, eventWindow, g.key)); err != nil {
		return in, err
	}
	serverBefore, clusterBefore := cpu()
	start := time.Now()
	for rows, statement := 0.0, "activate(S);"; rows < float64(*topicRecords) && err == nil; statement = "" {
		time.Sleep(40 * time.Millisecond)
		var counted answer
		if counted, err = c.ask(statement + "aggregate(list('streams'), sum(rows_in), count(error))"); err == nil {
			if rows = counted[0][0]; counted[0][1] > 0 {
				err = errors.New("the stream has an error")
			}
		}
	}
	in.time = time.Since(start)
	serverAfter, clusterAfter := cpu()
	in.serverCPU, in.clusterCPU = serverAfter-serverBefore, clusterAfter-clusterBefore
	if err != nil {
		return in, err
	}
	if in.answer, err = c.ask("aggregate(apply(History, square, n * n), count(*), sum(n), sum(square))"); err != nil {
		return in, err
	}
	time.Sleep(200 * time.Millisecond) // for the planner's next choice
	results, err := c.conn.PgConn().Exec(c.ctx, "explain('scan(W)'); drop stream S cascade").ReadAll()
	if err == nil {
		in.why = fmt.Sprintf("%s", results[0].Rows)
	}
	return in, err
}

var stagedCosts = regexp.MustCompile(`(\d+)ns a record in a task, (\d+)ns to merge it, ([\d.]+)s a stage`)

// costs returns the seconds that the planner measured: a record in a task, a record in the server's commit, and a stage.
func (in ingestion) costs() (task, merge, stage float64, err error) {
	found := stagedCosts.FindStringSubmatch(in.why)
	if found == nil {
		return 0, 0, 0, fmt.Errorf("explain has no costs: %s", in.why)
	}
	numbers := parseAll(found[1:])
	return numbers[0] / 1e9, numbers[1] / 1e9, numbers[2], nil
}

// parseAll reads numbers that a pattern has matched.
func parseAll(texts []string) []float64 {
	numbers := make([]float64, len(texts))
	for i, text := range texts {
		numbers[i], _ = strconv.ParseFloat(text, 64)
	}
	return numbers
}

// projectIngestion prints the costs of a staged step, and the rate that they would give on 100 machines.
func projectIngestion(staged map[grouping]ingestion) error {
	task, _, stage, pageErr := staged[byPage].costs()
	_, merge, _, visitorErr := staged[byVisitor].costs()
	if err := errors.Join(pageErr, visitorErr); err != nil {
		return err
	}
	// With many groups the states take most of the commit. Each task gives about one for each group and window.
	state := merge * eventsPerMilli * eventWindow / float64(clusterSlots*byVisitor.groups)
	fmt.Printf("\ncosts\n  a record in a task %9.0f ns\n  a stage            %9.2f s\n  a state merged     %9.0f ns\n", task*1e9, stage, state*1e9)

	// A step of a stream that keeps up spans less than a window, and so touches two at most.
	merging := 2 * projectedSlots * float64(byPage.groups) * state
	fmt.Printf("\nPROJECTION to %d slots and %d groups: %.1f s to merge a step, and %.0f records a second\n",
		projectedSlots, byPage.groups, merging, projectedSlots*taskSeconds/task/(stage+taskSeconds+merging))
	return nil
}

var sparkResult = regexp.MustCompile(`(?m)^result (\S+) (\d+) (\d+) (\d+)$`)

// raceStructuredStreaming gives Spark the same records as files, one for each partition. Its Kafka connector is not part of
// its distribution. Files spare it the broker, and it reads them all in one batch.
func (b *bench) raceStructuredStreaming(groupings []grouping, ours map[grouping]ingestion) error {
	folder, script := b.path("events"), b.path("kafka.py")
	if err := errors.Join(b.writeEvents(folder), os.WriteFile(script, []byte(structuredStreamingScript), 0o666)); err != nil {
		return err
	}
	args := []string{script, folder, groupings[0].key} // The first run only warms the JVM.
	for _, g := range groupings {
		args = append(args, g.key)
	}
	return b.withCluster(func(cluster *testcluster.Cluster) error {
		driver, err := cluster.RunPython([]string{"spark.driver.memory 3g", "spark.sql.shuffle.partitions 2", "spark.log.level WARN"}, args...)
		if err != nil {
			return err
		}
		if err := driver.AwaitLog(b.ctx, "\nfinished\n", 1); err != nil {
			return err
		}
		fmt.Printf("\n%-36s %12s %12s %9s\n", "records a second", "two workers", "Spark, files", "ratio")
		for i, found := range sparkResult.FindAllStringSubmatch(driver.Log(), -1)[1:] {
			g, numbers := groupings[i], parseAll(found[1:])
			if err := ours[g].answer.check(answer{numbers[1:]}); err != nil {
				return fmt.Errorf("%s: %w", g, err)
			}
			fmt.Printf("  %-34s %12.0f %12.0f %8.2fx\n", g, perSecond(ours[g].time), float64(*topicRecords)/numbers[0], numbers[0]/ours[g].time.Seconds())
		}
		return nil
	})
}

func (b *bench) writeEvents(folder string) error {
	if err := os.Mkdir(folder, 0o777); err != nil {
		return err
	}
	for partition := range topicPartitions {
		file, err := os.Create(fmt.Sprint(folder, "/", partition, ".json"))
		if err != nil {
			return err
		}
		lines := bufio.NewWriter(file)
		for number := partition; number < *topicRecords; number += topicPartitions {
			_, _ = lines.Write(append(b.event(number), '\n')) // Flush gives any error.
		}
		if err := errors.Join(lines.Flush(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
