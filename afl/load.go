package afl

import (
	"context"
	"errors"
	"io"
	"slices"

	"arrayd/afl/internal/ingest/received"
	"arrayd/afl/internal/ingest/write"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/coords"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// ArrayLoad says how [Engine.LoadArray] stores cells.
type ArrayLoad struct {
	// Mode says what happens if the array exists. LoadCreate fails. LoadAppend inserts the cells, or in a dataframe
	// adds them at the end. LoadReplace makes a version that holds only the new cells. If Schema has other
	// columns or coords, LoadReplace replaces the array with all its versions.
	Mode LoadMode
	// Schema, in AFL, is that of the cells. Without one the array must exist.
	Schema string
	// Renumber moves the cells along the first dimension, so that its lower bound falls just
	// past the last coordinate in use at the commit.
	Renumber bool
	// Positions says that, for dimensions with coords, the cells give positions in place of values. If there is a
	// Schema, its coords say which value each position stands for. Either way a cell goes where the array has
	// its values, and values past the array's last extend the array.
	Positions bool
}

// LoadArray is [Engine.Insert] that can also create or replace the array, in the same commit.
// It calls open once, with the columns that the batches must have.
func (e *Engine) LoadArray(ctx context.Context, name string, load ArrayLoad,
	open func([]Column) (next func() (*chunk.Batch, error), err error),
) (cells int64, err error) {
	schema, columns, err := e.describeLoad(ctx, name, load)
	if err != nil {
		return 0, err
	}
	next, err := open(columns)
	if err != nil {
		return 0, err
	}
	return e.load(ctx, name, load, schema, func(r *exec.Run, values *write.Values) (exec.Stream, error) {
		rank, cells := len(schema.Dims), inserted(columns, next)
		if values != nil {
			return values.Sort(r, cells)
		}
		if schema.Dataframe {
			cells = write.NumberedRows(cells, rank)
		}
		return r.Sort(cells, exec.RowMajor(rank).Grouped(rank))
	})
}

// LoadCells is [Engine.LoadArray] for a stream of cells as arrayd load sends it, which is decoded
// on all cores. It reads nothing from data if the load is refused.
func (e *Engine) LoadCells(ctx context.Context, name string, load ArrayLoad, data io.Reader) (cells int64, err error) {
	schema, columns, err := e.describeLoad(ctx, name, load)
	if err != nil {
		return 0, err
	}
	rank := len(columns) - len(schema.Attrs) // a dataframe's dimensions are not sent
	targets := make([]received.Column, len(columns))
	for c, column := range columns {
		targets[c].Column = pgcopy.Column{Name: column.Name, Type: column.Type, Nullable: column.Nullable, Labels: column.Labels}
		if c >= rank {
			targets[c].Default = schema.Attrs[c-rank].Default
		}
	}
	return e.load(ctx, name, load, schema, func(r *exec.Run, values *write.Values) (exec.Stream, error) {
		if values == nil && !schema.Dataframe {
			return received.Cells(r, data, name, targets, rank)
		}
		rows, err := received.Rows(r, data, name, targets, rank)
		if err != nil {
			return rows, err
		}
		if schema.Dataframe {
			return write.NumberedRows(rows, len(schema.Dims)), nil
		}
		return values.Sort(r, rows)
	})
}

// load stores the cells that receive returns in row-major order. If they have the values of coords, it is given what sorts those.
func (e *Engine) load(ctx context.Context, name string, load ArrayLoad, schema array.Schema,
	receive func(*exec.Run, *write.Values) (exec.Stream, error),
) (cells int64, err error) {
	var values *write.Values
	place := func(target array.Schema) (write.Placing, error) { return write.Place(schema.Dims, target) }
	if plan.ShapeOf(schema).HasCoords() && !load.Positions {
		values = write.NewValues(schema.Dims)
		place = values.Place
	}
	_, err = e.start(ctx, "COPY "+name+" FROM STDIN", func(result *Result) error {
		// All cells arrive before the array is locked, so a slow sender holds up nobody.
		sorted, err := receive(result.run, values)
		if err != nil {
			return err
		}
		return e.data.Update(result.run.Context(), []string{name}, func(txn *store.Txn) error {
			cells, err = load.store(result.run, txn, name, schema, sorted, place)
			return err
		})
	})
	return cells, err
}

func checkLoad(ctx context.Context, target string, mode LoadMode) error {
	if err := mayWrite(ctx); err != nil {
		return err
	}
	if err := bind.CheckTarget(target); err != nil {
		return err
	}
	if mode > LoadUpdate {
		return sqlerr.New(sqlerr.BadArgument, "there is no load mode %d", mode)
	}
	return nil
}

// describeLoad checks that a load is allowed, and returns the schema and columns of the cells that it expects.
func (e *Engine) describeLoad(ctx context.Context, name string, load ArrayLoad) (schema array.Schema, columns []Column, err error) {
	if err := checkLoad(ctx, name, load.Mode); err != nil {
		return schema, nil, err
	}
	if load.Mode == LoadUpdate {
		return schema, nil, sqlerr.New(sqlerr.BadArgument, "the mode 'update' is for datasets").WithHint("'append' overwrites the cells of an array that it gives anew.")
	}
	snapshot := e.data.Snapshot()
	defer snapshot.Release()
	if _, exists := snapshot.Table(name); exists && load.Mode == LoadCreate {
		return schema, nil, sqlerr.New(sqlerr.ArrayExists, "there is already an array %s", name)
	}
	binder := bind.New(e.environment(ctx, snapshot, nil), nil)
	if kind := binder.Derived.Kind(name); kind != "" && load.Schema == "" {
		return schema, nil, sqlerr.New(sqlerr.WrongObjectKind, "%s is a %s, not a stored array", name, kind).WithHint("Append sends rows to a stream.")
	}
	err = exec.Guard(func() error {
		if schema, err = binder.LoadSchema(name, load.Schema); err == nil {
			columns, err = columnsOf(binder, plan.ShapeOf(schema))
		}
		if load.Positions {
			columns = asPositions(columns)
		}
		return err
	})
	if located, ok := errors.AsType[*Error](err); ok {
		located.Position = 0 // the schema's text is not the statement's
	}
	if err == nil && load.Renumber && schema.Dims[0].Coords != nil {
		err = sqlerr.New(sqlerr.BadArgument, "%s has coords, which say where the cells go, so it cannot be renumbered", schema.Dims[0].Name)
	}
	return schema, columns, err
}

// store writes sorted cells of the given schema, with the array locked.
func (load ArrayLoad) store(r *exec.Run, txn *store.Txn, name string, schema array.Schema, cells exec.Stream,
	place func(target array.Schema) (write.Placing, error),
) (int64, error) {
	old, exists := txn.Snapshot().Table(name)
	mode := store.Replace
	var err error
	switch fits := exists && sameColumns(old.Schema, schema); {
	case fits && load.Mode == LoadAppend:
		mode = store.Overwrite
		if load.Renumber || schema.Dataframe {
			cells = write.AfterLast(old, cells)
		}
	case fits && load.Mode == LoadReplace && load.Schema == "":
	case fits && load.Mode == LoadReplace && sameCoords(old.Schema, schema):
		err = txn.Annotate(name, schema)
	case load.Schema == "":
		err = sqlerr.New(sqlerr.NoSuchArray, "%s was removed while its cells arrived", name)
	case exists && load.Mode == LoadAppend:
		err = sqlerr.New(sqlerr.TypeMismatch, "cannot add cells of %.1000s to %s %.1000s", plan.ShapeOf(schema).Outline(), name, plan.ShapeOf(old.Schema).Outline()).
			WithHint("The columns must have the same names, order and types, and the same dimensions must have coords.")
	case exists && load.Mode == LoadReplace:
		if err = txn.Remove(name); err == nil {
			err = txn.Create(name, schema, false)
		}
	default:
		err = txn.Create(name, schema, false)
	}
	if err != nil {
		return 0, err
	}
	table, _ := txn.Table(name)
	placing, err := place(table.Schema)
	if err != nil {
		return 0, err
	}
	written, err := placing.Write(r, txn, name, mode, cells)
	return written.Cells, err
}

// sameColumns reports whether two schemas differ at most in their defaults, their properties, the values of their coords and how they are stored.
func sameColumns(a, b array.Schema) bool {
	return len(a.Dims) == len(b.Dims) && slices.EqualFunc(plan.ShapeOf(a).Columns, plan.ShapeOf(b).Columns, func(a, b plan.Column) bool {
		return a.Name == b.Name && a.Type == b.Type && a.Nullable == b.Nullable && a.Labels == b.Labels &&
			(a.Coords == nil) == (b.Coords == nil) && (a.Coords != nil || a.Low == b.Low && a.High == b.High)
	})
}

func sameCoords(a, b array.Schema) bool {
	return slices.EqualFunc(a.Dims, b.Dims, func(a, b array.Dimension) bool { return a.Low == b.Low && coords.Equal(a.Coords, b.Coords) })
}
