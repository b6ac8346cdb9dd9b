package genomics_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// withBlocks gives an operand lists of blocks that follow from v. They are null where v is, and may be
// out of order, empty, overlap each other or stick out.
func (w *world) withBlocks(q query) (query, blockFinder) {
	q.afl = fmt.Sprintf("apply(%s, blockSizes, string(v %% 4) + ',' + string(v %% 3 * %[2]d / 2) + ',2', "+
		"blockStarts, '0,' + string(v %% 5 + 1) + ',' + string(v %% 2 * %[2]d + 3))", q.afl, w.stride)
	return q, func(r region) (disjoint []region) {
		v, err := strconv.ParseInt(r.attrs[0], 10, 64)
		if err != nil || r.left == r.right {
			return wholeRegion(r)
		}
		var listed []region
		for _, block := range [][2]int64{{0, v % 4}, {v%5 + 1, v % 3 * w.stride / 2}, {v%2*w.stride + 3, 2}} {
			if left, right := r.left+block[0], min(r.left+block[0]+block[1], r.right); left < right {
				listed = append(listed, r.at(left, right))
			}
		}
		for _, fused := range naiveMerge(numbered(nil, listed), -1, false).rows {
			disjoint = append(disjoint, r.at(fused.left, fused.right))
		}
		return disjoint
	}
}

// ruled is two operands under a random rule, with the keywords that ask for it.
type ruled struct {
	overlapRule
	a, b     query
	split    bool
	keywords string
}

func (w *world) drawRule(a, b query, maySplit bool) ruled {
	r := ruled{overlapRule: overlapRule{strands: w.rule(), blocks: wholeRegion, bBlocks: wholeRegion}, a: a, b: b}
	f, g := pick(w, 0.1, 0.3, 0.5, 1), pick(w, 0.25, 0.5, 1)
	var keywords []string
	switch w.IntN(7) {
	case 0:
		r.fraction, keywords = f, []string{fmt.Sprint("fraction:", f)}
	case 1:
		r.bFraction, keywords = g, []string{fmt.Sprint("b_fraction:", g)}
	case 2:
		r.fraction, r.bFraction, keywords = f, f, []string{fmt.Sprint("fraction:", f), "reciprocal:true"}
	case 3, 4:
		r.fraction, r.bFraction, r.either = f, g, w.IntN(2) == 0
		keywords = []string{fmt.Sprint("fraction:", f), fmt.Sprint("b_fraction:", g), fmt.Sprint("either:", r.either)}
	}
	if blocked := w.IntN(6); maySplit && blocked < 3 {
		r.split, keywords = true, append(keywords, "split:true")
		if blocked != 0 {
			r.a, r.blocks = w.withBlocks(a)
		}
		if blocked != 1 {
			r.b, r.bBlocks = w.withBlocks(b)
		}
	}
	r.keywords = strings.Join(keywords, ", ")
	return r
}

// query returns a call under the rule, less any lists of blocks.
func (r ruled) query(operator string, want regions, args ...any) query {
	afl := call(operator, slices.Concat([]any{r.a, r.b}, args, []any{r.keywords, keyword("strand", r.strands)})...)
	if r.split {
		afl = call("project", afl, strings.Join(want.names, ", "))
	}
	return query{afl, want}
}

// drawSamples returns the samples that a result must have, and the keywords that ask for them.
func (w *world) drawSamples(a query, listing string) (sids []int64, keywords string) {
	if w.IntN(2) == 0 {
		return a.sids(), ""
	}
	sids = append(a.sids(), 2, 36, 70)
	slices.Sort(sids)
	return slices.Compact(sids), listing + ":filter(build(<n:int64>[sid=0:70], 0), sid % 34 = 2)"
}

func (w *world) drawEmpty(a query) (sids []int64, keywords string) {
	if sids, keywords = w.drawSamples(a, "samples"); keywords != "" {
		keywords = "empty:true, " + keywords
	}
	return sids, keywords
}

// optionCalls applies each operator with random options.
var optionCalls = map[string]func(w *world, a, b query) query{
	"filter": func(w *world, a, b query) query {
		r, invert := w.drawRule(a, b, true), w.IntN(2) == 0
		return r.query("region_filter", a.where(func(x region) bool { return invert == (len(r.hits(x, b.rows)) == 0) }), fmt.Sprint("invert:", invert))
	},
	"intersect": func(w *world, a, b query) query {
		r := w.drawRule(a, b, true)
		return r.query("region_intersect", a.each(nil, func(x region) (shared []region) {
			for _, hit := range r.hits(x, b.rows) {
				shared = append(shared, x.at(max(x.left, hit.left), min(x.right, hit.right)))
			}
			return shared
		}))
	},
	"subtract": func(w *world, a, b query) query {
		r := w.drawRule(a, b, true)
		return r.query("region_subtract", a.each(nil, func(x region) []region {
			if hits := r.hits(x, b.rows); len(hits) > 0 {
				return uncovered(x, hits)
			}
			return wholeRegion(x)
		}))
	},
	"join": func(w *world, a, b query) query {
		r := w.drawRule(a, b, true)
		return r.query("region_join", naivePairs(a.regions, b.regions, false, r.hits))
	},
	"closest": func(w *world, a, b query) query {
		r, side := w.drawRule(a, b, false), pick(w, "upstream", "downstream")
		n := nearness{
			overlapRule: r.overlapRule, k: pick(w, 1, 1, 2, 5), ties: pick(w, "", "first", "last"), signed: pick(w, "", "ref", "a", "b", "b"),
			side: pick(w, "", "", side), prefer: pick(w, "", "", side), overlaps: w.IntN(3) > 0,
		}
		want := naivePairs(a.regions, b.regions, true, n.partners)
		for _, pair := range want.rows {
			if partner := pair.attrs[len(a.names):]; partner[0] != null {
				b := region{left: number(partner[1]), right: number(partner[2]), strand: int64(strings.Index(".+-", partner[3]))}
				partner[len(partner)-1] = text(n.signedDistance(pair, b))
			}
		}
		return r.query("region_closest", want, fmt.Sprint("k:", n.k), fmt.Sprint("overlaps:", n.overlaps),
			keyword("ties", n.ties), keyword("signed", n.signed), keyword("side", n.side), keyword("prefer", n.prefer))
	},
	"map": func(w *world, ref, a query) query {
		r := w.drawRule(ref, a, true)
		sids, empty := w.drawEmpty(a)
		sparse := empty == "" && w.IntN(3) > 0
		aggregates := pick(w, 0, 2, 3)
		names := []string{"count", "most", "known", "shared"}[:1+aggregates]
		want := forSamples(ref.regions, a.regions, sids, names, func(x region, sample []region) []region {
			hits, shared := r.hits(x, sample), null
			if len(hits) > 0 {
				shared = text(basesOf(r.allShared(x, hits)))
			}
			return wholeRegion(x.with(text(int64(len(hits)))).with(append(aggregated(hits), shared)[:aggregates]...))
		})
		want = want.where(func(x region) bool { return !sparse || x.attrs[len(ref.names)] != "0" })
		calls := append(strings.Split(aggregateCalls(a.regions), ", "), "sum(overlap) as shared")
		return r.query("region_map", want, strings.Join(calls[:aggregates], ", "), empty, fmt.Sprint("sparse:", sparse))
	},
	"coverage": func(w *world, ref, a query) query {
		r := w.drawRule(ref, a, true)
		sids, empty := w.drawEmpty(a)
		names := []string{"count", "covered", "length", "fraction"}
		return r.query("region_coverage", forSamples(ref.regions, a.regions, sids, names, func(x region, sample []region) []region {
			shared := r.allShared(x, sample)
			return wholeRegion(x.with(text(int64(len(shared)))).with(coverageOf(x, shared)...))
		}), empty)
	},
	"depths": func(w *world, ref, a query) query {
		r := w.drawRule(ref, a, true)
		sids, empty := w.drawEmpty(a)
		per, names, profile := "depth", []string{"depth", "bases", "length", "fraction"}, depthHistogram
		if basesOf(ref.rows) < 20_000 && w.IntN(3) > 0 {
			per, names, profile = "base", []string{"position", "depth"}, depthOfEachBase
		}
		return r.query("region_coverage", forSamples(ref.regions, a.regions, sids, names, func(x region, sample []region) []region {
			return profile(x, r.allShared(x, sample))
		}), empty, keyword("per", per))
	},
	"histogram": func(w *world, a, _ query) query {
		blocked, blocks := w.withBlocks(a)
		apart, strand := w.apart()
		return query{call("region_histogram", blocked, "split:true", strand), naiveHistogram(a.each(nil, blocks), apart)}
	},
}

var optionNames = slices.Sorted(maps.Keys(optionCalls))

func (w *world) checkJaccardOptions(a, b query) {
	w.t.Helper()
	r := w.drawRule(a, b, true)
	sids, listed := w.drawSamples(a, "samples")
	bSids, bListed := w.drawSamples(b, "b_samples")
	empty := fmt.Sprint("empty:", cmp.Or(listed, bListed) != "")
	afl, want := call("region_jaccard", r.a, r.b, r.keywords, empty, listed, bListed), jaccardUnder(r.overlapRule, a.regions, b.regions, sids, bSids)
	w.expect(afl, want)
	w.expect(call("filter", afl, "sid = 2 and b_sid > 2"), slices.DeleteFunc(want, func(row []string) bool { return row[0] != "2" || number(row[1]) <= 2 }))
}

func TestOptionsAgainstNaive(t *testing.T) { compareOptionsWithNaive(t, *seeds, false) }

func TestOptionsInStages(t *testing.T) {
	testdb.RequireStages(t, compareOptionsWithNaive(t, (*seeds+3)/4, true), int64(*seeds*len(optionNames)))
}

// compareOptionsWithNaive returns how many stages ran.
func compareOptionsWithNaive(t *testing.T, seeds int, staged bool) (stages int64) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed, staged)
			for _, name := range optionNames {
				w.check(optionCalls[name](w, w.a, w.b))
				for _, q := range []query{optionCalls[name](w, w.b, w.a), optionCalls[name](w, w.a, w.a)} {
					w.expect(q.afl, q.texts())
				}
			}
			w.checkJaccardOptions(w.a, w.b)
			w.checkJaccardOptions(w.b, w.a)
			if staged {
				stages += w.db.Cluster.Stages.Load()
			}
		})
	}
	return stages
}

var crowdedConfigs = []testdb.Config{{Threads: 1}, {Threads: 3, BlockCells: 32}, {Threads: 2, BlockCells: 64, Memory: 1}}

// Small chromosomes share piles, around one whose pairs fill several batches.
func TestOptionsOnScaffolds(t *testing.T) {
	for seed, config := range crowdedConfigs {
		w := &world{Rand: rand.New(rand.NewPCG(uint64(seed), 5)), t: t, db: testdb.Open(t, config), stride: 20}
		draw := func(n int) query {
			rows := make([]region, n)
			for i := range rows {
				chr, left := pick(w, 40, w.Int64N(100)), w.Int64N(100)
				if chr == 40 {
					left = w.Int64N(1000)
				}
				rows[i] = region{sid: 1 + w.Int64N(2), chr: chr, left: left, right: left + w.Int64N(55), strand: w.Int64N(3), attrs: []string{text(w.Int64N(99)), null}}
			}
			return w.store(rows)
		}
		a, b := draw(600), draw(560)
		for _, name := range optionNames {
			q := optionCalls[name](w, a, b)
			w.expect(q.afl, q.texts())
		}
		w.checkJaccardOptions(a, b)
	}
}

// Regions that each overlap hundreds of the reference's make a map stop forming pairs partway through a sample.
func TestMapOnPileUps(t *testing.T) {
	var sums []testdb.Table
	for i, config := range crowdedConfigs {
		w := &world{Rand: rand.New(rand.NewPCG(1, 6)), t: t, db: testdb.Open(t, config)}
		draw := func(n int, samples int64) query {
			rows := make([]region, n)
			for i := range rows {
				left := w.Int64N(100)
				rows[i] = region{sid: 1 + w.Int64N(samples), left: left, right: left + pick(w, 0, 1, 2, 100, 100, 100, w.Int64N(100)), strand: w.Int64N(3)}
				rows[i].attrs = []string{pick(w, null, text(w.Int64N(1e6)), text(w.Int64N(1e6))), null}
			}
			return w.store(append(rows, region{sid: 1, left: 900, right: 901, attrs: []string{"1", null}}))
		}
		ref, a := draw(1100, 1), draw(2000, 2)
		rule := []string{"", "same", "compatible"}[i]
		want := naiveMap(ref.regions, a.regions, rule, append(slices.Clone(aggregateNames), "total"), func(_ region, hits []region) []string {
			var total int64
			for _, hit := range hits {
				total += number(strings.Replace(hit.attrs[0], null, "0", 1))
			}
			return append(aggregated(hits), map[bool]string{true: text(total), false: null}[len(hits) > 0])
		})
		mapped := func(options string) string {
			return call("region_map", ref, a, aggregateCalls(a.regions), "sum(v) as total", keyword("strand", rule), options)
		}
		w.expect(mapped(""), want.texts())
		w.expect(mapped("sparse:true"), want.where(func(r region) bool { return r.attrs[2] != "0" }).texts())
		sums = append(sums, w.db.Must(call("region_map", ref, call("apply", a, "third", "v / 3.0"), "sum(third)", "avg(v)", "stdev(third)")))
	}
	for _, other := range sums[1:] {
		if !slices.EqualFunc(other.Rows, sums[0].Rows, slices.Equal) {
			t.Error("the rounding of sums depends on the threads, the blocks or the memory")
		}
	}
}

// A view follows new samples, more regions in old ones, and samples that go.
func TestOptionsInViews(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2})
	db.Must("store_dataset(samples(example(peaks), target = 'CTCF'), P); store(example(genes), G)")
	const blocked = "apply(P_RD, blockSizes, '10,30', blockStarts, '0,60')"
	views := []struct{ afl, strategy string }{
		{"region_map(G, P_RD, weighted_avg(score, overlap), split:true, sparse:true)", "incremental"},
		{"region_filter(P_RD, G, b_fraction:0.3, split:true)", "incremental"},
		{"region_histogram(" + blocked + ", split:true)", "incremental"},
		{"region_map(G, filter(P_RD, score > 8), max(score), empty:true)", ""},
		{"region_coverage(G, filter(P_RD, score > 8), per:'depth', empty:true)", ""},
		{"region_jaccard(filter(P_RD, score > 8), filter(P_RD, score < 5), empty:true)", ""},
		{"region_closest(P_RD, G, signed:'b', overlaps:false)", ""},
	}
	for i, view := range views {
		db.Must(fmt.Sprintf("create continuous view V%d as %s", i, view.afl))
		if listed := fmt.Sprint(db.Must(fmt.Sprintf("filter(list('views'), name = 'V%d')", i)).Rows); !strings.Contains(listed, view.strategy) {
			t.Errorf("%s\nis not %s: %s", view.afl, view.strategy, listed)
		}
	}
	for _, change := range []string{
		"store_dataset(example(peaks), P)",
		"insert(redimension(apply(build(<score:double>[i=0:0], 10), peak, 0, sid, 2, chr, 1, left, 290, right, 800, strand, 0, x, 0), P_RD), P_RD)",
		"remove_samples(P, sample = 'K562.CTCF')",
		"insert(redimension(apply(build(<name:string>[i=0:0], 'cell'), value, 'HeLa', sid, 9, " +
			"nid_1, hash_1('cell'), nid_2, hash_2('cell'), vid_1, hash_1('HeLa'), vid_2, hash_2('HeLa')), P_MD), P_MD)",
	} {
		db.Must(change)
		for i, view := range views {
			if diff := testdb.Diff(db.Must(fmt.Sprintf("scan(V%d)", i)).Rows, db.Must(view.afl).Rows); diff != "" {
				t.Errorf("%s\nafter %s\n%s", view.afl, change, diff)
			}
		}
	}
	if rows := db.Must("filter(V3, sid = 9)").Rows; len(rows) != 2 {
		t.Errorf("a sample that has only metadata got %v; want a cell for each of two genes", rows)
	}
}
