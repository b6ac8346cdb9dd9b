package grids_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// TestStoredGridsAgreeWithBuiltOnes has rows long enough for a scan to give their coordinates as progressions.
// A grid that is built gives every cell's, and is grouped by lookups in a table.
func TestStoredGridsAgreeWithBuiltOnes(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		db := testdb.Open(t, testdb.Config{Threads: 1 + random.IntN(3), BlockCells: []int{150, 1000, 5000}[seed%3]})
		rows, columns := 2+random.IntN(6), []int{9, 64, 70, 130}[random.IntN(4)]
		side := func(name string, low, length int) string {
			return fmt.Sprintf("%s=%d:%d:0:%d", name, low, low+length-1, []int{length, (length + 1) / 2}[random.IntN(2)])
		}
		y, x := side("y", -2, rows), side("x", 5, columns)
		built := fmt.Sprintf("build(<v:double>[t=0:39; %s; %s], iif(t = 7 and x %% 9 = 0, null, (t * 31 + y * 7 + x * x) %% 101))", y, x)
		if seed%4 == 3 {
			built = "filter(" + built + ", t <> 11 or x < 8)"
		}
		db.Must("store(" + built + ", G)")
		box := fmt.Sprintf("between(G, 3, %d, %d, 38, null, %d)", random.IntN(2)-2, 5+random.IntN(2), 3+columns+random.IntN(2))
		for _, query := range []string{
			"aggregate(G, sum(v), count(v), max(v), y, x)",
			"aggregate(G, avg(v), x, y)",
			"aggregate(G, count(*), sum(v * y), x)",
			"aggregate(G, avg(v), t % 3 as phase, y, x)",
			"aggregate(G, sum(v), t, x)",
			"aggregate(" + box + ", avg(v), min(x), y, x)",
			"aggregate(" + box + ", sum(v), t / 20 as half, y, x)",
			"aggregate(broadcast(G, aggregate(G, max(v) as most, t % 3 as phase, y, x), t % 3 as phase), sum(v * most), t)",
			"aggregate(broadcast(" + box + ", filter(build(<w:int64>[" + x + "; " + y + "], x + 10 * y), w <> 8)), sum(v * w), t)",
			"aggregate(broadcast(G, build(<w:int64>[x=6:66], x)), sum(v * w), count(*))",
		} {
			got, want := db.Must(query).Rows, db.Must(strings.ReplaceAll(query, "(G,", "("+built+",")).Rows
			if diff := testdb.Diff(got, want); diff != "" || len(want) == 0 {
				t.Fatalf("seed %d: %s, of %d rows: %s", seed, query, len(want), diff)
			}
		}
	}
}
