package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/storage/guardfs"
	"arrayd/internal/storage/storeerr"
)

// Report is what [DB.Check] found.
type Report struct {
	// Arrays, Blocks and Cells count what was looked at, in all versions.
	Arrays, Blocks int
	Cells          int64
	// Damage has an error for each thing that is damaged or cannot be read.
	Damage []error
}

// Check verifies the checksums of all files and packs, decodes every block of every version, and
// checks that the catalogue describes them. Its error says only why it could not finish.
func (db *DB) Check(ctx context.Context) (Report, error) {
	if err := db.Enter(); err != nil {
		return Report{}, err
	}
	defer db.Leave()
	snapshot := db.Snapshot()
	defer snapshot.Release()
	c := &checker{db: db, tables: snapshot.allTables()}
	if err := db.backend.check(ctx, c); err != nil {
		return Report{}, err
	}
	return c.Report, nil
}

type checker struct {
	Report
	db     *DB
	tables []*Table
	files  map[uint64]tableFile // of the segments not yet checked
}

// checkFilesAndTables checks Pebble's files, and every block wherever it is.
func (c *checker) checkFilesAndTables(ctx context.Context) error {
	files, err := c.db.tableFiles()
	if err != nil {
		return storeerr.IO("check", c.db.dir, err)
	}
	c.files = filesBySegment(files)
	if err := guardfs.Verify(c.db.disk, c.db.pebblePath()); err != nil {
		c.note(storeerr.IO("read", "the database's log", err))
	}
	for _, file := range files {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if file.segment == sharedFile {
			c.checkFile(sharedFileOwner, file)
		}
	}
	for _, t := range c.tables {
		if err := c.checkTable(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) note(damage error) {
	if damage != nil {
		c.Damage = append(c.Damage, damage)
	}
}

// noteDamage returns any other error: a bucket that cannot be reached is not damaged.
func (c *checker) noteDamage(err error) error {
	if !errors.Is(err, ErrCorrupt) {
		return err
	}
	c.note(err)
	return nil
}

func allSpans(t *Table) (spans []span) {
	for _, c := range t.chunks {
		for e := range c.all() {
			spans = append(spans, e.span())
		}
	}
	return spans
}

// checkFile reads an sstable from the disk, where the cache could hide damage.
func (c *checker) checkFile(owner string, file tableFile) {
	err := c.db.checkSize(file)
	if err == nil {
		owner = fmt.Sprintf("%s, in %s", owner, file.path)
		err = withTableReader(c.db.guard, file.path, func(_ vfs.File, table *sstable.Reader) error { return table.ValidateBlockChecksums() })
	}
	if err != nil && c.db.stillUses(file) {
		c.note(storeerr.IO("read", owner, err))
	}
}

func (c *checker) checkTable(ctx context.Context, t *Table) error {
	if !isHidden(t.Name) {
		c.Arrays++
	}
	reader := newBlockReader(ctx, t)
	reader.ahead = newReadAhead(ctx, t, allSpans(t), 1)
	for _, in := range t.chunks {
		if err := checkVersions(t, in.all()); err != nil {
			c.note(storeerr.Damaged(t.label(), err))
		}
		byBlock := map[*storedBlock][]extent{}
		for e := range in.all() {
			byBlock[e.block] = append(byBlock[e.block], e)
		}
		blocks := slices.Collect(maps.Keys(byBlock))
		sortBlocks(blocks)
		for _, b := range blocks {
			if c.db.space.closed.Load() || ctx.Err() != nil {
				return cmp.Or(context.Cause(ctx), storeerr.Closed())
			}
			if file, ok := c.files[b.segment.id]; ok {
				delete(c.files, b.segment.id)
				c.checkFile(t.label(), file)
			}
			c.Blocks++
			c.note(c.checkExtents(reader, in, byBlock[b]))
		}
	}
	return nil
}

// checkVersions checks that each of some ordered extents is in some version, and overlaps no other there.
func checkVersions(t *Table, extents iter.Seq[extent]) error {
	var reaching []extent // the earlier extents that reach the present one's first cell
	for e := range extents {
		where := describeCell(t.Schema.Dims, e.first)
		if len(t.versions) == 0 || e.born >= e.died || e.born > t.Latest() || e.died <= t.versions[0].Number {
			return fmt.Errorf("the cells from %s are in no version", where)
		}
		reaching = slices.DeleteFunc(reaching, func(other extent) bool { return slices.Compare(other.last, e.first) < 0 })
		for _, other := range reaching {
			if version := max(e.born, other.born); version < min(e.died, other.died) {
				return fmt.Errorf("version %d has two blocks at %s", version, where)
			}
		}
		reaching = append(reaching, e)
	}
	return nil
}

// checkExtents decodes a block's extents and compares them with what the catalogue says.
func (c *checker) checkExtents(reader *blockReader, in *gridChunk, extents []extent) error {
	t := reader.table
	for _, e := range extents {
		var found footprint
		var fault error
		err := reader.read(e.span(), allColumns(t), nil, func(b *chunk.Batch) error {
			fault = cmp.Or(fault, checkCells(t, b), found.extend(t, b))
			return nil
		})
		if err != nil {
			return err
		}
		c.Cells += int64(found.cells)
		if fault == nil && (!found.equal(e.footprint) || !t.holds(in, found.low) || !t.holds(in, found.high)) {
			fault = errors.New("its cells are not where the catalogue says")
		}
		if fault != nil {
			return storeerr.Damaged(reader.label(), fault)
		}
	}
	return nil
}

func (t *Table) holds(in *gridChunk, cell []int64) bool {
	return slices.Equal(t.grid.position(nil, t.Schema.Dims, cell), in.position)
}

// extend adds a batch to a footprint that is being measured. Its cells must come in order.
func (f *footprint) extend(t *Table, b *chunk.Batch) error {
	rank := t.rank()
	first := appendCell(nil, b, 0, rank)
	if f.cells == 0 {
		f.first, f.low, f.high = first, slices.Clone(first), slices.Clone(first)
	} else if slices.Compare(f.last, first) >= 0 {
		return errOrder(t, f.last, first)
	}
	if i := block.FirstUnordered(b.Cols[:rank], 0, b.Len); i < b.Len {
		return errOrder(t, appendCell(nil, b, i-1, rank), appendCell(nil, b, i, rank))
	}
	for d := range rank {
		low, high := kernel.MinMaxInts(b.Cols[d].Ints)
		f.low[d], f.high[d] = min(f.low[d], low), max(f.high[d], high)
	}
	f.cells, f.last = f.cells+b.Len, appendCell(f.last[:0], b, b.Len-1, rank)
	return nil
}

func (f *footprint) equal(g *footprint) bool {
	return f.cells == g.cells && slices.Equal(f.first, g.first) && slices.Equal(f.last, g.last) &&
		slices.Equal(f.low, g.low) && slices.Equal(f.high, g.high)
}
