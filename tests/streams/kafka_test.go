package streams_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

// broker is brokers in this process, on loopback, with the topics t and out, each of two partitions.
type broker struct {
	*kgo.Client
	t         *testing.T
	addresses []string
	cluster   *kfake.Cluster
}

func startBrokers(t *testing.T, n int) broker {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(n), kfake.SeedTopics(2, "t", "out"))
	check(t, err)
	t.Cleanup(cluster.Close)
	for partition := range int32(2) {
		check(t, cluster.MoveTopicPartition("t", partition, int32(n-1)))
	}
	return broker{newProducer(t, cluster.ListenAddrs()), t, cluster.ListenAddrs(), cluster}
}

func newProducer(t *testing.T, addresses []string, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(addresses...), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func (b broker) send(partition int32, values ...string) {
	b.t.Helper()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: "t", Partition: partition, Value: []byte(value)})
	}
	check(b.t, b.ProduceSync(b.t.Context(), records...).FirstErr())
}

func (b broker) stream(options string) string {
	return fmt.Sprintf("create stream S <s:string, v:int64, ts:int64> with (time = ts, kafka = '%s', topic = 't'%s)", b.addresses[0], options)
}

func TestKafkaMergesAndRejects(t *testing.T) {
	b := startBrokers(t, 1)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must(b.stream("") + `; deactivate(S); create continuous view V as apply(S, r, 100 / v); create continuous view R as rejected(S)`)
	b.send(0, `{"s": "a", "v": 1, "ts": 1, "more": []}`, `{"v": 0, "ts": 3}`, `{"s": "d", "v": 4, "ts": 5}`, `nonsense`)
	b.send(1, `{"s": "b", "v": "2", "ts": 2}`, `{"s": "c", "ts": 4}`, `{"v": 1}`, `{"v": 1.5, "ts": 6}`)
	db.Must("activate(S)")
	await(t, db, "list('streams')", "[kafka|4|4|0|NULL]", "kind", "rows_in", "rows_skipped", "lag", "error")
	await(t, db, "sort(V, ts)", "[a|100 b|50 c|NULL d|25]", "s", "r")
	await(t, db, "filter(V, row_no = 2)", "[c]", "s")
	await(t, db, "sort(R, partition, offset)", "[0|1 0|3 1|2 1|3]", "partition", "offset")
	if _, err := db.Try("insert into S values ('x', 1, 1)"); sqlerr.Code(err) != sqlerr.WrongObjectKind {
		t.Errorf("another writer got %v", err)
	}
}

func TestKafkaStopsAtAGap(t *testing.T) {
	b := startBrokers(t, 1)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	b.send(0, `before,0,0`)
	db.Must(b.stream(", format = 'csv', start = 'latest', retain = 'forever'"))
	for len(db.Must("scan(S)").Rows) == 0 { // until it has found the end
		b.send(0, `"",,1`)
	}
	db.Must("deactivate(S)")
	await(t, db, "limit(S, 1)", "[|NULL|1]", "s", "v", "ts")
	b.send(1, "lost,1,2", "kept,1,3")
	trim := kmsg.NewPtrDeleteRecordsRequest()
	trim.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: "t", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: 1, Offset: 1}}}}
	_, err := trim.RequestWith(t.Context(), b)
	check(t, err)
	db.Must("activate(S)")
	await(t, db, "list('streams')", "accepts the gap", "error")
	db.Must("activate(S)")
	await(t, db, "filter(S, ts > 1)", "[kept]", "s")
}

func TestKafkaReadsOnlyWhatWasCommitted(t *testing.T) {
	b := startBrokers(t, 1)
	producer := newProducer(t, b.addresses, kgo.TransactionalID("p"))
	for i, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		check(t, producer.BeginTransaction())
		check(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: fmt.Appendf(nil, `{"ts": %d}`, i)}).FirstErr())
		check(t, producer.EndTransaction(t.Context(), end))
	}
	b.send(1, `{"ts": 9}`) // which must not wait for the aborted end of the other partition
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must(b.stream(", retain = 'forever'"))
	await(t, db, "scan(S)", "[1 9]", "ts")
	await(t, db, "list('streams')", "[0|0]", "rows_skipped", "lag")
}

func TestKafkaOutlastsAFailingBroker(t *testing.T) {
	b := startBrokers(t, 1)
	b.send(0, `{"ts": 1}`)
	var mended atomic.Bool
	b.cluster.ControlKey(int16(kmsg.ListOffsets), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		return nil, errors.New("the connection is closed"), !mended.Load()
	})
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must(b.stream(""))
	await(t, db, "filter(list('streams'), error is not null)", "[0]", "rows_in")
	mended.Store(true)
	await(t, db, "list('streams')", "[1|NULL]", "rows_in", "error")
}

func TestKafkaDialsOnlyListedBrokers(t *testing.T) {
	b := startBrokers(t, 2)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	unlisted, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer unlisted.Close()
	if _, err := db.Try(strings.Replace(b.stream(""), b.addresses[0], unlisted.Addr().String(), 1)); sqlerr.Code(err) != sqlerr.NotAllowed {
		t.Errorf("an unlisted broker gave %v", err)
	}
	b.send(0, `{"ts": 1}`)
	db.Must(b.stream("")) // the first broker advertises the second, which has the records
	await(t, db, "list('streams')", "is not in --kafka-brokers", "error")
	await(t, db, "list('streams')", "[0]", "rows_in")
}

func TestKafkaIsReadOnceAcrossKills(t *testing.T) {
	const perLife = 4000
	b, dir := startBrokers(t, 1), t.TempDir()
	for life := range 4 {
		server := testenv.Serve(t, dir, "--kafka-brokers", b.addresses[0])
		c := connect(t, server, "root")
		if life == 0 {
			c.must(b.stream(", format = 'tsv'") + "; create continuous view V as aggregate(S, count(*) as n, count_distinct(v) as d)")
		}
		for from := life * perLife; from < (life+1)*perLife; from += perLife / 10 {
			var values []string
			for v := from; v < from+perLife/10; v++ {
				values = append(values, fmt.Sprintf("x\t%d\t%[1]d", v))
			}
			b.send(int32(from/(perLife/10)%2), values...)
		}
		// Every life but the last ends while records may still be coming in.
		wanted := life*perLife + 1
		if life == 3 {
			wanted = 4 * perLife
		}
		for c.must(fmt.Sprintf("filter(V, d >= %d)", wanted)) == "" {
		}
		if life == 3 {
			expect(t, func() string { return c.must("scan(V)") }, "0|16000|16000")
		}
		server.Kill()
	}
}

func TestKafkaRejectsTombstones(t *testing.T) {
	b := startBrokers(t, 1)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must(fmt.Sprintf(`create stream S <v:int64> with (kafka = '%s', topic = 't', format = 'tsv', retain = 'forever');
		create continuous view R as rejected(S)`, b.addresses[0]))
	for _, value := range [][]byte{nil, {}, []byte("7")} { // An empty value is a row, with a null.
		check(t, b.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Key: []byte("k"), Value: value}).FirstErr())
	}
	await(t, db, "scan(S)", "[NULL 7]", "v")
	await(t, db, "scan(R)", "[0|the record is a tombstone, which has no value]", "offset", "message")
}

// whetherPaused runs a test twice. Its function meanwhile does something to the brokers, first while the stream S
// is being read, and then while it is inactive, so that only what was stored can reveal it.
func whetherPaused(t *testing.T, test func(t *testing.T, b broker, db *testdb.DB, meanwhile func(func()))) {
	for _, paused := range []bool{false, true} {
		t.Run(fmt.Sprint("paused=", paused), func(t *testing.T) {
			t.Parallel()
			b := startBrokers(t, 1)
			db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
			test(t, b, db, func(change func()) {
				if paused {
					db.Must("deactivate(S)")
					defer db.Must("activate(S)")
				}
				change()
			})
		})
	}
}

func TestKafkaStopsAtATopicMadeAgain(t *testing.T) {
	whetherPaused(t, func(t *testing.T, b broker, db *testdb.DB, meanwhile func(func())) {
		b.send(0, `{"ts": 1}`, `{"ts": 2}`)
		db.Must(b.stream(", retain = 'forever'"))
		await(t, db, "scan(S)", "[1 2]", "ts")
		meanwhile(func() {
			check(t, b.cluster.DeleteTopic("t"))
			check(t, b.cluster.CreateTopic("t", 2, nil))
			b.Client = newProducer(t, b.addresses)
			b.send(0, `{"ts": 3}`, `{"ts": 4}`, `{"ts": 5}`)
		})
		await(t, db, "list('streams')", "was deleted and made again; activate(S) accepts the gap|2]", "error", "rows_in")
		db.Must("activate(S)")
		await(t, db, "scan(S)", "[1 2 3 4 5]", "ts")
	})
}

func TestKafkaStopsWhereANewLeaderLostRecords(t *testing.T) {
	whetherPaused(t, func(t *testing.T, b broker, db *testdb.DB, meanwhile func(func())) {
		b.send(0, `{"ts": 1}`, `{"ts": 2}`, `{"ts": 3}`)
		db.Must(b.stream(", retain = 'forever'"))
		await(t, db, "scan(S)", "[1 2 3]", "ts")
		meanwhile(func() {
			// These brokers cannot lose records, so they only say that the old epoch ended before the third.
			b.cluster.ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(asked kmsg.Request) (kmsg.Response, error, bool) {
				b.cluster.KeepControl()
				request := asked.(*kmsg.OffsetForLeaderEpochRequest)
				response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
				response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{Topic: "t", Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{
					{LeaderEpoch: request.Topics[0].Partitions[0].LeaderEpoch, EndOffset: 2},
				}}}
				return response, nil, true
			})
			check(t, b.cluster.MoveTopicPartition("t", 0, 0))
			b.send(0, `{"ts": 4}`)
		})
		await(t, db, "list('streams')", "from offset 2 on, and reading had come to 3; activate(S) accepts the gap|3]", "error", "rows_in")
		db.Must("activate(S)")
		await(t, db, "scan(S)", "[1 2 3 3 4]", "ts") // The second 3 stands for the record that took the lost one's offset.
	})
}

func TestKafkaGoesOnUnderANewLeaderThatLostNothing(t *testing.T) {
	whetherPaused(t, func(t *testing.T, b broker, db *testdb.DB, meanwhile func(func())) {
		b.send(0, `{"ts": 1}`)
		db.Must(b.stream(", retain = 'forever'"))
		await(t, db, "scan(S)", "[1]", "ts")
		meanwhile(func() {
			check(t, b.cluster.MoveTopicPartition("t", 0, 0))
			b.send(0, `{"ts": 2}`)
		})
		await(t, db, "scan(S)", "[1 2]", "ts")
	})
}

func TestKafkaDoesNotWaitForAbortedRecords(t *testing.T) {
	whetherPaused(t, func(t *testing.T, b broker, db *testdb.DB, meanwhile func(func())) {
		db.Must(b.stream(", retain = 'forever'"))
		aborted, open := newProducer(t, b.addresses, kgo.TransactionalID("aborted")), newProducer(t, b.addresses, kgo.TransactionalID("open"))
		meanwhile(func() {
			for _, producer := range []*kgo.Client{aborted, open} {
				check(t, producer.BeginTransaction())
				check(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte(`{"ts": 2}`)}).FirstErr())
			}
			check(t, aborted.EndTransaction(t.Context(), kgo.TryAbort))
			b.send(1, `{"ts": 1}`)
		})
		await(t, db, "list('streams')", "[1|0|NULL]", "rows_in", "lag", "error")
		check(t, open.EndTransaction(t.Context(), kgo.TryCommit)) // It fails if the brokers have timed the transaction out.
		await(t, db, "scan(S)", "[1 2]", "ts")
	})
}

func TestKafkaIsNotHeldBackByATimeFarAhead(t *testing.T) {
	b := startBrokers(t, 1)
	b.send(0, `{"ts": 99999999999999}`, `{"ts": 1}`)
	b.send(1, `{"ts": 2}`)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must(b.stream(", retain = 'forever'"))
	await(t, db, "scan(S)", "[1 2]", "ts")
}

func TestKafkaTakesOffsetsAndBareNaN(t *testing.T) {
	b := startBrokers(t, 1)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	b.send(0, `{"at": "2024-05-01T12:00:00.900Z", "x": NaN, "s": "a NaN"}`, `{"at": "2024-05-01T14:00:01.100+02:00", "x": -Infinity, "s": "b"}`,
		`{"at": "2024-05-01 12:00:02", "x": 1, "s": "c"}`)
	db.Must(fmt.Sprintf("create stream S <at:datetime, x:double, s:string> with (time = at, kafka = '%s', topic = 't', retain = '1 h', nan_as_null = true)", b.addresses[0]))
	await(t, db, "apply(S, sent, strftime(at, '%H:%M:%S'), low, x < 0)", "[12:00:00|NULL|a NaN 12:00:01|t|b 12:00:02|f|c]", "sent", "low", "s")
}
