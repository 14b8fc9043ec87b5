package serde

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"hq/formats"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// Binary is LazyBinarySerDe. A row or struct has a byte of presence bits before each eight fields.
// A nested value follows its length in four bytes, and a string follows a variable-length one.
type Binary struct{}

// Textual implements SerDe.
func (Binary) Textual() bool { return false }

var errNotBinary = errors.New("a record is corrupt, or is not a LazyBinarySerDe row of the table's types")

// A binarySource finds the wanted fields of all records first, since each starts where the last ends.
type binarySource struct {
	columns []int
	types   []*types.Type   // of the file's columns, up to the last that is wanted
	fields  [][]vector.Span // parallel to types
	parsers []*binaryParser // parallel to columns
	data    []byte
}

// NewDecoder implements SerDe.
func (Binary) NewDecoder(options *formats.ReadOptions) (*Decoder, error) {
	s := &binarySource{columns: options.Columns, parsers: make([]*binaryParser, len(options.Columns))}
	for c, position := range options.Columns {
		if position == formats.OffsetColumn {
			continue
		}
		s.parsers[c] = newBinaryParser(options.Storage.Columns[position].Type)
		for len(s.types) <= position {
			s.types = append(s.types, options.Storage.Columns[len(s.types)].Type)
		}
	}
	s.fields = make([][]vector.Span, len(s.types))
	return newDecoder(options, s, nil), nil
}

func (s *binarySource) begin(data []byte, records []vector.Span) error {
	s.data = data
	return splitStructs(s.fields, s.types, data, records)
}

func (s *binarySource) decode(c int, out *vector.Vector, _ *badValues) error {
	return s.parsers[c].parse(out, s.data, s.fields[s.columns[c]])
}

func (s *binarySource) keep(rows []uint32) {
	for k, fields := range s.fields {
		if slices.Contains(s.columns, k) {
			kernel.Gather(fields, fields, rows)
			s.fields[k] = fields[:len(rows)]
		}
	}
}

// splitStructs sets fields[k] to field k of each struct. Those after its last byte are NULL, as when
// a table has gained columns.
func splitStructs(fields [][]vector.Span, fieldTypes []*types.Type, data []byte, structs []vector.Span) error {
	for k := range fields {
		fields[k] = allMissing(fields[k], len(structs))
	}
	for i, span := range structs {
		if isMissing(span) {
			continue
		}
		at, end := bounds(span)
		var present byte
		for k, t := range fieldTypes {
			if k%8 == 0 {
				if at == end {
					break
				}
				present, at = data[at], at+1
			}
			if present>>(k%8)&1 == 0 {
				continue
			}
			if fields[k][i], at = nextBinary(t, data[:end], at); at < 0 {
				return errNotBinary
			}
		}
	}
	return nil
}

// nextBinary returns the value that starts at a position, without the length before it, and where
// it ends. That is negative if it would pass the end of data.
func nextBinary(t *types.Type, data []byte, at int) (vector.Span, int) {
	prefix, size := binaryExtent(t, data[at:])
	if size < 0 || size > int64(len(data)-at-prefix) {
		return missing, -1
	}
	end := at + prefix + int(size)
	return between(at+prefix, end), end
}

// binaryExtent follows LazyBinaryUtils.checkObjectByteInfo. The size is negative if b is too short to tell.
func binaryExtent(t *types.Type, b []byte) (prefix int, size int64) {
	switch t.Kind {
	case types.KindVoid:
		return 0, 0
	case types.KindBoolean, types.KindTinyInt:
		return 0, 1
	case types.KindSmallInt:
		return 0, 2
	case types.KindFloat:
		return 0, 4
	case types.KindDouble:
		return 0, 8
	}
	r := binaryReader{rest: b}
	switch t.Kind {
	case types.KindInt, types.KindBigInt, types.KindDate, types.KindIntervalYearMonth:
		r.vint()
	case types.KindIntervalDayTime:
		r.vint()
		r.vint()
	case types.KindTimestamp, types.KindTimestampLocal:
		r.timestamp()
	case types.KindDecimal:
		r.vint()
		r.take(r.vint())
	case types.KindString, types.KindVarchar, types.KindChar, types.KindBinary:
		size = r.vint()
		prefix = len(b) - len(r.rest)
	default:
		size, prefix = int64(r.uint32()), 4
	}
	switch {
	case r.short:
		return 0, -1
	case prefix > 0:
		return prefix, size
	}
	return 0, int64(len(b) - len(r.rest))
}

// A binaryReader takes values from the front of some bytes. Once they run short, it gives zeros.
type binaryReader struct {
	rest  []byte
	short bool
}

func (r *binaryReader) take(n int64) []byte {
	if uint64(n) > uint64(len(r.rest)) {
		r.short = true
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *binaryReader) vint() int64 {
	x, size := ReadVInt(r.rest)
	r.rest, r.short = r.rest[size:], r.short || size == 0
	return x
}

func (r *binaryReader) uint32() uint32 {
	if b := r.take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

// timestamp follows TimestampWritableV2: the low 31 bits of the seconds under a flag that says that
// more follows; the digits of the nanoseconds reversed, complemented if more follows; the other seconds.
func (r *binaryReader) timestamp() types.Int128 {
	head := r.uint32()
	seconds, reversed := int64(head&math.MaxInt32), int64(0)
	if head > math.MaxInt32 {
		if reversed = r.vint(); reversed < 0 {
			reversed = ^reversed
			seconds |= r.vint() << 31
		}
	}
	return types.Int128{Hi: seconds, Lo: uint64(reverseNanos(reversed))}
}

// reverseNanos reverses nine decimal digits.
func reverseNanos(x int64) (reversed int64) {
	for place := int64(1e8); x > 0 && place > 0; x, place = x/10, place/10 {
		reversed += x % 10 * place
	}
	return reversed
}

// A binaryParser decodes fields of one type, a vector at a time.
type binaryParser struct {
	t         *types.Type
	kids      []*binaryParser
	kidFields [][]vector.Span
}

func newBinaryParser(t *types.Type) *binaryParser {
	p := &binaryParser{t: t, kidFields: make([][]vector.Span, len(t.Elems))}
	for _, elem := range t.Elems {
		p.kids = append(p.kids, newBinaryParser(elem))
	}
	return p
}

// parse sets out to the values of fields that nextBinary found. It may borrow data.
func (p *binaryParser) parse(out *vector.Vector, data []byte, fields []vector.Span) (err error) {
	out.Resize(len(fields))
	for i, field := range fields {
		if isMissing(field) || p.t.Kind == types.KindVoid {
			out.Nulls.Add(i)
		}
	}
	switch p.t.Layout() {
	case types.LayoutBytes:
		for i, field := range fields {
			if !isMissing(field) {
				out.Spans[i] = field
			}
		}
		out.Borrow(data)
		fitText(out)
	case types.LayoutList:
		err = p.splitLists(out, data, fields)
	case types.LayoutStruct:
		err = splitStructs(p.kidFields, p.t.Elems, data, fields)
	case types.LayoutUnion:
		err = p.splitUnions(out, data, fields)
	default:
		for i, field := range fields {
			if !isMissing(field) && !p.scalar(out, i, data[field.Off:field.Off+field.Len]) {
				return errNotBinary
			}
		}
	}
	for k := 0; k < len(p.kids) && err == nil; k++ {
		err = p.kids[k].parse(out.Kids[k], data, p.kidFields[k])
	}
	return err
}

// scalar sets row i of out, and reports whether b holds a value of the type.
func (p *binaryParser) scalar(out *vector.Vector, i int, b []byte) bool {
	r := binaryReader{rest: b}
	switch p.t.Kind {
	case types.KindBoolean:
		out.Ints[i] = int64(b[0])
		return b[0] <= 1
	case types.KindTinyInt:
		out.Ints[i] = int64(int8(b[0]))
	case types.KindSmallInt:
		out.Ints[i] = int64(int16(binary.BigEndian.Uint16(b)))
	case types.KindInt, types.KindDate, types.KindIntervalYearMonth:
		out.Ints[i] = r.vint()
		return out.Ints[i] == int64(int32(out.Ints[i]))
	case types.KindBigInt:
		out.Ints[i] = r.vint()
	case types.KindFloat:
		out.Floats[i] = float64(math.Float32frombits(r.uint32()))
	case types.KindDouble:
		out.Floats[i] = math.Float64frombits(binary.BigEndian.Uint64(b))
	case types.KindTimestamp, types.KindTimestampLocal:
		out.Wides[i] = r.timestamp()
		return types.HoldsSeconds(out.Wides[i].Hi)
	case types.KindIntervalDayTime:
		out.Wides[i] = types.Time(r.vint(), r.vint())
	case types.KindDecimal:
		return p.decimal(out, i, &r)
	}
	return true
}

// decimal reads a scale and the bytes of a BigInteger. A value that the type cannot hold is NULL.
func (p *binaryParser) decimal(out *vector.Vector, i int, r *binaryReader) bool {
	scale := r.vint()
	digits, ok := types.FromBigEndian(r.take(r.vint()))
	if !ok || scale < 0 || scale > types.MaxPrecision || !digits.Fits(types.MaxPrecision) {
		return false
	}
	if digits, ok = types.Rescale(digits, int(scale), p.t.Precision, p.t.Scale); !ok {
		out.Nulls.Add(i)
	}
	if p.t.Layout() == types.LayoutInt {
		out.Ints[i] = int64(digits.Lo)
	} else {
		out.Wides[i] = digits
	}
	return true
}

// splitLists reads a count, presence bits for all elements or all keys and values, and then those.
// It drops the entries of a map that have no key.
func (p *binaryParser) splitLists(out *vector.Vector, data []byte, fields []vector.Span) error {
	for k := range p.kidFields {
		p.kidFields[k] = p.kidFields[k][:0]
	}
	width := len(p.kids)
	for i, field := range fields {
		if isMissing(field) {
			continue
		}
		at, end := bounds(field)
		r := binaryReader{rest: data[at:end]}
		count := r.vint()
		if count < 0 || count > 8*int64(field.Len) {
			return errNotBinary
		}
		present := r.take((count*int64(width) + 7) / 8)
		if r.short {
			return errNotBinary
		}
		at = end - len(r.rest)
		start := len(p.kidFields[0])
		for e := range int(count) {
			entry := [2]vector.Span{missing, missing}
			for k, t := range p.t.Elems {
				if bit := e*width + k; present[bit/8]>>(bit%8)&1 == 0 {
					continue
				}
				if entry[k], at = nextBinary(t, data[:end], at); at < 0 {
					return errNotBinary
				}
			}
			for k := 0; k < width && (width == 1 || !isMissing(entry[0])); k++ {
				p.kidFields[k] = append(p.kidFields[k], entry[k])
			}
		}
		out.Spans[i] = between(start, len(p.kidFields[0]))
	}
	return nil
}

func (p *binaryParser) splitUnions(out *vector.Vector, data []byte, fields []vector.Span) error {
	for k := range p.kidFields {
		p.kidFields[k] = allMissing(p.kidFields[k], len(fields))
	}
	clear(out.Ints)
	for i, field := range fields {
		if isMissing(field) {
			continue
		}
		at, end := bounds(field)
		if at == end || int(data[at]) >= len(p.kids) {
			return errNotBinary
		}
		tag := data[at]
		if out.Ints[i] = int64(tag); at+1 == end {
			continue // a NULL under its tag
		}
		if p.kidFields[tag][i], at = nextBinary(p.t.Elems[tag], data[:end], at+1); at < 0 {
			return errNotBinary
		}
	}
	return nil
}
