package columnar

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"hq/vector"
	"hq/vector/types"
)

const maxBoundSize = 64 // longer strings are cut for statistics

// AppendExtremes appends the least and the greatest value of v, which is flat and has no NULL, unless
// it is empty. Both are NaN if any is.
func AppendExtremes(dst, v *vector.Vector) {
	if v.N == 0 {
		return
	}
	switch v.Type.Layout() {
	case types.LayoutInt:
		low, high := v.Ints[0], v.Ints[0]
		for _, x := range v.Ints {
			low, high = min(low, x), max(high, x)
		}
		dst.AppendInt(low)
		dst.AppendInt(high)
	case types.LayoutFloat:
		dst.AppendFloat(slices.Min(v.Floats))
		dst.AppendFloat(slices.Max(v.Floats))
	case types.LayoutWide:
		dst.AppendWide(slices.MinFunc(v.Wides, types.Int128.Cmp))
		dst.AppendWide(slices.MaxFunc(v.Wides, types.Int128.Cmp))
	default:
		low, high := extremeStrings(v)
		dst.AppendBytes(low[:min(len(low), maxBoundSize+1)])
		dst.AppendBytes(high[:min(len(high), maxBoundSize+1)])
	}
}

func extremeStrings(v *vector.Vector) (low, high []byte) {
	low, high = v.Bytes(0), v.Bytes(0)
	for i := range v.Spans {
		switch b := v.Bytes(i); {
		case len(b) > 0 && len(low) > 0 && low[0] < b[0] && b[0] < high[0]:
		case bytes.Compare(b, low) < 0:
			low = b
		case bytes.Compare(b, high) > 0:
			high = b
		}
	}
	return low, high
}

// StringBounds returns short copies of two extremes that still bound them, or nil if there are none.
func StringBounds(least, greatest []byte) (low, high []byte) {
	low, high = cutText(least), cutText(greatest)
	if len(high) == len(greatest) {
		return low, high
	}
	// A maximum that is cut must be raised, and stay valid UTF-8.
	for i, b := range slices.Backward(high) {
		if b < utf8.RuneSelf-1 {
			return low, append(high[:i], b+1)
		}
	}
	return nil, nil
}

// cutText returns a copy of the start of b, which is not nil.
func cutText(b []byte) []byte {
	n := min(len(b), maxBoundSize)
	for n > 0 && n < len(b) && !utf8.RuneStart(b[n]) {
		n--
	}
	return append([]byte{}, b[:n]...)
}
