package genomics

import (
	"math"
	"slices"

	"arrayd/afl/internal/algorithms/significance"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

const enrichmentHelp = "Gives those counts as n11, n12, n21 and n22, with odds_ratio, the p of Fisher's exact test, log10_p, " +
	"which stays exact where p is too small for a double, and q, which is p corrected over the samples after Benjamini and Hochberg. " +
	"The test is for enrichment, unless tail is 'less' or 'two'. The query's samples are pooled, and strand is ignored. " +
	"The first and the third operand may be a string or a parameter, with a chromosome, a left and a right on each line. " + rosterHelp

var enrichmentKeywords = []string{"tail", bind.RosterKeyword}

// enrichmentTraits returns the traits of an operator whose node is an [enrichment]. Since q depends on all
// the samples, tasks cannot share them.
func enrichmentTraits(nanos float64) traits.Traits {
	cells := func(result plan.Shape, operands []traits.Size) (samples float64) {
		for _, operand := range operands {
			samples = max(samples, min(operand.Distinct(result.Columns[0].Name), operand.Cells))
		}
		return samples
	}
	return traits.Traits{Purity: traits.Pure, Division: traits.OnServer{}, Cost: traits.Cost{Nanos: nanos, Cells: cells, Blocking: true}, Samples: traits.Second}
}

// enrichment is the node of the operators that test every sample of A against one list of regions.
// They differ only in how they fill a sample's table.
type enrichment struct {
	// background is what the counts are out of: the chromosomes' sizes, or a universe.
	query, a, background operand
	roster               roster
	tail                 significance.Tail
	counting             tableCounting
}

// The places of an enrichment's operands among the inputs of its step.
const (
	queryInput = iota
	samplesInput
	backgroundInput
)

// tableCounting is a way to fill the samples' tables.
type tableCounting interface {
	// plan returns the steps of the query, of A and of the background.
	plan() []*plan.Step
	// count runs those steps, which are the first inputs of the given one, and notes in a ledger what it finds of each sample.
	// It returns the function that makes a table of such an entry.
	count(r *exec.Run, step *plan.Step, ledger *sampleLedger) (func(sampleCounts) significance.Table, error)
}

// bindEnrichment binds all but the way of counting. Background is what messages call the third operand, if it is a text.
func bindEnrichment(c *bind.Call, background string) (n enrichment, err error) {
	if err := c.Arity(3, 3); err != nil {
		return n, err
	}
	if !isRegionText(c.Args[0]) {
		if n.query, err = bindOperand(c, c.Args[0]); err != nil {
			return n, err
		}
	}
	c.Traits.Samples = traits.Operand(len(c.Operands()))
	if n.a, err = bindOperand(c, c.Args[1]); err != nil {
		return n, err
	}
	if !isRegionText(c.Args[2]) {
		if n.background, err = bindOperand(c, c.Args[2]); err != nil {
			return n, err
		}
	}
	texts := regionTexts{call: c, beside: n.a}
	if isRegionText(c.Args[0]) {
		if n.query, err = texts.bind(c.Args[0], "the query"); err != nil {
			return n, err
		}
	}
	if isRegionText(c.Args[2]) {
		if n.background, err = texts.bind(c.Args[2], background); err != nil {
			return n, err
		}
	}
	texts.shareLabels(&n.query, &n.a, &n.background)
	if err := compareChromosomes(c, c.Syntax, &n.a, &n.query, &n.background); err != nil {
		return n, err
	}
	tail, err := choice(c, "tail", significance.TailNames...)
	if err != nil {
		return n, err
	}
	n.tail = significance.Tail(max(slices.Index(significance.TailNames, tail), 0))
	n.roster, err = bindRoster(c, n.a)
	return n, err
}

func (n enrichment) Shape() plan.Shape {
	number := func(name string) plan.Column { return plan.Column{Name: name, Type: array.Double} }
	sid := plan.Dimension("sid", min(1, n.a.column(region.Sid).Low), array.MaxCoordinate)
	return plan.NewShape([]plan.Column{sid}, []plan.Column{
		intColumn("n11"), intColumn("n12"), intColumn("n21"), intColumn("n22"),
		{Name: "odds_ratio", Type: array.Double, Nullable: true}, number("p"), number("log10_p"), number("q"),
	})
}

func (n enrichment) CanOrder(order exec.Order) bool { return order.IsRowMajor(1) }

func (n enrichment) Plan(plan.Request) *plan.Step {
	listing := n.roster.plan()
	step := &plan.Step{Label: n.a.operator, Inputs: append(n.counting.plan(), listing)}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		listed, err := n.roster.sids(r, listing)
		if err != nil {
			return exec.Stream{}, err
		}
		ledger := newSampleLedger(r, n.a)
		if err := ledger.enrol(listed); err != nil {
			return exec.Stream{}, err
		}
		tableOf, err := n.counting.count(r, step, ledger)
		if err != nil {
			return exec.Stream{}, err
		}
		tests, err := n.test(r, ledger.bySid(), tableOf)
		return exec.Of(tests), err
	}
	return step
}

// test returns the result's cells.
func (n enrichment) test(r *exec.Run, samples []sampleCounts, tableOf func(sampleCounts) significance.Table) (*chunk.Batch, error) {
	columns := n.Shape().Columns
	out := &chunk.Batch{Len: len(samples), Cols: make([]chunk.Vector, len(columns))}
	for c, column := range columns {
		out.Cols[c].Reset(column.Type, len(samples))
	}
	wholes, ratios, ps, logarithms, qs := out.Cols[:5], &out.Cols[5], out.Cols[6].Floats, out.Cols[7].Floats, &out.Cols[8]
	const samplesPerTask = 64
	err := r.Parallel((len(samples)+samplesPerTask-1)/samplesPerTask, func() func(int) error {
		return func(task int) error {
			for i := task * samplesPerTask; i < min((task+1)*samplesPerTask, len(samples)); i++ {
				table := tableOf(samples[i])
				for c, value := range [...]int64{samples[i].sid, table.N11, table.N12, table.N21, table.N22} {
					wholes[c].Ints[i] = value
				}
				logP := table.LogP(n.tail)
				// Adding 0 turns the logarithm -0, of a p that rounds to 1, into 0.
				ratios.Floats[i], ps[i], logarithms[i] = table.OddsRatio(), math.Exp(logP), logP/math.Ln10+0
			}
			return nil
		}
	})
	for i, ratio := range ratios.Floats {
		if math.IsNaN(ratio) {
			ratios.SetNull(i, 0)
		}
	}
	qs.Floats = significance.BenjaminiHochberg.Adjust(ps)
	return out, err
}
