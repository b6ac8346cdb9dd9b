package streams_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// TestLiveHistograms reads views whose runs have many pages, whole and at loci, against the histogram computed afresh.
func TestLiveHistograms(t *testing.T) {
	for trial := range *trials / 5 {
		t.Run(strconv.Itoa(trial), func(t *testing.T) { tryHistogram(t, newRandom(trial)) })
	}
}

// scatteredRegions returns a sample of n regions, of which a few are as long as their chromosome.
func scatteredRegions(rng *rand.Rand, sid, n, chromosomes, length int) string {
	return fmt.Sprintf(`redimension(apply(build(<h:int64>[x=0:%d], (x * %d + %d) %% 1000003), sid, %d, chr, h %% %d, left, h / 7 %% %d,
		right, h / 7 %% %[6]d + iif(h %% 500 = 0, %[6]d, h %% 9), strand, h / 3 %% 3, k, 0, v, 0, ts, 0), %s)`,
		n-1, 7919+2*rng.IntN(5000), rng.IntN(1000), sid, chromosomes, length, regions)
}

func tryHistogram(t *testing.T, rng *rand.Rand) {
	db := testdb.Open(t, testdb.Config{Threads: 1 + rng.IntN(3), Memory: 8 << 20, BlockCells: pick(rng, 64, 256, 4096)})
	chromosomes, length := pick(rng, 1, 3, 200), pick(rng, 3000, 140_000)
	histogram := pick(rng, "region_histogram(X)", "region_histogram(X, strand:'same')")
	db.Must("store(" + scatteredRegions(rng, 1, 6000, chromosomes, length) + ", X); create continuous view V as " + histogram)
	for sid := 2; sid <= 5; sid++ {
		db.Must("insert(" + scatteredRegions(rng, sid, pick(rng, 20, 1500), chromosomes, length) + ", X)")
		if rng.IntN(3) == 0 {
			db.Must(fmt.Sprintf("delete(X, sid = %d)", 2+rng.IntN(sid-1)))
		}
		chr, at := rng.IntN(chromosomes), rng.IntN(2*length)
		for _, query := range []string{
			"project(H, accumulation)",
			"aggregate(cumulate(project(H, accumulation), sum(accumulation) as s, left), max(s), count(*))",
			fmt.Sprintf("filter(H, chr = %d and right > %d and left < %d)", chr, at, at+rng.IntN(300)),
			fmt.Sprintf("filter(H, chr = %d and left >= %d and right <= %d)", chr, at, at+rng.IntN(length)),
			fmt.Sprintf("filter(H, chr >= %d and chr <= %d and left < %d)", chr, chr+2, at),
		} {
			mustAgree(t, query, db.Must(strings.Replace(query, "H", "V", 1)).Rows, db.Must(strings.Replace(query, "H", histogram, 1)).Rows)
		}
	}
}
