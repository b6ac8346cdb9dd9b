package kernel

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkKernels times a batch of values. Run it with -tags purego for the portable twins,
// and with GODEBUG=cpu.avx512f=off for those in AVX2.
func BenchmarkKernels(b *testing.B) {
	const n, width = 4096, 14
	r := rand.New(rand.NewPCG(1, 1))
	ints, floats := make([]int64, n), make([]float64, n)
	for i := range ints {
		ints[i], floats[i] = r.Int64N(10_000), r.Float64()
	}
	packed := append(Pack(nil, ints, width, 0), make([]byte, loadBytes)...)
	intsOut, floatsOut, selection, room := make([]int64, n), make([]float64, n), make([]int32, 0, n), make([]byte, 0, 8*n)
	for _, kernel := range []struct {
		name string
		run  func()
	}{
		{"Pack", func() { Pack(room, ints, width, 0) }},
		{"Unpack", func() { Unpack(intsOut, packed, width, 0) }},
		{"UnpackFloats", func() { UnpackFloats(floatsOut, packed, width, 0, 1e4) }},
		{"AppendPacked", func() { AppendPacked(selection, packed, 0, n, width, 9000, 9999) }},
		{"SumPacked", func() { SumPacked(packed, 0, n, width, 9000, 9999) }},
		{"PrefixSum", func() { PrefixSum(intsOut, 0) }},
		{"AddInts", func() { AddInts(intsOut, ints, ints) }},
		{"MulIntConst", func() { MulIntConst(intsOut, ints, 3) }},
		{"CompareInts", func() { CompareInts(intsOut, ints, Lt, 5000) }},
		{"SelectInts", func() { SelectInts(selection, ints, 0, 5000) }},
		{"SelectFloats", func() { SelectFloats(selection, floats, 0, 0.5) }},
		{"Blend", func() { Blend(floatsOut, ints, floats, floats[:1]) }},
		{"SumFloats", func() { SumFloats(floats) }},
		{"MinMaxInts", func() { MinMaxInts(ints) }},
		{"MinMaxFloats", func() { MinMaxFloats(floats) }},
	} {
		b.Run(kernel.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				kernel.run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/value")
		})
	}
}
