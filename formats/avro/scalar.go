package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// bindScalar returns nil if values of the written type cannot be read as t.
func (b *binder) bindScalar(written, read *schema, t *types.Type) decoder {
	whole := written.kind == kindInt || written.kind == kindLong
	raw := written.kind == kindBytes || written.kind == kindFixed
	switch {
	case t.Kind == types.KindBoolean && written.kind == kindBoolean:
		return decodeBooleans
	case t.Kind == types.KindInt && written.kind == kindInt:
		return decodeInts
	case t.Kind == types.KindBigInt && whole:
		return decodeLongs
	case t.IsFloating() && (whole || written.kind == kindFloat), t.Kind == types.KindDouble && written.kind == kindDouble:
		return written.decodeFloats
	case t.Kind == types.KindDecimal && raw && written.logical == "decimal" && uint(written.scale) <= types.MaxPrecision:
		return written.decodeDecimals
	case t.Kind == types.KindDate && written.kind == kindInt:
		return b.decodeDates
	case t.Kind == types.KindTimestamp && whole && written.logical != "date":
		return b.timestampDecoder(written.logical)
	case t.Layout() == types.LayoutBytes && (raw || written.kind == kindString):
		return written.decodeBytes
	case t.IsText() && written.kind == kindEnum:
		return enumDecoder(written, read)
	}
	return nil
}

func decodeBooleans(out *vector.Vector, data []byte, at []int32) error {
	resize(out, at)
	for i, p := range at {
		if out.Ints[i] = 0; p != absent && data[p] == 1 {
			out.Ints[i] = 1
		}
	}
	return nil
}

func decodeLongs(out *vector.Vector, data []byte, at []int32) error {
	resize(out, at)
	values := out.Ints[:len(at)]
	for i, p := range at {
		values[i], _ = readLong(data, int(p))
	}
	return nil
}

func decodeInts(out *vector.Vector, data []byte, at []int32) error {
	err := decodeLongs(out, data, at)
	if slices.ContainsFunc(out.Ints, func(x int64) bool { return x != int64(int32(x)) }) {
		return errors.New("an int has more than 32 bits")
	}
	return err
}

func (s *schema) decodeFloats(out *vector.Vector, data []byte, at []int32) error {
	resize(out, at)
	for i, p := range at {
		switch {
		case p == absent:
			out.Floats[i] = 0
		case s.kind == kindDouble:
			out.Floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[p:]))
		case s.kind == kindFloat:
			out.Floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[p:])))
		default:
			x, _ := readLong(data, int(p))
			if out.Floats[i] = float64(x); out.Type.Kind == types.KindFloat {
				out.Floats[i] = float64(float32(x))
			}
		}
	}
	return nil
}

// span returns the bytes, string or fixed value at a position.
func (s *schema) span(data []byte, at int32) vector.Span {
	if s.kind == kindFixed {
		return vector.Span{Off: uint32(at), Len: uint32(s.size)}
	}
	return readBytes(data, int(at))
}

func (s *schema) decodeBytes(out *vector.Vector, data []byte, at []int32) error {
	resize(out, at)
	for i, p := range at {
		if p != absent {
			out.Spans[i] = s.span(data, p)
		}
	}
	out.Borrow(data)
	for i := 0; out.Type.Length > 0 && i < out.N; i++ {
		out.Spans[i].Len = uint32(len(types.FitText(out.Type, out.Bytes(i))))
	}
	return nil
}

// decodeDecimals makes NULL a value that the type cannot hold.
func (s *schema) decodeDecimals(out *vector.Vector, data []byte, at []int32) error {
	resize(out, at)
	t := out.Type
	narrow := t.Layout() == types.LayoutInt
	for i, p := range at {
		var digits []byte
		if p != absent {
			span := s.span(data, p)
			digits = data[span.Off : span.Off+span.Len]
		}
		if narrow && s.scale == t.Scale && len(digits) > 0 && len(digits) <= 8 {
			x := int64(int8(digits[0]))
			for _, c := range digits[1:] {
				x = x<<8 | int64(c)
			}
			if limit := types.Pow10[t.Precision]; -limit < x && x < limit {
				out.Ints[i] = x
				continue
			}
		}
		x, ok := types.FromBigEndian(digits)
		if ok = ok && x.Fits(types.MaxPrecision); ok {
			x, ok = types.Rescale(x, s.scale, t.Precision, t.Scale)
		}
		if !ok {
			x = types.Int128{}
			out.Nulls.Add(i)
		}
		if narrow {
			out.Ints[i] = int64(x.Lo)
		} else {
			out.Wides[i] = x
		}
	}
	return nil
}

func enumDecoder(written, read *schema) decoder {
	known := map[string]bool{}
	for _, symbol := range read.symbols {
		known[symbol] = true
	}
	var text []byte
	spans, unknown := make([]vector.Span, len(written.symbols)), make([]bool, len(written.symbols))
	for k, symbol := range written.symbols {
		if read.kind == kindEnum && !known[symbol] {
			symbol, unknown[k] = read.fallback, read.fallback == ""
		}
		fitted := types.FitText(read.hiveType(), []byte(symbol))
		spans[k], text = vector.Span{Off: uint32(len(text)), Len: uint32(len(fitted))}, append(text, fitted...)
	}
	return func(out *vector.Vector, data []byte, at []int32) error {
		resize(out, at)
		out.Borrow(text)
		for i, p := range at {
			if k, end := readLong(data, int(p)); end >= 0 {
				if out.Spans[i] = spans[k]; unknown[k] {
					return fmt.Errorf("the table's enum %s lacks the symbol %.60q, and has no default", read.name, written.symbols[k])
				}
			}
		}
		return nil
	}
}

// A clock says how the dates and times of a file were written.
type clock struct {
	zone       *types.Zone // in which an instant is shown
	legacyZone bool        // with the offsets of java.util.TimeZone
	hybrid     bool        // in the Julian calendar before 1582
}

func (c *clock) decodeDates(out *vector.Vector, data []byte, at []int32) error {
	err := decodeInts(out, data, at)
	for i := 0; c.hybrid && err == nil && i < out.N; i++ {
		if out.Ints[i] < columnar.GregorianStart {
			out.Ints[i] = types.HybridToProleptic(out.Ints[i])
		}
	}
	return err
}

// timestampDecoder heeds the unit that the file declares, where Hive takes every one for milliseconds.
func (c *clock) timestampDecoder(logical string) decoder {
	perSecond, instants := int64(1e3), !strings.HasPrefix(logical, "local-")
	if strings.HasSuffix(logical, "-micros") {
		perSecond = 1e6
	} else if strings.HasSuffix(logical, "-nanos") {
		perSecond = 1e9
	}
	return func(out *vector.Vector, data []byte, at []int32) error {
		resize(out, at)
		for i, p := range at {
			x, _ := readLong(data, int(p))
			switch t := types.Time(x/perSecond, x%perSecond*(types.NanosPerSecond/perSecond)); {
			case !types.HoldsSeconds(t.Hi):
				out.Wides[i] = types.Int128{}
				out.Nulls.Add(i)
			case instants:
				out.Wides[i] = c.show(t)
			default:
				out.Wides[i] = t
			}
		}
		return nil
	}
}

func (c *clock) show(instant types.Int128) (wall types.Int128) {
	if c.legacyZone {
		wall = c.zone.LegacyWall(instant)
	} else {
		wall = c.zone.Wall(instant)
	}
	if c.hybrid {
		return columnar.Proleptic(wall)
	}
	return wall
}
