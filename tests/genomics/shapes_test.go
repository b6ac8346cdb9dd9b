package genomics_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"arrayd/array"
	"arrayd/internal/testing/testdb"
)

// The operators that give regions other shapes, against their naive definitions.

// shapeOperators applies each to stored regions that have all the landmarks, with random options.
var shapeOperators = map[string]func(w *world, a query) query{
	"slop": func(w *world, a query) query {
		before, after, pct := w.amounts(true)
		sizes, size := w.anySizes()
		return query{call("region_slop", a, before, after, sizes, pct), a.moved(func(r region) [][2]int64 {
			below, above := sidesOf(r, before, after)
			left, right := clamp(r.left-below, size), clamp(r.right+above, size)
			if left == right && min(below, above) < 0 {
				return [][2]int64{{min(left, size-1), min(left+1, size)}}
			}
			return [][2]int64{{min(left, right), max(left, right)}}
		})}
	},
	"flank": func(w *world, a query) query {
		before, after, pct := w.amounts(false)
		sizes, size := w.anySizes()
		return query{call("region_flank", a, before, after, sizes, pct), a.moved(func(r region) [][2]int64 {
			below, above := sidesOf(r, before, after)
			flanks := [][2]int64{{clamp(r.left-below, size), clamp(r.left, size)}, {clamp(r.right, size), clamp(r.right+above, size)}}
			return slices.DeleteFunc(flanks, func(f [2]int64) bool { return f[0] == f[1] })
		})}
	},
	"shift": func(w *world, a query) query {
		plus, minus, pct := w.amounts(true)
		sizes, size := w.anySizes()
		return query{call("region_shift", a, plus, sizes, fmt.Sprint("minus:", minus), pct), a.each(nil, func(r region) []region {
			return []region{naiveShift(a.names, r, map[bool]any{false: plus, true: minus}[r.strand == 2], size)}
		})}
	},
	"resize": func(w *world, a query) query {
		width, anchor := 1+w.bases(), pick(w, "", "center", "summit", "summit", "start", "end")
		sizes, size := w.anySizes()
		return query{call("region_resize", a, width, sizes, keyword("anchor", anchor)), a.moved(func(r region) [][2]int64 {
			left := r.left + (r.right-r.left)/2 - width/2
			switch peak, isReverse := a.attr(r, "peak"), r.strand == 2; {
			case anchor == "summit" && peak != null:
				left = r.left + number(peak) - width/2
			case anchor == "start" && !isReverse, anchor == "end" && isReverse:
				left = r.left
			case anchor == "start", anchor == "end":
				left = r.right - width
			}
			return [][2]int64{{clamp(left, size), clamp(left+width, size)}}
		})}
	},
	"move": func(w *world, a query) query {
		sizes, size := w.anySizes()
		return query{call("region_move", a, "left - v + 3", "iif(strand = '-', left + 3, right + 5)", sizes), a.moved(func(r region) [][2]int64 {
			if r.attrs[0] == null {
				return nil
			}
			right := map[bool]int64{true: r.left + 3, false: r.right + 5}[r.strand == 2]
			return [][2]int64{{clamp(r.left-number(r.attrs[0])+3, size), clamp(right, size)}}
		})}
	},
	"bins": func(w *world, a query) query {
		width, step := 1+w.bases(), w.stride+w.Int64N(3)-1
		if w.IntN(2) == 0 { // Regions that lie apart need no sort.
			var apart []region
			for _, r := range a.rows {
				if !slices.ContainsFunc(apart, func(other region) bool { return other.sid == r.sid && other.chr == r.chr && other.right > r.left }) {
					apart = append(apart, r)
				}
			}
			a = w.storeAs(withLandmarks, apart)
		}
		return query{call("region_bins", a, width, fmt.Sprint("step:", step)), a.each([]string{"bin"}, func(r region) (bins []region) {
			for left := r.left; left < r.right; left += step {
				bins = append(bins, r.withLandmarksAt(a.names, left, min(left+width, r.right)).with(fmt.Sprint(len(bins)+1)))
			}
			return bins
		})}
	},
	"blocks": func(_ *world, a query) query {
		return query{call("region_blocks", a), a.each([]string{"block"}, func(r region) (pieces []region) {
			blocks := a.blocksOf(r)
			for i, block := range blocks {
				place := map[bool]int{false: i + 1, true: len(blocks) - i}[r.strand == 2]
				pieces = append(pieces, r.withLandmarksAt(a.names, block[0], block[1]).with(fmt.Sprint(place)))
			}
			return pieces
		}).without("blockCount", "blockSizes", "blockStarts")}
	},
	"annotate": drawAnnotate,
	"gene":     drawGeneLocus,
	"liftover": drawLiftover,
}

const withLandmarks = "v:int64 name thickStart:int64 thickEnd:int64 blockCount:int64 blockSizes blockStarts peak:int64"

func clamp(position, size int64) int64 { return min(max(position, 0), size) }

// anySizes returns an argument for the chromosomes' sizes, which may be none, and their size.
func (w *world) anySizes() (string, int64) {
	if w.IntN(2) == 0 {
		return "", array.MaxCoordinate
	}
	return w.sizes.afl, w.sizes.rows[0].right
}

// amounts returns two numbers of bases, or two fractions and the keyword for those.
func (w *world) amounts(signed bool) (first, second any, pct string) {
	sign := func() int64 { return map[bool]int64{true: pick[int64](w, 1, -1), false: 1}[signed] }
	if w.IntN(2) == 0 {
		return sign() * w.bases(), sign() * w.bases(), ""
	}
	fraction := func() float64 { return float64(sign()) * pick(w, 0.25, 0.5, 0.75, 2.5) }
	return fraction(), fraction(), "pct:true"
}

func sidesOf(r region, before, after any) (below, above int64) {
	bases := func(amount any) int64 {
		if fraction, ok := amount.(float64); ok {
			return int64(float32(fraction) * float32(r.right-r.left))
		}
		return amount.(int64)
	}
	if r.strand == 2 {
		return bases(after), bases(before)
	}
	return bases(before), bases(after)
}

// naiveShift slides a region with all that it has, and then cuts it to the chromosome.
func naiveShift(names []string, r region, amount any, size int64) region {
	by, _ := amount.(int64)
	if fraction, ok := amount.(float64); ok {
		by = int64(math.Floor(fraction * float64(r.right-r.left)))
	}
	left, right := clamp(r.left+by, size), clamp(r.right+by, size)
	if r.left < r.right {
		left, right = min(left, size-1), max(right, 1)
	}
	slid := r.withLandmarksAt(names, left-by, right-by).at(left, right)
	for _, name := range []string{"thickStart", "thickEnd"} {
		if end := &slid.attrs[slices.Index(names, name)]; *end != null {
			*end = text(number(*end) + by)
		}
	}
	return slid
}

// moved replaces every region by some with the given ends.
func (a regions) moved(ends func(region) [][2]int64) regions {
	return a.each(nil, func(r region) (all []region) {
		for _, e := range ends(r) {
			all = append(all, r.withLandmarksAt(a.names, e[0], e[1]))
		}
		return all
	})
}

func (a regions) attr(r region, name string) string { return r.attrs[slices.Index(a.names, name)] }

// blocksOf returns the ends of a region's blocks, or of the region if it has no lists.
func (a regions) blocksOf(r region) (blocks [][2]int64) {
	if a.attr(r, "blockSizes") == null {
		return [][2]int64{{r.left, r.right}}
	}
	sizes := strings.Split(a.attr(r, "blockSizes"), ",")
	for i, start := range strings.Split(a.attr(r, "blockStarts"), ",") {
		blocks = append(blocks, [2]int64{r.left + number(start), r.left + number(start) + number(sizes[i])})
	}
	return blocks
}

func (a regions) without(names ...string) regions {
	for _, name := range names {
		c := slices.Index(a.names, name)
		a = regions{slices.Delete(slices.Clone(a.names), c, c+1), slices.Clone(a.rows)}
		for i := range a.rows {
			a.rows[i].attrs = slices.Delete(slices.Clone(a.rows[i].attrs), c, c+1)
		}
	}
	return a
}

func TestShapesAgainstNaive(t *testing.T) { compareShapes(t, *seeds, false) }

func TestShapesInStages(t *testing.T) {
	testdb.RequireStages(t, compareShapes(t, (*seeds+3)/4, true), int64(*seeds*len(shapeOperators)))
}

// compareShapes returns how many stages ran.
func compareShapes(t *testing.T, seeds int, staged bool) (stages int64) {
	for i, name := range slices.Sorted(maps.Keys(shapeOperators)) {
		for seed := range seeds {
			t.Run(fmt.Sprint(name, "/seed=", seed), func(t *testing.T) {
				w := newWorld(t, seed+1000*i, staged)
				if slices.Contains([]string{"annotate", "gene", "liftover"}, name) {
					w.stride = 4 // Their naive forms go base by base.
				}
				rows := w.draw(pick(w, 0, 10, 60, 60, 120, 120))
				for i, r := range rows {
					rows[i] = r.with(drawLandmarks(w.Rand, r)...)
				}
				a := w.storeAs(withLandmarks, rows)
				q := shapeOperators[name](w, a)
				w.check(q)
				if staged {
					stages += w.db.Cluster.Stages.Load()
				} else if seed%4 == 0 {
					w.checkInView(q, a)
				}
			})
		}
	}
	return stages
}

// checkInView has a view follow a query as regions of its operand go and come back.
func (w *world) checkInView(q, operand query) {
	w.t.Helper()
	w.db.Must("create continuous view V as " + q.afl)
	w.expect("scan(V)", q.texts())
	w.db.Must(fmt.Sprintf("store(filter(%[1]s, v > 50), GONE); delete(%[1]s, v > 50)", operand.afl))
	w.expect("scan(V)", w.db.Must(q.afl).Rows)
	w.expect(call("insert", "GONE", operand)+"; scan(V)", q.texts())
}

func TestBinsAreMadeAsTheyAreRead(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2, Memory: 1})
	db.Must("store(" + made(3, "1", "i", "0", "1000000000000", "0") + ", HUGE); store(" + made(3, "1", "i", "0", "2000001", "0") + ", LARGE)")
	for afl, want := range map[string]string{
		"limit(project(region_bins(HUGE, 1), bin), 2)":                          "1 0 0 1 . 0 1\n1 0 1 2 . 0 2",
		"project(locus(region_bins(HUGE, 3, step:2), '2:900000000001'), bin)":   "1 2 899999999998 900000000001 . 0 450000000000\n1 2 900000000000 900000000003 . 0 450000000001",
		"aggregate(apply(region_bins(LARGE, 2), n, right - left), sum(n), chr)": "0 2000001\n1 2000001\n2 2000001",
		"project(region_merge(region_bins(LARGE, 10, step:5)), count)":          "1 0 0 2000001 . 0 400001\n1 1 0 2000001 . 0 400001\n1 2 0 2000001 . 0 400001",
	} {
		if diff := testdb.Diff(db.Must(afl).Rows, fields(want)); diff != "" {
			t.Errorf("%s\n%s", afl, diff)
		}
	}
}

func TestShapesRefuseAndNotice(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2})
	db.Must("store(example(peaks), P); store(example(genes), G); store(example(sizes), S)")
	db.Must("store(apply(S, chain, 1, chr2, 2, left2, 0, right2, 1000, strand2, '+'), C)")
	for afl, want := range map[string]string{
		"region_slop(P, 0.5, 0)":                                       "expected a constant of type int64",
		"region_slop(P, 1e300, 0, pct:true)":                           "before must be a fraction of the length",
		"region_flank(P, 0, -0.5, pct:true)":                           "after must be at least 0",
		"region_slop(P, -60, -60)":                                     "their ends were swapped",
		"region_resize(P, 0)":                                          "the width must be at least 1",
		"region_resize(G, 9, anchor:'summit')":                         "has no summits",
		"region_resize(apply(G, peak, -1), 9, anchor:'summit')":        "resized around their centers",
		"region_move(P, right, left)":                                  "expected left <= right",
		"region_move(P, left, right * 1.5)":                            "Convert it with int64()",
		"region_move(P, left, right + random() % 5)":                   "Compute it with apply first",
		"region_move(P, iif(sid = 1, null, left), right)":              "get a null end",
		"region_bins(S, 10, step:0)":                                   "step must be at least 1",
		"region_bins(region_resize(P, 4611686018427387903), 1)":        "which is the limit",
		"region_blocks(P)":                                             "has no blockSizes and blockStarts",
		"region_blocks(apply(P, blockSizes, '1,2', blockStarts, '0'))": "equally many whole numbers",
		"region_annotate(P, G, promoter:500)":                          "as in promoter:(2000, 200)",
		"region_annotate(P, G, promoter:(-1, 5))":                      "up must be at least 0",
		"region_annotate(P, project(G, name))":                         "has no exons",
		"region_annotate(P, apply(G, feature, 'motif', ID, name))":     "is a gene, a transcript or an exon",
		"locus(P, 'genea', genes:G)":                                   "Did you mean geneA?",
		"locus(P, 'geneA', genes:P)":                                   "no string attribute that names its genes",
		"region_liftover(P, G)":                                        "expected chains",
		"region_liftover(P, C, min_match:95)":                          "at most 1; got 95",
		"region_liftover(P, region_slop(C, -5, 0))":                    "no place of the same length",
		"region_liftover(P, filter(C, false))":                         "With unmapped:true it lists them",
		"region_liftover(apply(P, thickStart, left), C)":               "only with both thickStart and thickEnd",
	} {
		got, err := db.Try(afl)
		if said := testdb.Describe(err) + strings.Join(got.Notices, "\n"); !strings.Contains(said, want) {
			t.Errorf("%s\ngot %s\nwant %s", afl, said, want)
		}
	}
	// A piece of an intron has lost all its blocks, and is not one block.
	if got := db.Must("region_blocks(region_move(apply(filter(G, left = 280), blockCount, 2), 340, 350))").Rows; len(got) > 0 {
		t.Errorf("an intron has the blocks %v", got)
	}
}
