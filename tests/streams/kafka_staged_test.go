package streams_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"arrayd/internal/cluster/tasks"
	"arrayd/internal/testing/testdb"
)

// stagedStream returns a stream S whose topic the cluster is to read.
func (b broker) stagedStream(options string) string {
	return fmt.Sprintf("create stream S <k:int64, v:int64, ts:int64> with (time = ts, kafka = '%s', topic = 't', format = 'csv', engine = 'cluster'%s); ",
		b.addresses[0], options)
}

// sendAtOnce sends each partition its values in one transaction, so that a reader finds all or none of them.
func sendAtOnce(t *testing.T, producer *kgo.Client, end kgo.TransactionEndTry, partitions ...[]string) {
	t.Helper()
	var records []*kgo.Record
	for p, values := range partitions {
		for _, value := range values {
			records = append(records, &kgo.Record{Topic: "t", Partition: int32(p), Value: []byte(value)})
		}
	}
	check(t, producer.BeginTransaction())
	check(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	check(t, producer.EndTransaction(t.Context(), end))
}

func awaitRead(t *testing.T, db *testdb.DB, rows, skipped int) {
	t.Helper()
	await(t, db, "filter(list('streams'), name = 'S')", fmt.Sprintf("[%d|%d|0|NULL]", rows, skipped), "rows_in", "rows_skipped", "lag", "error")
}

func awaitChoice(t *testing.T, db *testdb.DB, want string) {
	t.Helper()
	await(t, db, "explain('scan(V)')", "topic of S: "+want, "plan")
}

// merged returns the rows of some partitions in the order in which a stream takes them, with its clock at each.
func merged(partitions [][]row, clock int) (rows []row) {
	for {
		partitions = slices.DeleteFunc(partitions, func(p []row) bool { return len(p) == 0 })
		if len(partitions) == 0 {
			return rows
		}
		least := 0
		for p := range partitions {
			if partitions[p][0].time < partitions[least][0].time {
				least = p
			}
		}
		next := partitions[least][0]
		clock = max(clock, next.time)
		next.clock = clock
		rows, partitions[least] = append(rows, next), partitions[least][1:]
	}
}

// TestViewsOfStagedStreams is [TestViewsOfStreams] for rows that tasks read from a topic. The tasks are so small that
// most steps stop early, and the cluster loses and repeats some of them.
func TestViewsOfStagedStreams(t *testing.T) {
	for trial := range *trials / 2 {
		t.Run(strconv.Itoa(trial), func(t *testing.T) {
			t.Parallel()
			tryStaged(t, newRandom(trial))
		})
	}
}

// randomStagedView is [randomView] for the views whose states do not depend on the order of the rows.
func randomStagedView(rng *rand.Rand) (expression string, columns []string) {
	for {
		expression, columns = randomView(rng)
		if strings.Contains(expression, "aggregate(") && !dependsOnOrder(expression) {
			return expression, columns
		}
	}
}

func tryStaged(t *testing.T, rng *rand.Rand) {
	b, config := startBrokers(t, 1), testdb.RandomConfig(rng)
	partitions := 2 + rng.IntN(3)
	check(t, errors.Join(b.cluster.DeleteTopic("t"), b.cluster.CreateTopic("t", int32(partitions), nil)))
	config.KafkaBroker, config.TaskCells, config.Slots = b.addresses[0], pick[int64](rng, 1, 1, 100), 2+rng.IntN(3)
	db, producer := testdb.Open(t, config), newProducer(t, b.addresses, kgo.TransactionalID("p"))
	db.Client.Engine = tasks.Local

	expression, columns := randomStagedView(rng)
	w, options := randomWindows(rng)
	t.Log(config, options, expression)
	from := pick(rng, "S", "T")
	db.Must(joined + "; " + b.stagedStream("") + "create continuous transform T as filter(S, ts <> 7)")
	db.Must("create continuous view V " + options + " as " + strings.Replace(expression, "X", from, 1) + "; create continuous view Log as changes(V)")
	if rng.IntN(2) == 0 { // Its windows close at other times, which makes more phases.
		db.Must("create continuous view Other with (range = 10, slide = 5, slack = 2) as aggregate(S, count(*))")
	}
	initial := db.Must("scan(V)").Only(columns...).Rows
	outputs := w.keepOutputs(db, rng, expression)

	var rows []row
	clock, sent, rejects := firstTime, 0, 0
	for round := range 3 {
		texts, fresh := make([][]string, partitions), make([][]row, partitions)
		for p := range partitions {
			time := clock
			for i := range pick(rng, 0, 2, 8, 16) + max(0, 1-p) {
				time += pick(rng, 0, 0, 1, 1, 2, 3, 9*rng.IntN(2))
				r := row{time: time - pick(rng, 0, 0, 0, 1, 4, 9)}
				if round == 0 && i == 0 {
					r.time = firstTime
				}
				r.text = fmt.Sprintf("(%s,%s,%d)", randomValue(rng, 0, 4), randomValue(rng, -5, 5), r.time)
				fresh[p], texts[p] = append(fresh[p], r), append(texts[p], strings.ReplaceAll(strings.Trim(r.text, "()"), "null", ""))
				if rng.IntN(12) == 0 {
					texts[p], rejects = append(texts[p], "nonsense"), rejects+1
				}
			}
		}
		if rng.IntN(4) == 0 {
			sendAtOnce(t, producer, kgo.TryAbort, texts...)
		}
		sendAtOnce(t, producer, kgo.TryCommit, texts...)
		for _, r := range merged(fresh, clock) {
			if clock, sent = r.clock, sent+1; from == "S" || r.time != 7 {
				rows = append(rows, r)
			}
		}
		awaitRead(t, db, sent, rejects)
		want := once(db, expression, columns, rows, func(r row) bool { return w.width == 0 || w.covers(w.firstEnd(clock), r.time) })
		mustAgree(t, fmt.Sprint("the view after round ", round), db.Must("scan(V)").Only(columns...).Rows, want)
		_, _ = db.Try("alter continuous view V with (plan = '" + pick(rng, "incremental", "panes", "auto") + "')") // Not all are possible.
	}
	mustAgree(t, "the sum of its changes", summedChanges(initial, db.Must("scan(Log)"), columns), db.Must("scan(V)").Only(columns...).Rows)
	late := 0
	for _, r := range rows {
		if w.width > 0 && w.hasPassed(r.clock-w.slack, w.firstEnd(r.time)) {
			late++
		}
	}
	await(t, db, "filter(list('views'), name = 'V')", fmt.Sprintf("[cluster|%d|%d|%d]", len(rows), late, clock), "engine", "rows_in", "rows_late", "clock")
	w.checkOutputs(t, db, outputs, expression, columns, rows, clock)
	mustLeaveNothing(t, db)
}

func openStaged(t *testing.T, b broker) *testdb.DB {
	db := testdb.Open(t, testdb.Config{KafkaBroker: strings.Join(b.addresses, " "), TaskCells: 1 << 20})
	db.Client.Engine = tasks.Local
	return db
}

const stagedSum = "create continuous view V as aggregate(S, count(*) as n, sum(v) as s); "

func TestWhatKeepsATopicOnTheServer(t *testing.T) {
	const view = "create continuous view V as "
	for _, c := range []struct{ options, views, why string }{
		{", retain = 'forever'", stagedSum, "the stream retains its rows"},
		{", producer = k, sequence = v", stagedSum, "the stream checks each producer's sequence"},
		{"", view + "filter(S, v > 0)", "the view V keeps rows, and not states"},
		{"", view + "aggregate(S, last(v))", "the view V depends on the order of its rows"},
		{"", view + "redimension(S, <v:int64>[k=0:9], false)", "the view V depends on the order of its rows"},
		{"", view + "aggregate(between(S, 0, 5), sum(v))", "the view V depends on the numbers of its rows"},
		{"", view + "aggregate(equi_join(S, J, left_names:k, right_names:j), sum(value_no))", "the view V depends on the numbers of its rows"},
		{"", "create continuous transform T as apply(S, n, row_no); " + view + "aggregate(T, sum(n))", "the transform T depends on the numbers of its rows"},
		{"", view + "aggregate(equi_join(S, J@1, left_names:k, right_names:j), sum(u))", "the view V reads a view, or a pinned version"},
		{"", "create continuous view V with (gap = 5) as aggregate(S, sum(v))", "the view V has sessions"},
		{"", "create continuous view V with (engine = 'local') as aggregate(S, sum(v))", "the view V is set to the engine 'local'"},
		{"", "create continuous view V with (range = 20) as aggregate(S, sum(v)); create continuous view L as late(V)", "the view V has a reader of its late rows"},
	} {
		t.Run(c.why, func(t *testing.T) {
			t.Parallel()
			b := startBrokers(t, 1)
			db := openStaged(t, b)
			db.Must(joined + "; " + b.stagedStream(c.options) + c.views)
			b.send(0, "1,1,1", "1,2,2")
			awaitRead(t, db, 2, 0)
			awaitChoice(t, db, "engine=local: "+c.why)
			if n := db.Cluster.Stages.Load(); n != 0 {
				t.Errorf("%d stages ran", n)
			}
		})
	}
}

func TestTasksRejectWhatTheServerWould(t *testing.T) {
	b := startBrokers(t, 1)
	db := openStaged(t, b)
	db.Must(b.stagedStream("") + "create continuous view V as aggregate(apply(S, r, 100 / v), sum(r) as s); create continuous view R as rejected(S)")
	b.send(0, "1,1,1", "1,0,2", "1,2,3", "1,2", "1,4,4")
	b.send(1, "1,5,", "1,5,99999999999999", "1,10,5")
	awaitRead(t, db, 4, 4)
	await(t, db, "scan(V)", "[185]", "s")
	await(t, db, "sort(R, partition, offset)", "[0|1|1,0,2 0|3|1,2 1|0|1,5, 1|1|1,5,99999999999999]", "partition", "offset", "raw")
	await(t, db, "filter(R, offset = 1 and partition = 0)", "view V: division by zero", "message")
	await(t, db, "filter(list('views'), name = 'V')", "[cluster|5]", "engine", "clock")
}

func TestTheServerFindsTheRowThatFailsAClosingWindow(t *testing.T) {
	b := startBrokers(t, 1)
	db := openStaged(t, b)
	db.Must(b.stagedStream("") + `create continuous view V with (range = 10, slide = 10) as aggregate(S, sum(v) as s);
		create continuous view Shares as apply(closed(V), share, 100 / s)`)
	b.send(0, "1,0,1", "1,5,11", "1,4,2", "1,5,12") // The second would close a window whose sum is 0.
	awaitRead(t, db, 3, 1)
	await(t, db, "scan(Shares)", "[10|25]", "window_end", "share")
	awaitChoice(t, db, "engine=cluster: as set")
}

func TestAViewMadeDuringAStageMissesNoRow(t *testing.T) {
	b := startBrokers(t, 1)
	db := openStaged(t, b)
	began, resume := make(chan struct{}), make(chan struct{})
	begin := sync.OnceFunc(func() { close(began) })
	db.Cluster.Attempt = func(ctx context.Context, url string, task int) (string, error) {
		begin()
		<-resume
		return tasks.Attempt(ctx, url, task)
	}
	db.Must(b.stagedStream("") + stagedSum)
	b.send(0, "1,1,1", "1,2,2")
	<-began
	db.Must("create continuous view Later as aggregate(S, max(v) as m)") // It need not wait for the stage.
	close(resume)
	awaitRead(t, db, 2, 0)
	await(t, db, "join(V, Later)", "[2|3|2]", "n", "s", "m")
}

func TestAStreamIsNotIdleWhileTasksReadIt(t *testing.T) {
	b := startBrokers(t, 1)
	db := openStaged(t, b)
	began, resume := make(chan struct{}, 1), make(chan struct{})
	db.Cluster.Attempt = func(ctx context.Context, url string, task int) (string, error) {
		began <- struct{}{}
		<-resume
		return tasks.Attempt(ctx, url, task)
	}
	db.Must(b.stagedStream("") + "create continuous view V with (range = 10, slide = 10) as aggregate(S, count(*) as n); create continuous view H as closed(V); advance(S, 1)")
	b.send(0, "1,1,2")
	<-began
	db.Must("alter stream S with (idle = 1)")
	time.Sleep(300 * time.Millisecond) // A busy machine may hide a fault here, but cannot make one.
	clock := lines(db.Must("list('streams')").Only("clock").Rows)
	close(resume)
	if clock != "1" {
		t.Errorf("the clock went on to %s", clock)
	}
	awaitRead(t, db, 1, 0)
}

func TestKafkaKeepsMillisecondsOnBothEngines(t *testing.T) {
	b := startBrokers(t, 1)
	db := openStaged(t, b)
	db.Must(fmt.Sprintf(`create stream S <at:datetime, v:double> with (time = at, nan_as_null = true, kafka = '%s', topic = 't');
		create continuous view V with (range = 500, slide = 500) as aggregate(S, count(v) as n); create continuous view H as closed(V)`, b.addresses[0]))
	for i, engine := range []string{tasks.Local, tasks.OnCluster} {
		db.Must("alter stream S with (engine = '" + engine + "')")
		awaitChoice(t, db, "engine="+engine+": as set")
		event := func(fraction, v string) string {
			return fmt.Sprintf(`{"at": "1970-01-01T00:00:0%d.%sZ", "v": %s}`, i, fraction, v)
		}
		b.send(0, event("1", "1"), event("2", `"NaN"`), event("501", "1"), event("9", "1"))
		awaitRead(t, db, 4*(i+1), 0)
		await(t, db, "filter(list('views'), name = 'V')", fmt.Sprintf("[%s|%d]", engine, 1000*i+900), "engine", "clock")
	}
	await(t, db, "scan(H)", "[500|1 1000|2 1500|1]", "window_end", "n")
}

func TestAStreamSetToTheClusterWaitsForIt(t *testing.T) {
	b := startBrokers(t, 1)
	db := openStaged(t, b)
	var mended atomic.Bool
	db.Cluster.Attempt = func(ctx context.Context, url string, task int) (string, error) {
		if receipt, err := tasks.Attempt(ctx, url, task); mended.Load() {
			return receipt, err
		}
		return "", errors.New("the worker is lost")
	}
	db.Must(b.stagedStream("") + stagedSum)
	b.send(0, "1,1,1", "1,2,2")
	await(t, db, "list('streams')", "the worker is lost|0|2]", "error", "rows_in", "lag")
	mended.Store(true)
	awaitRead(t, db, 2, 0)
	await(t, db, "scan(V)", "[2|3]", "n", "s")
}

func TestTasksDialOnlyListedBrokers(t *testing.T) {
	b := startBrokers(t, 2)
	for partition := range int32(2) {
		check(t, b.cluster.MoveTopicPartition("t", partition, 0))
	}
	b.send(0, "1,1,1")
	b.Close()
	var contacted atomic.Bool
	b.cluster.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		contacted.Store(contacted.Load() || b.cluster.CurrentNode() == 1)
		return nil, nil, false
	})
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0], TaskCells: 1})
	var refusal atomic.Value
	db.Cluster.Attempt = func(ctx context.Context, url string, task int) (string, error) {
		moved := b.cluster.MoveTopicPartition("t", 0, 1) // The server has seen only the listed broker lead it.
		receipt, err := tasks.Attempt(ctx, url, task)
		refusal.CompareAndSwap(nil, fmt.Sprint(moved, err))
		return receipt, err
	}
	db.Must(b.stagedStream("") + stagedSum)
	for deadline := time.Now().Add(time.Minute); refusal.Load() == nil && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	if said := fmt.Sprint(refusal.Load()); !strings.Contains(said, "is not in --kafka-brokers") || contacted.Load() {
		t.Errorf("the task gave %s; the unlisted broker had a request: %v", said, contacted.Load())
	}
}

func TestTasksLogInWithTheirOwnPassword(t *testing.T) {
	b, security, password := startSecureBroker(t, "scram-sha-512")
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0], KafkaSecurity: security, TaskCells: 1})
	db.Cluster.Attempt = func(ctx context.Context, url string, task int) (string, error) {
		mustNotHold(t, db.Cluster.Bucket+"/queries", password) // which now has all that the task is told
		return tasks.Attempt(ctx, url, task)
	}
	db.Must(b.stagedStream("") + stagedSum + b.sink("", "filter(changes(V), diff = 1)"))
	b.send(0, "1,7,1")
	awaitSent(t, db, 1)
	await(t, db, "filter(list('views'), name = 'V')", "[cluster|1]", "engine", "rows_in")
}

// TestAutoGoesToTheClusterAndBack slows the server's first fetch, so that its pace seems too slow for the lag on any machine.
func TestAutoGoesToTheClusterAndBack(t *testing.T) {
	for _, clusterWorks := range []bool{true, false} {
		t.Run(fmt.Sprint("works=", clusterWorks), func(t *testing.T) {
			t.Parallel()
			const perPartition = 10_000
			b := startBrokers(t, 1)
			db := openStaged(t, b)
			if !clusterWorks {
				db.Cluster.Attempt = func(context.Context, string, int) (string, error) { return "", errors.New("the worker is lost") }
			}
			// Set to the cluster, the server makes no fetch before the stream is paused.
			db.Must(b.stream(", engine = 'cluster'") + "; deactivate(S); alter stream S with (engine = 'auto'); " + stagedSum)
			b.Client = newProducer(t, b.addresses, kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(32<<10))
			for p := range int32(2) {
				b.send(p, slices.Repeat([]string{`{"v": 1, "ts": 1, "padding": "` + strings.Repeat(".", 700) + `"}`}, perPartition)...)
			}
			b.cluster.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
				b.cluster.DropControl()
				time.Sleep(800 * time.Millisecond)
				return nil, nil, false
			})
			db.Must("activate(S)")
			awaitRead(t, db, 2*perPartition, 0)
			if db.Cluster.Stages.Load() == 0 {
				t.Fatalf("no stage ran:\n%s", db.Explain("scan(V)"))
			}
			awaitChoice(t, db, "engine=local")
			b.send(0, `{"v": 1, "ts": 2}`)
			await(t, db, "filter(list('views'), name = 'V')", fmt.Sprintf("[local|%d]", 2*perPartition+1), "engine", "rows_in")
			await(t, db, "scan(V)", fmt.Sprintf("[%d]", 2*perPartition+1), "s")
		})
	}
}
