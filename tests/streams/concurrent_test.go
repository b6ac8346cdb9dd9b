package streams_test

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

// holdSteps keeps every step that may change the named object waiting until release is called, as a slow step would.
func holdSteps(t *testing.T, db *testdb.DB, name string) (release func()) {
	held, released := make(chan struct{}), make(chan struct{})
	go func() {
		_ = (*store.DB)(db.Storage).Update(t.Context(), nil, func(txn *store.Txn) error {
			err := txn.TakeTurns(func(*store.Snapshot) []string { return []string{name} })
			close(held)
			<-released
			return err
		})
	}()
	<-held
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

func isSync(op errorfs.Op) bool {
	return op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData
}

func subscribe(t *testing.T, db *testdb.DB, what string) *afl.Result {
	result, err := db.Run(t.Context(), "subscribe("+what+")")
	check(t, err)
	t.Cleanup(result.Close)
	return result
}

// TestWritersShareASync has many one-row steps wait together, of which some fail in a view. The first
// sync lasts until all have had their turn, so the rest need at most two more.
func TestWritersShareASync(t *testing.T) {
	const writers, failEvery, good = 60, 10, 54
	var commits, syncs atomic.Int64
	allCommitting := make(chan struct{})
	disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if isSync(op) && strings.HasSuffix(op.Path, ".log") && commits.Load() > 0 {
			syncs.Add(1)
			<-allCommitting
		}
		return nil
	}))
	db := testdb.Open(t, testdb.Config{Disk: disk})
	db.Must(`create stream S <p:int64, v:int64, ts:int64> with (time = ts, producer = p, sequence = ts);
		create continuous view V as aggregate(apply(S, r, v / v), sum(r) as n); create continuous view Log as changes(V)`)
	rows, release := subscribe(t, db, "S"), holdSteps(t, db, "S")
	(*store.DB)(db.Storage).OnCommit(func(*store.Txn) error {
		if commits.Add(1) == good+1 { // with the one that holds the steps up
			close(allCommitting)
		}
		return nil
	})

	var all sync.WaitGroup
	for p := range writers {
		all.Go(func() {
			if _, err := db.Try(fmt.Sprintf("insert into S values (%d, %d, 1)", p, p%failEvery)); (err != nil) != (p%failEvery == 0) {
				t.Errorf("writer %d got %v", p, err)
			}
		})
	}
	await(t, db, "op_count(list('queries'))", fmt.Sprintf("[%d]", writers+2), "count")
	release()
	all.Wait()
	if n := syncs.Load(); n < 1 || n > 3 {
		t.Errorf("%d steps took %d syncs", good, n)
	}

	// Each is a step of its own, to a view's changes and to a subscriber.
	await(t, db, "aggregate(filter(Log, diff = 1), count_distinct(n) as d, max(n) as m)", fmt.Sprintf("[%d|%[1]d]", good), "d", "m")
	last := int64(0)
	for range good {
		b, err := rows.Next()
		check(t, err)
		if b.Len != 1 || b.Cols[0].Int(0) <= last {
			t.Fatalf("after step %d came %d rows of step %d", last, b.Len, b.Cols[0].Int(0))
		}
		last = b.Cols[0].Int(0)
	}
	// A step that failed left no mark on its producer.
	db.Must("insert into S values (0, 1, 1), (1, 1, 1)")
	await(t, db, "scan(V)", fmt.Sprintf("[%d]", good+1), "n")
}

func TestAWaitingWriterCanBeCancelled(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create stream S <ts:int64> with (time = ts)")
	release, ended := holdSteps(t, db, "S"), make(chan error)
	go func() {
		_, err := db.Try("insert into S values (1)")
		ended <- err
	}()
	const writer = "filter(list('queries'), regex(query_string, 'insert.*'))"
	await(t, db, "op_count("+writer+")", "[1]", "count")
	db.Must("cancel('" + lines(db.Must(writer).Only("query_id").Rows) + "')")
	if err := <-ended; sqlerr.Code(err) != "57014" {
		t.Errorf("the writer got %v", err)
	}
	release()
	db.Must("insert into S values (2)")
	await(t, db, "list('streams')", "[1]", "rows_in")
}

// TestOnlyStepsThatShareAViewTakeTurns holds up the view V, which joins S to J.
func TestOnlyStepsThatShareAViewTakeTurns(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must(joined + `; create stream S <k:int64, ts:int64> with (time = ts); create stream T like S with (time = ts);
		create continuous view V as op_count(equi_join(S, J, left_names:k, right_names:j));
		create continuous view W as op_count(equi_join(T, J, left_names:k, right_names:j));
		create array A <v:int64>[i=0:9]; create continuous view X as op_sum(A, v)`)
	release := holdSteps(t, db, "V")
	var waiting sync.WaitGroup
	for _, statement := range []string{"insert into S values (1, 1)", "delete(J, j = 4)", "create continuous view Log as changes(V)"} {
		waiting.Go(func() {
			if _, err := db.Try(statement); err != nil {
				t.Error(err)
			}
		})
	}
	await(t, db, "op_count(list('queries'))", "[4]", "count")
	db.Must("insert into T values (1, 1); insert(build(A, 1), A)")
	await(t, db, "scan(V)", "[0]", "count")
	await(t, db, "cross_join(W, X)", "[2|10]", "count", "v_sum")
	release()
	waiting.Wait()
	await(t, db, "scan(V)", "[2]", "count")
}

// TestStreamsSideBySideSurviveARestart has the steps of several streams draw on the counters that they share.
func TestStreamsSideBySideSurviveARestart(t *testing.T) {
	const streams, steps = 4, 15
	dir := t.TempDir()
	for round := 1; round <= 2; round++ {
		server := testenv.Serve(t, dir)
		var all sync.WaitGroup
		for i := range streams {
			c := connect(t, server, "root")
			all.Go(func() {
				_, err := c.try(fmt.Sprintf(`create stream if not exists S%d <ts:int64> with (time = ts);
					create continuous view if not exists V%[1]d with (range = 100, slide = 1) as op_count(S%[1]d)`, i))
				for step := 0; step < steps && err == nil; step++ {
					_, err = c.try(fmt.Sprintf("insert into S%d values (%d)", i, round*steps+step))
				}
				if got, readErr := c.try(fmt.Sprintf("select count from V%d", i)); err != nil || got != strconv.Itoa(round*steps) {
					t.Errorf("in round %d, view %d has %s; %v, %v", round, i, got, err, readErr)
				}
			})
		}
		all.Wait()
		server.Kill()
	}
}

// TestANewViewMissesNoRow creates views of a retained stream while it is being written.
func TestANewViewMissesNoRow(t *testing.T) {
	const writers, steps, views = 3, 40, 8
	db := testdb.Open(t, testdb.Config{})
	db.Must("create stream S <ts:int64> with (time = ts, retain = 'forever')")
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for range steps {
				if _, err := db.Try("insert into S values (1)"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for v := range views {
		db.Must(fmt.Sprintf("create continuous view V%d as aggregate(apply(S, r, row_no), count(*) as n, count_distinct(r) as d)", v))
	}
	all.Wait()
	for v := range views {
		want := strconv.Itoa(writers * steps)
		mustAgree(t, fmt.Sprint("view ", v), db.Must(fmt.Sprintf("scan(V%d)", v)).Only("n", "d").Rows, [][]string{{want, want}})
	}
}

// TestAStalledStreamStopsReading offers 128 MiB while no step can be made.
func TestAStalledStreamStopsReading(t *testing.T) {
	const batches, batchBytes = 128, 1 << 20
	db := testdb.Open(t, testdb.Config{})
	db.Must("create stream S <s:string>")
	row := &chunk.Batch{Len: 1, Cols: []chunk.Vector{{Type: array.String, Texts: []string{strings.Repeat("x", batchBytes)}}}}
	release, ended := holdSteps(t, db, "S"), make(chan error)
	var read atomic.Int64
	go func() {
		_, err := db.Append(t.Context(), "S", func() (*chunk.Batch, error) {
			if read.Add(1) > batches {
				return nil, io.EOF
			}
			return row, nil
		})
		ended <- err
	}()
	for last := int64(0); last == 0 || read.Load() > last; time.Sleep(100 * time.Millisecond) {
		last = read.Load()
	}
	if mebibytes := read.Load(); mebibytes > 64+1 {
		t.Errorf("%d MiB were read", mebibytes)
	}
	release()
	check(t, <-ended)
	await(t, db, "list('streams')", fmt.Sprintf("[%d]", batches), "rows_in")
}

func TestASlowSubscriberIsEnded(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create stream S <ts:int64> with (time = ts)")
	rows := subscribe(t, db, "S")
	for range 8 { // of 16 MiB each
		db.Must("insert(build(<ts:int64>[i=1:1048576], 1), S)")
	}
	for {
		if _, err := rows.Next(); err != nil {
			if sqlerr.Code(err) != "53000" {
				t.Errorf("the subscriber got %v", err)
			}
			return
		}
	}
}
