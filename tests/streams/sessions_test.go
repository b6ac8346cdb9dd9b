package streams_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// TestSessions checks the open and the closed sessions of a view against its expression, run once for each session.
func TestSessions(t *testing.T) {
	for trial := range *trials / 2 {
		t.Run(strconv.Itoa(trial), func(t *testing.T) { trySessions(t, newRandom(trial)) })
	}
}

type session struct {
	// rows are in the order in which they came.
	rows        []row
	first, last int
}

// sessionsOf sorts the rows of each group by time, and cuts them at every pause that is longer than the gap.
func sessionsOf(rows []row, groupOf func(row) string, gap int) (sessions []session) {
	byGroup := map[string][]row{}
	for _, r := range rows {
		byGroup[groupOf(r)] = append(byGroup[groupOf(r)], r)
	}
	for _, group := range byGroup {
		byTime := slices.SortedFunc(slices.Values(group), func(a, b row) int { return cmp.Compare(a.time, b.time) })
		for from, i := 0, 1; i <= len(byTime); i++ {
			if i == len(byTime) || byTime[i].time > byTime[i-1].time+gap {
				s := session{first: byTime[from].time, last: byTime[i-1].time}
				s.rows = slices.DeleteFunc(slices.Clone(group), func(r row) bool { return r.time < s.first || r.time > s.last })
				sessions, from = append(sessions, s), i
			}
		}
	}
	return sessions
}

func trySessions(t *testing.T, rng *rand.Rand) {
	db := testdb.Open(t, testdb.RandomConfig(rng))
	gap, slack := 1+rng.IntN(6), pick(rng, 0, 0, 4, 12)
	aggregates := pick(rng, "count(*) as a, sum(v) as b", "avg(v) as a, min(v) as b", "count_distinct(v) as a, median(v) as b")
	if slack == 0 && rng.IntN(3) == 0 {
		aggregates = "first(v) as a, collapse(v) as b"
	}
	head := pick(rng, "X", "project(filter(X, v <> 3), k, v)", "equi_join(J, X, left_names:j, right_names:k, out_names:(k, u, v, ts))")
	expression, columns := "grouped_aggregate("+head+", "+aggregates+", k"+pick(rng, "", ", nulls:true")+")", []string{"k", "a", "b"}
	groupOf := func(r row) string { return strings.Split(r.text, ",")[0] }
	if rng.IntN(4) == 0 {
		expression, columns, groupOf = "aggregate("+head+", "+aggregates+")", columns[1:], func(row) string { return "" }
	}
	if rng.IntN(3) == 0 && !strings.Contains(aggregates, "first") {
		expression, columns = "apply(filter("+expression+", a <> 1), c, a * 2)", append(columns, "c")
	}
	from, options := pick(rng, "S", "T"), fmt.Sprintf("with (gap = %d, slack = %d)", gap, slack)
	t.Log(options, expression)
	db.Must(streamAndTransform + "; create continuous view V " + options + " as " + strings.Replace(expression, "X", from, 1) +
		"; create continuous view Log as changes(V); create continuous view H as closed(V); create continuous view L as late(V)")
	initial := db.Must("scan(V)").Only(columns...).Rows

	isLate, all := func(r row) bool { return r.time+slack < r.clock }, func(row) bool { return true }
	sessions := func(rows []row) []session {
		return sessionsOf(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return isLate(r) || !passes(expression, r) }), groupOf, gap)
	}
	rows, clock := sendRandomRows(db, rng, from, func(rows []row, clock int) {
		var open []row
		for _, s := range sessions(rows) {
			if clock <= s.last+gap+slack {
				open = append(open, s.rows...)
			}
		}
		mustAgree(t, fmt.Sprint("the view at ", clock), db.Must("scan(V)").Only(columns...).Rows, once(db, expression, columns, open, all))
	})
	var closed [][]string
	for _, s := range sessions(rows) {
		for _, cell := range once(db, expression, columns, s.rows, all) {
			if clock > s.last+gap+slack {
				closed = append(closed, append([]string{strconv.Itoa(s.last + gap), strconv.Itoa(s.first)}, cell...))
			}
		}
	}
	mustAgree(t, "its closed sessions", db.Must("scan(H)").Only(append([]string{"window_end", "window_start"}, columns...)...).Rows, closed)
	mustAgree(t, "its late rows", db.Must("scan(L)").Only("k", "v", "ts").Rows, once(db, "X", []string{"k", "v", "ts"}, rows, isLate))
	mustAgree(t, "the sum of its changes", summedChanges(initial, db.Must("scan(Log)"), columns), db.Must("scan(V)").Only(columns...).Rows)
	mustLeaveNothing(t, db)
}
