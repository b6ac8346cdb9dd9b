// Package write stores the cells of a query as a new version of an array.
package write

import (
	"fmt"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Written is a version that a transaction will commit.
type Written struct {
	Name           string
	Version, Cells int64
}

// Outcome returns the outcome of a statement that wrote these versions. Its tag counts the
// cells of the first.
func Outcome(versions ...Written) bind.Outcome {
	outcome := bind.Outcome{Tag: fmt.Sprint("INSERT 0 ", versions[0].Cells)}
	for _, w := range versions {
		outcome.Written = append(outcome.Written, fmt.Sprintf("%s@%d", w.Name, w.Version))
	}
	return outcome
}

// Remote is a source whose cells are best written by the machines that compute them.
type Remote interface {
	WriteTo(r *exec.Run, writer *store.Writer, schema array.Schema) error
}

// Node runs source and writes its cells to the named array, which is created with the
// source's shape if it does not exist. Otherwise the caller has checked that they fit.
func Node(r *exec.Run, txn *store.Txn, name string, mode store.Mode, source plan.Node) (Written, error) {
	shape := source.Shape()
	schema := shape.Unique().Schema()
	target := schema
	if table, ok := txn.Snapshot().Table(name); ok {
		target = table.Schema
	} else if err := txn.Create(name, schema, false); err != nil {
		return Written{}, err
	}
	placing, err := Place(schema.Dims, target)
	if err != nil {
		return Written{}, err
	}
	if remote, ok := source.(Remote); ok && !placing.Moves() {
		if err := txn.Annotate(name, placing.Schema); err != nil {
			return Written{}, err
		}
		return version(txn, name, mode, func(writer *store.Writer) error { return remote.WriteTo(r, writer, placing.Schema) })
	}
	cells, err := plan.Input(source, plan.Request{Columns: shape.All(), Order: exec.RowMajor(shape.Rank)}).Open(r)
	if err != nil {
		return Written{}, err
	}
	return placing.Write(r, txn, name, mode, cells)
}

// writeStream writes cells, which are in row-major order, to an array with the given schema.
func writeStream(r *exec.Run, txn *store.Txn, name string, schema array.Schema, mode store.Mode, cells exec.Stream) (Written, error) {
	return version(txn, name, mode, func(writer *store.Writer) error { return Append(r, writer, schema, cells) })
}

func version(txn *store.Txn, name string, mode store.Mode, fill func(*store.Writer) error) (Written, error) {
	writer, err := txn.Write(name, mode)
	if err != nil {
		return Written{}, err
	}
	err = fill(writer)
	return Written{Name: name, Version: writer.Version(), Cells: writer.Cells()}, err
}

// Append writes cells, which are in row-major order, to a version that has been started.
func Append(r *exec.Run, writer *store.Writer, schema array.Schema, cells exec.Stream) error {
	// Each part ends its blocks, so a part should be long.
	const partsPerThread = 6
	if region.IsMetadata(schema) {
		cells = cells.Through(func() exec.Stage { return checkHashes })
	}
	return r.Drain(cells.Coarsen(r.Threads*partsPerThread), func(read exec.Reader) func(int) error {
		appender := writer.NewAppender()
		return func(part int) error {
			if err := read(part, appender.Append); err != nil {
				return err
			}
			return appender.Flush()
		}
	})
}

// checkHashes refuses metadata that a lookup would not find.
func checkHashes(b *chunk.Batch, emit exec.Emit) error {
	for column := region.Name; column <= region.Value; column++ {
		texts, hash := &b.Cols[column], region.HashOf(column)
		for i := range b.Len {
			if first, second := array.Hash(texts.Text(i)); !texts.IsNull(i) && (first != b.Cols[hash].Int(i) || second != b.Cols[hash+1].Int(i)) {
				return sqlerr.New(sqlerr.OutOfBounds, "the metadata %s is not at its hashes", texts.Value(i)).
					WithHint("nid_1 and nid_2 must be hash_1(name) and hash_2(name), and vid_1 and vid_2 those of the value.")
			}
		}
	}
	return emit(b)
}

// CheckFit says why cells of the source's shape cannot go into the target, or returns nil.
// Columns match by position.
func CheckFit(source plan.Shape, table *store.Table) error {
	target := plan.ShapeOf(table.Schema)
	misfit := func(format string, args ...any) error {
		return sqlerr.New(sqlerr.TypeMismatch, "the cells do not fit %s: %s", table.Name, fmt.Sprintf(format, args...)).
			WithHint("Columns match by position; redimension matches them by name.")
	}
	otherBounds := func(format string, args ...any) error {
		return sqlerr.New(sqlerr.TypeMismatch, "the cells do not fit %s: %s", table.Name, fmt.Sprintf(format, args...)).
			WithHint("redimension(..., " + table.Name + ") gives the cells the bounds of " + table.Name + ", and keeps their coordinates.")
	}
	if source.Rank != target.Rank || len(source.Columns) != len(target.Columns) {
		return misfit("it has %d dimensions and %d attributes; got %d and %d", target.Rank, len(target.Attrs()), source.Rank, len(source.Attrs()))
	}
	for i, to := range target.Columns {
		switch from := source.Columns[i]; {
		case from.Type != to.Type:
			return misfit("its %s is a %s; got %s, a %s", to.Name, to.Type, from.Name, from.Type)
		case from.Nullable && !to.Nullable:
			return misfit("its %s is not null, but the new cells' %s is nullable", to.Name, from.Name)
		case from.Coords != nil && to.Coords != nil: // the cells go by their values
		case from.Low != to.Low:
			return otherBounds("its dimension %s starts at %d, but the new cells' %s starts at %d", to.Name, to.Low, from.Name, from.Low)
		case from.Bounded() && from.High > to.High:
			return otherBounds("its dimension %s ends at %d, but the new cells' %s ends at %d", to.Name, to.High, from.Name, from.High)
		}
	}
	return nil
}
