package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func packKernels() {
	unpack()
	pack()
}

func byteAt(base, offset reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: offset, Scale: 1}
}

// loadHalves makes a vector of 16 bytes from each address.
func loadHalves(low, high operand.Mem) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVDQU(low, v.AsX())
	asm.VINSERTI128(operand.U8(1), high, v, v)
	return v
}

// pairOffsets returns, for each pair of a group, the byte in which it starts.
func pairOffsets(width reg.Register) (offsets [group / 2]reg.Register) {
	for pair := range offsets {
		offsets[pair] = asm.GP64()
		asm.IMUL3Q(operand.U32(pair), width, offsets[pair])
		asm.SHRQ(operand.U8(2), offsets[pair])
	}
	return offsets
}

// unpack loads 16 bytes for each pair of values, shuffles each value's bytes into its lane,
// and shifts it into place.
func unpack() {
	function("unpack", "(dst []int64, src []byte, width int, shuffle *[64]byte, shifts *[8]uint64, mask uint64, base int64)")
	dst, src, width := base("dst"), base("src"), argument("width")
	offsets, mask, reference := pairOffsets(width), spreadArgument("mask"), spreadArgument("base")
	var shuffle, shifts [2]reg.VecVirtual
	for half := range 2 {
		shuffle[half] = load(operand.Mem{Base: argument("shuffle"), Disp: half * vectorBytes})
		shifts[half] = load(operand.Mem{Base: argument("shifts"), Disp: half * vectorBytes})
	}
	loop("next", length("dst"), group, func(i reg.Register) {
		for half := range 2 {
			v := loadHalves(byteAt(src, offsets[2*half]), byteAt(src, offsets[2*half+1]))
			asm.VPSHUFB(shuffle[half], v, v)
			asm.VPSRLVQ(shifts[half], v, v)
			asm.VPAND(mask, v, v)
			asm.VPADDQ(reference, v, v)
			asm.VMOVDQU(v, element(dst, i).Offset(half*vectorBytes))
		}
		asm.ADDQ(width, src)
	})
	finish()
}

// pack joins each pair of values in a lane, shifts it to its place in a byte, fills the bits
// below from the pair before, and stores the lanes in order, each over the end of the last.
func pack() {
	function("pack", "(dst []byte, values []int64, width int, shifts *[4]uint64, mask uint64, base int64)")
	dst, values, width := base("dst"), base("values"), argument("width")
	offsets, mask, reference := pairOffsets(width), spreadArgument("mask"), spreadArgument("base")
	widths, shifts, carryShifts := spread(width), load(operand.Mem{Base: argument("shifts")}), asm.YMM()
	asm.VPADDQ(widths, widths, carryShifts)
	asm.VPSUBQ(shifts, carryShifts, carryShifts)
	loop("next", length("values"), group, func(i reg.Register) {
		early, late := load(element(values, i)), load(element(values, i).Offset(vectorBytes))
		for _, v := range []reg.VecVirtual{early, late} {
			asm.VPSUBQ(reference, v, v)
			asm.VPAND(mask, v, v)
		}
		pairs, odd, before := asm.YMM(), asm.YMM(), asm.YMM()
		asm.VPUNPCKLQDQ(late, early, pairs)
		asm.VPUNPCKHQDQ(late, early, odd)
		asm.VPSLLVQ(widths, odd, odd)
		asm.VPOR(odd, pairs, pairs) // pairs 0 2 1 3
		asm.VPERMQ(operand.U8(0b01100000), pairs, before)
		asm.VPERMQ(operand.U8(0b11011000), pairs, pairs)
		asm.VPSLLVQ(shifts, pairs, pairs)
		asm.VPSRLVQ(carryShifts, before, before)
		asm.VPOR(before, pairs, pairs)
		asm.VMOVQ(pairs.AsX(), byteAt(dst, offsets[0]))
		asm.VMOVHPD(pairs.AsX(), byteAt(dst, offsets[1]))
		asm.VEXTRACTI128(operand.U8(1), pairs, odd.AsX())
		asm.VMOVQ(odd.AsX(), byteAt(dst, offsets[2]))
		asm.VMOVHPD(odd.AsX(), byteAt(dst, offsets[3]))
		asm.ADDQ(width, dst)
	})
	finish()
}
