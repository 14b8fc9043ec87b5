// Package javanumber holds what several families need of Java's numbers: their bits, and java.util.Random.
package javanumber

import "math"

// FloatBits is Float.floatToIntBits, which gives every NaN the same bits.
func FloatBits(f float64) int32 {
	if math.IsNaN(f) {
		return 0x7fc00000
	}
	return int32(math.Float32bits(float32(f)))
}

// DoubleBits is Double.doubleToLongBits, which gives every NaN the same bits.
func DoubleBits(f float64) int64 {
	if math.IsNaN(f) {
		return 0x7ff8000000000000
	}
	return int64(math.Float64bits(f))
}

// HashLong is Long.hashCode.
func HashLong(x int64) int32 { return int32(x ^ x>>32) }

// A Random is the state of a java.util.Random.
type Random uint64

const multiplier = 0x5DEECE66D

// NewRandom returns the generator of a seed.
func NewRandom(seed int64) Random { return Random(seed ^ multiplier) }

func (r *Random) next(bits int) uint64 {
	*r = (*r*multiplier + 0xB) & (1<<48 - 1)
	return uint64(*r) >> (48 - bits)
}

// Double returns the next number from 0 up to 1.
func (r *Random) Double() float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }
