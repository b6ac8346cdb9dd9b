package genomics

import (
	"arrayd/afl/internal/algorithms/correlation"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "correlate(array, attribute [, method:'pearson' or 'spearman'])",
		Help: "Correlates every sample, sid, with every sample, b_sid, over the regions of a result such as region_map's. In any other array " +
			"the first dimension stands for the samples. As in pandas, a pair is compared where both have a finite value, so nulls, NaN and " +
			"missing cells are left out, and n counts the rest. The correlation is null if n is below 2, or if either sample does not vary " +
			"there.",
		Example:  "correlate(build(<v:double>[sid=1:2; j=0:3], j * j - sid * j), v)",
		Keywords: []string{"method"},
		Traits: traits.Traits{
			Purity: traits.Pure, Division: traits.OnServer{}, Samples: traits.First, Partners: traits.First,
			Cost: traits.Cost{Nanos: 20, Cells: pairsOfSamples, Blocking: true},
		},
		Bind: bindCorrelate,
	})
}

func pairsOfSamples(result plan.Shape, operands []traits.Size) float64 {
	samples := min(operands[0].Distinct(result.Columns[0].Name), operands[0].Cells)
	return samples * samples
}

type correlate struct {
	input     plan.Node
	attribute int
	method    correlation.Method
	shape     plan.Shape
}

func bindCorrelate(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(2, 2)
	if err != nil {
		return nil, err
	}
	n, shape := correlate{input: input}, input.Shape()
	if sid := shape.Index("sid"); shape.Rank < 2 || 0 < sid && sid < shape.Rank {
		return nil, c.Errorf(c.Args[0], sqlerr.TypeMismatch, "expected the samples as the first dimension, and at least one more; %s has %v",
			bind.Excerpt(c.Args[0]), shape.Names(plan.Span(0, shape.Rank))).
			WithHint("region_map gives that shape. The aggregate corr correlates two attributes.")
	}
	if n.attribute, err = c.Attribute(shape, c.Args[1]); err != nil {
		return nil, err
	}
	if t := shape.Columns[n.attribute].Type; !t.IsNumeric() {
		return nil, c.Errorf(c.Args[1], sqlerr.TypeMismatch, "expected a number; %s is a %s", c.Args[1], t)
	}
	method, err := choice(c, "method", "pearson", "spearman")
	if method == "spearman" {
		n.method = correlation.Spearman
	}
	samples := shape.Columns[0]
	first := plan.Dimension(samples.Name, samples.Low, samples.High)
	first.Labels, first.Coords, first.Properties = samples.Labels, samples.Coords, samples.Properties
	second := first
	second.Name = partnerPrefix + first.Name
	n.shape = plan.NewShape([]plan.Column{first, second}, []plan.Column{{Name: "correlation", Type: array.Double, Nullable: true}, intColumn("n")}).Unique()
	return n, err
}

func (n correlate) Shape() plan.Shape { return n.shape }

func (n correlate) CanOrder(order exec.Order) bool { return order.IsRowMajor(2) }

func (n correlate) Plan(want plan.Request) *plan.Step {
	shape := n.input.Shape()
	input := plan.Input(n.input, plan.Request{Columns: shape.Set(n.attribute), Order: exec.RowMajor(shape.Rank).Grouped(1)})
	return plan.Over("correlate "+shape.Columns[n.attribute].Name, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		memory := r.Memory.Share()
		defer memory.GiveAll()
		reserve := func(bytes int64, what string) error { return insist(memory, bytes, "correlate", what) }
		matrix, err := correlation.Read(r, in, shape.Rank, n.attribute, n.method, reserve)
		if err != nil {
			return exec.Stream{}, err
		}
		return r.Sort(matrix.Correlations(), exec.RowMajor(2).Grouped(min(want.Order.Whole, 2)))
	})
}
