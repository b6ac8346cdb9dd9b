package general

import (
	"cmp"
	"fmt"
	"math"

	"arrayd/afl/internal/algorithms/tiled"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "gemm(a, b [, c] [, transa:true] [, transb:true] [, alpha:x] [, beta:y])",
		Help: "The dense matrix alpha·a·b + beta·c, on c's dimensions or, without c, on a's rows and b's columns. " +
			"Each input starts at 0 and has one double attribute. Empty cells and nulls count as 0.",
		Example:  "gemm(build(<a:double>[i=0:1; k=0:1], i + k), build(<b:double>[k=0:1; j=0:0], 2), build(<c:double>[i=0:1; j=0:0], 100))",
		Keywords: []string{"transa", "transb", "alpha", "beta"},
		Traits:   traits.Whole,
		Bind:     bindGemm,
	})
}

type gemm struct {
	// matrices are a, b and c, already transposed.
	matrices    [3]plan.Node
	alpha, beta float64
	shape       plan.Shape
}

func bindGemm(c *bind.Call) (_ plan.Node, err error) {
	if err := c.Arity(2, 3); err != nil {
		return nil, err
	}
	var n gemm
	for i, keyword := range []string{"transa", "transb", ""}[:len(c.Args)] {
		if n.matrices[i], err = bindDenseMatrix(c, c.Args[i], c.Keyword(keyword)); err != nil {
			return nil, err
		}
	}
	a, b := n.matrices[0].Shape().Columns, n.matrices[1].Shape().Columns
	if n.matrices[2] == nil {
		if beta := c.Keyword("beta"); beta != nil {
			return nil, c.Misuse(beta, "beta multiplies a third matrix, and there is none")
		}
		n.matrices[2] = plan.Held(plan.NewShape([]plan.Column{a[0], b[1]}, a[2:]), nil)
	}
	sum := n.matrices[2].Shape().Columns
	if err := checkProductFits(c, a, b, sum); err != nil {
		return nil, err
	}
	n.shape = productShape(sum[0], sum[1], plan.Column{Name: "gemm", Type: array.Double})
	if n.alpha, err = bindFactor(c, "alpha"); err != nil {
		return nil, err
	}
	n.beta, err = bindFactor(c, "beta")
	return n, err
}

// checkProductFits checks that a can be multiplied by b and added to sum, given the columns of each.
func checkProductFits(c *bind.Call, a, b, sum []plan.Column) error {
	if a[1].High != b[0].High || sum[0].High != a[0].High || sum[1].High != b[1].High {
		sizes := fmt.Sprintf("%d×%d times %d×%d", a[0].Length(), a[1].Length(), b[0].Length(), b[1].Length())
		if len(c.Args) == 3 {
			sizes += fmt.Sprintf(" plus %d×%d", sum[0].Length(), sum[1].Length())
		}
		return c.Errorf(c.Syntax, sqlerr.TypeMismatch, "the sizes do not fit: %s", sizes)
	}
	if max(a[0].High, a[1].High, b[1].High) >= math.MaxInt32 {
		return c.Errorf(c.Syntax, sqlerr.OverLimit, "a dense matrix has fewer than 2^31 rows and columns").WithHint("spgemm multiplies sparse ones.")
	}
	return cmp.Or(checkAligned(c, c.Syntax, a[1], b[0]), checkAligned(c, c.Syntax, a[0], sum[0]), checkAligned(c, c.Syntax, b[1], sum[1]))
}

func bindDenseMatrix(c *bind.Call, n, transpose syntax.Node) (plan.Node, error) {
	matrix, err := bindMatrix(c, n)
	if err != nil {
		return nil, err
	}
	if columns := matrix.Shape().Columns; columns[0].Low != 0 || columns[1].Low != 0 || columns[2].Type != array.Double {
		return nil, c.Errorf(n, sqlerr.TypeMismatch, "a matrix must start at 0 and hold doubles; got %s", matrix.Shape().Schema())
	}
	if flip, err := c.Flag(transpose); !flip {
		return matrix, err
	}
	return transposed(matrix), nil
}

func bindFactor(c *bind.Call, keyword string) (float64, error) {
	if c.Keyword(keyword) == nil {
		return 1, nil
	}
	factor, err := c.Required(c.Keyword(keyword), array.Double)
	return factor.Float, err
}

func (n gemm) Shape() plan.Shape { return n.shape }

func (n gemm) Plan(plan.Request) *plan.Step {
	var inputs []*plan.Step
	for _, matrix := range n.matrices {
		inputs = append(inputs, plan.Input(matrix, plan.Request{Columns: matrix.Shape().All()}))
	}
	return plan.OverAll("gemm", inputs, func(r *exec.Run, in []exec.Stream) (_ exec.Stream, err error) {
		var matrices [3]*tiled.Matrix
		for i := range matrices {
			dims := n.matrices[i].Shape().Dims()
			if matrices[i], err = tiled.Read(r, in[i], dims[0].Length(), dims[1].Length()); err != nil {
				return exec.Stream{}, err
			}
		}
		return tiled.MultiplyAdd(r, n.alpha, matrices[0], matrices[1], n.beta, matrices[2]), nil
	})
}
