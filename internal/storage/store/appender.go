package store

import (
	"cmp"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

// Appender takes one worker's cells. They come in parts. Within each chunk, a part's cells
// are in row-major order, and no other part has a cell between its first and its last.
// Parts in plain row-major order that cover disjoint ranges meet that for any grid.
//
// A part ends the blocks it has begun, so large parts make better blocks.
type Appender struct {
	writer  *Writer
	table   *Table
	encoder *block.Encoder

	grid grid
	// held keeps cells until the grid is chosen, with a nil at the end of each part.
	held []*chunk.Batch

	open     map[string]*openChunk
	spare    []chunk.Batch // buffers of chunks that were closed
	buffered int           // the bytes in the open chunks
	reserved int           // the bytes taken from the budget
	sealed   []*storedBlock
	repeats  repeats
	// plain is the latest batch, if it had columns of nothing but nulls, with those made constant.
	plain chunk.Batch

	cell, position []int64
	key            []byte
}

// openChunk is a chunk that the current part has cells in.
type openChunk struct {
	*packer
	origin []int64
	last   []int64 // the latest cell
}

// Append adds a batch with all the array's columns. It keeps no reference to b.
func (a *Appender) Append(b *chunk.Batch) error {
	if b.Len == 0 {
		return nil
	}
	if err := cmp.Or(a.writer.interrupted(), checkCells(a.table, b)); err != nil {
		return a.writer.Fail(err)
	}
	a.writer.cells.Add(int64(b.Len))
	b = a.withConstantNulls(b)
	if a.grid == nil {
		// Hold no more than the grid needs, however large the batch is.
		var part chunk.Batch
		part.View(b, 0, min(b.Len, a.table.space.blockCells))
		a.held = append(a.held, part.Clone())
		if err := a.release(a.writer.offerSample(a.held[len(a.held)-1])); err != nil {
			return a.writer.Fail(err)
		}
		part.View(b, part.Len, b.Len)
		b = &part
	}
	return a.writer.Fail(a.route(b))
}

// withConstantNulls returns b with its columns of nothing but nulls as constants, which need no copying.
func (a *Appender) withConstantNulls(b *chunk.Batch) *chunk.Batch {
	for c := range b.Cols {
		if v := &b.Cols[c]; !v.Const && v.IsNull(0) && codec.IsConstant(v, b.Len) {
			if b != &a.plain {
				a.plain.View(b, 0, b.Len)
				b = &a.plain
			}
			b.Cols[c] = v.Slice(0, 1)
			b.Cols[c].Const = true
		}
	}
	return b
}

// Flush ends a part. The commit ends any part that is left.
func (a *Appender) Flush() error {
	if a.grid == nil {
		if n := len(a.held); n > 0 && a.held[n-1] != nil {
			a.held = append(a.held, nil)
		}
		return nil
	}
	return a.writer.Fail(a.endPart())
}

// release routes the held cells, if the grid has been chosen.
func (a *Appender) release(g grid) error {
	a.grid = g
	if g == nil {
		return nil
	}
	held := a.held
	a.held = nil
	for _, b := range held {
		var err error
		if b == nil {
			err = a.endPart()
		} else {
			err = a.route(b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// route hands each run of cells that share a chunk to that chunk.
func (a *Appender) route(b *chunk.Batch) error {
	for from := 0; from < b.Len; {
		a.cell = appendCell(a.cell[:0], b, from, len(a.grid))
		c := a.chunkOf(a.cell)
		to := a.runEnd(b, from, c.origin)
		if err := a.checkOrder(c, b, from, to); err != nil {
			return err
		}
		if err := a.repeats.follow(c.packer, b, from, to); err != nil {
			return err
		}
		if err := c.add(b, from, to); err != nil {
			return err
		}
		from = to
	}
	return a.keepToBudget()
}

func (a *Appender) chunkOf(cell []int64) *openChunk {
	dims := a.table.Schema.Dims
	a.position = a.grid.position(a.position[:0], dims, cell)
	a.key = appendPosition(a.key[:0], a.position)
	if c, ok := a.open[string(a.key)]; ok {
		return c
	}
	c := &openChunk{packer: a.writer.segments.newPacker(a.position, a.encoder), origin: make([]int64, len(dims))}
	for d, index := range a.position {
		c.origin[d] = a.grid.origin(dims, d, index)
	}
	c.held = &a.buffered
	if n := len(a.spare) - 1; n >= 0 {
		c.cells, a.spare = a.spare[n], a.spare[:n]
	}
	a.open[string(a.key)] = c
	return c
}

// runEnd returns the first cell after from that is outside the chunk at origin.
func (a *Appender) runEnd(b *chunk.Batch, from int, origin []int64) int {
	dims := a.table.Schema.Dims
	// The window grows, or else one dimension would be read far past where another ends the run.
	for window := 64; ; window *= 4 {
		limit := min(from+window, b.Len)
		to := limit
		for d, length := range a.grid {
			if b.Cols[d].Const || a.grid.across(dims, d) == 1 {
				continue
			}
			for i, coordinate := range b.Cols[d].Ints[from:to] {
				if uint64(coordinate-origin[d]) >= length {
					to = from + i
					break
				}
			}
		}
		if to < limit || to == b.Len {
			return to
		}
		from = to
	}
}

// checkOrder checks that a run rises strictly, and from above the chunk's latest cell.
func (a *Appender) checkOrder(c *openChunk, b *chunk.Batch, from, to int) error {
	rank := len(a.grid)
	if c.last != nil && slices.Compare(c.last, a.cell) >= 0 {
		return errOrder(a.table, c.last, a.cell)
	}
	if i := block.FirstUnordered(b.Cols[:rank], from, to); i < to {
		return errOrder(a.table, appendCell(nil, b, i-1, rank), appendCell(nil, b, i, rank))
	}
	c.last = appendCell(c.last[:0], b, to-1, rank)
	return nil
}

// keepToBudget seals the largest buffers for as long as the appender holds too much.
func (a *Appender) keepToBudget() error {
	memory, least := a.writer.memory, a.table.space.blockBytes
	for a.buffered > a.reserved {
		switch more := int64(a.buffered - a.reserved); {
		case a.buffered <= least:
			memory.Take(more)
		case int64(a.buffered) <= memory.Limit()/8 && memory.TryTake(more):
		default:
			if err := a.sealLargest(); err != nil {
				return err
			}
			continue
		}
		a.reserved = a.buffered
	}
	return nil
}

func (a *Appender) sealLargest() error {
	var largest *openChunk
	for _, c := range a.open {
		if largest == nil || c.bytes > largest.bytes {
			largest = c
		}
	}
	err := largest.seal()
	largest.cells = chunk.Batch{}
	return err
}

func (a *Appender) endPart() error {
	const mostSpare = 32
	if err := a.repeats.end(); err != nil {
		return err
	}
	for _, c := range a.open {
		if err := c.seal(); err != nil {
			return err
		}
		a.sealed = append(a.sealed, c.sealed...)
		if len(a.spare) < mostSpare {
			a.spare = append(a.spare, c.cells)
		}
	}
	clear(a.open)
	return nil
}

// compareCells orders cell i of some dimensions and cell j of others.
func compareCells(a []chunk.Vector, i int, b []chunk.Vector, j int) int {
	for d := range a {
		if x, y := a[d].Int(i), b[d].Int(j); x != y {
			return cmp.Compare(x, y)
		}
	}
	return 0
}

func errOrder(t *Table, before, after []int64) error {
	dims := t.Schema.Dims
	if slices.Equal(before, after) {
		return sqlerr.New(sqlerr.Collision, "array %s was given two cells at %s", t.Name, describeCell(dims, after))
	}
	return sqlerr.New(sqlerr.Collision, "array %s was given the cell at %s out of order, after the one at %s",
		t.Name, describeCell(dims, after), describeCell(dims, before))
}

// checkCells checks a batch against a table's schema.
func checkCells(t *Table, b *chunk.Batch) error {
	if len(b.Cols) != t.columns() {
		return sqlerr.New(sqlerr.TypeMismatch, "array %s has %d columns; got %d", t.Name, t.columns(), len(b.Cols))
	}
	for d, dim := range t.Schema.Dims {
		v := &b.Cols[d]
		if err := checkColumn(t, array.Attribute{Name: dim.Name, Type: array.Int64, NotNull: true}, v, b.Len); err != nil {
			return err
		}
		low, high := kernel.MinMaxInts(v.Ints[:min(len(v.Ints), b.Len)])
		if low >= dim.Low {
			low = high
		}
		if low < dim.Low || low > dim.High {
			return sqlerr.New(sqlerr.OutOfBounds, "%s = %d is outside array %s, where it runs from %d to %d", dim.Name, low, t.Name, dim.Low, dim.High)
		}
	}
	for i, attribute := range t.Schema.Attrs {
		if err := checkColumn(t, attribute, &b.Cols[t.rank()+i], b.Len); err != nil {
			return err
		}
	}
	return nil
}

func checkColumn(t *Table, want array.Attribute, v *chunk.Vector, cells int) error {
	if v.Type != want.Type {
		return sqlerr.New(sqlerr.TypeMismatch, "%s of array %s has type %s; got %s", want.Name, t.Name, want.Type, v.Type)
	}
	if want.NotNull && len(v.Nulls) > 0 && slices.Max(v.Nulls[:min(len(v.Nulls), cells)]) != 0 {
		return sqlerr.New(sqlerr.NullNotAllowed, "%s of array %s cannot be null", want.Name, t.Name)
	}
	return nil
}
