package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// joinFields copies 32 bytes at a time, whatever a field's length, unless that would read beyond its column's data.
func joinFields() {
	const dataAt, sizeAt, fieldsAt, columnSize = 0, 8, 24, 48 // in a TextColumn
	function("joinFieldsAVX2", "func(dst []byte, columns []struct{ Data []byte; Fields "+spans+" }, from, to int, separator byte)")
	out, columns, lastColumn := base("dst"), base("columns"), length("columns")
	row, end := build.Load(build.Param("from"), build.GP64()), build.Load(build.Param("to"), build.GP64())
	separator := build.Load(build.Param("separator"), build.GP8())
	build.IMUL3Q(operand.U8(columnSize), lastColumn, lastColumn)
	build.ADDQ(columns, lastColumn)
	column, text, size, done, chunk := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.YMM()

	build.Label("row")
	build.MOVQ(columns, column)
	build.Label("field")
	build.MOVQ(operand.Mem{Base: column, Disp: fieldsAt}, text)
	build.MOVL(element(text, row, 8).Offset(4), size.As32())
	build.MOVL(element(text, row, 8), text.As32())
	build.LEAQ(element(text, size, 1).Offset(32), done)
	build.ADDQ(operand.Mem{Base: column, Disp: dataAt}, text)
	build.CMPQ(done, operand.Mem{Base: column, Disp: sizeAt})
	build.MOVL(operand.U32(0), done.As32())
	build.JHI(to("bytes"))
	build.Label("chunk")
	build.VMOVDQU(element(text, done, 1), chunk)
	build.VMOVDQU(chunk, element(out, done, 1))
	build.ADDQ(operand.U8(32), done)
	build.CMPQ(done, size)
	build.JCS(to("chunk"))
	build.Label("copied")
	build.MOVB(separator, element(out, size, 1))
	build.LEAQ(element(out, size, 1).Offset(1), out)
	build.ADDQ(operand.U8(columnSize), column)
	build.CMPQ(column, lastColumn)
	build.JCS(to("field"))
	build.MOVB(operand.U8('\n'), operand.Mem{Base: out, Disp: -1})
	repeat(row, end, "row")
	build.VZEROUPPER()
	build.RET()

	build.Label("bytes")
	build.CMPQ(done, size)
	build.JCC(to("copied"))
	c := build.GP32()
	build.MOVBLZX(element(text, done, 1), c)
	build.MOVB(c.As8(), element(out, done, 1))
	build.INCQ(done)
	build.JMP(to("bytes"))
}
