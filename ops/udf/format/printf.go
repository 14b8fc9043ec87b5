package format

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/ops/udf/internal/javatext"
	"hq/vector"
	"hq/vector/types"
)

// A directive is some text, and then a conversion unless that is zero.
type directive struct {
	text             string
	argument         int // from 1
	flags            string
	width, precision int // -1 if not given
	conversion       byte
	upper            bool
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

// cutNumber returns -1 if text does not start with a digit.
func cutNumber(text string) (n int, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	if rest == text {
		return -1, text
	}
	n, _ = strconv.Atoi(text[:len(text)-len(rest)]) // the greatest, if it is too great
	return n, rest
}

func parseFormat(format string) ([]directive, error) {
	var directives []directive
	for rest, next, last := format, 1, 0; rest != ""; {
		d := directive{precision: -1}
		var found bool
		if d.text, rest, found = strings.Cut(rest, "%"); !found {
			return append(directives, d), nil
		}
		var err error
		if rest, err = d.parse(rest); err != nil {
			return nil, fmt.Errorf("format %q: %w", format, err)
		}
		if d.conversion != '%' && d.conversion != 'n' {
			if d.has('<') {
				d.argument = last
			} else if d.argument == 0 {
				d.argument, next = next, next+1
			}
			last = d.argument
		}
		directives = append(directives, d)
	}
	return directives, nil
}

// parse reads what follows a percent sign.
func (d *directive) parse(text string) (rest string, err error) {
	if index, rest := cutNumber(text); index > 0 && strings.HasPrefix(rest, "$") {
		d.argument, text = index, rest[1:]
	}
	rest = strings.TrimLeft(text, "-#+ 0,(<")
	d.flags = text[:len(text)-len(rest)]
	if d.width, rest = cutNumber(rest); len(rest) > 1 && rest[0] == '.' && rest[1]-'0' < 10 {
		d.precision, rest = cutNumber(rest[1:])
	}
	if rest == "" {
		return "", errors.New("it ends within a conversion")
	}
	if d.conversion, d.upper = rest[0], strings.IndexByte("BHSCXEGA", rest[0]) >= 0; d.upper {
		d.conversion |= 0x20
	}
	return rest[1:], d.check()
}

func (d *directive) check() error {
	allowed, precise := "", true
	switch d.conversion {
	case 'b', 'h', 's':
	case 'c', '%', 'n':
		precise = false
	case 'd':
		allowed, precise = "+ 0,(", false
	case 'o', 'x':
		allowed, precise = "#0", false
	case 'e':
		allowed = "#+ 0("
	case 'f':
		allowed = "#+ 0,("
	case 'g':
		allowed = "+ 0,("
	case 'a':
		allowed = "#+ 0"
	default:
		return fmt.Errorf("unknown or unsupported conversion %q", d.conversion)
	}
	for i, flag := range d.flags {
		if !strings.ContainsRune(allowed+"-<", flag) || strings.ContainsRune(d.flags[:i], flag) {
			return fmt.Errorf("%%%c does not take the flag %q there", d.conversion, flag)
		}
	}
	const mostWidth = 1 << 20
	switch {
	case d.has('-') && d.has('0') || d.has('+') && d.has(' '):
		return fmt.Errorf("the flags %q conflict", d.flags)
	case d.width < 0 && (d.has('-') || d.has('0')):
		return fmt.Errorf("the flags %q need a width", d.flags)
	case d.precision >= 0 && !precise:
		return fmt.Errorf("%%%c takes no precision", d.conversion)
	case max(d.width, d.precision) > mostWidth:
		return fmt.Errorf("a width or a precision is over %d", mostWidth)
	}
	return nil
}

// A printer is the state of printf.
type printer struct {
	zone   *time.Location
	number number
	upper  cases.Caser
}

func bindPrintf(c *udf.Call) error {
	primitive := func(t *types.Type) bool { return !t.IsNested() }
	if err := cmp.Or(c.RequireText(0), c.Require("a primitive", primitive), c.Variadic(types.String, 1, types.String, nil)); err != nil {
		return err
	}
	for i, arg := range c.Args {
		if arg.Type.Kind == types.KindDecimal {
			c.Cast(i, types.Double)
		}
	}
	formats, p := udf.NewCompiler(c, 0, parseFormat), printer{zone: c.Env.Zone, upper: cases.Upper(language.Und)}
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		if args[0].Nulls.Has(i) {
			out.AppendNull()
			return nil
		}
		directives, _ := formats.Get(args[0].Bytes(i))
		start := len(out.Data)
		for k := range directives {
			var err error
			if out.Data, err = p.appendDirective(out.Data, &directives[k], args, i); err != nil {
				c.Fail("%v", err)
				break
			}
		}
		out.EndBytes(start)
		return c.Failure()
	})
}

func (p *printer) appendDirective(dst []byte, d *directive, args []*vector.Vector, i int) ([]byte, error) {
	dst = append(dst, d.text...)
	start, digits := len(dst), -1 // where zeros may go
	switch {
	case d.conversion == 0:
		return dst, nil
	case d.conversion == 'n':
		dst = append(dst, '\n')
	case d.conversion == '%':
		dst = append(dst, '%')
	case d.argument < 1 || d.argument >= len(args):
		return dst, fmt.Errorf("there is no argument for %%%c", d.conversion)
	default:
		var ok bool
		if dst, digits, ok = p.appendValue(dst, d, args[d.argument], i); !ok {
			return dst, fmt.Errorf("%%%c cannot write this %s", d.conversion, args[d.argument].Type)
		}
	}
	if d.upper && chars.ASCII(dst[start:]) {
		for k, c := range dst[start:] {
			dst[start+k] = byte(unicode.ToUpper(rune(c)))
		}
	} else if d.upper {
		dst = append(dst[:start], p.upper.Bytes(dst[start:])...)
	}
	at, filler := start, byte(' ')
	if d.has('-') {
		at = len(dst)
	} else if d.has('0') && digits >= 0 {
		at, filler = digits, '0'
	}
	if missing := d.width - chars.Count(dst[start:]); missing > 0 {
		dst = slices.Grow(dst, missing)[:len(dst)+missing]
		copy(dst[at+missing:], dst[at:])
		for k := range missing {
			dst[at+k] = filler
		}
	}
	return dst, nil
}

// appendValue also returns where the digits of a number start, or -1.
func (p *printer) appendValue(dst []byte, d *directive, v *vector.Vector, i int) (_ []byte, digits int, ok bool) {
	start := len(dst)
	switch t := v.Type; {
	case d.conversion == 'b':
		dst = strconv.AppendBool(dst, !v.Nulls.Has(i) && (t.Kind != types.KindBoolean || v.Ints[i] != 0))
	case d.conversion == 's' || v.Nulls.Has(i):
		dst = javatext.Append(dst, v, i, p.zone)
	case d.conversion == 'h':
		hash, ok := javatext.HashCode(v, i)
		if dst = strconv.AppendUint(dst, uint64(uint32(hash)), 16); !ok {
			return dst, -1, false
		}
	case d.conversion == 'c':
		ok = t.IsInteger() && t.Kind != types.KindBigInt && 0 <= v.Ints[i] && v.Ints[i] <= utf8.MaxRune
		if !ok {
			return dst, -1, false
		}
		dst = utf8.AppendRune(dst, rune(v.Ints[i]))
	case t.IsInteger() && strings.IndexByte("dox", d.conversion) >= 0:
		dst, digits = p.appendInteger(dst, d, v.Ints[i], t.Kind)
		return dst, digits, true
	case t.IsFloating() && strings.IndexByte("efga", d.conversion) >= 0:
		dst, digits = p.appendFloating(dst, d, v.Floats[i])
		return dst, digits, true
	default:
		return dst, -1, false
	}
	if d.precision >= 0 {
		size, _ := chars.Skip(dst[start:], d.precision)
		dst = dst[:start+size]
	}
	return dst, -1, true
}

// signs returns what goes before and after a number.
func (d *directive) signs(negative bool) (before, after string) {
	switch {
	case negative && d.has('('):
		return "(", ")"
	case negative:
		return "-", ""
	case d.has('+'):
		return "+", ""
	case d.has(' '):
		return " ", ""
	}
	return "", ""
}

func (d *directive) group() int { return 3 * int(udf.Truth(d.has(','))) }

func (p *printer) appendInteger(dst []byte, d *directive, x int64, kind types.Kind) (_ []byte, digits int) {
	if d.conversion == 'd' {
		before, after := d.signs(x < 0)
		dst = append(dst, before...)
		p.number.setInt(x)
		return append(p.number.appendWhole(dst, 1, d.group()), after...), len(dst)
	}
	base, prefix := 8, "0"
	if d.conversion == 'x' {
		base, prefix = 16, "0x"
	}
	if d.has('#') {
		dst = append(dst, prefix...)
	}
	unused := types.UnusedBits(kind)
	return strconv.AppendUint(dst, uint64(x)<<unused>>unused, base), len(dst)
}

func (p *printer) appendFloating(dst []byte, d *directive, x float64) (_ []byte, digits int) {
	if math.IsNaN(x) {
		return append(dst, "NaN"...), -1
	}
	before, after := d.signs(math.Signbit(x))
	if dst = append(dst, before...); math.IsInf(x, 0) {
		return append(append(dst, "Infinity"...), after...), -1
	}
	if d.conversion == 'a' {
		return appendHexFloat(dst, math.Abs(x), d.precision), len(dst) + len("0x")
	}
	n, places, scientific := &p.number, d.precision, d.conversion == 'e'
	if n.setDouble(x); places < 0 {
		places = 6
	}
	if d.conversion == 'g' {
		significant := max(places, 1)
		n.roundHalfUp(significant)
		if scientific, places = x != 0 && (n.point < -3 || n.point > significant), significant-1; !scientific && x != 0 {
			places = significant - n.point
		}
	}
	digits = len(dst)
	if !scientific {
		n.roundHalfUp(n.point + places)
		return append(n.appendFraction(n.appendWhole(dst, 1, d.group()), places, d.has('#')), after...), digits
	}
	n.roundHalfUp(places + 1)
	exponent := n.movePoint(1)
	dst = n.appendFraction(n.appendWhole(dst, 1, 0), places, d.has('#'))
	return append(appendExponent(append(dst, 'e'), exponent, 2, "+"), after...), digits
}

func appendHexFloat(dst []byte, x float64, precision int) []byte {
	if precision == 0 {
		precision = 1
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'x', precision, 64), "p")
	if dst = append(dst, mantissa...); !strings.Contains(mantissa, ".") {
		dst = append(dst, ".0"...)
	}
	exponent, _ := strconv.Atoi(power)
	return appendExponent(append(dst, 'p'), exponent, 1, "")
}
