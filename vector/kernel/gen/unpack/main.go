// Command unpack generates the AVX2 kernels that unpack stored integers.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	unpackGroups()
	spread()
	widen()
	shortRuns()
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

// spread takes a byte of the bitmap a turn. A table gives, for each of its rows, which of the next
// values it takes, or a negative number for a gap.
func spread() {
	table := build.GLOBL("spreadOrders", build.RODATA|build.NOPTR)
	for gaps := range 256 {
		var order, next uint64
		for row := range 8 {
			if gaps>>row&1 != 0 {
				order |= 0x80 << (8 * row)
			} else {
				order, next = order|next<<(8*row), next+1
			}
		}
		build.DATA(8*gaps, operand.U64(order))
	}
	build.TEXT("spreadAVX2", build.NOSPLIT, "func(dst, src *uint32, gaps *uint64, groups int, filler uint32) (used int)")
	build.Pragma("noescape")
	dst := build.Load(build.Param("dst"), build.GP64())
	src := build.Load(build.Param("src"), build.GP64())
	gaps := build.Load(build.Param("gaps"), build.GP64())
	groups := build.Load(build.Param("groups"), build.GP64())
	filler := broadcast(build.Load(build.Param("filler"), build.GP32()))
	orders, used, bits := build.GP64(), build.GP64(), build.GP64()
	build.LEAQ(table, orders)
	build.XORQ(used, used)

	build.Label("group")
	order, v := build.YMM(), build.YMM()
	build.MOVBLZX(operand.Mem{Base: gaps}, bits.As32())
	build.VPMOVSXBD(operand.Mem{Base: orders, Index: bits, Scale: 8}, order)
	build.VPERMD(operand.Mem{Base: src, Index: used, Scale: 4}, order, v)
	build.VBLENDVPS(order, filler, v, v)
	build.VMOVDQU(v, operand.Mem{Base: dst})
	build.XORL(operand.U32(255), bits.As32())
	build.POPCNTL(bits.As32(), bits.As32())
	build.ADDQ(bits, used)
	build.INCQ(gaps)
	build.ADDQ(operand.U8(32), dst)
	build.DECQ(groups)
	build.JNZ(operand.LabelRef("group"))
	build.Store(used, build.Return("used"))
	build.VZEROUPPER()
	build.RET()
}

func widen() {
	build.TEXT("widenInt32sAVX2", build.NOSPLIT, "func(dst *int64, src *byte, groups int)")
	build.Pragma("noescape")
	dst := build.Load(build.Param("dst"), build.GP64())
	src := build.Load(build.Param("src"), build.GP64())
	groups := build.Load(build.Param("groups"), build.GP64())
	build.Label("group")
	for half := range 2 {
		v := build.YMM()
		build.VPMOVSXDQ(operand.Mem{Base: src, Disp: 16 * half}, v)
		build.VMOVDQU(v, operand.Mem{Base: dst, Disp: 32 * half})
	}
	build.ADDQ(operand.U8(32), src)
	build.ADDQ(operand.U8(64), dst)
	build.DECQ(groups)
	build.JNZ(operand.LabelRef("group"))
	build.VZEROUPPER()
	build.RET()
}

// shortRuns stores 24 values at a time, which the next run partly overwrites.
func shortRuns() {
	build.TEXT("shortRunsAVX2", build.NOSPLIT, "func(dst *uint32, room int, src *byte, end, size int, mask uint32) (n, used int, largest uint32)")
	build.Pragma("noescape")
	dst := build.Load(build.Param("dst"), build.GP64())
	room := build.Load(build.Param("room"), build.GP64())
	src := build.Load(build.Param("src"), build.GP64())
	end := build.Load(build.Param("end"), build.GP64())
	size := build.Load(build.Param("size"), build.GP64())
	mask := broadcast(build.Load(build.Param("mask"), build.GP32()))
	n, used, count, at, v, largest := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.YMM(), build.YMM()
	build.XORQ(n, n)
	build.XORQ(used, used)
	build.VPXOR(largest, largest, largest)

	build.Label("run")
	build.MOVBLZX(operand.Mem{Base: src, Index: used, Scale: 1}, count.As32())
	build.TESTB(operand.U8(0x81), count.As8())
	build.JNZ(operand.LabelRef("done"))
	build.SHRL(operand.U8(1), count.As32())
	build.JZ(operand.LabelRef("done"))
	build.VPBROADCASTD(operand.Mem{Base: src, Index: used, Scale: 1, Disp: 1}, v)
	build.VPAND(mask, v, v)
	build.VPMAXUD(v, largest, largest)
	build.MOVQ(n, at)
	build.ADDQ(count, n)
	build.Label("store")
	for part := range 3 {
		build.VMOVDQU(v, operand.Mem{Base: dst, Index: at, Scale: 4, Disp: 32 * part})
	}
	build.ADDQ(operand.U8(24), at)
	build.CMPQ(at, n)
	build.JLT(operand.LabelRef("store"))
	build.LEAQ(operand.Mem{Base: used, Index: size, Scale: 1, Disp: 1}, used)
	build.CMPQ(used, end)
	build.JGE(operand.LabelRef("done"))
	build.CMPQ(n, room)
	build.JLT(operand.LabelRef("run"))

	build.Label("done")
	build.VMOVD(largest.AsX(), count.As32())
	build.Store(n, build.Return("n"))
	build.Store(used, build.Return("used"))
	build.Store(count.As32(), build.Return("largest"))
	build.VZEROUPPER()
	build.RET()
}
