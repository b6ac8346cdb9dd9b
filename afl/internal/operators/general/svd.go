package general

import (
	"math"
	"strings"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/svd"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "svd(matrix, 'left' | 'values' | 'right' [, k:n])",
		Help: "One factor of the thin singular value decomposition, with only the k largest singular values if k is given. " +
			"The left vectors are columns and the right vectors rows, and the largest entry of each right vector is positive. " +
			"The matrix has high bounds and one attribute, and must fit in memory. Empty cells and nulls count as 0.",
		Example:  "svd(build(<v:double>[r=0:1; c=0:1], iif(r = c, 2 + r, 0)), 'values')",
		Keywords: []string{"k"},
		Traits:   traits.Whole,
		Bind:     bindSVD,
	})
	bind.Register(bind.Operator{
		Signature: "gesvd(matrix, 'left' | 'values' | 'right' [, k:n])",
		Help:      "SciDB's name for svd. Both also take SciDB's other names for the factors: 'U', 'S' or 'SIGMA', and 'VT'.",
		Example:   "gesvd(build(<v:double>[r=0:1; c=0:1], iif(r = c, 2 + r, 0)), 'SIGMA', k:1)",
		Keywords:  []string{"k"},
		Traits:    traits.Whole,
		Bind:      bindSVD,
	})
}

// mostSVDWork bounds a matrix's cells times its shorter side. That is a few minutes' work.
const mostSVDWork = 1 << 33

type svdFactor uint8

const (
	leftVectors svdFactor = iota
	singularValues
	rightVectors
)

var svdFactors = map[string]svdFactor{
	"left": leftVectors, "u": leftVectors, "values": singularValues, "s": singularValues, "sigma": singularValues, "right": rightVectors, "vt": rightVectors,
}

type decomposition struct {
	operator string
	matrix   plan.Node
	factor   svdFactor
	shape    plan.Shape
}

func bindSVD(c *bind.Call) (plan.Node, error) {
	matrix, err := bindNumericMatrix(c, 2, 2)
	if err != nil {
		return nil, err
	}
	word, err := c.Word(c.Args[1])
	if err != nil {
		return nil, err
	}
	factor, isKnown := svdFactors[strings.ToLower(word)]
	rows, columns := matrix.Shape().Columns[0], matrix.Shape().Columns[1]
	kept := min(rows.Length(), columns.Length())
	switch {
	case !isKnown:
		return nil, c.Errorf(c.Args[1], sqlerr.BadArgument, "the factor must be 'left', 'values' or 'right'; got %q", word)
	case !rows.Bounded() || !columns.Bounded():
		return nil, c.Errorf(c.Args[0], sqlerr.TypeMismatch, "both dimensions need high bounds; got %s", matrix.Shape().Outline()).WithHint("subarray gives them some.")
	case float64(rows.Length())*float64(columns.Length())*float64(kept) > mostSVDWork:
		return nil, c.Errorf(c.Args[0], sqlerr.OverLimit, "a %d×%d matrix is too large: its cells times its shorter side may be 2^33", rows.Length(), columns.Length())
	}
	if k := c.Keyword("k"); k != nil {
		wanted, err := c.AtLeast(k, 1, "k")
		if err != nil {
			return nil, err
		}
		kept = min(kept, wanted)
	}
	component := plan.Dimension("i", 0, kept-1)
	if factor == leftVectors && rows.Name == "i" || factor == rightVectors && columns.Name == "i" {
		component.Name = "i2"
	}
	dims := [][]plan.Column{leftVectors: {rows, component}, singularValues: {component}, rightVectors: {component, columns}}[factor]
	name := []string{leftVectors: "u", singularValues: "sigma", rightVectors: "v"}[factor]
	return decomposition{c.Syntax.Name, matrix, factor, plan.NewShape(dims, []plan.Column{{Name: name, Type: array.Double}}).Unique()}, nil
}

func (n decomposition) Shape() plan.Shape { return n.shape }

func (n decomposition) CanOrder(order exec.Order) bool { return order.IsRowMajor(n.shape.Rank) }

func (n decomposition) Plan(plan.Request) *plan.Step {
	input := plan.Input(n.matrix, plan.Request{Columns: n.matrix.Shape().All()})
	return plan.Over(n.operator, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		matrix, err := n.read(r, in)
		if err != nil {
			return exec.Stream{}, err
		}
		factors, err := svd.Decompose(r.Context(), matrix, n.vectors())
		return n.cellsOf([]svd.Matrix{leftVectors: factors.Left, singularValues: factors.Values, rightVectors: factors.Right}[n.factor]), err
	})
}

// vectors returns how many singular vectors the result has.
func (n decomposition) vectors() int {
	switch n.factor {
	case leftVectors:
		return int(n.shape.Columns[1].Length())
	case rightVectors:
		return int(n.shape.Columns[0].Length())
	default:
		return 0
	}
}

// read lays the cells out in memory. No two workers have the same cell, so they need no lock.
func (n decomposition) read(r *exec.Run, in exec.Stream) (svd.Matrix, error) {
	rows, columns := n.matrix.Shape().Columns[0], n.matrix.Shape().Columns[1]
	if err := reserveMatrix(r.Memory.Share(), svd.Bytes(rows.Length(), columns.Length()), n.operator, "the matrix and its factors"); err != nil {
		return svd.Matrix{}, err
	}
	matrix := svd.NewMatrix(int(rows.Length()), int(columns.Length()))
	place := func(b *chunk.Batch, values *chunk.Vector) error {
		for i := range b.Len {
			row, column, value := b.Cols[0].Int(i), b.Cols[1].Int(i), values.Float(i)
			if math.IsNaN(value) || math.IsInf(value, 0) {
				return sqlerr.New(sqlerr.OutOfRange, "%s: the matrix has %v at {%d,%d}, and must be finite", n.operator, value, row, column).
					WithHint("A cell that filter removes counts as 0.")
			}
			matrix.Row(int(row - rows.Low))[column-columns.Low] = value
		}
		return nil
	}
	return matrix, r.Drain(in, func(read exec.Reader) func(int) error {
		var doubles agg.Converter
		return func(part int) error {
			return read(part, func(b *chunk.Batch) error { return place(b, doubles.Convert(&b.Cols[matrixValue], b.Len)) })
		}
	})
}

// cellsOf returns as much of a factor as the result's dimensions cover.
func (n decomposition) cellsOf(factor svd.Matrix) exec.Stream {
	rank := n.shape.Rank
	across, rows := n.shape.Columns[rank-1], int64(1)
	if rank == 2 {
		rows = n.shape.Columns[0].Length()
	}
	return exec.Stream{Parts: 1, NewReader: func() exec.Reader {
		out, view := chunk.Batch{Len: int(across.Length()), Cols: make([]chunk.Vector, rank+1)}, new(chunk.Batch)
		out.Cols[rank-1].Reset(array.Int64, out.Len)
		kernel.Iota(out.Cols[rank-1].Ints, across.Low)
		return func(_ int, emit exec.Emit) error {
			for row := range rows {
				if rank == 2 {
					out.Cols[0].SetConst(array.Value{Type: array.Int64, Int: n.shape.Columns[0].Low + row})
				}
				out.Cols[rank] = chunk.Vector{Type: array.Double, Floats: factor.Row(int(row))[:out.Len]}
				if err := exec.EmitAll(&out, view, emit); err != nil {
					return err
				}
			}
			return nil
		}
	}}
}
