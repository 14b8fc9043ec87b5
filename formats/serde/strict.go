package serde

import (
	"cmp"
	"math"

	"hq/formats/spelling"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A Style is how the values of a column of inferred text are written.
type Style struct {
	Decimal byte // as for spelling.ReadNumber
	Order   spelling.Order
	// Declared says that the user chose the type, and so accepts the loss of leading zeros and of extra decimals.
	Declared bool
}

// StyleOf returns the style that the properties "decimal", "dates" and "type" give a column. Each may
// also be set for it alone, as in "dates.born".
func StyleOf(properties map[string]string, column string) (s Style, err error) {
	get := func(name string) string { return cmp.Or(properties[name+"."+column], properties[name]) }
	switch mark := get("decimal"); mark {
	case "":
	case ".", ",":
		s.Decimal = mark[0]
	default:
		return s, fault.Errorf(fault.Semantic, "the option 'decimal' is %q, and must be '.' or ','", mark)
	}
	switch order := get("dates"); order {
	case "":
	case "dmy":
		s.Order = spelling.DayFirst
	case "mdy":
		s.Order = spelling.MonthFirst
	default:
		return s, fault.Errorf(fault.Semantic, "the option 'dates' is %q, and must be 'dmy' or 'mdy'", order)
	}
	s.Declared = get("type") != ""
	return s, nil
}

// A strictParser reads scalars that are not strings. Unlike Hive's parsers it takes what package spelling
// does, and neither cuts a value to fit nor makes NULL of one that does not.
type strictParser struct {
	*textParser
	Style
	column   string
	nullText string
	json     bool // the origin of a value without quotes is a number of JSON, which no Style concerns
	buffer   []byte
}

// newStrictParser returns nil for a type of strings.
func newStrictParser(p *textParser, column string, properties map[string]string) (*strictParser, error) {
	switch t := p.t; {
	case t.IsText():
		return nil, nil
	case !t.IsNumeric() && t.Kind != types.KindBoolean && t.Kind != types.KindDate && t.Kind != types.KindTimestamp:
		return nil, fault.Errorf(fault.Semantic, "column %s cannot be read as %s from inferred text", column, t)
	}
	style, err := StyleOf(properties, column)
	return &strictParser{textParser: p, Style: style, column: column, nullText: properties["null"]}, err
}

// parse sets out to the values of fields, which lie in texts. origins are parallel to them, and lie in the batch's data.
func (p *strictParser) parse(out *vector.Vector, texts []byte, fields []vector.Span, data []byte, origins []vector.Span, bad *badValues) error {
	out.Resize(len(fields))
	for _, row := range p.parsePlain(out, texts, fields) {
		var text []byte
		if !isMissing(fields[row]) {
			text = spelling.Trim(bytesOf(texts, fields[row]))
		}
		if len(text) > 0 && string(text) != p.nullText && p.parseValue(out, int(row), text, p.json && data[origins[row].Off] != '"') {
			continue
		}
		out.Nulls.Add(int(row))
		if len(out.Ints) > 0 {
			out.Ints[row] = 0
		}
		switch {
		case spelling.IsNull(text) || string(text) == p.nullText:
		case spelling.IsPlaceholder(text):
			bad.add(data, origins[row])
		default:
			return errorAt(origins[row], "%.60q does not fit column %s, which is %s. %s", text, p.column, p.t, misfitAdvice(p.column, p.Declared))
		}
	}
	return nil
}

func misfitAdvice(column string, declared bool) string {
	if declared {
		return "The options 'type." + column + "', 'null', 'decimal' and 'dates' say how it is read"
	}
	return "The type was inferred from a sample: the option 'sample'='all' infers it from every row, and 'type." + column + "'='string' sets it"
}

// parsePlain reads the fields that a kernel can, and returns the rows of the others.
func (p *strictParser) parsePlain(out *vector.Vector, data []byte, fields []vector.Span) []uint32 {
	rest := p.entries[:0]
	switch t := p.t; {
	case p.nullText != "" && p.nullHasDigits:
		rest = vector.Sequence(rest, 0, len(fields))
	case t.Kind == types.KindDate:
		kernel.PlainDates(out.Ints, data, fields)
		for i, days := range out.Ints {
			if days == kernel.NotPlainDate {
				rest = append(rest, uint32(i))
			}
		}
	case t.Kind == types.KindDouble:
		p.digits = vector.Resized(p.digits, len(fields))
		for i, scale := range p.plainScales(p.digits, data, fields) {
			if scale < plainScales {
				out.Floats[i] = float64(p.digits[i]) / float64(types.Pow10[scale])
			} else {
				rest = append(rest, uint32(i))
			}
		}
	case t.IsExact() && t.Layout() == types.LayoutInt:
		for i, scale := range p.plainScales(out.Ints, data, fields) {
			scale = min(scale, plainScales)
			if x, limit := out.Ints[i], p.limits[scale]; -limit < x && x < limit {
				out.Ints[i] = x * p.factors[scale]
			} else {
				rest = append(rest, uint32(i))
			}
		}
	default:
		rest = vector.Sequence(rest, 0, len(fields))
	}
	p.entries = rest
	return rest
}

// plainScales is kernel.PlainNumbers, but leaves a number with a leading zero, or a point that is no decimal mark.
func (p *strictParser) plainScales(digits []int64, data []byte, fields []vector.Span) []uint8 {
	scales, _ := p.plainNumbers(digits, data, fields)
	fields, digits = fields[:len(scales)], digits[:len(scales)]
	for i, scale := range scales {
		if scale >= plainScales {
			continue
		}
		at := fields[i].Off + uint32(uint64(digits[i])>>63) // after any sign
		whole := fields[i].Off + fields[i].Len - at - uint32(scale) - uint32(min(scale, 1))
		// One test, since a first digit of zero is as hard to predict as the data.
		if uint32(data[at]^'0')<<8|(whole-2)>>31 == 0 || scale > 0 && p.Decimal == ',' {
			scales[i] = kernel.NotPlain
		}
	}
	return scales
}

// parseValue sets a row, and reports whether the text fits. bare says that JSON has it without quotes.
func (p *strictParser) parseValue(out *vector.Vector, row int, text []byte, bare bool) (ok bool) {
	switch p.t.Kind {
	case types.KindBoolean:
		out.Ints[row], ok = types.ParseBoolean(text, p.Declared)
		return ok
	case types.KindDate, types.KindTimestamp:
		t, ok := spelling.ReadTime(text, p.Order)
		if p.t.Kind == types.KindTimestamp {
			out.Wides[row] = t.Value
		} else {
			out.Ints[row] = types.DateOf(t.Value)
			ok = ok && t.Value == types.Midnight(out.Ints[row])
		}
		return ok && (!t.ShortYear || p.Declared || p.Order != spelling.NoOrder)
	}
	mark := p.Decimal
	if bare {
		mark = '.'
	}
	n, ok := spelling.ReadNumber(p.buffer, text, mark)
	if p.buffer = n.Text; ok {
		return (!n.Code || p.Declared || bare) && p.setNumber(out, row, n, mark)
	}
	name, ok := spelling.ReadNonFinite(text)
	if ok = ok && p.t.IsFloating(); ok {
		out.Floats[row], _ = types.ParseDouble([]byte(name))
	}
	return ok
}

func (p *strictParser) setNumber(out *vector.Vector, row int, n spelling.Number, mark byte) (ok bool) {
	switch t := p.t; {
	case t.IsFloating():
		parse := types.ParseDouble
		if t.Kind == types.KindFloat {
			parse = types.ParseFloat
		}
		out.Floats[row], ok = parse(n.Text)
		return ok && !math.IsInf(out.Floats[row], 0) // as a FLOAT may be
	case t.IsInteger() && n.Scale == 0 && !n.Exponent:
		out.Ints[row], ok = types.ParseInteger(t.Kind, n.Text)
		return ok
	case t.IsInteger(): // 12.0 fits; 12.000 may be twelve thousand
		const scale = 18
		wide, valid := types.ParseDecimal(n.Text, types.MaxPrecision, scale)
		whole, fraction := types.Truncate(wide, scale)
		out.Ints[row], ok = whole.Narrow()
		exact := valid && fraction.IsZero() && n.Scale <= scale && !(n.Exponent && wide.IsZero())
		return ok && exact && types.Wrap(t.Kind, out.Ints[row]) == out.Ints[row] && (n.Scale != 3 || mark != 0)
	case t.Layout() == types.LayoutInt:
		out.Ints[row], ok = types.ParseNarrowDecimal(n.Text, t.Precision, t.Scale)
	default:
		out.Wides[row], ok = types.ParseDecimal(n.Text, t.Precision, t.Scale)
	}
	return ok && (p.Declared || n.Scale <= p.t.Scale && !n.Exponent)
}
