package faults

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testenv"
)

// serveCapped returns a server with the dataset DS, which the kernel ends if it takes a
// gigabyte of memory or a minute of the processor.
func serveCapped(t *testing.T, flags ...string) *testenv.Server {
	server := testenv.Serve(t, t.TempDir(), append([]string{"--memory", "256MiB", "--threads", "2"}, flags...)...)
	setLimit(t, server, unix.RLIMIT_DATA, 1<<30)
	setLimit(t, server, unix.RLIMIT_CPU, 60)
	mustRun(t, server, "load", "DS", writeFile(t, t.TempDir(), "a.bed", bedText(10, 1, "chr1")))
	return server
}

const ten = "build(<v:int64>[i=0:9], i)"

// series joins n copies of an item, with each one's number in place of #.
func series(item, separator string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i))
	}
	return strings.Join(items, separator)
}

// nest puts an operator in place of its own @, and core in the innermost.
func nest(operator, core string, depth int) string {
	before, after, _ := strings.Cut(operator, "@")
	return strings.Repeat(before, depth) + core + strings.Repeat(after, depth)
}

func TestStatementsPastALimitAreRefused(t *testing.T) {
	files := t.TempDir()
	writeFile(t, files, "long.csv", bytes.Repeat([]byte("x"), 17<<20))
	writeFile(t, files, "wide.csv", bytes.Repeat([]byte(","), 70_000))
	doubling := "apply(" + ten + ", s0, 'text'"
	for n := range 40 {
		doubling = fmt.Sprintf("apply(%s), s%d, s%d + s%[3]d", doubling, n+1, n)
	}
	c := connect(t, serveCapped(t, "--files", files))
	for _, limit := range []struct{ statement, words string }{
		{"list(" + strings.Repeat(" ", 16<<20) + ")", "the limit is 16 MiB"},
		{"merge(" + series("A", ",", 600_000) + ")", "more than 1000000 tokens"},
		{"filter(A, " + series("v", "+", 60_000) + ")", "more than 50000 operators"},
		{nest("sort(@)", ten, 200_000), "nested more than 1000 deep"},
		{"filter(A, " + nest("(@)", "v", 200_000) + ")", "nested more than 1000 deep"},
		{"filter(A, " + nest("not @", "v", 200_000) + ")", "nested more than 1000 deep"},
		{"show('" + nest("sort(@)", ten, 200_000) + "', 'afl')", "nested more than 1000 deep"},
		{nest("region_cover(@ as a, 1, count(*))", "DS_RD", 100), "100 deep in itself; the limit is 8"},
		{"create array A <v:int64>[" + series("d#", ";", 101) + "]", "101 dimensions; the limit is 100"},
		{nest("cross_join(@, "+ten+")", ten, 100), "101 dimensions; the limit is 100"},
		{"create array A <" + series("a#:int64", ",", 10_001) + ">[i]", "10001 attributes; the limit is 10000"},
		{"apply(" + ten + ", " + series("a#, 1", ",", 10_000) + ")", "10001 attributes; the limit is 10000"},
		{"create array " + strings.Repeat("A", 256) + " <v:int64>[i]", "1 to 255 bytes"},
		{"project(between(" + doubling + "), 0, 0), s40)", "longer than the limit of 16777216 bytes"},
		{"apply(" + noisy(1e6) + ", s, string(v) + '" + strings.Repeat("x", 1<<20) + "')", "one batch of cells would pass the limit"},
		{"input(<s:string>[i], 'long.csv', format:'csv')", "longer than the limit of 16777216 bytes"},
		{"input(<s:string>[i], 'wide.csv', format:'csv')", "more than 65536 fields"},
		{"BEGIN; " + series("SAVEPOINT s#", ";", 1001), "1000 savepoints"},
	} {
		_, err := c.try(limit.statement)
		if code := testenv.SQLState(err); code != sqlerr.OverLimit && code != sqlerr.NestedTooDeeply || !strings.Contains(err.Error(), limit.words) {
			t.Errorf("%.60s gave %.300v; want %q", limit.statement, err, limit.words)
		}
	}
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	const row = "chr1\t1\t2"
	var bomb bytes.Buffer
	compressor := gzip.NewWriter(&bomb)
	_, err := compressor.Write(bytes.Repeat([]byte("#"+strings.Repeat(" ", 1<<16)+"\n"), 1<<7))
	testenv.Check(t, err)
	testenv.Check(t, compressor.Close())

	server, dir := serveCapped(t), t.TempDir()
	writeFile(t, dir, "described.bed.meta", []byte(series("name#\tvalue", "\n", 100_001)))
	for _, limit := range []struct{ name, content, words string }{
		{"bomb.bed.gz", strings.Repeat(bomb.String(), 1000), "expands"},
		{"long.bed", row + "\t" + strings.Repeat("x", 17<<20), "16 MiB"},
		{"wide.bed", row + strings.Repeat("\t0", 2000), "1000"},
		{"named.bed", strings.Repeat("c", 256) + "\t1\t2", "255"},
		{"far.bed", "chr1\t1\t4611686018427387904", "4611686018427387904"},
		{"described.bed", row, "100000"},
	} {
		_, err := arrayd(t, server, "load", "REFUSED", writeFile(t, dir, limit.name, []byte(limit.content)))
		wantFailure(t, err, limit.words)
	}
	connect(t, server).want("op_count(filter(list(), name = 'REFUSED_RD'))", "0|0")
}

// nestable is operators that give back the cells of a line of rising values, or as many.
var nestable = []string{
	"filter(@, v >= 0)", "sort(@, v)", "uniq(@)", "limit(@, 1000000000000000)", "transpose(@)", "bernoulli(@, 1, 1)",
	"merge(@, " + ten + ")", "merge(" + ten + ", @)", "project(flatten(@), v)",
	"project(rank(@, v), v)", "project(avg_rank(@, v), v)",
	"window(@, 1, 1, max(v) as v)", "variable_window(@, i, 1, 1, max(v) as v)", "cumulate(@, max(v) as v)",
	"regrid(@, 1, max(v) as v)", "aggregate(@, max(v) as v, i)", "project(grouped_aggregate(@, count(*), v), v)",
	"redimension(@, <v:int64>[i])", "xgrid(@, 1)",
}

// TestDeepNestingIsCheap would pass the server's caps if any cost were exponential.
func TestDeepNestingIsCheap(t *testing.T) {
	c := connect(t, serveCapped(t))
	for _, operator := range nestable {
		c.want("op_count("+nest(operator, ten, 300)+")", "0|10")
	}
	for _, operator := range []string{
		"samples(@, DS_MD, sample = 'a')", "project(with_meta(@, DS_MD, file), name)", "region_histogram(@)", "region_merge(@)",
		"project(region_map(@, DS_RD), name)", "project(region_map(DS_RD, @), name)", "region_pool(@)",
		"region_filter(@, DS_RD)", "region_filter(DS_RD, @)", "region_slop(@, 0, 0)", "project(region_coverage(@, DS_RD), name)",
	} {
		c.want("op_count("+nest(operator, "DS_RD", 300)+")", "0|10")
	}

	// With several parts, operators read some of their input twice.
	c.must("store(build(<v:int64>[i=0:199999], i), MANY); store(filter(build(<w:int64>[i=0:199999], i), i > 999), FEWER)")
	for _, operator := range []string{"window(@, 1, 1, max(v) as v)", "project(join(@, FEWER), v)", "merge(FEWER, @)"} {
		c.want("op_count(filter("+nest(operator, "MANY", 30)+", i + 0 > 999))", "0|199000")
	}
}

func TestLargeStatementsRun(t *testing.T) {
	c := connect(t, serveCapped(t))
	wide, deep := "apply("+ten+", "+series("a#, v + #", ",", 9_999)+")", "build(<v:int64>["+series("d#=0:0", ";", 100)+"], 1)"
	c.want("store("+wide+", WIDE); op_sum(sort(WIDE, "+series("a#", ",", 9_999)+"), a9998)", "0|100025")
	c.want("store("+deep+", DEEP); op_sum(window(DEEP, "+series("1, 1", ",", 100)+", sum(v) as v), v)", "0|1")
	c.want("op_count(filter(DS_RD, "+series("left <> #", " and ", 24_000)+"))", "0|6")
	c.want("op_count(filter(DS_RD, "+series("left = #", " or ", 24_000)+"))", "0|4")
	c.want("op_sum(apply("+ten+", w, "+series("v", "+", 49_000)+"), w)", "0|2205000")
	c.want("op_sum(build(<v:int64>[i], '["+series("1", ",", 1_000_000)+"]', true), v)", "0|1000000")
}

// TestHugeArgumentsAllocateNothing asks for three cells of results that could never be held.
func TestHugeArgumentsAllocateNothing(t *testing.T) {
	c := connect(t, serveCapped(t))
	expand := strings.NewReplacer("TEN", ten, "ALL", "build(<v:int64>[i=0:4000000000000000000], i)", "HUGE", "4000000000000000000").Replace
	for _, query := range []string{
		"ALL", "between(ALL, 5, 9)", "unpack(ALL, n)", "cumulate(ALL, sum(v))", "window(ALL, 1, 1, sum(v))", "cross_join(ALL, TEN)",
		"quantile(TEN, HUGE)", "window(TEN, HUGE, HUGE, sum(v), median(v))", "variable_window(TEN, i, HUGE, HUGE, sum(v))",
		"sort(TEN, v, HUGE)", "limit(sort(TEN), HUGE)", "aggregate(redimension(TEN, <i:int64>[v=0:HUGE]), sum(i), v)",
	} {
		c.want("op_count(limit("+expand(query)+", 3))", "0|3")
	}
}

// TestCancelStopsEveryOperator cancels queries that would never end.
func TestCancelStopsEveryOperator(t *testing.T) {
	const endless = "build(<v:int64>[i=0:999999999999999], i)"
	const matrix = "build(<v:double not null>[i=0:1499; j=0:1499], i + j)"
	const regions = "redimension(apply(" + endless + ", sid, 1, chr, 0, left, i, right, i + 1000, strand, 0, x, 0), <v:int64>[sid; chr; left; right; strand; x])"
	queries := []string{
		"xgrid(" + ten + ", 100000000000000)", "quantile(" + ten + ", 100000000000000)", "filter(" + endless + ", v % 2 = 3)",
		"bernoulli(" + endless + ", 0.000000000000001)", "join(" + endless + ", " + endless + ")", "cross_join(" + noisy(1e6) + ", " + noisy(1e6) + ")",
		"equi_join(build(<v:int64>[i=0:999999], 0), build(<w:int64>[j=0:999999], 0), left_names:v, right_names:w)",
		"filter(window(build(<v:int64>[i=0:599; j=0:599], i * j), 300, 300, 300, 300, median(v) as v), v < 0)",
		"filter(aggregate(" + endless + ", median(v) as m, count_distinct(v) as n), m < n)", "region_histogram(" + regions + ")",
		nest("gemm(@, "+matrix+", "+matrix+")", matrix, 100), "spgemm(" + matrix + ", " + matrix + ")",
	}
	for _, operator := range nestable {
		queries = append(queries, nest(strings.ReplaceAll(operator, ten, endless), endless, 1))
	}
	server := serveCapped(t, "--files", t.TempDir())
	for i, query := range queries {
		queries[i] = "op_count(limit(" + query + ", 1000000000000000))"
	}
	for _, statement := range append(queries, "store("+endless+", A)", "save("+endless+", 'endless.csv')") {
		const delay = 100 * time.Millisecond
		began := time.Now()
		if err := cancelAfter(connect(t, server), statement, delay); err != nil {
			t.Fatalf("%.200s: %v", statement, err)
		}
		t.Logf("stopped after %4d ms: %.70s", (time.Since(began) - delay).Milliseconds(), statement)
	}
}
