package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func convertKernels() {
	function("intsToFloats", "(dst []float64, a []int64, divisor float64)")
	divisor := spreadArgument("divisor")
	convertInts(func(v reg.VecVirtual) { asm.VDIVPD(divisor, v, v) })

	function("intsToDecimals", "(dst []float64, a []int64, reciprocal, remainder float64)")
	convertInts(quickDivision())

	floatsToInts()
}

// quickDivision multiplies by `reciprocal` plus `remainder`, rounding the sum of the products once.
func quickDivision() func(v reg.VecVirtual) {
	reciprocal, remainder := spreadArgument("reciprocal"), spreadArgument("remainder")
	return func(v reg.VecVirtual) {
		correction := asm.YMM()
		asm.VMULPD(remainder, v, correction)
		asm.VFMADD213PD(correction, reciprocal, v)
	}
}

// convertInts emits a loop that converts a to floats and divides them. AVX2 has no such
// conversion, so each half of an integer is planted in the mantissa of a float.
func convertInts(divide func(v reg.VecVirtual)) {
	dst, a := base("dst"), base("a")
	lowExponent := spreadConstant(math.Float64bits(1 << 52))
	highExponent := spreadConstant(math.Float64bits(1<<84 + 1<<63)) // also turns over the sign bit
	planted := spreadConstant(math.Float64bits(1<<84 + 1<<63 + 1<<52))
	loop("next", length("dst"), lanes, func(i reg.Register) {
		v, low := load(element(a, i)), asm.YMM()
		asm.VPBLENDD(operand.U8(0b01010101), v, lowExponent, low)
		asm.VPSRLQ(operand.U8(32), v, v)
		asm.VPXOR(highExponent, v, v)
		asm.VSUBPD(planted, v, v)
		asm.VADDPD(low, v, v)
		divide(v)
		asm.VMOVDQU(v, element(dst, i))
	})
	finish()
}

func floatsToInts() {
	function("floatsToInts", "(dst []int64, a []float64, factor, rounder float64)")
	dst, a, factor, rounder := base("dst"), base("a"), spreadArgument("factor"), spreadArgument("rounder")
	loop("next", length("dst"), lanes, func(i reg.Register) {
		v := asm.YMM()
		asm.VMULPD(element(a, i), factor, v)
		asm.VADDPD(rounder, v, v)
		asm.VPSUBQ(rounder, v, v)
		asm.VMOVDQU(v, element(dst, i))
	})
	finish()
}
