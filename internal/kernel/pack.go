package kernel

import "encoding/binary"

// PackedSize returns the bytes that n values of the given width in bits take.
func PackedSize(n, width int) int { return (n*width + 7) / 8 }

// Pack appends the low width bits of each value minus base, least significant bit first.
func Pack(dst []byte, values []int64, width int, base int64) []byte {
	end := len(dst) + PackedSize(len(values), width)
	mask := uint64(1)<<width - 1
	var word uint64
	filled := 0
	for _, value := range values {
		field := uint64(value-base) & mask
		word |= field << filled
		if filled += width; filled >= 64 {
			dst = binary.LittleEndian.AppendUint64(dst, word)
			filled -= 64
			word = field >> (width - filled)
		}
	}
	return binary.LittleEndian.AppendUint64(dst, word)[:end]
}

// Unpack undoes [Pack]. It is fastest if src goes on for 16 bytes past the packed values.
func Unpack(dst []int64, src []byte, width int, base int64) {
	for i := range dst {
		dst[i] = base + Field(src, i, width)
	}
}

// Field returns the i-th of the packed values in src, without their base.
func Field(src []byte, i, width int) int64 {
	at, shift := i*width/8, i*width%8
	var bytes [9]byte
	copy(bytes[:], src[at:])
	word := binary.LittleEndian.Uint64(bytes[:])>>shift | uint64(bytes[8])<<(64-shift)
	return int64(word & (1<<width - 1))
}
