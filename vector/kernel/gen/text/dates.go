package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// loadDates loads the text of two fields, as their eight digits and then their two dashes, with the
// expected bits of each removed. A field that starts after last is loaded from there.
func loadDates(data, last reg.Register, first, second, shuffle, expected operand.Mem) reg.VecVirtual {
	y := build.YMM()
	for h, field := range []operand.Mem{first, second} {
		start := build.GP64()
		build.MOVL(field, start.As32())
		build.CMPQ(start, last)
		build.CMOVQHI(last, start)
		if h == 0 {
			build.VMOVDQU(element(data, start, 1), y.AsX())
		} else {
			build.VINSERTI128(operand.U8(1), element(data, start, 1), y, y)
		}
	}
	return apply(xor, expected, apply(build.VPSHUFB, shuffle, y))
}

// plainDates works on four dates at a time, one in each lane. Its year starts in March, so that the leap day comes last.
func plainDates() {
	shuffle := halves(0, 1, 2, 3, 5, 6, 8, 9, 4, 7, none, none, none, none, none, none)
	expected := halves([]byte("00000000--")...)
	monthLengths := halves(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
	monthStarts := halves(0, 6, 7, 0, 1, 1, 2, 2, 3, 4, 4, 5, 5) // days from 1 March, less 30 a month
	monthsFromMarch := halves(0, 10, 11, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)

	function("plainDatesAVX2", "func(days []int64, data []byte, fields "+spans+")")
	days, data, last, fields, n, i := base("days"), base("data"), length("data"), base("fields"), length("fields"), zero()
	build.SUBQ(operand.U8(16), last)
	lastStart := broadcast(last)

	build.Label("four")
	field := element(fields, i, 8)
	even := loadDates(data, last, field, field.Offset(16), shuffle, expected)
	odd := loadDates(data, last, field.Offset(8), field.Offset(24), shuffle, expected)
	digits, dashes := apply(build.VPUNPCKLQDQ, odd, even), apply(build.VPUNPCKHQDQ, odd, even)

	build.Comment("A lane of wrong that is not zero marks a field that is left.")
	wrong := apply(or, dashes, apply(build.VPSUBUSB, lanes(0x0909090909090909), digits))
	require := func(mustBeZero operand.Op) { build.VPOR(mustBeZero, wrong, wrong) }
	span := load(field)
	require(apply(xor, lanes(10), apply(build.VPSRLQ, operand.U8(32), span)))
	require(apply(greater, lastStart, apply(and, lanes(1<<32-1), span)))

	pairs := apply(build.VPMADDUBSW, lanes(0x010a010a010a010a), digits)
	year := apply(build.VPMADDWD, lanes(1<<16|100), pairs)
	month := apply(build.VPMINUB, lanes(13), apply(build.VPSRLQ, operand.U8(32), pairs))
	day := apply(build.VPSRLQ, operand.U8(48), pairs)
	require(apply(greater, apply(build.VPSHUFB, month, load(monthLengths)), day))
	require(apply(greater, apply(build.VPMINUW, year, day), load(lanes(1))))

	year = apply(build.VPADDQ, year, apply(greater, month, load(lanes(3))))
	centuries := apply(build.VPSRLQ, operand.U8(19), apply(build.VPMULUDQ, lanes(5243), year))
	total := apply(build.VPMULUDQ, lanes(30), apply(build.VPSHUFB, month, load(monthsFromMarch)))
	for _, term := range []reg.VecVirtual{
		apply(build.VPSRLQ, operand.U8(2), apply(build.VPMULUDQ, lanes(4*365+1), year)),
		apply(build.VPSRLQ, operand.U8(2), centuries), apply(build.VPSHUFB, month, load(monthStarts)), day,
	} {
		build.VPADDQ(term, total, total)
	}
	build.VPSUBQ(apply(build.VPADDQ, lanes(719469), centuries), total, total) // 1970-01-01 in this count

	result := load(lanes(1 << 63))
	build.VPBLENDVB(apply(build.VPCMPEQQ, lanes(0), wrong), total, result, result)
	build.VMOVDQU(result, element(days, i, 8))
	build.ADDQ(operand.U8(4), i)
	build.CMPQ(i, n)
	build.JLT(to("four"))
	build.VZEROUPPER()
	build.RET()
}
