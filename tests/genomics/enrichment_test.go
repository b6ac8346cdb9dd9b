package genomics_test

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/lex"
	"arrayd/internal/testing/testdb"
)

// contingency is n11, n12, n21 and n22.
type contingency [4]int64

func naiveFisherTable(query, sample, sizes []region) (table contingency) {
	unsized := func(r region) bool { return !slices.ContainsFunc(sizes, func(s region) bool { return s.chr == r.chr }) }
	query, sample = slices.DeleteFunc(slices.Clone(query), unsized), slices.DeleteFunc(slices.Clone(sample), unsized)
	for _, q := range query {
		for _, r := range sample {
			if q.chr == r.chr && overlap(&q, &r) {
				table[0]++
			}
		}
	}
	table[1], table[2] = max(int64(len(query))-table[0], 0), max(int64(len(sample))-table[0], 0)
	if len(query) == 0 || len(sample) == 0 {
		return table
	}
	width, room := big.NewRat(2, 1), new(big.Rat)
	for _, rows := range [][]region{query, sample} {
		for _, r := range rows {
			width.Add(width, big.NewRat(r.right-r.left, int64(len(rows))))
		}
	}
	for _, size := range sizes {
		room.Add(room, big.NewRat(size.right, 1))
	}
	room.Quo(room, width)
	table[3] = max(new(big.Int).Quo(room.Num(), room.Denom()).Int64()-table[0]-table[1]-table[2], 0)
	return table
}

func naiveUniverseTable(query, sample, universe []region) (table contingency) {
	for _, u := range universe {
		hits, place := func(r region) bool { return r.chr == u.chr && overlap(&r, &u) }, 0
		if !slices.ContainsFunc(query, hits) {
			place += 2
		}
		if !slices.ContainsFunc(sample, hits) {
			place++
		}
		table[place]++
	}
	return table
}

// naiveLogP weighs every table that has the same margins.
func (t contingency) naiveLogP(tail string) float64 {
	observed, last := min(t[0], t[3]), min(t[0], t[3])+min(t[1], t[2])
	a, b, c, d := float64(t[0]-observed), float64(t[1]+observed), float64(t[2]+observed), float64(t[3]-observed)
	logWeights := []float64{0}
	for i := range last {
		step := float64(i)
		logWeights = append(logWeights, logWeights[i]+math.Log((b-step)*(c-step)/((a+step+1)*(d+step+1))))
	}
	logSum := func(logs []float64) float64 {
		greatest, sum := slices.Max(logs), 0.0
		for _, l := range logs {
			sum += math.Exp(l - greatest)
		}
		return greatest + math.Log(sum)
	}
	return logSum(map[string][]float64{
		"greater": logWeights[observed:], "less": logWeights[:observed+1],
		"two": slices.DeleteFunc(slices.Clone(logWeights), func(l float64) bool { return l > logWeights[observed]+1e-10 }),
	}[cmp.Or(tail, "greater")]) - logSum(logWeights)
}

// naiveTests returns the rows for some samples, given how to make a sample's table.
func naiveTests(sids []int64, tail string, tableOf func(sid int64) contingency) (rows [][]string) {
	ps := make([]float64, len(sids))
	for i, sid := range sids {
		t := tableOf(sid)
		logP := t.naiveLogP(tail)
		odds := fmt.Sprint(float64(t[0]) * float64(t[3]) / (float64(t[1]) * float64(t[2])))
		odds = strings.NewReplacer("NaN", null, "+Inf", "Infinity").Replace(odds)
		ps[i] = math.Exp(logP)
		rows = append(rows, []string{text(sid), text(t[0]), text(t[1]), text(t[2]), text(t[3]), odds, fmt.Sprintf("%e", ps[i]), fmt.Sprintf("%e", logP/math.Ln10)})
	}
	sorted := slices.Sorted(slices.Values(ps))
	for i, p := range ps {
		q := 1.0
		for rank, other := range sorted {
			if other >= p {
				q = min(q, other*float64(len(ps))/float64(rank+1))
			}
		}
		rows[i] = append(rows[i], fmt.Sprintf("%e", q))
	}
	return rows
}

// perhapsAsText returns an operand as it is, or as a string.
func (w *world) perhapsAsText(q query) string {
	if w.IntN(3) > 0 {
		return q.afl
	}
	var lines strings.Builder
	for _, i := range w.Perm(len(q.rows)) {
		fmt.Fprintf(&lines, pick(w, "%d %d  %d\n", "%d\t%d\t%d\r\n\n"), q.rows[i].chr, q.rows[i].left, q.rows[i].right)
	}
	return lex.QuoteString(lines.String())
}

// enrichments returns a call of each operator, and the rows that it must give for some samples.
func (w *world) enrichments(list, a, universe query, sids []int64, roster string) (calls []string, want [][][]string) {
	sizes, tail := w.sizes, pick(w, "", "greater", "less", "two")
	if w.IntN(3) == 0 {
		sizes = query{call("filter", sizes, "chr <> 1"), sizes.where(func(r region) bool { return r.chr != 1 })}
	}
	return []string{
			call("region_fisher", w.perhapsAsText(list), a, w.perhapsAsText(sizes), keyword("tail", tail), roster),
			call("region_enrich", w.perhapsAsText(list), a, w.perhapsAsText(universe), keyword("tail", tail), roster),
		}, [][][]string{
			naiveTests(sids, tail, func(sid int64) contingency { return naiveFisherTable(list.rows, a.sample(sid).rows, sizes.rows) }),
			naiveTests(sids, tail, func(sid int64) contingency { return naiveUniverseTable(list.rows, a.sample(sid).rows, universe.rows) }),
		}
}

func (w *world) checkEnrichments(list, a, universe query) {
	w.t.Helper()
	// The roster has two samples without regions, and none of those that have some.
	sids := slices.Compact(slices.Sorted(slices.Values(append(a.sids(), 500, 501))))
	calls, want := w.enrichments(list, a, universe, sids, "samples:build(<n:int64>[sid=500:501], 0)")
	for i, afl := range calls {
		w.expect(afl, want[i])
		w.expect(call("filter", afl, "sid > 2"), slices.DeleteFunc(want[i], func(row []string) bool { return number(row[0]) <= 2 }))
	}
}

func TestEnrichmentAgainstNaive(t *testing.T) {
	for seed := range 3 * *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed, seed%6 == 5)
			universe := w.store(w.draw(pick(w, 0, 10, 80)))
			w.checkEnrichments(w.b, w.a, universe)
			w.checkEnrichments(w.operand(w.b), w.operand(w.a), w.operand(universe))
		})
	}
}

// Long runs come from storage in 32 bits, and cross batches. A long list or universe does not fit in little memory.
func TestEnrichmentOfManyRegions(t *testing.T) {
	for _, config := range []testdb.Config{{Threads: 2}, {Threads: 3, Memory: 1, BlockCells: 1000}} {
		w := &world{Rand: rand.New(rand.NewPCG(1, 2)), t: t, db: testdb.Open(t, config), stride: 100_000}
		draw := func(n int, samples, longest int64) query {
			rows := make([]region, n)
			for i := range rows {
				left := w.Int64N(400_000)
				rows[i] = region{sid: 1 + w.Int64N(samples), chr: w.Int64N(9) / 7, left: left, right: left + w.Int64N(1+w.Int64N(longest)), attrs: []string{"0", null}}
			}
			return w.store(rows)
		}
		many, few, piled := draw(12_000, 2, 100), draw(300, 2, 20), draw(1500, 1, 200_000)
		w.sizes = w.store([]region{{sid: 1, right: 900_000, attrs: []string{"0", null}}, {sid: 1, chr: 1, right: 900_000, attrs: []string{"0", null}}})
		w.checkEnrichments(few, many, piled)
		w.checkEnrichments(piled, many, few)
		w.checkEnrichments(many, few, many)
	}
}

func TestEnrichmentInViews(t *testing.T) {
	for seed := range 3 {
		w := newWorld(t, seed, false)
		a, later, universe := w.store(w.draw(40)), w.store(w.draw(40)), w.store(w.draw(40))
		all := query{a.afl, regions{rows: slices.Concat(a.rows, later.rows)}}
		slices.SortFunc(all.rows, func(a, b region) int { return slices.Compare(a.key(), b.key()) })
		all.rows = slices.CompactFunc(all.rows, func(a, b region) bool { return slices.Equal(a.key(), b.key()) })
		calls, want := w.enrichments(w.b, all, universe, all.sids(), "")
		for i, afl := range calls {
			w.db.Must(fmt.Sprintf("create continuous view V%d as %s", i, afl))
		}
		w.db.Must("create continuous view Adjusted as project(p_adjust(V0, p), p_adjusted)")
		w.db.Must(call("insert", call("redimension", later, a), a))
		w.expect("scan(V0)", want[0])
		w.expect("scan(V1)", want[1])
		w.expect("scan(Adjusted)", cut(want[0], 0, 8))
	}
}

func TestEnrichmentRefusals(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("store(" + made(300, "1", "1", "1000 * i", "1000 * i + iif(i = 200, -1, i % 7)", "0") + ", BACKWARDS)")
	for afl, message := range map[string]string{
		"region_fisher('1 5', example(peaks), example(sizes))":                   `in the query, line 1 is "1 5"`,
		"region_fisher('1 0 5\n\n1 9 8', example(peaks), example(sizes))":        "line 3",
		"region_fisher('1 0 5 name', example(peaks), example(sizes))":            "line 1",
		"region_enrich('1 0 5', example(peaks), 'chr1 0 5')":                     `in the universe, a chromosome is named "chr1"`,
		"region_fisher('1 0 5', example(peaks), example(sizes), tail:'both')":    "tail must be 'greater' or 'less' or 'two'",
		"region_fisher('1 0 5', BACKWARDS, '1 0 5000')":                          "a region from 200000 to 199999",
		"region_fisher('', example(peaks), '1 0 4611686018427387903\n2 0 1000')": "longer together than the limit",
	} {
		if _, err := db.Try(afl); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s\ngot %v; want %s", afl, err, message)
		}
	}
}
