package genomics

import (
	"math"
	"slices"

	"arrayd/afl/internal/algorithms/interval"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

// layout says where the chromosomes of a pile lie. An assembly may have a million scaffolds with a few
// regions each, and an index for each would cost far more than its regions. So a pile lays small
// chromosomes end to end on one line, with a base between them, and has one index of that line.
type layout struct {
	chromosomes []int64
	// Chromosome i has the rows from rows[i] to rows[i+1]-1.
	rows []int
	// Chromosome i starts at origins[i] on the line. The base before origins[i+1] is beyond all its regions.
	// It is nil for a single chromosome, which is its own line.
	origins []int64
}

// layOut returns the layout of some regions in pooledOrder, and the regions as they lie on its line.
func layOut(cells *chunk.Batch, regions interval.Regions) (layout, interval.Regions) {
	l := layout{origins: []int64{1}}
	laid := interval.Regions{Lefts: make([]int64, cells.Len), Rights: make([]int64, cells.Len), Strands: regions.Strands}
	for from, to := range runsOf(cells, region.Chr) {
		origin := l.origins[len(l.chromosomes)]
		end := origin
		for i := from; i < to; i++ {
			laid.Lefts[i], laid.Rights[i] = origin+regions.Lefts[i], origin+regions.Rights[i]
			end = max(end, laid.Rights[i])
		}
		l.chromosomes, l.rows, l.origins = append(l.chromosomes, cells.Cols[region.Chr].Int(from)), append(l.rows, from), append(l.origins, end+2)
	}
	l.rows = append(l.rows, cells.Len)
	return l, laid
}

// placeOf returns how many of the chromosomes are below chr. It is fastest if that is guess, or a little more.
func (l *layout) placeOf(chr int64, guess int) int {
	const near = 8
	if guess == 0 || l.chromosomes[guess-1] < chr {
		for place := guess; place < min(guess+near, len(l.chromosomes)); place++ {
			if l.chromosomes[place] >= chr {
				return place
			}
		}
	}
	place, _ := slices.BinarySearch(l.chromosomes, chr)
	return place
}

// has reports whether a chromosome is at the place that [layout.placeOf] gave for it.
func (l *layout) has(chr int64, place int) bool {
	return place < len(l.chromosomes) && l.chromosomes[place] == chr
}

// placer puts regions on the line of a layout, for one worker.
type placer struct{ lefts, rights, floors, ceilings []int64 }

// place returns some regions as they lie on the line, widened at both ends, and lent until the next call. A region
// is cut where it leaves its own chromosome's stretch, which changes nothing of what it shares with the pile's
// regions. On a chromosome that the pile lacks, it becomes a point between two others.
func (p *placer) place(l *layout, a probes, widening int64) interval.Regions {
	if l.origins == nil && widening == 0 {
		return a.Regions
	}
	p.lefts, p.rights = reuse.Resized(p.lefts, len(a.Lefts)), reuse.Resized(p.rights, len(a.Lefts))
	chrs, place := &a.cells.Cols[region.Chr], 0
	var chr, origin, last int64 = math.MinInt64, 0, array.MaxCoordinate + 1
	for i, left := range a.Lefts {
		if l.origins != nil && chrs.Int(i) != chr {
			chr = chrs.Int(i)
			place = l.placeOf(chr, place)
			origin, last = l.origins[place], -1
			if l.has(chr, place) {
				last = l.origins[place+1] - 1 - origin
			}
		}
		p.lefts[i], p.rights[i] = origin+min(max(left-widening, -1), last), origin+min(a.Rights[i]+widening, last)
	}
	return interval.Regions{Lefts: p.lefts, Rights: p.rights, Strands: a.Strands}
}

// bounds returns the stretch of the line that each region's chromosome has, lent until the next call.
func (p *placer) bounds(l *layout, cells *chunk.Batch) interval.Bounds {
	if l.origins == nil {
		return interval.Bounds{}
	}
	p.floors, p.ceilings = reuse.Resized(p.floors, cells.Len), reuse.Resized(p.ceilings, cells.Len)
	place := 0
	for i := range cells.Len {
		chr := cells.Cols[region.Chr].Int(i)
		place = l.placeOf(chr, place)
		p.floors[i], p.ceilings[i] = l.origins[place], l.origins[place]-1
		if l.has(chr, place) {
			p.ceilings[i] = l.origins[place+1] - 1
		}
	}
	return interval.Bounds{Floors: p.floors, Ceilings: p.ceilings}
}
