package serde

import (
	"encoding/binary"
	"math"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// NewEncoder implements SerDe. The records are not fit for lines.
func (Binary) NewEncoder(*formats.WriteOptions, bool) (Encoder, error) {
	return &rowEncoder{appendRow: func(dst []byte, b *vector.Batch, row int) ([]byte, error) {
		return appendBinaryStruct(dst, b.Cols, row), nil
	}}, nil
}

func appendBinaryStruct(dst []byte, fields []*vector.Vector, row int) []byte {
	presence := 0
	for k, field := range fields {
		if k%8 == 0 {
			presence, dst = len(dst), append(dst, 0)
		}
		if !field.IsNull(row) {
			dst[presence] |= 1 << (k % 8)
			dst = appendBinary(dst, field, row)
		}
	}
	return dst
}

// appendBinary appends a row of v that is not NULL.
func appendBinary(dst []byte, v *vector.Vector, i int) []byte {
	v, i = v.At(i)
	switch t := v.Type; t.Kind {
	case types.KindBoolean, types.KindTinyInt:
		return append(dst, byte(v.Ints[i]))
	case types.KindSmallInt:
		return binary.BigEndian.AppendUint16(dst, uint16(v.Ints[i]))
	case types.KindFloat:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[i])))
	case types.KindDouble:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Floats[i]))
	case types.KindDecimal:
		var buffer [16]byte
		digits, scale := types.TrimZeros(v.Wide(i), t.Scale)
		return AppendSized(AppendVInt(dst, int64(scale)), digits.AppendBigEndian(buffer[:0]))
	case types.KindChar:
		var buffer [256]byte
		return AppendSized(dst, types.AppendChar(buffer[:0], v.Bytes(i), t.Length))
	case types.KindString, types.KindVarchar, types.KindBinary:
		return AppendSized(dst, v.Bytes(i))
	case types.KindTimestamp, types.KindTimestampLocal:
		return AppendBinaryTimestamp(dst, v.Wides[i])
	case types.KindIntervalDayTime:
		seconds, nanos := v.Wides[i].Hi, int64(v.Wides[i].Lo)
		if seconds < 0 && nanos > 0 { // Hive gives both parts one sign
			seconds, nanos = seconds+1, nanos-types.NanosPerSecond
		}
		return AppendVInt(AppendVInt(dst, seconds), nanos)
	case types.KindArray, types.KindMap, types.KindStruct, types.KindUnion:
		start := len(dst)
		dst = appendBinaryNested(append(dst, 0, 0, 0, 0), v, i)
		binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
		return dst
	}
	return AppendVInt(dst, v.Ints[i])
}

// AppendBinaryTimestamp appends a timestamp as TimestampWritableV2 holds it.
func AppendBinaryTimestamp(dst []byte, t types.Int128) []byte {
	const more = 1 << 31
	low, reversed := uint32(t.Hi&math.MaxInt32), reverseNanos(int64(t.Lo))
	switch {
	case t.Hi != int64(low):
		return AppendVInt(AppendVInt(binary.BigEndian.AppendUint32(dst, low|more), ^reversed), t.Hi>>31)
	case reversed != 0:
		return AppendVInt(binary.BigEndian.AppendUint32(dst, low|more), reversed)
	}
	return binary.BigEndian.AppendUint32(dst, low)
}

func appendBinaryNested(dst []byte, v *vector.Vector, i int) []byte {
	switch v.Type.Kind {
	case types.KindStruct:
		return appendBinaryStruct(dst, v.Kids, i)
	case types.KindUnion:
		dst = append(dst, byte(v.Ints[i]))
		if kid := v.Kids[v.Ints[i]]; !kid.IsNull(i) {
			dst = appendBinary(dst, kid, i)
		}
		return dst
	}
	from, to := v.Elems(i)
	dst = AppendVInt(dst, int64(to-from))
	presence, width := len(dst), len(v.Kids)
	dst = append(dst, make([]byte, ((to-from)*width+7)/8)...)
	for bit := range (to - from) * width {
		if kid, row := v.Kids[bit%width], from+bit/width; !kid.IsNull(row) {
			dst[presence+bit/8] |= 1 << (bit % 8)
			dst = appendBinary(dst, kid, row)
		}
	}
	return dst
}
