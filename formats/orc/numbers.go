package orc

import (
	"encoding/binary"
	"errors"
	"math"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// newDecoder returns a decoder that gives a primitive element in a type that chooseCast chose.
func newDecoder(e *element, to *types.Type, times *timeRules) decoder {
	out := vector.New(to)
	switch from := e.typ; from.Kind {
	case types.KindBoolean:
		return &booleanDecoder{out: out}
	case types.KindFloat, types.KindDouble:
		return &floatDecoder{out: out, single: from.Kind == types.KindFloat}
	case types.KindDecimal:
		fits := !e.unbounded && from.Precision-from.Scale <= to.Precision-to.Scale && from.Scale <= to.Scale
		return &decimalDecoder{from: from, fits: fits, out: out, narrow: vector.New(to)}
	case types.KindTimestamp, types.KindTimestampLocal:
		return &timestampDecoder{rules: times, isInstant: from.Kind == types.KindTimestampLocal, out: out}
	case types.KindString, types.KindVarchar, types.KindChar, types.KindBinary:
		return newStringDecoder(from, to)
	}
	return &intDecoder{kind: e.typ.Kind, rules: times, out: out}
}

type booleanDecoder struct {
	bitReader
	zeros vector.Bitmap
	out   *vector.Vector
}

func (d *booleanDecoder) start(s *stripe, l *layout) error {
	d.bitReader.start(s.file, l.streams[dataStream])
	return nil
}

func (d *booleanDecoder) read(n int) (*vector.Vector, error) {
	if err := d.readZeros(&d.zeros, n); err != nil {
		return nil, err
	}
	d.out.Resize(n)
	for i := range d.out.Ints {
		d.out.Ints[i] = int64(^d.zeros[i>>6] >> (i & 63) & 1)
	}
	return d.out, nil
}

// An intDecoder reads integers or dates.
type intDecoder struct {
	runReader
	kind  types.Kind
	rules *timeRules
	out   *vector.Vector
}

func (d *intDecoder) start(s *stripe, l *layout) error {
	if d.kind == types.KindTinyInt {
		d.startBytes(s.file, l.streams[dataStream])
	} else {
		d.startInts(s.file, l, dataStream, true)
	}
	return nil
}

func (d *intDecoder) read(n int) (*vector.Vector, error) {
	d.out.ResizeNarrow(n)
	if err := d.runReader.read(d.out.Ints); err != nil {
		return nil, err
	}
	if d.kind == types.KindDate && d.rules.hybrid {
		for i, days := range d.out.Ints {
			if days < columnar.GregorianStart {
				d.out.Ints[i] = types.HybridToProleptic(max(days, math.MinInt32))
			}
		}
	}
	return d.out, nil
}

type floatDecoder struct {
	stream
	single bool
	out    *vector.Vector
}

func (d *floatDecoder) start(s *stripe, l *layout) error {
	d.stream.start(s.file, l.streams[dataStream])
	return nil
}

func (d *floatDecoder) read(n int) (*vector.Vector, error) {
	data, err := d.take(8 * n >> kernel.Bit(d.single))
	if err != nil {
		return nil, err
	}
	d.out.Resize(n)
	values := d.out.Floats
	if d.single {
		for i := range values {
			values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		}
		return d.out, nil
	}
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return d.out, nil
}

const maxWideVarint = 19 // bytes, for 128 bits

var errScale = errors.New("the scale of a decimal is out of range")

// A decimalDecoder reads decimals as any DECIMAL. Each has its own scale in the file, since Hive drops
// trailing zeros. Where the scales allow, it works in 64 bits.
type decimalDecoder struct {
	from *types.Type
	fits bool // the file's type has no value that is too large

	asInts   bool // the digits are in runs, and all have the scale of the type
	digits   runReader
	scales   runReader
	rowScale []int64

	narrow, out *vector.Vector
}

func (d *decimalDecoder) start(s *stripe, l *layout) error {
	d.asInts = s.file.draft2 && d.from.Precision <= types.NarrowPrecision
	d.digits.startInts(s.file, l, dataStream, true)
	d.scales.startInts(s.file, l, secondaryStream, true)
	if d.asInts {
		d.digits.coding = runsV2 // whatever the encoding says
	}
	return nil
}

func (d *decimalDecoder) seek(p *positions) error {
	if d.asInts {
		return d.digits.seek(p)
	}
	if err := d.digits.stream.seek(p); err != nil {
		return err
	}
	return d.scales.seek(p)
}

func (d *decimalDecoder) read(n int) (*vector.Vector, error) {
	d.narrow.ResizeNarrow(n)
	short, err := d.readShort(d.narrow.Ints)
	if err != nil {
		return nil, err
	}
	uniform, err := d.readScales(n)
	if err != nil {
		return nil, err
	}
	done := 0
	if d.fits {
		done = d.rescaleShort(d.narrow.Ints[:short], uniform)
	}
	if done == n {
		return d.narrow, nil
	}
	kernel.Fill(d.rowScale[:uniform], int64(d.from.Scale))
	kernel.Fill(d.rowScale[:done], int64(d.out.Type.Scale))
	return d.readWide(short)
}

// readShort fills dst up to the first value that has too many digits for it, and returns how far that is.
func (d *decimalDecoder) readShort(dst []int64) (done int, err error) {
	if d.asInts {
		return len(dst), d.digits.read(dst)
	}
	for done < len(dst) {
		data, err := d.digits.peek(maxWideVarint)
		n, used := kernel.ZigzagVarints(dst[done:], data)
		if n == 0 {
			return done, err
		}
		done, d.digits.at = done+n, d.digits.at+used
	}
	return done, nil
}

// readScales returns how many of n values, from the first, have the scale of the file's type. The
// scales of the others are in rowScale.
func (d *decimalDecoder) readScales(n int) (uniform int, err error) {
	if d.rowScale = vector.Resized(d.rowScale, n); d.asInts {
		return n, nil
	}
	if uniform, err = d.scales.skipRepeats(int64(d.from.Scale), n); err != nil {
		return 0, err
	}
	return uniform, d.scales.read(d.rowScale[uniform:])
}

// rescaleShort gives values the wanted scale for as long as they stay within 64 bits, and returns how many do.
func (d *decimalDecoder) rescaleShort(values []int64, uniform int) int {
	scale, from := int64(d.out.Type.Scale), min(uniform, len(values))
	if d.from.Scale != d.out.Type.Scale {
		kernel.Fill(d.rowScale[:uniform], int64(d.from.Scale))
		from = 0
	}
	scales := d.rowScale[:len(values)]
	for i := from; i < len(values); i++ {
		missing := uint64(scale - scales[i])
		if missing > types.NarrowPrecision || max(values[i], -values[i]) >= types.Pow10[types.NarrowPrecision-missing] {
			return i
		}
		values[i] *= types.Pow10[missing]
	}
	return len(values)
}

// readWide finishes a read of which the first digits are in d.narrow. A value that does not fit is NULL.
func (d *decimalDecoder) readWide(short int) (*vector.Vector, error) {
	to := d.out.Type
	d.out.Reset()
	for i, scale := range d.rowScale {
		x, err := types.Widen(d.narrow.Ints[i]), error(nil)
		if i >= short {
			x, err = d.wideVarint()
		}
		if err != nil {
			return nil, err
		}
		if scale < -types.MaxPrecision || scale > types.MaxPrecision {
			return nil, errScale
		}
		ok := x.Fits(types.MaxPrecision + int(min(scale, 0)))
		if scale < 0 { // Hive 0.11 wrote 100 as 1E+2
			x, scale, ok = x.Mul(types.WidePow10(int(-scale))), 0, ok || x.IsZero()
		}
		if ok {
			x, ok = types.Rescale(x, int(scale), to.Precision, to.Scale)
		}
		columnar.AppendWide(d.out, x, ok)
	}
	return columnar.Narrowed(d.out), nil
}

func (d *decimalDecoder) wideVarint() (types.Int128, error) {
	data, err := d.digits.peek(maxWideVarint)
	if err != nil {
		return types.Int128{}, err
	}
	var low, high uint64
	for i, b := range data[:min(len(data), maxWideVarint)] {
		if part, shift := uint64(b&0x7f), 7*i; shift < 64 {
			low, high = low|part<<shift, high|part>>(64-shift)
		} else {
			high |= part << (shift - 64)
		}
		if b < 0x80 {
			d.digits.at += i + 1
			sign := -(low & 1)
			return types.Int128{Lo: (low>>1 | high<<63) ^ sign, Hi: int64(high>>1 ^ sign)}, nil
		}
	}
	if len(data) < maxWideVarint {
		return types.Int128{}, errShortStream
	}
	return types.Int128{}, errVarint
}
