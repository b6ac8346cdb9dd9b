package arrowstream

import (
	"encoding/binary"
	"unicode/utf8"
	"unsafe"

	"github.com/x448/float16"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/dates"
	"arrayd/internal/formats"
)

// decode makes v the values from to to-1 of a column. Its texts share the column's memory, and have not been checked.
func decode(v *chunk.Vector, c *column, from, to int) error {
	v.Reset(c.t.afl, to-from)
	switch values := c.values[from*c.t.width:]; c.t.kind {
	case nullKind:
	case boolKind:
		for i := range v.Ints {
			v.Ints[i] = bit(c.values, from+i)
		}
	case intKind:
		decodeIntegers(v.Ints, values, c.t)
	case floatKind:
		decodeFloats(v.Floats, values, c.t.width)
	case dateKind, timestampKind:
		decodeIntegers(v.Ints, values, c.t)
		toSeconds(v, c.t.perSecond)
	default:
		if err := decodeTexts(v.Texts, c, from); err != nil {
			return err
		}
	}
	if c.words != nil {
		return lookUp(v, c, from)
	}
	markNulls(v, c, from, to)
	return nil
}

func markNulls(v *chunk.Vector, c *column, from, to int) {
	if c.validity == nil && c.t.kind != nullKind {
		return
	}
	for i := range to - from {
		if c.t.kind == nullKind || c.isNull(from+i) {
			v.SetNull(i, 0)
		}
	}
}

// lookUp replaces the indexes in v by their words.
func lookUp(v *chunk.Vector, c *column, from int) error {
	words := formats.LengthOf(c.words)
	indexes := make([]int32, len(v.Ints))
	for i, index := range v.Ints {
		if c.isNull(from + i) {
			continue
		}
		if index < 0 || index >= int64(words) {
			return c.damaged("an index lies outside its dictionary")
		}
		indexes[i] = int32(index)
	}
	if words == 0 { // so all are null
		v.Reset(c.words.Type, len(indexes))
	} else {
		v.Gather(c.words, indexes)
	}
	markNulls(v, c, from, from+len(indexes))
	return nil
}

func decodeIntegers(dst []int64, values []byte, t dataType) {
	switch t.width {
	case 1:
		for i := range dst {
			dst[i] = int64(int8(values[i]))
		}
	case 2:
		for i := range dst {
			dst[i] = int64(int16(binary.LittleEndian.Uint16(values[2*i:])))
		}
	case 4:
		for i := range dst {
			dst[i] = int64(int32(binary.LittleEndian.Uint32(values[4*i:])))
		}
	default:
		copy(bytesOf(dst), values)
		return
	}
	if t.afl.IsUnsigned() {
		for i := range dst {
			dst[i] &= 1<<(8*t.width) - 1
		}
	}
}

func decodeFloats(dst []float64, values []byte, width int) {
	switch width {
	case 2:
		for i := range dst {
			dst[i] = float64(float16.Frombits(binary.LittleEndian.Uint16(values[2*i:])).Float32())
		}
	case 4:
		kernel.UnpackSingles(dst, values[:4*len(dst)])
	default:
		copy(bytesOf(dst), values)
	}
}

// toSeconds rounds times down to whole seconds.
func toSeconds(v *chunk.Vector, perSecond int64) {
	if perSecond == 0 {
		kernel.MulIntConst(v.Ints, v.Ints, dates.SecondsPerDay)
		return
	}
	for i, count := range v.Ints {
		v.Ints[i] = count / perSecond
		if count%perSecond < 0 {
			v.Ints[i]--
		}
		if v.Type == array.DatetimeTZ {
			v.Ints[i] = array.PackTZ(v.Ints[i], 0)
		}
	}
}

func decodeTexts(dst []string, c *column, from int) error {
	for i := range dst {
		var text []byte
		switch at := from + i; {
		case c.isNull(at): // its view may be anything
		case c.t.isView():
			if text = viewedText(c.values[16*at:][:16], c.texts); text == nil {
				return c.damaged("a view lies outside its buffer")
			}
		default:
			text = c.texts[0][c.offset(at):c.offset(at+1)]
		}
		dst[i] = unsafe.String(unsafe.SliceData(text), len(text)) // a message's body never changes
	}
	return nil
}

// viewedText returns nil if the view is damaged. A view is a length, and then either a short text, or
// a long text's first bytes, the number of its buffer and its offset there. All but a short text take 4 bytes.
func viewedText(view []byte, buffers [][]byte) []byte {
	number := func(place int) int { return int(binary.LittleEndian.Uint32(view[4*place:])) }
	length, buffer, offset := number(0), number(2), number(3)
	if inline := view[4:]; length <= len(inline) {
		return inline[:length]
	}
	if buffer >= len(buffers) || offset+length > len(buffers[buffer]) {
		return nil
	}
	return buffers[buffer][offset : offset+length]
}

// checkTexts is apart from decoding, since views may share their bytes and so must be measured first.
func checkTexts(v *chunk.Vector, c *column) error {
	if c.t.afl != array.String { // which a dictionary's indexes are not; its words were checked when they came
		return nil
	}
	for _, text := range v.Texts {
		if !utf8.ValidString(text) {
			return c.damaged("a string is not valid UTF-8")
		}
	}
	return nil
}
