package streams_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/internal/testing/testdb"
	"arrayd/storage"
)

func setRecord(t *testing.T, db *testdb.DB, key, value string) {
	check(t, (*store.DB)(db.Storage).Update(t.Context(), nil, func(txn *store.Txn) error {
		txn.SetRecord(key, []byte(value))
		return nil
	}))
}

func records(db *testdb.DB, prefix string) map[string][]byte {
	snapshot := (*store.DB)(db.Storage).Snapshot()
	defer snapshot.Release()
	return snapshot.Records(prefix)
}

// mustLeaveNothing drops the stream S, and fails if any state outlives it.
func mustLeaveNothing(t *testing.T, db *testdb.DB) {
	t.Helper()
	db.Must("drop stream S cascade")
	for _, prefix := range []string{"$run/", "views/panes/", "views/progress/", "views/producer/"} {
		for key := range records(db, prefix) {
			t.Errorf("the record %s is left", key)
		}
	}
	report, err := db.Storage.Check(t.Context())
	check(t, err)
	if len(report.Damage) > 0 || report.Arrays != len(db.Arrays()) {
		t.Errorf("with %d arrays, the check gives %+v", len(db.Arrays()), report)
	}
}

// TestLargeViews checks views of many runs, groups and pages of panes, which small steps change a little at a time.
func TestLargeViews(t *testing.T) {
	for trial := range *trials / 2 {
		t.Run(strconv.Itoa(trial), func(t *testing.T) { tryLarge(t, newRandom(trial)) })
	}
}

func tryLarge(t *testing.T, rng *rand.Rand) {
	const keys, life = 1500, 300
	db := testdb.Open(t, testdb.Config{Threads: 1 + rng.IntN(3), Memory: pick[int64](rng, 4<<20, 0), BlockCells: pick(rng, 256, 0)})
	expression := pick(rng, "project(X, k, v, ts)", "grouped_aggregate(X, sum(v) as a, k, ts)", "grouped_aggregate(X, max(v) as a, s, ts)",
		"grouped_aggregate(X, count_distinct(v) as a, k, ts)", "grouped_aggregate(X, avg(v) as a, s, ts)", "grouped_aggregate(X, var(v) as a, k, ts)",
		"redimension(X, <v:int64>[k=0:*; ts=-1000:*], false)")
	options := pick(rng, "", "with (ttl = 300, ttl_column = ts)", "with (range = 300, slide = 1)", "with (range = 300, slide = 1, plan = 'recompute')")
	t.Log(options, expression)
	db.Must(`create stream S <k:int64, s:string, v:int64, ts:int64> with (time = ts, retain = 'forever');
		create continuous view V ` + options + " as " + strings.Replace(expression, "X", "S", 1) + "; create continuous view Log as changes(V)")
	columns, clock := []string{"k", "s", "v", "a", "ts"}, 100
	send := func(first, last int, time string) {
		db.Must(fmt.Sprintf("insert(apply(build(<v:int64>[k=%d:%d], k * %d %% 11), s, string(k), ts, %s), S)", first, last, rng.IntN(99), time))
	}
	send(0, keys, fmt.Sprintf("%d - k %% %d", clock, life))
	for step := range 12 {
		clock += pick(rng, 0, 0, 0, 1, 40)
		first := rng.IntN(keys)
		send(first, first+rng.IntN(5), fmt.Sprintf("iif(k = %d, %d, 100 - k %% %d)", first, clock, life))
		input := "S"
		if options != "" {
			input = fmt.Sprintf("filter(S, ts > %d)", clock-life)
		}
		got := db.Must("scan(V)").Only(columns...)
		mustAgree(t, fmt.Sprint("the view after step ", step), got.Rows, db.Must(strings.Replace(expression, "X", input, 1)).Only(columns...).Rows)
		if step%4 == 3 {
			mustAgree(t, "the sum of its changes", summedChanges(nil, db.Must("scan(Log)"), columns), got.Rows)
		}
	}
	mustLeaveNothing(t, db)
}

// TestStoredRecords pins the records of format 1. A change here needs a new format.
func TestStoredRecords(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must(`create stream S <p:int64, ts:int64> with (time = ts, producer = p, sequence = ts);
		create continuous view W with (range = 4, slide = 2, plan = 'incremental') as op_sum(S, ts);
		insert into S values (7, 128), (7, 129)`)
	got := records(db, "")
	for key, want := range map[string]string{
		"views/catalogue": `{"format":1,"objects":[{"id":1,"name":"S","kind":"stream",` +
			`"attrs":[{"name":"p","type":6,"not_null":true},{"name":"ts","type":6,"not_null":true}],` +
			`"time":"ts","max_ahead":3600000,"producer":"p","sequence":"ts"},` +
			`{"id":2,"name":"W","kind":"view","attrs":[{"name":"ts_sum","type":6}],"range":4,"slide":2,"plan":"incremental","engine":"auto",` +
			`"text":"op_sum(S, ts)","source":{"name":"S"},"streamed":true,"width":2,"path":[0],"core":true,"uses":["S"],"depth":1}]}`,
		"views/counters":   `{"last_id":5,"step":3}`,
		"views/progress/1": `{"clock":129,"wall_clock":-4611686018427387904,"rows_in":2}`,
		"views/progress/2": `{"clock":129,"wall_clock":-4611686018427387904,"rows_in":2,"pages":[1],` +
			`"total":{"end":128,"runs":[{"id":5,"rows":1,"bytes":43}]},"first_clock":128,"plan":"incremental","slide":2}`,
		"views/panes/2/1":    `[{"end":128,"runs":[{"id":3,"rows":1,"bytes":43}]},{"end":130,"runs":[{"id":4,"rows":1,"bytes":43}]}]`,
		"views/producer/1/7": `129`,
		"$run/3": "\x01\x03" + // one state: the key 0, the sum 128 and the count 1
			"\x06\x00\x03\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00" +
			"\x06\x00\x04\x00\x00\x00\x00\x00\x00\x00\x01\x00\x80\x02" +
			"\x0a\x00\x03\x00\x00\x00\x00\x00\x00\x00\x01\x00\x02\x00",
	} {
		if string(got[key]) != want {
			t.Errorf("%s is %q; want %q", key, got[key], want)
		}
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	setRecord(t, db, "views/catalogue", `{"format": 2, "objects": "of another sort"}`)
	for _, statement := range []string{"list('views')", "create stream S <v:int64>", "create array A <v:int64>[i]"} {
		if _, err := db.Try(statement); sqlerr.Code(err) != sqlerr.Unsupported || !strings.Contains(err.Error(), "format 2") {
			t.Errorf("%s gave %v", statement, err)
		}
	}
}

func TestDamagedStateMatchesErrCorrupt(t *testing.T) {
	for _, key := range []string{"views/catalogue", "views/progress/2", "$run/3"} {
		db := testdb.Open(t, testdb.Config{})
		db.Must("create stream S <v:int64>; create continuous view V as op_sum(S, v); insert into S values (1)")
		if records(db, key)[key] == nil {
			t.Fatalf("there is no record %s", key)
		}
		setRecord(t, db, key, "nonsense")
		if _, err := db.Try("scan(V)"); !errors.Is(err, storage.ErrCorrupt) {
			t.Errorf("damage to %s gave %v", key, err)
		}
	}
}

func TestLimits(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create stream T0 <s:string>")
	for depth := 1; depth <= 16; depth++ {
		db.Must(fmt.Sprintf("create continuous transform T%d as project(T%d, s)", depth, depth-1))
	}
	db.Must("insert into T0 values ('" + strings.Repeat("x", 1<<20) + "')")
	for _, statement := range []string{"create continuous view V as op_count(T16)", "insert into T0 values ('" + strings.Repeat("x", 1<<20+1) + "')"} {
		if _, err := db.Try(statement); sqlerr.Code(err) != sqlerr.OverLimit {
			t.Errorf("%.50s gave %v", statement, err)
		}
	}
}
