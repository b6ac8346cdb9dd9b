package afl

import (
	"context"
	"errors"
	"io"

	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/write"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
	"arrayd/internal/store"
)

// Insert lays cells over a stored array, as AFL's insert does, and returns their number.
// It calls next until that returns [io.EOF]; any other error stores nothing. Each batch has
// the array's [Engine.Columns]. The cells may come in any order, but no cell twice.
func (e *Engine) Insert(ctx context.Context, name string, next func() (*chunk.Batch, error)) (cells int64, err error) {
	if err := mayWrite(ctx); err != nil {
		return 0, err
	}
	if err := bind.CheckTarget(name); err != nil {
		return 0, err
	}
	columns, err := e.Columns(name)
	if err != nil {
		return 0, err
	}
	rank := countDimensions(columns)
	if rank == 0 {
		return 0, sqlerr.New(sqlerr.WrongObjectKind, "%s is a dataframe, which has no coordinates to insert at", name)
	}
	_, err = e.start(ctx, "COPY "+name+" FROM STDIN", func(result *Result) error {
		// All cells arrive before the array is locked, so a slow sender holds up nobody.
		sorted, err := result.run.Sort(received(columns, next), exec.RowMajor(rank).Grouped(rank))
		if err != nil {
			return err
		}
		return e.db.Update(result.run.Context(), []string{name}, func(txn *store.Txn) error {
			table, ok := txn.Snapshot().Table(name)
			if !ok || !sameColumns(plan.ShapeOf(table.Schema), columns) {
				return sqlerr.New(sqlerr.NoSuchArray, "%s was removed while its cells arrived", name)
			}
			written, err := write.Stream(result.run, txn, name, table.Schema, store.Overwrite, sorted)
			cells = written.Cells
			return err
		})
	})
	return cells, err
}

func countDimensions(columns []Column) (rank int) {
	for rank < len(columns) && columns[rank].Dimension {
		rank++
	}
	return rank
}

func sameColumns(shape plan.Shape, columns []Column) bool {
	if len(shape.Columns) != len(columns) || shape.Rank != countDimensions(columns) {
		return false
	}
	for i, c := range shape.Columns {
		if c.Type != columns[i].Type {
			return false
		}
	}
	return true
}

// received returns the batches that next gives, as a stream that can be read once.
func received(columns []Column, next func() (*chunk.Batch, error)) exec.Stream {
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
		return sqlerr.New(sqlerr.TypeMismatch, "the array has %d columns; got %d", len(columns), len(b.Cols))
	}
	for i, c := range columns {
		v := &b.Cols[i]
		if v.Type != c.Type {
			return sqlerr.New(sqlerr.TypeMismatch, "%s is a %s; got a %s", c.Name, c.Type, v.Type)
		}
		for _, null := range v.Nulls {
			if null != 0 && c.Dimension {
				return sqlerr.New(sqlerr.NullNotAllowed, "the coordinate %s cannot be null", c.Name)
			}
		}
	}
	return nil
}
