// Package matchgen generates the part that the kernels of LZ77 codecs share: the copy of a match.
package matchgen

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Param loads a parameter of the function into a new register.
func Param(name string) reg.GPVirtual {
	r := build.GP64()
	build.Load(build.Param(name), r)
	return r
}

// Patterns declares a table that has, for each distance from 1 to 15, the shuffle that repeats so many
// bytes; and then how many bytes of the result make whole repetitions.
func Patterns() operand.Mem {
	table := build.GLOBL("matchPatterns", build.RODATA|build.NOPTR)
	for period := 1; period < 16; period++ {
		row := [32]byte{16: byte(16 - 16%period)}
		for i := range 16 {
			row[i] = byte(i % period)
		}
		build.DATA(32*(period-1), operand.String(row[:]))
	}
	return table
}

// Loop copies size bytes, and less than a vector more, a vector at a time.
func Loop(label string, v reg.VecVirtual, to, from, size reg.GPVirtual) {
	done := build.GP64()
	build.XORL(done.As32(), done.As32())
	build.Label(label)
	build.VMOVDQU(operand.Mem{Base: from, Index: done, Scale: 1}, v)
	build.VMOVDQU(v, operand.Mem{Base: to, Index: done, Scale: 1})
	build.ADDQ(operand.U8(v.Size()), done)
	build.CMPQ(done, size)
	build.JLT(operand.LabelRef(label))
}

// Far labels the place in Copy for a match that is clear of its source, or at least 32 bytes from it.
const Far = "far"

// Copy copies a match at any distance but zero, and up to 31 bytes more, and jumps to next. It spoils distance.
func Copy(patterns operand.Mem, to, from, distance, length reg.GPVirtual, next operand.LabelRef) {
	build.CMPL(distance.As32(), operand.U8(16))
	build.JCS(operand.LabelRef("pattern"))
	build.CMPL(distance.As32(), operand.U8(32))
	build.JCC(operand.LabelRef(Far))
	Loop("matchBy16", build.XMM(), to, from, length)
	build.JMP(next)

	build.Label(Far)
	Loop("matchBy32", build.YMM(), to, from, length)
	build.JMP(next)

	build.Label("pattern")
	v, t := build.XMM(), build.GP64()
	build.VMOVDQU(operand.Mem{Base: from}, v)
	build.SHLL(operand.U8(5), distance.As32())
	build.LEAQ(patterns, t)
	build.VPSHUFB(operand.Mem{Base: t, Index: distance, Scale: 1, Disp: -32}, v, v)
	build.MOVBLZX(operand.Mem{Base: t, Index: distance, Scale: 1, Disp: -16}, distance.As32())
	build.XORL(t.As32(), t.As32())
	build.Label("repeat")
	build.VMOVDQU(v, operand.Mem{Base: to, Index: t, Scale: 1})
	build.ADDQ(distance, t)
	build.CMPQ(t, length)
	build.JLT(operand.LabelRef("repeat"))
	build.JMP(next)
}
