// Command unpack generates the AVX2 kernel for bit-packed integers.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	unpackGroups()
	build.Generate()
}

// broadcast returns a vector with x in each of its eight lanes.
func broadcast(x reg.Register) reg.VecVirtual {
	v := build.YMM()
	build.VMOVD(x, v.AsX())
	build.VPBROADCASTD(v.AsX(), v)
	return v
}

func constant(x uint32) reg.VecVirtual {
	r := build.GP32()
	build.MOVL(operand.U32(x), r)
	return broadcast(r)
}

func lanes(name string, values ...uint32) operand.Mem {
	table := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i, x := range values {
		build.DATA(4*i, operand.U32(x))
	}
	return table
}

// unpackGroups loads the first and the last four values of a group into the two halves of a vector,
// moves the four bytes that hold each value into its lane, and shifts and masks them.
func unpackGroups() {
	ordinals := lanes("unpackOrdinals", 0, 1, 2, 3, 4, 5, 6, 7)
	upperHalf := lanes("unpackUpperHalf", 0, 0, 0, 0, 8, 8, 8, 8)
	build.TEXT("unpackGroupsAVX2", build.NOSPLIT, "func(dst *uint32, src *byte, groups, width int) uint32")
	build.Pragma("noescape")
	dst := build.Load(build.Param("dst"), build.GP64())
	src := build.Load(build.Param("src"), build.GP64())
	groups := build.Load(build.Param("groups"), build.GP64())
	width, half := build.GP64(), build.GP64()
	build.Load(build.Param("width"), width)
	build.MOVQ(width, half)
	build.SHRQ(operand.U8(1), half)

	widths, positions, skipped := broadcast(width.As32()), build.YMM(), broadcast(half.As32())
	build.VPMULLD(ordinals, widths, positions)
	build.VPMULLD(upperHalf, skipped, skipped)
	build.VPSUBD(skipped, positions, positions)
	shifts, shuffle, mask, largest := build.YMM(), build.YMM(), build.YMM(), build.YMM()
	build.VPAND(constant(7), positions, shifts)
	build.VPSRLD(operand.U8(3), positions, shuffle)
	build.VPMULLD(constant(0x01010101), shuffle, shuffle)
	build.VPADDD(constant(0x03020100), shuffle, shuffle)
	one := constant(1)
	build.VPSLLVD(widths, one, mask)
	build.VPSUBD(one, mask, mask)
	build.VPXOR(largest, largest, largest)

	build.Label("group")
	v := build.YMM()
	build.VMOVDQU(operand.Mem{Base: src}, v.AsX())
	build.VINSERTI128(operand.U8(1), operand.Mem{Base: src, Index: half, Scale: 1}, v, v)
	build.VPSHUFB(shuffle, v, v)
	build.VPSRLVD(shifts, v, v)
	build.VPAND(mask, v, v)
	build.VMOVDQU(v, operand.Mem{Base: dst})
	build.VPMAXUD(v, largest, largest)
	build.ADDQ(width, src)
	build.ADDQ(operand.U8(32), dst)
	build.DECQ(groups)
	build.JNZ(operand.LabelRef("group"))

	other, result := build.XMM(), build.GP32()
	build.VEXTRACTI128(operand.U8(1), largest, other)
	build.VPMAXUD(other, largest.AsX(), largest.AsX())
	for _, order := range []uint8{0x4e, 0xb1} {
		build.VPSHUFD(operand.U8(order), largest.AsX(), other)
		build.VPMAXUD(other, largest.AsX(), largest.AsX())
	}
	build.VMOVD(largest.AsX(), result)
	build.Store(result, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}
