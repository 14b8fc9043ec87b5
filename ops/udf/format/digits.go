package format

import (
	"bytes"
	"strconv"

	"hq/vector/types"
)

// A number is the decimal digits of a finite value. It keeps its memory from one value to the next.
type number struct {
	negative bool
	digits   []byte // with no zero at either end, and so none for zero
	point    int    // how many digits come before the point, which may lie beyond them on either side
	text     []byte
}

// parse reads n.text, which is such as -12.5, 1.0E10 or 1e+10.
func (n *number) parse() {
	text, negative := bytes.CutPrefix(n.text, []byte{'-'})
	n.negative, n.digits, n.point = negative, n.digits[:0], 0
	whole := true
	for i, c := range text {
		if c|0x20 == 'e' {
			exponent, _ := types.ParseInt(text[i+1:])
			n.point += int(exponent)
			break
		}
		if whole = whole && c != '.'; whole {
			n.point++
		}
		if c == '0' && len(n.digits) == 0 {
			n.point--
		} else if c != '.' {
			n.digits = append(n.digits, c)
		}
	}
	n.cut(len(n.digits), false)
}

func (n *number) setInt(x int64) {
	n.text = types.AppendInt(n.text[:0], x)
	n.parse()
}

// setDouble takes the digits that Java prints for x.
func (n *number) setDouble(x float64) {
	n.text = types.AppendDouble(n.text[:0], x)
	n.parse()
}

// digit returns the digit at an index, which may lie beyond those held.
func (n *number) digit(i int) byte {
	if 0 <= i && i < len(n.digits) {
		return n.digits[i]
	}
	return '0'
}

// isTie reports whether keeping so many digits would drop exactly a half.
func (n *number) isTie(keep int) bool { return len(n.digits) == keep+1 && n.digit(keep) == '5' }

func (n *number) roundHalfUp(keep int) { n.cut(keep, n.digit(keep) >= '5') }

func (n *number) roundHalfEven(keep int) {
	n.cut(keep, n.digit(keep) >= '5' && (!n.isTie(keep) || n.digit(keep-1)%2 == 1))
}

// cut keeps so many digits, and if up adds one to the last.
func (n *number) cut(keep int, up bool) {
	dropped := "0"
	if up {
		dropped = "9"
	}
	n.digits = bytes.TrimRight(n.digits[:max(0, min(keep, len(n.digits)))], dropped)
	switch {
	case len(n.digits) > 0 && up:
		n.digits[len(n.digits)-1]++
	case up:
		n.digits, n.point = append(n.digits, '1'), n.point+1
	case len(n.digits) == 0:
		n.point = 0
	}
}

// appendWhole appends at least width digits before the point, in groups of a size unless that is zero.
func (n *number) appendWhole(dst []byte, width, group int) []byte {
	for left := max(n.point, width); left > 0; left-- {
		if dst = append(dst, n.digit(n.point-left)); group > 0 && left > 1 && (left-1)%group == 0 {
			dst = append(dst, ',')
		}
	}
	return dst
}

// appendFraction appends so many digits after a point, which it leaves out if there are none and it is not forced.
func (n *number) appendFraction(dst []byte, places int, forcePoint bool) []byte {
	if places > 0 || forcePoint {
		dst = append(dst, '.')
	}
	for i := range places {
		dst = append(dst, n.digit(n.point+i))
	}
	return dst
}

// movePoint puts the point after so many digits, and returns the exponent that makes up for it.
func (n *number) movePoint(to int) (exponent int) {
	if len(n.digits) > 0 {
		exponent, n.point = n.point-to, to
	}
	return exponent
}

func appendExponent(dst []byte, exponent, width int, plus string) []byte {
	if exponent < 0 {
		exponent, plus = -exponent, "-"
	}
	dst = append(dst, plus...)
	for digits := len(strconv.AppendInt(make([]byte, 0, 20), int64(exponent), 10)); digits < width; digits++ {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}
