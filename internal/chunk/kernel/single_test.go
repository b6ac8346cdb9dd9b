package kernel

import (
	"bytes"
	"math"
	"testing"
)

func TestSingles(t *testing.T) {
	forLengths(t, func(t trial) {
		a := each(t, func(int) float64 { return float64(t.int()>>15) / 7 })
		bits := each(t, func(i int) int64 { return int64(math.Float32bits(float32(a[i]))) })
		rounded := func(i int) float64 { return float64(float32(a[i])) }
		packed := PackSingles([]byte{1}, a)
		if !bytes.Equal(packed, append([]byte{1}, packBitByBit(bits, 32, 0)...)) {
			t.Errorf("PackSingles of %v gave %v", a, packed)
		}
		fills(t, "UnpackSingles", func(dst []float64) { UnpackSingles(dst, packed[1:]) }, rounded)
		fills(t, "SinglesToBits", func(dst []int64) { SinglesToBits(dst, a) }, func(i int) int64 { return bits[i] })
		fills(t, "BitsToSingles", func(dst []float64) { BitsToSingles(dst, bits) }, rounded)
		dst := make([]float64, len(bits))
		t.same("no NaN", BitsToSingles(dst, bits), false)
		if t.n > 0 {
			bits[t.IntN(t.n)] = int64(math.Float32bits(float32(math.NaN())))
			t.same("a NaN", BitsToSingles(dst, bits), true)
		}
	})
}
