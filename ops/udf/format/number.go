package format

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// A numberPattern is a parsed pattern of java.text.DecimalFormat.
type numberPattern struct {
	prefix, suffix                 string
	negativePrefix, negativeSuffix string
	shift                          int // of the point, for percent and per mille
	leastWhole, mostWhole          int // the latter counts only with an exponent
	leastPlaces, mostPlaces        int
	group                          int
	forcePoint                     bool
	exponentWidth                  int // zero for no exponent
}

// affix reads the text before or after the digits, up to a character that is unquoted and in stops.
func (p *numberPattern) affix(pattern, stops string) (text, rest string) {
	var b strings.Builder
	quoted, doubled := false, false
	for i, r := range pattern {
		switch {
		case doubled:
			doubled = false
		case strings.HasPrefix(pattern[i:], "''"):
			doubled = true
			continue
		case r == '\'':
			quoted = !quoted
			continue
		case quoted:
		case strings.ContainsRune(stops, r):
			return b.String(), pattern[i:]
		case r == '%':
			p.shift = 2
		case r == '‰':
			p.shift = 3
		case r == '¤':
			r = '$'
		}
		b.WriteRune(r)
	}
	return b.String(), ""
}

const numberCharacters = "#0,."

func parseNumberPattern(pattern string) (*numberPattern, error) {
	p := &numberPattern{}
	var rest string
	p.prefix, rest = p.affix(pattern, numberCharacters+";")
	body, rest := p.cutBody(rest)
	p.suffix, rest = p.affix(rest, numberCharacters+";")
	for rest != "" && rest[0] != ';' { // Java takes digits within the suffix as part of the body
		var more, text string
		more, rest = p.cutBody(rest)
		text, rest = p.affix(rest, numberCharacters+";")
		body, p.suffix = body+more, p.suffix+text
	}
	p.negativePrefix, p.negativeSuffix = "-"+p.prefix, p.suffix
	if len(rest) > 1 {
		var negative numberPattern
		negative.prefix, rest = negative.affix(rest[1:], numberCharacters)
		_, rest = negative.cutBody(rest)
		if negative.suffix, _ = negative.affix(rest, ";"); negative.prefix != p.prefix || negative.suffix != p.suffix {
			p.negativePrefix, p.negativeSuffix = negative.prefix, negative.suffix
		}
	}
	if pattern == "" || !p.readBody(body) {
		return nil, fmt.Errorf("malformed pattern %q", pattern)
	}
	return p, nil
}

// cutBody divides off the digits that start pattern, and reads any exponent.
func (p *numberPattern) cutBody(pattern string) (body, rest string) {
	rest = strings.TrimLeft(pattern, numberCharacters)
	body = pattern[:len(pattern)-len(rest)]
	if zeros, found := strings.CutPrefix(rest, "E"); found && strings.HasPrefix(zeros, "0") {
		rest = strings.TrimLeft(zeros, "0")
		p.exponentWidth = len(zeros) - len(rest)
	}
	return body, rest
}

func (p *numberPattern) readBody(body string) (valid bool) {
	whole, fraction, hasPoint := strings.Cut(body, ".")
	if comma := strings.LastIndexByte(whole, ','); comma >= 0 {
		if p.group = len(whole) - comma - 1; p.group == 0 {
			return false
		}
		whole = strings.ReplaceAll(whole, ",", "")
	}
	p.leastWhole, p.mostWhole = strings.Count(whole, "0"), len(whole)
	p.leastPlaces, p.mostPlaces = strings.Count(fraction, "0"), len(fraction)
	p.forcePoint = hasPoint && (whole == "" || fraction == "")
	if hasPoint && p.leastWhole+p.leastPlaces == 0 { // Java reads #.# as 0.#, and .# as .0
		if p.leastWhole = min(len(whole), 1); whole == "" {
			p.leastPlaces = min(len(fraction), 1)
		}
	}
	return !strings.Contains(whole, "0#") && !strings.Contains(fraction, "#0") && !strings.ContainsAny(fraction, ",.")
}

// kept returns how many of the digits of n the pattern shows.
func (p *numberPattern) kept(n *number) int {
	if p.exponentWidth > 0 {
		return p.mostWhole + p.mostPlaces
	}
	return n.point + p.mostPlaces
}

func (p *numberPattern) affixes(negative bool) (prefix, suffix string) {
	if negative {
		return p.negativePrefix, p.negativeSuffix
	}
	return p.prefix, p.suffix
}

func (p *numberPattern) appendNumber(dst []byte, n *number) []byte {
	prefix, suffix := p.affixes(n.negative)
	dst = append(dst, prefix...)
	n.roundHalfEven(p.kept(n))
	if p.exponentWidth > 0 {
		return append(p.appendScientific(dst, n), suffix...)
	}
	places := max(p.leastPlaces, len(n.digits)-n.point)
	dst = n.appendWhole(dst, max(p.leastWhole, int(udf.Truth(places == 0))), p.group)
	return append(n.appendFraction(dst, places, p.forcePoint), suffix...)
}

func (p *numberPattern) appendScientific(dst []byte, n *number) []byte {
	whole := p.leastWhole
	if p.mostWhole > max(p.leastWhole, 1) { // the exponent is a multiple of that
		if whole = 1; len(n.digits) > 0 {
			whole += int(types.FloorMod(int64(n.point-1), int64(p.mostWhole)))
		}
	}
	exponent := n.movePoint(whole)
	dst = n.appendWhole(dst, whole, 0)
	dst = n.appendFraction(dst, max(len(n.digits), p.leastWhole+p.leastPlaces)-whole, p.forcePoint)
	return appendExponent(append(dst, 'E'), exponent, p.exponentWidth, "")
}

func (p *numberPattern) appendDouble(dst []byte, n *number, x float64) []byte {
	switch x *= math.Pow10(p.shift); {
	case math.IsNaN(x):
		return append(dst, "NaN"...)
	case math.IsInf(x, 0):
		prefix, suffix := p.affixes(x < 0)
		return append(append(append(dst, prefix...), "∞"...), suffix...)
	}
	if n.setDouble(x); n.isTie(p.kept(n)) {
		// The digits are those of a value near x. What is dropped is a half only if they are exact.
		n.text = strconv.AppendFloat(n.text[:0], x, 'e', 60, 64)
		n.parse()
	}
	return p.appendNumber(dst, n)
}

func bindFormatNumber(c *udf.Call) error {
	isPlaces := func(t *types.Type) bool { return t.IsInteger() || t.Kind == types.KindString }
	if err := cmp.Or(c.Arity(2, 2), c.Require("numeric", (*types.Type).IsNumeric, 0), c.Require("an integer or a string", isPlaces, 1)); err != nil {
		return err
	}
	c.Returns(types.String)
	p, byPlaces := &numberPattern{negativePrefix: "-", leastWhole: 1, group: 3}, !c.Args[1].Type.IsText()
	if !byPlaces {
		text, err := c.RequireConstant(1)
		if err != nil {
			return err
		}
		if p, err = parseNumberPattern(text.Str); err != nil && !text.Null {
			return c.Errorf("%v", err)
		}
	}
	var n number
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		x, start := args[0], len(out.Data)
		if byPlaces {
			const mostDoublePlaces, mostPlaces = 340, 1 << 20
			places := int(args[1].Ints[i])
			if places < 0 || places > mostPlaces {
				c.Fail("argument 2 must be from 0 to %d, not %d", mostPlaces, places)
				return c.Failure()
			}
			if x.Type.IsFloating() {
				places = min(places, mostDoublePlaces)
			}
			p.leastPlaces, p.mostPlaces = places, places
		}
		if x.Type.IsFloating() {
			out.Data = p.appendDouble(out.Data, &n, x.Floats[i])
		} else {
			n.text = types.AppendDecimal(n.text[:0], x.Wide(i), x.Type.Scale)
			n.parse()
			n.point += p.shift
			out.Data = p.appendNumber(out.Data, &n)
		}
		out.EndBytes(start)
		return nil
	})
}
