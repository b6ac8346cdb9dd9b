package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// rankKernel takes one key at a time. It halves the key's bucket until two vectors hold what is
// left of it, and compares the key with all their lanes at once.
func rankKernel() {
	const probe = 2 * group
	function("rank", "(dst []int32, keys []int64, values, firsts []int32, origin, ceiling int64, shift uint64)")
	dst, keys, values, firsts := base("dst"), base("keys"), base("values"), base("firsts")
	origin, ceiling, shift, n := argument("origin"), argument("ceiling"), argument("shift"), length("dst")
	i, zero, key, first, count, scratch := asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64()
	asm.XORQ(i, i)
	asm.XORQ(zero, zero)

	asm.Label("next")
	asm.MOVQ(element(keys, i), key)
	asm.SUBQ(origin, key)
	asm.CMOVQLT(zero, key)
	asm.CMPQ(key, ceiling)
	asm.CMOVQHI(ceiling, key)
	asm.SHRXQ(shift, key, scratch)
	asm.XORL(operand.I32(-1<<31), key.As32())
	asm.MOVL(narrowElement(firsts, scratch), first.As32())
	asm.MOVL(narrowElement(firsts, scratch).Offset(4), count.As32())
	asm.SUBQ(first, count)
	asm.CMPQ(count, operand.U8(probe))
	asm.JHI(operand.LabelRef("halve"))

	asm.Label("compare")
	early, late := asm.YMM(), asm.YMM()
	asm.VMOVD(key.As32(), late.AsX())
	asm.VPBROADCASTD(late.AsX(), late)
	asm.VPCMPGTD(narrowElement(values, first), late, early)
	asm.VPCMPGTD(narrowElement(values, first).Offset(vectorBytes), late, late)
	asm.VPACKSSDW(late, early, early)
	asm.VPMOVMSKB(early, count.As32())
	asm.POPCNTL(count.As32(), count.As32())
	asm.SHRL(operand.U8(1), count.As32())
	asm.ADDL(count.As32(), first.As32())
	asm.MOVL(first.As32(), narrowElement(dst, i))
	asm.INCQ(i)
	asm.CMPQ(i, n)
	asm.JLT(operand.LabelRef("next"))
	finish()

	asm.Label("halve")
	asm.MOVQ(count, scratch)
	asm.SHRQ(operand.U8(1), scratch)
	asm.SUBQ(scratch, count)
	asm.ADDQ(first, scratch)
	asm.CMPL(narrowElement(values, scratch).Offset(-4), key.As32())
	asm.CMOVQLT(scratch, first)
	asm.CMPQ(count, operand.U8(probe))
	asm.JHI(operand.LabelRef("halve"))
	asm.JMP(operand.LabelRef("compare"))
}
