package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func packKernels() {
	const packed = "src []byte, width int, shuffle *[64]byte, shifts *[8]uint64, mask uint64, base int64"
	function("unpack", "(dst []int64, "+packed+")")
	unpack(func(reg.VecVirtual) {})

	// Here base includes the bits of rounder, so that each sum is the float rounder + value.
	function("unpackDecimals", "(dst []float64, "+packed+", rounder, reciprocal, remainder float64)")
	rounder, divide := spreadArgument("rounder"), quickDivision()
	unpack(func(v reg.VecVirtual) {
		asm.VSUBPD(rounder, v, v)
		divide(v)
	})

	unpackAt()
	pack()
}

func byteAt(base, offset reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: offset, Scale: 1}
}

// advance moves src past a group of packed values. Stored columns are seldom in the cache, and
// the processor's own prefetching stops at each page, so it asks for the bytes a page ahead.
// A prefetch cannot fault.
func advance(src, width reg.Register) {
	const page = 4096
	asm.PREFETCHT1(operand.Mem{Base: src, Disp: page})
	asm.ADDQ(width, src)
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
// shifts it into place, and stores it after convert.
func unpack(convert func(v reg.VecVirtual)) {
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
			convert(v)
			asm.VMOVDQU(v, element(dst, i).Offset(half*vectorBytes))
		}
		advance(src, width)
	})
	finish()
}

// unpackAt loads 8 bytes for each value, one by one, which is no slower than a gather instruction.
// It stops short of a value too near the end of src, and returns how many it has done.
func unpackAt() {
	function("unpackAt", "(dst []int64, src []byte, indexes []int32, width int, mask uint64, base int64) int")
	dst, src, indexes, lastLoad := base("dst"), base("src"), base("indexes"), length("src")
	asm.SUBQ(operand.U8(8), lastLoad)
	width, mask, reference := argument("width"), argument("mask"), argument("base")
	var done reg.Register
	loop("next", length("dst"), 1, func(i reg.Register) {
		done = i
		at, value := asm.GP64(), asm.GP64()
		asm.MOVL(operand.Mem{Base: indexes, Index: i, Scale: 4}, at.As32())
		asm.IMULQ(width, at)
		asm.MOVQ(at, value)
		asm.SHRQ(operand.U8(3), value)
		asm.CMPQ(value, lastLoad)
		asm.JHI(operand.LabelRef("stop"))
		asm.ANDQ(operand.U8(7), at)
		asm.SHRXQ(at, byteAt(src, value), value)
		asm.ANDQ(mask, value)
		asm.ADDQ(reference, value)
		asm.MOVQ(value, element(dst, i))
	})
	asm.Label("stop")
	asm.Store(done, asm.ReturnIndex(0))
	asm.RET()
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
