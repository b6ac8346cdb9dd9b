package streams_test

import (
	"fmt"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// TestOneRowRewritesNoLargeState looks at what the steps store, and not at the time that they take.
func TestOneRowRewritesNoLargeState(t *testing.T) {
	for _, aggregate := range []string{"count_distinct(v)", "median(v)", "mode(v)", "approxdc(v)", "collapse(v)"} {
		db := testdb.Open(t, testdb.Config{})
		db.Must("create stream S <v:int64, ts:int64> with (time = ts); create continuous view V as aggregate(S, " + aggregate + ")")
		db.Must("insert(apply(build(<v:int64>[i=1:8000], i), ts, 0), S)")
		large := records(db, "$run/")
		for v := range 20 {
			db.Must(fmt.Sprintf("insert into S values (%d, 0)", v))
		}
		now := records(db, "$run/")
		for name := range large {
			if now[name] == nil {
				t.Errorf("with %s, %s was rewritten", aggregate, name)
			}
		}
		if len(large) != 1 || len(now) != 2 {
			t.Errorf("with %s there was %d run, and there are %d", aggregate, len(large), len(now))
		}
	}
}

func TestATailIsCachedUntilWhatItReadsChanges(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must(joined + `; create stream S <k:int64, ts:int64> with (time = ts); create stream Other like S with (time = ts);
		create continuous view Counts as grouped_aggregate(S, count(*) as n, k);
		create continuous view V as op_sum(equi_join(grouped_aggregate(S, count(*) as n, k), J, left_names:k, right_names:j), n)`)
	for _, c := range []struct{ statement, want, hit string }{
		{"insert into S values (1, 0)", "2", "hit=false"},
		{"insert into Other values (1, 0)", "2", "hit=true"},
		{"insert into S values (2, 0)", "3", "hit=false"},
		{"delete(J, u = 2)", "2", "hit=false"},
		{"truncate(Counts)", "2", "hit=true"},
		{"truncate(V)", "0", "hit=false"},
	} {
		db.Must(c.statement)
		if plan := lines(db.Must("explain('scan(V)', analyze:true)").Rows); !strings.Contains(plan, c.hit) {
			t.Errorf("after %s, the plan lacks %s: %s", c.statement, c.hit, plan)
		}
		if got := lines(db.Must("scan(V)").Only("n_sum").Rows); got != c.want {
			t.Errorf("after %s the view has %s; want %s", c.statement, got, c.want)
		}
	}
}
