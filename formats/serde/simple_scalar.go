package serde

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/conf"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A textContext is what the parsers of one decoder share.
type textContext struct {
	*syntax
	zone             *types.Zone
	extendedBooleans bool
	nullHasDigits    bool // so that the kernels might take it for a value
	timestamps       *timestampParser

	hasEscapes bool // the batch holds the escape byte
	bad        *badValues
	rejected   badValues // for a caller whose fields are not in the batch's data
	digits     []int64
	scales     []uint8
}

func newTextContext(syntax *syntax, options *formats.ReadOptions) (*textContext, error) {
	timestamps, err := newTimestampParser(options.Storage.Properties["timestamp.formats"])
	return &textContext{
		syntax:           syntax,
		zone:             types.NewZone(options.Zone),
		extendedBooleans: options.Enabled(conf.ExtendedBooleans.Name()),
		nullHasDigits:    strings.ContainsAny(syntax.null, "0123456789"),
		timestamps:       timestamps,
	}, err
}

// newParsers returns a parser for each of options.Columns but the offset.
func (c *textContext) newParsers(options *formats.ReadOptions) ([]*textParser, error) {
	parsers := make([]*textParser, len(options.Columns))
	for i, position := range options.Columns {
		if position == formats.OffsetColumn {
			continue
		}
		column := options.Storage.Columns[position]
		if err := c.checkNesting(column); err != nil {
			return nil, err
		}
		parsers[i] = newTextParser(c, column.Type, 1)
	}
	return parsers, nil
}

// A textParser parses fields of one type, a vector at a time.
type textParser struct {
	*textContext
	t     *types.Type
	level int // of the first separator within a field

	// A plain number of scale s is a value of an exact type if its digits are below limits[s] in
	// magnitude, and is then multiplied by factors[s]. The last limit, for other fields, is zero.
	limits, factors [plainScales + 1]int64

	kids      []*textParser
	kidFields [][]vector.Span
	entries   []uint32 // scratch for maps
}

// plainScales is how many scales kernel.PlainNumbers can give.
const plainScales = 16

func newTextParser(context *textContext, t *types.Type, level int) *textParser {
	p := &textParser{textContext: context, t: t, level: level, kidFields: make([][]vector.Span, len(t.Elems))}
	for _, elem := range t.Elems {
		p.kids = append(p.kids, newTextParser(context, elem, level+ownLevels(t)))
	}
	switch {
	case t.IsInteger():
		p.limits[0], p.factors[0] = 1<<(63-types.UnusedBits(t.Kind))-1, 1
	case t.Kind == types.KindDecimal:
		for scale := range min(t.Scale+1, plainScales) {
			if added, room := t.Scale-scale, min(t.Precision, types.NarrowPrecision); added <= room {
				p.limits[scale], p.factors[scale] = types.Pow10[room-added], types.Pow10[added]
			}
		}
	}
	return p
}

// text returns the bytes of a field, unless it is NULL.
func (p *textParser) text(data []byte, field vector.Span) ([]byte, bool) {
	if isMissing(field) {
		return nil, false
	}
	text := data[field.Off : field.Off+field.Len]
	return text, string(text) != p.null || p.neverNull
}

// reject makes NULL a row whose text does not suit the type. An empty field is not worth a report.
func (p *textParser) reject(out *vector.Vector, row int, data []byte, field vector.Span) {
	out.Nulls.Add(row)
	if field.Len > 0 {
		p.bad.add(data, field)
	}
}

// parse sets out to the values of the fields. It may borrow data.
func (p *textParser) parse(out *vector.Vector, data []byte, fields []vector.Span) {
	out.Resize(len(fields))
	switch t := p.t; t.Kind {
	case types.KindVoid:
		out.Nulls.Fill(out.N)
	case types.KindBoolean:
		parseEach(p, out, out.Ints, data, fields, func(b []byte) (int64, bool) { return types.ParseBoolean(b, p.extendedBooleans) })
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		p.exact(out, data, fields, func(b []byte) (int64, bool) { return types.ParseInteger(t.Kind, b) })
	case types.KindDecimal:
		p.decimals(out, data, fields)
	case types.KindFloat, types.KindDouble:
		p.floats(out, data, fields)
	case types.KindString, types.KindVarchar, types.KindChar:
		p.strings(out, data, fields)
	case types.KindBinary:
		p.binaries(out, data, fields)
	case types.KindDate:
		p.dates(out, data, fields)
	case types.KindTimestamp:
		parseEach(p, out, out.Wides, data, fields, p.timestamps.parse)
	case types.KindTimestampLocal:
		parseEach(p, out, out.Wides, data, fields, func(b []byte) (types.Int128, bool) { return p.timestamps.parseInstant(b, p.zone) })
	case types.KindIntervalYearMonth:
		parseEach(p, out, out.Ints, data, fields, types.ParseYearMonth)
	case types.KindIntervalDayTime:
		parseEach(p, out, out.Wides, data, fields, types.ParseDayTime)
	case types.KindArray:
		p.arrays(out, data, fields)
	case types.KindMap:
		p.maps(out, data, fields)
	case types.KindStruct:
		p.structs(out, data, fields)
	case types.KindUnion:
		p.unions(out, data, fields)
	}
}

// parseCopy is parse for fields that lie outside the batch's data. origins, parallel to them, say
// where in that a bad one is to be reported.
func (p *textParser) parseCopy(out *vector.Vector, data []byte, fields, origins []vector.Span, bad *badValues) {
	p.rejected = badValues{}
	p.bad = &p.rejected
	if p.parse(out, data, fields); p.rejected.count == 0 {
		return
	}
	row := slices.IndexFunc(fields, func(field vector.Span) bool { return !isMissing(field) && field.Off+field.Len > p.rejected.at })
	if at := origins[row].Off; bad.count == 0 || at < bad.at {
		bad.at, bad.text, bad.column = at, p.rejected.text, bad.now
	}
	bad.count += p.rejected.count
}

func parseEach[T any](p *textParser, out *vector.Vector, values []T, data []byte, fields []vector.Span, parse func([]byte) (T, bool)) {
	for i, field := range fields {
		values[i] = parseOne(p, out, i, data, field, parse)
	}
}

func parseOne[T any](p *textParser, out *vector.Vector, row int, data []byte, field vector.Span, parse func([]byte) (T, bool)) (none T) {
	text, ok := p.text(data, field)
	if !ok {
		out.Nulls.Add(row)
		return none
	}
	value, ok := parse(text)
	if !ok {
		p.reject(out, row, data, field)
		return none
	}
	return value
}

// plainNumbers is kernel.PlainNumbers.
func (p *textParser) plainNumbers(digits []int64, data []byte, fields []vector.Span) (scales []uint8, bound int64) {
	p.scales = vector.Resized(p.scales, len(fields))
	if p.nullHasDigits {
		kernel.Fill(p.scales, kernel.NotPlain)
		return p.scales, 0
	}
	return p.scales, kernel.PlainNumbers(digits, p.scales, data, fields)
}

// exact parses integers or decimals into out.Ints. parse reads those that are not plain.
func (p *textParser) exact(out *vector.Vector, data []byte, fields []vector.Span, parse func([]byte) (int64, bool)) {
	scales, bound := p.plainNumbers(out.Ints, data, fields)
	values := out.Ints[:len(scales)]
	// Digits that fit, at the type's own scale, are the value already.
	fit, own := bound < p.limits[min(p.t.Scale, plainScales)], uint64(p.t.Scale)*0x0101010101010101
	for from := 0; from < len(scales); from += 8 {
		if fit && from+8 <= len(scales) && binary.LittleEndian.Uint64(scales[from:]) == own {
			continue
		}
		for i := from; i < min(from+8, len(scales)); i++ {
			scale := min(scales[i], plainScales)
			if x, limit := values[i], p.limits[scale]; -limit < x && x < limit {
				values[i] = x * p.factors[scale]
			} else {
				values[i] = parseOne(p, out, i, data, fields[i], parse)
			}
		}
	}
}

func (p *textParser) decimals(out *vector.Vector, data []byte, fields []vector.Span) {
	precision, scale := p.t.Precision, p.t.Scale
	if p.t.Layout() == types.LayoutInt {
		p.exact(out, data, fields, func(b []byte) (int64, bool) { return types.ParseNarrowDecimal(b, precision, scale) })
		return
	}
	if p.level == 1 && scale < plainScales { // a column, unlike the child of one, may be narrow
		before, narrow := *p.bad, true
		out.ResizeNarrow(len(fields))
		p.exact(out, data, fields, func(b []byte) (int64, bool) {
			wide, ok := types.ParseDecimal(b, precision, scale)
			narrow = narrow && (!ok || wide.Fits(types.NarrowPrecision))
			return int64(wide.Lo), ok
		})
		if narrow {
			return
		}
		*p.bad = before
		out.Resize(len(fields))
	}
	parseEach(p, out, out.Wides, data, fields, func(b []byte) (types.Int128, bool) { return types.ParseDecimal(b, precision, scale) })
}

// floats divides the digits of a plain number by a power of ten, which rounds correctly when both are exact.
func (p *textParser) floats(out *vector.Vector, data []byte, fields []vector.Span) {
	p.digits = vector.Resized(p.digits, len(fields))
	scales, _ := p.plainNumbers(p.digits, data, fields)
	single := p.t.Kind == types.KindFloat
	for i, scale := range scales {
		switch x := p.digits[i]; {
		case !single && scale < plainScales:
			out.Floats[i] = float64(x) / float64(types.Pow10[scale])
		case !single:
			out.Floats[i] = parseOne(p, out, i, data, fields[i], types.ParseDouble)
		case scale <= 10 && -1<<24 < x && x < 1<<24:
			out.Floats[i] = float64(float32(x) / float32(types.Pow10[scale]))
		default:
			out.Floats[i] = parseOne(p, out, i, data, fields[i], types.ParseFloat)
		}
	}
}

// shortestDate is the length below which Hive takes no text for a date (LazyUtils.isDateMaybe).
const shortestDate = 8

func (p *textParser) dates(out *vector.Vector, data []byte, fields []vector.Span) {
	if p.nullHasDigits {
		kernel.Fill(out.Ints, kernel.NotPlainDate)
	} else {
		kernel.PlainDates(out.Ints, data, fields)
	}
	for i, days := range out.Ints {
		if days == kernel.NotPlainDate {
			out.Ints[i] = parseOne(p, out, i, data, fields[i], parseDate)
		}
	}
}

func parseDate(text []byte) (int64, bool) {
	days, ok := types.ParseDate(text)
	return days, ok && len(text) >= shortestDate
}

func (p *textParser) strings(out *vector.Vector, data []byte, fields []vector.Span) {
	spans, nullLength := out.Spans[:len(fields)], uint32(len(p.null))
	for i, field := range fields {
		spans[i] = field
		if field.Len != nullLength && !isMissing(field) {
			continue
		}
		if _, ok := p.text(data, field); !ok {
			spans[i] = vector.Span{}
			out.Nulls.Add(i)
		}
	}
	if p.hasEscapes {
		for i, span := range spans {
			start := len(out.Data)
			out.Data = appendUnescaped(out.Data, data[span.Off:span.Off+span.Len], p.escape)
			spans[i] = between(start, len(out.Data))
		}
	} else {
		out.Borrow(data)
	}
	fitText(out)
}

// fitText cuts the values of a CHAR or VARCHAR to what the type holds.
func fitText(v *vector.Vector) {
	if v.Type.Length == 0 {
		return
	}
	padded := v.Type.Kind == types.KindChar
	for i, span := range v.Spans {
		if int(span.Len) > v.Type.Length || padded && span.Len > 0 && v.Data[span.Off+span.Len-1] == ' ' {
			v.Spans[i].Len = uint32(len(types.FitText(v.Type, v.Bytes(i))))
		}
	}
}

// appendUnescaped follows LazyUtils.copyAndEscapeStringDataToText.
func appendUnescaped(dst, text []byte, escape byte) []byte {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == escape && i+1 < len(text) {
			i++
			switch c = text[i]; c {
			case 'r':
				c = '\r'
			case 'n':
				c = '\n'
			}
		}
		dst = append(dst, c)
	}
	return dst
}

// binaries decodes Base64, with or without padding, and takes other text as it is (LazyBinary).
func (p *textParser) binaries(out *vector.Vector, data []byte, fields []vector.Span) {
	for i, field := range fields {
		text, ok := p.text(data, field)
		if !ok {
			out.Nulls.Add(i)
			continue
		}
		encoding, start := base64.RawStdEncoding, len(out.Data)
		if len(text)%4 == 0 {
			encoding = base64.StdEncoding
		}
		decoded, err := encoding.AppendDecode(out.Data, text)
		if err != nil || !p.base64 || p.padded && len(text)%4 != 0 {
			decoded = append(decoded[:start], text...)
		}
		out.Data, out.Spans[i] = decoded, between(start, len(decoded))
	}
}
