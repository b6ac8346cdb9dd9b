// Package genomics_test checks the region operators from outside: against a naive evaluator
// on random data, and against bedtools and GMQL on public files.
package genomics_test

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/testing/testdb"
)

var seeds = flag.Int("seeds", 12, "random databases for each operator")

// query is AFL and what it must give.
type query struct {
	afl string
	regions
}

// world is a database of random regions.
type world struct {
	*rand.Rand
	t  *testing.T
	db *testdb.DB
	// Regions lie near multiples of stride, so that they meet at the edges of windows and far out.
	stride      int64
	a, b, sizes query
	arrays      int
}

const chromosomes = 4

func pick[T any](w *world, options ...T) T { return options[w.IntN(len(options))] }

func newWorld(t *testing.T, seed int, staged bool) *world {
	w := &world{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(len(t.Name())))), t: t}
	config := testdb.RandomConfig(w.Rand)
	if staged {
		config.TaskCells = pick[int64](w, 1, 10)
	}
	t.Log(config)
	w.db, w.stride = testdb.Open(t, config), pick[int64](w, 3, 3, 1<<15, 1<<18, 1<<32, 1<<50)
	w.a, w.b = w.store(w.draw(pick(w, 0, 5, 40, 40, 120))), w.store(w.draw(pick(w, 0, 1, 15, 40, 40)))
	var sizes []region
	for chr := range int64(chromosomes + 1) {
		sizes = append(sizes, region{sid: 1, chr: chr, right: 18 * w.stride, attrs: []string{"0", null}})
	}
	w.sizes = w.store(sizes)
	return w
}

func (w *world) draw(n int) []region {
	position := func() int64 { return max(0, w.Int64N(20)*w.stride+w.Int64N(5)-2) }
	sids, used := []int64{1, 2, 3, 33, 70}[w.IntN(3):][:1+w.IntN(3)], 1+w.Int64N(chromosomes)
	rows := make([]region, n)
	for i := range rows {
		r := region{sid: pick(w, sids...), chr: (w.Int64N(used) + used) % chromosomes, left: position(), strand: w.Int64N(3)}
		switch kind := w.IntN(10); {
		case kind == 0 && i > 0:
			r = rows[w.IntN(i)]
		case kind == 1:
			r.right = r.left
		case kind == 2:
			r.right = max(r.left, position())
		default:
			r.right = r.left + w.Int64N(3)*w.stride + w.Int64N(4)
		}
		r.attrs = []string{pick(w, null, text(w.Int64N(100)), text(w.Int64N(100))), pick(w, null, fmt.Sprint("n", i))}
		rows[i] = r
	}
	return rows
}

func (w *world) newName() string {
	w.arrays++
	return fmt.Sprint("R", w.arrays)
}

func (w *world) store(rows []region) query { return w.storeAs("v:int64 name", rows) }

// storeAs stores regions with the listed attributes, which are strings unless they say otherwise.
func (w *world) storeAs(list string, rows []region) query {
	var names []string
	var attrs []array.Attribute
	for item := range strings.FieldsSeq(list) {
		name, isInteger := strings.CutSuffix(item, ":int64")
		attr := array.Attribute{Name: name, Type: array.String}
		if isInteger {
			attr.Type = array.Int64
		}
		names, attrs = append(names, name), append(attrs, attr)
	}
	q := query{w.newName(), numbered(names, rows)}
	schema := array.RegionSchema(attrs)
	schema.Dims[1].Labels = "" // only a load can name chromosomes
	if w.IntN(4) == 0 {        // chunks that do not give row-major order
		schema.Dims[0].Chunk, schema.Dims[2].Chunk = 2, 4*w.stride
	}
	w.db.Must(fmt.Sprint("create array ", q.afl, " ", schema))
	cells := &chunk.Batch{Len: len(rows), Cols: make([]chunk.Vector, 6+len(attrs))}
	for c, t := range schema.Types() {
		cells.Cols[c].Reset(t, 0)
	}
	for _, r := range q.rows {
		for d, coordinate := range r.key() {
			cells.Cols[d].AppendValue(array.Value{Int: coordinate})
		}
		for i, attr := range r.attrs {
			value := array.Value{Null: 1}
			if attr != null {
				value = array.Value{Text: attr}
				value.Int, _ = strconv.ParseInt(attr, 10, 64)
			}
			cells.Cols[6+i].AppendValue(value)
		}
	}
	_, err := w.db.Insert(w.t.Context(), q.afl, func() (b *chunk.Batch, err error) {
		b, cells = cells, nil
		if b == nil {
			err = io.EOF
		}
		return b, err
	})
	if err != nil {
		w.t.Fatal(err)
	}
	return q
}

// call returns an operator's text. Arguments that are "" are left out.
func call(operator string, args ...any) string {
	var texts []string
	for _, arg := range args {
		if q, ok := arg.(query); ok {
			arg = q.afl
		}
		texts = append(texts, fmt.Sprint(arg))
	}
	return operator + "(" + strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), ", ") + ")"
}

func keyword(name, word string) string {
	if word == "" {
		return ""
	}
	return name + ":'" + word + "'"
}

func (w *world) rule() string { return pick(w, "", "", "same", "opposite", "compatible") }

func (w *world) apart() (bool, string) {
	word := pick(w, "", "", "same")
	return word != "", keyword("strand", word)
}

func (w *world) bases() int64 { return pick(w, 0, 1, 2, 5, w.stride, 3*w.stride) }

func widen(operator string) func(w *world, a, _ query) query {
	return func(w *world, a, _ query) query {
		before, after, sizes, size := w.bases(), w.bases(), "", int64(math.MaxInt64)
		if w.IntN(2) == 0 {
			sizes, size = w.sizes.afl, w.sizes.rows[0].right
		}
		return query{call(operator, a, before, after, sizes), naiveWiden(a.regions, operator == "region_flank", before, after, size)}
	}
}

// operators applies each operator with random options.
var operators = map[string]func(w *world, a, b query) query{
	"histogram": func(w *world, a, _ query) query {
		apart, strand := w.apart()
		return query{call("region_histogram", a, strand), naiveHistogram(a.regions, apart)}
	},
	"cover": func(w *world, a, _ query) query {
		apart, strand := w.apart()
		least, variant := 1+w.Int64N(3), pick(w, "", "flat", "summit")
		most := pick(w, least, least+2, math.MaxInt64)
		want := naiveCover(a.regions, least, most, variant, apart)
		aggregates := pick(w, "", aggregateCalls(a.regions))
		for i := 0; aggregates == "" && i < len(want.rows); i++ {
			want.rows[i].attrs = want.rows[i].attrs[:1]
		}
		if aggregates == "" {
			want.names = want.names[:1]
		}
		return query{call("region_cover", a, least, strings.TrimPrefix(text(most), text(math.MaxInt64)), aggregates, keyword("variant", variant), strand), want}
	},
	"map": func(w *world, a, ref query) query {
		rule := w.rule()
		return query{
			call("region_map", ref, a, aggregateCalls(a.regions), keyword("strand", rule)),
			naiveMap(ref.regions, a.regions, rule, aggregateNames, func(_ region, hits []region) []string { return aggregated(hits) }),
		}
	},
	"coverage": func(w *world, a, ref query) query {
		rule := w.rule()
		return query{
			call("region_coverage", ref, a, keyword("strand", rule)),
			naiveMap(ref.regions, a.regions, rule, []string{"covered", "length", "fraction"}, coverageOf),
		}
	},
	"merge": func(w *world, a, _ query) query {
		apart, strand := w.apart()
		gap := w.bases() * pick[int64](w, 1, 1, -1)
		return query{call("region_merge", a, aggregateCalls(a.regions), "gap:"+text(gap), strand), naiveMerge(a.regions, gap, apart)}
	},
	"filter": func(w *world, a, b query) query {
		rule, invert, fraction, option := w.rule(), w.IntN(2) == 0, pick(w, 0, 0, 0.3, 0.5, 1), ""
		if fraction > 0 {
			option = fmt.Sprint("fraction:", fraction)
		}
		return query{call("region_filter", a, b, fmt.Sprint("invert:", invert), option, keyword("strand", rule)), naiveFilter(a.regions, b.regions, fraction, invert, rule)}
	},
	"intersect": func(w *world, a, b query) query {
		rule := w.rule()
		return query{call("region_intersect", a, b, keyword("strand", rule)), naiveIntersect(a.regions, b.regions, rule)}
	},
	"subtract": func(w *world, a, b query) query {
		rule := w.rule()
		return query{call("region_subtract", a, b, keyword("strand", rule)), naiveSubtract(a.regions, b.regions, rule)}
	},
	"join": func(w *world, a, b query) query {
		rule, most := w.rule(), w.bases()
		return query{
			call("region_join", a, b, "within:"+text(most), keyword("strand", rule)),
			naivePairs(a.regions, b.regions, false, func(r region, others []region) []region { return within(r, others, most, rule) }),
		}
	},
	"closest": func(w *world, a, b query) query {
		rule, k, ties, side := w.rule(), pick(w, 1, 1, 2, 5), pick(w, "", "all", "first"), pick(w, "", "upstream", "downstream")
		return query{
			call("region_closest", a, b, fmt.Sprint("k:", k), keyword("ties", ties), keyword("side", side), keyword("strand", rule)),
			naivePairs(a.regions, b.regions, true, func(r region, others []region) []region { return nearest(r, others, k, ties, side, rule) }),
		}
	},
	"slop":  widen("region_slop"),
	"flank": widen("region_flank"),
	"complement": func(w *world, a, _ query) query {
		return query{call("region_complement", a, w.sizes), naiveComplement(a.regions, w.sizes.regions)}
	},
	"pool": func(_ *world, a, _ query) query { return query{call("region_pool", a), naivePool(a.regions)} },
	"union": func(_ *world, a, b query) query {
		return query{call("region_union", a, b), naiveUnion(a.regions, b.regions)}
	},
	"locus": func(w *world, a, _ query) query {
		box := region{chr: w.Int64N(chromosomes), left: w.Int64N(20) * w.stride}
		box.right = box.left + 1 + w.bases()
		return query{
			call("locus", a, fmt.Sprintf("'%d:%d-%d'", box.chr, box.left+1, box.right)),
			a.where(func(r region) bool { return r.chr == box.chr && overlap(&r, &box) }),
		}
	},
}

var operatorNames = slices.Sorted(maps.Keys(operators))

// operand returns a stored array, or sometimes another operator's result.
func (w *world) operand(stored query) query {
	if w.IntN(3) > 0 {
		return stored
	}
	const mostRows = 300
	if nested := operators[pick(w, operatorNames...)](w, stored, pick(w, w.a, w.b)); len(nested.rows) <= mostRows {
		return nested
	}
	return stored
}

func (w *world) expect(afl string, want [][]string) testdb.Table {
	w.t.Helper()
	got := w.db.Must(afl)
	if diff := testdb.Diff(got.Rows, want); diff != "" {
		w.t.Fatalf("%s\n%s", afl, diff)
	}
	return got
}

func (a regions) texts() (rows [][]string) {
	for _, r := range a.rows {
		rows = append(rows, r.texts())
	}
	return rows
}

var dimensions = []string{"sid", "chr", "left", "right", "strand", "x"}

// check runs a query under consumers that ask for different columns, orders and cells.
func (w *world) check(q query) {
	w.t.Helper()
	if got := w.expect(q.afl, q.texts()); !slices.Equal(got.Names[6:], q.names) {
		w.t.Fatalf("%s\ngot the attributes %v; want %v", q.afl, got.Names[6:], q.names)
	}
	name := w.newName()
	w.expect(fmt.Sprintf("store(%s, %s); scan(%s)", q.afl, name, name), q.texts())

	// A single column, with all others left out.
	column := w.IntN(6 + len(q.names))
	counts := map[string]int64{}
	for _, row := range q.texts() {
		counts[row[column]]++
	}
	delete(counts, null)
	var want [][]string
	for value, count := range counts {
		want = append(want, []string{value, text(count)})
	}
	if key := slices.Concat(dimensions, q.names)[column]; !strings.Contains(key, "fraction") {
		afl := call("filter", call("grouped_aggregate", q, "count(*) as cells", key), key+" is not null")
		var got [][]string
		for _, row := range w.db.Must(afl).Rows {
			got = append(got, row[len(row)-2:])
		}
		if diff := testdb.Diff(got, want); diff != "" {
			w.t.Fatalf("%s\n%s", afl, diff)
		}
	}

	if len(q.rows) > 0 {
		d, model, op := w.IntN(6), pick(w, q.rows...), pick(w, "=", ">")
		w.expect(call("filter", q, fmt.Sprint(dimensions[d], op, model.key()[d])), q.where(func(r region) bool {
			return cmp.Compare(r.key()[d], model.key()[d]) == strings.Index("=>", op)
		}).texts())
	}
	w.checkAttributeCondition(q)
	apart, strand := w.apart()
	w.expect(call("region_jaccard", q, w.b, strand), naiveJaccard(q.regions, w.b.regions, apart))
}

// checkAttributeCondition filters by an attribute with x read and with x left out, since only then may an operand be filtered instead.
func (w *world) checkAttributeCondition(q query) {
	w.t.Helper()
	name, least := pick(w, "v", "b_v", "b_sid"), w.Int64N(70)
	attr := slices.Index(q.names, name)
	if attr < 0 {
		return
	}
	filtered := call("filter", q, fmt.Sprint(name, " > ", least))
	want := q.where(func(r region) bool {
		value, err := strconv.ParseInt(r.attrs[attr], 10, 64)
		return err == nil && value > least
	})
	w.expect(filtered, want.texts())
	w.expect(call("aggregate", filtered, "count(*)"), [][]string{{"0", text(int64(len(want.rows)))}})
}

func TestOperatorsAgainstNaive(t *testing.T) { compareWithNaive(t, *seeds, false) }

func TestOperatorsInStages(t *testing.T) {
	testdb.RequireStages(t, compareWithNaive(t, (*seeds+3)/4, true), int64(*seeds*len(operatorNames)))
}

// compareWithNaive returns how many stages ran.
func compareWithNaive(t *testing.T, seeds int, staged bool) (stages int64) {
	for _, name := range operatorNames {
		for seed := range seeds {
			t.Run(fmt.Sprint(name, "/seed=", seed), func(t *testing.T) {
				w := newWorld(t, seed+1000*slices.Index(operatorNames, name), staged)
				w.check(operators[name](w, w.a, w.b))
				w.check(operators[name](w, w.operand(w.a), w.operand(w.b)))
				if staged {
					stages += w.db.Cluster.Stages.Load()
				}
			})
		}
	}
	return stages
}

// Thousands of regions on a chromosome fill several batches, and one region spans them all.
func TestOperatorsAcrossBatches(t *testing.T) {
	w := &world{Rand: rand.New(rand.NewPCG(1, 2)), t: t, db: testdb.Open(t, testdb.Config{Threads: 2}), stride: 10}
	draw := func(n int) query {
		rows := []region{{sid: 1, left: 5, right: 6}}
		for range n {
			left := w.Int64N(400_000)
			rows = append(rows, region{sid: 1, left: left, right: left + w.Int64N(20), strand: w.Int64N(3), attrs: []string{text(left % 7), null}})
		}
		rows[0].attrs = rows[1].attrs
		return w.store(rows)
	}
	many, few := draw(2*chunk.BatchSize), draw(30)
	long := w.store(append(slices.Clone(few.rows), region{sid: 2, left: 1, right: 1 << 40, strand: 1, attrs: []string{"1", null}}))
	w.sizes = w.store([]region{{sid: 1, right: 500_000, attrs: []string{"0", null}}})
	for _, name := range operatorNames {
		for _, q := range []query{operators[name](w, many, long), operators[name](w, long, many)} {
			w.expect(q.afl, q.texts())
		}
	}
}
