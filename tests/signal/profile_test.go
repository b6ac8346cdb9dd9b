// Package signal_test checks region_profile and region_raster against naive evaluators that go base by base.
package signal_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

func TestScripts(t *testing.T) {
	testdb.RunScripts(t, false, append(slices.Clone(testdb.Configs), testdb.Config{Threads: 2, BlockCells: 2, TaskCells: 1})...)
}

// region has a value that is null if it is negative.
type region struct{ sid, chr, left, right, strand, value int }

func (r region) place() []int { return []int{r.chr, r.left, r.right, r.strand, r.sid} }

func drawRegions(random *rand.Rand, count, samples int) (regions []region) {
	for range count {
		left, longest := random.IntN(150), []int{3, 20, 200}[random.IntN(3)]
		regions = append(regions, region{1 + random.IntN(samples), 1 + random.IntN(4), left, left + random.IntN(longest), random.IntN(3), random.IntN(9) - 1})
	}
	slices.SortFunc(regions, func(a, b region) int { return slices.Compare(a.place(), b.place()) })
	return regions
}

func store(db *testdb.DB, name, valueType string, regions []region) {
	var cells []string
	for x, r := range regions {
		cell := fmt.Sprintf("(%d,%d,%d,%d,%d,%d,%d)", r.sid, r.chr, r.left, r.right, r.strand, x, r.value)
		cells = append(cells, strings.Replace(cell, "-1", "null", 1))
	}
	db.Must(fmt.Sprintf("create array %[1]s <value:%[2]s>[sid=0:*; chr=0:*; left=0:*; right=0:*; strand=0:2; x=0:*];"+
		"store(redimension(build(<sid:int64, chr:int64, left:int64, right:int64, strand:int64, x:int64, value:%[2]s>[i=0:*], '[%[3]s]', true), %[1]s), %[1]s)",
		name, valueType, strings.Join(cells, ",")))
}

type options struct {
	before, after, bin, body int
	anchor                   string
	depth, zeros             bool
}

func (o options) query() string {
	signal, keyword := "A", "anchor:'"+o.anchor+"'"
	if o.depth {
		signal = "project(apply(A, other, 1), other)"
	}
	if o.body > 0 {
		keyword = fmt.Sprint("body:", o.body)
	}
	if o.zeros {
		keyword += ", missing:'zero'"
	}
	return fmt.Sprintf("region_profile(REF, %s, %d, %d, bin:%d, %s)", signal, o.before, o.after, o.bin, keyword)
}

// bins returns the first base of each bin and the base after its last, from upstream to downstream.
func (o options) bins(r region) (bins [][2]int) {
	const reverse = 2
	below, above, first, last := o.before, o.after, r.left, r.right
	if r.strand == reverse {
		below, above, first, last = above, below, last, first
	}
	from := map[string]int{"start": first, "center": (r.left + r.right) / 2, "end": last}[o.anchor]
	to := from
	if o.body > 0 {
		from, to = r.left, r.right
	}
	for at := from - below; at < from; at += o.bin {
		bins = append(bins, [2]int{at, at + o.bin})
	}
	for i, n := 0, o.body/o.bin; i < n; i++ {
		start, end := from+i*(to-from)/n, from+(i+1)*(to-from)/n
		if start == end && from < to {
			end++
		}
		bins = append(bins, [2]int{start, end})
	}
	for at := to; at < to+above; at += o.bin {
		bins = append(bins, [2]int{at, at + o.bin})
	}
	if r.strand == reverse {
		slices.Reverse(bins)
	}
	return bins
}

func (o options) mean(signal []region, sid, chr int, bin [2]int) string {
	var sum, count int
	for base := max(bin[0], 0); base < bin[1]; base++ {
		if o.depth || o.zeros {
			count++
		}
		for _, s := range signal {
			switch {
			case s.sid != sid || s.chr != chr || base < s.left || base >= s.right:
			case o.depth:
				sum++
			case o.zeros:
				sum += max(s.value, 0)
			case s.value >= 0:
				sum, count = sum+s.value, count+1
			}
		}
	}
	if count == 0 {
		return "NULL"
	}
	return fmt.Sprint(float64(sum) / float64(count))
}

func TestProfilesAgainstNaive(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 17))
		config := testdb.RandomConfig(random)
		if seed%8 == 0 {
			config.TaskCells = 1
		}
		t.Run(fmt.Sprint(seed, ",", config), func(t *testing.T) {
			db := testdb.Open(t, config)
			ref, signal := drawRegions(random, 1+random.IntN(12), 2), drawRegions(random, 1+random.IntN(80), 3)
			store(db, "REF", "int64", ref)
			store(db, "A", []string{"double", "int32"}[random.IntN(2)], signal)
			for range 3 {
				bin := 1 + random.IntN(12)
				o := options{
					before: bin * random.IntN(5), after: bin * (1 + random.IntN(4)), bin: bin, body: bin * max(0, random.IntN(16)-8),
					anchor: []string{"start", "center", "end"}[random.IntN(3)], depth: random.IntN(3) == 0, zeros: random.IntN(3) == 0,
				}
				got := db.Must(o.query()).Only("sid", "region", "bin", "value", "offset", "chr", "left", "value_2")
				if diff := testdb.Diff(got.Rows, o.naive(ref, signal)); diff != "" {
					t.Fatalf("%s\n%s", o.query(), diff)
				}
			}
		})
	}
}

func (o options) naive(ref, signal []region) (rows [][]string) {
	for sid := range 4 {
		if !slices.ContainsFunc(signal, func(s region) bool { return s.sid == sid }) {
			continue
		}
		for number, r := range ref {
			own := cmp.Or(map[int]string{-1: "NULL"}[r.value], fmt.Sprint(r.value))
			for b, bin := range o.bins(r) {
				rows = append(rows, strings.Fields(fmt.Sprintln(sid, number, b, o.mean(signal, sid, r.chr, bin), b*o.bin-o.before, r.chr, r.left, own)))
			}
		}
	}
	return rows
}
