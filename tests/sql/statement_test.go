package sql_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
)

func TestParameters(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create table t (k int, s text)")
	const awkward = `it's \' "); remove(t); --`
	run := func(sql string, types []array.Type, params ...array.Value) [][]string {
		t.Helper()
		statement, err := db.Prepare(sql, nil)
		if err != nil || !slices.Equal(statement.Params(), types) {
			t.Fatalf("%s: got %v, %v; want the types %v", sql, statement, err, types)
		}
		result, err := statement.Run(t.Context(), params)
		if err != nil {
			t.Fatal(err)
		}
		table, err := testdb.Read(result)
		if err != nil {
			t.Fatal(err)
		}
		return table.Rows
	}
	one, text := array.Value{Type: array.Int32, Int: 1}, array.Value{Type: array.String, Text: awkward}
	run("insert into t values ($1, $2), (2, 'b')", []array.Type{array.Int32, array.String}, one, text)
	got := run("select s from t where s = $2 and k >= $1 limit $3", []array.Type{array.Int32, array.String, array.Int64}, one, text, array.Value{Type: array.Int64, Int: 5})
	if fault := testdb.Diff(got, [][]string{{awkward}}); fault != "" {
		t.Error(fault)
	}
}

func TestTags(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	for _, c := range [][2]string{
		{"create table t (k int)", "CREATE TABLE"}, {"insert into t values (1), (2)", "INSERT 0 2"},
		{"create table u as table t", "SELECT 2"}, {"drop table u", "DROP TABLE"},
	} {
		if result, err := db.Run(t.Context(), c[0]); err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if result.Tag() != c[1] {
			t.Errorf("%s has the tag %s; want %s", c[0], result.Tag(), c[1])
		}
	}
}

func TestReadOnlyChangesNothing(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create table t as select 1 as k; create stream S <k:int64>")
	const state = "select (select count(*) from afl('list()')), (select count(*) from afl('list(''views'')')), (select count(*) from t)"
	before := db.Must(state)
	db.Client = afl.Client{User: "reader", ReadOnly: true}
	for _, sql := range []string{
		"create table u (k int)", "create table u as table t", "insert into t values (2)", "insert into t table t", "insert into s table t",
		"drop table t", "create continuous view v as table t",
	} {
		if _, err := db.Try(sql); sqlerr.Code(err) != sqlerr.NotAllowed {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	db.Must("explain analyze insert into t values (2); explain analyze create table u as table t; explain analyze drop table t")
	if fault := testdb.Diff(db.Must(state).Rows, before.Rows); fault != "" {
		t.Error(fault)
	}
}

// In each of these, the error points at the ».
func TestErrorsPointIntoTheSQL(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("create table t (k int, s text)")
	for _, marked := range []string{
		"select k from »nowhere", "select k, »z from t", "select k from t where k »+ s > 1", "select »nothing(k) from t group by k",
		"select k from t where »s", "select sum(»s) from t", "select * from afl('filter(t, »z > 1)')", "insert into t (»z) values (1)",
	} {
		before, after, _ := strings.Cut(marked, "»")
		_, err := db.Try(before + after)
		if e, ok := errors.AsType[*afl.Error](err); !ok || e.Position != len(before)+1 || strings.Contains(e.Message, "pg(") || strings.Contains(e.Message, "strict_") {
			t.Errorf("%s: got %#v", marked, err)
		}
	}
}

// TestExplainShowsTheAFL runs the first line of random queries' plans, which must be AFL that means the same.
func TestExplainShowsTheAFL(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 1))}
	db := testdb.Open(t, testdb.Config{})
	tables, _ := g.createTables()
	db.Must(tables)
	for range 5 * *seeds {
		sql, ordered := g.statement()
		want, err := db.Try(sql)
		if isDataError(err) {
			continue
		}
		lowered := db.Must("explain " + sql).Rows[0][0]
		if fault := differ(db.Must(lowered), want, ordered); fault != "" {
			t.Errorf("%s\n%s\n%s", sql, lowered, fault)
		}
	}
}

func planOf(db *testdb.DB, sql string) string { return fmt.Sprint(db.Must("explain " + sql).Rows[1:]) }

func TestPlans(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("store(build(<k:int64>[i=0:999], i % 7), A); store(build(<j:int64>[k=0:6], k), B); store(build(<v:int64>[j=0:6], j), C)")
	for _, c := range []struct{ sql, twin string }{
		{"select count(*) from A where k > 3 and i < 50", "aggregate(filter(A, k > 3 and i < 50), count(*))"},
		{"select * from (select * from A) x where i in (3, 5)", "filter(A, i in (3, 5))"},
	} {
		lines := strings.Split(db.Explain(c.twin), "\n")
		if plan, scan := planOf(db, c.sql), strings.TrimSpace(lines[len(lines)-1]); !strings.Contains(plan, scan) || strings.Contains(plan, "filter") {
			t.Errorf("%s has the plan %s; want only %s", c.sql, plan, scan)
		}
	}
	lowered := db.Must("explain select v from C, A, B where A.k = B.k and B.j = C.j and v > 2").Rows[0][0]
	if want := "join_on(join_on(A as a, B as b, pg(a.k = b.k)), filter(C as c, pg(c.v > 2)), pg(b.j = c.j))"; !strings.Contains(lowered, want) {
		t.Errorf("got %s; want %s", lowered, want)
	}
}

// TestDamagedStatements drops, repeats and swaps the tokens of random queries. None may make the lowering or the binder panic.
func TestDamagedStatements(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(2, 2))}
	db := testdb.Open(t, testdb.Config{})
	tables, _ := g.createTables()
	db.Must(tables)
	strays := strings.Fields("* null $1 default 'a' count(*) rank() (select) p grid.* (1,2) array[] -1 ()")
	for range 100 * *seeds {
		sql, _ := g.statement()
		sql = pick(g, "", "", "", "explain ", "create table u as ", "insert into p ", "create continuous view u as ") + sql
		tokens, _ := lex.Scan(sql)
		at, other := pick(g, tokens...), pick(g, tokens...)
		sql = sql[:at.Pos] + pick(g, "", sql[other.Pos:other.End], pick(g, strays...)) + " " + sql[at.End:]
		if _, err := db.Prepare(sql, nil); err != nil && sqlerr.Code(err) == sqlerr.Internal {
			t.Errorf("%s\n%s", sql, testdb.Describe(err))
		}
	}
}

func TestABackslashThatIsLostDrawsANotice(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	for constant, notices := range map[string]int{`'\d+'`: 1, `'a\\\%'`: 1, `'C:\new'`: 1, `'\\d+'`: 0, `E'\n'`: 0, `$$\d$$`: 0, `'it\'s'`: 0} {
		if got := db.Must("SELECT " + constant).Notices; len(got) != notices {
			t.Errorf("%s draws the notices %q, want %d", constant, got, notices)
		}
	}
}
