package afl_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
)

const endless = "build(<v:int64>[i=0:1000000000000000], i)"

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if err == nil || sqlerr.Code(err) != code {
		t.Errorf("got %s; want %s", testdb.Describe(err), code)
	}
}

func TestAQueryReadsOneCommit(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2, BlockCells: 4})
	db.Must("store(build(<v:int64>[i=0:999], 1), A)")
	result, err := db.Run(t.Context(), "scan(A)")
	if err != nil {
		t.Fatal(err)
	}
	db.Must("store(build(A, 2), A); remove_versions(A); remove(A)")
	table, err := testdb.Read(result)
	if err != nil || len(table.Rows) != 1000 || slices.ContainsFunc(table.Rows, func(row []string) bool { return row[1] != "1" }) {
		t.Errorf("got %d rows, error %v; want the 1000 ones that were there at the start", len(table.Rows), err)
	}
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("store(build(<n:int64>[i=0:0], 0), A)")
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if _, err := db.Try("insert(project(apply(A, next, n + 1), next), A)"); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := db.Must("scan(A)").Rows[0][1]; got != "20" {
		t.Errorf("20 increments gave %s", got)
	}
}

func TestAResultCanBeLeftEarly(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 3})
	result, err := db.Run(t.Context(), endless)
	if err != nil {
		t.Fatal(err)
	}
	if b, err := result.Next(); err != nil || b.Cols[1].Int(1) != 1 {
		t.Fatalf("got %v", err)
	}
	result.Close()
	if running := db.Must("list('queries')").Rows; len(running) != 1 {
		t.Errorf("still running: %v", running)
	}
}

func TestCancel(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2})
	as := func(user string) context.Context {
		return afl.WithClient(t.Context(), afl.Client{User: user, ReadOnly: true})
	}
	stopped := make(chan error)
	go func() {
		_, err := db.Run(as("ada"), "op_sum("+endless+", v)")
		stopped <- err
	}()
	var rows [][]string
	for len(rows) == 0 {
		rows = db.Must("project(filter(list('queries'), user = 'ada'), query_id)").Rows
	}
	cancel := "cancel(" + rows[0][1] + ")"
	_, err := db.Run(as("other"), cancel)
	wantCode(t, err, sqlerr.NoSuchObject)
	if _, err := db.Run(as("ada"), cancel); err != nil {
		t.Fatal(err)
	}
	wantCode(t, <-stopped, sqlerr.Cancelled)

	ctx, end := context.WithCancel(t.Context())
	end()
	_, err = db.Run(ctx, "op_sum("+endless+", v)")
	wantCode(t, err, sqlerr.Cancelled)
}

func TestPrepareInfersParameters(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	s, err := db.Prepare("limit(apply(filter(between(build(<v:double>[i=0:9], i), $1, null), v < $2), s, $3), $4)", nil)
	if err != nil {
		t.Fatal(err)
	}
	if want := []array.Type{array.Int64, array.Double, array.String, array.Int64}; !slices.Equal(s.Params(), want) {
		t.Errorf("got %v, want %v", s.Params(), want)
	}
	_, err = s.Run(t.Context(), nil)
	wantCode(t, err, sqlerr.NoSuchParameter)
	_, err = db.Prepare("list($1)", nil)
	wantCode(t, err, sqlerr.Unsupported)
}

func TestErrorsPointAndSuggest(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create array Peaks <score:double>[pos]")
	for _, c := range []struct{ query, at, hint string }{
		{"filtr(Peaks, score > 1)", "filtr", "filter"},
		{"filter(peaks, score > 1)", "peaks", "Peaks"},
		{"filter(Peaks, scor > 1)", "scor ", "score"},
		{"apply(Peaks, r, sqr(score))", "sqr", "sqrt"},
		{"aggregate(Peaks, stddev(score))", "stddev", "stdev"},
		{"limit(Peaks, cuont:1)", "cuont", "count"},
		{"between(Peaks, 1)", "between", "between(array, low..., high...)"},
	} {
		_, err := db.Try(c.query)
		e, ok := errors.AsType[*afl.Error](err)
		if !ok || e.Position != strings.Index(c.query, c.at)+1 || !strings.Contains(e.Hint, c.hint) {
			t.Errorf("%s: got %#v", c.query, e)
		}
	}
}

func TestInsert(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Memory: 1})
	db.Must("store(build(<v:int64>[i=0:2], 0), A)")
	insert := func(ctx context.Context, end error, places ...int64) error {
		column := chunk.Vector{Type: array.Int64, Ints: places}
		pending := &chunk.Batch{Len: len(places), Cols: []chunk.Vector{column, column}}
		_, err := db.Insert(ctx, "A", func() (b *chunk.Batch, err error) {
			b, pending = pending, nil
			if b == nil {
				return nil, end
			}
			return b, nil
		})
		return err
	}
	wantCode(t, insert(t.Context(), io.EOF, 1, 2, 1), sqlerr.Collision)
	wantCode(t, insert(t.Context(), io.EOF, 1, 3), sqlerr.OutOfBounds)
	wantCode(t, insert(t.Context(), sqlerr.New(sqlerr.BadCopyData, "cut short"), 1), sqlerr.BadCopyData)
	wantCode(t, insert(afl.WithClient(t.Context(), afl.Client{ReadOnly: true}), io.EOF, 1), sqlerr.NotAllowed)
	if err := insert(t.Context(), io.EOF, 2, 0); err != nil {
		t.Fatal(err)
	}
	if diff := testdb.Diff(db.Must("scan(A@2)").Rows, [][]string{{"0", "0"}, {"1", "0"}, {"2", "2"}}); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsOfInsertAndAppendNameNoStatement(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create stream S <ts:int64> with (time = ts); create continuous view V as aggregate(S, count(*))")
	farAhead := &chunk.Batch{Len: 2, Cols: []chunk.Vector{{Type: array.Int64, Ints: []int64{1, 1 << 58}}}}
	tx := db.Begin(afl.Serializable)
	defer tx.Rollback()
	errorOf := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"S is a stream":       errorOf(db.Insert(t.Context(), "S", oneBatch(farAhead))),
		"V is a view":         errorOf(db.Insert(t.Context(), "V", oneBatch(farAhead))),
		"there is no array A": errorOf(db.Insert(t.Context(), "A", oneBatch(farAhead))),
		"row 2: stream S":     errorOf(db.Append(t.Context(), "S", oneBatch(farAhead))),
		"Append cannot":       errorOf(tx.Append(t.Context(), "S", oneBatch(farAhead))),
	} {
		e, ok := errors.AsType[*afl.Error](err)
		if !ok || !strings.HasPrefix(e.Message, want) || strings.Contains(e.Message+e.Hint, "COPY") {
			t.Errorf("got %#v; want %q", e, want)
		}
	}
}

func TestInsertRefusesShortVectors(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create array A <v:double>[i]")
	for _, values := range []chunk.Vector{
		{Type: array.Double, Floats: make([]float64, 1, 2)}, // its spare capacity must not be read
		{Type: array.Double, Ints: []int64{1, 2}},
		{Type: array.Double, Const: true},
		{Type: array.Double, Floats: []float64{1, 2}, Nulls: []uint8{0}},
	} {
		batch := &chunk.Batch{Len: 2, Cols: []chunk.Vector{{Type: array.Int64, Ints: []int64{0, 1}}, values}}
		_, err := db.Insert(t.Context(), "A", oneBatch(batch))
		wantCode(t, err, sqlerr.BadArgument)
	}
}
