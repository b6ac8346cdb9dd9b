package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// overlapsKernel compares a group of regions with a few intervals at a step, from the first that may matter to the
// group's first region. It returns what is left of the extra steps that it may take, which is negative if it gave up.
// The type Intervals in the package kernel explains the arithmetic.
func overlapsKernel() {
	const probe, boundsBytes = 6, 8
	function("overlaps", "(sums *[4][32]byte, lefts, rights []int32, bounds [][2]int32, firsts []int32, shift uint64, steps int) int")
	lefts, rights, bounds, firsts := base("lefts"), base("rights"), base("bounds"), base("firsts")
	lastBucket, shift, steps := length("firsts"), argument("shift"), argument("steps")
	asm.DECQ(lastBucket)
	sentinels := length("bounds")
	asm.LEAQ(element(bounds, sentinels).Offset(-(probe+1)*boundsBytes), sentinels)
	started, ended, pairedLengths, oddLengths, faults := zeros(), zeros(), zeros(), zeros(), zeros()
	at, mask, left, right, v := asm.GP64(), asm.GP32(), asm.YMM(), asm.YMM(), asm.YMM()

	loop("next", length("lefts"), group, func(i reg.Register) {
		asm.MOVL(narrowElement(lefts, i), at.As32())
		asm.SHRXQ(shift, at, at)
		asm.CMPQ(at, lastBucket)
		asm.CMOVQHI(lastBucket, at)
		asm.MOVL(narrowElement(firsts, at), at.As32())
		asm.LEAQ(element(bounds, at), at)

		asm.VMOVDQU(narrowElement(lefts, i), left)
		asm.VMOVDQU(narrowElement(rights, i), right)
		asm.VPBROADCASTD(narrowElement(lefts, i), v)
		asm.VPSUBD(v, left, v)
		asm.VPOR(v, faults, faults)
		asm.VPSUBD(left, right, v)
		asm.VPOR(v, faults, faults)
		asm.VPADDQ(v, pairedLengths, pairedLengths)
		asm.VPSRLQ(operand.U8(32), v, v)
		asm.VPADDQ(v, oddLengths, oddLengths)

		asm.Label("step")
		for k := range probe {
			for side, counted := range [][2]reg.VecVirtual{{right, started}, {left, ended}} {
				asm.VPBROADCASTD(operand.Mem{Base: at, Disp: k*boundsBytes + 4*side}, v)
				asm.VPCMPGTD(v, counted[0], v)
				asm.VPSUBD(v, counted[1], counted[1])
			}
		}
		asm.VPBROADCASTD(operand.Mem{Base: at, Disp: probe * boundsBytes}, v)
		asm.VPCMPGTD(right, v, v)
		asm.VMOVMSKPS(v, mask)
		asm.CMPL(mask, operand.U32(1<<group-1))
		asm.JNE(operand.LabelRef("further"))
		asm.Label("counted")
	})
	asm.Label("stop")
	asm.VPSUBD(ended, started, started)
	sums := argument("sums")
	for i, sum := range []reg.VecVirtual{started, pairedLengths, oddLengths, faults} {
		asm.VMOVDQU(sum, operand.Mem{Base: sums, Disp: i * vectorBytes})
	}
	asm.Store(steps, asm.ReturnIndex(0))
	finish()

	asm.Label("further")
	asm.ADDQ(operand.U8(probe*boundsBytes), at)
	asm.CMPQ(at, sentinels)
	asm.JCC(operand.LabelRef("counted"))
	asm.DECQ(steps)
	asm.JGE(operand.LabelRef("step"))
	asm.JMP(operand.LabelRef("stop"))
}
