package afl_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

func init() {
	operators["top"] = top
	operators["correlate"] = correlate
}

func top(g *generator, m model) (model, bool) {
	keys, by, count := g.some(m.exact(0), 1), g.some(m.exact(0), 0), oneOf(g, 0, 1, 1, 2, 3, 10, 1000)
	keys, by = keys[:min(len(keys), 2)], by[:min(len(by), g.IntN(3))]
	signs, texts := make([]int, len(keys)), make([]string, len(keys))
	for k, key := range keys {
		signs[k] = oneOf(g, 1, -1)
		texts[k] = m.columns[key].name + map[int]string{-1: " desc"}[signs[k]]
	}
	if len(by) > 0 {
		texts = append(texts, "by:("+commas(names(pick(m.columns, by)))+")")
	}
	var cells []cell
	for _, group := range groups(m.cells, by) {
		for k := len(keys) - 1; k >= 0; k-- {
			slices.SortStableFunc(group, func(a, b cell) int { return signs[k] * compareValues(a[keys[k]], b[keys[k]]) })
		}
		cells = append(cells, group[:min(count, len(group))]...)
	}
	return result(m.dims(), m.attrs(), cells, "top(%s, %d, %s)", m.afl, count, commas(texts)), true
}

func correlate(g *generator, m model) (model, bool) {
	candidates, samples := m.smallNumbers(), groups(m.cells, []int{0})
	if m.rank < 2 || len(candidates) == 0 || len(samples) > 30 {
		return m, false
	}
	a, method := oneOf(g, candidates...), oneOf(g, "pearson", "spearman")
	var cells []cell
	for _, first := range samples {
		for _, second := range samples {
			var xs, ys []any
			for _, x := range first {
				at := slices.IndexFunc(second, func(y cell) bool { return slices.Equal(x[1:m.rank], y[1:m.rank]) })
				if at >= 0 && x[a] != nil && second[at][a] != nil {
					xs, ys = append(xs, x[a]), append(ys, second[at][a])
				}
			}
			if method == "spearman" {
				xs, ys = meanRanks(xs), meanRanks(ys)
			}
			cells = append(cells, cell{first[0][0], second[0][0], pearson(xs, ys), int64(len(xs))})
		}
	}
	own := m.columns[0]
	other := dimension(g.name("d"), own.low, own.high)
	attrs := []column{{name: g.name("a"), typ: "double", rounded: true}, {name: g.name("a"), typ: "int64", notNull: true}}
	return result([]column{own, other}, attrs, cells, "cast(correlate(%s, %s, method:'%s'), (b_%s, %s), (correlation, %s), (n, %s))",
		m.afl, m.columns[a].name, method, own.name, other.name, attrs[0].name, attrs[1].name), true
}

func meanRanks(values []any) (ranks []any) {
	for _, v := range values {
		rank := 0.0
		for _, w := range values {
			rank += float64(1+compareValues(v, w)) / 2
		}
		ranks = append(ranks, rank)
	}
	return ranks
}

// smallNumbers returns the attributes whose sums and products are exact.
func (m model) smallNumbers() []int {
	return slices.DeleteFunc(m.exact(m.rank, "int64", "uint64", "double"), func(a int) bool {
		return slices.ContainsFunc(valuesOf(m.cells, a), func(v any) bool { return math.Abs(toFloat(v)) > 1e6 })
	})
}

// The random arrays are too small for top to drop cells at sight. Here it must agree with sort under limit, group by group.
func TestTopOfManyCells(t *testing.T) {
	for _, config := range []testdb.Config{{Threads: 2}, {Threads: 3, BlockCells: 700, Memory: 4 << 20}, {Threads: 2, BlockCells: 5000, Memory: 1}} {
		db := testdb.Open(t, config)
		db.Must(`store(apply(build(<h:int64>[i=0:2; j=0:7999], (i * 8000 + j) * 7919 % 1009), place, i * 8000 + j, rising, j, k, j % 3, s, string(h),
			d, iif(h < 3, null, iif(h < 6, nan, iif(h > 1000, inf, h / 7.0 - 50)))), A)`)
		for _, keys := range []string{"h", "h desc", "d", "d desc, rising desc", "rising desc", "s desc", "k, d"} {
			for _, by := range []string{"i", "k"} {
				var want [][]string
				for group := range 3 {
					want = append(want, db.Must(fmt.Sprintf("limit(sort(filter(A, %s = %d), %s), 40)", by, group, keys)).Only("place").Rows...)
				}
				query := fmt.Sprintf("top(A, 40, %s, by:%s)", keys, by)
				if diff := testdb.Diff(db.Must(query).Only("place").Rows, want); diff != "" {
					t.Errorf("%v: %s\n%s", config, query, diff)
				}
			}
		}
		if got := db.Must("aggregate(top(A, 1, i desc, by:j), count(*), min(place))").Rows[0]; strings.Join(got, " ") != "0 8000 16000" {
			t.Errorf("%v: the last row has %v", config, got)
		}
	}
}

// Doubles are printed in full, so equal texts are equal bits.
func TestRoundingIsTheSameOnAnyThreads(t *testing.T) {
	queries := []string{
		"aggregate(A, sum(v), avg(v), var(v), corr(v, w), weighted_avg(v, w))", "aggregate(A, sum(v), first(v))", "aggregate(A, sum(v), sid)",
		"grouped_aggregate(A, sum(v), k)", "regrid(A, 7, 900, avg(v))",
		"correlate(A, v)", "correlate(filter(A, k > 0), v)", "correlate(filter(A, k > 0), v, method:'spearman')",
	}
	want := map[string][][]string{}
	for _, threads := range []int{1, 2, 7} {
		db := testdb.Open(t, testdb.Config{Threads: threads, BlockCells: 2048})
		db.Must("store(apply(build(<v:double>[sid=1:30; j=0:1199], exp(9 * sin(sid * j))), w, cos(j + v), k, (sid + j * j) % 5), A)")
		for _, query := range queries {
			got := db.Must(query).Rows
			if threads == 1 {
				want[query] = got
			} else if !slices.EqualFunc(got, want[query], slices.Equal) {
				t.Errorf("%s differs between 1 thread and %d", query, threads)
			}
		}
	}
}
