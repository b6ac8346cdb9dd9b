package exec

import (
	"encoding/binary"
	"unsafe"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// PackedRows lets a sort take cells of very many columns. A sort keeps short pages, and with
// thousands of columns a page has room for only a cell or two, each value in a vector of its own.
// So the keys stay columns, and a cell's other values travel as one string.
//
// That row has a slot for each value, and then the bytes of all its texts. A slot is a null code and
// eight bytes: a number, or the length of a text. Rows are filled and emptied a column at a time, several
// rows together, since one row alone would touch thousands of vectors for a single value each.
type PackedRows struct {
	width int
	keys  []Key
	// others are the columns that are packed, with their types, and texts the indexes of those that hold texts.
	others []packedColumn
	texts  []int
}

const slotBytes = 1 + 8

type packedColumn struct {
	index int
	typ   array.Type
	kind  array.Kind
}

// NewPackedRows is for cells with the given types, which are zero for the columns that are left out.
func NewPackedRows(types []array.Type, keys []Key) PackedRows {
	p := PackedRows{width: len(types), keys: keys}
	isKey := make([]bool, len(types))
	for _, key := range keys {
		isKey[key.Column] = true
	}
	for c, t := range types {
		if t == 0 || isKey[c] {
			continue
		}
		p.others = append(p.others, packedColumn{c, t, t.Kind()})
		if t.Kind() == array.TextKind {
			p.texts = append(p.texts, c)
		}
	}
	return p
}

// Keys returns the keys as they are numbered in packed cells.
func (p PackedRows) Keys() []Key {
	keys := make([]Key, len(p.keys))
	for k, key := range p.keys {
		keys[k] = Key{Column: k, Descending: key.Descending}
	}
	return keys
}

// Pack returns the cells of s as their keys and then their packed row.
func (p PackedRows) Pack(s Stream) Stream {
	return s.Through(func() Stage {
		out := chunk.Batch{Cols: make([]chunk.Vector, len(p.keys)+1)}
		texts := &out.Cols[len(p.keys)]
		var rows [][]byte
		return func(in *chunk.Batch, emit Emit) error {
			for from := 0; from < in.Len; from += len(rows) {
				rows = p.appendBlankRows(rows[:0], in, from)
				for slot, c := range p.others {
					c.put(rows, slot*slotBytes, &in.Cols[c.index], from)
				}
				texts.Reset(array.String, len(rows))
				for i, row := range rows {
					texts.Texts[i] = unsafe.String(unsafe.SliceData(row), len(row)) // the row is never written again
				}
				for k, key := range p.keys {
					out.Cols[k] = in.Cols[key.Column].Slice(from, from+len(rows))
				}
				out.Len = len(rows)
				if err := emit(&out); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// appendBlankRows appends rows for some cells from the given one on. They have their slots, and room for their texts.
func (p PackedRows) appendBlankRows(rows [][]byte, b *chunk.Batch, from int) [][]byte {
	// The rows' present slots must all stay in the first-level cache.
	const mostRows, mostBytes = 64, 1 << 20
	slots := slotBytes * len(p.others)
	for i, bytes := from, 0; i < b.Len && len(rows) < mostRows && bytes < mostBytes; i++ {
		size := slots
		for _, c := range p.texts {
			size += len(b.Cols[c].Text(i))
		}
		// Large allocations all start on a page, so the same slot of each would compete for one set of the cache.
		const cacheLine, page = 64, 4096
		skew := 0
		if size > page {
			skew = len(rows) * cacheLine
		}
		rows, bytes = append(rows, make([]byte, skew+slots, skew+size)[skew:]), bytes+size
	}
	return rows
}

// put fills the slot at an offset of each row with a cell of v, from the given one on.
func (c packedColumn) put(rows [][]byte, offset int, v *chunk.Vector, from int) {
	step := 1
	if v.Const {
		from, step = 0, 0
	}
	if c.kind == array.TextKind {
		for i, row := range rows {
			text := v.Texts[from+i*step]
			binary.LittleEndian.PutUint64(row[offset+1:], uint64(len(text)))
			rows[i] = append(row, text...)
		}
	} else {
		words := c.words(v)[from:]
		for i, row := range rows {
			binary.LittleEndian.PutUint64(row[offset+1:], uint64(words[i*step]))
		}
	}
	if len(v.Nulls) > 0 {
		for i, row := range rows {
			row[offset] = v.Nulls[from+i*step]
		}
	}
}

// words returns the bits of a vector of numbers.
func (c packedColumn) words(v *chunk.Vector) []int64 {
	if c.kind == array.FloatKind {
		return kernel.Bits(v.Floats)
	}
	return v.Ints
}

// Unpack undoes [PackedRows.Pack].
func (p PackedRows) Unpack(s Stream) Stream {
	unpacked := s.Through(func() Stage {
		out := chunk.Batch{Cols: make([]chunk.Vector, p.width)}
		var flat chunk.Vector
		var textStarts []int
		return func(in *chunk.Batch, emit Emit) error {
			out.Len, textStarts = in.Len, textStarts[:0]
			for k, key := range p.keys {
				out.Cols[key.Column] = in.Cols[k]
			}
			for range in.Len {
				textStarts = append(textStarts, slotBytes*len(p.others))
			}
			rows := in.Cols[len(p.keys)].Flat(in.Len, &flat).Texts[:in.Len]
			for slot, c := range p.others {
				c.take(&out.Cols[c.index], rows, slot*slotBytes, textStarts)
			}
			return emit(&out)
		}
	})
	unpacked.Sizes = s.Sizes
	return unpacked
}

// take fills v from the slot at an offset of each row. textStarts has where each row's next text starts, and is moved on.
func (c packedColumn) take(v *chunk.Vector, rows []string, offset int, textStarts []int) {
	v.Reset(c.typ, len(rows))
	words := c.words(v)
	for i, row := range rows {
		slot := row[offset : offset+slotBytes]
		if word := kernel.Load64(slot[1:]); c.kind == array.TextKind {
			v.Texts[i] = row[textStarts[i]:][:word]
			textStarts[i] += int(word)
		} else {
			words[i] = int64(word)
		}
		if null := slot[0]; null != 0 {
			v.SetNull(i, null-1)
		}
	}
}
