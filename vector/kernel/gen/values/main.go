// Command values generates the AVX2 kernels for comparisons, arithmetic and bitmaps.
package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/attr"
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	asm.ConstraintExpr("!purego")
	intsInRange()
	floatsInRange()
	compareInts("equalIntsAVX2", asm.VPCMPEQQ)
	compareInts("greaterIntsAVX2", asm.VPCMPGTQ)
	lookUpSmall()
	lookUpLarge()
	setBits()
	addInts("addIntsAVX2", false)
	addInts("subtractIntsAVX2", true)
	multiplyInts()
	floatArithmetic("addFloatsAVX2", asm.VADDPD)
	floatArithmetic("subtractFloatsAVX2", asm.VSUBPD)
	floatArithmetic("multiplyFloatsAVX2", asm.VMULPD)
	asm.Generate()
}

func declare(name, signature string) {
	asm.TEXT(name, attr.NOSPLIT, signature)
	asm.Pragma("noescape")
}

func base(param string) op.Mem { return op.Mem{Base: asm.Load(asm.Param(param).Base(), asm.GP64())} }

func length(param string) reg.Register { return asm.Load(asm.Param(param).Len(), asm.GP64()) }

func address(param string) op.Mem {
	resolved, err := asm.Param(param).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func broadcast(param string) reg.VecVirtual {
	y := asm.YMM()
	asm.VPBROADCASTQ(address(param), y)
	return y
}

func constant(x uint64) reg.VecVirtual {
	r, y := asm.GP64(), asm.YMM()
	asm.MOVQ(op.U64(x), r)
	asm.VMOVQ(r, y.AsX())
	asm.VPBROADCASTQ(y.AsX(), y)
	return y
}

func load(m op.Mem) reg.VecVirtual {
	y := asm.YMM()
	asm.VMOVDQU(m, y)
	return y
}

// A stream is a pointer that moves on by a number of bytes at each turn of a loop.
type stream struct {
	op.Mem
	step int
}

// loop runs body count times.
func loop(count reg.Register, body func(), streams ...stream) {
	asm.TESTQ(count, count)
	asm.JZ(op.LabelRef("done"))
	asm.Label("loop")
	body()
	for _, s := range streams {
		asm.ADDQ(op.U32(s.step), s.Base)
	}
	asm.DECQ(count)
	asm.JNZ(op.LabelRef("loop"))
	asm.Label("done")
}

func leave() {
	asm.VZEROUPPER()
	asm.RET()
}

// storeSigns stores at dst the sign bits of the eight 32-bit lanes of y.
func storeSigns(dst op.Mem, y reg.VecVirtual) {
	mask := asm.GP32()
	asm.VMOVMSKPS(y, mask)
	asm.MOVB(mask.As8(), dst)
}

// testWords fills each word of the parameter dst from 64 values of each input. test returns the
// verdicts on the four values at a byte offset.
func testWords(test func(offset int) reg.VecVirtual, inputs ...op.Mem) {
	dst := base("dst")
	streams := []stream{{dst, 8}}
	for _, input := range inputs {
		streams = append(streams, stream{input, 64 * 8})
	}
	loop(length("dst"), func() {
		for i := range 8 {
			low, high := test(64*i), test(64*i+32)
			asm.VSHUFPS(op.U8(0x88), high, low, low)
			asm.VPERMQ(op.U8(0xD8), low, low)
			storeSigns(dst.Offset(i), low)
		}
	}, streams...)
	leave()
}

func intsInRange() {
	declare("intsInRangeAVX2", "func(dst []uint64, x []int64, bias, limit int64)")
	asm.Doc("intsInRangeAVX2 tests whether x+bias is below limit.")
	x, bias, limit := base("x"), broadcast("bias"), broadcast("limit")
	testWords(func(offset int) reg.VecVirtual {
		y := asm.YMM()
		asm.VPADDQ(x.Offset(offset), bias, y)
		asm.VPCMPGTQ(y, limit, y)
		return y
	}, x)
}

func floatsInRange() {
	const lessOrEqual = 0x12
	declare("floatsInRangeAVX2", "func(dst []uint64, x []float64, low, high float64)")
	x, low, high := base("x"), broadcast("low"), broadcast("high")
	testWords(func(offset int) reg.VecVirtual {
		y, above := load(x.Offset(offset)), asm.YMM()
		asm.VCMPPD(op.U8(lessOrEqual), y, low, above)
		asm.VCMPPD(op.U8(lessOrEqual), high, y, y)
		asm.VPAND(above, y, y)
		return y
	}, x)
}

func compareInts(name string, compare func(...op.Op)) {
	declare(name, "func(dst []uint64, a, b []int64)")
	a, b := base("a"), base("b")
	testWords(func(offset int) reg.VecVirtual {
		y := load(a.Offset(offset))
		compare(b.Offset(offset), y, y)
		return y
	}, a, b)
}

// lookUp fills each word of the parameter dst from 64 codes. fetch returns the 32-bit pieces of the
// table that eight indexes name.
func lookUp(fetch func(indexes reg.VecVirtual) reg.VecVirtual) {
	dst, codes, low5 := base("dst"), base("codes"), constant(31<<32|31)
	loop(length("dst"), func() {
		for i := range 8 {
			y, indexes := load(codes.Offset(32*i)), asm.YMM()
			asm.VPSRLD(op.U8(5), y, indexes)
			pieces := fetch(indexes)
			asm.VPANDN(low5, y, y)
			asm.VPSLLVD(y, pieces, pieces)
			storeSigns(dst.Offset(i), pieces)
		}
	}, stream{dst, 8}, stream{codes, 64 * 4})
	leave()
}

func lookUpSmall() {
	declare("lookUpSmallAVX2", "func(dst []uint64, codes []uint32, table *[4]uint64)")
	table := load(op.Mem{Base: asm.Load(asm.Param("table"), asm.GP64())})
	lookUp(func(indexes reg.VecVirtual) reg.VecVirtual {
		asm.VPERMD(table, indexes, indexes)
		return indexes
	})
}

func lookUpLarge() {
	declare("lookUpLargeAVX2", "func(dst []uint64, codes []uint32, table []uint64, lastPiece uint32)")
	table, last := base("table"), asm.YMM()
	asm.VMOVD(asm.Load(asm.Param("lastPiece"), asm.GP32()), last.AsX())
	asm.VPBROADCASTD(last.AsX(), last)
	lookUp(func(indexes reg.VecVirtual) reg.VecVirtual {
		all, pieces := asm.YMM(), asm.YMM()
		asm.VPMINUD(last, indexes, indexes) // a bad code must not read outside the table
		asm.VPCMPEQD(last, last, all)
		asm.VPXOR(last, last, pieces)
		asm.VPGATHERDD(all, table.Idx(indexes, 4), pieces)
		return pieces
	})
}

func setBits() {
	positions := asm.GLOBL("bitPositions", attr.RODATA|attr.NOPTR)
	for b := range 256 {
		var packed uint64
		for n, rest := 0, uint8(b); rest != 0; n, rest = n+1, rest&(rest-1) {
			packed |= uint64(bits.TrailingZeros8(rest)) << (8 * n)
		}
		asm.DATA(8*b, op.U64(packed))
	}
	declare("setBitsAVX2", "func(dst []uint32, words []uint64) int")
	dst, words, table, n := base("dst"), base("words"), asm.GP64(), asm.GP64()
	asm.LEAQ(positions, table)
	asm.XORQ(n, n)
	first, eight, sixtyFour := constant(0), constant(8<<32|8), constant(64<<32|64)
	loop(length("words"), func() {
		asm.CMPQ(words, op.U8(0))
		asm.JEQ(op.LabelRef("next"))
		row := asm.YMM()
		asm.VMOVDQA(first, row)
		for i := range 8 {
			b, y := asm.GP64(), asm.YMM()
			asm.MOVBQZX(words.Offset(i), b)
			asm.VPMOVZXBD(op.Mem{Base: table, Index: b, Scale: 8}, y)
			asm.VPADDD(row, y, y)
			asm.VMOVDQU(y, dst.Idx(n, 4))
			asm.POPCNTQ(b, b)
			asm.ADDQ(b, n)
			asm.VPADDD(eight, row, row)
		}
		asm.Label("next")
		asm.VPADDD(sixtyFour, first, first)
	}, stream{words, 8})
	asm.Store(n, asm.ReturnIndex(0))
	leave()
}

// combine sets the parameter dst, whose length is a multiple of 16, from a and b, four values at a time.
func combine(operate func(a, b, result reg.VecVirtual)) {
	dst, a, b, count := base("dst"), base("a"), base("b"), length("dst")
	asm.SHRQ(op.U8(4), count)
	loop(count, func() {
		for offset := 0; offset < 128; offset += 32 {
			result := asm.YMM()
			operate(load(a.Offset(offset)), load(b.Offset(offset)), result)
			asm.VMOVDQU(result, dst.Offset(offset))
		}
	}, stream{dst, 128}, stream{a, 128}, stream{b, 128})
}

// returnClear returns whether flags has none of the bits of mask in any lane.
func returnClear(flags reg.VecVirtual, mask uint64) {
	ok := asm.GP8()
	asm.VPTEST(constant(mask), flags)
	asm.SETEQ(ok)
	asm.Store(ok, asm.ReturnIndex(0))
	leave()
}

func addInts(name string, subtract bool) {
	declare(name, "func(dst, a, b []int64) (exact bool)")
	overflow := constant(0)
	combine(func(a, b, result reg.VecVirtual) {
		if subtract {
			asm.VPSUBQ(b, a, result)
			asm.VPXOR(a, b, b)
		} else {
			asm.VPADDQ(b, a, result)
			asm.VPXOR(result, b, b)
		}
		asm.VPXOR(result, a, a)
		asm.VPAND(a, b, a)
		asm.VPOR(a, overflow, overflow)
	})
	returnClear(overflow, 1<<63)
}

func multiplyInts() {
	declare("multiplySmallIntsAVX2", "func(dst, a, b []int64) (small bool)")
	asm.Doc("multiplySmallIntsAVX2 is right only if every factor fits 32 bits, which it reports.")
	seen, bias := constant(0), constant(1<<31)
	combine(func(a, b, result reg.VecVirtual) {
		asm.VPMULDQ(a, b, result)
		asm.VPADDQ(bias, a, a)
		asm.VPADDQ(bias, b, b)
		asm.VPOR(a, b, a)
		asm.VPOR(a, seen, seen)
	})
	returnClear(seen, 0xFFFFFFFF<<32)
}

func floatArithmetic(name string, operate func(...op.Op)) {
	declare(name, "func(dst, a, b []float64)")
	combine(func(a, b, result reg.VecVirtual) { operate(b, a, result) })
	leave()
}
