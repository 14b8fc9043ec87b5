package misc

import (
	"encoding/binary"
	"math"
	"math/bits"

	"hq/formats/serde"
	"hq/ops/udf"
	"hq/ops/udf/internal/javanumber"
	"hq/vector"
	"hq/vector/types"
)

func hashFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: "hash", Usage: "hash(a, ...)", Doc: "The hash that places rows in buckets under bucketing version 1. NULL counts as 0.",
			Examples: udf.Examples("hash('abc')", "96354", "hash(1, 2)", "33"), Bind: func(c *udf.Call) error { return bindHash(c, false) }},
		{Name: "murmur_hash", Usage: "murmur_hash(a, ...)", Doc: "The hash that places rows in buckets under bucketing version 2.",
			Examples: udf.Examples("murmur_hash('a')", "1086686554"), Bind: func(c *udf.Call) error { return bindHash(c, true) }},
	}
}

func bindHash(c *udf.Call, murmur bool) error {
	c.Returns(types.Int)
	h := hasher{zone: types.NewZone(c.Env.Zone)}
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		out.Resize(n)
		clear(out.Ints)
		for _, arg := range args {
			for i, sofar := range out.Ints {
				out.Ints[i] = int64(31*int32(sofar) + h.hash(arg, i, murmur))
			}
		}
		return nil
	}
	return nil
}

// A hasher computes the two hashes of ObjectInspectorUtils. It belongs to one kernel.
type hasher struct {
	zone *types.Zone
	buf  []byte
}

func (h *hasher) hash(v *vector.Vector, i int, murmur bool) (sum int32) {
	v, i = v.At(i)
	if v.Nulls.Has(i) {
		return 0
	}
	switch v.Type.Kind {
	case types.KindBoolean, types.KindTinyInt:
		return int32(v.Ints[i])
	case types.KindArray:
		for from, to := v.Elems(i); from < to; from++ {
			sum = 31*sum + h.hash(v.Kids[0], from, murmur)
		}
		return sum
	case types.KindMap:
		for from, to := v.Elems(i); from < to; from++ {
			sum += h.hash(v.Kids[0], from, murmur) ^ h.hash(v.Kids[1], from, false) // a value has the old hash in both
		}
		return sum
	case types.KindStruct:
		for _, kid := range v.Kids {
			sum = 31*sum + h.hash(kid, i, murmur)
		}
		return sum
	case types.KindUnion:
		return h.hash(v.Kids[v.Ints[i]], i, murmur)
	}
	if !murmur {
		return h.javaHash(v, i)
	}
	if v.Type.Layout() == types.LayoutBytes {
		return murmur3(v.Bytes(i))
	}
	h.buf = h.appendBytes(h.buf[:0], v, i)
	return murmur3(h.buf)
}

func (h *hasher) javaHash(v *vector.Vector, i int) int32 {
	switch v.Type.Kind {
	case types.KindBigInt:
		return javanumber.HashLong(v.Ints[i])
	case types.KindFloat:
		return javanumber.FloatBits(v.Floats[i])
	case types.KindDouble:
		return javanumber.HashLong(javanumber.DoubleBits(v.Floats[i]))
	case types.KindString:
		return hashBytes(0, v.Bytes(i))
	case types.KindVarchar, types.KindChar, types.KindBinary:
		return hashBytes(1, v.Bytes(i))
	case types.KindDecimal: // BigDecimal.hashCode
		a, scale := types.TrimZeros(v.Wide(i), v.Type.Scale)
		size := a.Abs()
		words := 31*(31*(31*int32(size.Hi>>32)+int32(size.Hi))+int32(size.Lo>>32)) + int32(size.Lo)
		return 31*words*int32(a.Sign()) + int32(scale)
	case types.KindTimestamp:
		wall := v.Wides[i]
		day := types.FloorDiv(wall.Hi, types.SecondsPerDay)
		wall.Hi += (types.ProlepticToHybrid(day) - day) * types.SecondsPerDay // as java.sql.Timestamp counts
		t := h.zone.LegacyInstant(wall)
		return javanumber.HashLong(t.Hi<<30 | int64(t.Lo))
	case types.KindTimestampLocal: // Instant.hashCode
		return javanumber.HashLong(v.Wides[i].Hi) + 51*int32(v.Wides[i].Lo)
	case types.KindIntervalDayTime: // HashCodeBuilder, over seconds and nanoseconds of one sign
		seconds, nanos := v.Wides[i].Hi, int32(v.Wides[i].Lo)
		if seconds < 0 && nanos > 0 {
			seconds, nanos = seconds+1, nanos-types.NanosPerSecond
		}
		return (17*37+javanumber.HashLong(seconds))*37 + nanos
	}
	return int32(v.Ints[i])
}

func hashBytes(sum int32, b []byte) int32 {
	for _, c := range b {
		sum = 31*sum + int32(int8(c))
	}
	return sum
}

// appendBytes appends what murmur_hash takes of a primitive that is not a string.
func (h *hasher) appendBytes(dst []byte, v *vector.Vector, i int) []byte {
	switch v.Type.Kind {
	case types.KindSmallInt:
		return binary.BigEndian.AppendUint16(dst, uint16(v.Ints[i]))
	case types.KindBigInt:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[i]))
	case types.KindFloat: // Hive converts the bits to a number, and takes the bits of that
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(javanumber.FloatBits(v.Floats[i]))))
	case types.KindDouble:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(float64(javanumber.DoubleBits(v.Floats[i]))))
	case types.KindDecimal:
		a, _ := types.TrimZeros(v.Wide(i), v.Type.Scale)
		return a.AppendBigEndian(dst)
	case types.KindTimestamp, types.KindTimestampLocal:
		return serde.AppendBinaryTimestamp(dst, v.Wides[i])
	}
	return binary.BigEndian.AppendUint32(dst, uint32(h.javaHash(v, i)))
}

// murmur3 is Hive's variant, which has its own seed and extends the signs of the last bytes.
func murmur3(b []byte) int32 {
	const seed = 104729
	scramble := func(k uint32) uint32 { return bits.RotateLeft32(k*0xcc9e2d51, 15) * 0x1b873593 }
	sum, length := uint32(seed), uint32(len(b))
	for ; len(b) >= 4; b = b[4:] {
		sum = bits.RotateLeft32(sum^scramble(binary.LittleEndian.Uint32(b)), 13)*5 + 0xe6546b64
	}
	var tail uint32
	for i, c := range b {
		tail ^= uint32(int8(c)) << (8 * i)
	}
	sum ^= scramble(tail) ^ length
	sum = (sum ^ sum>>16) * 0x85ebca6b
	sum = (sum ^ sum>>13) * 0xc2b2ae35
	return int32(sum ^ sum>>16)
}
