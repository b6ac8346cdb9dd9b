package genomics_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// allowedPlace reports whether a shuffle may put a region where it lies. One of length 0 needs the base after it.
func allowedPlace(r region, sizes, excluded []region) bool {
	r.right = max(r.right, r.left+1)
	return slices.ContainsFunc(sizes, func(s region) bool { return s.chr == r.chr && r.left >= 0 && r.right <= s.right }) &&
		!slices.ContainsFunc(excluded, func(e region) bool { return e.chr == r.chr && overlap(&r, &e) })
}

func regionsOf(table testdb.Table) regions {
	a := regions{names: table.Names[6:]}
	for _, row := range table.Rows {
		a.rows = append(a.rows, region{
			sid: number(row[0]), chr: number(row[1]), left: number(row[2]), right: number(row[3]),
			strand: int64(strings.Index(".+-", row[4])), x: number(row[5]), attrs: row[6:],
		})
	}
	return a
}

// A shuffle on one thread keeps its promises. Then it stands in for the naive evaluator, under any settings.
func TestShuffleKeepsRegionsAndRepeats(t *testing.T) {
	for seed := range 2 * *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed, seed%4 == 3)
			// Each chromosome has room for any region beyond all the excluded ones.
			for i := range w.sizes.rows {
				w.sizes.rows[i].right = 50*w.stride + 20 + int64(i)
			}
			plain := &world{Rand: w.Rand, t: t, db: testdb.Open(t, testdb.Config{Threads: 1}), stride: w.stride, arrays: w.arrays}
			var a, excluded, sizes query
			for _, in := range []*world{w, plain} {
				a, excluded, sizes = in.store(w.a.rows), in.store(w.b.rows), in.store(w.sizes.rows)
			}
			rounds, sameChr := pick[int64](w, 1, 3, 3, 65), w.IntN(2) == 0
			afl := call("region_shuffle", a, sizes, "n:"+text(rounds), "seed:"+text(w.Int64N(9)-4), "exclude:"+excluded.afl, fmt.Sprint("same_chr:", sameChr))
			shuffled := regionsOf(plain.db.Must(afl))
			kept := func(rows []region) (texts [][]string) {
				for _, r := range rows {
					texts = append(texts, append([]string{text(r.right - r.left), strandText(r.strand), text(map[bool]int64{true: r.chr}[sameChr])}, r.attrs...))
				}
				return texts
			}
			for sid := range rounds {
				if diff := testdb.Diff(kept(shuffled.sample(sid+1).rows), kept(a.rows)); diff != "" {
					t.Fatalf("%s\nin round %d: %s", afl, sid+1, diff)
				}
			}
			for _, r := range shuffled.rows {
				if !allowedPlace(r, sizes.rows, excluded.rows) {
					t.Fatalf("%s\nputs a region at %v", afl, r.key())
				}
			}
			if rounds > 3 {
				w.expect(afl, shuffled.texts())
				return
			}
			w.check(query{afl, shuffled})
			w.db.Must("create continuous view V as " + afl)
			w.expect("scan(V)", shuffled.texts())
			w.db.Must(call("delete", a, "true"))
			w.expect("scan(V)", nil)
		})
	}
}

func TestShuffleIsUniform(t *testing.T) {
	const rounds = 20_000
	w := newWorld(t, 1, false)
	at := func(chr, left, right int64) region {
		return region{sid: 1, chr: chr, left: left, right: right, attrs: []string{text(right - left), null}}
	}
	a, sizes := w.store([]region{at(0, 0, 0), at(0, 3, 4), at(1, 0, 4), at(1, 2, 11)}), w.store([]region{at(0, 0, 30), at(1, 0, 45), at(2, 0, 6)})
	excluded := w.store([]region{at(0, 8, 12), at(0, 10, 11), at(1, 0, 2), at(1, 20, 20), at(1, 40, 60), at(3, 0, 5)})
	for _, sameChr := range []bool{false, true} {
		afl := call("region_shuffle", a, sizes, "n:"+text(rounds), "exclude:"+excluded.afl, fmt.Sprint("same_chr:", sameChr))
		counts := map[[3]int64]float64{}
		for _, row := range w.db.Must(call("grouped_aggregate", afl, "count(*)", "v", "chr", "left")).Only("v", "chr", "left", "count").Rows {
			counts[[3]int64{number(row[0]), number(row[1]), number(row[2])}] = float64(number(row[3]))
		}
		for _, r := range a.rows {
			length := r.right - r.left
			var observed []float64
			for code := range int64(3 * 50) {
				place := at(code/50, code%50, code%50+length)
				if allowedPlace(place, sizes.rows, excluded.rows) && (!sameChr || place.chr == r.chr) {
					observed = append(observed, counts[[3]int64{length, place.chr, place.left}])
				}
			}
			var sum, chiSquare float64
			expected, freedom := rounds/float64(len(observed)), float64(len(observed)-1)
			for _, count := range observed {
				sum, chiSquare = sum+count, chiSquare+(count-expected)*(count-expected)/expected
			}
			if sum != rounds || math.Abs(chiSquare-freedom) > 4*math.Sqrt(2*freedom) {
				t.Errorf("%s\nput the region of length %d at allowed places %v times, with chi-square %.1f for %v degrees of freedom", afl, length, sum, chiSquare, freedom)
			}
		}
	}
}

func TestShuffleOptions(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	shuffle := func(options string) string {
		return call("region_shuffle", "example(peaks)", "example(sizes)", options)
	}
	same := func(a, b string) bool { return testdb.Diff(db.Must(a).Rows, db.Must(b).Rows) == "" }
	if !same(shuffle(""), "filter("+shuffle("n:9, seed:1")+", sid = 1)") || same(shuffle(""), shuffle("seed:2")) {
		t.Error("a round must depend on the seed, and not on the number of rounds")
	}
	thick := "region_shuffle(apply(example(genes), thickStart, left + 10, thickEnd, 0), example(sizes), n:5)"
	if moved := db.Must("filter(" + thick + ", thickStart = left + 10 and thickEnd = left)"); len(moved.Rows) != 10 {
		t.Errorf("the thick part followed only %d of 10 regions", len(moved.Rows))
	}
	// A dataset may declare the thick part in any numeric type.
	db.Must("store(apply(example(genes), thickStart, double(left + 10), thickEnd, int16(right - 10)), TYPED)")
	if moved := db.Must("filter(region_shuffle(TYPED, example(sizes), n:5), thickStart = left + 10 and thickEnd = right - 10)"); len(moved.Rows) != 10 {
		t.Errorf("a thick part of a double and an int16 followed only %d of 10 regions", len(moved.Rows))
	}
	for afl, message := range map[string]string{
		shuffle("n:0"):                    "n must be at least 1",
		shuffle("n:1000001"):              "the limit is 1000000",
		shuffle("exclude:example(peaks)"): "no room for the region of example(peaks) that is 200 bases long",
		"region_shuffle(example(peaks), filter(example(sizes), false), same_chr:true)": "which is not in",
	} {
		if _, err := db.Try(afl); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s\ngot %v; want %s", afl, err, message)
		}
	}
}
