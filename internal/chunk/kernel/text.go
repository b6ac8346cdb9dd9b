package kernel

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// eachByte has a 1 in each byte of a word.
const eachByte = 0x0101010101010101

// Load64 returns the first 8 bytes of a text as a little-endian number. It compiles to one load.
func Load64(text string) uint64 {
	_ = text[7]
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
}

// Load32 is [Load64] for 4 bytes.
func Load32(text string) uint32 {
	_ = text[3]
	return uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
}

// Most keys are short texts, for which a call to the runtime costs more than the work.
// The loops below take a text of 4 to 16 bytes as two numbers, which overlap if need be.

// ScatterTexts copies each texts[i] to dst[starts[places[i]]:].
func ScatterTexts(dst []byte, starts, places []int32, texts []string) {
	places = places[:len(texts)]
	for i, text := range texts {
		n := len(text)
		to := dst[starts[places[i]]:][:n]
		switch {
		case n > 16 || n < 4:
			copy(to, text)
		case n >= 8:
			binary.LittleEndian.PutUint64(to, Load64(text))
			binary.LittleEndian.PutUint64(to[n-8:], Load64(text[n-8:]))
		default:
			binary.LittleEndian.PutUint32(to, Load32(text))
			binary.LittleEndian.PutUint32(to[n-4:], Load32(text[n-4:]))
		}
	}
}

// AppendUnequalTexts appends each i for which texts[i] differs from others[places[i]].
func AppendUnequalTexts(dst []int32, texts, others []string, places []int32) []int32 {
	texts = texts[:len(places)]
	for i, place := range places {
		var equal bool
		switch a, b, n := texts[i], others[place], len(texts[i]); {
		case n != len(b):
		case n > 16 || n < 4:
			equal = a == b
		case n >= 8:
			equal = (Load64(a)^Load64(b))|(Load64(a[n-8:])^Load64(b[n-8:])) == 0
		default:
			equal = (Load32(a)^Load32(b))|(Load32(a[n-4:])^Load32(b[n-4:])) == 0
		}
		if !equal {
			dst = append(dst, int32(i))
		}
	}
	return dst
}

// SelectUnprintable returns first+i for each text[i] that is below a space or beyond ASCII, and so for each
// tab and each line's end. It overwrites dst and reuses its memory.
func SelectUnprintable(dst []int32, text []byte, first int) []int32 {
	const vectorBytes = 32
	dst = slices.Grow(dst[:0], len(text))
	i := vectorised(len(text), vectorBytes)
	if i > 0 {
		dst = dst[:selectUnprintableAVX2(dst[:i], text[:i], first)]
	}
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		printable := (word&(0x7f*eachByte) + (0x80-' ')*eachByte) &^ word
		for hits := ^printable & (0x80 * eachByte); hits != 0; hits &= hits - 1 {
			dst = append(dst, int32(first+i+bits.TrailingZeros64(hits)/8))
		}
	}
	for ; i < len(text); i++ {
		if int8(text[i]) < ' ' {
			dst = append(dst, int32(first+i))
		}
	}
	return dst
}
