// Command text generates the AVX2 kernels that split and parse delimited text.
package main

import (
	"bytes"
	"encoding/binary"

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
	plainNumbers()
	plainDates()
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

// table emits read-only bytes, a multiple of eight of them.
func table(name string, content []byte) operand.Mem {
	address := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := 0; i < len(content); i += 8 {
		build.DATA(i, operand.U64(binary.LittleEndian.Uint64(content[i:])))
	}
	return address
}

func address(m operand.Mem) reg.Register {
	r := build.GP64()
	build.LEAQ(m, r)
	return r
}

// repeated loads a register with copies of pattern.
func repeated(name string, pattern ...byte) reg.VecVirtual {
	x := build.XMM()
	build.VMOVDQU(table(name, bytes.Repeat(pattern, 16/len(pattern))), x)
	return x
}

// pointShuffles holds, for each scale from 0 to 15, the shuffle that closes the gap of the point.
func pointShuffles() []byte {
	var shuffles []byte
	for scale := range 16 {
		for i := range 16 {
			if scale > 0 && i <= 15-scale {
				shuffles = append(shuffles, byte(i-1)) // the first is negative, which gives zero
			} else {
				shuffles = append(shuffles, byte(i))
			}
		}
	}
	return shuffles
}

// plainNumbers loads the 16 bytes that end where a field does, so that its digits are in their places.
func plainNumbers() {
	function("plainNumbersAVX2", "func(digits []int64, scales []uint8, data []byte, fields "+spans+")")
	digits, scales, data, fields, i := base("digits"), base("scales"), base("data"), base("fields"), zero()
	dataLen, _ := build.Param("data").Len().Resolve()
	n, _ := build.Param("fields").Len().Resolve()
	tables := address(table("textTables", bytes.Join([][]byte{make([]byte, 16), bytes.Repeat([]byte{0xff}, 16), pointShuffles()}, nil)))
	const shufflesAt = 32
	zeros, overNine, point := repeated("textZeros", '0'), repeated("textOverNine", 0x76), repeated("textPoint", '.'^'0')
	tens, hundreds, myriads := repeated("textTens", 10, 1), repeated("textHundreds", 100, 0, 1, 0), repeated("textMyriads", 0x10, 0x27, 1, 0)
	start, size, end, negative := build.GP64(), build.GP64(), build.GP64(), build.GP64()

	build.Label("field")
	build.MOVL(element(fields, i, 8), start.As32())
	build.MOVL(element(fields, i, 8).Offset(4), size.As32())
	build.LEAQ(element(start, size, 1), end)
	build.CMPQ(end, dataLen.Addr)
	build.JHI(to("leave"))
	build.CMPQ(end, operand.U8(16))
	build.JCS(to("leave"))
	build.TESTL(size.As32(), size.As32())
	build.JZ(to("leave"))
	build.MOVBLZX(element(data, start, 1), negative.As32())
	build.XORL(operand.U8('-'), negative.As32())
	build.SUBQ(operand.U8(1), negative)
	build.SARQ(operand.U8(63), negative)
	build.ADDQ(negative, size)
	build.LEAQ(operand.Mem{Base: size, Disp: -1}, start)
	build.CMPQ(start, operand.U8(15))
	build.JHI(to("leave"))

	x, y, others, points := build.XMM(), build.XMM(), build.GP64(), build.GP64()
	build.VPXOR(element(data, end, 1).Offset(-16), zeros, x)
	build.VPAND(element(tables, size, 1), x, x)
	build.VPADDUSB(overNine, x, y)
	build.VPMOVMSKB(y, others.As32())
	build.VPCMPEQB(point, x, y)
	build.VPMOVMSKB(y, points.As32())
	build.Comment("All but the digits must be the first point, and that may not come last.")
	build.BLSIL(points.As32(), points.As32())
	build.ANDL(operand.U32(0x7fff), points.As32())
	build.CMPL(others.As32(), points.As32())
	build.JNE(to("leave"))
	scale := points
	build.ORL(operand.U32(0x8000), scale.As32())
	build.TZCNTL(scale.As32(), scale.As32())
	build.XORL(operand.U8(15), scale.As32())
	build.MOVB(scale.As8(), element(scales, i, 1))
	build.ADDL(scale.As32(), scale.As32())
	build.VPSHUFB(element(tables, scale, 8).Offset(shufflesAt), x, x)
	build.VPMADDUBSW(tens, x, x)
	build.VPMADDWD(hundreds, x, x)
	build.VPACKUSDW(x, x, x)
	build.VPMADDWD(myriads, x, x)
	value, high := build.GP64(), build.GP64()
	build.VMOVQ(x, value)
	build.MOVL(value.As32(), high.As32())
	build.SHRQ(operand.U8(32), value)
	build.IMUL3Q(operand.U32(1e8), high, high)
	build.ADDQ(high, value)
	build.Comment("Adding -1 borrows only from a negative zero; the complement then negates.")
	build.ADDQ(negative, value)
	build.JMI(to("leave"))
	build.XORQ(negative, value)
	build.MOVQ(value, element(digits, i, 8))
	build.Label("next")
	build.INCQ(i)
	build.CMPQ(i, n.Addr)
	build.JLT(to("field"))
	build.RET()

	build.Label("leave")
	build.MOVQ(operand.U32(0), element(digits, i, 8))
	build.MOVB(operand.U8(255), element(scales, i, 1))
	build.JMP(to("next"))
}
