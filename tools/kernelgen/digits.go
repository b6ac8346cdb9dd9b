package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fieldBytes is how much of a text is loaded for one field: the bytes up to its end.
const fieldBytes = 16

// digitKernels read a number from each of n fields, all of its digits at once.
func digitKernels() {
	const fields = "(dst []int64, dstStride int, text []byte, ends []int32, stride, n int) (unread int)"
	masks := fieldMasks()

	function("readWholes", fields)
	eachField(masks, fieldBytes, func(_ reg.VecVirtual, _ reg.Register, join func() reg.Register) reg.Register { return join() })

	shuffles, scales := pointTables()
	function("readDecimals", fields)
	shuffleTable, scaleTable, points, zero := asm.GP64(), asm.GP64(), spreadByte('.'-'0'+256), zeros()
	asm.LEAQ(shuffles, shuffleTable)
	asm.LEAQ(scales, scaleTable)
	eachField(masks, fieldBytes-1, func(digits reg.VecVirtual, size reg.Register, join func() reg.Register) reg.Register {
		found, point, count := asm.XMM(), asm.GP64(), asm.GP64()
		asm.VPCMPEQB(points.AsX(), digits, found)
		asm.VPMOVMSKB(found, point.As32())
		asm.POPCNTQ(point, count)
		asm.CMPQ(count, size)
		asm.JEQ(operand.LabelRef("unread"))
		asm.ORQ(operand.U32(1<<fieldBytes), point)
		asm.TZCNTQ(point, point)
		asm.LEAQ(operand.Mem{Base: point, Index: point, Scale: 1}, count)
		asm.VPSHUFB(element(shuffleTable, count), digits, digits)
		value := join()
		asm.VCVTSI2SDQ(value, zero.AsX(), found)
		asm.VDIVSD(element(scaleTable, point), found, found)
		asm.VMOVQ(found, value)
		return value
	})
}

func spreadByte(b uint64) reg.VecVirtual { return spreadConstant(b * 0x0101010101010101) }

// fieldMasks emits a table in which the 16 bytes at offset n keep the last n bytes of a vector.
func fieldMasks() operand.Mem {
	table := asm.GLOBL("fieldMasks", asm.RODATA|asm.NOPTR)
	for i, word := range []uint64{0, 0, math.MaxUint64, math.MaxUint64} {
		asm.DATA(8*i, operand.U64(word))
	}
	return table
}

// pointTables emits, for each place of a decimal point in a vector and then for none, the shuffle that moves
// the digits before the point over it, and what to divide the digits by.
func pointTables() (shuffles, scales operand.Mem) {
	shuffles = asm.GLOBL("pointShuffles", asm.RODATA|asm.NOPTR)
	for point := range fieldBytes + 1 {
		var words [2]uint64
		for i := range fieldBytes {
			source := byte(i)
			if point < fieldBytes && i <= point {
				source-- // which for the first byte has the top bit set, and so gives zero
			}
			words[i/8] |= uint64(source) << (i % 8 * 8)
		}
		asm.DATA(fieldBytes*point, operand.U64(words[0]))
		asm.DATA(fieldBytes*point+8, operand.U64(words[1]))
	}
	scales = asm.GLOBL("pointScales", asm.RODATA|asm.NOPTR)
	for point := range fieldBytes + 1 {
		asm.DATA(8*point, operand.U64(math.Float64bits(math.Pow10(max(fieldBytes-1-point, 0)))))
	}
	return shuffles, scales
}

// eachField emits the loop over fields of up to longest bytes. It hands read each one's bytes less '0', at the end of a
// vector of zeros, and stores what read returns. Join checks that the vector has only digits, and returns their number.
func eachField(masks operand.Mem, longest int, read func(digits reg.VecVirtual, size reg.Register, join func() reg.Register) reg.Register) {
	dst, text, ends, lastLoad, n := base("dst"), base("text"), base("ends"), length("text"), argument("n")
	maskTable, unread := asm.GP64(), asm.GP64()
	asm.SUBQ(operand.U8(fieldBytes), lastLoad)
	asm.LEAQ(masks.Offset(1), maskTable)
	asm.XORQ(unread, unread)
	dstStride, stride := argument("dstStride"), argument("stride")
	zeroDigits, nines := spreadByte('0'), spreadByte(9)
	twos, fours, eights := spreadConstant(0x010a010a010a010a), spreadConstant(1<<48|100<<32|1<<16|100), spreadConstant(1<<48|10000<<32|1<<16|10000)

	asm.Label("next")
	start, size, digits := asm.GP64(), asm.GP64(), asm.XMM()
	asm.MOVL(operand.Mem{Base: ends, Disp: 4}, start.As32())
	asm.LEAQ(operand.Mem{Base: start, Disp: -2}, size)
	asm.SUBL(operand.Mem{Base: ends}, size.As32()) // one less than the size, so that one test serves for both limits
	asm.CMPQ(size, operand.U8(longest))
	asm.JCC(operand.LabelRef("unread"))
	asm.SUBQ(operand.U8(fieldBytes), start)
	asm.CMPQ(start, lastLoad)
	asm.JHI(operand.LabelRef("unread"))
	asm.VMOVDQU(byteAt(text, start), digits)
	asm.VPSUBB(zeroDigits.AsX(), digits, digits)
	asm.VPAND(byteAt(maskTable, size), digits, digits)
	asm.INCQ(size)
	value := read(digits, size, func() reg.Register {
		excess := asm.XMM()
		asm.VPSUBUSB(nines.AsX(), digits, excess)
		asm.VPTEST(excess, excess)
		asm.JNZ(operand.LabelRef("unread"))
		asm.VPMADDUBSW(twos.AsX(), digits, digits)
		asm.VPMADDWD(fours.AsX(), digits, digits)
		asm.VPACKUSDW(digits, digits, digits)
		asm.VPMADDWD(eights.AsX(), digits, digits)
		asm.VMOVQ(digits, start)
		asm.MOVL(start.As32(), size.As32())
		asm.SHRQ(operand.U8(32), start)
		asm.IMUL3Q(operand.U32(1e8), size, size)
		asm.ADDQ(size, start)
		return start
	})
	asm.MOVQ(value, operand.Mem{Base: dst})
	asm.Label("stored")
	asm.LEAQ(element(dst, dstStride), dst)
	asm.LEAQ(narrowElement(ends, stride), ends)
	asm.DECQ(n)
	asm.JNZ(operand.LabelRef("next"))
	asm.Store(unread, asm.Return("unread"))
	finish()

	asm.Label("unread")
	asm.MOVQ(operand.I32(-1), operand.Mem{Base: dst})
	asm.INCQ(unread)
	asm.JMP(operand.LabelRef("stored"))
}
