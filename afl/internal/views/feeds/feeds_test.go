package feeds_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"arrayd/afl/internal/views/maintenance"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
)

func open(t *testing.T) *testdb.DB {
	db := testdb.Open(t, testdb.Config{Threads: 2})
	db.Must(`create stream S <v:int8, ts:int64> with (time = ts, retain = 'forever'); create continuous view N as aggregate(S, count(*) as n)`)
	return db
}

func count(db *testdb.DB) string { return db.Must("scan(N)").Only("n").Rows[0][0] }

// rowsAt returns a row of S for each of some times.
func rowsAt(times ...int64) *chunk.Batch {
	return &chunk.Batch{Len: len(times), Cols: []chunk.Vector{{Type: array.Int8, Ints: make([]int64, len(times))}, {Type: array.Int64, Ints: times}}}
}

func TestCopyNamesTheBadRowAndKeepsEarlierMicroBatches(t *testing.T) {
	const farAhead, good = 1 << 58, maintenance.MicroBatchRows + 2
	db, sent := open(t), false
	_, err := db.Append(t.Context(), "S", func() (*chunk.Batch, error) {
		if sent {
			return nil, io.EOF
		}
		sent = true
		return rowsAt(append(make([]int64, good), farAhead)...), nil
	})
	if err == nil || !strings.Contains(err.Error(), fmt.Sprint("row ", good+1, ":")) || count(db) != fmt.Sprint(maintenance.MicroBatchRows) {
		t.Errorf("got %v, with %s rows committed", err, count(db))
	}
}

func TestCopyEndsWhenItsStreamIsDropped(t *testing.T) {
	db, sent := open(t), false
	_, err := db.Append(t.Context(), "S", func() (*chunk.Batch, error) {
		if sent {
			return nil, io.EOF
		}
		sent = true
		_, err := db.Try("drop stream S cascade")
		return rowsAt(1), err
	})
	if sqlerr.Code(err) != sqlerr.NoSuchArray || !strings.Contains(err.Error(), "S has been dropped") {
		t.Errorf("got %v", err)
	}
}

func TestCopyCommitsWhileTheSenderIsSilent(t *testing.T) {
	db := open(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	rows, err := db.Run(ctx, "subscribe(S)")
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	calls := 0
	result, err := db.Append(ctx, "S", func() (*chunk.Batch, error) {
		calls++
		if calls == 1 {
			return rowsAt(1, 2), nil
		}
		if _, err := rows.Next(); err != nil { // This returns only once the two rows have been committed.
			return nil, err
		}
		return nil, io.EOF
	})
	if err != nil {
		t.Fatal(err)
	}
	defer result.Close()
	if result.Tag() != "COPY 2" {
		t.Errorf("got the tag %q", result.Tag())
	}
}

func TestInsertMatchesByNameAndCutsNothingOff(t *testing.T) {
	db := open(t)
	db.Must("insert into S (ts) values (1); insert into S (ts, v) values ('2', 7); insert(apply(build(<ts:int64>[i=3:3], i), other, 9), S)")
	for _, values := range []string{"values (300, 4)", "values (1.5, 4)", "values (1)", "(v) values (1)", "(ts, ts) values (4, 4)", "(row_no) values (4)"} {
		if _, err := db.Try("insert into S " + values); err == nil {
			t.Errorf("%s was accepted", values)
		}
	}
	if got := fmt.Sprint(db.Must("scan(S)").Rows); got != "[[0 NULL 1] [1 7 2] [2 NULL 3]]" {
		t.Errorf("got %s", got)
	}
}

func TestASubscriptionGivesCellsThenChangesUntilTheViewIsDropped(t *testing.T) {
	db := open(t)
	db.Must("insert into S values (1, 1)")
	result, err := db.Run(t.Context(), "subscribe(N)")
	if err != nil {
		t.Fatal(err)
	}
	defer result.Close()
	db.Must("insert into S values (1, 2), (1, 3); drop continuous view N")
	var got [][2]int64
	for {
		b, err := result.Next()
		if err != nil {
			if !strings.Contains(err.Error(), "N has been dropped") {
				t.Errorf("it ended with %v", err)
			}
			break
		}
		diff, n := &b.Cols[len(b.Cols)-2], &b.Cols[len(b.Cols)-1]
		for i := range b.Len {
			got = append(got, [2]int64{diff.Int(i), n.Int(i)})
		}
	}
	if want := [][2]int64{{1, 1}, {-1, 1}, {1, 3}}; !slices.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
}
