package serde

import (
	"bytes"
	"slices"
	"strconv"

	"hq/internal/jsonscan"
	"hq/vector"
	"hq/vector/types"
)

// A jsonParser decodes fields of one type, a vector at a time. Scalars go to the parser of text.
// An array or object is indexed once more, and cut into the fields of its children.
type jsonParser struct {
	*jsonDialect
	column string
	t      *types.Type
	doc    *jsonscan.Document
	kids   []*jsonParser
	object *objectSplitter // of a struct

	text    *textParser   // of a scalar, or of the keys of a map
	exact   *strictParser // in place of text, for a strict scalar that is no string
	texts   []vector.Span // for that parser
	copied  []byte
	items   []vector.Span // the elements of an array, or the values of a map
	origins []vector.Span // the map of each key
	entries []uint32
}

func newJSONParser(dialect *jsonDialect, context *textContext, column string, t *types.Type, level int) *jsonParser {
	p := &jsonParser{jsonDialect: dialect, column: column, t: t, doc: &jsonscan.Document{NonFinite: dialect.strict}}
	elems := t.Elems
	switch t.Kind {
	case types.KindStruct:
		p.object = newObjectSplitter(dialect, t.Names)
		p.doc = &p.object.doc
	case types.KindMap:
		p.text, elems = newTextParser(context, elems[0], level+1), elems[1:]
	case types.KindArray:
	default:
		p.text = newTextParser(context, t, level)
	}
	for _, elem := range elems {
		p.kids = append(p.kids, newJSONParser(dialect, context, column, elem, level+1))
	}
	return p
}

// chooseStrictness gives the scalars of a strict table their parsers.
func (p *jsonParser) chooseStrictness() (err error) {
	if p.strict && !p.t.IsNested() {
		if p.exact, err = newStrictParser(p.text, p.column, p.properties); p.exact != nil {
			p.exact.json = true
		}
	}
	for k := 0; k < len(p.kids) && err == nil; k++ {
		err = p.kids[k].chooseStrictness()
	}
	return err
}

// parse sets out to the values of the fields. It may borrow data.
func (p *jsonParser) parse(out *vector.Vector, data []byte, fields []vector.Span, bad *badValues) error {
	if !p.t.IsNested() {
		return p.scalars(out, data, fields, bad)
	}
	out.Resize(len(fields))
	p.items, p.origins, p.texts, p.copied = p.items[:0], p.origins[:0], p.texts[:0], p.copied[:0]
	if p.object != nil {
		p.object.reset(len(fields))
	}
	for i, field := range fields {
		if err := p.cut(out, i, data, field, bad); err != nil {
			return err
		}
	}
	switch p.t.Kind {
	case types.KindArray:
		return p.kids[0].parse(out.Kids[0], data, p.items, bad)
	case types.KindMap:
		p.parseKeys(out, bad)
		return p.kids[0].parse(out.Kids[1], data, p.items, bad)
	}
	for k, kid := range p.kids {
		if err := kid.parse(out.Kids[k], data, p.object.fields[k], bad); err != nil {
			return err
		}
	}
	return nil
}

// cut adds the children of one row.
func (p *jsonParser) cut(out *vector.Vector, row int, data []byte, field vector.Span, bad *badValues) error {
	opener := byte('{')
	if p.t.Kind == types.KindArray {
		opener = '['
	}
	if isMissing(field) {
		out.Nulls.Add(row)
		return nil
	}
	if data[field.Off] != opener {
		out.Nulls.Add(row)
		return p.mismatch(data, field, bad)
	}
	if p.doc.Parse(bytesOf(data, field)); p.object != nil {
		return p.object.split(row, field)
	}
	start := len(p.items)
	for element := range p.doc.Elements(0) {
		p.items = append(p.items, valueSpan(p.doc, element, field))
	}
	for key := range p.doc.Keys(0) {
		from := len(p.copied)
		if p.openX && p.foldsCase {
			p.copied = appendLower(p.copied, p.doc.Text(key))
		} else {
			p.copied = append(p.copied, p.doc.Text(key)...)
		}
		p.texts, p.items = append(p.texts, between(from, len(p.copied))), append(p.items, valueSpan(p.doc, key+1, field))
		p.origins = append(p.origins, field)
	}
	out.Spans[row] = between(start, len(p.items))
	return nil
}

// mismatch handles a value of the wrong shape, which is NULL if it is no error.
func (p *jsonParser) mismatch(data []byte, field vector.Span, bad *badValues) error {
	if p.strict {
		return errorAt(field, "column %s needs %s where the JSON has %.40q. %s", p.column, p.t, bytesOf(data, field), misfitAdvice(p.column, false))
	}
	if !p.ignoresMalformed {
		return errorAt(field, "column %s needs %s where the JSON has %.40q", p.column, p.t, bytesOf(data, field))
	}
	bad.add(data, field)
	return nil
}

// parseKeys sets the keys of maps. It drops those that are NULL; one that repeats keeps its first
// place and its last value.
func (p *jsonParser) parseKeys(out *vector.Vector, bad *badValues) {
	keys, kept := out.Kids[0], 0
	p.text.parseCopy(keys, p.copied, p.texts, p.origins, bad)
	for i, span := range out.Spans {
		if p.entries = distinctKeys(p.entries, keys, span); len(p.entries) < int(span.Len) {
			p.shareLastValues(keys, span)
		}
		for e, entry := range p.entries {
			p.texts[kept+e], p.items[kept+e] = p.texts[entry], p.items[entry]
		}
		out.Spans[i] = between(kept, kept+len(p.entries))
		kept += len(p.entries)
	}
	if kept < len(p.texts) {
		p.text.parse(keys, p.copied, p.texts[:kept])
		p.items = p.items[:kept]
	}
}

func (p *jsonParser) shareLastValues(keys *vector.Vector, span vector.Span) {
	compare := func(a, b uint32) int { return vector.Compare(keys, int(a), keys, int(b)) }
	rows := vector.Sequence(nil, int(span.Off), int(span.Len))
	slices.SortStableFunc(rows, compare)
	for i := len(rows) - 1; i > 0; i-- {
		if compare(rows[i-1], rows[i]) == 0 {
			p.items[rows[i-1]] = p.items[rows[i]]
		}
	}
}

func (p *jsonParser) scalars(out *vector.Vector, data []byte, fields []vector.Span, bad *badValues) error {
	p.texts = vector.Resized(p.texts, len(fields))
	texts := data
	if !p.findTexts(data, fields) {
		if err := p.copyTexts(data, fields, bad); err != nil {
			return err
		}
		texts = p.copied
	}
	if p.exact != nil {
		return p.exact.parse(out, texts, p.texts, data, fields, bad)
	}
	if null, ok := p.properties["null"]; ok { // the parser of text would also take a map's key for NULL
		for i, text := range p.texts {
			if !isMissing(text) && string(bytesOf(texts, text)) == null {
				p.texts[i] = missing
			}
		}
	}
	rejected := &p.text.rejected
	p.text.bad, *rejected = rejected, badValues{}
	p.text.parse(out, texts, p.texts)
	for i := 0; rejected.count > 0 && i < len(fields); i++ {
		if text := p.texts[i]; out.Nulls.Has(i) && !isMissing(text) && text.Len > 0 {
			if p.coerce(out, i, bytesOf(texts, text)) {
				out.Nulls.Remove(i)
			} else {
				bad.add(data, fields[i])
			}
		}
	}
	return nil
}

// findTexts sets texts to where the values lie in data, unless some need rewriting.
func (p *jsonParser) findTexts(data []byte, fields []vector.Span) bool {
	texts, rewritesNumbers := p.texts[:len(fields)], p.t.Layout() == types.LayoutBytes
	for i, field := range fields {
		if texts[i] = field; isMissing(field) {
			continue
		}
		switch c := data[field.Off]; {
		case c == '"':
			texts[i] = vector.Span{Off: field.Off + 1, Len: field.Len - 2}
		case c|0x20 == '{' || rewritesNumbers: // or '['
			return false
		}
	}
	return !p.hasBackslash || !slices.ContainsFunc(texts, func(text vector.Span) bool {
		return !isMissing(text) && bytes.IndexByte(bytesOf(data, text), '\\') >= 0
	})
}

// copyTexts sets texts to the values in copied.
func (p *jsonParser) copyTexts(data []byte, fields []vector.Span, bad *badValues) error {
	p.copied = p.copied[:0]
	for i, field := range fields {
		if p.texts[i] = missing; isMissing(field) {
			continue
		}
		start, raw := len(p.copied), bytesOf(data, field)
		switch c := raw[0]; {
		case c == '"' && bytes.IndexByte(raw, '\\') < 0:
			p.copied = append(p.copied, raw[1:len(raw)-1]...)
		case c == '"':
			p.doc.Parse(raw)
			p.copied = append(p.copied, p.doc.Text(0)...)
		case c|0x20 == '{' && (p.t.Kind != types.KindString || !p.stringifies):
			if err := p.mismatch(data, field, bad); err != nil {
				return err
			}
			continue
		case p.t.Layout() == types.LayoutBytes:
			p.doc.Parse(raw)
			p.copied = p.appendCompact(p.copied, 0)
		default:
			p.copied = append(p.copied, raw...)
		}
		p.texts[i] = between(start, len(p.copied))
	}
	return nil
}

// appendCompact appends a value of doc as Jackson prints it.
func (p *jsonParser) appendCompact(dst []byte, v jsonscan.Value) []byte {
	switch kind := p.doc.Kind(v); {
	case kind == jsonscan.String:
		return appendQuoted(dst, p.doc.Text(v))
	case kind == jsonscan.Array:
		dst = append(dst, '[')
		for element := range p.doc.Elements(v) {
			dst = append(p.appendCompact(dst, element), ',')
		}
		return closeList(dst, ']')
	case kind == jsonscan.Object:
		dst = append(dst, '{')
		for key := range p.doc.Keys(v) {
			dst = append(p.appendCompact(append(p.appendCompact(dst, key), ':'), key+1), ',')
		}
		return closeList(dst, '}')
	case kind == jsonscan.Fraction && !p.openX && !p.strict:
		return appendBigDecimal(dst, p.doc.Text(v))
	case string(p.doc.Text(v)) == "-0":
		return append(dst, '0')
	}
	return append(dst, p.doc.Text(v)...)
}

// appendBigDecimal appends a JSON number as BigDecimal.stripTrailingZeros().toString() does.
func appendBigDecimal(dst, number []byte) []byte {
	mantissa, exponent := number, 0
	if at := bytes.IndexAny(number, "eE"); at >= 0 {
		written, err := strconv.ParseInt(string(number[at+1:]), 10, 32)
		if err != nil {
			return append(dst, number...)
		}
		mantissa, exponent = number[:at], int(written)
	}
	mantissa, negative := bytes.CutPrefix(mantissa, []byte("-"))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	var buffer [40]byte
	digits := bytes.TrimLeft(append(append(buffer[:0], whole...), fraction...), "0")
	point := len(digits) - len(fraction) + exponent // how many digits precede it
	if digits = bytes.TrimRight(digits, "0"); len(digits) == 0 {
		return append(dst, '0')
	}
	if negative {
		dst = append(dst, '-')
	}
	switch {
	case point == len(digits):
		return append(dst, digits...)
	case 0 < point && point < len(digits):
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	case -6 < point && point <= 0:
		return append(append(dst, "0.00000"[:2-point]...), digits...)
	}
	if dst = append(dst, digits[0]); len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	if dst = append(dst, 'E'); point > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(point-1), 10)
}

// coerce sets a row from the text of another kind of value, if that has a plain meaning in the type.
func (p *jsonParser) coerce(out *vector.Vector, row int, text []byte) bool {
	if p.openX && (p.t.Kind == types.KindTimestamp || p.t.Kind == types.KindTimestampLocal) {
		return setEpochTime(&out.Wides[row], text)
	}
	whole, ok := types.ParseBoolean(text, false)
	if !ok {
		const scale = 18
		number, valid := types.ParseDecimal(text, types.MaxPrecision, scale)
		wide, _ := types.Truncate(number, scale)
		if whole, ok = wide.Narrow(); !ok || !valid {
			return false
		}
		if p.t.Kind == types.KindBoolean && !number.IsZero() {
			whole = 1
		}
	}
	switch {
	case p.t.Kind == types.KindBoolean, p.t.IsInteger() && types.Wrap(p.t.Kind, whole) == whole:
		out.Ints[row] = whole
	case p.t.IsFloating():
		out.Floats[row] = float64(whole)
	default:
		return false
	}
	return true
}

// setEpochTime reads seconds from 1970, or milliseconds if the text is thirteen digits or more, as OpenX does.
func setEpochTime(t *types.Int128, text []byte) bool {
	scale := 9
	if len(text) >= 13 && bytes.IndexByte(text, '.') < 0 {
		scale = 6
	}
	nanos, ok := types.ParseDecimal(text, 20, scale)
	seconds, rest := nanos.QuoRem(types.Widen(types.NanosPerSecond))
	*t = types.Time(int64(seconds.Lo), int64(rest.Lo))
	return ok && types.HoldsSeconds(t.Hi)
}
