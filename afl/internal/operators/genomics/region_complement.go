package genomics

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_complement(regions, sizes)",
		Help: "For each sample that has a region, gives the stretches of the chromosomes in sizes that it does not cover, with their length. " +
			"Sizes is a loaded chrom.sizes file.",
		Example: "region_complement(example(peaks), example(sizes))",
		Traits:  withinSamples(10, region.Sid),
		Bind: func(c *bind.Call) (plan.Node, error) {
			a, err := bindFirst(c, 2, 2)
			if err != nil {
				return nil, err
			}
			sizes, err := bindSizes(c, &a, 1)
			return complement{a, sizes}, err
		},
	})
}

type complement struct {
	a     operand
	sizes chromosomeSizes
}

func (n complement) Shape() plan.Shape { return n.a.resultShape([]plan.Column{intColumn("length")}) }

func (n complement) CanOrder(order exec.Order) bool { return isRowMajor(order) }

func (n complement) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Sid {
		return nil, false
	}
	n.a = n.a.where(c)
	return n, true
}

func (n complement) Plan(want plan.Request) *plan.Step {
	return perSample{
		label: "region_complement", a: n.a, reads: n.a.shape().Set(), sortedDims: region.Left + 1,
		ref:        pooling{operand: n.sizes.operand, columns: n.sizes.shape().Set()},
		newVisitor: func(*exec.Run) visitor { return &gapFinder{complement: n} },
		stray:      func(chr int64) error { return n.sizes.errMissing(n.a.chromosomeName(chr)) },
	}.plan(want.Order)
}

// gapFinder is the visitor of a complement.
type gapFinder struct {
	complement
	sid int64
	ref *loaded
	// It is on the chromosome at the given place in ref. The next gap starts at reach, if that is before size.
	place       int
	reach, size int64

	tracks                 trackList
	lefts, rights, lengths []int64
	view                   chunk.Batch
}

func (g *gapFinder) begin(sid int64, ref *loaded, from int) {
	g.sid, g.ref, g.lefts, g.rights = sid, ref, g.lefts[:0], g.rights[:0]
	g.tracks.reset()
	g.enter(from)
}

func (g *gapFinder) enter(place int) {
	g.place, g.reach = place, 0
	if place < len(g.ref.chromosomes) {
		g.size = g.sizes.lengthOf(g.ref, place)
		g.tracks.begin(track{sid: g.sid, chr: g.ref.chromosomes[place]}, len(g.lefts))
	}
}

// moveTo gives the last gap of each chromosome before the one at a place.
func (g *gapFinder) moveTo(place int) {
	for g.place < place {
		if g.reach < g.size {
			g.lefts, g.rights = append(g.lefts, g.reach), append(g.rights, g.size)
		}
		g.enter(g.place + 1)
	}
}

func (g *gapFinder) add(a probes, emit exec.Emit) error {
	for from, to := range runsOf(a.cells, region.Chr) {
		chr := a.cells.Cols[region.Chr].Int(from)
		for g.ref.chromosomes[g.place] < chr {
			g.moveTo(g.place + 1)
		}
		if g.ref.chromosomes[g.place] != chr {
			return g.sizes.errMissing(g.a.chromosomeName(chr))
		}
		g.addRun(a.Lefts[from:to], a.Rights[from:to])
	}
	if len(g.lefts) < longRun {
		return nil
	}
	err := g.flush(emit)
	g.tracks.begin(track{sid: g.sid, chr: g.ref.chromosomes[g.place]}, 0)
	return err
}

// addRun takes regions of the present chromosome. Whether one ends a gap is hard to predict,
// so the gap is always written, and only then counted.
func (g *gapFinder) addRun(lefts, rights []int64) {
	n, reach, furthest := len(g.lefts), g.reach, int64(0)
	starts, ends := slices.Grow(g.lefts, len(lefts))[:n+len(lefts)], slices.Grow(g.rights, len(lefts))[:n+len(lefts)]
	for i, left := range lefts {
		furthest = max(furthest, rights[i])
		if left < rights[i] {
			starts[n], ends[n] = reach, min(left, g.size)
			n += int(min(max(ends[n]-reach, 0), 1))
			reach = max(reach, rights[i])
		}
	}
	g.lefts, g.rights, g.reach = starts[:n], ends[:n], reach
	if furthest > g.size {
		g.sizes.checkWithin(rights, g.size)
	}
}

func (g *gapFinder) end(to int, emit exec.Emit) error {
	g.moveTo(to)
	return g.flush(emit)
}

func (g *gapFinder) flush(emit exec.Emit) error {
	if len(g.lefts) == 0 {
		return nil
	}
	g.lengths = reuse.Resized(g.lengths, len(g.lefts))
	kernel.SubInts(g.lengths, g.rights, g.lefts)
	out := g.tracks.take(g.lefts, g.rights, integers(g.lengths))
	g.lefts, g.rights = g.lefts[:0], g.rights[:0]
	return exec.EmitAll(out, &g.view, emit)
}
