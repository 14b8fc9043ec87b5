package encoding

import (
	"encoding/base64"
	"encoding/hex"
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

// unhex reads each pair with Integer.parseInt, as UDFUnhex does, and so allows it a sign.
func unhex(dst, s []byte) (_ []byte, ok bool) {
	if len(s)%2 == 1 {
		if dst, ok = appendPair(dst, '0', s[0]); !ok {
			return nil, false
		}
		s = s[1:]
	}
	if decoded, err := hex.AppendDecode(dst, s); err == nil {
		return decoded, true
	}
	for ok = true; ok && len(s) > 0; s = s[2:] {
		dst, ok = appendPair(dst, s[0], s[1])
	}
	return dst, ok
}

func appendPair(dst []byte, high, low byte) ([]byte, bool) {
	pair := [2]byte{high, low}
	if high == '+' || high == '-' {
		pair[0] = '0'
	}
	dst, err := hex.AppendDecode(dst, pair[:])
	if err == nil && high == '-' {
		dst[len(dst)-1] = -dst[len(dst)-1]
	}
	return dst, err == nil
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
