package general

import (
	"arrayd/afl/internal/algorithms/correlation"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "covariance(matrix)",
		Help: "The sample covariance of each column of a matrix with each other. As in pandas, two columns are compared in the rows where both have a finite value, " +
			"and n counts those. The covariance is null if n is below 2. A column without cells is left out.",
		Example: "covariance(build(<v:double>[i=0:2; j=0:1], i * (j + 1)))",
		Traits:  traits.Whole,
		Bind:    func(c *bind.Call) (plan.Node, error) { return bindColumnPairs(c, "covariance", correlation.Covariance) },
	})
	bind.Register(bind.Operator{
		Signature: "correlation(matrix)",
		Help:      "As covariance, but gives Pearson's correlation, which is also null if either column does not vary. To compare rows, or by rank, see correlate.",
		Example:   "correlation(build(<v:double>[i=0:2; j=0:1], i * (1 - 2 * j)))",
		Traits:    traits.Whole,
		Bind:      func(c *bind.Call) (plan.Node, error) { return bindColumnPairs(c, "correlation", correlation.Pearson) },
	})
}

// columnPairs compares each column of a matrix with each other.
type columnPairs struct {
	operator string
	// columns is the transposed matrix, since package correlation compares rows.
	columns plan.Node
	method  correlation.Method
	shape   plan.Shape
}

func bindColumnPairs(c *bind.Call, operator string, method correlation.Method) (plan.Node, error) {
	matrix, err := bindNumericMatrix(c, 1, 1)
	if err != nil {
		return nil, err
	}
	first := matrix.Shape().Columns[1]
	second := first
	second.Name, second.Qualifiers, second.Joined = first.Name+"2", nil, nil
	attrs := []plan.Column{{Name: operator, Type: array.Double, Nullable: true}, {Name: "n", Type: array.Int64}}
	return columnPairs{operator, transposed(matrix), method, plan.NewShape([]plan.Column{first, second}, attrs).Unique()}, nil
}

func (n columnPairs) Shape() plan.Shape { return n.shape }

func (n columnPairs) CanOrder(order exec.Order) bool { return order.IsRowMajor(2) }

func (n columnPairs) Plan(want plan.Request) *plan.Step {
	input := plan.Input(n.columns, plan.Request{Columns: n.columns.Shape().All(), Order: exec.RowMajor(2).Grouped(1)})
	return plan.Over(n.operator, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		memory := r.Memory.Share()
		defer memory.GiveAll()
		reserve := func(bytes int64, _ string) error {
			return reserveMatrix(memory, bytes, n.operator, "a few columns")
		}
		matrix, err := correlation.Read(r, in, 2, matrixValue, n.method, reserve)
		if err != nil {
			return exec.Stream{}, err
		}
		return r.Sort(matrix.Correlations(), exec.RowMajor(2).Grouped(min(want.Order.Whole, 2)))
	})
}
