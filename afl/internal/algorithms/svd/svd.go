// Package svd finds the singular value decomposition A = U·Σ·Vᵀ of a matrix in memory.
//
// A left vector and its right vector can change sign together, and LAPACK leaves the sign to chance. Here the
// largest entry of each right vector is positive, so factors that separate queries compute belong together.
package svd

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/lapack"
	lapackgonum "gonum.org/v1/gonum/lapack/gonum"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/internal/sqlerr"
)

// Matrix has its values row by row.
type Matrix struct {
	Rows, Columns int
	Values        []float64
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, columns int) Matrix { return Matrix{rows, columns, make([]float64, rows*columns)} }

// Row returns the values of a row, in the matrix's memory.
func (m Matrix) Row(i int) []float64 { return m.Values[i*m.Columns:][:m.Columns] }

// Factors is a thin decomposition. Left has a vector in each column, Values one row that descends, and Right a vector in each row.
type Factors struct{ Left, Values, Right Matrix }

// Bytes bounds the memory of a decomposition: the matrix, its factors and LAPACK's workspace.
func Bytes(rows, columns int64) int64 {
	const workspaceRows = 128
	short := min(rows, columns)
	return 8 * (2*rows*columns + 2*short*short + workspaceRows*(rows+columns))
}

// Decompose overwrites a, whose values must be finite. Without vectors it finds only the singular values, which is much faster.
// LAPACK cannot be interrupted, so when ctx ends it is left to finish on its own.
func Decompose(ctx context.Context, a Matrix, vectors bool) (Factors, error) {
	var found Factors
	done := make(chan error, 1)
	go func() { done <- exec.Guard(func() error { return found.compute(a, vectors) }) }()
	select {
	case err := <-done:
		return found, err
	case <-ctx.Done():
		return Factors{}, context.Cause(ctx)
	}
}

func (f *Factors) compute(a Matrix, vectors bool) error {
	short, job := min(a.Rows, a.Columns), lapack.SVDNone
	f.Values = NewMatrix(1, short)
	if vectors {
		job, f.Left, f.Right = lapack.SVDStore, NewMatrix(a.Rows, short), NewMatrix(short, a.Columns)
	}
	gesvd := func(work []float64, length int) (converged bool) {
		return lapackgonum.Implementation{}.Dgesvd(job, job, a.Rows, a.Columns, a.Values, a.Columns,
			f.Values.Values, f.Left.Values, short, f.Right.Values, a.Columns, work, length)
	}
	const askForLength = -1
	var length [1]float64
	gesvd(length[:], askForLength)
	if work := make([]float64, int(length[0])); !gesvd(work, len(work)) {
		return sqlerr.New(sqlerr.OutOfRange, "the singular value decomposition does not converge")
	}
	f.chooseSigns()
	return nil
}

func (f *Factors) chooseSigns() {
	var blas gonum.Implementation
	for k := range f.Right.Rows {
		// Entries that are equal but for rounding must not decide the sign, so the first of the largest does.
		const nearly = 1 - 1e-9
		right := f.Right.Row(k)
		largest := math.Abs(right[blas.Idamax(len(right), right, 1)])
		if right[slices.IndexFunc(right, func(v float64) bool { return math.Abs(v) >= nearly*largest })] < 0 {
			blas.Dscal(len(right), -1, right, 1)
			blas.Dscal(f.Left.Rows, -1, f.Left.Values[k:], f.Left.Columns)
		}
	}
}
