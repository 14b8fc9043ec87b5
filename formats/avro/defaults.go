package avro

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// appendDefault encodes the JSON of a default, and reports whether that is of the type.
func appendDefault(dst []byte, s *schema, tree any) (_ []byte, ok bool) {
	if s.kind == kindUnion {
		for k, branch := range s.elems {
			if encoded, ok := appendDefault(binary.AppendVarint(dst, int64(k)), branch, tree); ok {
				return encoded, true
			}
		}
		return dst, false
	}
	switch tree := tree.(type) {
	case bool:
		if tree {
			return append(dst, 1), s.kind == kindBoolean
		}
		return append(dst, 0), s.kind == kindBoolean
	case json.Number:
		return appendDefaultNumber(dst, s, tree.String())
	case string:
		return appendDefaultText(dst, s, tree)
	case []any:
		ok = s.kind == kindArray
		for i := 0; ok && i < len(tree); i++ {
			dst, ok = appendDefault(binary.AppendVarint(dst, 1), s.elems[0], tree[i])
		}
		return append(dst, 0), ok
	case map[string]any:
		return appendDefaultObject(dst, s, tree)
	}
	return dst, s.kind == kindNull
}

func appendDefaultNumber(dst []byte, s *schema, text string) ([]byte, bool) {
	if s.kind == kindInt || s.kind == kindLong {
		x, err := strconv.ParseInt(text, 10, 64)
		return binary.AppendVarint(dst, x), err == nil
	}
	x, err := strconv.ParseFloat(text, 64)
	return s.appendFloat(dst, x), err == nil && (s.kind == kindFloat || s.kind == kindDouble)
}

func appendDefaultText(dst []byte, s *schema, text string) ([]byte, bool) {
	value := []byte(text)
	switch s.kind {
	case kindFloat, kindDouble:
		return appendDefaultNumber(dst, s, text) // such as "NaN"
	case kindBytes, kindFixed: // each character is a byte
		value = value[:0]
		for _, r := range text {
			value = append(value, byte(r))
		}
	case kindString, kindEnum:
	default:
		return dst, false
	}
	dst, err := s.appendBytes(dst, value)
	return dst, err == nil
}

func appendDefaultObject(dst []byte, s *schema, tree map[string]any) (_ []byte, ok bool) {
	if ok = s.kind == kindRecord; s.kind == kindMap {
		keys := slices.Sorted(maps.Keys(tree))
		ok = true
		for i := 0; ok && i < len(keys); i++ {
			dst, ok = appendDefault(appendSized(binary.AppendVarint(dst, 1), keys[i]), s.elems[0], tree[keys[i]])
		}
		return append(dst, 0), ok
	}
	for i := 0; ok && i < len(s.fields); i++ {
		value, given := tree[s.fields[i].name]
		if !given {
			value = s.fields[i].byDefault
		}
		dst, ok = appendDefault(dst, s.fields[i].schema, value)
	}
	return dst, ok
}
