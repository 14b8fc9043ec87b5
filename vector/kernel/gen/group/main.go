// Command group generates the AVX2 kernels of grouping.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	multiplyAdd()
	sumByGroup()
	build.Generate()
}

// loop emits body for each index from zero up to n, which is a positive multiple of step.
func loop(n reg.Register, step uint8, body func(i reg.Register)) {
	i := build.GP64()
	build.XORQ(i, i)
	build.Label("loop")
	body(i)
	build.ADDQ(operand.U8(step), i)
	build.CMPQ(i, n)
	build.JLT(operand.LabelRef("loop"))
}

func base(param string) reg.Register { return build.Load(build.Param(param).Base(), build.GP64()) }

func broadcast64(x reg.Register) reg.VecVirtual {
	y := build.YMM()
	build.VMOVQ(x, y.AsX())
	build.VPBROADCASTQ(y.AsX(), y)
	return y
}

func zero() reg.VecVirtual {
	y := build.YMM()
	build.VPXOR(y, y, y)
	return y
}

// reduce folds the four lanes of y with op, and returns the result.
func reduce(y reg.VecVirtual, op func(a, b, dst operand.Op)) reg.Register {
	other, result := build.XMM(), build.GP64()
	build.VEXTRACTI128(operand.U8(1), y, other)
	op(other, y.AsX(), y.AsX())
	build.VPSHUFD(operand.U8(0x4e), y.AsX(), other)
	op(other, y.AsX(), y.AsX())
	build.VMOVQ(y.AsX(), result)
	return result
}

func multiplyAdd() {
	build.TEXT("multiplyAddAVX2", build.NOSPLIT, "func(dst []uint32, factor uint32, codes []uint32)")
	build.Pragma("noescape")
	dst, codes, n := base("dst"), base("codes"), build.Load(build.Param("dst").Len(), build.GP64())
	factor := build.YMM()
	build.VMOVD(build.Load(build.Param("factor"), build.GP32()), factor.AsX())
	build.VPBROADCASTD(factor.AsX(), factor)
	loop(n, 8, func(i reg.Register) {
		x := build.YMM()
		build.VPMULLD(operand.Mem{Base: dst, Index: i, Scale: 4}, factor, x)
		build.VPADDD(operand.Mem{Base: codes, Index: i, Scale: 4}, x, x)
		build.VMOVDQU(x, operand.Mem{Base: dst, Index: i, Scale: 4})
	})
	build.VZEROUPPER()
	build.RET()
}

func sumByGroup() {
	build.TEXT("sumByGroupAVX2", build.NOSPLIT, "func(sums *[4]int64, values []int64, groups []uint32, first uint64, bias int64) uint64")
	build.Pragma("noescape")
	values, groups, n := base("values"), base("groups"), build.Load(build.Param("values").Len(), build.GP64())
	bias, spread := broadcast64(build.Load(build.Param("bias"), build.GP64())), zero()
	group := build.Load(build.Param("first"), build.GP64())
	var wanted, sums [4]reg.VecVirtual
	for g := range sums {
		wanted[g], sums[g] = broadcast64(group), zero()
		build.INCQ(group)
	}
	loop(n, 4, func(i reg.Register) {
		x, owner, scratch := build.YMM(), build.YMM(), build.YMM()
		build.VMOVDQU(operand.Mem{Base: values, Index: i, Scale: 8}, x)
		build.VPMOVZXDQ(operand.Mem{Base: groups, Index: i, Scale: 4}, owner)
		build.VPADDQ(x, bias, scratch)
		build.VPOR(scratch, spread, spread)
		for g, sum := range sums {
			build.VPCMPEQQ(owner, wanted[g], scratch)
			build.VPAND(x, scratch, scratch)
			build.VPADDQ(scratch, sum, sum)
		}
	})
	out := build.Load(build.Param("sums"), build.GP64())
	for g, sum := range sums {
		total := reduce(sum, func(a, b, dst operand.Op) { build.VPADDQ(a, b, dst) })
		build.MOVQ(total, operand.Mem{Base: out, Disp: 8 * g})
	}
	build.Store(reduce(spread, build.VPOR), build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}
