// Command search generates the AVX2 kernel of substring search.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	build.TEXT("findPairAVX2", build.NOSPLIT, "func(data []byte, first, last uint32, distance int) int")
	build.Pragma("noescape")
	firsts := build.Load(build.Param("data").Base(), build.GP64())
	n := build.Load(build.Param("data").Len(), build.GP64())
	lasts := build.Load(build.Param("distance"), build.GP64())
	build.ADDQ(firsts, lasts)
	first, last := broadcast("first"), broadcast("last")

	i, found := build.GP64(), build.GP64()
	build.XORQ(i, i)
	build.Label("loop")
	a, b := build.YMM(), build.YMM()
	build.VPCMPEQB(operand.Mem{Base: firsts, Index: i, Scale: 1}, first, a)
	build.VPCMPEQB(operand.Mem{Base: lasts, Index: i, Scale: 1}, last, b)
	build.VPAND(a, b, a)
	build.VPMOVMSKB(a, found.As32())
	build.TZCNTL(found.As32(), found.As32()) // 32, with the carry set, if there is none
	build.LEAQ(operand.Mem{Base: i, Index: found, Scale: 1}, found)
	build.JCC(operand.LabelRef("done"))
	build.ADDQ(operand.U8(32), i)
	build.CMPQ(i, n)
	build.JLT(operand.LabelRef("loop"))

	build.Label("done")
	build.Store(found, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
	build.Generate()
}

func broadcast(param string) reg.VecVirtual {
	y := build.YMM()
	build.VMOVD(build.Load(build.Param(param), build.GP32()), y.AsX())
	build.VPBROADCASTB(y.AsX(), y)
	return y
}
