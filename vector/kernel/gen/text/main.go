// Command text generates the AVX2 kernels that split and parse delimited text.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const spans = "[]struct{ Off, Len uint32 }"

func main() {
	build.ConstraintExpr("!purego")
	markByte()
	findEither()
	nextFields()
	adjacentFields()
	plainNumbers()
	plainDates()
	joinFields()
	build.Generate()
}

func function(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func base(param string) reg.Register   { return build.Load(build.Param(param).Base(), build.GP64()) }
func length(param string) reg.Register { return build.Load(build.Param(param).Len(), build.GP64()) }
func to(label string) operand.Op       { return operand.LabelRef(label) }

func element(base, index reg.Register, size uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: size}
}

func zero() reg.GPVirtual {
	r := build.GP64()
	build.XORL(r.As32(), r.As32())
	return r
}

// repeat emits the end of a loop over i, from zero up to n.
func repeat(i, n reg.Register, label string) {
	build.INCQ(i)
	build.CMPQ(i, n)
	build.JLT(to(label))
}

func broadcastByte(param string) reg.VecVirtual {
	y := build.YMM()
	build.VMOVD(build.Load(build.Param(param), build.GP32()), y.AsX())
	build.VPBROADCASTB(y.AsX(), y)
	return y
}

// matches returns a bit for each of 64 bytes that equals one of wanted.
func matches(block operand.Mem, wanted ...reg.VecVirtual) reg.GPVirtual {
	halves := [2]reg.GPVirtual{build.GP64(), build.GP64()}
	for h, half := range halves {
		data, equal := build.YMM(), build.YMM()
		build.VMOVDQU(block.Offset(32*h), data)
		build.VPCMPEQB(data, wanted[0], equal)
		if len(wanted) > 1 {
			build.VPCMPEQB(data, wanted[1], data)
			build.VPOR(data, equal, equal)
		}
		build.VPMOVMSKB(equal, half.As32())
	}
	build.SHLQ(operand.U8(32), halves[1])
	build.ORQ(halves[1], halves[0])
	return halves[0]
}

func markByte() {
	function("markByteAVX2", "func(marks []uint64, data []byte, c byte)")
	marks, n, data, c, i := base("marks"), length("marks"), base("data"), broadcastByte("c"), zero()
	build.Label("block")
	build.MOVQ(matches(operand.Mem{Base: data}, c), element(marks, i, 8))
	build.ADDQ(operand.U8(64), data)
	repeat(i, n, "block")
	build.VZEROUPPER()
	build.RET()
}

func findEither() {
	function("findEitherAVX2", "func(dst []uint32, data []byte, a, b byte) (found, scanned int)")
	dst, full, data, n := base("dst"), length("dst"), base("data"), length("data")
	a, b, found, scanned := broadcastByte("a"), broadcastByte("b"), zero(), zero()
	build.SUBQ(operand.U8(65), full)

	build.Label("block")
	mask, next := matches(element(data, scanned, 1), a, b), build.GP64()
	build.POPCNTQ(mask, next)
	build.ADDQ(found, next)
	build.Comment("Two positions are written whether or not they exist, so that long lines cost no branch.")
	build.Label("pair")
	for k := range 2 {
		position := build.GP64()
		build.TZCNTQ(mask, position)
		build.ADDL(scanned.As32(), position.As32())
		build.MOVL(position.As32(), element(dst, found, 4).Offset(4*k))
		build.BLSRQ(mask, mask)
	}
	build.LEAQ(operand.Mem{Base: found, Disp: 2}, found)
	build.JNZ(to("pair"))
	build.MOVQ(next, found)
	build.ADDQ(operand.U8(64), scanned)
	build.CMPQ(found, full)
	build.JGE(to("done"))
	build.CMPQ(scanned, n)
	build.JLT(to("block"))

	build.Label("done")
	build.Store(found, build.Return("found"))
	build.Store(scanned, build.Return("scanned"))
	build.VZEROUPPER()
	build.RET()
}

// window loads into word the marks from position on, of which there are at least 57.
func window(marks reg.Register, position, word reg.GPVirtual) {
	shift := build.GP64()
	build.MOVL(position.As32(), word.As32())
	build.SHRL(operand.U8(3), word.As32())
	build.MOVL(position.As32(), shift.As32())
	build.ANDL(operand.U8(7), shift.As32())
	build.SHRXQ(shift, element(marks, word, 1), word)
}

// nextWindow moves position past the window that starts there.
func nextWindow(position reg.GPVirtual) {
	build.ANDL(operand.I8(-8), position.As32())
	build.ADDL(operand.U8(64), position.As32())
}

func nextFields() {
	function("nextFieldsAVX2", "func(fields "+spans+", at []uint32, rows "+spans+", marks []uint64, skip int)")
	fields, at, rows, n, marks := base("fields"), base("at"), base("rows"), length("rows"), base("marks")
	skip, i := build.Load(build.Param("skip"), build.GP64()), zero()
	start, end, stop, word, left := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64()

	build.Label("row")
	build.MOVL(element(at, i, 4), start.As32())
	build.MOVL(element(rows, i, 8), end.As32())
	build.ADDL(element(rows, i, 8).Offset(4), end.As32())
	build.MOVQ(skip, left)
	build.SUBQ(operand.U8(1), left)
	build.JCS(to("field"))

	build.Label("skip")
	build.CMPQ(start, end)
	build.JHI(to("missing"))
	window(marks, start, word)
	count := build.GP64()
	build.POPCNTQ(word, count)
	build.CMPQ(count, left)
	build.JLS(to("skipWindow"))
	build.Comment("PDEP keeps only the last delimiter to be passed.")
	build.MOVL(operand.U32(1), count.As32())
	build.SHLXQ(left, count, count)
	build.PDEPQ(word, count, word)
	build.TZCNTQ(word, word)
	build.LEAQ(element(start, word, 1).Offset(1), start)

	build.Label("field")
	build.CMPQ(start, end)
	build.JHI(to("missing"))
	build.MOVQ(start, stop)
	build.Label("search")
	window(marks, stop, word)
	build.TZCNTQ(word, word)
	build.JCS(to("searchWindow"))
	build.ADDQ(word, stop)
	build.Label("found")
	build.CMPQ(stop, end)
	build.CMOVQHI(end, stop)
	build.MOVL(start.As32(), element(fields, i, 8))
	build.LEAQ(operand.Mem{Base: stop, Disp: 1}, word)
	build.MOVL(word.As32(), element(at, i, 4))
	build.SUBQ(start, stop)
	build.MOVL(stop.As32(), element(fields, i, 8).Offset(4))
	build.Label("next")
	repeat(i, n, "row")
	build.RET()

	build.Label("skipWindow")
	build.SUBQ(count, left)
	nextWindow(start)
	build.JMP(to("skip"))

	build.Label("searchWindow")
	nextWindow(stop)
	build.CMPQ(stop, end)
	build.JCS(to("search"))
	build.JMP(to("found"))

	build.Label("missing")
	build.MOVL(operand.U32(0), element(fields, i, 8))
	build.MOVL(operand.U32(1<<32-1), element(fields, i, 8).Offset(4))
	build.INCQ(end)
	build.MOVL(end.As32(), element(at, i, 4))
	build.JMP(to("next"))
}

// adjacentFields is nextFields with no skip, for eight rows at a time. It stops before a field that
// is longer than the 25 marks that a lane is sure to hold.
func adjacentFields() {
	function("adjacentFieldsAVX2", "func(fields "+spans+", at []uint32, rows "+spans+", marks []uint64) (done int)")
	fields, at, rows, n, marks, i := base("fields"), base("at"), base("rows"), length("rows"), base("marks"), zero()
	words := func(x uint32) operand.Mem { return lanes(uint64(x)<<32 | uint64(x)) }

	build.Label("eight")
	row, start := element(rows, i, 8), load(element(at, i, 4))
	end := apply(build.VPERMQ, operand.U8(0b11_01_10_00), apply(three(build.VPHADDD), row.Offset(32), load(row)))
	room := apply(build.VPSUBD, start, end)
	word := load(words(0))
	build.VPGATHERDD(load(words(1<<32-1)), element(marks, apply(build.VPSRLD, operand.U8(3), start), 1), word)
	word = apply(build.VPSRLVD, apply(and, words(7), start), word)
	build.VPTEST(apply(build.VPCMPEQD, words(0), word), apply(build.VPCMPGTD, words(25), room))
	build.JNZ(to("done"))

	build.Comment("The lowest bit, as a float, has its position as exponent. No bit gives a large one.")
	lowest := apply(and, word, apply(build.VPSUBD, word, load(words(0))))
	build.VCVTDQ2PS(lowest, lowest)
	position := apply(build.VPSUBD, words(127), apply(and, words(0xff), apply(build.VPSRLD, operand.U8(23), lowest)))
	missing := apply(build.VPSRAD, operand.U8(31), room)
	size := apply(or, missing, apply(build.VPMINUD, room, position))
	build.VMOVDQU(apply(build.VPADDD, size, apply(build.VPADDD, words(1), start)), element(at, i, 4))
	start = apply(andNot, start, missing)
	low, high := apply(build.VPUNPCKLDQ, size, start), apply(build.VPUNPCKHDQ, size, start)
	for h, selector := range []operand.U8{0x20, 0x31} {
		build.VPERM2I128(selector, high, low, word)
		build.VMOVDQU(word, element(fields, i, 8).Offset(32*h))
	}
	build.ADDQ(operand.U8(8), i)
	build.CMPQ(i, n)
	build.JLT(to("eight"))

	build.Label("done")
	build.Store(i, build.Return("done"))
	build.VZEROUPPER()
	build.RET()
}
