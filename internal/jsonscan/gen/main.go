// Command gen generates the kernel that matches a text against the slots of a shape.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layouts of a probe and of a node, and the values of Kind.
const (
	maskField, sizeField, lastField, streakField, nodeField, probeSize = 32, 36, 40, 44, 48, 56
	fromField, toField, tagField                                       = 0, 4, 12
	integerKind, fractionKind, stringKind                              = 2, 3, 4
)

// steadyStreak is how many scalars in a row must have had one length before the next is expected to.
const steadyStreak = 24

var done, found = operand.LabelRef("done"), operand.LabelRef("found")

type kernel struct {
	probe, text, limit  reg.GPVirtual
	start, length, kind reg.GPVirtual // of the scalar
}

func param(name string) reg.GPVirtual {
	r := build.GP64()
	build.Load(build.Param(name), r)
	return r
}

func (k *kernel) field(disp int) operand.Mem { return operand.Mem{Base: k.probe, Disp: disp} }

func (k *kernel) byteAt(offset reg.GPVirtual) operand.Mem {
	return operand.Mem{Base: k.text, Index: offset, Scale: 1}
}

// constant returns a vector of one byte, in memory.
func constant(name string, c byte) operand.Mem {
	data := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := range 4 {
		build.DATA(8*i, operand.U64(uint64(c)*0x0101010101010101))
	}
	return data
}

func main() {
	build.ConstraintExpr("!purego")
	quotes, backslashes := constant("quotes", '"'), constant("backslashes", '\\')
	digitBias, biasedNine := constant("digitBias", 0x80-'0'), constant("biasedNine", 0x80+9)
	build.TEXT("fillAVX2", build.NOSPLIT, "func(probes *byte, count int, text *byte, size, limit, at int) (left, next int)")
	build.Pragma("noescape")
	k := &kernel{probe: param("probes"), text: param("text"), limit: param("limit"), start: build.GP64(), length: build.GP64(), kind: build.GP64()}
	count, size, at := param("count"), param("size"), param("at")

	build.Label("slot")
	k.lead(at)
	build.CMPB(k.byteAt(k.start), operand.U8('"'))
	build.JNE(operand.LabelRef("number"))
	k.quoted(quotes, backslashes)
	build.Label("number")
	k.number(digitBias, biasedNine)
	build.Label("found")
	k.expectLength()
	end, node := k.length, build.GP64()
	build.ADDQ(k.start, end)
	build.CMPQ(end, size)
	build.JGE(done)
	build.MOVQ(k.field(nodeField), node)
	build.MOVL(k.start.As32(), operand.Mem{Base: node, Disp: fromField})
	build.MOVL(end.As32(), operand.Mem{Base: node, Disp: toField})
	build.MOVB(k.kind.As8L(), operand.Mem{Base: node, Disp: tagField})
	build.MOVQ(end, at)
	build.ADDQ(operand.U8(probeSize), k.probe)
	build.DECQ(count)
	build.JNZ(operand.LabelRef("slot"))

	build.Label("done")
	build.Store(count, build.Return("left"))
	build.Store(at, build.Return("next"))
	build.VZEROUPPER()
	build.RET()
	build.Generate()
}

func (k *kernel) lead(at reg.GPVirtual) {
	v, same := build.YMM(), build.GP32()
	build.MOVL(k.field(sizeField), k.start.As32())
	build.ADDQ(at, k.start)
	build.CMPQ(k.start, k.limit)
	build.JGE(done)
	build.VMOVDQU(k.byteAt(at), v)
	build.VPCMPEQB(k.field(0), v, v)
	build.VPMOVMSKB(v, same)
	build.ANDNL(k.field(maskField), same, same)
	build.JNZ(done)
}

// quoted takes a string that has no escape.
func (k *kernel) quoted(quotes, backslashes operand.Mem) {
	v, marks, bits, at := build.YMM(), build.YMM(), build.GP64(), k.length
	build.LEAQ(operand.Mem{Base: k.start, Disp: 1}, at)
	build.Label("string")
	build.VMOVDQU(k.byteAt(at), v)
	build.VPCMPEQB(quotes, v, marks)
	build.VPCMPEQB(backslashes, v, v)
	build.VPOR(v, marks, marks)
	build.VPMOVMSKB(marks, bits.As32())
	build.TZCNTL(bits.As32(), bits.As32())
	build.JCC(operand.LabelRef("marked"))
	build.ADDQ(operand.U8(32), at)
	build.CMPQ(at, k.limit)
	build.JLT(operand.LabelRef("string"))
	build.JMP(done)
	build.Label("marked")
	build.ADDQ(bits, at)
	build.CMPB(k.byteAt(at), operand.U8('"'))
	build.JNE(done)
	build.SUBQ(k.start, k.length)
	build.INCQ(k.length)
	build.MOVL(operand.U32(stringKind), k.kind.As32())
	build.JMP(found)
}

// number takes one of under 32 bytes that has no sign or exponent.
func (k *kernel) number(digitBias, biasedNine operand.Mem) {
	v, others, first, c := build.YMM(), build.GP32(), build.GP64(), build.GP32()
	after := operand.Mem{Base: first, Index: k.length, Scale: 1}
	build.VMOVDQU(k.byteAt(k.start), v)
	build.VPADDB(digitBias, v, v)
	build.VPCMPGTB(biasedNine, v, v)
	build.VPMOVMSKB(v, others)
	build.TZCNTL(others, k.length.As32())
	build.JLS(done) // all digits, or none
	build.LEAQ(k.byteAt(k.start), first)
	build.MOVBLZX(operand.Mem{Base: first}, c)
	build.CMPL(k.length.As32(), operand.U8(2))
	build.ADCL(operand.I8(-'0'), c) // which leaves zero only for a zero that other digits follow
	build.JZ(done)
	build.MOVL(operand.U32(integerKind), k.kind.As32())
	build.CMPB(after, operand.U8('.'))
	build.JNE(operand.LabelRef("exponent"))

	build.LEAL(operand.Mem{Base: k.length, Disp: 1}, c)
	build.BLSRL(others, others)
	build.TZCNTL(others, k.length.As32())
	build.JCS(done)
	build.CMPL(k.length.As32(), c)
	build.JEQ(done)
	build.MOVL(operand.U32(fractionKind), k.kind.As32())

	build.Label("exponent")
	build.MOVBLZX(after, c)
	build.ORL(operand.U8(0x20), c)
	build.CMPL(c, operand.U8('e'))
	build.JEQ(done)
}

// expectLength takes the length from the probe if it is the steady one. That changes no value, but lets
// the processor go on to the next slot without waiting for this one's bytes.
func (k *kernel) expectLength() {
	streak, zero, same := build.GP32(), build.GP32(), operand.LabelRef("counted")
	build.MOVL(k.field(streakField), streak)
	build.CMPL(streak, operand.U8(steadyStreak))
	build.JCS(operand.LabelRef("count"))
	build.CMPL(k.length.As32(), k.field(lastField))
	build.JNE(operand.LabelRef("count"))
	build.MOVL(k.field(lastField), k.length.As32())
	build.JMP(same)
	build.Label("count")
	build.XORL(zero, zero)
	build.INCL(streak)
	build.CMPL(k.length.As32(), k.field(lastField))
	build.CMOVLNE(zero, streak)
	build.MOVL(streak, k.field(streakField))
	build.MOVL(k.length.As32(), k.field(lastField))
	build.Label("counted")
}
