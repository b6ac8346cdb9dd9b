package streams_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
)

// randomView returns an expression over X, which has k, v and ts, and the columns to compare.
func randomView(rng *rand.Rand) (expression string, columns []string) {
	head := pick(rng, "X", "filter(X, v <> 3)", "filter(apply(X, w, v * 2), w > -8)", "project(X, k, v, ts)",
		"equi_join(X, J, left_names:k, right_names:j)", "equi_join(J, X, left_names:j, right_names:k, out_names:(k, u, v, ts))",
		"filter(equi_join(project(equi_join(X, J, left_names:k, right_names:j), k, v, ts), J, left_names:k, right_names:j), u > 0)")
	aggregates := pick(rng, "count(*) as a, sum(v) as b", "avg(v) as a, count(v) as b", "min(v) as a, max(v) as b",
		"count_distinct(v) as a, median(v) as b", "var(v) as a, approx_percentile(v, 0.5) as b",
		"mode(v) as a, weighted_avg(v, k) as b", "first(v) as a, arg_max(k, v) as b", "last(v) as a, collapse(v) as b")
	switch rng.IntN(6) {
	case 0:
		return head, []string{"k", "v", "ts"}
	case 1:
		return "aggregate(" + head + ", " + aggregates + ")", []string{"a", "b"}
	case 2:
		return "redimension(" + head + ", <v:int64>[k=0:9], false, max(v) as v)", []string{"k", "v"}
	case 3:
		return "aggregate(filter(grouped_aggregate(" + head + ", " + aggregates + ", k), k > 0), count(*) as n, max(a) as m)", []string{"n", "m"}
	}
	return "grouped_aggregate(" + head + ", " + aggregates + ", k)", []string{"k", "a", "b"}
}

func dependsOnOrder(expression string) bool {
	return strings.Contains(expression, "first(") || strings.Contains(expression, "last(")
}

const joined = "store(build(<j:int64, u:int64>[n=0:4], '[(0,1),(1,2),(1,3),(2,4),(4,5)]', true), J)"

func randomValue(rng *rand.Rand, low, high int) string {
	if rng.IntN(8) == 0 {
		return "null"
	}
	return strconv.Itoa(low + rng.IntN(high-low+1))
}

type row struct {
	text string
	// clock is the stream's once the row has come.
	time, clock int
}

// once runs an expression as an ordinary query on the rows that keep chooses.
func once(db *testdb.DB, expression string, columns []string, rows []row, keep func(row) bool) [][]string {
	cells := []string{"(0,0,0)"} // a literal needs a cell
	for _, r := range rows {
		if keep(r) {
			cells = append(cells, r.text)
		}
	}
	input := fmt.Sprintf("filter(build(<k:int64, v:int64, ts:int64>[r=0:*], '[%s]', true), r > 0)", strings.Join(cells, ","))
	return db.Must(strings.Replace(expression, "X", input, 1)).Only(columns...).Rows
}

func mustAgree(t *testing.T, what string, got, want [][]string) {
	t.Helper()
	if fault := testdb.Diff(got, want); fault != "" {
		t.Fatalf("%s: %s", what, fault)
	}
}

// summedChanges returns what a log of changes makes of some cells.
func summedChanges(initial [][]string, log testdb.Table, columns []string) (cells [][]string) {
	times := map[string]int{}
	for _, cell := range initial {
		times[strings.Join(cell, "|")]++
	}
	for _, r := range log.Only(append([]string{"diff"}, columns...)...).Rows {
		diff, _ := strconv.Atoi(r[0])
		times[strings.Join(r[1:], "|")] += diff
	}
	for cell, n := range times {
		if n < 0 {
			cell = "taken away, never added: " + cell
		}
		cells = append(cells, slices.Repeat([][]string{strings.Split(cell, "|")}, max(n, -n))...)
	}
	return cells
}

// windows is the options of a view, and says by itself which rows they put where.
type windows struct {
	width, slide, slack int
	closedLeft          bool
}

func randomWindows(rng *rand.Rand) (w windows, options string) {
	if rng.IntN(4) == 0 {
		return w, ""
	}
	w.width = 1 + rng.IntN(12)
	side := pick(rng, "left", "right")
	w.slide, w.slack, w.closedLeft = 1+rng.IntN(min(w.width, 4)), pick(rng, 0, 0, 3), side == "left"
	return w, fmt.Sprintf("with (range = %d, slide = %d, slack = %d, closed = '%s')", w.width, w.slide, w.slack, side)
}

// hasPassed reports whether a time is beyond the window with the given end.
func (w windows) hasPassed(time, end int) bool { return time > end || w.closedLeft && time == end }

func (w windows) covers(end, time int) bool {
	return w.hasPassed(time, end-w.width) && !w.hasPassed(time, end)
}

func (w windows) firstEnd(time int) (end int) {
	for end = -100 * w.slide; w.hasPassed(time, end); {
		end += w.slide
	}
	return end
}

// TestViewsOfStreams checks a view, its changes and its closed windows against the expression run
// once, for random expressions, windows, rows, batchings and plans.
func TestViewsOfStreams(t *testing.T) {
	for trial := range *trials {
		t.Run(strconv.Itoa(trial), func(t *testing.T) { tryStream(t, newRandom(trial)) })
	}
}

const firstTime = -20

// sendRandomRows makes some steps into S, and calls afterStep with the rows that from, which is S or T, has had so far.
func sendRandomRows(db *testdb.DB, rng *rand.Rand, from string, afterStep func(rows []row, clock int)) (rows []row, clock int) {
	clock = firstTime
	for step := range 10 {
		var values []string
		for range pick(rng, 1, 3, 12) {
			time := clock + pick(rng, 0, 0, 1, 1, 2, -1, -4, -9, 20*rng.IntN(2))
			if step == 0 && len(values) == 0 {
				time = clock
			}
			clock = max(clock, time)
			values = append(values, fmt.Sprintf("(%s,%s,%d)", randomValue(rng, 0, 4), randomValue(rng, -5, 5), time))
			if from == "S" || time != 7 {
				rows = append(rows, row{values[len(values)-1], time, clock})
			}
		}
		db.Must("insert into S values " + strings.Join(values, ","))
		if rng.IntN(5) == 0 {
			clock += rng.IntN(9)
			db.Must(fmt.Sprintf("advance(S, %d)", clock))
		}
		afterStep(rows, clock)
	}
	return rows, clock
}

const streamAndTransform = joined + "; create stream S <k:int64, v:int64, ts:int64> with (time = ts); create continuous transform T as filter(S, ts <> 7)"

func tryStream(t *testing.T, rng *rand.Rand) {
	db := testdb.Open(t, testdb.RandomConfig(rng))
	expression, columns := randomView(rng)
	w, options := randomWindows(rng)
	t.Log(options, expression)
	db.Must(streamAndTransform)
	from := pick(rng, "S", "T")
	create := "create continuous view V " + options + " as " + strings.Replace(expression, "X", from, 1)
	if strings.Contains(expression, "equi_join(J") && dependsOnOrder(expression) {
		if _, err := db.Try(create); sqlerr.Code(err) != sqlerr.Unsupported {
			t.Fatalf("got %v; want a refusal, since a query would take the rows in the order of J", err)
		}
		return
	}
	db.Must(create)
	db.Must("create continuous view Log as changes(V)")
	initial := db.Must("scan(V)").Only(columns...).Rows
	outputs := w.keepOutputs(db, rng, expression)

	rows, clock := sendRandomRows(db, rng, from, func(rows []row, clock int) {
		if _, err := db.Try("alter continuous view V with (plan = '" + pick(rng, "incremental", "incremental", "panes", "recompute", "auto") + "')"); err != nil &&
			sqlerr.Code(err) != sqlerr.BadArgument {
			t.Fatal(err)
		}
		want := once(db, expression, columns, rows, func(r row) bool { return w.width == 0 || w.covers(w.firstEnd(clock), r.time) })
		for _, read := range []string{"read", "cached"} {
			mustAgree(t, fmt.Sprint("the view at ", clock, ", ", read), db.Must("scan(V)").Only(columns...).Rows, want)
		}
	})
	mustAgree(t, "the sum of its changes", summedChanges(initial, db.Must("scan(Log)"), columns), db.Must("scan(V)").Only(columns...).Rows)
	w.checkOutputs(t, db, outputs, expression, columns, rows, clock)
	mustLeaveNothing(t, db)
}

// keepOutputs makes views H0, H1 and so on of some of the output streams of V's closed windows, and returns those.
func (w windows) keepOutputs(db *testdb.DB, rng *rand.Rand, expression string) (outputs []string) {
	for _, output := range []string{"closed(V)", "closed(V, empty:true)", "changes(V, per:'window')"} {
		// Whether two windows differ in the last digit of a rounded value cannot be foreseen.
		isRounded := strings.Contains(expression, "var(") && strings.HasPrefix(output, "changes")
		if w.width > 0 && rng.IntN(3) > 0 && !isRounded {
			db.Must(fmt.Sprintf("create continuous view H%d as %s", len(outputs), output))
			outputs = append(outputs, output)
		}
	}
	return outputs
}

func (w windows) checkOutputs(t *testing.T, db *testdb.DB, outputs []string, expression string, columns []string, rows []row, clock int) {
	if len(outputs) > 0 {
		want := w.outputs(db, expression, columns, rows, clock)
		for i, output := range outputs {
			mustAgree(t, output, db.Must(fmt.Sprintf("scan(H%d)", i)).Only(append([]string{"window_end", "diff"}, columns...)...).Rows, want[output])
		}
	}
}

// outputs returns the rows of each output stream of closed windows, by running the expression for every window.
func (w windows) outputs(db *testdb.DB, expression string, columns []string, rows []row, clock int) map[string][][]string {
	want := map[string][][]string{}
	add := func(output string, cells [][]string, leading ...string) {
		for _, cell := range cells {
			want[output] = append(want[output], slices.Concat(leading, cell))
		}
	}
	ofNoRows := once(db, expression, columns, nil, nil)
	var previous [][]string
	for end, begun := w.firstEnd(firstTime-w.slack), false; w.hasPassed(clock-w.slack, end); end += w.slide {
		inWindow := func(r row) bool { return w.covers(end, r.time) && !w.hasPassed(r.clock-w.slack, end) }
		cells, label := ofNoRows, strconv.Itoa(end)
		if slices.ContainsFunc(rows, func(r row) bool { return inWindow(r) && passes(expression, r) }) {
			cells, begun = once(db, expression, columns, rows, inWindow), true
			add("closed(V)", cells, label)
			add("closed(V, empty:true)", cells, label)
		} else if end >= w.firstEnd(firstTime) {
			if len(cells) == 0 {
				add("closed(V, empty:true)", [][]string{slices.Repeat([]string{"NULL"}, len(columns))}, label)
			}
			add("closed(V, empty:true)", cells, label)
		}
		if begun {
			add("changes(V, per:'window')", without(previous, cells), label, "-1")
			add("changes(V, per:'window')", without(cells, previous), label, "1")
			previous = cells
		}
	}
	return want
}

// without takes each of the others away from some cells once.
func without(cells, others [][]string) [][]string {
	cells = slices.Clone(cells)
	for _, other := range others {
		if i := slices.IndexFunc(cells, func(cell []string) bool { return slices.Equal(cell, other) }); i >= 0 {
			cells = slices.Delete(cells, i, i+1)
		}
	}
	return cells
}

// passes reports whether a row gets through the head of an expression that randomView made.
func passes(expression string, r row) bool {
	values := strings.Split(strings.Trim(r.text, "()"), ",")
	k, v := values[0], values[1]
	switch {
	case strings.Contains(expression, "v <> 3"):
		return v != "null" && v != "3"
	case strings.Contains(expression, "w > -8"):
		return v != "null" && v != "-5" && v != "-4"
	case strings.Contains(expression, "equi_join"):
		return k != "null" && k != "3"
	}
	return true
}

const regions = "<k:int64, v:int64, ts:int64>[sid=1:*:0:2; chr=0:*:0:1; left=0:*:0:1000; right=0:*:0:1000; strand=0:2:0:3; x=0:*:0:1000]"

func randomRegions(rng *rand.Rand, sid int) string {
	cells := make([]string, 1+rng.IntN(12))
	for i := range cells {
		left := rng.IntN(12)
		cells[i] = fmt.Sprintf("(%d,%d,%d,%d,%d,0,%s,%s,0)", sid, rng.IntN(2), left, left+rng.IntN(6), rng.IntN(3), randomValue(rng, 0, 4), randomValue(rng, -5, 5))
	}
	return fmt.Sprintf("redimension(build(<sid:int64, chr:int64, left:int64, right:int64, strand:int64, x:int64, k:int64, v:int64, ts:int64>[i=0:*], "+
		"'[%s]', true), %s, false)", strings.Join(cells, ","), regions)
}

// TestViewsOfArrays checks a view against its expression after random changes to all its operands.
func TestViewsOfArrays(t *testing.T) {
	for trial := range *trials {
		t.Run(strconv.Itoa(trial), func(t *testing.T) { tryArrays(t, newRandom(trial)) })
	}
}

func tryArrays(t *testing.T, rng *rand.Rand) {
	db := testdb.Open(t, testdb.RandomConfig(rng))
	expression, columns := randomView(rng)
	if rng.IntN(2) == 0 {
		expression = pick(rng, "region_histogram(X)", "region_histogram(filter(X, v > -3), strand:'same')", "region_map(REF, X, max(v) as a)",
			"filter(region_map(REF, filter(X, k > 0)), count > 0)", "aggregate(X, sum(v) as a, chr, sid)", "regrid(X, 2, 1, 5, 99, 3, 1, min(v) as a)", "sort(X, v)",
			"top(X, 2, v desc, by:sid)", "correlate(region_map(REF, X), count)", "region_map(REF, X, first(v), arg_max(k, v), collapse(v), weighted_avg(v, k))")
		columns = []string{"sid", "chr", "left", "right", "strand", "x", "accumulation", "count", "a", "v"}
	}
	if expression == "X" {
		expression = "scan(X)"
	}
	t.Log(expression)
	db.Must(joined + "; store(" + randomRegions(rng, 1) + ", X); store(" + randomRegions(rng, 1) + ", REF)")
	db.Must("create continuous view V with (plan = '" + pick(rng, "auto", "auto", "auto", "recompute") + "') as " + expression)
	want, active := db.Must(expression).Only(columns...).Rows, true
	db.Must("create continuous view Log as changes(V)")
	initial := want
	for step := range 14 {
		sid := 1 + rng.IntN(step+1)
		change := pick(rng, "insert("+randomRegions(rng, step+2)+", X)", "insert("+randomRegions(rng, step+2)+", X)",
			"insert("+randomRegions(rng, sid)+", X)", fmt.Sprintf("delete(X, sid = %d)", sid), "delete(X, v = 2)",
			pick(rng, "store(filter(X, left > 1), X)", "remove_versions(X)", "insert("+randomRegions(rng, 1)+", REF)", "delete(J, u = 2)"),
			pick(rng, "activate(V)", "activate(V)", "deactivate(V)"))
		db.Must(change)
		if active = change == "activate(V)" || active && change != "deactivate(V)"; active {
			want = db.Must(expression).Only(columns...).Rows
		}
		mustAgree(t, fmt.Sprintf("after step %d, %.40s", step, change), db.Must("scan(V)").Only(columns...).Rows, want)
	}
	mustAgree(t, "the sum of its changes", summedChanges(initial, db.Must("scan(Log)"), columns), want)
	report, err := db.Storage.Check(t.Context())
	check(t, err)
	if len(report.Damage) > 0 {
		t.Fatal(report.Damage)
	}
}
