package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wideKernels are twins in AVX-512 of the kernels that decoding is made of. One permutation of 64 bytes puts
// twice as many values in their lanes as AVX2's two loads and a shuffle do.
func wideKernels() {
	const (
		layout32 = "permutation *[64]byte, shifts *[16]uint32, mask uint64"
		packed   = "src []byte, n, width int, " + layout32
	)

	wideFunction("sumPacked", "(sums *[16]uint32, "+packed+")")
	sums := wideZeros()
	eachWideGroup(argument("n"), func(v reg.VecVirtual) { asm.VPADDD(v, sums, sums) })
	asm.VMOVDQU32(sums, operand.Mem{Base: argument("sums")})
	finish()

	// This one sums the values less low, and returns their number.
	wideFunction("sumPackedBetween", "(sums *[16]uint32, "+packed+", low, span uint64) int")
	sums, count, between := wideZeros(), asm.GP64(), wideRange()
	asm.XORQ(count, count)
	eachWideGroup(argument("n"), func(v reg.VecVirtual) {
		inside := between(v)
		asm.VPADDD(v, sums, inside, sums)
		addHits(inside, count)
	})
	asm.VMOVDQU32(sums, operand.Mem{Base: argument("sums")})
	asm.Store(count, asm.ReturnIndex(0))
	finish()

	wideFunction("selectPacked", "(dst []int32, src []byte, first *[16]int32, width int, "+layout32+", low, span uint64) int")
	dst, found, between := base("dst"), asm.GP64(), wideRange()
	asm.XORQ(found, found)
	indexes, step := wideLoad("first"), asm.GP64()
	asm.MOVQ(operand.U32(2*group), step)
	steps := asm.ZMM()
	asm.VPBROADCASTD(step.As32(), steps)
	eachWideGroup(length("dst"), func(v reg.VecVirtual) {
		inside, kept := between(v), asm.ZMM()
		asm.VPCOMPRESSD_Z(indexes, inside, kept) // straight to memory is many times slower on some processors
		asm.VMOVDQU32(kept, narrowElement(dst, found))
		asm.VPADDD(steps, indexes, indexes)
		addHits(inside, found)
	})
	asm.Store(found, asm.ReturnIndex(0))
	finish()

	wideUnpack()
	widePrefixSum()
	wideMultiply()
	wideMismatch()
	wideSingles()
}

// wideMismatch returns the start of the first sixteen values in which a and b differ, or len(a).
func wideMismatch() {
	const notEqual = 4
	wideFunction("mismatch", "(a, b []int64) int")
	a, b := base("a"), base("b")
	var done reg.Register
	loop("next", length("a"), 2*group, func(i reg.Register) {
		done = i
		var differ [2]reg.OpmaskVirtual
		for half := range differ {
			v := asm.ZMM()
			differ[half] = asm.K()
			asm.VMOVDQU64(element(a, i).Offset(2*half*vectorBytes), v)
			asm.VPCMPQ(operand.U8(notEqual), element(b, i).Offset(2*half*vectorBytes), v, differ[half])
		}
		asm.KORTESTW(differ[0], differ[1])
		asm.JNZ(operand.LabelRef("found"))
	})
	asm.Label("found")
	asm.Store(done, asm.ReturnIndex(0))
	finish()
}

func wideSingles() {
	wideFunction("packSingles", "(dst []byte, a []float64)")
	dst, a := base("dst"), base("a")
	loop("next", length("a"), group, func(i reg.Register) {
		v := asm.ZMM()
		asm.VMOVDQU64(element(a, i), v)
		asm.VCVTPD2PS(v, v.AsY())
		asm.VMOVDQU(v.AsY(), narrowElement(dst, i))
	})
	finish()

	// This one returns other than 0 if there is a NaN.
	const unordered = 3
	wideFunction("bitsToSingles", "(dst []float64, a []int64) int")
	dst, a, nans := base("dst"), base("a"), asm.K()
	asm.KXORW(nans, nans, nans)
	loop("next", length("dst"), group, func(i reg.Register) {
		v, isNaN := asm.ZMM(), asm.K()
		asm.VMOVDQU64(element(a, i), v)
		asm.VPMOVQD(v, v.AsY())
		asm.VCVTPS2PD(v.AsY(), v)
		asm.VCMPPD(operand.U8(unordered), v, v, isNaN)
		asm.KORW(isNaN, nans, nans)
		asm.VMOVDQU64(v, element(dst, i))
	})
	found := asm.GP64()
	asm.KMOVW(nans, found.As32())
	asm.Store(found, asm.ReturnIndex(0))
	finish()
}

// widePrefixSum adds to each lane those 1, 2 and 4 lanes before it.
func widePrefixSum() {
	wideFunction("prefixSum", "(values []int64, start int64)")
	values, carry, zero, lastLane, seven := base("values"), asm.ZMM(), wideZeros(), asm.ZMM(), asm.GP64()
	asm.VPBROADCASTQ(argument("start"), carry)
	asm.MOVQ(operand.U32(group-1), seven)
	asm.VPBROADCASTQ(seven, lastLane)
	loop("next", length("values"), group, func(i reg.Register) {
		v, moved := asm.ZMM(), asm.ZMM()
		asm.VMOVDQU64(element(values, i), v)
		for distance := 1; distance < group; distance *= 2 {
			asm.VALIGNQ(operand.U8(group-distance), zero, v, moved)
			asm.VPADDQ(moved, v, v)
		}
		asm.VPERMQ(v, lastLane, moved)
		asm.VPADDQ(carry, v, v)
		asm.VPADDQ(moved, carry, carry) // the only step that waits for the vector before
		asm.VMOVDQU64(v, element(values, i))
	})
	finish()
}

// wideMultiply has one instruction for what takes AVX2 three multiplications of 32 bits.
func wideMultiply() {
	wideFunction("multiply", "(dst, a, b []int64)")
	dst, a, b := base("dst"), base("a"), base("b")
	loop("next", length("dst"), group, func(i reg.Register) {
		v := asm.ZMM()
		asm.VMOVDQU64(element(a, i), v)
		asm.VPMULLQ(element(b, i), v, v)
		asm.VMOVDQU64(v, element(dst, i))
	})
	finish()
}

func wideUnpack() {
	wideFunction("unpack", "(dst []int64, src []byte, width int, permutation *[64]byte, shifts *[8]uint64, mask uint64, base int64)")
	dst, src, width := base("dst"), base("src"), argument("width")
	permutation, shifts, mask, reference := wideLoad("permutation"), wideLoad("shifts"), asm.ZMM(), asm.ZMM()
	asm.VPBROADCASTQ(argument("mask"), mask)
	asm.VPBROADCASTQ(argument("base"), reference)
	loop("next", length("dst"), group, func(i reg.Register) {
		v := asm.ZMM()
		asm.VPERMB(operand.Mem{Base: src}, permutation, v)
		advance(src, width)
		asm.VPSRLVQ(shifts, v, v)
		asm.VPANDQ(mask, v, v)
		asm.VPADDQ(reference, v, v)
		asm.VMOVDQU64(v, element(dst, i))
	})
	finish()
}

func wideFunction(name, signature string) {
	asm.TEXT(name+"AVX512", asm.NOSPLIT, "func"+signature)
	asm.Pragma("noescape")
}

func wideZeros() reg.VecVirtual {
	v := asm.ZMM()
	asm.VPXORD(v, v, v)
	return v
}

// wideLoad returns the 64 bytes that an argument points to.
func wideLoad(name string) reg.VecVirtual {
	v := asm.ZMM()
	asm.VMOVDQU64(operand.Mem{Base: argument(name)}, v)
	return v
}

// wideSpread returns a vector with the low 32 bits of an argument in each of sixteen lanes.
func wideSpread(name string) reg.VecVirtual {
	v, value := asm.ZMM(), asm.GP64()
	asm.Load(asm.Param(name), value)
	asm.VPBROADCASTD(value.As32(), v)
	return v
}

// wideRange returns a test that takes `low` from each lane, and marks those that are then at most `span`.
func wideRange() func(v reg.VecVirtual) reg.OpmaskVirtual {
	const lessOrEqual = 2
	low, span := wideSpread("low"), wideSpread("span")
	return func(v reg.VecVirtual) reg.OpmaskVirtual {
		inside := asm.K()
		asm.VPSUBD(low, v, v)
		asm.VPCMPUD(operand.U8(lessOrEqual), span, v, inside)
		return inside
	}
}

func addHits(hits reg.OpmaskVirtual, total reg.Register) {
	bits := asm.GP64()
	asm.KMOVW(hits, bits.As32())
	asm.POPCNTQ(bits, bits)
	asm.ADDQ(bits, total)
}

// eachWideGroup emits a loop that hands use the n packed values, sixteen at a time.
func eachWideGroup(n reg.Register, use func(v reg.VecVirtual)) {
	src, bytes := base("src"), argument("width")
	asm.ADDQ(bytes, bytes)
	permutation, shifts, mask := wideLoad("permutation"), wideLoad("shifts"), wideSpread("mask")
	loop("next", n, 2*group, func(reg.Register) {
		v := asm.ZMM()
		asm.VPERMB(operand.Mem{Base: src}, permutation, v)
		advance(src, bytes)
		asm.VPSRLVD(shifts, v, v)
		asm.VPANDD(mask, v, v)
		use(v)
	})
}
