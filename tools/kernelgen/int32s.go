package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// int32Kernels decode a group at a time into lanes of 32 bits.
func int32Kernels() {
	function("unpack32", "(dst []int32, src []byte, n, width int, shuffle *[32]byte, shifts *[8]uint32, mask uint64, base int64)")
	dst, reference := base("dst"), spreadNarrow("base")
	eachPackedGroup(func(v reg.VecVirtual) {
		asm.VPADDD(reference, v, v)
		asm.VMOVDQU(v, operand.Mem{Base: dst})
		asm.ADDQ(operand.U8(vectorBytes), dst)
	})
	finish()

	function("add32", "(dst, a []int32)")
	dst, a := base("dst"), base("a")
	loop("next", length("dst"), group, func(i reg.Register) {
		v := load(narrowElement(dst, i))
		asm.VPADDD(narrowElement(a, i), v, v)
		asm.VMOVDQU(v, narrowElement(dst, i))
	})
	finish()

	prefixSum32()
}

func prefixSum32() {
	function("prefixSum32", "(values []int32, start int64)")
	values, carry := base("values"), spreadNarrow("start")
	loop("next", length("values"), group, func(i reg.Register) {
		v, moved, swapped := load(narrowElement(values, i)), asm.YMM(), asm.YMM()
		// Each half is summed by itself first.
		asm.VPSLLQ(operand.U8(32), v, moved)
		asm.VPADDD(moved, v, v)
		asm.VPSHUFD(operand.U8(0b01010101), v, moved)
		asm.VPSLLDQ(operand.U8(8), moved, moved)
		asm.VPADDD(moved, v, v)
		asm.VPSHUFD(operand.U8(0xff), v, moved) // each half's total
		asm.VPERM2I128(operand.U8(1), moved, moved, swapped)
		asm.VPADDD(swapped, moved, moved)
		asm.VPBLENDD(operand.U8(0x0f), zeros(), swapped, swapped) // the lower half's total, in the upper
		asm.VPADDD(swapped, v, v)
		asm.VPADDD(carry, v, v)
		asm.VPADDD(moved, carry, carry) // the only step that waits for the vector before
		asm.VMOVDQU(v, narrowElement(values, i))
	})
	finish()
}
