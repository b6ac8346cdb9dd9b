package kernel

import (
	"encoding/binary"
	"slices"
)

// PackedSize returns the bytes that n values of the given width in bits take.
func PackedSize(n, width int) int { return (n*width + 7) / 8 }

func maskOf(width int) uint64 { return 1<<uint(width) - 1 }

// Pack appends the low width bits of each value minus base, least significant bit first.
// It may write over 8 bytes past the end of the result.
func Pack(dst []byte, values []int64, width int, base int64) []byte {
	if width == 0 {
		return dst
	}
	size, mask := PackedSize(len(values), width), maskOf(width)
	dst = slices.Grow(dst, size+8)
	out := dst[len(dst) : len(dst)+size+8]
	if n := vectorised(len(values), group); n > 0 && 2 <= width && width <= widestPacked {
		packAVX2(out, values[:n], width, &layouts[width].pairShifts, mask, base)
		out, values = out[n/group*width:], values[n:]
	}
	if width == 64 {
		for i, value := range values {
			binary.LittleEndian.PutUint64(out[8*i:8*i+8], uint64(value-base))
		}
		return dst[:len(dst)+size]
	}
	var word uint64
	var filled uint
	for _, value := range values {
		field := uint64(value-base) & mask
		word |= field << (filled & 63)
		filled += uint(width)
		if filled >= 64 {
			binary.LittleEndian.PutUint64(out, word)
			out, filled = out[8:], filled-64
			word = field >> (uint(width) - filled)
		}
	}
	binary.LittleEndian.PutUint64(out, word)
	return dst[:len(dst)+size]
}

// Unpack undoes [Pack]. It is fastest if src goes on for 16 bytes past the packed values.
func Unpack(dst []int64, src []byte, width int, base int64) {
	if width == 0 {
		Fill(dst, base)
		return
	}
	n := 0
	if l := &layouts[width]; width <= widestUnpacked || width == 64 {
		if wide := widelyLoadable(len(dst), group, width, len(src)); wide > 0 {
			unpackAVX512(dst[:wide], src, width, &l.permutation64, &l.shifts64, maskOf(width), base)
			dst, src = dst[wide:], src[wide/group*width:]
		}
		if n = loadable(len(dst), width, len(src)); n > 0 {
			unpackAVX2(dst[:n], src, width, &l.shuffle64, &l.shifts64, maskOf(width), base)
		}
	}
	for mask := maskOf(width); n < len(dst); n++ {
		if at := uint(n * width); fitsWord(src, at, width) {
			dst[n] = base + int64(wordAt(src, at)&mask)
		} else {
			dst[n] = base + Field(src, n, width)
		}
	}
}

// UnpackAt is [Unpack] for the values at the given indexes.
func UnpackAt(dst []int64, src []byte, indexes []int32, width int, base int64) {
	dst, done := dst[:len(indexes)], 0
	if n := vectorised(len(dst), lanes); n > 0 && len(src) >= 8 && (width <= widestUnpacked || width == 64) {
		done = unpackAtAVX2(dst[:n], src, indexes, width, maskOf(width), base)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = base + Field(src, int(indexes[i]), width)
	}
}

// fitsWord reports whether one load of 8 bytes can fetch the value that starts at a bit.
func fitsWord(src []byte, at uint, width int) bool {
	return at/8+8 <= uint(len(src)) && at%8+uint(width) <= 64
}

func wordAt(src []byte, at uint) uint64 {
	return binary.LittleEndian.Uint64(src[at/8:at/8+8]) >> (at % 8)
}

// Field returns the i-th of the packed values in src, without their base.
func Field(src []byte, i, width int) int64 {
	at := uint(i * width)
	if fitsWord(src, at, width) {
		return int64(wordAt(src, at) & maskOf(width))
	}
	var bytes [9]byte
	copy(bytes[:], src[at/8:])
	return int64((wordAt(bytes[:], at%8) | uint64(bytes[8])<<(64-at%8)) & maskOf(width))
}

// AppendPacked appends the indexes, from from to to-1, of the packed values that without their
// base lie from low to high. It may write over as many as to-from elements past the end of dst.
func AppendPacked(dst []int32, src []byte, from, to, width int, low, high uint64) []int32 {
	if high = min(high, maskOf(width)); low > high {
		return dst
	}
	dst = slices.Grow(dst, to-from)
	for ; from%group != 0 && from < to; from++ {
		if uint64(Field(src, from, width))-low <= high-low {
			dst = append(dst, int32(from))
		}
	}
	l, rest := &layouts[width], src[from/group*width:]
	if n := widelyLoadable(to-from, wideGroup, width, len(rest)); n > 0 && width <= widestSelected {
		var first [wideGroup]int32
		AppendIndexes(first[:0], from, from+wideGroup)
		found := selectPackedAVX512(dst[len(dst):len(dst)+n], rest, &first, width, &l.permutation32, &l.wideShifts32, maskOf(width), low, high-low)
		dst, from, rest = dst[:len(dst)+found], from+n, rest[n/group*width:]
	}
	if n := loadable(to-from, width, len(rest)); n > 0 && width <= widestSelected {
		found := selectPackedAVX2(dst[len(dst):len(dst)+n], rest, from, width, &l.shuffle32, &l.shifts32, maskOf(width), low, high-low)
		dst, from = dst[:len(dst)+found], from+n
	}
	if high-low == maskOf(64) {
		return AppendIndexes(dst, from, to)
	}
	var strip [16 * group]int64
	for ; from < to; from += len(strip) {
		values := strip[:min(len(strip), to-from)]
		Unpack(values, src[from/group*width:], width, 0)
		dst = appendFrom(dst, values, int64(low), high-low+1, from)
	}
	return dst
}
