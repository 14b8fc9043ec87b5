package numeric

import (
	"math"
	"math/bits"
	"strconv"

	"hq/ops/udf"
	"hq/vector/types"
)

func integerFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: "factorial", Usage: "factorial(n)", Doc: "The product of 1 to n; NULL unless n is from 0 to 20.",
			Examples: udf.Examples("factorial(5)", "120"), Bind: udf.BindUnary(types.BigInt, types.Int, factorial)},
		{Name: "bin", Usage: "bin(n)", Doc: "The binary digits of a BIGINT, in two's complement.", Examples: udf.Examples("bin(5)", "101"),
			Bind: udf.BindUnaryText(types.String, types.BigInt, func(dst []byte, n int64) ([]byte, bool) {
				return strconv.AppendUint(dst, uint64(n), 2), true
			})},
		{Name: "conv", Usage: "conv(digits, from, to)", Bind: udf.BindTernaryText(types.String, types.String, types.Int, types.Int, convertBase),
			Doc:      "A number of 64 bits in another base, from 2 to 36. It is unsigned unless to is negative.",
			Examples: udf.Examples("conv('ff', 16, 10)", "255", "conv('-10', 10, -2)", "-1010")},
		{Name: "shiftleft", Usage: "shiftleft(n, bits)", Doc: "An INT or BIGINT shifted left. The count wraps at its width.",
			Examples: udf.Examples("shiftleft(1, 4)", "16"), Bind: bindShift(shiftLeft)},
		{Name: "shiftright", Usage: "shiftright(n, bits)", Doc: "An INT or BIGINT shifted right, keeping its sign.",
			Examples: udf.Examples("shiftright(-16, 2)", "-4"), Bind: bindShift(shiftRight)},
		{Name: "shiftrightunsigned", Usage: "shiftrightunsigned(n, bits)", Doc: "An INT or BIGINT shifted right, filling with zeros.",
			Examples: udf.Examples("shiftrightunsigned(-16, 2)", "1073741820"),
			Bind:     bindShift(shiftRightUnsigned)},
	}
}

func factorial(n int64) (int64, bool) {
	if n < 0 || n > 20 {
		return 0, false
	}
	product := int64(1)
	for ; n > 1; n-- {
		product *= n
	}
	return product, true
}

func shiftLeft(dst, xs, counts []int64, unused uint) {
	for i, x := range xs {
		dst[i] = x << (uint(counts[i]) & (63 - unused) & 63) << (unused & 63) >> (unused & 63)
	}
}

func shiftRight(dst, xs, counts []int64, unused uint) {
	for i, x := range xs {
		dst[i] = x >> (uint(counts[i]) & (63 - unused) & 63)
	}
}

func shiftRightUnsigned(dst, xs, counts []int64, unused uint) {
	for i, x := range xs {
		dst[i] = int64(uint64(x)<<(unused&63)>>(uint(counts[i])&(63-unused)&63)) >> (unused & 63)
	}
}

// bindShift binds a shift, which is told how many of the 64 bits the type lacks.
func bindShift(shift func(dst, xs, counts []int64, unused uint)) func(*udf.Call) error {
	return func(c *udf.Call) error {
		t := types.Int
		if len(c.Args) > 0 && c.Args[0].Type.Kind == types.KindBigInt {
			t = types.BigInt
		}
		unused := types.UnusedBits(t.Kind)
		return udf.BindBinaryLoop(t, t, types.Int, func(dst, xs, counts []int64) { shift(dst, xs, counts, unused) })(c)
	}
}

// convertBase follows UDFConv, which follows MySQL.
func convertBase(dst, text []byte, from, to int64) ([]byte, bool) {
	base := max(to, -to)
	if from < 2 || from > 36 || base < 2 || base > 36 || len(text) == 0 {
		return dst, false
	}
	negative := text[0] == '-'
	if negative {
		text = text[1:]
	}
	x := int64(parseInBase(text, uint64(from)))
	switch {
	case to > 0 && negative && x < 0:
		x = -1
	case to > 0 && negative:
		x = -x
	case to < 0 && x < 0:
		x, negative = -x, true
	}
	if to < 0 && negative {
		dst = append(dst, '-')
	}
	start := len(dst)
	dst = strconv.AppendUint(dst, uint64(x), int(base))
	for i := start; i < len(dst); i++ {
		if dst[i] >= 'a' {
			dst[i] -= 'a' - 'A'
		}
	}
	return dst, true
}

// parseInBase reads up to the first character that is no digit. It stops at the greatest value.
func parseInBase(text []byte, base uint64) uint64 {
	var x uint64
	for _, c := range text {
		digit := uint64(c - '0')
		if digit > 9 {
			digit = uint64((c|0x20)-'a') + 10
		}
		if digit >= base {
			break
		}
		high, low := bits.Mul64(x, base)
		if x = low + digit; high != 0 || x < low {
			return math.MaxUint64
		}
	}
	return x
}
