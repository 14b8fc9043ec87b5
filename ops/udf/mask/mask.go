// Package mask holds the functions that hide the letters and digits of a value.
package mask

import (
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"

	"hq/internal/conf"
	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	const options = "upper, lower, digit, other, number"
	return []*udf.Func{
		{Name: "mask", Usage: "mask(x[, " + options + ", day, month, year])",
			Doc: "A string with `X`, `x` and `n` for its capitals, small letters and digits; an integer with 1 for each digit; the DATE 0000-01-01; " +
				"NULL for other types. The options are constants that choose other replacements, where -1 keeps the original.",
			Examples: udf.Examples("mask('Ab-12')", "Xx-nn", "mask('Ab-12', '*', -1, '#')", "*b-##", "mask(-407)", "-111"), Bind: bindMask(nil)},
		{Name: "mask_first_n", Usage: "mask_first_n(x[, n, " + options + "])", Doc: "As mask, for only the first n characters or digits; by default 4.",
			Examples: udf.Examples("mask_first_n('1234-5678')", "nnnn-5678"), Bind: bindMask(func(n, _ int) (int, int) { return 0, n })},
		{Name: "mask_last_n", Usage: "mask_last_n(x[, n, " + options + "])", Doc: "As mask, for only the last n characters or digits; by default 4.",
			Examples: udf.Examples("mask_last_n(98765, 2)", "98711"), Bind: bindMask(func(n, size int) (int, int) { return size - n, size })},
		{Name: "mask_show_first_n", Usage: "mask_show_first_n(x[, n, " + options + "])", Doc: "As mask, for all but the first n characters or digits; by default 4.",
			Examples: udf.Examples("mask_show_first_n('1234-5678')", "1234-nnnn"), Bind: bindMask(func(n, size int) (int, int) { return n, size })},
		{Name: "mask_show_last_n", Usage: "mask_show_last_n(x[, n, " + options + "])", Doc: "As mask, for all but the last n characters or digits; by default 4.",
			Examples: udf.Examples("mask_show_last_n('1234-5678', 2)", "nnnn-nn78"), Bind: bindMask(func(n, size int) (int, int) { return 0, size - n })},
		{Name: "mask_hash", Usage: "mask_hash(s)", Doc: "The SHA-256 digest of a string, or SHA-512 if `hive.masking.algo` says so; NULL for other types.",
			Examples: udf.Examples("mask_hash('a')", "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"), Bind: bindHash},
	}
}

// keep is the replacement that leaves the original.
const keep = -1

// A stretch gives the positions to hide, from a count and the size of a value.
type stretch func(n, size int) (from, to int)

// A masker holds the options of a call, in their order.
type masker struct {
	hidden                     stretch
	n                          int
	upper, lower, digit, other int
	number, day, month, year   int

	ascii [utf8.RuneSelf]rune // what replace gives
}

// resultType is the type of the value with the widest parameters, since BaseMaskUDF keeps only the kind.
// A CHAR keeps its length: Hive calls it CHAR(255), but does not pad it so.
func resultType(t *types.Type) *types.Type {
	switch t.Kind {
	case types.KindVarchar:
		return types.Varchar(types.MaxVarcharLength)
	case types.KindDecimal:
		return types.Decimal(38, 18)
	}
	return t
}

func checkValue(c *udf.Call) error {
	if err := c.Arity(1, udf.Many); err != nil {
		return err
	}
	return c.Require("a primitive", func(t *types.Type) bool { return !t.IsNested() })
}

func bindHash(c *udf.Call) error {
	if err := checkValue(c); err != nil {
		return err
	}
	t, bits := c.Args[0].Type, int64(256)
	if !t.IsText() {
		c.Instead = expr.Constant(resultType(t), types.Null)
		return nil
	}
	if conf.MaskingAlgorithm.Get(c.Env.Settings) == "sha512" {
		bits = 512
	}
	if t.Kind == types.KindChar {
		t = types.Char(int(bits / 4))
	}
	if err := c.Pad(0); err != nil {
		return err
	}
	if err := c.Become("sha2", c.Args[0], expr.Constant(types.Int, types.Value{Int: bits})); err != nil {
		return err
	}
	c.Instead = c.Registry.Fold(c.Instead.To(resultType(t)))
	return nil
}

func bindMask(hidden stretch) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := checkValue(c); err != nil {
			return err
		}
		m := &masker{hidden: hidden, n: 4, upper: 'X', lower: 'x', digit: 'n', other: keep, number: 1, day: 1}
		if err := m.readOptions(c); err != nil {
			return err
		}
		err := m.adapt(c)
		ofValue := c.Kernel // which must not see an option that is NULL
		c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error { return ofValue(args[:1], n, out) }
		return err
	}
}

func (m *masker) adapt(c *udf.Call) error {
	t := c.Args[0].Type
	switch c.Returns(resultType(t)); {
	case t.IsText():
		for r := range m.ascii {
			m.ascii[r] = m.replace(rune(r))
		}
		if err := c.Pad(0); err != nil {
			return err
		}
		return udf.UnaryText(c, func(dst, s []byte) ([]byte, bool) {
			masked := m.appendText(dst, s)
			return masked[:len(dst)+len(types.FitText(c.Type, masked[len(dst):]))], true
		})
	case t.IsInteger():
		return udf.Unary(c, func(x int64) (int64, bool) { return types.Wrap(t.Kind, m.integer(x)), true })
	case t.Kind == types.KindDate:
		return udf.Unary(c, func(days int64) (int64, bool) { return m.date(c, days), true })
	}
	c.Instead = expr.Constant(c.Type, types.Null)
	return nil
}

func (m *masker) readOptions(c *udf.Call) error {
	options := []*int{&m.n, &m.upper, &m.lower, &m.digit, &m.other, &m.number, &m.day, &m.month, &m.year}
	if m.hidden == nil {
		options, m.hidden = options[1:], func(int, int) (int, int) { return 0, math.MaxInt }
	}
	for k, option := range options[:min(len(options), len(c.Args)-1)] {
		value, err := c.RequireConstant(k + 1)
		if err != nil {
			return err
		}
		t := c.Args[k+1].Type
		switch text := string(types.AppendValue(nil, t, value)); {
		case value.Null || text == "":
		case t.IsInteger():
			*option = int(int32(value.Int))
		case option == &m.upper || option == &m.lower || option == &m.digit || option == &m.other:
			*option = int([]rune(text)[0])
		default:
			if *option, err = strconv.Atoi(text); err != nil {
				return c.Mismatch(k+1, "an integer")
			}
		}
	}
	m.n = max(m.n, 0)
	if m.number < 0 || m.number > 9 {
		m.number = 1
	}
	if m.day < keep || m.day == 0 || m.day > 31 {
		m.day = 1
	}
	if m.month < keep || m.month > 11 {
		m.month = 0
	}
	return nil
}

func (m *masker) appendText(dst, s []byte) []byte {
	from, to := m.hidden(m.n, chars.Count(s))
	position := 0
	for r := range chars.All(s) {
		switch {
		case position < from || position >= to:
		case r < utf8.RuneSelf:
			r = m.ascii[r]
		default:
			r = m.replace(r)
		}
		dst = utf8.AppendRune(dst, r)
		position++
	}
	return dst
}

func (m *masker) replace(r rune) rune {
	with := m.other
	switch {
	case unicode.IsLower(r):
		with = m.lower
	case unicode.IsUpper(r):
		with = m.upper
	case unicode.IsDigit(r):
		with = m.digit
	}
	if with == keep {
		return r
	}
	return rune(with)
}

func (m *masker) integer(x int64) int64 {
	var buf [20]byte
	digits, sign := strconv.AppendInt(buf[:0], x, 10), int64(1)
	if x < 0 {
		digits, sign = digits[1:], -1
	}
	from, to := m.hidden(m.n, len(digits))
	var masked int64
	for i, digit := range digits {
		if from <= i && i < to {
			digit = '0' + byte(m.number)
		}
		masked = masked*10 + int64(digit-'0')
	}
	return sign * masked
}

func (m *masker) date(c *udf.Call, days int64) int64 {
	year, month, day := types.Civil(days)
	if m.year != keep {
		year = m.year
	}
	if m.month != keep {
		month = m.month + 1
	}
	if m.day != keep {
		day = m.day
	}
	if year < 0 || year > 9999 || day > types.DaysIn(year, month) {
		c.Fail("there is no date %04d-%02d-%02d", year, month, day)
		return 0
	}
	return types.Days(year, month, day)
}
