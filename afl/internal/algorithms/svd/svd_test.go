package svd

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func randomMatrix(random *rand.Rand, rows, columns, rank int, scale float64) Matrix {
	a := NewMatrix(rows, columns)
	for range rank {
		row := make([]float64, columns)
		for j := range row {
			row[j] = scale * random.NormFloat64()
		}
		for i := range rows {
			floats.AddScaled(a.Row(i), random.NormFloat64(), row)
		}
	}
	return a
}

func (m Matrix) dense() *mat.Dense { return mat.NewDense(m.Rows, m.Columns, slices.Clone(m.Values)) }

func TestFactorsAgreeWithGonumsDriver(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		rows, columns, rank int
		scale               float64
	}{{1, 1, 1, 1}, {1, 6, 1, 1}, {6, 1, 1, 1}, {5, 5, 0, 1}, {9, 4, 2, 1e200}, {4, 9, 4, 1e-200}, {30, 31, 30, 1}, {270, 260, 255, 1}} {
		a, short := randomMatrix(random, c.rows, c.columns, c.rank, c.scale), min(c.rows, c.columns)
		original, tolerance := a.dense(), 1e-9*c.scale
		var want mat.SVD
		want.Factorize(original, mat.SVDNone)
		f, err := Decompose(t.Context(), a, short)
		if err != nil {
			t.Fatal(err)
		}
		var product, leftSquare, rightSquare mat.Dense
		product.Product(f.Left.dense(), mat.NewDiagDense(short, f.Values.Values), f.Right.dense())
		product.Sub(&product, original)
		leftSquare.Mul(f.Left.dense().T(), f.Left.dense())
		rightSquare.Mul(f.Right.dense(), f.Right.dense().T())
		switch unit := identity(short).dense(); {
		case floats.Distance(f.Values.Values, want.Values(nil), math.Inf(1)) > tolerance:
			t.Errorf("%v: the values are %v, want %v", c, f.Values.Values, want.Values(nil))
		case product.Norm(1) > tolerance:
			t.Errorf("%v: the factors' product is off by %g", c, product.Norm(1))
		case !mat.EqualApprox(&leftSquare, unit, 1e-9) || !mat.EqualApprox(&rightSquare, unit, 1e-9):
			t.Errorf("%v: the vectors are not orthonormal", c)
		}
	}
}

// expiring is a context that is cancelled once it has been asked so many times.
type expiring struct {
	context.Context
	left *int
}

func (c expiring) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestEveryStepStopsWhenCancelled(t *testing.T) {
	const n, askedAfterCancel = 12, 2
	for patience := 0; ; patience++ {
		left := patience
		_, err := Decompose(expiring{context.Background(), &left}, randomMatrix(rand.New(rand.NewPCG(1, 1)), 2*n, n, n, 1), n)
		if left >= 0 {
			if err != nil || patience < 2*n {
				t.Errorf("it asked %d times whether to stop, and gave the error %v", patience, err)
			}
			return
		}
		if !errors.Is(err, context.Canceled) || left < -askedAfterCancel {
			t.Fatalf("cancelled after %d steps, it took %d more and gave the error %v", patience, -left, err)
		}
	}
}
