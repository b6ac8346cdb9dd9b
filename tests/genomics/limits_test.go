package genomics_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"arrayd/array"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
)

// made returns a query for n regions, given expressions in i for the first five dimensions.
func made(n int, sid, chr, left, right, strand string) string {
	return fmt.Sprintf("redimension(apply(build(<v:int64>[i=0:%d], i), sid, %s, chr, %s, left, %s, right, %s, strand, %s, x, i), "+
		"<v:int64>[sid=1:*:0:32; chr=0:*:0:1; left=-9:*; right; strand; x])", n-1, sid, chr, left, right, strand)
}

func TestRefusals(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2})
	db.Must("store(" + made(4, "1", "i", "5", "9", "0") + ", A); store(apply(build(<name:string>[sid=1:1], 'cell'), value, 'k562'), MD)")
	db.Must("store_dataset(A, MD, DS)")
	for afl, want := range map[string]string{
		"region_merge(MD)":                                            "42804: region_merge: expected regions",
		"region_filter(A)":                                            "must be 2; got 1",
		"region_filter(A, A, strand:'+')":                             "22023: region_filter: strand must be 'same' or",
		"region_merge(A, strand:'opposite')":                          "strand must be 'same'; got",
		"region_filter(A, A, fraction:50)":                            "at most 1; got 50",
		"region_filter(A, A, fraction:0)":                             "above 0",
		"region_join(A, A, within:-1)":                                "within must be at least 0",
		"region_closest(A, A, k:0)":                                   "k must be at least 1",
		"region_cover(A, 0)":                                          "min must be at least 1",
		"region_cover(A, 3, 2)":                                       "max must be at least min",
		"region_map(A, A, sum(nothing))":                              "42703",
		"region_flank(A, -1, 0)":                                      "before must be at least 0",
		"region_flank(A, 1, 1, filter(A, chr < 3))":                   "on chromosome 3, which is not in",
		"region_complement(A, filter(A, chr > 0))":                    "on chromosome 0, which is not in",
		"region_union(A, apply(project(apply(A, w, 1), w), v, 'x'))":  "v is a int64 in A, but a string",
		"region_histogram(" + made(1, "1", "0", "9", "5", "0") + ")":  "has a region from 9 to 5",
		"region_histogram(" + made(1, "1", "0", "-1", "5", "0") + ")": "has a region from -1 to 5",
		"region_slop(" + made(1, "1", "0", "1", "5", "3") + ", 1, 1)": "a strand other than",
		"locus(A, '1:0-5')":                                           "22023: locus: expected a box",
		"locus(A, '1:9-5')":                                           "expected a box",
		"locus(A, '1:1,5-2,5')":                                       "expected a box",
		"locus(A, '1 5 9')":                                           "expected a box",
		"locus(A, '1:1-99999999999999999999')":                        "expected a box",
		"samples(A, A, true)":                                         "expected metadata",
		"samples(A, MD, cell = k562)":                                 "Values go in single quotes",
		"samples(A, MD, cell)":                                        "must be a bool",
		"with_meta(build(<v:int64>[i=0:0], 0), MD, cell)":             "has no int64 dimension or attribute sid",
		"remove_samples(NONE, true)":                                  "there is no array NONE_RD",
		"store_dataset(region_map(A, A), MD, DS)":                     "do not fit DS_RD",
		// The regions have been written when the metadata fail.
		"store_dataset(A, apply(project(MD, name), value, string(1/(sid-1))), NEW)": "22012",
	} {
		if _, err := db.Try(afl); !strings.Contains(testdb.Describe(err), want) {
			t.Errorf("%s\ngot %s\nwant %s", afl, testdb.Describe(err), want)
		}
	}
	if _, err := db.Try("scan(NEW_RD)"); sqlerr.Code(err) != sqlerr.NoSuchArray {
		t.Errorf("a failed store_dataset left its regions (%v)", err)
	}
}

func TestExtremeCoordinates(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2})
	const top, huge = array.MaxCoordinate, "9223372036854775807"
	db.Must("store(" + made(3, "1", "0", fmt.Sprintf("iif(i = 2, %d, 0)", top), fmt.Sprintf("iif(i = 0, 0, %d)", top), "0") + ", A)")
	for afl, want := range map[string]string{
		"aggregate(region_join(A, A, within:" + huge + "), count(*), max(distance))":     fmt.Sprint("0 9 ", top+1),
		"aggregate(region_closest(A, A, k:" + huge + "), count(*), max(distance))":       fmt.Sprint("0 9 ", top+1),
		"aggregate(region_map(A, A), sum(count))":                                        "0 1",
		"aggregate(region_merge(A, gap:" + huge + "), count(*))":                         "0 1",
		"region_histogram(region_slop(A, " + huge + ", " + huge + "))":                   fmt.Sprint("1 0 0 ", top, " . 0 3"),
		"aggregate(region_filter(A, filter(A, right = 0), invert:true), count(*))":       "0 3",
		"aggregate(region_closest(filter(A, right = 0), filter(A, left > 0)), count(*))": "0 1",
	} {
		if diff := testdb.Diff(db.Must(afl).Rows, fields(want)); diff != "" {
			t.Errorf("%s\n%s", afl, diff)
		}
	}
}

func TestPooledOperandKeepsToTheBudget(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2, Memory: 4 << 20})
	const n = 200_000
	db.Must("store(" + made(n, "1", "i / 10000", "10*i", "10*i + 15", "0") + ", SPREAD)")
	db.Must("store(" + made(40, "1 + i % 2", "i / 2", "50000*i + 22", "50000*i + 23", "0") + ", FEW)")
	for afl, want := range map[string]string{
		"aggregate(region_join(FEW, SPREAD), count(*))":                "0 80",
		"aggregate(region_map(SPREAD, FEW), count(*), sum(count))":     fmt.Sprint("0 ", 2*n, " 80"),
		"aggregate(region_filter(SPREAD, FEW, invert:true), count(*))": fmt.Sprint("0 ", n-80),
	} {
		if diff := testdb.Diff(db.Must(afl).Rows, fields(want)); diff != "" {
			t.Errorf("%s\n%s", afl, diff)
		}
	}
	_, err := db.Try("region_closest(FEW, " + made(n, "1", "0", "i", "i + 1", "0") + ")")
	if sqlerr.Code(err) != sqlerr.OutOfMemory {
		t.Errorf("a chromosome larger than the budget gave %s", testdb.Describe(err))
	}
}

// A quadratic method would take 10^11 steps for each of these.
func TestPileUps(t *testing.T) {
	const n = 300_000
	db := testdb.Open(t, testdb.Config{Threads: 2})
	db.Must("store(" + made(n, "1", "0", "i", "i + 1000000", "1") + ", DEEP); store(" + made(n, "1", "0", "2000000", "2000100", "1") + ", EQUAL)")
	db.Must("store(" + made(n, "1", "0", "300000 + 2*i", "300001 + 2*i", "1") + ", DOTS); store(" + made(n, "1", "0", "3*i", "3*i + 3", "1") + ", TILES)")
	for afl, want := range map[string]string{
		"aggregate(region_subtract(DEEP, DEEP), count(*))":                                                   "0 0",
		"aggregate(region_subtract(DEEP, TILES, strand:'same'), count(*))":                                   fmt.Sprint("0 ", n),
		"aggregate(region_filter(DEEP, DEEP, fraction:1), count(*))":                                         fmt.Sprint("0 ", n),
		"aggregate(region_filter(DEEP, DOTS, fraction:0.5), count(*))":                                       "0 0",
		"aggregate(region_coverage(DEEP, DEEP), min(covered), min(count))":                                   fmt.Sprint("0 1000000 ", n),
		"aggregate(region_coverage(DEEP, DOTS, strand:'compatible'), min(covered))":                          fmt.Sprint("0 ", n),
		"aggregate(region_map(DEEP, DEEP, sum(v) as s, min(v) as m), min(s), max(m), min(count))":            fmt.Sprint("0 ", n*(n-1)/2, " 0 ", n),
		"aggregate(region_map(DOTS, DEEP, avg(v) as m, sparse:true), min(m), min(count))":                    fmt.Sprint("0 149999.5 ", n),
		"aggregate(region_cover(region_union(DEEP, DOTS), 300001, max(v) as m), count(*), min(m))":           fmt.Sprint("0 ", n, " ", n-1),
		"aggregate(region_closest(DEEP, DEEP, ties:'last'), count(*), min(b_v))":                             fmt.Sprint("0 ", n, " ", n-1),
		"aggregate(region_closest(EQUAL, DOTS, signed:'b', side:'upstream'), count(*), count(b_v))":          fmt.Sprint("0 ", n, " 0"),
		"aggregate(region_closest(DEEP, DEEP, ties:'first'), count(*), max(b_v))":                            fmt.Sprint("0 ", n, " 0"),
		"aggregate(region_closest(DEEP, EQUAL, ties:'first', k:2), count(*), max(b_v))":                      fmt.Sprint("0 ", n, " 0"),
		"aggregate(region_closest(region_flank(EQUAL, 0, 5), EQUAL, ties:'first'), max(b_v), max(distance))": "0 0 1",
	} {
		if diff := testdb.Diff(db.Must(afl).Rows, fields(want)); diff != "" {
			t.Errorf("%s\n%s", afl, diff)
		}
	}
}

// Each query is some 10^10 pairs with nothing to emit, so it shows progress, and ends, only if its own loop sees to that.
func TestSilentWorkShowsProgressAndHeedsACancel(t *testing.T) {
	const n = 400_000
	db := testdb.Open(t, testdb.Config{Threads: 2})
	db.Must("store(" + made(n, "1", "0", "i", "i + 1000000", "0") + ", DEEP)")
	db.Must("store(" + made(4*n, "1 + i % 4000", "0", "i / 4000 * 10", "i / 4000 * 10 + 5", "0") + ", ALIKE)")
	for _, afl := range []string{
		"region_map(DEEP, DEEP, sum(overlap))", "aggregate(region_jaccard(ALIKE, ALIKE), sum(pieces))",
		"aggregate(region_filter(DEEP, DEEP, b_fraction:1), count(*))", "aggregate(region_closest(DEEP, DEEP, fraction:1), count(*))",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() {
			result, err := db.Run(ctx, afl)
			if err == nil {
				_, err = testdb.Read(result)
			}
			ended <- err
		}()
		// No step gives so many cells.
		for len(ended) == 0 && db.Must(fmt.Sprintf("filter(list('queries'), cells_processed > %d)", 100*n)).Rows == nil {
			time.Sleep(time.Millisecond)
		}
		cancel()
		if err := <-ended; sqlerr.Code(err) != sqlerr.Cancelled {
			t.Errorf("%s\ngot %s", afl, testdb.Describe(err))
		}
	}
}
