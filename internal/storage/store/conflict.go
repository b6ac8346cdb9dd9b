package store

import (
	"bytes"
	"context"
	"hash/maphash"
	"math"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

// dependency is what a branch needs other commits to have left alone in one array. The least that it needs
// is that the name still stands for the same array with the same schema, or still for none.
//
// Cells are compared by value. Every version is still there, or at least the base's is pinned, so the database
// keeps no record of who wrote what, and a statement outside a branch pays nothing.
type dependency struct {
	// wroteAll is set by any write but an overlay.
	wroteAll bool
	overlays []*Cells

	readAll bool
	read    [][]*where.Condition
}

func (d *dependency) addWrite(w *branchWrite) {
	if w.overlay == nil {
		d.wroteAll = true
	} else {
		d.overlays = append(d.overlays, w.overlay)
	}
}

// dependencies returns those of the whole branch, by the names of their arrays.
func (b *Branch) dependencies() map[string]*dependency {
	found := b.reads.dependencies()
	for _, w := range b.writes {
		for _, name := range w.names {
			if found[name] == nil {
				found[name] = new(dependency)
			}
			found[name].addWrite(w)
		}
	}
	return found
}

// checkWrite fails if a write conflicts with what has been committed so far.
func (b *Branch) checkWrite(ctx context.Context, w *branchWrite) error {
	now := b.db.Snapshot()
	defer now.Release()
	var d dependency
	d.addWrite(w)
	for _, name := range w.names {
		if err := d.check(ctx, name, b.base, now.state); err != nil {
			return err
		}
	}
	return nil
}

// check fails if the named array has changed between two catalogues in a way that matters.
func (d *dependency) check(ctx context.Context, name string, base, latest *catalogue) error {
	before, after := base.tables[name], latest.tables[name]
	switch {
	case before == after:
		return nil
	case before == nil:
		return errConflict("array %s was created", name)
	case after == nil || after.ID != before.ID:
		return errConflict("array %s was removed or renamed", name)
	case !sameSchema(before, after):
		return errConflict("the coords or the properties of array %s were changed", name)
	case d.wroteAll && !sameVersions(before, after):
		return errConflict("array %s, which this transaction changes as a whole, was changed", name)
	case before.Latest() == after.Latest():
		return nil
	case d.readAll:
		return errConflict("array %s, which this transaction has read as a whole, was changed", name)
	}
	return d.checkCells(ctx, before, after)
}

func (d *dependency) checkCells(ctx context.Context, before, after *Table) error {
	removed, added, err := after.latest().Since(before.Latest())
	if err != nil { // that version has been removed
		removed, added = before.latest(), after.latest()
	}
	check := func(conditions []*where.Condition, how string) error {
		differ, err := differWhere(ctx, removed, added, conditions)
		if differ {
			return errConflict("cells of array %s that this transaction has "+how+" were changed", after.Name)
		}
		return err
	}
	for _, conditions := range d.read {
		if err := check(conditions, "read"); err != nil {
			return err
		}
	}
	if after.Schema.Dataframe {
		return nil // its overlays are new rows, which go after the others'
	}
	for _, overlay := range d.overlays {
		conditions, err := overlay.surroundings(ctx)
		if err == nil {
			err = check(conditions, "written")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func errConflict(format, name string) error {
	return sqlerr.New(sqlerr.Conflict, "could not serialize access: "+format+" by another writer since the transaction began", name).
		WithHint("Roll back, and run the transaction again.")
}

// sameSchema reports whether two states of a table have the same schema, apart from what its first write settles.
func sameSchema(a, b *Table) bool {
	entry := func(t *Table) []byte { return encodeTable(&Table{Schema: resolveChunks(t.Schema)}) }
	return bytes.Equal(entry(a), entry(b))
}

// sameVersions reports whether two states of a table have the same versions, and so differ at most in how blocks are merged.
func sameVersions(a, b *Table) bool {
	return a.Latest() == b.Latest() && len(a.versions) == len(b.versions)
}

// surroundings returns conditions on the dimensions that all the cells meet. They name the very
// coordinates of a few cells, and the box around many.
func (c *Cells) surroundings(ctx context.Context) ([]*where.Condition, error) {
	const few = 4096
	conditions := make([]where.Condition, c.table.rank())
	if c.count() > few {
		low, high, _ := c.Bounds()
		for d := range conditions {
			conditions[d] = where.Between(d, low[d], high[d])
		}
		return where.Pointers(conditions), nil
	}
	coordinates := make([][]int64, len(conditions))
	err := c.each(ScanOptions{Context: ctx}, func(b *chunk.Batch) error {
		for d := range coordinates {
			for i := range b.Len {
				coordinates[d] = append(coordinates[d], b.Cols[d].Int(i))
			}
		}
		return nil
	})
	for d := range conditions {
		conditions[d] = where.OneOf(d, coordinates[d])
	}
	return where.Pointers(conditions), err
}

// differWhere reports whether two sets of cells differ among those that meet the conditions. It compares sums of the
// cells' hashes, which need no order and no memory. The seed is random, so a difference is missed once in 2^64 times.
func differWhere(ctx context.Context, a, b *Cells, conditions []*where.Condition) (bool, error) {
	var sums [2]uint64
	var hash maphash.Hash
	for side, cells := range [...]*Cells{a, b} {
		err := cells.each(ScanOptions{Where: conditions, Context: ctx}, func(batch *chunk.Batch) error {
			for i := range batch.Len {
				hash.Reset()
				for c := range batch.Cols {
					hashValue(&hash, batch.Cols[c].Value(i))
				}
				sums[side] += hash.Sum64()
			}
			return nil
		})
		if err != nil {
			return false, err
		}
	}
	return sums[0] != sums[1], nil
}

func hashValue(hash *maphash.Hash, v array.Value) {
	maphash.WriteComparable(hash, [...]uint64{uint64(v.Null), uint64(v.Int), math.Float64bits(v.Float), uint64(len(v.Text))})
	hash.WriteString(v.Text)
}
