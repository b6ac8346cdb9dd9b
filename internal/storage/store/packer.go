package store

import (
	"math"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
)

// packer turns cells of one chunk, given in row-major order, into blocks for a segment writer.
type packer struct {
	segments *segmentWriter
	encoder  *block.Encoder
	instance int

	cells chunk.Batch // not yet in a block; a column is constant for as long as it can be
	bytes int         // that cells would take with no constant column
	held  *int        // the sum of bytes over all the packers of an appender, less what their rows save
	// rows has the coordinates in place of cells, for as long as those lie in long runs.
	rows   rowRuns
	view   chunk.Batch
	sealed []*storedBlock
	// run, if set, holds the cells in place of the columns of cells, and encodes them.
	run *sampleRun
}

// newEncoder returns an encoder of the table's blocks, which the packers of one worker share.
func (t *Table) newEncoder() *block.Encoder {
	// A dataset's metadata is a thousandth of its bytes, and nearly every query of it looks samples up there.
	return &block.Encoder{Light: isMetadataShape(t.Schema.Dims)}
}

func (s *segmentWriter) newPacker(position []int64, encoder *block.Encoder) *packer {
	return &packer{segments: s, encoder: encoder, instance: s.table.instanceOf(position), held: new(int)}
}

// add takes cells from to to-1 of b, and seals each block that fills.
func (p *packer) add(b *chunk.Batch, from, to int) error {
	limits := p.segments.space.limits
	for from < to {
		n := min(to-from, limits.blockCells-p.cells.Len)
		bytes := decodedBytes(b, from, from+n)
		for n > 1 && p.bytes+bytes > limits.blockBytes {
			n /= 2
			bytes = decodedBytes(b, from, from+n)
		}
		var err error
		if n == limits.blockCells && p.run == nil {
			p.view.View(b, from, from+n)
			err = p.encode(&p.view, bytes)
		} else {
			p.buffer(b, from, from+n, bytes)
			if p.cells.Len == limits.blockCells || p.bytes >= limits.blockBytes {
				err = p.seal()
			}
		}
		if err != nil {
			return err
		}
		from += n
	}
	return nil
}

// buffer keeps cells for the next block, whatever its size.
func (p *packer) buffer(b *chunk.Batch, from, to, bytes int) {
	if p.cells.Len == 0 {
		p.cells.Reset(len(b.Cols))
	}
	saved := p.savedBytes()
	if p.run != nil {
		p.run.buffer(p.cells.Len, b, from, to)
	} else {
		for c := p.bufferInRows(b, from, to); c < len(b.Cols); c++ {
			appendColumn(&p.cells.Cols[c], p.cells.Len, &b.Cols[c], from, to)
		}
	}
	p.cells.Len += to - from
	p.bytes += bytes
	*p.held += bytes + saved - p.savedBytes()
}

// bufferInRows keeps the coordinates of cells as runs if it can, and returns how many columns it has thus taken.
func (p *packer) bufferInRows(b *chunk.Batch, from, to int) (columns int) {
	rank := p.segments.table.rank()
	if p.rows.cells == p.cells.Len && p.rows.add(b.Cols[:rank], from, to) {
		return rank
	}
	if p.rows.cells > 0 {
		p.rows.expand(p.cells.Cols[:rank])
		p.rows.reset()
	}
	return 0
}

// savedBytes returns how much less the coordinates take as rows.
func (p *packer) savedBytes() int {
	const word = 8
	return word * (p.rows.cells*p.segments.table.rank() - len(p.rows.firsts) - len(p.rows.lengths))
}

// seal makes a block of the cells so far, if there are any.
func (p *packer) seal() error {
	if p.cells.Len == 0 {
		return nil
	}
	cells := &p.cells
	if rank := p.segments.table.rank(); p.rows.cells > 0 {
		coordinates := expansions.Get().(*chunk.Batch)
		defer expansions.Put(coordinates)
		coordinates.Reset(rank)
		p.rows.expand(coordinates.Cols)
		cells = &chunk.Batch{Len: p.cells.Len, Cols: slices.Concat(coordinates.Cols, p.cells.Cols[rank:])}
	}
	err := p.encode(cells, p.bytes)
	for c := range p.cells.Cols {
		clear(p.cells.Cols[c].Texts) // so that their bytes can be collected
	}
	*p.held -= p.bytes - p.savedBytes()
	p.cells.Len, p.bytes = 0, 0
	p.rows.reset()
	return err
}

func (p *packer) encode(cells *chunk.Batch, bytes int) error {
	b := &storedBlock{decodedBytes: int64(bytes), instance: p.instance}
	if p.run != nil {
		b.info, b.buffered = p.run.encode(p.encoder, cells.Len)
	} else {
		b.info, b.buffered = p.encoder.Encode(cells, p.segments.table.rank())
	}
	p.sealed = append(p.sealed, b)
	return p.segments.add(b)
}

// appendColumn adds cells of src to dst, which has n already.
func appendColumn(dst *chunk.Vector, n int, src *chunk.Vector, from, to int) {
	switch {
	case src.Const && n == 0:
		dst.SetConst(src.Value(0))
		return
	case src.Const && dst.Const && identical(dst.Value(0), src.Value(0)):
		return
	case dst.Const:
		dst.Const = false
		repeated := *dst
		repeated.Const = true
		dst.Append(&repeated, 1, n)
	}
	room := n + to - from
	switch src.Type.Kind() {
	case array.IntKind:
		dst.Ints = withRoom(dst.Ints, room)
	case array.FloatKind:
		dst.Floats = withRoom(dst.Floats, room)
	case array.TextKind:
		dst.Texts = withRoom(dst.Texts, room)
	}
	dst.Append(src, from, to)
}

// withRoom makes room for n values. It grows faster than append, which would copy a
// block's worth five times over.
func withRoom[T any](values []T, n int) []T {
	if n <= cap(values) {
		return values
	}
	return append(make([]T, 0, max(n, min(3*cap(values), block.MaxCells))), values...)
}

// identical tells 0 from -0, and takes a NaN for itself.
func identical(a, b array.Value) bool {
	return a.Null == b.Null && a.Int == b.Int && a.Text == b.Text && math.Float64bits(a.Float) == math.Float64bits(b.Float)
}

// decodedBytes estimates the memory that cells from to to-1 take with no constant column.
func decodedBytes(b *chunk.Batch, from, to int) int {
	const word = 8
	bytes := word * len(b.Cols) * (to - from)
	for c := range b.Cols {
		switch v := &b.Cols[c]; {
		case v.Type.Kind() != array.TextKind:
		case v.Const:
			bytes += (word + len(v.Texts[0])) * (to - from)
		default:
			for _, text := range v.Texts[from:to] {
				bytes += word + len(text)
			}
		}
	}
	return bytes
}

func sortBlocks(blocks []*storedBlock) {
	slices.SortFunc(blocks, func(a, b *storedBlock) int { return slices.Compare(a.info.First, b.info.First) })
}
