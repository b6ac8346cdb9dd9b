package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// unrolled is how many vectors a reduction takes at a time, each with accumulators of its own.
const unrolled = 4

func reduceKernels() {
	sumInts()
	sumFloats()
	minMaxInts()
	minMaxFloats()
	countInts()
	firstWhere("firstEqual", func(a, b reg.VecVirtual) { asm.VPCMPEQQ(b, a, a) })
	firstWhere("mismatch", func(a, b reg.VecVirtual) {
		asm.VPCMPEQQ(b, a, a)
		asm.VPCMPEQQ(zeros(), a, a)
	})
	firstWhere("firstGreater", func(a, b reg.VecVirtual) { asm.VPCMPGTQ(b, a, a) })
}

func accumulators(start func() reg.VecVirtual) (all [unrolled]reg.VecVirtual) {
	for k := range all {
		all[k] = start()
	}
	return all
}

// eachVector emits a loop over the argument a that gives body each of the unrolled vectors.
func eachVector(body func(k int, vector operand.Mem)) {
	a := base("a")
	loop("next", length("a"), unrolled*lanes, func(i reg.Register) {
		for k := range unrolled {
			body(k, element(a, i).Offset(k*vectorBytes))
		}
	})
}

// fold combines all lanes of the accumulators, and returns the result in a register.
func fold(all [unrolled]reg.VecVirtual, combine operation) reg.GPVirtual {
	combine(all[0], all[1])
	combine(all[2], all[3])
	combine(all[0], all[2])
	for _, swap := range []operand.U8{0b01001110, 0b10110001} {
		asm.VPERMQ(swap, all[0], all[1])
		combine(all[0], all[1])
	}
	result := asm.GP64()
	asm.VMOVQ(all[0].AsX(), result)
	return result
}

func addInts(a, b reg.VecVirtual) { asm.VPADDQ(b, a, a) }

func sumInts() {
	function("sumInts", "(a []int64) int64")
	sums := accumulators(zeros)
	eachVector(func(k int, vector operand.Mem) { asm.VPADDQ(vector, sums[k], sums[k]) })
	asm.Store(fold(sums, addInts), asm.ReturnIndex(0))
	finish()
}

// sumFloats leaves the folding to Go, where the portable twin shares it.
func sumFloats() {
	function("sumFloats", "(sums *[16]float64, a []float64)")
	sums := accumulators(zeros)
	eachVector(func(k int, vector operand.Mem) { asm.VADDPD(vector, sums[k], sums[k]) })
	dst := operand.Mem{Base: argument("sums")}
	for k, sum := range sums {
		asm.VMOVDQU(sum, dst.Offset(k*vectorBytes))
	}
	finish()
}

func minMaxInts() {
	function("minMaxInts", "(a []int64) (least, greatest int64)")
	keepLess := func(a, b reg.VecVirtual) {
		replace := asm.YMM()
		asm.VPCMPGTQ(b, a, replace)
		asm.VBLENDVPD(replace, b, a, a)
	}
	keepGreater := func(a, b reg.VecVirtual) {
		replace := asm.YMM()
		asm.VPCMPGTQ(a, b, replace)
		asm.VBLENDVPD(replace, b, a, a)
	}
	first := operand.Mem{Base: base("a")}
	start := func() reg.VecVirtual { return load(first) }
	least, greatest := accumulators(start), accumulators(start)
	eachVector(func(k int, vector operand.Mem) {
		v := load(vector)
		keepLess(least[k], v)
		keepGreater(greatest[k], v)
	})
	asm.Store(fold(least, keepLess), asm.Return("least"))
	asm.Store(fold(greatest, keepGreater), asm.Return("greatest"))
	finish()
}

func minMaxFloats() {
	function("minMaxFloats", "(a []float64) (leastBits, greatestBits, nanLanes uint64)")
	// Given a NaN these return their first operand, the accumulator.
	keepLess := func(a, b reg.VecVirtual) { asm.VMINPD(a, b, a) }
	keepGreater := func(a, b reg.VecVirtual) { asm.VMAXPD(a, b, a) }
	least := accumulators(func() reg.VecVirtual { return spreadConstant(math.Float64bits(math.Inf(1))) })
	greatest := accumulators(func() reg.VecVirtual { return spreadConstant(math.Float64bits(math.Inf(-1))) })
	nans := zeros()
	eachVector(func(k int, vector operand.Mem) {
		v := load(vector)
		keepLess(least[k], v)
		keepGreater(greatest[k], v)
		asm.VCMPPD(floatUnordered, v, v, v)
		asm.VPOR(v, nans, nans)
	})
	asm.Store(fold(least, keepLess), asm.Return("leastBits"))
	asm.Store(fold(greatest, keepGreater), asm.Return("greatestBits"))
	asm.Store(signs(nans), asm.Return("nanLanes"))
	finish()
}

// signs returns the sign bit of each lane.
func signs(v reg.VecVirtual) reg.GPVirtual {
	bits := asm.GP64()
	asm.VMOVMSKPD(v, bits.As32())
	return bits
}

func countInts() {
	function("countInts", "(a []int64, low int64, count uint64) int")
	inside, counts := intRange(), accumulators(zeros)
	eachVector(func(k int, vector operand.Mem) { asm.VPSUBQ(inside(vector), counts[k], counts[k]) })
	asm.Store(fold(counts, addInts), asm.ReturnIndex(0))
	finish()
}

// firstWhere emits a kernel that returns the first index at which a test holds, or len(a).
func firstWhere(name string, test operation) {
	function(name, "(a, b []int64) int")
	a, b, n := base("a"), base("b"), length("a")
	var index reg.Register
	var hits reg.GPVirtual
	loop("next", n, lanes, func(i reg.Register) {
		v := load(element(a, i))
		test(v, load(element(b, i)))
		index, hits = i, signs(v)
		asm.TESTQ(hits, hits)
		asm.JNZ(operand.LabelRef("found"))
	})
	asm.Store(n, asm.ReturnIndex(0))
	finish()
	asm.Label("found")
	asm.BSFQ(hits, hits)
	asm.ADDQ(hits, index)
	asm.Store(index, asm.ReturnIndex(0))
	finish()
}
