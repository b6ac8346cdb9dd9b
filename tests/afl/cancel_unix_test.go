//go:build unix

package afl_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"arrayd/afl"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
)

var cancelAfter = flag.Duration("cancel-after", 20*time.Millisecond, "the processor time that TestCancelStopsEveryOperator gives each query")

// endless has inputs that take days to read, and small ones that the operators below multiply.
var endless = strings.NewReplacer(
	"$line", "build(<v:int64>[i=0:999999999999], i * 7919 % 1000003)",
	"$grid", "build(<v:double not null>[i=0:999999; j=0:999999], (i * 7919 + j * 31) % 1009)",
	"$regions", "cross_join(build(<s:int64>[sid=1:99999999], 0), TRACK)",
)

// longQueries would each run for minutes at least, and most give no cell meanwhile.
var longQueries = []string{
	"filter($line, v < 0)", "bernoulli($line, 1e-15)", "limit(filter($line, v > 0), 1, 99999999999)", "store($line, NEW)",
	"aggregate($line, sum(v))", "aggregate($line, median(v), count_distinct(v))", "aggregate($line, mode(v), last(v))",
	"grouped_aggregate($line, count(*), v)", "regrid($grid, 3, 3, avg(v))", "redimension($line, <n:uint64>[v], count(*) as n)",
	"sort($line)", "limit(sort($line), 5)", "top($grid, 5, v desc, by:j)", "uniq($line)", "unpack($grid, n)",
	"rank($line)", "quantile($line, 4)", "aggregate(xgrid(ROW, 1000000000), max(v))", "aggregate(join($line, $line as b), count(*))",
	"aggregate(merge(filter($line, v > 5), $line), max(v))",
	"aggregate(window($line, 50, 50, max(v) as m), max(m))", "aggregate(window($line, 2000, 0, median(v) as m, first(v)), max(m))",
	"aggregate(cumulate($line, sum(v) as s), max(s))", "aggregate(variable_window($line, i, 9, 9, avg(v) as m), max(m))",
	"filter(cross_join(ROW as a, ROW as b), a.v + b.v < 0)", "equi_join(ROW, $line, left_names:v, right_names:v)",
	"equi_join(apply(ROW, k, 0), apply(project(apply(ROW, w, v), w), k, 0), left_names:k, right_names:k, filter:'v + w < 0')",
	"index_lookup(ROW, $line, v)", "gemm($grid, $grid, $grid)", "spgemm($grid, $grid)", "correlate($grid, v)",
	"filter(region_join(PILE, PILE), v + b_v < 0)", "region_map(PILE, PILE, max(v), mode(v))", "region_map(PILE, PILE, sum(v))",
	"filter(region_closest(PILE, PILE), v + b_v < 0)", "filter(region_intersect(PILE, PILE), v + left < 0)",
	"region_filter($regions, PILE, invert:true)", "region_subtract($regions, PILE)", "filter(region_merge($regions), count < 0)",
	"filter(region_coverage(PILE, $regions), covered < 0)", "region_histogram($regions)", "region_cover($regions, 2)", "region_pool($regions)",
	"region_jaccard($regions, PILE)",
}

// processorTime returns what this process has used. Unlike the clock, it does not depend on how busy the machine is.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func readAll(ctx context.Context, engine *afl.Engine, query string) error {
	result, err := engine.Run(ctx, query)
	if err != nil {
		return err
	}
	defer result.Close()
	for err == nil {
		_, err = result.Next()
	}
	return err
}

// TestCancelStopsEveryOperator fails for an operator that works on after a cancel. The bound is far beyond what
// stopping takes, and far below what any of the queries needs. With -v it prints the work that each did afterwards.
func TestCancelStopsEveryOperator(t *testing.T) {
	const generous = 10 * time.Second
	db := testdb.Open(t, testdb.Config{Threads: 2, Memory: 256 << 20})
	const regions = "apply(build(<v:int64>[i=0:199999], i), sid, 1, chr, 0, left, i, right, i + 1000000, strand, 0, x, 0)"
	db.Must(fmt.Sprintf(`store(build(<v:int64>[i=0:199999], i), ROW);
		store(redimension(%s, <v:int64>[sid=1:*; chr; left; right; strand; x]), PILE); store(slice(PILE, sid, 1), TRACK)`, regions))
	for _, query := range longQueries {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		// await reports whether the query ends before the process has worked for so much longer.
		await := func(work time.Duration) (hasEnded bool) {
			for start := processorTime(); len(ended) == 0 && processorTime()-start < work; {
				time.Sleep(time.Millisecond)
			}
			return len(ended) > 0
		}
		go func() { ended <- readAll(ctx, db.Engine, endless.Replace(query)) }()
		endedTooSoon := await(*cancelAfter)
		cancel()
		cancelled := processorTime()
		if !await(generous) {
			t.Fatalf("%s has worked for %v since it was cancelled", query, generous)
		}
		err := <-ended
		t.Logf("%8v  %s", (processorTime() - cancelled).Round(100*time.Microsecond), query)
		if endedTooSoon || !errors.Is(err, context.Canceled) && sqlerr.Code(err) != sqlerr.Cancelled {
			t.Errorf("%s ended with %s", query, testdb.Describe(err))
		}
	}
}
