package streams_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

func (b broker) sink(options, expression string) string {
	return fmt.Sprintf("create continuous transform Out with (kafka = '%s', topic = 'out'%s) as %s", b.addresses[0], options, expression)
}

// written returns all the records that the topic out has now.
func (b broker) written() (records []*kgo.Record) {
	b.t.Helper()
	consumer := newProducer(b.t, b.addresses, kgo.ConsumeTopics("out"))
	ctx, cancel := context.WithTimeout(b.t.Context(), time.Minute)
	defer cancel()
	for n := b.cluster.PartitionInfo("out", 0).HighWatermark + b.cluster.PartitionInfo("out", 1).HighWatermark; int64(len(records)) < n; {
		fetches := consumer.PollFetches(ctx)
		check(b.t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func awaitSent(t *testing.T, db *testdb.DB, rows int) {
	t.Helper()
	await(t, db, "filter(list('streams'), name = 'Out')", fmt.Sprintf("[sink|%d|0|NULL]", rows), "kind", "rows_in", "lag", "error")
}

func valuesOf(records []*kgo.Record) string {
	var values []string
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return strings.Join(values, "\n")
}

const plainStream = "create stream S <k:int64, v:int64, ts:int64> with (time = ts); "

func TestSinkWritesClosedWindows(t *testing.T) {
	b := startBrokers(t, 1)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must(plainStream + "create continuous view W with (range = 2, slide = 2) as grouped_aggregate(S, sum(v) as s, k); " + b.sink("", "closed(W)"))
	db.Must("insert into S values (1, 5, 1), (2, null, 2), (1, 7, 3); create continuous view Strict as apply(S, r, 1 / v)")
	if _, err := db.Try("insert into S values (1, 100, 4), (1, 0, 9)"); sqlerr.Code(err) != sqlerr.DivisionByZero {
		t.Fatalf("a step that must fail, and send nothing, gave %v", err)
	}
	db.Must("advance(S, 9)")
	awaitSent(t, db, 3)
	expect(t, func() string { return valuesOf(b.written()) },
		`{"row_no":0,"window_end":2,"k":1,"s":5}`+"\n"+`{"row_no":1,"window_end":2,"k":2,"s":0}`+"\n"+`{"row_no":2,"window_end":4,"k":1,"s":7}`)
	mustLeaveNothing(t, db)
}

func TestStreamReadsWhatASinkWrote(t *testing.T) {
	b := startBrokers(t, 1)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	const attrs = `<ts:int64, "a ""b":string, d:double, f:float, u:uint64, ok:bool, c:char, at:datetime, raw:binary>`
	db.Must("create stream S " + attrs + " with (time = ts, retain = 'forever'); " + b.sink("", "S"))
	db.Must(fmt.Sprintf("create stream Back %s with (time = ts, retain = 'forever', kafka = '%s', topic = 'out')", attrs, b.addresses[0]))
	db.Must(`insert into S values (1, 'say "é\\"\n<', 1e300, 0.1, uint64('18446744073709551615'), true, 'x', datetime('2020-01-02 03:04:05'), null),
		(2, '', double('nan'), float('-inf'), 0, false, null, null, null), (3, 'null', -0.0, null, null, null, null, null, null)`)
	await(t, db, "scan(Back)", "[1 2 3]", "ts")
	mustAgree(t, "the rows that came back", db.Must("scan(Back)").Rows, db.Must("scan(S)").Rows)
}

func TestSinkWritesLabelsAndKeys(t *testing.T) {
	b := startBrokers(t, 1)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must(`store(build(<name:string>[n=0:9], 'host' + string(n)), Hosts); create array A <v:int64>[host=0:9 labels Hosts];
		create continuous view V as aggregate(A, sum(v) as s, host); ` + b.sink(", key = host", "changes(V)"))
	db.Must("insert(build(A, 1), A); insert(build(A, 2), A)")
	awaitSent(t, db, 30)
	partitions, used := map[string]int32{}, map[int32]bool{}
	for _, r := range b.written() {
		key := string(r.Key)
		if p, seen := partitions[key]; seen && p != r.Partition || !strings.HasPrefix(key, "host") || !strings.Contains(string(r.Value), `"host":"`+key+`"`) {
			t.Errorf("%s has the key %q, in partition %d", r.Value, key, r.Partition)
		}
		partitions[key], used[r.Partition] = r.Partition, true
	}
	if len(partitions) != 10 || len(used) != 2 {
		t.Errorf("the keys are in the partitions %v", partitions)
	}
}

func TestSinkRefusals(t *testing.T) {
	b := startBrokers(t, 1)
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must("create stream S <s:string>")
	for statement, code := range map[string]string{
		b.sink(", key = absent", "S"):                                          sqlerr.NoSuchColumn,
		b.sink(", range = 5", "S"):                                             sqlerr.BadArgument,
		"create continuous transform Out with (topic = 'out') as S":            sqlerr.BadArgument,
		strings.Replace(b.sink("", "S"), b.addresses[0], "kafka.invalid:1", 1): sqlerr.NotAllowed,
	} {
		if _, err := db.Try(statement); sqlerr.Code(err) != code {
			t.Errorf("%s gave %v; want %s", statement, err, code)
		}
	}
	db.Must(b.sink("", "apply(S, again, s)"))
	if _, err := db.Try("insert into S values ('" + strings.Repeat("x", 500_000) + "')"); sqlerr.Code(err) != sqlerr.OverLimit {
		t.Errorf("a row that no broker would take gave %v", err)
	}
	db.Must("insert into S values ('" + strings.Repeat("x", 494_900) + "')")
	awaitSent(t, db, 1)
}

func TestSinkKeepsItsRowsWhileTheBrokersFail(t *testing.T) {
	const rows = 40_000
	b := startBrokers(t, 1)
	var mended atomic.Bool
	b.cluster.ControlKey(int16(kmsg.Metadata), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		return nil, errors.New("the connection is closed"), !mended.Load()
	})
	db := testdb.Open(t, testdb.Config{KafkaBroker: b.addresses[0]})
	db.Must(plainStream + b.sink("", "project(S, v)"))
	db.Must(fmt.Sprintf("insert into S values (0, 0, 0); insert(apply(build(<ts:int64>[i=1:%d], i), v, i), S)", rows-1))
	await(t, db, "filter(list('streams'), error is not null)", fmt.Sprintf("[Out|%d]", rows), "name", "lag")
	mended.Store(true)
	awaitSent(t, db, rows)
	records := b.written()
	for i, r := range records {
		if want := fmt.Sprintf(`{"row_no":%d,"v":%[1]d}`, i); string(r.Value) != want || len(records) != rows {
			t.Fatalf("record %d of %d is %s", i, len(records), r.Value)
		}
	}
}

// TestSinkAcrossKills holds a sink to its guarantee. A consumer that skips each record whose row_no is not above the last
// of its partition gets every row once, and a record that comes again is the same.
func TestSinkAcrossKills(t *testing.T) {
	const lives, perLife = 5, 300
	b, dir := startBrokers(t, 1), t.TempDir()
	var victim atomic.Pointer[testenv.Server]
	// The server dies when the broker has its records and has not yet answered, which is the worst moment.
	b.cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		if server := victim.Swap(nil); server != nil {
			server.Kill()
		}
		return nil, nil, false
	})
	for life := range lives {
		server := testenv.Serve(t, dir, "--kafka-brokers", b.addresses[0])
		c := connect(t, server, "root")
		if life == 0 {
			c.must(plainStream + "create continuous view W with (range = 1, slide = 1) as grouped_aggregate(S, sum(v) as s, k); " + b.sink(", key = k", "closed(W)"))
		}
		insert := fmt.Sprintf("insert(apply(build(<ts:int64>[i=%d:%d], i), k, i %% 7, v, 3 * i), S)", life*perLife, (life+1)*perLife-1)
		switch {
		case life == lives-1:
			c.must(insert + fmt.Sprintf("; advance(S, %d)", lives*perLife))
			c.await("project(filter(list('streams'), name = 'Out'), rows_in, lag)", fmt.Sprintf("|%d|0", lives*perLife))
		case life%2 == 0:
			c.must(insert)
		default:
			c.await("project(filter(list('streams'), name = 'Out'), lag)", "|0")
			victim.Store(server)
			_, _ = c.try(insert) // The step has committed when its records are sent, but its answer may be lost.
			for victim.Load() != nil {
				time.Sleep(time.Millisecond)
			}
		}
		server.Kill()
	}

	first, last, records := map[int]string{}, map[int32]int{0: -1, 1: -1}, b.written()
	for _, r := range records {
		var row map[string]int
		check(t, json.Unmarshal(r.Value, &row))
		switch n := row["row_no"]; {
		case n > last[r.Partition] && (first[n] != "" || row["window_end"] != n || row["k"] != n%7 || row["s"] != 3*n):
			t.Fatalf("a consumer would take %s", r.Value)
		case n > last[r.Partition]:
			first[n], last[r.Partition] = string(r.Value), n
		case first[n] != string(r.Value):
			t.Fatalf("a consumer would skip %s, having had %q", r.Value, first[n])
		}
	}
	if len(first) != lives*perLife || len(records) == len(first) {
		t.Errorf("%d records held %d rows; want %d rows, and some of them again", len(records), len(first), lives*perLife)
	}
}
