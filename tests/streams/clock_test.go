package streams_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"arrayd/internal/testing/testdb"
)

func TestWindowsCloseByTheWallClock(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must(`create stream A <v:int64>; create stream I <v:int64, ts:int64> with (time = ts, idle = 50);
		create continuous view VA with (range = 100, slide = 100) as op_sum(A, v); create continuous view HA as closed(VA);
		create continuous view VI with (range = 100, slide = 100) as op_sum(I, v); create continuous view HI as closed(VI);
		insert into A values (3), (4); insert into I values (5, 1000)`)
	await(t, db, "scan(HA)", "[7]", "v_sum")
	await(t, db, "scan(HI)", "[1000|5]", "window_end", "v_sum")
}

// TestLoadIsShed gives the planner costs at which no slide under 4 s keeps up.
func TestLoadIsShed(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	setRecord(t, db, "views/costs", "[1, 1, 1, 1, 1e12, 1]")
	db.Must(`create stream S <v:int64, ts:int64> with (time = ts);
		create continuous view W with (range = '8 s', slide = '1 s', max_slide = '4 s') as op_sum(S, v);
		create continuous view H as filter(closed(W), window_end > 4000)`)
	for second := 1; second <= 13; second++ {
		db.Must(fmt.Sprintf("insert into S values (%d, %d)", second, 1000*second))
	}
	await(t, db, "filter(list('views'), name = 'W')", "[4000]", "slide")
	await(t, db, "scan(H)", "[8000|36 12000|68]", "window_end", "v_sum")
	await(t, db, "scan(W)", "[76]", "v_sum")
	if plan := lines(db.Must("explain(W)").Rows); !strings.Contains(plan, "panes, local: ") || !strings.Contains(plan, "rate: 1 rows") {
		t.Errorf("explain gives %s", plan)
	}
}

func TestHistogramsMergeInTheBackground(t *testing.T) {
	db, rng := testdb.Open(t, testdb.Config{}), newRandom(0)
	db.Must("create array X " + regions + "; create continuous view V as region_histogram(X)")
	for sid := 1; sid <= 20; sid++ {
		db.Must("insert(" + randomRegions(rng, sid) + ", X)")
	}
	const runs = "op_count(filter(explain(V), regex(plan, '.*run of.*')))"
	await(t, db, "apply("+runs+", few, count < 16)", "[t]", "few")
	mustAgree(t, "the merged view", db.Must("scan(V)").Rows, db.Must("region_histogram(X)").Rows)
	// What a removal takes away is merged with all the rest. The cells that remain outnumber it, or the view would start afresh.
	db.Must("delete(X, sid <= 8)")
	await(t, db, runs, "[1]", "count")
	mustAgree(t, "the view after removals", db.Must("scan(V)").Rows, db.Must("region_histogram(X)").Rows)
}

// TestAnIdleStreamCommitsNothing lets the windows of a busy view close many times, to know that the ticks have had their chance.
func TestAnIdleStreamCommitsNothing(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must(`create stream A <v:int64> with (retain = '1 d'); create stream I <v:int64, ts:int64> with (time = ts, idle = 1);
		create continuous view Empty with (range = 100) as op_count(filter(A, v < 0)); create continuous view H as closed(Empty);
		create continuous view Kept with (ttl = '1 d', ttl_column = arrival) as scan(A);
		create continuous view Visits with (gap = '1 d') as op_count(A);
		create continuous view Daily with (range = '1 d', slide = '1 d') as op_count(I);
		insert into A values (1); insert into I values (1, 1)`)
	before := records(db, "views/progress/")
	db.Must(`create stream Busy <v:int64>; create continuous view W with (range = 20, slide = 20) as op_count(Busy);
		create continuous view Beats as aggregate(closed(W, empty:true), count(*) as n, sum(count) as rows)`)
	await(t, db, "apply(Beats, enough, n >= 20)", "[0|t]", "rows", "enough")
	now := records(db, "views/progress/")
	for key, progress := range before {
		if string(now[key]) != string(progress) {
			t.Errorf("%s was %s, and is %s", key, progress, now[key])
		}
	}
	await(t, db, "apply(filter(list('views'), name = 'Daily'), moved, clock > 300)", "[t]", "moved")
}

func TestLivesEndByTheWallClock(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must(`create stream A <v:int64> with (retain = 100); create continuous transform T as filter(A, v > 0);
		create continuous view Kept with (ttl = 100, ttl_column = arrival) as scan(T); create continuous view Log as changes(Kept);
		create continuous view Visits with (gap = 100) as op_sum(T, v); create continuous view Ended as closed(Visits);
		create continuous view W with (range = 50, slide = 50) as op_sum(T, v); create continuous view Steps as changes(W, per:'window');
		create continuous view Wide with (range = 200, slide = 200) as op_sum(closed(W), v_sum); create continuous view H as closed(Wide);
		insert into A values (3), (4)`)
	await(t, db, "scan(Log)", "[1|3 1|4 -1|3 -1|4]", "diff", "v")
	await(t, db, "scan(Ended)", "[7]", "v_sum")
	await(t, db, "scan(Steps)", "[1|7 -1|7 1|0]", "diff", "v_sum")
	await(t, db, "scan(H)", "[7]", "v_sum_sum")
	await(t, db, "op_count(A)", "[0]", "count")
}

// TestAnIdleClockMakesRowsLate sends a row to a stream whose clock has moved on, though no tick had to store that.
func TestAnIdleClockMakesRowsLate(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must(`create stream I <ts:int64> with (time = ts, idle = 1); advance(I, 1);
		create continuous view V with (range = 10, slide = 10) as op_count(I)`)
	await(t, db, "apply(list('streams'), moved, clock > 10)", "[t]", "moved")
	db.Must("insert into I values (2)")
	await(t, db, "list('views')", "[1]", "rows_late")
}

func TestNoticesNameTheCauseOfAWrongTime(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create stream S <ts:int64> with (time = ts); create continuous view V with (range = '1 min') as op_count(S)")
	now := time.Now().UnixMilli()
	for _, c := range []struct {
		statement string
		want      string
	}{
		{"insert into S values (1700000000), (1700000001)", "1700000000 looks like seconds"},
		{"insert into S values (1700000002)", ""},
		{fmt.Sprintf("insert into S values (%d)", now+50*60_000), ""},
		{fmt.Sprintf("insert into S values (%d)", now), "advance(S, now(), force:true)"},
		{fmt.Sprintf("advance(S, %d, force:true); insert into S values (%[1]d)", now), ""},
	} {
		if got := strings.Join(db.Must(c.statement).Notices, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s gives the notice %q; want %q", c.statement, got, c.want)
		}
	}
	db.Must("advance(S, now(), force:true)")
}
