package streams_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// TestLivesChange checks a view's ttl and a stream's retain while they are set, changed and ended, and while the clock is
// forced back. A row that has once expired must never count again.
func TestLivesChange(t *testing.T) {
	for trial := range *trials / 2 {
		t.Run(strconv.Itoa(trial), func(t *testing.T) { tryLives(t, newRandom(trial)) })
	}
}

// life is the rows that a ttl or retain of so many milliseconds has kept. A length of 0 keeps all.
type life struct {
	length int
	rows   []row
}

func (l *life) expire(clock int) {
	l.rows = slices.DeleteFunc(l.rows, func(r row) bool { return l.length > 0 && r.time <= clock-l.length })
}

func tryLives(t *testing.T, rng *rand.Rand) {
	db := testdb.Open(t, testdb.RandomConfig(rng))
	expression := pick(rng, "project(X, k, v, ts)", "grouped_aggregate(X, sum(v) as a, k, ts, nulls:true)", "grouped_aggregate(X, count_distinct(v) as a, ts)")
	columns, all := []string{"k", "v", "a", "ts"}, func(row) bool { return true }
	db.Must(`create stream S <k:int64, v:int64, ts:int64> with (time = ts); create continuous transform T as scan(S);
		create continuous view V as ` + strings.Replace(expression, "X", "T", 1) + "; create continuous view Log as changes(V)")
	var ttl, retained life
	retains, clock := false, 0
	db.Must("advance(S, 0)")
	for range 30 {
		var statement string
		switch length := pick(rng, 0, 3, 8, 20); rng.IntN(7) {
		case 0:
			ttl.length, statement = length, fmt.Sprintf("alter continuous view V with (ttl = %d, ttl_column = ts)", length)
			statement = strings.Replace(statement, "ttl = 0, ttl_column = ts", "ttl = 'off'", 1)
		case 1:
			retained.length, retains = length, true
			statement = strings.Replace(fmt.Sprintf("alter stream S with (retain = %d)", length), "= 0", "= 'forever'", 1)
			if rng.IntN(4) == 0 {
				retained, retains, statement = life{}, false, "alter stream S with (retain = 'off')"
			}
		case 2:
			clock += rng.IntN(20) - 14
			statement = fmt.Sprintf("advance(S, %d, force:true)", clock)
		default:
			r := row{time: clock + rng.IntN(12) - 6}
			r.text, clock = fmt.Sprintf("(%s,%s,%d)", randomValue(rng, 0, 2), randomValue(rng, 0, 5), r.time), max(clock, r.time)
			if ttl.rows, statement = append(ttl.rows, r), "insert into S values "+r.text; retains {
				retained.rows = append(retained.rows, r)
			}
		}
		t.Log(statement)
		db.Must(statement)
		ttl.expire(clock)
		retained.expire(clock)
		cells := db.Must("scan(V)").Only(columns...)
		mustAgree(t, "the view", cells.Rows, once(db, expression, columns, ttl.rows, all))
		mustAgree(t, "the sum of its changes", summedChanges(nil, db.Must("scan(Log)"), columns), cells.Rows)
		if retains {
			mustAgree(t, "the stream", db.Must("scan(S)").Only(columns...).Rows, once(db, "X", columns, retained.rows, all))
		}
	}
	mustLeaveNothing(t, db)
}
