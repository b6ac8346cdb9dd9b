package afl

import (
	"context"
	"errors"
	"io"
	"strings"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// Insert writes cells into a stored array in one commit, as AFL's insert does, and returns their number.
// It calls next until that returns [io.EOF]; any other error stores nothing. Each batch has
// the array's [Engine.Columns]. The cells may come in any order, but no cell twice.
// Insert keeps no reference to a batch, so next may refill the same one.
func (e *Engine) Insert(ctx context.Context, name string, next func() (*chunk.Batch, error)) (cells int64, err error) {
	return e.LoadArray(ctx, name, ArrayLoad{Mode: LoadAppend}, func([]Column) (func() (*chunk.Batch, error), error) { return next, nil })
}

// inserted returns the batches that next gives, as a stream that can be read once.
func inserted(columns []Column, next func() (*chunk.Batch, error)) exec.Stream {
	return exec.Stream{Parts: 1, NewReader: func() exec.Reader {
		return func(_ int, emit exec.Emit) error {
			for {
				b, err := next()
				if errors.Is(err, io.EOF) {
					return nil
				}
				if err == nil && b.Len > 0 {
					if err = checkBatch(b, columns); err == nil {
						err = emit(b)
					}
				}
				if err != nil {
					return err
				}
			}
		}
	}}
}

func checkBatch(b *chunk.Batch, columns []Column) error {
	if len(b.Cols) != len(columns) {
		names := make([]string, len(columns))
		for i, c := range columns {
			names[i] = c.Name
		}
		return sqlerr.New(sqlerr.TypeMismatch, "a batch must have the %d columns %.1000s; got %d", len(columns), strings.Join(names, ", "), len(b.Cols))
	}
	for i, c := range columns {
		v := &b.Cols[i]
		if v.Type != c.Type {
			return sqlerr.New(sqlerr.TypeMismatch, "%s is a %s; got a %s", c.Name, c.Type, v.Type)
		}
		if !hasCells(v, b.Len) {
			return sqlerr.New(sqlerr.BadArgument, "the batch has %d cells, but its vector for %s has too few values or nulls", b.Len, c.Name)
		}
		for _, null := range v.Nulls {
			if null != 0 && c.Dimension {
				return sqlerr.New(sqlerr.NullNotAllowed, "the coordinate %s cannot be null", c.Name)
			}
		}
	}
	return nil
}

// hasCells reports whether a vector is long enough for n cells, in the slice that its type uses.
func hasCells(v *chunk.Vector, n int) bool {
	if v.Const {
		n = 1
	}
	values := [...]int{array.IntKind: len(v.Ints), array.FloatKind: len(v.Floats), array.TextKind: len(v.Texts)}[v.Type.Kind()]
	return values >= n && (len(v.Nulls) == 0 || len(v.Nulls) >= n)
}
