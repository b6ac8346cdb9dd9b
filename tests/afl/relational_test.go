package afl_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

func init() {
	operators["columns"] = columns
	operators["union_all"] = unionAll
	operators["join_on"] = func(g *generator, m model) (model, bool) {
		right := g.array([]column{dimension("", 0, 25)}, []column{{typ: "int64"}, {typ: "int64"}, {typ: oneOf(g, "string", "double", "uint64")}})
		return joinOn(g, m, right)
	}
	operators["over"] = func(g *generator, m model) (model, bool) {
		if len(m.cells) > 400 {
			return m, false
		}
		return over(g, m), true
	}
}

func asAttributes(columns []column) []column {
	attrs := slices.Clone(columns)
	for i := range attrs {
		attrs[i].low, attrs[i].high = 0, 0
	}
	return attrs
}

// inOrder lists a dataframe whose order is open, sorted by all its columns.
func (g *generator) inOrder(attrs []column, cells []cell, afl string) model {
	dim := g.name("d")
	return listed(dim, attrs, slices.SortedFunc(slices.Values(cells), compareCells), "sort(%s, %s, dimension:%s)", afl, commas(names(attrs)), dim)
}

func columns(g *generator, m model) (model, bool) {
	chosen := g.some(span(0, len(m.columns)), 1)
	chosen = append(chosen, chosen[0])
	attrs, texts, dim := asAttributes(pick(m.columns, chosen)), make([]string, len(chosen)), g.name("d")
	for i, attr := range attrs {
		attrs[i].name = g.name("a")
		texts[i] = g.nameOrExpression(attr) + " as " + attrs[i].name
	}
	return listed(dim, attrs, mapCells(m.cells, func(c cell) cell { return pick(c, chosen) }), "unpack(columns(%s, %s), %s)", m.afl, commas(texts), dim), true
}

func unionAll(g *generator, m model) (model, bool) {
	a, b, dim := oneOf(g, m.exact(0)...), oneOf(g, m.exact(0)...), g.name("d")
	if m.columns[a].typ != m.columns[b].typ || len(m.afl) > 1000 {
		return m, false
	}
	attrs := asAttributes(pick(m.columns, []int{a}))
	attrs[0].notNull = attrs[0].notNull && m.columns[b].notNull
	cells := append(mapCells(m.cells, func(c cell) cell { return cell{c[a]} }), mapCells(m.cells, func(c cell) cell { return cell{c[b]} })...)
	return listed(dim, attrs, cells, "unpack(union_all(columns(%s, %s), columns(%[1]s, %[3]s)), %[4]s)", m.afl, m.columns[a].name, m.columns[b].name, dim), true
}

// joinTerm compares a column of a pair with another.
type joinTerm struct {
	x, y int
	op   string
}

func (t joinTerm) holds(pair cell) bool {
	x, y := pair[t.x], pair[t.y]
	if x == nil || y == nil {
		return false
	}
	if _, isText := x.(string); !isText {
		x, y = toFloat(x), toFloat(y)
	}
	switch order := compareValues(x, y); t.op {
	case "=":
		return order == 0
	case "<>":
		return order != 0
	case "<", "<=":
		return order < 0 || order == 0 && t.op == "<="
	default:
		return order > 0 || order == 0 && t.op == ">="
	}
}

// joinTerms draws some of: an equality, an overlap, and any comparison, perhaps within one side.
func (g *generator) joinTerms(both []column, split int) (terms []joinTerm) {
	add := func(x, y int, ops ...string) {
		if (both[x].typ == "string") == (both[y].typ == "string") && g.IntN(4) > 0 {
			terms = append(terms, joinTerm{x, y, oneOf(g, ops...)})
		}
	}
	ours, theirs := func() int { return g.IntN(split) }, func() int { return split + g.IntN(len(both)-split) }
	add(ours(), theirs(), "=")
	add(ours(), split+2, "<", "<=")
	add(split+1, ours(), "<", "<=")
	if g.IntN(2) == 0 {
		add(g.IntN(len(both)), g.IntN(len(both)), "<>", "<>", ">", ">=")
	}
	return terms
}

// joinOn takes a right side whose first two attributes are integers.
func joinOn(g *generator, left, right model) (model, bool) {
	if len(left.exact(0)) < len(left.columns) {
		return left, false
	}
	return joined(g, left, right, g.joinTerms(slices.Concat(left.columns, right.columns), len(left.columns)), oneOf(g, joinKinds...)), true
}

var joinKinds = []string{"inner", "left", "right", "full", "semi", "anti"}

func joined(g *generator, left, right model, terms []joinTerm, kind string) model {
	attrs, split := asAttributes(slices.Concat(left.columns, right.columns)), len(left.columns)
	condition := "true"
	for _, t := range terms {
		condition += fmt.Sprint(" and ", attrs[t.x].name, t.op, attrs[t.y].name)
	}
	padsLeft, padsRight := kind == "right" || kind == "full", kind == "left" || kind == "full"
	var cells, matched, unmatched []cell
	partnered, pair := make([]bool, len(right.cells)), make(cell, len(attrs))
	for _, l := range left.cells {
		before := len(cells)
		copy(pair, l)
		for i, r := range right.cells {
			copy(pair[split:], r)
			if !slices.ContainsFunc(terms, func(t joinTerm) bool { return !t.holds(pair) }) {
				cells, partnered[i] = append(cells, slices.Clone(pair)), true
			}
		}
		if len(cells) > before {
			matched = append(matched, l)
			continue
		}
		unmatched = append(unmatched, l)
		if padsRight {
			cells = append(cells, slices.Concat(l, make(cell, len(right.columns))))
		}
	}
	for i, r := range right.cells {
		if padsLeft && !partnered[i] {
			cells = append(cells, slices.Concat(make(cell, split), r))
		}
	}
	for i := range attrs {
		attrs[i].notNull = attrs[i].notNull && (i < split && !padsLeft || i >= split && !padsRight)
	}
	if alone, ok := map[string][]cell{"semi": matched, "anti": unmatched}[kind]; ok {
		attrs, cells = attrs[:split], alone
	}
	return g.inOrder(attrs, cells, fmt.Sprintf("join_on(%s, %s, %s, kind:'%s')", left.afl, right.afl, condition, kind))
}

// framed is a row's partition in order, the row's place there, and the bounds of its peers and of its frame.
type framed struct {
	rows               []cell
	at, peerGroup      int
	firstPeer, endPeer int
	from, end          int
}

// windowFunction draws a function of over that is no aggregate.
func (g *generator) windowFunction(m model) (text string, out column, of func(framed) any) {
	a, n := g.IntN(len(m.columns)), 1+g.IntN(3)
	value, integer := column{typ: m.columns[a].typ, rounded: m.columns[a].rounded}, column{typ: "int64", notNull: true}
	name := m.columns[a].name
	valueAt := func(f framed, at, from, end int, otherwise any) any {
		if at < from || at >= end {
			return otherwise
		}
		return f.rows[at][a]
	}
	switch g.IntN(10) {
	case 0:
		return "row_number()", integer, func(f framed) any { return int64(f.at + 1) }
	case 1:
		return "rank()", integer, func(f framed) any { return int64(f.firstPeer + 1) }
	case 2:
		return "dense_rank()", integer, func(f framed) any { return int64(f.peerGroup + 1) }
	case 3:
		return "cume_dist()", column{typ: "double", notNull: true, rounded: true}, func(f framed) any { return float64(f.endPeer) / float64(len(f.rows)) }
	case 4:
		return fmt.Sprintf("ntile(%d)", n), integer, func(f framed) any {
			tile := 0
			for before := 0; before <= f.at; tile++ {
				before += (len(f.rows) + n - 1 - tile) / n
			}
			return int64(tile)
		}
	case 5:
		return fmt.Sprintf("lag(%s, %d)", name, n), value, func(f framed) any { return valueAt(f, f.at-n, 0, len(f.rows), nil) }
	case 6:
		return fmt.Sprintf("lead(%s, %d, %[1]s)", name, n), value, func(f framed) any { return valueAt(f, f.at+n, 0, len(f.rows), f.rows[f.at][a]) }
	case 7:
		return fmt.Sprintf("first_value(%s)", name), value, func(f framed) any { return valueAt(f, f.from, f.from, f.end, nil) }
	case 8:
		return fmt.Sprintf("last_value(%s)", name), value, func(f framed) any { return valueAt(f, f.end-1, f.from, f.end, nil) }
	}
	return fmt.Sprintf("nth_value(%s, %d)", name, n), value, func(f framed) any { return valueAt(f, f.from+n-1, f.from, f.end, nil) }
}

// frame draws a frame, and returns what sets its bounds for a row.
func (g *generator) frame() (text string, bound func(*framed)) {
	const far = 1 << 20
	from, to, kind := oneOf(g, -far, -far, -3, -1, 0, 0, 2), oneOf(g, far, far, -1, 0, 0, 1, 4), oneOf(g, "rows", "rows", "range")
	if to = max(from, to); kind == "range" {
		from, to = from/far*far, to/far*far
	}
	end := func(offset int) any {
		return map[bool]any{true: "null", false: offset}[offset == far || offset == -far]
	}
	return fmt.Sprintf("%s:(%v, %v)", kind, end(from), end(to)), func(f *framed) {
		first, last := f.at, f.at
		if kind == "range" {
			first, last = f.firstPeer, f.endPeer-1
		}
		f.from = min(max(first+from, 0), len(f.rows))
		f.end = max(min(last+to+1, len(f.rows)), f.from)
	}
}

// sqlOrder draws keys to sort by as PostgreSQL does.
func (g *generator) sqlOrder(m model) (keywords []string, compare func(a, b cell) int) {
	keys := g.some(m.exact(0), 0)
	keys = keys[:min(len(keys), 2)]
	signs, nullSigns := make([]int, len(keys)), make([]int, len(keys))
	var texts, places []string
	for k, key := range keys {
		signs[k], nullSigns[k] = oneOf(g, 1, -1), oneOf(g, 1, -1)
		texts = append(texts, g.nameOrExpression(m.columns[key])+map[int]string{-1: " desc"}[signs[k]])
		places = append(places, map[int]string{1: "'first'", -1: "'last'"}[nullSigns[k]])
	}
	if len(keys) > 0 {
		keywords = []string{"order:(" + commas(texts) + ")", "nulls:(" + commas(places) + ")"}
	}
	return keywords, func(a, b cell) int {
		for k, key := range keys {
			sign := signs[k]
			if a[key] == nil || b[key] == nil {
				sign = nullSigns[k]
			}
			if order := compareValues(a[key], b[key]); order != 0 {
				return order * sign
			}
		}
		return 0
	}
}

func over(g *generator, m model) model {
	calls, partition := g.aggregates(m), g.some(m.exact(0), 0)
	text, out, of := g.windowFunction(m)
	frame, bound := g.frame()
	keywords, compare := g.sqlOrder(m)
	if partition = partition[:min(len(partition), g.IntN(3))]; len(partition) > 0 {
		keywords = append(keywords, "partition:("+commas(names(pick(m.columns, partition)))+")")
	}
	var cells []cell
	for _, rows := range groups(m.cells, partition) {
		slices.SortStableFunc(rows, compare)
		for f := (framed{rows: rows, peerGroup: -1}); f.at < len(rows); f.at++ {
			if f.at == f.endPeer {
				f.firstPeer, f.peerGroup = f.at, f.peerGroup+1
				for f.endPeer < len(rows) && compare(rows[f.at], rows[f.endPeer]) == 0 {
					f.endPeer++
				}
			}
			bound(&f)
			cells = append(cells, slices.Concat(rows[f.at], cell{of(f)}, calls.of(rows[f.from:f.end])))
		}
	}
	out.name = g.name("w")
	return result(m.dims(), slices.Concat(m.attrs(), []column{out}, calls.columns), cells,
		"over(%s, %s as %s, %s, %s)", m.afl, text, out.name, calls.text, commas(append(keywords, frame)))
}

// ranges returns n ranges with keys of few values. Some are null, some end before they start, and one is very long.
func ranges(prefix string, n, step int64) model {
	m := model{rank: 1, columns: []column{dimension(prefix+"i", 0, n-1)}}
	for _, name := range []string{"start", "stop", "key"} {
		m.columns = append(m.columns, column{name: prefix + name, typ: "int64"})
	}
	for i := range n {
		c := cell{i, i * step % 20011, i*step%20011 + i%9 - 1, i % 50 / 48}
		switch {
		case i%97 == 0:
			c[1+i%3] = nil
		case i == 5:
			c[2] = int64(9000)
		}
		m.cells = append(m.cells, c)
	}
	m.afl = fmt.Sprintf("apply(build(<%sstart:int64>[%[1]si=0:%[2]d], iif(%[1]si %% 291 = 0, null, %[1]si * %[3]d %% 20011)), "+
		"%[1]sstop, iif(%[1]si %% 291 = 97, null, iif(%[1]si = 5, 9000, %[1]si * %[3]d %% 20011 + %[1]si %% 9 - 1)), "+
		"%[1]skey, iif(%[1]si %% 291 = 194, null, %[1]si %% 50 / 48))", prefix, n-1, step)
	return m
}

// TestJoinOfManyRanges has keys whose cells fill several batches, in memory and spilled.
func TestJoinOfManyRanges(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 0)), t: t}
	few, many := ranges("a", 150, 7919), ranges("b", 9000, 104729)
	terms := []joinTerm{{1, 6, "<"}, {5, 2, "<="}, {3, 7, "="}, {0, 4, "<>"}}
	for i, kind := range joinKinds {
		for _, m := range []model{joined(g, few, many, terms[:2+i%3], kind), joined(g, many, few, terms[:4-i%2], kind)} {
			for _, g.config = range []testdb.Config{{Threads: 2}, {Threads: 2, Memory: 1}} {
				g.db = testdb.Open(t, g.config)
				g.check(m)
			}
		}
	}
}

// TestOverLongPartitions has partitions and sets of peers that fill several batches.
func TestOverLongPartitions(t *testing.T) {
	const query = `aggregate(over(over(build(<v:int64>[i=0:29999], i % 15000 / 5000), count(*) as so_far, lead(i, 6000, -1) as later, rank() as place, partition:i / 15000, order:v),
		sum(i) as moving, rows:(-5001, -5000)),
		bool_and(so_far = (v + 1) * 5000) as a, bool_and(later = iif(i % 15000 < 9000, i + 6000, -1)) as b, bool_and(place = v * 5000 + 1) as c,
		bool_and(moving = iif(i > 5000, 2 * i - 10001, 0)) as d, count(*))`
	for _, config := range []testdb.Config{{Threads: 2}, {Threads: 2, Memory: 1}} {
		if diff := testdb.Diff(testdb.Open(t, config).Must(query).Rows, [][]string{{"0", "t", "t", "t", "t", "30000"}}); diff != "" {
			t.Errorf("with %v: %s", config, diff)
		}
	}
}

func TestJoinHandsConditionsToBothScans(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("store(build(<v:int64>[k=0:9], k), A)")
	explained := db.Explain("columns(filter(join_on(A as a, A as b, a.k = b.k and b.v > 5), a.k = 7), a.v)")
	if strings.Contains(explained, "filter") || strings.Count(explained, "k in {7}") != 2 || !strings.Contains(explained, "v in {6..}") {
		t.Error(explained)
	}
}
