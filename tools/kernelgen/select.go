package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// group is how many values are selected, packed or unpacked at a time. Packed, they fill whole bytes.
const group = 8

func selectKernels(positions operand.Mem) {
	function("selectInts", "(dst []int32, a []int64, first int, low int64, count uint64) int")
	selectValues(positions, intRange())

	function("selectFloats", "(dst []int32, a []float64, first int, low, high float64) int")
	low, high := spreadArgument("low"), spreadArgument("high")
	selectValues(positions, func(vector operand.Mem) reg.VecVirtual {
		above, below := asm.YMM(), asm.YMM()
		asm.VCMPPD(floatLe, vector, low, above)
		asm.VCMPPD(floatGe, vector, high, below)
		asm.VPAND(above, below, below)
		return below
	})

	selectPacked(positions)
	compress(positions)
	selectUnprintable(positions)
}

// compress moves each value as two lanes of 32 bits. It always stores a whole vector, but never ahead of the values read.
// It loads several vectors before it stores any, for the reason that package kernel gives.
func compress(positions operand.Mem) {
	function("compress", "(dst, a, mask []int64) int")
	dst, a, mask, table, halves := base("dst"), base("a"), base("mask"), asm.GP64(), asm.GP64()
	asm.LEAQ(positions, table)
	asm.XORQ(halves, halves)
	zero := zeros()
	loop("next", length("a"), unrolled*lanes, func(i reg.Register) {
		var kept [unrolled]reg.VecVirtual
		var hits [unrolled]reg.GPVirtual
		for k := range unrolled {
			kept[k] = asm.YMM()
			asm.VPCMPEQQ(element(mask, i).Offset(k*vectorBytes), zero, kept[k])
			hits[k] = clearLanes(kept[k])
			asm.VPMOVZXBD(element(table, hits[k]), kept[k])
			asm.VPERMD(element(a, i).Offset(k*vectorBytes), kept[k], kept[k])
		}
		for k := range unrolled {
			asm.VMOVDQU(kept[k], narrowElement(dst, halves))
			asm.POPCNTQ(hits[k], hits[k])
			asm.ADDQ(hits[k], halves)
		}
	})
	asm.SHRQ(operand.U8(1), halves)
	asm.Store(halves, asm.ReturnIndex(0))
	finish()
}

// selectUnprintable compares bytes as signed numbers, so those beyond ASCII are below a space too.
func selectUnprintable(positions operand.Mem) {
	function("selectUnprintable", "(dst []int32, text []byte, first int) int")
	dst, text, table, found := base("dst"), base("text"), asm.GP64(), asm.GP64()
	asm.LEAQ(positions, table)
	asm.XORQ(found, found)
	spaces, first, step := spreadByte(' '), spreadNarrow("first"), spreadConstant(group<<32|group)
	loop("next", length("text"), vectorBytes, func(i reg.Register) {
		const groups = vectorBytes / group
		below, all := asm.YMM(), asm.GP64()
		asm.VPCMPGTB(byteAt(text, i), spaces, below)
		asm.VPMOVMSKB(below, all.As32())
		var indexes [groups]reg.VecVirtual
		var hits [groups]reg.GPVirtual
		for k := range groups {
			indexes[k], hits[k] = asm.YMM(), asm.GP64()
			asm.RORXQ(operand.U8(k*group), all, hits[k])
			asm.ANDQ(operand.U32(1<<group-1), hits[k])
			asm.VPMOVZXBD(element(table, hits[k]), indexes[k])
		}
		for k := range groups {
			asm.VPADDD(first, indexes[k], indexes[k])
			asm.VPADDD(step, first, first)
			asm.VMOVDQU(indexes[k], narrowElement(dst, found))
			asm.POPCNTQ(hits[k], hits[k])
			asm.ADDQ(hits[k], found)
		}
	})
	asm.Store(found, asm.ReturnIndex(0))
	finish()
}

// bitPositions emits a table that lists, for each byte, the positions of its set bits.
func bitPositions() operand.Mem {
	table := asm.GLOBL("bitPositions", asm.RODATA|asm.NOPTR)
	for mask := range 256 {
		var positions uint64
		for bit := group - 1; bit >= 0; bit-- {
			if mask>>bit&1 == 1 {
				positions = positions<<8 | uint64(bit)
			}
		}
		asm.DATA(8*mask, operand.U64(positions))
	}
	return table
}

// intRange returns a test for the `count` integers from `low` on. Adding 2^63 to both sides
// makes a signed comparison do for the unsigned value-low < count.
func intRange() func(vector operand.Mem) reg.VecVirtual {
	sign, shift, limit := spreadConstant(1<<63), spreadArgument("low"), spreadArgument("count")
	asm.VPSUBQ(shift, sign, shift)
	asm.VPXOR(sign, limit, limit)
	return func(vector operand.Mem) reg.VecVirtual {
		v := asm.YMM()
		asm.VPADDQ(vector, shift, v)
		asm.VPCMPGTQ(v, limit, v)
		return v
	}
}

// selectGroups emits a loop over len(dst) values that stores the indexes, counted from `first`,
// of the bits that test sets. It always stores a whole group, but never ahead of the values read.
func selectGroups(positions operand.Mem, test func(i reg.Register) reg.GPVirtual) {
	dst, table, found := base("dst"), asm.GP64(), asm.GP64()
	asm.LEAQ(positions, table)
	asm.XORQ(found, found)
	first, step := spreadArgument("first"), spreadConstant(group<<32|group)
	asm.VPBROADCASTD(first.AsX(), first)
	loop("next", length("dst"), group, func(i reg.Register) {
		hits, indexes := test(i), asm.YMM()
		asm.VPMOVZXBD(element(table, hits), indexes)
		asm.VPADDD(first, indexes, indexes)
		asm.VMOVDQU(indexes, operand.Mem{Base: dst, Index: found, Scale: 4})
		asm.VPADDD(step, first, first)
		asm.POPCNTQ(hits, hits)
		asm.ADDQ(hits, found)
	})
	asm.Store(found, asm.ReturnIndex(0))
	finish()
}

func selectValues(positions operand.Mem, inside func(vector operand.Mem) reg.VecVirtual) {
	a := base("a")
	selectGroups(positions, func(i reg.Register) reg.GPVirtual {
		early, late := signs(inside(element(a, i))), signs(inside(element(a, i).Offset(vectorBytes)))
		asm.SHLQ(operand.U8(lanes), late)
		asm.ORQ(late, early)
		return early
	})
}

// selectPacked tests a group at a time, in lanes of 32 bits.
func selectPacked(positions operand.Mem) {
	function("selectPacked", "(dst []int32, src []byte, first, width int, shuffle *[32]byte, shifts *[8]uint32, mask, low, span uint64) int")
	src, width, half := base("src"), argument("width"), argument("width")
	asm.SHRQ(operand.U8(1), half)
	shuffle, shifts := load(operand.Mem{Base: argument("shuffle")}), load(operand.Mem{Base: argument("shifts")})
	mask, low, span := spreadNarrow("mask"), spreadNarrow("low"), spreadNarrow("span")
	selectGroups(positions, func(reg.Register) reg.GPVirtual {
		v, clamped, hits := loadHalves(operand.Mem{Base: src}, byteAt(src, half)), asm.YMM(), asm.GP64()
		advance(src, width)
		asm.VPSHUFB(shuffle, v, v)
		asm.VPSRLVD(shifts, v, v)
		asm.VPAND(mask, v, v)
		asm.VPSUBD(low, v, v)
		asm.VPMINUD(span, v, clamped)
		asm.VPCMPEQD(clamped, v, v)
		asm.VMOVMSKPS(v, hits.As32())
		return hits
	})
}
