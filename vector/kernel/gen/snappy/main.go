// Command snappy generates the AVX2 kernels that decompress Snappy.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of a snappyWindow.
const (
	array   = 1024 + 64
	steps   = 0
	pairs   = array
	lengths = 2 * array
	offsets = 3 * array
)

const (
	quickLength = 16   // the longest element that one move serves
	slowMark    = 0x80 // in the length of any other
	lastShort   = 60   // the longest literal whose tag holds its length
)

func main() {
	build.ConstraintExpr("!purego")
	parse()
	pair()
	run()
	build.Generate()
}

func bytesOf(x uint8) reg.VecVirtual {
	r, v := build.GP32(), build.YMM()
	build.MOVL(operand.U32(x), r)
	build.VMOVD(r, v.AsX())
	build.VPBROADCASTB(v.AsX(), v)
	return v
}

// parse reads each byte of a window as if it were a tag.
func parse() {
	build.TEXT("snappyParseAVX2", build.NOSPLIT, "func(w *byte, src *byte, n int)")
	build.Pragma("noescape")
	w := build.Load(build.Param("w"), build.GP64())
	src := build.Load(build.Param("src"), build.GP64())
	n := build.Load(build.Param("n"), build.GP64())
	zero, one, three, seven, low6 := bytesOf(0), bytesOf(1), bytesOf(3), bytesOf(7), bytesOf(63)
	quick, mark := bytesOf(quickLength), bytesOf(slowMark)
	i := build.GP64()
	build.XORQ(i, i)
	at := func(base reg.Register, scale uint8, disp int) operand.Mem {
		return operand.Mem{Base: base, Index: i, Scale: scale, Disp: disp}
	}

	build.Label("bytes")
	tag, kind, literal, near, length, t := build.YMM(), build.YMM(), build.YMM(), build.YMM(), build.YMM(), build.YMM()
	build.VMOVDQU(at(src, 1, 0), tag)
	build.VPAND(three, tag, kind)
	build.VPCMPEQB(zero, kind, literal)
	build.VPCMPEQB(one, kind, near)
	build.VPSRLW(operand.U8(2), tag, length)
	build.VPAND(seven, length, t)
	build.VPADDB(three, t, t)
	build.VPAND(low6, length, length)
	build.VPBLENDVB(near, t, length, length)
	build.VPADDB(one, length, length)

	build.VPBLENDVB(literal, length, kind, t)
	build.VPADDB(one, t, t)
	build.VMOVDQU(t, at(w, 1, steps))
	extent := build.YMM()
	build.VPMAXUB(t, length, extent)

	low, high := build.YMM(), tag
	build.VPSRLW(operand.U8(5), tag, t)
	build.VPAND(seven, t, t)
	build.VMOVDQU(at(src, 1, 2), high)
	build.VPBLENDVB(near, t, high, high)
	build.VPANDN(high, literal, high)
	build.VPANDN(at(src, 1, 1), literal, low)

	// An element is slow if it is long, has four bytes of offset, or is a copy that overlaps its source.
	slow := near
	build.VPSUBUSB(low, length, slow)
	build.VPCMPGTB(zero, slow, slow)
	build.VPCMPEQB(zero, high, t)
	build.VPAND(t, slow, slow)
	build.VPANDN(slow, literal, slow)
	build.VPCMPEQB(three, kind, t)
	build.VPOR(t, slow, slow)
	build.VPCMPGTB(quick, extent, t)
	build.VPOR(t, slow, slow)
	build.VPAND(mark, slow, slow)
	build.VPOR(slow, length, length)
	build.VMOVDQU(length, at(w, 1, lengths))

	build.VPUNPCKLBW(high, low, t)
	build.VPUNPCKHBW(high, low, high)
	build.VPERM2I128(operand.U8(0x20), high, t, low)
	build.VMOVDQU(low, at(w, 2, offsets))
	build.VPERM2I128(operand.U8(0x31), high, t, low)
	build.VMOVDQU(low, at(w, 2, offsets+32))
	build.ADDQ(operand.U8(32), i)
	build.CMPQ(i, n)
	build.JLT(operand.LabelRef("bytes"))
	build.VZEROUPPER()
	build.RET()
}

// pair adds to each step the one that follows it. The sum is right where the first is at most 16.
func pair() {
	ordinals := build.GLOBL("snappyOrdinals", build.RODATA|build.NOPTR)
	build.DATA(0, operand.U64(0x0706050403020100))
	build.DATA(8, operand.U64(0x0f0e0d0c0b0a0908))
	build.TEXT("snappyPairAVX2", build.NOSPLIT, "func(w *byte, n int)")
	build.Pragma("noescape")
	w := build.Load(build.Param("w"), build.GP64())
	n := build.Load(build.Param("n"), build.GP64())
	own, last := build.YMM(), bytesOf(15)
	build.VBROADCASTI128(ordinals, own)

	build.Label("bytes")
	here, beyond, target, second := build.YMM(), build.YMM(), build.YMM(), build.YMM()
	build.VMOVDQU(operand.Mem{Base: w, Disp: steps}, here)
	build.VMOVDQU(operand.Mem{Base: w, Disp: steps + 16}, beyond)
	build.VPADDB(own, here, target)
	build.VPSHUFB(target, here, second)
	build.VPSHUFB(target, beyond, beyond)
	build.VPCMPGTB(last, target, target)
	build.VPBLENDVB(target, beyond, second, second)
	build.VPADDB(here, second, second)
	build.VMOVDQU(second, operand.Mem{Base: w, Disp: pairs})
	build.ADDQ(operand.U8(32), w)
	build.SUBQ(operand.U8(32), n)
	build.JGT(operand.LabelRef("bytes"))
	build.VZEROUPPER()
	build.RET()
}

// patterns has, for each offset below 16, the shuffle that repeats so many bytes; and then how many
// bytes of the result make whole repetitions.
func patterns() operand.Mem {
	table := build.GLOBL("snappyPatterns", build.RODATA|build.NOPTR)
	for offset := 1; offset < 16; offset++ {
		var row [32]byte
		for i := range 16 {
			row[i] = byte(i % offset)
		}
		row[16] = byte(16 - 16%offset)
		build.DATA(32*(offset-1), operand.String(row[:]))
	}
	return table
}

// run carries out elements from position i of a parsed window, two a turn. A turn waits for the last
// only by a load and an add, and takes no branch on whether an element is a literal or a copy.
func run() {
	table := patterns()
	build.TEXT("snappyRunAVX2", build.NOSPLIT, "func(w *byte, src *byte, i, n int, dst *byte, d, limit int) (nextI, nextD int)")
	build.Pragma("noescape")
	load := func(name string) reg.GPVirtual {
		r := build.GP64()
		build.Load(build.Param(name), r)
		return r
	}
	w, src, i, n, dst, out, limit := load("w"), load("src"), load("i"), load("n"), load("dst"), load("d"), load("limit")
	build.ADDQ(dst, out)
	build.ADDQ(dst, limit)
	length, offset, from, t, v := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.XMM()
	done, next := operand.LabelRef("done"), operand.LabelRef("next")

	quick := func() {
		build.MOVBLZX(operand.Mem{Base: w, Index: i, Scale: 1, Disp: lengths}, length.As32())
		build.MOVWLZX(operand.Mem{Base: w, Index: i, Scale: 2, Disp: offsets}, offset.As32())
		build.MOVQ(out, from)
		build.SUBQ(offset, from)
		build.CMPQ(from, dst)
		build.JLT(done)
		build.LEAQ(operand.Mem{Base: src, Index: i, Scale: 1, Disp: 1}, t)
		build.TESTL(offset.As32(), offset.As32())
		build.CMOVQEQ(t, from)
		build.CMPL(length.As32(), operand.U8(quickLength))
		build.JHI(operand.LabelRef("slow"))
		build.VMOVDQU(operand.Mem{Base: from}, v)
		build.VMOVDQU(v, operand.Mem{Base: out})
		build.ADDQ(length, out)
	}
	step := func() {
		build.MOVBLZX(operand.Mem{Base: w, Index: i, Scale: 1, Disp: steps}, t.As32())
		build.ADDQ(t, i)
	}

	build.Label("element")
	after := build.GP64()
	build.MOVBLZX(operand.Mem{Base: w, Index: i, Scale: 1, Disp: pairs}, after.As32())
	build.ADDQ(i, after)
	quick()
	step()
	quick()
	build.MOVQ(after, i)
	build.Label("check")
	build.CMPQ(out, limit)
	build.JGE(done)
	build.CMPQ(i, n)
	build.JLT(operand.LabelRef("element"))

	build.Label("done")
	build.SUBQ(dst, out)
	build.Store(i, build.Return("nextI"))
	build.Store(out, build.Return("nextD"))
	build.RET()

	build.Label("slow")
	build.ANDL(operand.U8(slowMark-1), length.As32())
	build.MOVBLZX(operand.Mem{Base: src, Index: i, Scale: 1}, t.As32())
	build.ANDL(operand.U8(3), t.As32())
	build.JNZ(operand.LabelRef("copy"))
	build.CMPL(length.As32(), operand.U8(lastShort))
	build.JHI(done)
	build.Label("long")
	for disp := 0; disp < 64; disp += 16 {
		build.VMOVDQU(operand.Mem{Base: from, Disp: disp}, v)
		build.VMOVDQU(v, operand.Mem{Base: out, Disp: disp})
	}
	build.JMP(next)

	build.Label("copy")
	build.CMPL(t.As32(), operand.U8(3))
	build.JEQ(done)
	build.CMPL(offset.As32(), operand.U8(16))
	build.JCC(operand.LabelRef("long"))
	build.SHLL(operand.U8(5), offset.As32())
	build.JZ(done)
	build.LEAQ(table, t)
	build.VMOVDQU(operand.Mem{Base: from}, v)
	build.VPSHUFB(operand.Mem{Base: t, Index: offset, Scale: 1, Disp: -32}, v, v)
	build.MOVBLZX(operand.Mem{Base: t, Index: offset, Scale: 1, Disp: -16}, offset.As32())
	build.VMOVDQU(v, operand.Mem{Base: out})
	build.MOVQ(offset, t)
	build.Label("repeat")
	build.VMOVDQU(v, operand.Mem{Base: out, Index: t, Scale: 1})
	build.ADDQ(offset, t)
	build.CMPQ(t, length)
	build.JLT(operand.LabelRef("repeat"))

	build.Label("next")
	step()
	build.ADDQ(length, out)
	build.JMP(operand.LabelRef("check"))
}
