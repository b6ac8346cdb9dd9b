package block

import (
	"fmt"
	"slices"
	"sort"

	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/reuse"
)

// Reader reads one block at a time. Its zero value is ready for Open, and it reuses its memory
// from block to block. It must not be copied once used.
type Reader struct {
	// Stats adds up over all reads, until the caller clears it.
	Stats Stats
	// Shortcuts is for the caller to set, and holds for all reads.
	Shortcuts Shortcuts

	info    *Info
	fetch   func(column int) ([]byte, error)
	columns []codec.Column
	opened  []bool
	// decoded owns the memory that columns are decoded into. A batch only borrows.
	decoded []chunk.Vector

	// The state of one Read.
	wanted       []int
	inRuns       []int // the wanted dimensions at whose runs batches are cut
	filters      []codec.Filter
	spans, spare []codec.Span
	selection    []int32
	runBounds    []int32
	batch        chunk.Batch
	emit         func(*chunk.Batch) error

	sought []int64
}

// Stats counts the pieces, of [codec.PieceCells] cells, in the ranges that were read.
type Stats struct {
	// PiecesSkipped is those that conditions ruled out without decoding them, and PiecesRead the rest.
	PiecesRead, PiecesSkipped int64
}

// Open turns to a block. fetch returns a column's bytes, which must stay unchanged for as long as
// the block is read. It is called at most once for a column, and only when the bytes are needed.
func (r *Reader) Open(info *Info, fetch func(column int) ([]byte, error)) {
	r.info, r.fetch = info, fetch
	if n := len(info.Columns); n > len(r.columns) {
		r.columns, r.opened, r.decoded = make([]codec.Column, n), make([]bool, n), make([]chunk.Vector, n)
	}
	clear(r.opened)
}

func (r *Reader) column(c int) (*codec.Column, error) {
	column, about := &r.columns[c], &r.info.Columns[c]
	if r.opened[c] {
		return column, nil
	}
	switch about.form {
	case constant:
		column.OpenConstant(about.Min(), r.info.Cells)
	case dense:
		column.OpenGrid(r.info.grid(c), r.info.Cells)
	case stored:
		if err := r.openStored(c); err != nil {
			return nil, err
		}
	}
	r.opened[c] = true
	return column, nil
}

func (r *Reader) openStored(c int) error {
	data, err := r.fetch(c)
	if err != nil {
		return err
	}
	about := &r.info.Columns[c]
	if len(data) != about.Size {
		return codec.Corrupt("column %d has %d bytes, not %d", c, len(data), about.Size)
	}
	err = r.columns[c].Open(data, about.Type, r.info.Cells, func() (*codec.Column, error) {
		if c == 0 {
			return nil, codec.Corrupt("it is relative, and the first")
		}
		return r.column(c - 1)
	})
	if err != nil {
		return fmt.Errorf("column %d: %w", c, err)
	}
	return nil
}

func (r *Reader) coordinate(cell, dimension int) (int64, error) {
	column, err := r.column(dimension)
	if err != nil {
		return 0, err
	}
	return column.Int(cell)
}

// Coordinates sets dst to the leading len(dst) coordinates of a cell.
func (r *Reader) Coordinates(cell int, dst []int64) (err error) {
	switch cell {
	case 0:
		copy(dst, r.info.First)
	case r.info.Cells - 1:
		copy(dst, r.info.Last)
	default:
		for d := 0; d < len(dst) && err == nil; d++ {
			dst[d], err = r.coordinate(cell, d)
		}
	}
	return err
}

// search returns the first of cells from to to-1 whose leading coordinates come after prefix,
// or equal it if orEqual. If there is none it returns to.
func (r *Reader) search(from, to int, prefix []int64, orEqual bool) (_ int, err error) {
	found := sort.Search(to-from, func(i int) bool {
		for d := 0; d < len(prefix) && err == nil; d++ {
			var coordinate int64
			if coordinate, err = r.coordinate(from+i, d); coordinate != prefix[d] {
				return coordinate > prefix[d]
			}
		}
		return orEqual
	})
	return from + found, err
}

// Seek returns the first cell whose leading coordinates are at least prefix, or Cells if there is none.
func (r *Reader) Seek(prefix []int64) (int, error) {
	switch {
	case slices.Compare(r.info.First[:len(prefix)], prefix) >= 0:
		return 0, nil
	case slices.Compare(r.info.Last[:len(prefix)], prefix) < 0:
		return r.info.Cells, nil
	}
	return r.search(1, r.info.Cells-1, prefix, true)
}

// RunEnd returns the first cell after from whose leading dims coordinates differ from its own,
// or Cells if there is none.
func (r *Reader) RunEnd(from, dims int) (int, error) {
	r.sought = reuse.Resized(r.sought, dims)
	if err := r.Coordinates(from, r.sought); err != nil {
		return 0, err
	}
	if slices.Equal(r.sought, r.info.Last[:dims]) {
		return r.info.Cells, nil
	}
	known := r.info.Cells
	for d := range dims {
		column, err := r.column(d)
		if err != nil {
			return 0, err
		}
		known = min(known, column.RunEnd(from))
	}
	// Gallop on from what the columns know, which is usually the answer.
	for step := 1; ; step *= 2 {
		to := min(known+step, r.info.Cells)
		if end, err := r.search(known, to, r.sought, false); err != nil || end < to || to == r.info.Cells {
			return end, err
		}
		known = to
	}
}
