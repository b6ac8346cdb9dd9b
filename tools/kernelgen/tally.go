package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tallyKernels read tallies of 32 bits, a group at a time, and leave zeros in their place.
func tallyKernels(positions operand.Mem) {
	drainNonZero(positions)

	function("drainSums", "(dst, tallies []uint32)")
	dst := base("dst")
	eachRunningSum(func(i reg.Register, sums reg.VecVirtual) { asm.VMOVDQU(sums, narrowElement(dst, i)) })
	finish()

	drainDifferences()
}

// narrowElement addresses the 32-bit element at an index.
func narrowElement(base, index reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: 4}
}

// storeWidened stores eight lanes of 32 bits as 64 bits each.
func storeWidened(v reg.VecVirtual, to operand.Mem, widen func(from, to operand.Op)) {
	early, late := asm.YMM(), asm.YMM()
	widen(v.AsX(), early)
	asm.VEXTRACTI128(operand.U8(1), v, late.AsX())
	widen(late.AsX(), late)
	asm.VMOVDQU(early, to)
	asm.VMOVDQU(late, to.Offset(vectorBytes))
}

// clearLanes returns a bit for each 32-bit lane of a mask that is not set, and sets the flags by them.
func clearLanes(mask reg.VecVirtual) reg.GPVirtual {
	bits := asm.GP64()
	asm.VMOVMSKPS(mask, bits.As32())
	asm.XORL(operand.U32(1<<group-1), bits.As32())
	return bits
}

// drainNonZero always stores a whole group, but never ahead of the tallies read.
func drainNonZero(positions operand.Mem) {
	function("drainNonZero", "(places, amounts []int64, tallies []int32, first int64) int")
	places, amounts, tallies, table, found := base("places"), base("amounts"), base("tallies"), asm.GP64(), asm.GP64()
	asm.LEAQ(positions, table)
	asm.XORQ(found, found)
	first, step, zero := spreadArgument("first"), spreadConstant(group), zeros()
	loop("next", length("tallies"), group, func(i reg.Register) {
		v, scratch := load(narrowElement(tallies, i)), asm.YMM()
		asm.VMOVDQU(zero, narrowElement(tallies, i))
		asm.VPCMPEQD(zero, v, scratch)
		hits := clearLanes(scratch)
		asm.VPMOVZXBD(element(table, hits), scratch)
		asm.VPERMD(v, scratch, v)
		storeWidened(v, element(amounts, found), func(from, to operand.Op) { asm.VPMOVSXDQ(from, to) })
		for half := range 2 {
			asm.VPMOVZXBQ(element(table, hits).Offset(half*lanes), scratch)
			asm.VPADDQ(first, scratch, scratch)
			asm.VMOVDQU(scratch, element(places, found).Offset(half*vectorBytes))
		}
		asm.VPADDQ(step, first, first)
		asm.POPCNTQ(hits, hits)
		asm.ADDQ(hits, found)
	})
	asm.Store(found, asm.ReturnIndex(0))
	finish()
}

// eachRunningSum emits a loop that hands use the running sums of each group of len(dst) tallies.
// It returns a vector with the sum of them all in every lane.
func eachRunningSum(use func(i reg.Register, sums reg.VecVirtual)) reg.VecVirtual {
	tallies, carry, zero := base("tallies"), zeros(), zeros()
	loop("next", length("dst"), group, func(i reg.Register) {
		v, totals, moved := load(narrowElement(tallies, i)), asm.YMM(), asm.YMM()
		asm.VMOVDQU(zero, narrowElement(tallies, i))
		for _, bytes := range []operand.U8{4, 8} {
			asm.VPSLLDQ(bytes, v, moved)
			asm.VPADDD(moved, v, v)
		}
		asm.VPSHUFD(operand.U8(0xff), v, totals) // each half's total, all over that half
		asm.VPERM2I128(operand.U8(0x01), totals, totals, moved)
		asm.VPADDD(moved, totals, totals)
		asm.VPBLENDD(operand.U8(0x0f), zero, moved, moved)
		asm.VPADDD(moved, v, v)
		asm.VPADDD(carry, v, v)
		asm.VPADDD(totals, carry, carry) // the only step that waits for the group before
		use(i, v)
	})
	return carry
}

// drainDifferences loads its values one by one, which takes less time than a gather instruction does on
// many processors. It stops at an index that is out of range.
func drainDifferences() {
	function("drainDifferences", "(dst []int64, values []uint32, indexes []int32, tallies []uint32, lastValue uint64) (sum uint32, fits bool)")
	dst, values, indexes, last := base("dst"), base("values"), base("indexes"), spreadNarrow("lastValue")
	total := eachRunningSum(func(i reg.Register, sums reg.VecVirtual) {
		inRange := asm.YMM()
		asm.VPMAXUD(narrowElement(indexes, i), last, inRange)
		asm.VPCMPEQD(last, inRange, inRange)
		clearLanes(inRange)
		asm.JNZ(operand.LabelRef("stop"))
		v := asm.YMM()
		for pair := range group / 2 {
			both, one, next := asm.GP64(), asm.GP64(), asm.YMM()
			asm.MOVQ(narrowElement(indexes, i).Offset(8*pair), both)
			asm.MOVL(both.As32(), one.As32())
			asm.SHRQ(operand.U8(32), both)
			for k, index := range []reg.Register{one, both} {
				if lane := 2*pair + k; lane == 0 {
					asm.VPBROADCASTD(narrowElement(values, index), v)
				} else {
					asm.VPBROADCASTD(narrowElement(values, index), next)
					asm.VPBLENDD(operand.U8(1<<lane), next, v, v)
				}
			}
		}
		asm.VPSUBD(sums, v, v)
		storeWidened(v, element(dst, i), func(from, to operand.Op) { asm.VPMOVZXDQ(from, to) })
	})
	result := asm.GP32()
	asm.VMOVD(total.AsX(), result)
	asm.Store(result, asm.Return("sum"))
	asm.MOVL(operand.U32(1), result)
	asm.Store(result.As8(), asm.Return("fits"))
	finish()
	asm.Label("stop")
	asm.XORL(result, result)
	asm.Store(result, asm.Return("sum"))
	asm.Store(result.As8(), asm.Return("fits"))
	finish()
}
