package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/where"
	"arrayd/internal/storage/storeerr"
)

// blockReader reads a table's blocks, one at a time. Use it between [Workspace.enter] and [Workspace.leave].
type blockReader struct {
	ctx    context.Context // ends a wait for the bucket
	ahead  *readAhead      // if set, is told what is read
	table  *Table
	reader block.Reader
	block  *storedBlock
	fetch  func(column int) ([]byte, error)
	// spare has, for each column, the memory that it is read into if the cache does not want it.
	spare [][]byte
}

func newBlockReader(ctx context.Context, t *Table) *blockReader {
	r := &blockReader{ctx: ctx, table: t}
	r.fetch = r.borrowColumn // made once, not for each block
	return r
}

func (r *blockReader) open(b *storedBlock) {
	if r.block != b {
		r.block = b
		r.reader.Open(&b.info, r.fetch)
	}
}

// borrowColumn returns bytes that are good for as long as the block is open.
func (r *blockReader) borrowColumn(column int) ([]byte, error) {
	if r.spare == nil {
		r.spare = make([][]byte, r.table.columns())
	}
	return r.fetchColumn(column, &r.spare[column])
}

func (r *blockReader) fetchColumn(column int, spare *[]byte) ([]byte, error) {
	if r.block.buffered != nil {
		return r.block.buffered[column], nil
	}
	if r.ahead != nil {
		if err := r.ahead.want(r.block, column); err != nil {
			return nil, storeerr.IO("read", r.label(), err)
		}
	}
	data, err := r.table.space.fetchColumn(r.ctx, r.block, column, spare)
	if err != nil {
		return nil, cmp.Or(context.Cause(r.ctx), storeerr.IO("read", r.label(), err))
	}
	return data, nil
}

// storedColumns returns the bytes of each of a block's columns, for the caller to keep.
func (r *blockReader) storedColumns(b *storedBlock) (columns [][]byte, err error) {
	r.open(b)
	columns = make([][]byte, len(b.info.Columns))
	for c := 0; c < len(columns) && err == nil; c++ {
		if b.info.Columns[c].Size > 0 {
			columns[c], err = r.fetchColumn(c, nil)
		}
	}
	return columns, err
}

func (r *blockReader) label() string {
	return fmt.Sprintf("%s, in the block at %s", r.table.label(), describeCell(r.table.Schema.Dims, r.block.info.First))
}

// explain says where damage was found. Other errors pass as they are.
func (r *blockReader) explain(err error) error {
	if errors.Is(err, block.ErrCorrupt) {
		return storeerr.Damaged(r.label(), err)
	}
	return err
}

// read emits the cells of a span for which the conditions hold.
func (r *blockReader) read(s span, columns []bool, conditions []*where.Condition, emit func(*chunk.Batch) error) error {
	r.open(s.block)
	return r.explain(r.reader.Read(s.from, s.to, columns, conditions, emit))
}

// seek returns the first cell of a span whose leading coordinates are at least prefix, or
// the span's end.
func (r *blockReader) seek(s span, prefix []int64) (int, error) {
	if precedes(s.last, prefix) {
		return s.to, nil
	}
	if !precedes(s.first, prefix) {
		return s.from, nil
	}
	r.open(s.block)
	cell, err := r.reader.Seek(prefix)
	return min(max(cell, s.from), s.to), r.explain(err)
}

// rowEnd returns the first cell of a span that differs from its first in the first
// coordinate, or the span's end.
func (r *blockReader) rowEnd(s span) (int, error) {
	r.open(s.block)
	cell, err := r.reader.RunEnd(s.from, 1)
	return min(cell, s.to), r.explain(err)
}

// coordinates sets dst to the leading coordinates of a block's cell.
func (r *blockReader) coordinates(b *storedBlock, cell int, dst []int64) error {
	r.open(b)
	return r.explain(r.reader.Coordinates(cell, dst))
}

// clip narrows a span to the cells in a range. Its first and last stay as outer bounds.
func (r *blockReader) clip(s span, to keyRange) (_ span, err error) {
	if s.from, err = r.seek(s, to.from); err == nil && to.before != nil {
		s.to, err = r.seek(s, to.before)
	}
	return s, err
}

// precedes reports whether a cell comes before all whose leading coordinates are prefix.
func precedes(cell, prefix []int64) bool { return slices.Compare(cell[:len(prefix)], prefix) < 0 }

// keyRange is the cells from one prefix of coordinates up to another, in row-major order.
// A nil prefix leaves that end open.
type keyRange struct{ from, before []int64 }

// overlapping returns those of some ordered spans that may have cells in the range.
func (k keyRange) overlapping(spans []span) []span {
	spans = spans[sort.Search(len(spans), func(i int) bool { return !precedes(spans[i].last, k.from) }):]
	if k.before == nil {
		return spans
	}
	return spans[:sort.Search(len(spans), func(i int) bool { return !precedes(spans[i].first, k.before) })]
}

func allColumns(t *Table) []bool { return slices.Repeat([]bool{true}, t.columns()) }
