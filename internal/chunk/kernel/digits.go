package kernel

import (
	"bytes"
	"encoding/binary"
	"math"
)

// Unread is what a field gives that is not spelled as a reader of numbers expects. No field that is gives these bits.
const Unread = -1

// The most bytes of a field that is read as a whole number, and as a decimal. The digits of such a
// decimal and their power of ten are both exact as doubles, so their quotient is rounded only once.
const longestWhole, longestDecimal = 16, 15

// Fields is one field of each of Count lines. That of line i lies between the bytes
// of Text at Ends[i*Stride] and Ends[i*Stride+1], which are not part of it.
type Fields struct {
	Text          []byte
	Ends          []int32
	Stride, Count int
}

// At returns the field of a line.
func (f *Fields) At(line int) []byte {
	return f.Text[f.Ends[line*f.Stride]+1 : f.Ends[line*f.Stride+1]]
}

// vectorised returns the first line that the assembly can take, having checked that all it will touch is there.
// It loads the bytes before a field's end, so it cannot take a field at the very start of the text.
func (f *Fields) vectorised(dst []int64, dstStride int) (first int) {
	if vectorised(f.Count, 1) == 0 {
		return f.Count
	}
	_, _ = dst[(f.Count-1)*dstStride], f.Ends[(f.Count-1)*f.Stride+1]
	for first < f.Count && f.Ends[first*f.Stride+1] < longestWhole {
		first++
	}
	_ = f.At(f.Count - 1)
	return first
}

// ReadWholes sets dst[i*dstStride] to the [Whole] in the field of each line i, and returns how many are [Unread].
func (f *Fields) ReadWholes(dst []int64, dstStride int) (unread int) {
	first := f.vectorised(dst, dstStride)
	if first < f.Count {
		unread = readWholesAVX2(dst[first*dstStride:], dstStride, f.Text, f.Ends[first*f.Stride:], f.Stride, f.Count-first)
	}
	for i := range first {
		dst[i*dstStride] = Whole(f.At(i))
		unread += int(bit(dst[i*dstStride] == Unread))
	}
	return unread
}

// ReadDecimals is [Fields.ReadWholes] for a [Decimal].
func (f *Fields) ReadDecimals(dst []int64, dstStride int) (unread int) {
	first := f.vectorised(dst, dstStride)
	if first < f.Count {
		unread = readDecimalsAVX2(dst[first*dstStride:], dstStride, f.Text, f.Ends[first*f.Stride:], f.Stride, f.Count-first)
	}
	for i := range first {
		dst[i*dstStride] = Decimal(f.At(i))
		unread += int(bit(dst[i*dstStride] == Unread))
	}
	return unread
}

// Whole returns the number in a field of 1 to 16 digits, or else [Unread].
// It is fastest if the field's capacity is at least 8 bytes.
func Whole(field []byte) int64 {
	const wordBytes = 8
	switch n := len(field); {
	case n == 0 || n > longestWhole:
		return Unread
	case n > wordBytes:
		high, low := leadingDigits(binary.LittleEndian.Uint64(field), n-wordBytes), leadingDigits(binary.LittleEndian.Uint64(field[n-wordBytes:]), wordBytes)
		return high*1e8 + low | (high|low)>>63
	case cap(field) >= wordBytes:
		return leadingDigits(binary.LittleEndian.Uint64(field[:wordBytes]), n)
	}
	var padded [wordBytes]byte
	copy(padded[:], field)
	return leadingDigits(binary.LittleEndian.Uint64(padded[:]), len(field))
}

// leadingDigits is [Whole] for the first n bytes of a word, 1 to 8 of them.
func leadingDigits(word uint64, n int) int64 {
	// Pad with leading zeros, then join neighbours into twos, fours and the eight.
	word = (word ^ '0'*eachByte) << (-8 * n & 63)
	if ((word+(0x80-10)*eachByte)|word)&(0x80*eachByte) != 0 {
		return Unread
	}
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(word * (10000<<32 + 1) >> 32)
}

var powersOfTen = [longestDecimal]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// Decimal returns the bits of the double nearest to a field of up to 15 bytes, which are
// some digits and perhaps a point. For any other field it returns [Unread].
func Decimal(field []byte) int64 {
	before, after, _ := bytes.Cut(field, []byte{'.'})
	if len(field) > longestDecimal || len(before)+len(after) == 0 {
		return Unread
	}
	var whole, fraction int64
	if len(before) > 0 {
		whole = Whole(before)
	}
	if len(after) > 0 {
		fraction = Whole(after)
	}
	if whole == Unread || fraction == Unread {
		return Unread
	}
	scale := powersOfTen[len(after)]
	return int64(math.Float64bits(float64(whole*scale+fraction) / float64(scale)))
}
