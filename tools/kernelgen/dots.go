package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The twelve sums, a vector for each row of b and one for a row of a fill the sixteen registers.
const dotRowsA, dotRowsB = 4, 3

// dotKernels leaves the folding of lanes to Go, where the portable twin shares it.
func dotKernels() {
	function("dots", "(sums *[4][3][4]float64, a, b []float64, n, stride int)")
	stride := argument("stride")
	rowsA, rowsB := rowStarts(base("a"), stride, dotRowsA), rowStarts(base("b"), stride, dotRowsB)
	var sums [dotRowsA * dotRowsB]reg.VecVirtual
	for k := range sums {
		sums[k] = zeros()
	}
	loop("next", argument("n"), lanes, func(i reg.Register) {
		var fromB [dotRowsB]reg.VecVirtual
		for k, row := range rowsB {
			fromB[k] = load(element(row, i))
		}
		for j, row := range rowsA {
			fromA := load(element(row, i))
			for k := range fromB {
				asm.VFMADD231PD(fromB[k], fromA, sums[j*dotRowsB+k])
			}
		}
	})
	dst := operand.Mem{Base: argument("sums")}
	for k, sum := range sums {
		asm.VMOVDQU(sum, dst.Offset(k*vectorBytes))
	}
	finish()
}

// rowStarts returns the address of each of some rows that begin stride elements apart.
func rowStarts(first, stride reg.Register, rows int) []reg.Register {
	starts := []reg.Register{first}
	for len(starts) < rows {
		next := asm.GP64()
		asm.LEAQ(element(starts[len(starts)-1], stride), next)
		starts = append(starts, next)
	}
	return starts
}
