// Command gen generates the kernels that carry out Zstandard's sequences.
package main

import (
	"encoding/binary"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"hq/formats/codec/internal/matchgen"
)

// The layout of a machine, and of its tables.
const (
	bitField      = 0
	literalField  = 8
	outField      = 16
	leftField     = 24
	statesField   = 32
	literalsField = 56
	lengthField   = 64
	repeatsField  = 72
	tablesField   = 88

	stateBits  = 1
	extraBits  = 2
	nextState  = 4
	basesField = 512 * 8
	tableSize  = 512*12 + 24
)

const (
	literalLength = iota
	offset
	matchLength
)

// wordBits are the bits that one load is sure to hold.
const wordBits = 56

func main() {
	build.ConstraintExpr("!purego")
	repeats, patterns := repeatTable(), matchgen.Patterns()
	for _, k := range []*kernel{{name: "runNarrow"}, {name: "runWide", wide: true}} {
		k.repeatTable, k.patternTable = repeats, patterns
		k.generate()
	}
	build.Generate()
}

// repeatTable has a row for a new offset, and then for each code of a repeated one: how to shuffle the
// last three offsets and the new one, and what to add to them.
func repeatTable() operand.Mem {
	table := build.GLOBL("zstdRepeats", build.RODATA|build.NOPTR)
	for code, lanes := range [][3]uint32{{3, 0, 1}, {0, 1, 2}, {1, 0, 2}, {2, 0, 1}, {0, 0, 1}} {
		var row [32]byte
		for i, lane := range lanes {
			binary.LittleEndian.PutUint32(row[4*i:], 0x03020100+0x04040404*lane)
		}
		binary.LittleEndian.PutUint32(row[16:], uint32([]int32{-3, 0, 0, 0, -1}[code]))
		build.DATA(32*code, operand.String(row[:]))
	}
	return table
}

// A kernel keeps all that a sequence needs in registers, and takes no branch on what kind of offset it
// has. The wide one copies more without a branch, which suits text.
type kernel struct {
	name                      string
	wide                      bool
	repeatTable, patternTable operand.Mem

	machine, bit, literal, out reg.GPVirtual // all addresses; bit is eight times one
	states, numbers            [3]reg.GPVirtual
	repeats                    reg.VecVirtual

	floor, literalsEnd, first, limit operand.Mem
}

func (k *kernel) field(disp int) operand.Mem { return operand.Mem{Base: k.machine, Disp: disp} }

// move addresses a field of the current move of a table.
func (k *kernel) move(table, disp int) operand.Mem {
	return operand.Mem{Base: k.machine, Index: k.states[table], Scale: 8, Disp: tablesField + table*tableSize + disp}
}

func (k *kernel) generate() {
	build.TEXT(k.name, build.NOSPLIT, "func(machine *int, src *byte, floor int, literals *byte, count int, dst *byte, limit int)")
	build.Pragma("noescape")
	k.enter()
	build.Label("sequence")
	k.read()
	k.resolveOffset()
	from := k.check()
	k.copyQuickly(from)
	build.Label("next")
	build.ADDQ(k.numbers[matchLength], k.out)
	build.DECQ(k.field(leftField))
	build.JNZ(operand.LabelRef("sequence"))
	build.JMP(operand.LabelRef("done"))
	k.copyAnyLength(from)
	k.leave()
}

// enter turns positions into addresses.
func (k *kernel) enter() {
	k.machine, k.repeats = matchgen.Param("machine"), build.XMM()
	local := func(base reg.GPVirtual, name string) operand.Mem {
		slot, address := build.AllocLocal(8), matchgen.Param(name)
		build.ADDQ(base, address)
		build.MOVQ(address, slot)
		return slot
	}
	k.bit, k.literal, k.out, k.first = matchgen.Param("src"), matchgen.Param("literals"), matchgen.Param("dst"), build.AllocLocal(8)
	build.SHLQ(operand.U8(3), k.bit)
	build.MOVQ(k.out, k.first)
	k.floor, k.literalsEnd, k.limit = local(k.bit, "floor"), local(k.literal, "count"), local(k.out, "limit")
	build.ADDQ(k.field(bitField), k.bit)
	build.ADDQ(k.field(literalField), k.literal)
	build.ADDQ(k.field(outField), k.out)
	for i := range k.states {
		k.states[i], k.numbers[i] = build.GP64(), build.GP64()
		build.MOVQ(k.field(statesField+8*i), k.states[i])
	}
	build.VMOVDQU(k.field(repeatsField), k.repeats)
}

func (k *kernel) leave() {
	build.Label("pending")
	build.MOVQ(k.numbers[literalLength], k.field(literalsField))
	build.MOVQ(k.numbers[matchLength], k.field(lengthField))
	build.Label("done")
	src := matchgen.Param("src")
	build.SHLQ(operand.U8(3), src)
	build.SUBQ(src, k.bit)
	build.SUBQ(matchgen.Param("literals"), k.literal)
	build.SUBQ(k.first, k.out)
	build.MOVQ(k.bit, k.field(bitField))
	build.MOVQ(k.literal, k.field(literalField))
	build.MOVQ(k.out, k.field(outField))
	for i, state := range k.states {
		build.MOVQ(state, k.field(statesField+8*i))
	}
	build.VMOVDQU(k.repeats, k.field(repeatsField))
	build.VZEROUPPER()
	build.RET()
}

// read takes all the bits of a sequence from one word, which is loaded while their number is worked out.
func (k *kernel) read() {
	sum, word, extras, width := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.MOVL(k.move(literalLength, 0), sum.As32())
	build.ADDL(k.move(matchLength, 0), sum.As32())
	build.ADDL(k.move(offset, 0), sum.As32())
	build.MOVQ(k.bit, word)
	build.SHRQ(operand.U8(3), word)
	build.MOVQ(operand.Mem{Base: word, Disp: -wordBits / 8}, word)
	build.MOVQ(k.bit, width)
	build.ORQ(operand.U8(wordBits), width)
	build.SUBQ(sum, width) // a shift looks only at the low bits
	build.SHRXQ(width, word, word)
	build.RORXL(operand.U8(8*stateBits), sum.As32(), extras.As32())
	build.SHRXQ(extras, word, extras)
	build.MOVBLZX(sum.As8(), sum.As32())
	build.CMPL(sum.As32(), operand.U8(wordBits))
	build.JHI(operand.LabelRef("done"))
	build.SUBQ(sum, k.bit)

	for _, i := range []int{literalLength, matchLength, offset} {
		build.MOVBLZX(k.move(i, extraBits), width.As32())
		build.BZHIQ(width, extras, k.numbers[i])
		if i != offset {
			build.SHRXQ(width, extras, extras)
		}
		base := k.move(i, basesField)
		base.Scale = 4
		build.ADDL(base, k.numbers[i].As32())
	}
	for _, i := range []int{offset, matchLength, literalLength} {
		build.MOVBLZX(k.move(i, stateBits), width.As32())
		build.MOVL(k.move(i, nextState), k.states[i].As32())
		build.BZHIL(width.As32(), word.As32(), extras.As32())
		if i != literalLength {
			build.SHRXQ(width, word, word)
		}
		build.ADDL(extras.As32(), k.states[i].As32())
	}
}

// resolveOffset turns the number for the offset into a distance.
func (k *kernel) resolveOffset() {
	number, code, t := k.numbers[offset].As32(), build.GP64(), build.GP64()
	build.VPINSRD(operand.U8(3), number, k.repeats, k.repeats)
	build.XORL(code.As32(), code.As32())
	build.MOVL(number, t.As32())
	build.CMPL(k.numbers[literalLength].As32(), operand.U8(1))
	build.ADCL(code.As32(), t.As32())
	build.CMPL(number, operand.U8(4))
	build.CMOVLCS(t.As32(), code.As32())
	build.SHLL(operand.U8(5), code.As32())
	build.LEAQ(k.repeatTable, t)
	row := operand.Mem{Base: t, Index: code, Scale: 1}
	build.VPSHUFB(row, k.repeats, k.repeats)
	build.VPADDD(row.Offset(16), k.repeats, k.repeats)
	build.VMOVD(k.repeats, number)
}

// check leaves to Go a sequence that is wrong or near the end, and otherwise returns the address of its match.
func (k *kernel) check() reg.GPVirtual {
	pending, from, t := operand.LabelRef("pending"), build.GP64(), build.GP64()
	sum := func(a, b reg.GPVirtual) operand.Mem { return operand.Mem{Base: a, Index: b, Scale: 1} }
	build.CMPQ(k.bit, k.floor)
	build.JLT(pending)
	build.LEAQ(sum(k.literal, k.numbers[literalLength]), t)
	build.CMPQ(t, k.literalsEnd)
	build.JGT(pending)
	build.LEAQ(sum(k.out, k.numbers[literalLength]), from)
	build.LEAQ(sum(from, k.numbers[matchLength]), t)
	build.CMPQ(t, k.limit)
	build.JGT(pending)
	build.SUBQ(k.numbers[offset], from)
	build.CMPQ(from, k.first)
	build.JLT(pending)
	return from
}

// copyQuickly copies short literals, and a short match whose source ends before them. It loads the match
// first: a load that spans two recent stores waits for both to reach the cache.
func (k *kernel) copyQuickly(from reg.GPVirtual) {
	literals, length := k.numbers[literalLength], k.numbers[matchLength]
	v, match := build.XMM(), []reg.VecVirtual{build.XMM()}
	if k.wide {
		v, match = build.YMM(), []reg.VecVirtual{build.YMM(), build.YMM()}
	}
	size, end := int(v.Size()), build.GP64()
	build.LEAQ(operand.Mem{Base: from, Index: length, Scale: 1}, end)
	build.CMPQ(end, k.out)
	build.JGT(operand.LabelRef("near"))
	for i, part := range match {
		build.VMOVDQU(operand.Mem{Base: from, Disp: i * size}, part)
	}
	build.VMOVDQU(operand.Mem{Base: k.literal}, v)
	build.VMOVDQU(v, operand.Mem{Base: k.out})
	build.CMPL(literals.As32(), operand.U8(size))
	build.JHI(operand.LabelRef("literals"))
	build.ADDQ(literals, k.literal)
	build.ADDQ(literals, k.out)
	for i, part := range match {
		build.VMOVDQU(part, operand.Mem{Base: k.out, Disp: i * size})
	}
	build.CMPL(length.As32(), operand.U8(len(match)*size))
	build.JHI(operand.LabelRef(matchgen.Far))
}

func (k *kernel) copyAnyLength(from reg.GPVirtual) {
	literals, distance := k.numbers[literalLength], k.numbers[offset]
	build.Label("near")
	build.TESTL(distance.As32(), distance.As32())
	build.JZ(operand.LabelRef("pending"))
	build.Label("literals")
	matchgen.Loop("literalsBy32", build.YMM(), k.out, k.literal, literals)
	build.ADDQ(literals, k.literal)
	build.ADDQ(literals, k.out)
	matchgen.Copy(k.patternTable, k.out, from, distance, k.numbers[matchLength], "next")
}
