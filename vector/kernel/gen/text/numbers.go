package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// plainNumbers works on four fields at a time. It loads the 16 bytes that end where a field does,
// so that its digits are in their places: fields 0 and 2 in one vector, and 1 and 3 in another.
// What is known of each field is in its lane.

// Each byte that is no digit adds to the sum of its field; a point adds its scale too.
const (
	minusWeight = 16
	pointWeight = 64
	wrongWeight = 128 // which two points reach as well
)

// place returns the constant that holds, for each byte, how many follow it, plus add.
func place(add int) operand.Mem { return eachByte(func(i int) int { return 15 - i + add }) }

// spread copies the low byte of the even or the odd lanes to all of their halves.
func spread(y reg.VecVirtual, odd int) reg.VecVirtual {
	return apply(build.VPSHUFB, allBytes(byte(8*odd)), y)
}

// classify loads two fields. It returns their digits, with zeros for all else, and two partial sums for each.
func classify(data reg.Register, starts operand.Mem, sizes reg.VecVirtual, odd int) (digits, sums reg.VecVirtual) {
	text, first, second := build.YMM(), build.GP64(), build.GP64()
	build.MOVQ(starts.Offset(8*odd), first)
	build.MOVQ(starts.Offset(8*odd+16), second)
	build.VMOVDQU(element(data, first, 1), text.AsX())
	build.VINSERTI128(operand.U8(1), element(data, second, 1), text, text)
	size := spread(sizes, odd)
	text = apply(and, apply(build.VPCMPGTB, place(0), size), apply(xor, allBytes('0'), text))
	minus := apply(and, apply(build.VPCMPEQB, place(1), size), apply(build.VPCMPEQB, allBytes('-'^'0'), text))
	point := apply(build.VPCMPEQB, allBytes('.'^'0'), text)
	digits = apply(andNot, text, apply(or, minus, point))

	pointWeights := eachByte(func(i int) int {
		if i == 15 {
			return wrongWeight
		}
		return pointWeight + 15 - i
	})
	weights := apply(or, apply(and, pointWeights, point), apply(and, allBytes(minusWeight), minus))
	weights = apply(or, weights, apply(build.VPCMPGTB, allBytes(9), apply(build.VPMINUB, allBytes(10), digits)))
	return digits, apply(three(build.VPSADBW), lanes(0), weights)
}

// fours closes the gap of the point, after the given place, and joins the digits in fours.
func fours(digits, lastKept reg.VecVirtual, odd int) reg.VecVirtual {
	moved := apply(build.VPCMPGTB, spread(lastKept, odd), load(place(0)))
	digits = apply(build.VPSHUFB, apply(build.VPADDB, eachByte(func(i int) int { return i }), moved), digits)
	return apply(build.VPMADDWD, lanes(0x0001006400010064), apply(build.VPMADDUBSW, lanes(0x010a010a010a010a), digits))
}

func plainNumbers() {
	function("plainNumbersAVX2", "func(digits []int64, scales []uint8, data []byte, fields "+spans+", magnitudes *[4]int64)")
	starts := build.AllocLocal(32)
	digits, scales, data, fields, n, i := base("digits"), base("scales"), base("data"), base("fields"), length("fields"), zero()
	dataSize, magnitudes := broadcast(length("data")), load(lanes(0))

	build.Label("four")
	span := load(element(fields, i, 8))
	size := apply(build.VPSRLQ, operand.U8(32), span)
	end := apply(build.VPADDQ, size, apply(and, lanes(1<<32-1), span))
	start := apply(build.VPSUBQ, lanes(16), end)
	wrong := apply(or, apply(greater, dataSize, end), apply(greater, start, load(lanes(0))))
	build.VMOVDQU(apply(andNot, start, wrong), starts)
	leave := func(condition operand.Op) { build.VPOR(condition, wrong, wrong) }
	leave(apply(greater, lanes(16), size))
	leave(apply(build.VPCMPEQQ, lanes(0), size))

	even, evenSums := classify(data, starts, size, 0)
	odd, oddSums := classify(data, starts, size, 1)
	sum := apply(build.VPADDQ, apply(build.VPUNPCKLQDQ, oddSums, evenSums), apply(build.VPUNPCKHQDQ, oddSums, evenSums))
	leave(apply(greater, lanes(wrongWeight-1), sum))
	lastKept := apply(and, lanes(15), apply(build.VPSUBQ, lanes(1), sum))
	eights := apply(build.VPMADDWD, lanes(0x0001271000012710), apply(build.VPACKUSDW, fours(odd, lastKept, 1), fours(even, lastKept, 0)))
	value := apply(build.VPADDQ, apply(build.VPMULUDQ, lanes(1e8), eights), apply(build.VPSRLQ, operand.U8(32), eights))
	negative := apply(build.VPCMPEQQ, lanes(minusWeight), apply(and, lanes(minusWeight), sum))
	leave(apply(and, negative, apply(build.VPCMPEQQ, lanes(0), value)))

	value = apply(andNot, value, wrong)
	build.VPOR(value, magnitudes, magnitudes)
	build.VMOVDQU(apply(build.VPSUBQ, negative, apply(xor, negative, value)), element(digits, i, 8))
	scale, upper := apply(build.VPSHUFB, halves(0, 8), apply(or, wrong, apply(and, lanes(15), sum))), build.XMM()
	build.VEXTRACTI128(operand.U8(1), scale, upper)
	build.VPUNPCKLWD(upper, scale.AsX(), upper)
	build.VMOVD(upper, element(scales, i, 1))
	build.ADDQ(operand.U8(4), i)
	build.CMPQ(i, n)
	build.JLT(to("four"))

	build.VMOVDQU(magnitudes, operand.Mem{Base: build.Load(build.Param("magnitudes"), build.GP64())})
	build.VZEROUPPER()
	build.RET()
}
