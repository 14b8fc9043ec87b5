package encoding

import (
	"encoding/base64"
	"math/bits"
	"slices"

	"hq/ops/udf"
	"hq/vector/types"
)

const hexDigits = "0123456789ABCDEF"

func bindHex(c *udf.Call) error {
	if len(c.Args) == 1 && c.Args[0].Type.IsInteger() {
		return udf.BindUnaryText(types.String, types.BigInt, hexOfInteger)(c)
	}
	if err := c.Require("a number, a string or binary", func(t *types.Type) bool { return t.Kind != types.KindBoolean }); err != nil {
		return err
	}
	return udf.BindUnaryText(types.String, c.TextOrBinary(0), hexOfBytes)(c)
}

func hexOfInteger(dst []byte, n int64) ([]byte, bool) {
	for shift := (bits.Len64(uint64(n)|1) - 1) &^ 3; shift >= 0; shift -= 4 {
		dst = append(dst, hexDigits[n>>shift&15])
	}
	return dst, true
}

func hexOfBytes(dst, s []byte) ([]byte, bool) {
	start := len(dst)
	dst = slices.Grow(dst, 2*len(s))[:start+2*len(s)]
	digits := dst[start:]
	for i, b := range s {
		digits[2*i], digits[2*i+1] = hexDigits[b>>4], hexDigits[b&15]
	}
	return dst, true
}

// hexValue returns 16 for what is not a digit.
func hexValue(digit byte) byte {
	switch {
	case digit-'0' < 10:
		return digit - '0'
	case (digit|0x20)-'a' < 6:
		return (digit | 0x20) - 'a' + 10
	}
	return 16
}

// unhex reads each pair with Integer.parseInt, as UDFUnhex does, and so allows it a sign.
func unhex(dst, s []byte) ([]byte, bool) {
	for high := byte('0'); len(s) > 0; s = s[1:] {
		if len(s)%2 == 0 {
			high = s[0]
			continue
		}
		switch low := hexValue(s[0]); {
		case low < 16 && hexValue(high) < 16:
			dst = append(dst, hexValue(high)<<4|low)
		case low < 16 && high == '+':
			dst = append(dst, low)
		case low < 16 && high == '-':
			dst = append(dst, -low)
		default:
			return nil, false
		}
	}
	return dst, true
}

func bindBase64(c *udf.Call) error {
	if err := c.Require("binary", isBinary); err != nil {
		return err
	}
	return udf.BindUnaryText(types.String, types.Binary, func(dst, s []byte) ([]byte, bool) {
		return base64.StdEncoding.AppendEncode(dst, s), true
	})(c)
}

// unbase64 is as lenient as Commons Codec, which stops at the first padding.
func unbase64(dst, s []byte) ([]byte, bool) {
	if decoded, err := base64.StdEncoding.AppendDecode(dst, s); err == nil {
		return decoded, true
	}
	pending, count := uint(0), 0
	for _, c := range s {
		var digit byte
		switch {
		case c == '=':
			return dst, true
		case c-'A' < 26:
			digit = c - 'A'
		case c-'a' < 26:
			digit = c - 'a' + 26
		case c-'0' < 10:
			digit = c - '0' + 52
		case c == '+' || c == '-':
			digit = 62
		case c == '/' || c == '_':
			digit = 63
		default:
			continue
		}
		if pending, count = pending<<6|uint(digit), count+6; count >= 8 {
			count -= 8
			dst = append(dst, byte(pending>>count))
		}
	}
	return dst, true
}
