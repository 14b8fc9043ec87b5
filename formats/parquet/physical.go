package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// The methods of this file are a converter's ways to decode stored values into its natural type.

func (c *converter) booleans(s *stored) *vector.Vector {
	c.own.Resize(s.n)
	for i, b := range s.data {
		c.own.Ints[i] = int64(b & 1)
	}
	return c.own
}

func (c *converter) int32s(s *stored) *vector.Vector {
	c.own.ResizeNarrow(s.n)
	ints := c.own.Ints
	kernel.WidenInt32s(ints, s.data)
	if c.hybridDates {
		for i, days := range ints {
			if days < columnar.GregorianStart {
				ints[i] = types.HybridToProleptic(days)
			}
		}
	}
	return c.own
}

func (c *converter) uint32s(s *stored) *vector.Vector {
	c.own.ResizeNarrow(s.n)
	for i := range c.own.Ints {
		c.own.Ints[i] = int64(binary.LittleEndian.Uint32(s.data[4*i:]))
	}
	return c.own
}

func (c *converter) int64s(s *stored) *vector.Vector {
	v := &c.inPlace
	v.N, v.Ints = s.n, intsOf(s.data)
	if v.Type.Layout() == types.LayoutWide {
		v.Enc = vector.Narrow
	}
	return v
}

func (c *converter) uint64s(s *stored) *vector.Vector {
	c.own.Resize(s.n)
	for i, x := range intsOf(s.data) {
		c.own.Wides[i] = types.Int128{Lo: uint64(x)}
	}
	return columnar.Narrowed(c.own)
}

func (c *converter) floats(s *stored) *vector.Vector {
	c.own.Resize(s.n)
	for i := range c.own.Floats {
		c.own.Floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(s.data[4*i:])))
	}
	return c.own
}

func (c *converter) doubles(s *stored) *vector.Vector {
	c.inPlace.N, c.inPlace.Floats = s.n, floatsOf(s.data)
	return &c.inPlace
}

// halves widens IEEE half precision: a sign, five bits of exponent and ten of fraction.
func (c *converter) halves(s *stored) *vector.Vector {
	c.own.Resize(s.n)
	for i := range c.own.Floats {
		half := binary.LittleEndian.Uint16(s.data[2*i:])
		exponent, fraction := int(half>>10&31), float64(half&1023)
		x := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			x = math.Ldexp(fraction, -24)
		case exponent == 31 && fraction == 0:
			x = math.Inf(1)
		case exponent == 31:
			x = math.NaN()
		}
		c.own.Floats[i] = math.Copysign(x, float64(int16(half)))
	}
	return c.own
}

func (c *converter) strings(s *stored) *vector.Vector {
	if c.size > 0 {
		s.spans = vector.Resized(s.spans, s.n)
		for i := range s.spans {
			s.spans[i] = vector.Span{Off: uint32(i * c.size), Len: uint32(c.size)}
		}
	}
	v := &c.inPlace
	v.N, v.Spans, v.Data = s.n, s.spans, s.data
	if t := v.Type; t.Length > 0 {
		for i, span := range v.Spans {
			if int(span.Len) > t.Length || t.Kind == types.KindChar {
				v.Spans[i].Len = uint32(len(types.FitText(t, v.Bytes(i))))
			}
		}
	}
	return v
}

// decimals reads big-endian two's complement.
func (c *converter) decimals(s *stored) *vector.Vector {
	v, size, data := c.own, c.size, s.data
	switch {
	case size > 0 && size <= 8:
		v.ResizeNarrow(s.n)
		shortDecimals(v.Ints, data, size)
		return v
	case size > 8 && size <= 16 && v.Type.Layout() == types.LayoutWide:
		v.Resize(s.n)
		wides, unused := v.Wides, (128-8*size)&63
		for i := range wides {
			b := data[i*size:][:size]
			wides[i] = types.Int128{Hi: int64(binary.BigEndian.Uint64(b)) >> unused, Lo: binary.BigEndian.Uint64(b[size-8:])}
		}
		if columnar.Narrowed(v).Enc == vector.Narrow {
			return v
		}
		for i, x := range wides {
			if !x.Fits(v.Type.Precision) {
				v.Wides[i] = types.Int128{}
				v.Nulls.Add(i)
			}
		}
		return v
	}
	v.Reset()
	for i := range s.n {
		span := vector.Span{Off: uint32(i * size), Len: uint32(size)}
		if size == 0 {
			span = s.spans[i]
		}
		x, ok := types.FromBigEndian(data[span.Off : span.Off+span.Len])
		columnar.AppendWide(v, x, ok && x.Fits(v.Type.Precision))
	}
	return columnar.Narrowed(v)
}

// shortDecimals reads numbers of up to eight bytes each.
func shortDecimals(dst []int64, data []byte, size int) {
	unused := (64 - 8*size) & 63
	for ; len(dst) >= 4 && len(data) >= 40; dst, data = dst[4:], data[4*size:] {
		four, step := (*[40]byte)(data), (size-1)&7+1 // from which the compiler knows the bounds
		dst[0] = int64(binary.BigEndian.Uint64(four[:])) >> unused
		dst[1] = int64(binary.BigEndian.Uint64(four[step:step+8])) >> unused
		dst[2] = int64(binary.BigEndian.Uint64(four[2*step:2*step+8])) >> unused
		dst[3] = int64(binary.BigEndian.Uint64(four[3*step:3*step+8])) >> unused
	}
	for i := range dst {
		dst[i] = int64(bits.ReverseBytes64(kernel.LoadWord(data, i*size))) >> unused
	}
}

// int96s reads nanoseconds of the day, and a Julian day.
func (c *converter) int96s(s *stored) *vector.Vector {
	c.own.Resize(s.n)
	times := c.own.Wides
	for i := range times {
		b := s.data[12*i:][:12]
		nanos, day := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))
		times[i] = splitCount(nanos, 1e9)
		times[i].Hi += (day - julianEpoch) * types.SecondsPerDay
		if day < 0 { // Spark's microseconds wrap on the way to a Julian day, and so must on the way back
			times[i] = splitCount((day-julianEpoch)*types.SecondsPerDay*1e6+nanos/1e3, 1e6)
		}
	}
	return c.clock.adjust(c.own)
}

// timestamps has a loop for each unit, so that each divides by a constant.
func (c *converter) timestamps(s *stored) *vector.Vector {
	c.own.Resize(s.n)
	times, counts := c.own.Wides, intsOf(s.data)
	switch c.unit {
	case time.Millisecond:
		for i, x := range counts {
			times[i] = splitCount(x, 1e3)
		}
	case time.Microsecond:
		for i, x := range counts {
			times[i] = splitCount(x, 1e6)
		}
	default:
		for i, x := range counts {
			times[i] = splitCount(x, 1e9)
		}
	}
	return c.clock.adjust(c.own)
}

// splitCount returns the time that is x parts of a second from 1970.
func splitCount(x, perSecond int64) types.Int128 {
	seconds, rest := x/perSecond, x%perSecond
	borrow := rest >> 63
	return types.Int128{Hi: seconds + borrow, Lo: uint64((rest + borrow&perSecond) * (types.NanosPerSecond / perSecond))}
}
