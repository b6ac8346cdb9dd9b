package pgtext

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

const asciiZeros = 0x3030303030303030

// eightDigits spreads n, below 1e8, over eight bytes of 0 to 9, the first digit lowest.
// Each step halves every group of digits at once, dividing by multiplication.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}

// appendDigits appends the first n of the digits that [eightDigits] made.
func appendDigits(dst []byte, digits uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, digits|asciiZeros)[:len(dst)+n]
}

// AppendUint appends n in decimal.
func AppendUint(dst []byte, n uint64) []byte {
	switch {
	case n < 10:
		return append(dst, '0'+byte(n))
	case n < 1e8:
		digits := eightDigits(n)
		zeros := bits.TrailingZeros64(digits) / 8
		return appendDigits(dst, digits>>(8*zeros), 8-zeros)
	}
	return appendDigits(AppendUint(dst, n/1e8), eightDigits(n%1e8), 8)
}

// AppendInt appends n in decimal.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	return AppendUint(dst, uint64(n))
}

// AppendDouble appends the shortest text that reads back as f.
func AppendDouble(dst []byte, f float64) []byte {
	size := math.Abs(f)
	if !(1e-4 <= size && size < 1e15) && f != 0 {
		return appendExponent(dst, f, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	whole := int64(size)
	if float64(whole) == size {
		return AppendUint(dst, uint64(whole))
	}
	// Measurements mostly have few decimals. No two decimals of up to 15 digits share a
	// double, so one that reads back as f is the shortest.
	if size < 1e7 {
		if scaled := int64(size*1e8 + 0.5); float64(scaled)/1e8 == size {
			decimals := eightDigits(uint64(scaled - whole*1e8))
			dst = append(AppendUint(dst, uint64(whole)), '.')
			return appendDigits(dst, decimals, 8-bits.LeadingZeros64(decimals)/8)
		}
	}
	return strconv.AppendFloat(dst, size, 'f', -1, 64)
}

func appendFloat(dst []byte, f float32) []byte {
	if size := max(f, -f); !(1e-4 <= size && size < 1e6) && f != 0 {
		return appendExponent(dst, float64(f), 32)
	}
	return strconv.AppendFloat(dst, float64(f), 'f', -1, 32)
}

func appendExponent(dst []byte, f float64, bitSize int) []byte {
	switch {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, bitSize)
}
