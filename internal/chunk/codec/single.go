package codec

import (
	"math"

	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
)

// single holds floats that fit 32 bits, by those bits.
type single struct{ bits decoder[int64] }

func writeSingle(e *Encoder, dst []byte, values []float64) ([]byte, bool) {
	e.converted = reuse.Resized(e.converted, len(values))
	e.restored = reuse.Resized(e.restored, stripCells)
	for from := 0; from < len(values); from += stripCells {
		strip := values[from:min(from+stripCells, len(values))]
		bits, restored := e.converted[from:][:len(strip)], e.restored[:len(strip)]
		kernel.SinglesToBits(bits, strip)
		if hasNaN(strip) {
			for i, value := range strip {
				bits[i] = int64(shorten(value))
			}
		}
		widenAll(restored, bits)
		if kernel.Mismatch(kernel.Bits(strip), kernel.Bits(restored)) < len(strip) {
			return dst, false
		}
	}
	return e.appendInts(dst, e.converted), true
}

func openSingle(in *Input, n int) decoder[float64] { return single{open(in, intEncodings, n)} }

func (s single) read(dst []float64, from int) error {
	err := s.bits.read(kernel.Bits(dst), from)
	widenAll(dst, kernel.Bits(dst))
	return err
}

func (s single) gather(dst []float64, cells []int32) error {
	err := s.bits.gather(kernel.Bits(dst), cells)
	widenAll(dst, kernel.Bits(dst))
	return err
}

// A NaN keeps its sign and the low bits of its payload, where Go's own NaN has its mark.
// The processor's conversion would keep the high ones.
const (
	signBit, quietNaN, nanPayload = 1 << 31, 0x7fc0_0000, 1<<22 - 1
	wideQuietNaN                  = 0x7ff8 << 48
)

func shorten(value float64) uint32 {
	bits := math.Float64bits(value)
	if math.IsNaN(value) {
		return uint32(bits>>32)&signBit | quietNaN | uint32(bits)&nanPayload
	}
	return math.Float32bits(float32(value))
}

func widen(bits uint32) float64 {
	if bits&quietNaN == quietNaN {
		return math.Float64frombits(uint64(bits&signBit)<<32 | wideQuietNaN | uint64(bits&nanPayload))
	}
	return float64(math.Float32frombits(bits))
}

// widenAll is [widen] for many values. The two slices may share their memory.
func widenAll(dst []float64, bits []int64) {
	if anyNaN := kernel.BitsToSingles(dst, bits); !anyNaN {
		return
	}
	for i, value := range dst {
		if math.IsNaN(value) { // the processor has put the payload in the high bits
			const addedBits = 52 - 23
			wide := math.Float64bits(value)
			dst[i] = widen(uint32(wide>>32)&signBit | quietNaN | uint32(wide>>addedBits)&nanPayload)
		}
	}
}

func hasNaN(values []float64) bool {
	_, _, found := kernel.MinMaxFloats(values)
	return found
}
