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
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_coverage(reference, regions [, strand:rule] [, count:name])",
		Help: "As region_map, and after the count gives the bases of the reference region that the sample has covered, " +
			"its length, and the fraction covered, which is null for a length of 0. " + countHelp + " " + strandHelp,
		Example:  "region_coverage(example(genes), example(peaks))",
		Keywords: []string{"strand", "count"},
		Traits:   mappingTraits(traits.None),
		Bind:     bindCoverage,
	})
}

func bindCoverage(c *bind.Call) (plan.Node, error) {
	ref, a, err := bindTwo(c, 2)
	if err != nil {
		return nil, err
	}
	return bindMapping(c, ref, a, coverage{})
}

type coverage struct{}

func (coverage) columns() []plan.Column {
	return []plan.Column{intColumn("covered"), intColumn("length"), {Name: "fraction", Type: array.Double, Nullable: true}}
}

func (coverage) plan(plan.ColumnSet, string) measuring {
	const gaugeBytes = interval.CoverageBytes + 2*8 + 1
	return measuring{scratch: gaugeBytes, newGauge: func(*exec.Run) gauge { return new(coverageGauge) }}
}

type coverageGauge struct {
	ref       *loaded
	coverage  interval.Coverage
	lengths   []int64
	fractions chunk.Vector
}

func (g *coverageGauge) begin(ref *loaded) {
	g.ref = ref
	g.coverage.Start(ref.Set)
}

func (g *coverageGauge) add(a probes) error {
	g.coverage.Add(a.onLine)
	return nil
}

func (g *coverageGauge) end(_ []int64, dst []chunk.Vector) {
	covered := g.coverage.Finish()
	g.lengths = resized(g.lengths, len(covered))
	kernel.SubInts(g.lengths, g.ref.Rights, g.ref.Lefts)
	g.fractions.Reset(array.Double, len(g.lengths))
	for i, length := range g.lengths {
		g.fractions.Floats[i] = float64(covered[i]) / float64(length)
		if length == 0 {
			g.fractions.SetNull(i, 0)
		}
	}
	dst[0], dst[1], dst[2] = integers(covered), integers(g.lengths), g.fractions
}
