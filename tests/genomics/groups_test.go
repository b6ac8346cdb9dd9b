package genomics_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// naiveConsensus gives the merged regions that so many samples overlap or touch.
func naiveConsensus(a regions, least int) regions {
	var rows []region
	for _, merged := range naiveMerge(naivePool(a), 0, false).rows {
		inside := a.where(func(r region) bool { return r.chr == merged.chr && merged.left <= r.left && r.right <= merged.right })
		if n := len(inside.sids()); n >= least {
			merged.attrs = []string{fmt.Sprint(n)}
			rows = append(rows, merged)
		}
	}
	return numbered([]string{"n_samples"}, rows)
}

// naiveSummits ranks by the first attribute, and takes a region's center as its summit.
func naiveSummits(a regions, least int, width int64) regions {
	summit := func(r region) int64 { return r.right - (width - width/2) }
	peaks := a.each(nil, func(r region) []region {
		left := (r.left+r.right)/2 - width/2
		return []region{r.at(max(0, left), left+width)}
	})
	rank := func(r region) float64 {
		value, err := strconv.ParseFloat(r.attrs[0], 64)
		if err != nil {
			return math.Inf(-1)
		}
		return value
	}
	var winners, rows []region
	for _, peak := range slices.SortedStableFunc(slices.Values(peaks.byPosition()), func(a, b region) int { return cmp.Compare(rank(b), rank(a)) }) {
		overlaps := func(other region) bool { return other.chr == peak.chr && overlap(&other, &peak) }
		if slices.ContainsFunc(winners, overlaps) {
			continue
		}
		winners = append(winners, peak)
		if n := len(peaks.where(overlaps).sids()); n >= least {
			rows = append(rows, region{sid: 1, chr: peak.chr, left: peak.left, right: peak.right, attrs: []string{fmt.Sprint(n), peak.attrs[0], text(summit(peak) - peak.left)}})
		}
	}
	return numbered([]string{"n_samples", "v", "peak"}, rows)
}

// poolings gives each operator that pools, with random options: its AFL with one more argument, and what it makes of a group.
var poolings = map[string]func(w *world) (afl func(a query, more string) string, naive func(a regions, samples int) regions){
	"pool": func(*world) (func(query, string) string, func(regions, int) regions) {
		return func(a query, more string) string { return call("region_pool", a, more) }, func(a regions, _ int) regions { return naivePool(a) }
	},
	"histogram": func(w *world) (func(query, string) string, func(regions, int) regions) {
		apart, strand := w.apart()
		return func(a query, more string) string { return call("region_histogram", a, strand, more) },
			func(a regions, _ int) regions { return naiveHistogram(a, apart) }
	},
	"cover": func(w *world) (func(query, string) string, func(regions, int) regions) {
		apart, strand := w.apart()
		least, variant := 1+w.Int64N(2), pick(w, "", "flat", "summit")
		return func(a query, more string) string {
				return call("region_cover", a, least, aggregateCalls(a.regions), keyword("variant", variant), strand, more)
			},
			func(a regions, _ int) regions { return naiveCover(a, least, math.MaxInt64, variant, apart) }
	},
	"consensus": func(w *world) (func(query, string) string, func(regions, int) regions) {
		support, least := w.support()
		return func(a query, more string) string { return call("region_consensus", a, support, more) },
			func(a regions, samples int) regions { return naiveConsensus(a, least(samples)) }
	},
	"summits": func(w *world) (func(query, string) string, func(regions, int) regions) {
		support, least := w.support()
		width := 1 + w.bases()
		return func(a query, more string) string {
				return call("region_consensus", call("apply", a, "peak, (right - left) / 2"), support, "method:'summit', rank_by:v, width:"+text(width), more)
			},
			func(a regions, samples int) regions { return naiveSummits(a, least(samples), width) }
	},
}

// support returns an option of region_consensus, and how many of so many samples it demands.
func (w *world) support() (string, func(samples int) int) {
	switch n := w.IntN(4); w.IntN(3) {
	case 0:
		return "", func(int) int { return 2 }
	case 1:
		return fmt.Sprint("min_samples:", 1+n), func(int) int { return 1 + n }
	default:
		return fmt.Sprint("min_fraction:", float64(1+n)/4), func(samples int) int { return (samples*(1+n) + 3) / 4 }
	}
}

// describe makes a dataset of a, whose samples and two more without regions each have a random cell, or none.
func (w *world) describe(a query) (dataset query, cells map[int64]string) {
	name := w.newName()
	w.db.Must(fmt.Sprintf("store_dataset(%s, %s)", a.afl, name))
	cells = map[int64]string{}
	for _, sid := range append(a.sids(), 5, 99) {
		cells[sid] = pick(w, "", "b", "b", "a", "c")
		pairs := map[string]string{"note": "any"}
		if cells[sid] != "" {
			pairs["cell"] = cells[sid]
		}
		for key, value := range pairs {
			w.db.Must(fmt.Sprintf("insert(redimension(apply(build(<name:string>[i=0:0], '%[2]s'), value, '%[3]s', sid, %[4]d, nid_1, hash_1('%[2]s'), nid_2, hash_2('%[2]s'), "+
				"vid_1, hash_1('%[3]s'), vid_2, hash_2('%[3]s')), %[1]s_MD), %[1]s_MD)", name, key, value, sid))
		}
	}
	return query{name + "_RD", a.regions}, cells
}

func TestPoolingAgainstNaive(t *testing.T) {
	var stages int64
	for _, name := range slices.Sorted(maps.Keys(poolings)) {
		for seed := range *seeds {
			t.Run(fmt.Sprint(name, "/seed=", seed), func(t *testing.T) {
				staged := seed%4 == 0
				w := newWorld(t, seed, staged)
				a, cells := w.describe(w.a)
				afl, naive := poolings[name](w)
				w.check(query{afl(a, ""), naive(a.regions, len(cells))})

				grouped := query{afl(a, "by:cell"), naive(regions{names: a.names}, 0)}
				var names [][]string
				for _, cell := range []string{"a", "b", "c", ""} {
					members := len(slices.DeleteFunc(slices.Collect(maps.Values(cells)), func(other string) bool { return other != cell }))
					if members == 0 {
						continue
					}
					sid := int64(len(names) + 1)
					names = append(names, []string{text(sid), cmp.Or(cell, "NA")})
					for _, r := range naive(a.where(func(r region) bool { return cells[r.sid] == cell }), members).rows {
						r.sid = sid
						grouped.rows = append(grouped.rows, r)
					}
				}
				w.check(grouped)
				got := w.db.Must(call("filter", call("metadata", grouped), "name = 'sample'")).Only("sid", "value")
				if diff := testdb.Diff(got.Rows, names); diff != "" {
					t.Errorf("the groups' names:\n%s", diff)
				}
				w.expect("create continuous view V as "+grouped.afl+"; scan(V)", grouped.texts())
				if staged {
					stages += w.db.Cluster.Stages.Load()
				}
			})
		}
	}
	testdb.RequireStages(t, stages, int64(*seeds))
}

// The consensus of the real CTCF peaks is what bedtools merge counts, and for summits what a plain loop over them finds.
func TestConsensusOfRealPeaks(t *testing.T) {
	s, b := loadReal(t)
	const merged = `for file in "$REAL"/narrowpeak/*.%s.*.gz; do gzip -dc "$file" | awk -v OFS='\t' -v file="$file" '{print $1, $2, $3, file}'; done |
		sort -k1,1 -k2,2n | bedtools merge -c 4 -o count_distinct | awk '$4 >= 2 {print $0, "%[1]s"}'`
	var want [][]string
	for target := range strings.FieldsSeq("CTCF MAX REST TAF1 YY1") {
		want = append(want, b.run(t, fmt.Sprintf(merged, target))...)
	}
	s.expect(t, "with_meta(region_consensus(PEAKS_RD, by:target), sample)", "chr left right n_samples sample", want)

	// Each round keeps the peaks that no better one overlaps, and drops those that overlap them.
	want = b.run(t, `for file in "$REAL"/narrowpeak/*.REST.*.gz; do gzip -dc "$file" | awk -v OFS='\t' -v file="$file" '{s = $2 + $10 - 250; print $1, s, s + 501, file, $7}'; done |
		sort -k5,5gr -k1,1 -k2,2n | awk -v OFS='\t' '{print $1, $2, $3, $4, NR}' | sort -k1,1 -k2,2n > all
		cp all left; : > kept
		while [ -s left ]; do
			bedtools map -a left -b left -c 5 -o min | awk '$5 == $6' > won; cat won >> kept
			bedtools intersect -v -a left -b won > rest; mv rest left
		done
		sort -k1,1 -k2,2n kept | cut -f1-3 | bedtools map -a - -b all -c 4 -o count_distinct | awk '$4 >= 2'`)
	s.expect(t, "region_consensus(samples(PEAKS_RD, target = 'REST'), method:'summit')", "chr left right n_samples", want)
}
