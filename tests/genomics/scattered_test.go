package genomics_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/lex"
	"arrayd/internal/testing/testdb"
)

// Hundreds of small chromosomes share piles and batches, around a few that are large or long enough to stand alone.
func TestOperatorsOnScaffolds(t *testing.T) {
	const scaffolds = 400
	for seed, config := range []testdb.Config{{Threads: 1}, {Threads: 3, BlockCells: 32}, {Threads: 2, BlockCells: 64, Memory: 1}} {
		w := &world{Rand: rand.New(rand.NewPCG(uint64(seed), 3)), t: t, db: testdb.Open(t, config), stride: 10}
		draw := func(n int, samples int64) query {
			rows := make([]region, n)
			for i := range rows {
				chr, left := pick(w, 100, w.Int64N(scaffolds), w.Int64N(scaffolds)), w.Int64N(200)
				if chr == 100 {
					left = w.Int64N(20_000)
				} else if chr%50 == 7 {
					left += 1 << 50
				}
				rows[i] = region{sid: 1 + w.Int64N(samples), chr: chr, left: left, right: left + w.Int64N(90), strand: w.Int64N(3), attrs: []string{text(left % 97), null}}
			}
			return w.store(rows)
		}
		var sizes []region
		for chr := range int64(scaffolds) {
			sizes = append(sizes, region{sid: 1, chr: chr, right: 250, attrs: []string{"0", null}})
		}
		w.sizes, w.a, w.b = w.store(sizes), draw(1000, 3), draw(900, 2)
		few := draw(12, 2)
		for _, name := range operatorNames {
			for _, q := range []query{operators[name](w, w.a, w.b), operators[name](w, few, w.b), operators[name](w, w.a, few)} {
				w.expect(q.afl, q.texts())
			}
		}
		w.expect(call("region_jaccard", w.a, w.b), naiveJaccard(w.a.regions, w.b.regions, false))
		w.expect(call("region_jaccard", w.a, w.b, "strand:'same'"), naiveJaccard(w.a.regions, w.b.regions, true))
	}
}

// With little memory the pairs of samples are totalled a band at a time.
func TestJaccardOfManyTinySamples(t *testing.T) {
	w := &world{Rand: rand.New(rand.NewPCG(1, 4)), t: t, db: testdb.Open(t, testdb.Config{Threads: 2, Memory: 1}), stride: 10}
	rows := w.draw(400)
	for i := range rows {
		rows[i].sid = 1 + w.Int64N(70)
	}
	a := w.store(rows)
	w.expect(call("region_jaccard", a, a), naiveJaccard(a.regions, a.regions, false))
}

func TestLittleIsReadForLittle(t *testing.T) {
	const n = 40_000
	db := testdb.Open(t, testdb.Config{Threads: 1, BlockCells: 256})
	// Sample 5 has no region on chromosome 0, and must still be mapped.
	db.Must("store(" + made(n, "iif(i = 3999, 5, 1 + i / 10 % 4)", "i % 10", "10*i", "10*i + 15", "0") + ", MANY)")
	db.Must("store(" + made(2, "1", "0", "1000 + 400*i", "1020 + 400*i", "0") + ", FEW)")
	for afl, want := range map[string]string{
		"aggregate(region_filter(FEW, MANY), count(*))":                                   "0 2",
		"aggregate(region_join(FEW, MANY, within:100), count(*))":                         "0 6",
		"aggregate(region_closest(FEW, MANY), count(*))":                                  "0 2",
		"aggregate(region_map(FEW, MANY), count(*), sum(count))":                          "0 10 2",
		"aggregate(locus(region_intersect(MANY, MANY), '0:1001-1001'), count(*))":         "0 1",
		"aggregate(filter(region_join(region_slop(MANY, 1, 1), FEW), v < 200), count(*))": "0 2",
		"aggregate(limit(region_slop(MANY, 5, 5), 3), count(*))":                          "0 3",
	} {
		if diff := testdb.Diff(db.Must(afl).Rows, fields(want)); diff != "" {
			t.Errorf("%s\n%s", afl, diff)
		}
		plan := fmt.Sprint(db.Must("explain(" + lex.QuoteString(afl) + ", analyze:true)").Rows)
		scans := regexp.MustCompile(`scan MANY.*?cells=(\d+)`).FindAllStringSubmatch(plan, -1)
		for _, scan := range scans {
			if cells, _ := strconv.Atoi(scan[1]); cells > n/4 {
				t.Errorf("%s reads too much:\n%s", afl, plan)
			}
		}
		if scans == nil {
			t.Errorf("%s has no scan:\n%s", afl, plan)
		}
	}
}

// An aggregate lets a map onto a large reference go a chromosome at a time. A stored map was made sample by sample.
func TestMapInRounds(t *testing.T) {
	for _, config := range []testdb.Config{{Threads: 1, BlockCells: 512}, {Threads: 3, BlockCells: 128}} {
		db := testdb.Open(t, config)
		// The reference has the large chromosomes 2, 4 and 6, and the small 5. The samples have nothing on 4, and sample 9 only a region on 7.
		db.Must("store(" + made(27_000, "1", "iif(i < 5, 5, 2 + i % 3 * 2)", "10*i", "10*i + 45", "i % 2") + ", REF)")
		db.Must("store(" + made(6000, "iif(i = 0, 9, 1 + i % 7 % 3)", "iif(i = 0, 7, iif(i % 7 = 4, 5, i % 7))", "41*i", "41*i + 70", "i % 3") + ", SAMPLES)")
		for i, options := range []string{"", ", sparse:true", ", sum(v) as total, strand:'same'"} {
			mapped := "region_map(REF, SAMPLES" + options + ")"
			reduce := func(cells string) string {
				return "aggregate(apply(" + cells + ", placed, count * left), count(*), sum(count), sum(placed), sid, chr)"
			}
			db.Must(fmt.Sprintf("store(%s, KEPT%d)", mapped, i))
			if diff := testdb.Diff(db.Must(reduce(mapped)).Rows, db.Must(reduce(fmt.Sprint("KEPT", i))).Rows); diff != "" {
				t.Errorf("%s\n%s", mapped, diff)
			}
			plan := fmt.Sprint(db.Must("explain(" + lex.QuoteString(reduce(mapped)) + ", analyze:true)").Rows)
			if !strings.Contains(plan, "a chromosome at a time") {
				t.Errorf("%s is not made in rounds:\n%s", mapped, plan)
			}
		}
	}
}
