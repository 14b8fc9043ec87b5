// Command gen generates the kernel that decodes DEFLATE's symbols.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"hq/formats/codec/internal/matchgen"
)

// As code.go has them.
const (
	symbolBits   = 12
	distanceBits = 10
	special      = 0xC000 // the flags of an entry that the kernel leaves to Go
)

// A kernel keeps at least 56 bits of input in a register at the top of its loop, which is enough for a
// match or three literals, and for the look-up of the symbol after them.
type kernel struct {
	symbols, distances, in, out reg.GPVirtual
	buffer, count, entry        reg.GPVirtual // only the low six bits of count mean anything
	inLimit, outLimit, first    operand.Mem
}

var loop, done = operand.LabelRef("loop"), operand.LabelRef("done")

func main() {
	build.ConstraintExpr("!purego")
	patterns := matchgen.Patterns()
	build.TEXT("decodeAVX2", build.NOSPLIT,
		"func(symbols, distances *uint32, src *byte, bit, srcLimit int, dst *byte, at, dstLimit int) (nextBit, nextAt int)")
	build.Pragma("noescape")
	k := &kernel{}
	k.enter()
	build.Label("loop")
	build.CMPQ(k.in, k.inLimit)
	build.JGE(done)
	build.CMPQ(k.out, k.outLimit)
	build.JGE(done)
	k.refill()
	build.TESTL(k.entry.As32(), k.entry.As32())
	build.JS(operand.LabelRef("literal"))
	k.match(patterns)
	k.literals()
	k.leave()
	build.Generate()
}

func (k *kernel) enter() {
	limit := func(base reg.GPVirtual, name string) operand.Mem {
		slot, address := build.AllocLocal(8), matchgen.Param(name)
		build.ADDQ(base, address)
		build.MOVQ(address, slot)
		return slot
	}
	k.symbols, k.distances, k.in, k.out = matchgen.Param("symbols"), matchgen.Param("distances"), matchgen.Param("src"), matchgen.Param("dst")
	k.inLimit, k.outLimit, k.first = limit(k.in, "srcLimit"), limit(k.out, "dstLimit"), build.AllocLocal(8)
	build.MOVQ(k.out, k.first)
	build.ADDQ(matchgen.Param("at"), k.out)
	whole, part := matchgen.Param("bit"), matchgen.Param("bit")
	build.SHRQ(operand.U8(3), whole)
	build.ANDL(operand.U8(7), part.As32())
	build.ADDQ(whole, k.in)
	k.buffer, k.count, k.entry = build.GP64(), build.GP64(), build.GP64()
	build.XORL(k.buffer.As32(), k.buffer.As32())
	build.XORL(k.count.As32(), k.count.As32())
	k.refill()
	build.SHRXQ(part, k.buffer, k.buffer)
	build.SUBL(part.As32(), k.count.As32())
	lookUp(k.entry, k.symbols, k.buffer, symbolBits)
}

func (k *kernel) leave() {
	build.Label("done")
	build.SUBQ(matchgen.Param("src"), k.in)
	build.SHLQ(operand.U8(3), k.in)
	build.ANDL(operand.U8(63), k.count.As32())
	build.SUBQ(k.count, k.in)
	build.SUBQ(k.first, k.out)
	build.Store(k.in, build.Return("nextBit"))
	build.Store(k.out, build.Return("nextAt"))
	build.VZEROUPPER()
	build.RET()
}

// refill adds the whole bytes that fit, with no branch.
func (k *kernel) refill() {
	t := build.GP64()
	build.SHLXQ(k.count, operand.Mem{Base: k.in}, t)
	build.ORQ(t, k.buffer)
	build.MOVL(k.count.As32(), t.As32())
	build.NOTL(t.As32())
	build.SHRL(operand.U8(3), t.As32())
	build.ANDL(operand.U8(7), t.As32())
	build.ADDQ(t, k.in)
	build.ORL(operand.U8(56), k.count.As32())
}

func lookUp(entry, table, bits reg.GPVirtual, width int) {
	index := build.GP64()
	build.MOVL(bits.As32(), index.As32())
	build.ANDL(operand.U32(1<<width-1), index.As32())
	build.MOVL(operand.Mem{Base: table, Index: index, Scale: 4}, entry.As32())
}

// number returns an entry's base plus the extra bits that follow its code.
func number(entry, bits reg.GPVirtual) reg.GPVirtual {
	n, t := build.GP64(), build.GP64()
	build.TESTL(operand.U32(special), entry.As32())
	build.JNZ(done)
	build.BZHIL(entry.As32(), bits.As32(), n.As32())
	build.RORXL(operand.U8(8), entry.As32(), t.As32())
	build.SHRXL(t.As32(), n.As32(), n.As32())
	build.SHRL(operand.U8(8), t.As32())
	build.MOVWLZX(t.As16(), t.As32())
	build.ADDL(t.As32(), n.As32())
	return n
}

// match takes no bits until it knows that it can carry the match out.
func (k *kernel) match(patterns operand.Mem) {
	rest, second, from := build.GP64(), build.GP64(), build.GP64()
	build.SHRXQ(k.entry, k.buffer, rest)
	lookUp(second, k.distances, rest, distanceBits)
	length := number(k.entry, k.buffer)
	distance := number(second, rest)
	build.MOVQ(k.out, from)
	build.SUBQ(distance, from)
	build.CMPQ(from, k.first)
	build.JLT(done)
	build.SHRXQ(second, rest, k.buffer)
	build.SUBL(k.entry.As32(), k.count.As32())
	build.SUBL(second.As32(), k.count.As32())
	lookUp(k.entry, k.symbols, k.buffer, symbolBits)

	v := build.YMM()
	build.CMPL(distance.As32(), length.As32())
	build.JCS(operand.LabelRef("overlapping"))
	build.VMOVDQU(operand.Mem{Base: from}, v)
	build.VMOVDQU(v, operand.Mem{Base: k.out})
	build.CMPL(length.As32(), operand.U8(32))
	build.JHI(operand.LabelRef(matchgen.Far))
	build.Label("copied")
	build.ADDQ(length, k.out)
	build.JMP(loop)
	build.Label("overlapping")
	matchgen.Copy(patterns, k.out, from, distance, length, "copied")
}

func (k *kernel) literals() {
	build.Label("literal")
	for i := range 3 {
		if i > 0 {
			build.TESTL(k.entry.As32(), k.entry.As32())
			build.JNS(loop)
		}
		build.SHRXQ(k.entry, k.buffer, k.buffer)
		build.SUBL(k.entry.As32(), k.count.As32())
		build.SHRL(operand.U8(16), k.entry.As32())
		build.MOVB(k.entry.As8L(), operand.Mem{Base: k.out})
		build.INCQ(k.out)
		lookUp(k.entry, k.symbols, k.buffer, symbolBits)
	}
	build.JMP(loop)
}
