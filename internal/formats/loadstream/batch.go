package loadstream

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
)

// fewRegions is the most regions that are sent plainly. Choosing and opening an encoding for each
// column takes longer than writing out so few values.
const fewRegions = 48

// SetBatch makes b the frame's regions. It reuses the memory of [Regions.Batch].
func (r *Regions) SetBatch(b *chunk.Batch) {
	r.Count, r.Plain = b.Len, b.Len <= fewRegions
	if r.Plain {
		r.Batch = appendPlain(r.Batch[:0], b)
	} else {
		r.Batch = block.AppendBatch(r.Batch[:0], b)
	}
}

// DecodeBatch sets b to the frame's regions. It checks only that they can be decoded.
func (r *Regions) DecodeBatch(b *chunk.Batch) error {
	if r.Plain {
		return decodePlain(b, r.Batch, r.Count)
	}
	return block.DecodeBatch(b, r.Batch)
}

// hasNulls is added to the type of a plain column that has a byte for each value, 1 for a null and otherwise 0.
const hasNulls = 0x80

// appendPlain appends the number of columns, and then each column's type, nulls and values.
func appendPlain(dst []byte, b *chunk.Batch) []byte {
	dst = appendCount(dst, len(b.Cols))
	for c := range b.Cols {
		v := &b.Cols[c]
		dst = append(dst, byte(v.Type))
		if len(v.Nulls) > 0 {
			dst[len(dst)-1] |= hasNulls
			for i := range b.Len {
				dst = append(dst, flag(v.IsNull(i)))
			}
		}
		dst = appendPlainValues(dst, v, b.Len)
	}
	return dst
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func appendPlainValues(dst []byte, v *chunk.Vector, n int) []byte {
	switch v.Type {
	case array.Double:
		for i := range n {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float(i)))
		}
	case array.String:
		for i := range n {
			dst = appendText(dst, v.Text(i))
		}
	default:
		for i := range n {
			dst = binary.AppendUvarint(dst, uint64(v.Int(i)))
		}
	}
	return dst
}

var errPlainBatch = errors.New("a plain batch is malformed")

func decodePlain(b *chunk.Batch, data []byte, count int) error {
	columns, at := binary.Uvarint(data)
	// Each value takes a byte or more, which bounds the memory that a frame can ask for.
	if at <= 0 || columns > uint64(len(data)/max(count, 1)) {
		return errPlainBatch
	}
	b.Len, b.Cols = count, slices.Grow(b.Cols[:0], int(columns))[:columns]
	data = data[at:]
	for c := range b.Cols {
		var ok bool
		if data, ok = decodePlainColumn(&b.Cols[c], data, count); !ok {
			return errPlainBatch
		}
	}
	if len(data) > 0 {
		return errPlainBatch
	}
	return nil
}

func decodePlainColumn(v *chunk.Vector, data []byte, count int) (rest []byte, ok bool) {
	if len(data) <= count || !isFeatureType(array.Type(data[0]&^hasNulls)) {
		return nil, false
	}
	v.Reset(array.Type(data[0]&^hasNulls), count)
	var nulls []byte
	if data[0]&hasNulls != 0 {
		nulls = data[1:][:count]
	}
	data = data[1+len(nulls):]
	switch v.Type {
	case array.Double:
		rest, ok = decodeDoubles(v.Floats, data)
	case array.String:
		rest, ok = decodeTexts(v.Texts, data)
	default:
		rest, ok = decodeIntegers(v.Ints, data)
	}
	for i, null := range nulls {
		if null != 0 {
			v.SetNull(i, 0)
		}
	}
	return rest, ok
}

func decodeIntegers(values []int64, data []byte) (rest []byte, ok bool) {
	for i := range values {
		bits, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, false
		}
		values[i], data = int64(bits), data[size:]
	}
	return data, true
}

func decodeDoubles(values []float64, data []byte) (rest []byte, ok bool) {
	if len(data) < 8*len(values) {
		return nil, false
	}
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return data[8*len(values):], true
}

// decodeTexts finds the end of the texts first, so that they can all share one copy of their bytes.
func decodeTexts(values []string, data []byte) (rest []byte, ok bool) {
	end := 0
	for range values {
		length, size := binary.Uvarint(data[end:])
		if size <= 0 || length > uint64(len(data)-end-size) {
			return nil, false
		}
		end += size + int(length)
	}
	all, at := string(data[:end]), 0
	for i := range values {
		length, size := binary.Uvarint(data[at:])
		at += size + int(length)
		values[i] = all[at-int(length) : at]
	}
	return data[end:], true
}

func isFeatureType(t array.Type) bool {
	return t == array.Int64 || t == array.Double || t == array.String
}
