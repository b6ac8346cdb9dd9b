package genomics

import (
	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_coverage(reference, regions [, per:'depth' or 'base'] " + emptySyntax + " " + overlapSyntax + " [, strand:rule] [, count:name])",
		Help: "Like region_map, but after the count it also gives the bases of the reference region that the sample covers, the region's " +
			"length, and the fraction covered, which is null for a length of 0. per:'depth' gives instead each reference region once for each " +
			"depth in it, with that depth, its bases, the length and their fraction. per:'base' gives it once for each base, with its " +
			"position from 1 at the left, and its depth. empty:true gives the samples that have no region too. " + rosterHelp + " " +
			overlapHelp + " With split it counts the stretches that blocks share, and the length is still the whole span. " + countHelp + " " + strandHelp,
		Example:  "region_coverage(example(genes), example(peaks))",
		Keywords: withOverlapKeywords("per", "empty", bind.RosterKeyword, "strand", "count"),
		Traits:   mappingTraits(traits.None),
		Bind:     bindCoverage,
	})
}

func bindCoverage(c *bind.Call) (plan.Node, error) {
	ref, a, err := bindTwo(c, 2)
	if err != nil {
		return nil, err
	}
	per, err := choice(c, "per", "depth", "base")
	if err != nil {
		return nil, err
	}
	n, err := bindMapping(c, ref, a, coverage{})
	switch {
	case err != nil:
		return nil, err
	case per == "":
		n.measure, n.countsPieces = coverage{byPairs: n.rule.judges()}, n.rule.split
		return n, nil
	case c.Keyword("count") != nil:
		return nil, c.Errorf(c.Keyword("count"), sqlerr.BadArgument, "with per:'%s' there is no count to name", per)
	}
	return newDepthProfile(n, per == "base"), nil
}

// coverage is the measure of region_coverage. It must go by pairs if not all overlaps count.
type coverage struct{ byPairs bool }

func (coverage) columns() []plan.Column {
	return []plan.Column{intColumn("covered"), intColumn("length"), {Name: "fraction", Type: array.Double, Nullable: true}}
}

func (m coverage) plan(_ plan.ColumnSet, operator string) measuring {
	const gaugeBytes = interval.CoverageBytes + 2*8 + 1
	if !m.byPairs {
		return measuring{scratch: gaugeBytes, newGauge: func(*exec.Run) gauge { return new(coverageGauge) }}
	}
	return measuring{scratch: gaugeBytes + interval.DepthsRowBytes, newGauge: func(r *exec.Run) gauge {
		g := &pairCoverageGauge{sweep: depthSweep{operator: operator, memory: r.Memory.Share()}}
		g.sweep.Give = func(row int32, left, right, depth int64) { g.covered[row] += (right - left) * min(depth, 1) }
		return g
	}}
}

var (
	_ regionGauge = (*coverageGauge)(nil)
	_ pairGauge   = (*pairCoverageGauge)(nil)
)

// coverageGauge is the [regionGauge] of a coverage.
type coverageGauge struct {
	ref      *loaded
	coverage interval.Coverage
	columns  coverageColumns
}

func (g *coverageGauge) begin(ref *loaded, _ *rowGroups) {
	g.ref = ref
	g.coverage.Start(ref.Set)
}

func (g *coverageGauge) beginRegions() bool { return true }

func (g *coverageGauge) addRegions(a probes, from int) error {
	g.coverage.Add(a.onLine.Slice(from, len(a.Lefts)))
	return nil
}

func (g *coverageGauge) end(_ []int64, dst []chunk.Vector) error {
	g.columns.fill(dst, g.ref, g.coverage.Finish())
	return nil
}

// pairCoverageGauge is the [pairGauge] of a coverage.
type pairCoverageGauge struct {
	sweep   depthSweep
	covered []int64
	columns coverageColumns
}

func (g *pairCoverageGauge) begin(ref *loaded, _ *rowGroups) {
	g.sweep.start(ref)
	g.covered = reuse.Resized(g.covered, ref.cells.Len)
	clear(g.covered)
}

func (g *pairCoverageGauge) addPairs(a probes, h *hits) error { return g.sweep.add(a, h) }

func (g *pairCoverageGauge) end(_ []int64, dst []chunk.Vector) error {
	g.sweep.Finish(0, len(g.covered))
	g.columns.fill(dst, g.sweep.ref, g.covered)
	return nil
}

// coverageColumns is the memory of a coverage's lengths and fractions.
type coverageColumns struct {
	lengths   []int64
	fractions chunk.Vector
}

// fill sets the columns of the measure from each row's covered bases.
func (c *coverageColumns) fill(dst []chunk.Vector, ref *loaded, covered []int64) {
	c.lengths = reuse.Resized(c.lengths, len(covered))
	kernel.SubInts(c.lengths, ref.Rights, ref.Lefts)
	c.fractions.Reset(array.Double, len(c.lengths))
	for i, length := range c.lengths {
		c.fractions.Floats[i] = float64(covered[i]) / float64(length)
		if length == 0 {
			c.fractions.SetNull(i, 0)
		}
	}
	dst[0], dst[1], dst[2] = integers(covered), integers(c.lengths), c.fractions
}
