package serde

import (
	"bytes"
	"cmp"
	"slices"

	"hq/vector"
	"hq/vector/types"
)

// A nested column is cut into the fields of its children, which are then parsed as columns themselves.

// cut splits a field at the first separator that is not escaped. If there is none, rest is missing.
func (p *textParser) cut(data []byte, field vector.Span, separator byte) (first, rest vector.Span) {
	if isMissing(field) {
		return missing, missing
	}
	start, end := bounds(field)
	at := start
	if !p.hasEscapes {
		if at += bytes.IndexByte(data[start:end], separator); at < start {
			return field, missing
		}
	}
	for ; at < end; at++ {
		if data[at] == separator {
			return between(start, at), between(at+1, end)
		}
		if data[at] == p.escape {
			at++
		}
	}
	return field, missing
}

// present returns the field, or marks its row as NULL and returns missing.
func (p *textParser) present(out *vector.Vector, row int, data []byte, field vector.Span) vector.Span {
	if _, ok := p.text(data, field); ok {
		return field
	}
	out.Nulls.Add(row)
	return missing
}

// items sets the spans of an array or map, and returns the fields of its elements or entries.
func (p *textParser) items(out *vector.Vector, data []byte, fields []vector.Span) []vector.Span {
	items := p.kidFields[0][:0]
	for i, field := range fields {
		start := len(items)
		for rest := p.present(out, i, data, field); field.Len > 0 && !isMissing(rest); {
			var item vector.Span
			item, rest = p.cut(data, rest, p.separators[p.level])
			items = append(items, item)
		}
		out.Spans[i] = between(start, len(items))
	}
	p.kidFields[0] = items
	return items
}

func (p *textParser) parseKids(out *vector.Vector, data []byte) {
	for k, kid := range p.kids {
		kid.parse(out.Kids[k], data, p.kidFields[k])
	}
}

func (p *textParser) arrays(out *vector.Vector, data []byte, fields []vector.Span) {
	p.items(out, data, fields)
	p.parseKids(out, data)
}

// maps drops the entries whose key is NULL or came before, as LazyMap does.
func (p *textParser) maps(out *vector.Vector, data []byte, fields []vector.Span) {
	keys := p.items(out, data, fields)
	values := vector.Resized(p.kidFields[1], len(keys))
	for e, entry := range keys {
		keys[e], values[e] = p.cut(data, entry, p.separators[p.level+1])
	}
	p.kids[0].parse(out.Kids[0], data, keys)
	kept := 0
	for i, span := range out.Spans {
		start := kept
		p.entries = distinctKeys(p.entries, out.Kids[0], span)
		for _, e := range p.entries {
			keys[kept], values[kept] = keys[e], values[e]
			kept++
		}
		out.Spans[i] = between(start, kept)
	}
	if kept < len(keys) {
		p.kids[0].parse(out.Kids[0], data, keys[:kept])
	}
	p.kidFields[1] = values[:kept]
	p.kids[1].parse(out.Kids[1], data, values[:kept])
}

// distinctKeys lists in order the rows of a span where a key first appears, reusing buf.
func distinctKeys(buf []uint32, keys *vector.Vector, span vector.Span) []uint32 {
	rows := vector.Sequence(buf, int(span.Off), int(span.Len))
	rows = slices.DeleteFunc(rows, func(row uint32) bool { return keys.Nulls.Has(int(row)) })
	compare := func(a, b uint32) int { return vector.Compare(keys, int(a), keys, int(b)) }
	slices.SortFunc(rows, func(a, b uint32) int { return cmp.Or(compare(a, b), cmp.Compare(a, b)) })
	rows = slices.CompactFunc(rows, func(a, b uint32) bool { return compare(a, b) == 0 })
	slices.Sort(rows)
	return rows
}

func (p *textParser) structs(out *vector.Vector, data []byte, fields []vector.Span) {
	for k := range p.kids {
		p.kidFields[k] = vector.Resized(p.kidFields[k], len(fields))
	}
	for i, field := range fields {
		rest := p.present(out, i, data, field)
		for k, kidFields := range p.kidFields {
			if p.takesRest && k == len(p.kids)-1 {
				kidFields[i] = rest
			} else {
				kidFields[i], rest = p.cut(data, rest, p.separators[p.level])
			}
		}
	}
	p.parseKids(out, data)
}

func (p *textParser) unions(out *vector.Vector, data []byte, fields []vector.Span) {
	for k := range p.kids {
		p.kidFields[k] = allMissing(p.kidFields[k], len(fields))
	}
	for i, field := range fields {
		out.Ints[i] = 0
		if isMissing(p.present(out, i, data, field)) {
			continue
		}
		first, value := p.cut(data, field, p.separators[p.level])
		tag, ok := types.ParseInt(data[first.Off : first.Off+first.Len])
		if !ok || isMissing(value) || uint64(tag) >= uint64(len(p.kids)) {
			p.reject(out, i, data, field)
			continue
		}
		out.Ints[i], p.kidFields[tag][i] = tag, value
	}
	p.parseKids(out, data)
}

func allMissing(buf []vector.Span, n int) []vector.Span {
	buf = vector.Resized(buf, n)
	for i := range buf {
		buf[i] = missing
	}
	return buf
}
