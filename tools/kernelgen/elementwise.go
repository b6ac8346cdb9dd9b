package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// operation sets a to a op b, and leaves b alone.
type operation func(a, b reg.VecVirtual)

func elementwiseKernels() {
	// The orders are those of the constants in package kernel.
	pairwise("arithmetic", "[]int64",
		func(a, b reg.VecVirtual) { asm.VPADDQ(b, a, a) },
		func(a, b reg.VecVirtual) { asm.VPSUBQ(b, a, a) },
		multiplyInts,
		func(a, b reg.VecVirtual) { asm.VADDPD(b, a, a) },
		func(a, b reg.VecVirtual) { asm.VSUBPD(b, a, a) },
		func(a, b reg.VecVirtual) { asm.VMULPD(b, a, a) })
	equal := func(a, b reg.VecVirtual) { asm.VPCMPEQQ(b, a, a) }
	greater := func(a, b reg.VecVirtual) { asm.VPCMPGTQ(b, a, a) }
	less := func(a, b reg.VecVirtual) { asm.VPCMPGTQ(a, b, a) }
	pairwise("compareInts", "[]int64", holds(equal), fails(equal), holds(less), fails(greater), holds(greater), fails(less))
	pairwise("compareFloats", "[]float64", compareFloats(floatEq), compareFloats(floatNe),
		compareFloats(floatLt), compareFloats(floatLe), compareFloats(floatGt), compareFloats(floatGe))
	progression()
	blend()
	prefixSum()
}

// The quiet predicates of VCMPPD.
const (
	floatEq        = operand.U8(0x00)
	floatUnordered = operand.U8(0x03)
	floatNe        = operand.U8(0x04)
	floatLt        = operand.U8(0x11)
	floatLe        = operand.U8(0x12)
	floatGe        = operand.U8(0x1d)
	floatGt        = operand.U8(0x1e)
)

// holds turns a mask into 1 where it is set and 0 elsewhere.
func holds(mask operation) operation {
	return func(a, b reg.VecVirtual) {
		mask(a, b)
		asm.VPSRLQ(operand.U8(63), a, a)
	}
}

// fails turns a mask into 0 where it is set and 1 elsewhere.
func fails(mask operation) operation {
	return holds(func(a, b reg.VecVirtual) {
		mask(a, b)
		asm.VPCMPEQQ(zeros(), a, a)
	})
}

func compareFloats(predicate operand.U8) operation {
	return holds(func(a, b reg.VecVirtual) { asm.VCMPPD(predicate, b, a, a) })
}

// multiplyInts builds the low 64 bits of the product from products of halves.
func multiplyInts(a, b reg.VecVirtual) {
	highA, highB := asm.YMM(), asm.YMM()
	asm.VPSRLQ(operand.U8(32), a, highA)
	asm.VPSRLQ(operand.U8(32), b, highB)
	asm.VPMULUDQ(b, highA, highA)
	asm.VPMULUDQ(a, highB, highB)
	asm.VPADDQ(highB, highA, highA)
	asm.VPSLLQ(operand.U8(32), highA, highA)
	asm.VPMULUDQ(b, a, a)
	asm.VPADDQ(highA, a, a)
}

// pairwise emits a kernel that applies the op-th operation. A b of length 1 is a constant.
func pairwise(name, inputs string, operations ...operation) {
	function(name, fmt.Sprintf("(op int, dst []int64, a, b %s)", inputs))
	op, dst, n, a, b, lengthB := argument("op"), base("dst"), length("dst"), base("a"), base("b"), length("b")
	constant := asm.YMM()
	asm.VPBROADCASTQ(operand.Mem{Base: b}, constant)
	for number, apply := range operations {
		label := func(part string) string { return fmt.Sprint(part, number) }
		run := func(part string, right func(i reg.Register) reg.VecVirtual) {
			loop(label(part), n, lanes, func(i reg.Register) {
				v := load(element(a, i))
				apply(v, right(i))
				asm.VMOVDQU(v, element(dst, i))
			})
			finish()
		}
		asm.CMPQ(op, operand.U8(number))
		asm.JNE(operand.LabelRef(label("not")))
		asm.CMPQ(lengthB, operand.U8(1))
		asm.JEQ(operand.LabelRef(label("constant")))
		run("vectorLoop", func(i reg.Register) reg.VecVirtual { return load(element(b, i)) })
		asm.Label(label("constant"))
		run("constantLoop", func(reg.Register) reg.VecVirtual { return constant })
		asm.Label(label("not"))
	}
	finish()
}

// progression sets dst to the lanes of first, then to those plus step, and so on.
func progression() {
	function("progression", "(dst []int64, first *[4]int64, step int64)")
	dst, values, step := base("dst"), load(operand.Mem{Base: argument("first")}), spreadArgument("step")
	loop("next", length("dst"), lanes, func(i reg.Register) {
		asm.VMOVDQU(values, element(dst, i))
		asm.VPADDQ(step, values, values)
	})
	finish()
}

// blend reads each branch at i & its index mask, so a mask of 0 repeats its first vector.
func blend() {
	function("blend", "(dst, mask, yes, no []int64, yesMask, noMask int)")
	dst, mask, zero := base("dst"), base("mask"), zeros()
	yes, no, yesMask, noMask := base("yes"), base("no"), argument("yesMask"), argument("noMask")
	loop("next", length("dst"), lanes, func(i reg.Register) {
		branch := func(values, indexMask reg.Register) operand.Mem {
			index := asm.GP64()
			asm.MOVQ(i, index)
			asm.ANDQ(indexMask, index)
			return element(values, index)
		}
		isZero, v := asm.YMM(), load(branch(yes, yesMask))
		asm.VPCMPEQQ(element(mask, i), zero, isZero)
		asm.VBLENDVPD(isZero, branch(no, noMask), v, v)
		asm.VMOVDQU(v, element(dst, i))
	})
	finish()
}

func prefixSum() {
	function("prefixSum", "(values []int64, start int64)")
	values, carry, zero := base("values"), spreadArgument("start"), zeros()
	loop("next", length("values"), lanes, func(i reg.Register) {
		v, moved := load(element(values, i)), asm.YMM()
		asm.VPSLLDQ(operand.U8(8), v, moved) // 0 a 0 c
		asm.VPADDQ(moved, v, v)
		asm.VPERMQ(operand.U8(0b01010101), v, moved)
		asm.VPBLENDD(operand.U8(0x0f), zero, moved, moved) // 0 0 a+b a+b
		asm.VPADDQ(moved, v, v)
		asm.VPERMQ(operand.U8(0xff), v, moved)
		asm.VPADDQ(carry, v, v)
		asm.VPADDQ(moved, carry, carry) // the only step that waits for the vector before
		asm.VMOVDQU(v, element(values, i))
	})
	finish()
}
