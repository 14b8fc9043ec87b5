// Command packed generates the AVX2 kernels for big-endian bit packing and varints.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	unpackBigEndian()
	varints()
	narrowInts()
	build.Generate()
}

func load(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// unpackBigEndian loads the first and the last four values of a group into the two halves of a vector,
// moves the four bytes that hold each value into its lane, and shifts away the bits around it.
func unpackBigEndian() {
	build.TEXT("unpackBigEndianAVX2", build.NOSPLIT, "func(dst *int64, src *byte, groups, width int, layout *[3][8]uint32, zigzag uint64)")
	build.Pragma("noescape")
	dst, src, groups, width, layout := load("dst"), load("src"), load("groups"), load("width"), load("layout")
	half, signs, zero := build.GP64(), build.YMM(), build.YMM()
	build.MOVQ(width, half)
	build.SHRQ(operand.U8(1), half)
	build.VMOVQ(load("zigzag"), signs.AsX())
	build.VPBROADCASTD(signs.AsX(), signs)
	build.VPXOR(zero, zero, zero)

	build.Label("group")
	v, sign, wide := build.YMM(), build.YMM(), build.YMM()
	build.VMOVDQU(operand.Mem{Base: src}, v.AsX())
	build.VINSERTI128(operand.U8(1), operand.Mem{Base: src, Index: half, Scale: 1}, v, v)
	build.VPSHUFB(operand.Mem{Base: layout}, v, v)
	build.VPSLLVD(operand.Mem{Base: layout, Disp: 32}, v, v)
	build.VPSRLVD(operand.Mem{Base: layout, Disp: 64}, v, v)
	build.VPAND(signs, v, sign)
	build.VPSUBD(sign, zero, sign)
	build.VPSRLVD(signs, v, v)
	build.VPXOR(sign, v, v)
	build.VPMOVSXDQ(v.AsX(), wide)
	build.VMOVDQU(wide, operand.Mem{Base: dst})
	build.VEXTRACTI128(operand.U8(1), v, v.AsX())
	build.VPMOVSXDQ(v.AsX(), wide)
	build.VMOVDQU(wide, operand.Mem{Base: dst, Disp: 32})
	build.ADDQ(width, src)
	build.ADDQ(operand.U8(64), dst)
	build.DECQ(groups)
	build.JNZ(operand.LabelRef("group"))
	build.VZEROUPPER()
	build.RET()
}

// varints finds the last bytes of the values in 64 bytes at once, so that no value waits for the one
// before it. It stops before a value of over eight bytes, or when dst or src has no room for a step.
func varints() {
	build.TEXT("zigzagVarintsAVX2", build.NOSPLIT, "func(dst *int64, room int, src *byte, size int) (values, used int)")
	build.Pragma("noescape")
	dst, room, src, size := load("dst"), load("room"), load("src"), load("size")
	count, at, payload := build.GP64(), build.GP64(), build.GP64()
	build.XORQ(count, count)
	build.XORQ(at, at)
	build.SUBQ(operand.U8(64), room)
	build.SUBQ(operand.U8(72), size)
	build.MOVQ(operand.U64(0x7f7f7f7f7f7f7f7f), payload)
	ones, zero := build.YMM(), build.YMM()
	build.VPXOR(zero, zero, zero)
	build.VPCMPEQQ(zero, zero, ones)
	build.VPSRLQ(operand.U8(63), ones, ones)

	build.Label("step")
	build.CMPQ(count, room)
	build.JG(operand.LabelRef("done"))
	build.CMPQ(at, size)
	build.JG(operand.LabelRef("done"))
	block, ends, upper, v := build.GP64(), build.GP64(), build.GP64(), build.YMM()
	build.LEAQ(operand.Mem{Base: src, Index: at, Scale: 1}, block)
	build.VMOVDQU(operand.Mem{Base: block}, v)
	build.VPMOVMSKB(v, ends.As32())
	build.VMOVDQU(operand.Mem{Base: block, Disp: 32}, v)
	build.VPMOVMSKB(v, upper.As32())
	build.SHLQ(operand.U8(32), upper)
	build.ORQ(upper, ends)
	build.JZ(operand.LabelRef("singles"))

	long := build.GP64() // eight continuations in a row
	build.MOVQ(ends, long)
	for _, shift := range []uint8{1, 2, 4} {
		build.MOVQ(long, upper)
		build.SHRQ(operand.U8(shift), upper)
		build.ANDQ(upper, long)
	}
	build.JNZ(operand.LabelRef("done"))
	build.NOTQ(ends)
	start, first := build.GP64(), build.GP64()
	build.XORQ(start, start)
	build.LEAQ(operand.Mem{Base: dst, Index: count, Scale: 8}, first)

	build.Label("value")
	word, mask := build.GP64(), build.GP64()
	build.MOVQ(operand.Mem{Base: block, Index: start, Scale: 1}, word)
	build.MOVQ(word, mask)
	build.ORQ(payload, mask)
	build.INCQ(mask) // its lowest bit is the top bit of the last byte
	build.BLSMSKQ(mask, mask)
	build.ANDQ(mask, word)
	build.PEXTQ(payload, word, word)
	build.MOVQ(word, operand.Mem{Base: dst, Index: count, Scale: 8})
	build.INCQ(count)
	build.TZCNTQ(ends, start)
	build.INCQ(start)
	build.BLSRQ(ends, ends)
	build.JNZ(operand.LabelRef("value"))
	build.ADDQ(start, at)

	unzigzag := func(to operand.Mem) {
		sign := build.YMM()
		build.VPAND(ones, v, sign)
		build.VPSUBQ(sign, zero, sign)
		build.VPSRLQ(operand.U8(1), v, v)
		build.VPXOR(sign, v, v)
		build.VMOVDQU(v, to)
	}
	last := build.GP64()
	build.LEAQ(operand.Mem{Base: dst, Index: count, Scale: 8}, last)
	build.Label("signs")
	build.VMOVDQU(operand.Mem{Base: first}, v)
	unzigzag(operand.Mem{Base: first})
	build.ADDQ(operand.U8(32), first)
	build.CMPQ(first, last)
	build.JB(operand.LabelRef("signs"))
	build.JMP(operand.LabelRef("step"))

	build.Label("singles")
	for i := 0; i < 64; i += 4 {
		build.VPMOVZXBQ(operand.Mem{Base: block, Disp: i}, v)
		unzigzag(operand.Mem{Base: dst, Index: count, Scale: 8, Disp: 8 * i})
	}
	build.ADDQ(operand.U8(64), count)
	build.ADDQ(operand.U8(64), at)
	build.JMP(operand.LabelRef("step"))

	build.Label("done")
	build.Store(count, build.ReturnIndex(0))
	build.Store(at, build.ReturnIndex(1))
	build.VZEROUPPER()
	build.RET()
}

func narrowInts() {
	build.TEXT("narrowIntsAVX2", build.NOSPLIT, "func(dst *uint32, src *int64, groups int, largest *[8]uint32)")
	build.Pragma("noescape")
	dst, src, groups := load("dst"), load("src"), load("groups")
	v, largest := build.YMM(), build.YMM()
	build.VPXOR(largest, largest, largest)
	build.Label("group")
	build.VMOVDQU(operand.Mem{Base: src}, v)
	build.VSHUFPS(operand.U8(0x88), operand.Mem{Base: src, Disp: 32}, v, v)
	build.VPERMQ(operand.U8(0xd8), v, v)
	build.VMOVDQU(v, operand.Mem{Base: dst})
	build.VPMAXUD(v, largest, largest)
	build.ADDQ(operand.U8(64), src)
	build.ADDQ(operand.U8(32), dst)
	build.DECQ(groups)
	build.JNZ(operand.LabelRef("group"))
	build.VMOVDQU(largest, operand.Mem{Base: load("largest")})
	build.VZEROUPPER()
	build.RET()
}
