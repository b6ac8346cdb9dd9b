package genomics_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// naiveChain says where each base goes that it aligns.
type naiveChain struct {
	chr, newChr int64
	reverse     bool
	places      map[int64]int64
}

func (w *world) drawChains() (all []naiveChain, stored query) {
	var rows []region
	for number := range 2 + w.IntN(10) {
		c := naiveChain{chr: w.Int64N(chromosomes), newChr: w.Int64N(3), reverse: w.IntN(2) == 0, places: map[int64]int64{}}
		direction, strand := map[bool]int64{false: 1, true: -1}[c.reverse], map[bool]string{false: "+", true: "-"}[c.reverse]
		old, next := w.Int64N(60), 300+w.Int64N(5)
		for range 1 + w.IntN(6) {
			left, first := old, next
			for range 1 + w.IntN(20) {
				c.places[old] = next
				old, next = old+1, next+direction
			}
			piece := region{sid: int64(1 + number%2), chr: c.chr, left: left, right: old}
			rows = append(rows, piece.with(fmt.Sprint(number/2), text(c.newChr), text(min(first, next+1)), text(max(first+1, next)), strand))
			old, next = old+w.Int64N(3), next+direction*w.Int64N(3)
		}
		all = append(all, c)
	}
	return all, w.storeAs("chain:int64 chr2:int64 left2:int64 right2:int64 strand2", rows)
}

// lift returns the new places of the bases of some stretches, from left to right.
func (c naiveChain) lift(stretches ...[2]int64) (places []int64) {
	for _, s := range stretches {
		for base := s[0]; base < s[1]; base++ {
			if place, aligns := c.places[base]; aligns {
				places = append(places, place)
			}
		}
	}
	slices.Sort(places)
	return places
}

func (c naiveChain) hasEnds(s [2]int64) bool {
	return len(c.lift([2]int64{s[0], s[0] + 1}, [2]int64{s[1] - 1, s[1]})) == 2
}

// naiveChoice returns the chain that a region takes, or why there is none.
func naiveChoice(a regions, r region, chains []naiveChain, minMatch float64) (naiveChain, string) {
	hasBlocks, bases := a.attr(r, "blockSizes") != null, a.blocksOf(r.at(r.left, max(r.right, r.left+1)))
	var total int64
	for _, s := range bases {
		total += s[1] - s[0]
	}
	aligned := func(c naiveChain) int { return len(c.lift(bases...)) }
	touching := slices.DeleteFunc(slices.Clone(chains), func(c naiveChain) bool { return c.chr != r.chr || aligned(c) == 0 })
	slices.SortFunc(touching, func(c, d naiveChain) int { return aligned(d) - aligned(c) })
	enough := slices.DeleteFunc(slices.Clone(touching), func(c naiveChain) bool { return float64(aligned(c)) < minMatch*float64(total) })
	thick := [2]int64{number(a.attr(r, "thickStart")), number(a.attr(r, "thickEnd"))}
	switch {
	case len(touching) == 0:
		return naiveChain{}, "deleted"
	case len(enough) == 0 && len(touching) > 1 && !hasBlocks:
		return naiveChain{}, "split"
	case len(enough) == 0:
		return naiveChain{}, "partially deleted"
	case len(enough) > 1 && (!hasBlocks || aligned(enough[0]) == aligned(enough[1])):
		return naiveChain{}, "duplicated"
	case hasBlocks && slices.ContainsFunc(bases, func(s [2]int64) bool { return !enough[0].hasEnds(s) }):
		return naiveChain{}, "block end deleted"
	case hasBlocks && thick[0] < thick[1] && !enough[0].hasEnds(thick):
		return naiveChain{}, "thick end deleted"
	}
	return enough[0], ""
}

func (c naiveChain) move(a regions, r region) region {
	blocks := a.blocksOf(r.at(r.left, max(r.right, r.left+1)))
	places := c.lift(blocks...)
	moved := r.at(places[0], places[len(places)-1]+1).with()
	moved.chr = c.newChr
	if c.reverse {
		moved.strand = []int64{0, 2, 1}[r.strand]
		slices.Reverse(blocks)
	}
	if r.left == r.right {
		point := map[bool]int64{false: moved.left, true: moved.right}[c.reverse]
		moved = moved.at(point, point)
	}
	set := func(name, value string) {
		if a.attr(r, name) != null {
			moved.attrs[slices.Index(a.names, name)] = value
		}
	}
	summit, aligns := c.places[r.left+number(a.attr(r, "peak"))]
	set("peak", map[bool]string{true: text(summit - moved.left), false: null}[aligns && moved.left <= summit && summit < moved.right])
	thickStart, thickEnd := moved.left, moved.left
	if thick := c.lift([2]int64{number(a.attr(r, "thickStart")), number(a.attr(r, "thickEnd"))}); len(thick) > 0 {
		thickStart, thickEnd = thick[0], thick[len(thick)-1]+1
	}
	if a.attr(r, "thickEnd") != "0" || r.left == 0 {
		set("thickStart", text(min(max(thickStart, moved.left), moved.right)))
		set("thickEnd", text(min(max(thickEnd, moved.left), moved.right)))
	}
	var sizes, starts []string
	for _, block := range blocks {
		places := c.lift(block)
		sizes, starts = append(sizes, text(places[len(places)-1]+1-places[0])), append(starts, text(places[0]-moved.left))
	}
	set("blockSizes", strings.Join(sizes, ","))
	set("blockStarts", strings.Join(starts, ","))
	return moved
}

func drawLiftover(w *world, a query) query {
	if w.IntN(2) == 0 { // Without blocks other rules hold.
		rows := slices.Clone(a.rows)
		for i, r := range rows {
			rows[i].attrs = slices.Concat(r.attrs[:4], []string{null, null, null}, r.attrs[7:])
		}
		a = w.storeAs(withLandmarks, rows)
	}
	chains, stored := w.drawChains()
	minMatch, option := pick(w, 0.95, 0.95, 0.2, 0.6, 1), ""
	if minMatch != 0.95 {
		option = fmt.Sprint("min_match:", minMatch)
	}
	unmapped := regions{names: append(slices.Clone(a.names), "reason")}
	mapped := a.each(nil, func(r region) []region {
		chain, reason := naiveChoice(a.regions, r, chains, minMatch)
		if reason == "" {
			return []region{chain.move(a.regions, r)}
		}
		unmapped.rows = append(unmapped.rows, r.with(reason))
		return nil
	})
	w.check(query{call("region_liftover", a, stored, option, "unmapped:true"), unmapped})
	return query{call("region_liftover", a, stored, option), mapped}
}

// The chain leads to a chromosome that no region has lain on, and runs along it backwards.
func TestLiftoverThroughALoadedChain(t *testing.T) {
	s := serve(t)
	s.loadText(t, "C --chr-style ucsc", "a.over.chain", "chain 9 1 500 + 100 210 7 1000 - 50 155 4\n40\t10\t5\n60\n\n")
	s.loadText(t, "G", "a.bed", "chr1\t110\t200\tg\t0\t+\t115\t190\t0\t2\t20,40,\t0,50,\n")
	s.loadText(t, "P", "a.narrowPeak", "chr1\t100\t120\tp\t0\t.\t1\t1\t1\t3\nchr1\t130\t160\tq\t0\t.\t1\t1\t1\t-1\n")
	s.expect(t, "region_liftover(G_RD, C_RD)", ends+" strand thickStart thickEnd blockSizes blockStarts", fields("chr7 855 940 - 865 935 40,20, 0,65,"))
	s.expect(t, "region_liftover(P_RD, C_RD)", ends+" strand peak", fields("chr7 930 950 . 16"))
	s.expect(t, "region_liftover(P_RD, C_RD, min_match:0.5)", "name "+ends+" peak", fields("p chr7 930 950 16\nq chr7 895 920 NULL"))
	s.expect(t, "region_liftover(P_RD, C_RD, unmapped:true)", "name reason", [][]string{{"q", "partially deleted"}})
}

func TestLiftoverGivesUCSCsPlaces(t *testing.T) {
	s, sh := serve(t), bedtools{t.TempDir(), realFile(t, ".")}
	s.load(t, "CHAIN", realFile(t, "chains/hg17ToHg18.over.chain.gz"))
	var points strings.Builder
	var mapped, unmapped [][]string
	for i, row := range sh.run(t, `gzip -dc "$REAL"/chains/hg17ToHg18.testpoints.txt.gz`) {
		name := fmt.Sprint("p", i)
		fmt.Fprintf(&points, "%s\t%s\t%d\t%s\n", row[0], row[1], number(row[1])+1, name)
		if row[2] == "-" {
			unmapped = append(unmapped, []string{name, row[0], row[1]})
		} else {
			mapped = append(mapped, []string{name, row[2], row[3], text(number(row[3]) + 1)})
		}
	}
	if len(mapped)+len(unmapped) != 10_000 {
		t.Fatalf("read %d and %d points; want 10000 in all", len(mapped), len(unmapped))
	}
	s.loadText(t, "POINTS", "a.bed", points.String())
	s.expect(t, "region_liftover(POINTS_RD, CHAIN_RD)", "name "+ends, mapped)
	s.expect(t, "region_liftover(POINTS_RD, CHAIN_RD, unmapped:true)", "name chr left", unmapped)
}
