package parquetfile

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
)

// cursor reads one stored column through all row groups.
type cursor struct {
	file   io.ReaderAt
	column int
	// kind and length are Parquet's physical type.
	kind       format.Type
	length     int
	isOptional bool
	logical    *logicalType
	groups     []format.RowGroup // not yet begun

	// The column's chunk in the current row group, of which rowsLeft are in pages that have not been read.
	pages      pages
	rowsLeft   int64
	dictionary chunk.Vector

	// The current page has the values from used to count-1 left.
	values      chunk.Vector
	used, count int
}

func (c *cursor) read(v *chunk.Vector, n int, wanted array.Type) (err error) {
	v.Reset(physicalType(c.kind), 0)
	for n > 0 && err == nil {
		taken := min(n, c.count-c.used)
		v.Append(&c.values, c.used, c.used+taken)
		c.used, n = c.used+taken, n-taken
		if n > 0 {
			err = c.advance()
		}
	}
	c.logical.apply(v, wanted)
	return err
}

// release frees the memory of a row group that has been read to its end.
func (c *cursor) release() {
	c.values, c.dictionary, c.used, c.count = chunk.Vector{}, chunk.Vector{}, 0, 0
}

// advance moves on to the next page, or to the next chunk if there is none.
func (c *cursor) advance() error {
	c.used, c.count = 0, 0
	if c.rowsLeft <= 0 { // pyarrow gives an empty group's chunks no valid place in the file
		c.pages, c.rowsLeft = newPages(&c.groups[0].Columns[c.column].MetaData, c.isOptional), c.groups[0].NumRows
		c.groups = c.groups[1:]
		c.dictionary.Reset(0, 0)
		return nil
	}
	buffers := sparePageBuffers.Get().(*pageBuffers)
	defer sparePageBuffers.Put(buffers)
	switch p, err := c.pages.next(c.file, buffers); {
	case errors.Is(err, errNoMorePages):
		return damaged("the last %d values of a row group are missing", c.rowsLeft)
	case err != nil:
		return err
	case p.isDictionary:
		return c.decodeValues(&c.dictionary, p, p.count, buffers)
	case int64(p.count) > c.rowsLeft:
		return damaged("a row group has more values than rows")
	case p.count > 0:
		return c.decodePage(p, buffers)
	}
	return nil
}

func (c *cursor) decodePage(p page, buffers *pageBuffers) (err error) {
	present := p.count
	var levels []byte
	if c.isOptional {
		if buffers.levels, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(buffers.levels, p.levels); err != nil {
			return damaged("%w", err)
		}
		if len(buffers.levels) < p.count {
			return damaged("a page says of only %d of its %d values whether they are null", len(buffers.levels), p.count)
		}
		levels = buffers.levels[:p.count]
		present -= bytes.Count(levels, []byte{0})
	}
	if err := c.decodeValues(&c.values, p, present, buffers); err != nil {
		return err
	}
	if present < p.count {
		spreadOut(&c.values, levels)
	}
	c.count, c.rowsLeft = p.count, c.rowsLeft-int64(p.count)
	return nil
}

// decodeValues makes v the first n values of a page's data.
func (c *cursor) decodeValues(v *chunk.Vector, p page, n int, buffers *pageBuffers) (err error) {
	v.Reset(physicalType(c.kind), 0)
	switch {
	case n == 0: // most encodings expect some bytes even for no values
		return nil
	case p.encoding == format.RLEDictionary || p.encoding == format.PlainDictionary: //nolint:staticcheck // files of version 1 use it
		return c.lookUp(v, p.data, n, buffers)
	}
	if err := decodePhysical(v, c.kind, c.length, p.encoding, p.data, buffers); err != nil {
		return damaged("%w", err)
	}
	if formats.LengthOf(v) < n {
		return damaged("a page has %d of the %d values that it declares", formats.LengthOf(v), n)
	}
	v.Ints, v.Floats, v.Texts = v.Ints[:min(n, len(v.Ints))], v.Floats[:min(n, len(v.Floats))], v.Texts[:min(n, len(v.Texts))]
	return nil
}

func (c *cursor) lookUp(v *chunk.Vector, data []byte, n int, buffers *pageBuffers) (err error) {
	if c.dictionary.Type == 0 {
		return damaged("a page needs a dictionary that is missing")
	}
	if buffers.indexes, err = new(rle.DictionaryEncoding).DecodeInt32(buffers.indexes, data); err != nil {
		return damaged("%w", err)
	}
	indexes, words := buffers.indexes, uint32(formats.LengthOf(&c.dictionary))
	if len(indexes) < n && len(data) > 0 && data[0] == 0 { // some writers leave out indexes that have no bits
		indexes = make([]int32, n)
	}
	if len(indexes) < n {
		return damaged("a page has %d of the %d values that it declares", len(indexes), n)
	}
	for _, index := range indexes[:n] {
		if uint32(index) >= words {
			return damaged("a page refers to value %d of a dictionary of %d", index, words)
		}
	}
	v.Gather(&c.dictionary, indexes[:n])
	return nil
}

// spreadOut moves the values of v to the places whose level is not 0, and makes the others null.
func spreadOut(v *chunk.Vector, levels []byte) {
	switch v.Type.Kind() {
	case array.IntKind:
		v.Ints = spread(v.Ints, levels)
	case array.FloatKind:
		v.Floats = spread(v.Floats, levels)
	case array.TextKind:
		v.Texts = spread(v.Texts, levels)
	}
	v.Nulls = slices.Grow(v.Nulls[:0], len(levels))[:len(levels)]
	for i, level := range levels {
		v.Nulls[i] = 1 - min(level, 1)
	}
}

func spread[T any](values []T, levels []byte) []T {
	var zero T
	next := len(values)
	values = slices.Grow(values, len(levels)-next)[:len(levels)]
	for i := len(levels) - 1; i >= 0; i-- {
		if levels[i] == 0 {
			values[i] = zero
		} else {
			next--
			values[i] = values[next]
		}
	}
	return values
}
