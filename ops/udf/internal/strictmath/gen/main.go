// Command gen generates the functions of strictmath for four ordinary values at a time, in AVX2.
// Each performs the operations of its Go twin in the same order, with no fused multiply-add, and so
// rounds alike.
package main

import (
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	kernel("expAVX2", exp, "xs")
	kernel("sinhAVX2", sinh, "xs")
	kernel("coshAVX2", cosh, "xs")
	kernel("tanhAVX2", tanh, "xs")
	kernel("logAVX2", log, "xs")
	kernel("atanAVX2", atan, "xs")
	kernel("powAVX2", pow, "xs", "ys")
	build.Generate()
}

// step is one turn of a kernel's loop.
type step struct {
	index   reg.Register
	slices  map[string]reg.Register
	refused lanes
}

// at returns the current four elements of a parameter.
func (s *step) at(param string) lanes {
	return lanes{operand.Mem{Base: s.slices[param], Index: s.index, Scale: 8}}
}

// refuse leaves the lanes of a mask to Go, by making their results NaN.
func (s *step) refuse(mask lanes) { s.refused = s.refused.or(mask) }

// kernel emits a function that sets dst, whose length is a positive multiple of four, to f of xs.
func kernel(name string, f func(s *step, x lanes) lanes, inputs ...string) {
	build.TEXT(name, build.NOSPLIT, "func(dst, "+strings.Join(inputs, ", ")+" []float64)")
	s := &step{index: build.GP64(), slices: map[string]reg.Register{}}
	for _, param := range append([]string{"dst"}, inputs...) {
		s.slices[param] = build.Load(build.Param(param).Base(), build.GP64())
	}
	n := build.Load(build.Param("dst").Len(), build.GP64())
	build.XORQ(s.index, s.index)
	build.Label("loop")
	x := s.at("xs").loaded()
	s.refused = cleared()
	result := f(s, x)
	build.VMOVUPD(result.or(s.refused).Op, s.at("dst").Op)
	build.ADDQ(operand.U8(4), s.index)
	build.CMPQ(s.index, n)
	build.JLT(operand.LabelRef("loop"))
	build.VZEROUPPER()
	build.RET()
}
