// Package svd finds the singular value decomposition A = U·Σ·Vᵀ of a matrix in memory.
//
// LAPACK's driver cannot be interrupted, so its steps are taken here, from LAPACK's own parts and each in short pieces:
//
//  1. Reflections from both sides make a tall A bidiagonal: A = Q·B·Pᵀ. A wide A is transposed first.
//  2. QR iteration decomposes B, which is only as large as A's shorter side.
//  3. The reflections turn B's vectors into A's. Only those that are wanted take part.
//
// A left vector and its right vector can change sign together, and LAPACK leaves the sign to chance. Here the
// largest entry of each right vector is positive, so factors that separate queries compute belong together.
package svd

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	blasgonum "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/lapack"
	lapackgonum "gonum.org/v1/gonum/lapack/gonum"

	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

var (
	blasRoutines   blasgonum.Implementation
	lapackRoutines lapackgonum.Implementation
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

// from returns the values from a cell on, which is how LAPACK takes a part of a matrix.
func (m Matrix) from(row, column int) []float64 {
	return m.Values[min(row*m.Columns+column, len(m.Values)):]
}

// transposed returns the transpose in the given memory, which it grows if it must.
func (m Matrix) transposed(memory []float64) Matrix {
	t := Matrix{m.Columns, m.Rows, reuse.Resized(memory, len(m.Values))}
	for i := range m.Rows {
		blasRoutines.Dcopy(m.Columns, m.Row(i), 1, t.from(0, i), t.Columns)
	}
	return t
}

func identity(n int) Matrix {
	m := NewMatrix(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}

// Factors is a thin decomposition. Left has a vector in each column, Values one row that descends, and Right a vector in each row.
type Factors struct{ Left, Values, Right Matrix }

// Bytes bounds the memory of a decomposition: the matrix, its factors and LAPACK's workspace.
func Bytes(rows, columns int64) int64 {
	const workspaceRows = 16
	short := min(rows, columns)
	return 8 * (2*rows*columns + 3*short*short + workspaceRows*(rows+columns))
}

// Decompose finds all singular values, and the vectors of so many of the largest. It overwrites a, whose values must be finite.
func Decompose(ctx context.Context, a Matrix, vectors int) (f Factors, err error) {
	if len(a.Values) == 0 {
		return f, nil
	}
	tall, spare, isWide := a, []float64(nil), a.Rows < a.Columns
	if isWide {
		tall, spare = a.transposed(nil), a.Values
	}
	scale := normalise(tall)
	b, err := bidiagonalise(ctx, tall)
	if err != nil {
		return f, err
	}
	if f, err = b.decompose(ctx, vectors > 0); err != nil {
		return f, err
	}
	blasRoutines.Dscal(tall.Columns, scale, f.Values.Values, 1)
	if vectors == 0 {
		return f, nil
	}
	if err := b.reflect(ctx, &f, vectors, spare); err != nil {
		return f, err
	}
	if isWide {
		f.Left, f.Right = f.Right.transposed(nil), f.Left.transposed(tall.Values)
	}
	f.chooseSigns()
	return f, nil
}

// normalise divides a matrix by a power of two, which it returns, so that no square of an entry that matters overflows or vanishes.
func normalise(a Matrix) float64 {
	_, exponent := math.Frexp(lapackRoutines.Dlange(lapack.MaxAbs, a.Rows, a.Columns, a.Values, a.Columns, nil))
	scale := math.Ldexp(1, exponent-1)
	for i := range a.Values {
		a.Values[i] /= scale
	}
	return scale
}

// bidiagonal is a tall matrix as Q·B·Pᵀ.
type bidiagonal struct {
	diagonal, superdiagonal []float64
	// reflections has the vectors of Q's reflections from the diagonal downwards, and those of P's to the right of it.
	reflections Matrix
	// qScalars and pScalars have LAPACK's tau for each reflection.
	qScalars, pScalars []float64
	work               []float64
}

func bidiagonalise(ctx context.Context, a Matrix) (*bidiagonal, error) {
	m, n := a.Rows, a.Columns
	b := &bidiagonal{
		diagonal: make([]float64, n), superdiagonal: make([]float64, n-1), reflections: a,
		qScalars: make([]float64, n), pScalars: make([]float64, n-1), work: make([]float64, m+4*n),
	}
	for i := 0; i < n && ctx.Err() == nil; i++ {
		column := a.from(i, i)
		b.diagonal[i], b.qScalars[i] = lapackRoutines.Dlarfg(m-i, column[0], a.from(i+1, i), n)
		column[0] = 1
		if i == n-1 {
			break
		}
		row := a.from(i, i+1)
		lapackRoutines.Dlarf(blas.Left, m-i, n-i-1, column, n, b.qScalars[i], row, n, b.work)
		b.superdiagonal[i], b.pScalars[i] = lapackRoutines.Dlarfg(n-i-1, row[0], row[1:], 1)
		row[0] = 1
		lapackRoutines.Dlarf(blas.Right, m-i-1, n-i-1, row, 1, b.pScalars[i], a.from(i+1, i+1), n, b.work)
	}
	return b, context.Cause(ctx)
}

// decompose returns the factors of B. The iteration's rotations follow from B alone, and mix neither the rows of the left
// factor nor the columns of the right. So it is run again for each strip of those, which is short work and stays in the cache.
func (b *bidiagonal) decompose(ctx context.Context, withVectors bool) (f Factors, err error) {
	const narrowestStrip, workInStrip = 16, 1 << 24
	n := len(b.diagonal)
	f.Values = NewMatrix(1, n)
	iterate := func(strip int, left, right []float64) error {
		copy(f.Values.Values, b.diagonal)
		if !lapackRoutines.Dbdsqr(blas.Upper, n, strip, strip, 0, f.Values.Values, slices.Clone(b.superdiagonal), right, n, left, n, nil, 1, b.work) {
			return sqlerr.New(sqlerr.OutOfRange, "the singular value decomposition does not converge")
		}
		return context.Cause(ctx)
	}
	if !withVectors {
		return f, iterate(0, nil, nil)
	}
	f.Left, f.Right = identity(n), identity(n)
	for first, strip := 0, max(narrowestStrip, workInStrip/(n*n)); first < n && err == nil; first += strip {
		err = iterate(min(strip, n-first), f.Left.from(first, 0), f.Right.from(0, first))
	}
	return f, err
}

// reflect turns so many of B's vectors into those of the whole matrix, and drops the rest. The left ones may take the spare memory.
func (b *bidiagonal) reflect(ctx context.Context, f *Factors, vectors int, spare []float64) error {
	m, n := b.reflections.Rows, b.reflections.Columns
	left, right := Matrix{m, vectors, append(spare[:0], make([]float64, m*vectors)...)}, Matrix{vectors, n, f.Right.Values[:vectors*n]}
	for i := range n {
		copy(left.Row(i), f.Left.Row(i))
	}
	for i := n - 1; i >= 0 && ctx.Err() == nil; i-- {
		lapackRoutines.Dlarf(blas.Left, m-i, vectors, b.reflections.from(i, i), n, b.qScalars[i], left.from(i, 0), vectors, b.work)
		if i < n-1 {
			lapackRoutines.Dlarf(blas.Right, vectors, n-i-1, b.reflections.from(i, i+1), 1, b.pScalars[i], right.from(0, i+1), n, b.work)
		}
	}
	f.Left, f.Right = left, right
	return context.Cause(ctx)
}

func (f *Factors) chooseSigns() {
	for k := range f.Right.Rows {
		// Entries that are equal but for rounding must not decide the sign, so the first of the largest does.
		const nearly = 1 - 1e-9
		right := f.Right.Row(k)
		largest := math.Abs(right[blasRoutines.Idamax(len(right), right, 1)])
		if right[slices.IndexFunc(right, func(v float64) bool { return math.Abs(v) >= nearly*largest })] < 0 {
			blasRoutines.Dscal(len(right), -1, right, 1)
			blasRoutines.Dscal(f.Left.Rows, -1, f.Left.Values[k:], f.Left.Columns)
		}
	}
}
