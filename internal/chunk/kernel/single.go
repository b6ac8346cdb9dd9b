package kernel

import (
	"encoding/binary"
	"math"
	"slices"
)

// PackSingles appends the four bytes of each value as a float32, least significant first.
func PackSingles(dst []byte, a []float64) []byte {
	dst = slices.Grow(dst, 4*len(a))
	out := dst[len(dst) : len(dst)+4*len(a)]
	n := widelyVectorised(len(a), group)
	if n > 0 {
		packSinglesAVX512(out, a[:n])
	} else if n = vectorised(len(a), lanes); n > 0 {
		packSinglesAVX2(out, a[:n])
	}
	for i := n; i < len(a); i++ {
		binary.LittleEndian.PutUint32(out[4*i:], math.Float32bits(float32(a[i])))
	}
	return dst[:len(dst)+len(out)]
}

// UnpackSingles undoes [PackSingles], for as many values as a has.
func UnpackSingles(dst []float64, a []byte) {
	dst = dst[:len(a)/4]
	n := vectorised(len(dst), lanes)
	if n > 0 {
		unpackSinglesAVX2(dst[:n], a)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(a[4*i:])))
	}
}

// SinglesToBits sets dst[i] to the bits of a[i] as a float32.
func SinglesToBits(dst []int64, a []float64) {
	n := vectorised(len(dst), lanes)
	if n > 0 {
		singlesToBitsAVX2(dst[:n], a[:n])
	}
	for i := n; i < len(dst); i++ {
		dst[i] = int64(math.Float32bits(float32(a[i])))
	}
}

// BitsToSingles sets dst[i] to the float32 whose bits are the low half of a[i], and reports whether any is a NaN.
// The two may share their memory.
func BitsToSingles(dst []float64, a []int64) (hasNaN bool) {
	if wide := widelyVectorised(len(dst), group); wide > 0 {
		hasNaN = bitsToSinglesAVX512(dst[:wide], a[:wide]) != 0
		dst, a = dst[wide:], a[wide:]
	}
	n := vectorised(len(dst), lanes)
	if n > 0 {
		bitsToSinglesAVX2(dst[:n], a[:n])
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float64(math.Float32frombits(uint32(a[i])))
	}
	_, _, inRest := MinMaxFloats(dst)
	return hasNaN || inRest
}
