package arrowstream

import (
	"encoding/binary"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/formats/pgtext"
)

// Encoder turns batches into pieces for a [Writer]. That is most of the work of writing, so
// each of a query's workers has an encoder.
//
// A piece is a row of sized fields, which are in Arrow's form already and so have only to be joined.
// A dense stream's piece starts with its runs. Then each column of values has its nulls, its values and,
// if it holds text, the texts' lengths.
type Encoder struct {
	bounds []Bounds

	flat    chunk.Vector
	texts   []byte
	lengths []int64
	// runs has the first cell and then the length of each run.
	runs []int64
	// successors is the last dimension's coordinates plus 1.
	successors []int64
	// steadyUntil has, for each dimension, the cell before which it is known to do nothing that would end a row.
	steadyUntil []int
	next        []int64
}

// Append appends a batch as a piece.
func (e *Encoder) Append(dst []byte, b *chunk.Batch) []byte {
	if b.Len == 0 {
		return dst
	}
	if len(e.bounds) > 0 {
		e.findRuns(b)
		dst = codec.AppendSized(dst, bytesOf(e.runs))
	}
	for c := len(e.bounds); c < len(b.Cols); c++ {
		v := b.Cols[c].Flat(b.Len, &e.flat).Slice(0, b.Len)
		dst = e.appendValues(codec.AppendSized(dst, v.Nulls), &v, b.Len)
	}
	return dst
}

func (e *Encoder) findRuns(b *chunk.Batch) {
	rank := len(e.bounds)
	last := &b.Cols[rank-1]
	if !last.Const {
		e.successors = slices.Grow(e.successors[:0], b.Len)[:b.Len]
		kernel.AddIntConst(e.successors, last.Ints[:b.Len], 1)
	}
	e.runs = e.runs[:0]
	clear(e.steadyUntil)
	for from := 0; from < b.Len; {
		to := e.rowEnd(b, from)
		continues := from > 0
		for d := range rank {
			coordinate := b.Cols[d].Int(from)
			continues = continues && coordinate == e.next[d]
			e.next[d] = coordinate
		}
		if !continues {
			e.runs = append(append(e.runs, e.next...), 0)
		}
		e.runs[len(e.runs)-1] += int64(to - from)
		e.next[rank-1] = last.Int(to - 1)
		advance(e.next, e.bounds)
		from = to
	}
}

// rowEnd returns the end of the cells that follow the given one along the last dimension.
func (e *Encoder) rowEnd(b *chunk.Batch, from int) int {
	last, end := len(e.bounds)-1, b.Len
	for d := range e.bounds {
		switch v := &b.Cols[d]; {
		case e.steadyUntil[d] > from:
		case v.Const && d == last:
			e.steadyUntil[d] = from + 1
		case v.Const:
			e.steadyUntil[d] = b.Len
		case d == last:
			e.steadyUntil[d] = from + 1 + kernel.Mismatch(v.Ints[from+1:b.Len], e.successors[from:])
		default:
			e.steadyUntil[d] = from + 1 + kernel.Mismatch(v.Ints[from+1:b.Len], v.Ints[from:])
		}
		end = min(end, e.steadyUntil[d])
	}
	return end
}

func (e *Encoder) appendValues(dst []byte, v *chunk.Vector, n int) []byte {
	switch v.Type {
	case array.Bool, array.Int8, array.Uint8:
		dst = codec.AppendCount(dst, n)
		for _, value := range v.Ints {
			dst = append(dst, byte(value))
		}
	case array.Int16, array.Uint16:
		dst = codec.AppendCount(dst, 2*n)
		for _, value := range v.Ints {
			dst = binary.LittleEndian.AppendUint16(dst, uint16(value))
		}
	case array.Int32, array.Uint32:
		dst = codec.AppendCount(dst, 4*n)
		for _, value := range v.Ints {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(value))
		}
	case array.Int64, array.Uint64, array.Datetime:
		return codec.AppendSized(dst, bytesOf(v.Ints))
	case array.DatetimeTZ:
		dst = codec.AppendCount(dst, 8*n)
		for _, packed := range v.Ints {
			utc, _ := array.UnpackTZ(packed)
			dst = binary.LittleEndian.AppendUint64(dst, uint64(utc))
		}
	case array.Float:
		return kernel.PackSingles(codec.AppendCount(dst, 4*n), v.Floats)
	case array.Double:
		return codec.AppendSized(dst, bytesOf(v.Floats))
	case array.Char, array.String, array.Binary:
		return e.appendTexts(dst, v, n)
	}
	return dst
}

func (e *Encoder) appendTexts(dst []byte, v *chunk.Vector, n int) []byte {
	e.texts, e.lengths = e.texts[:0], e.lengths[:0]
	for i := range n {
		start := len(e.texts)
		if v.Type == array.Binary {
			e.texts = append(e.texts, v.Texts[i]...)
		} else {
			e.texts = pgtext.Append(e.texts, v, i) // which is valid UTF-8, as Arrow demands
		}
		e.lengths = append(e.lengths, int64(len(e.texts)-start))
	}
	return codec.AppendSized(codec.AppendSized(dst, e.texts), bytesOf(e.lengths))
}
