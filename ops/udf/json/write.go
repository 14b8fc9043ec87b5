package json

import (
	"math"
	"strings"

	"hq/internal/jsonscan"
	"hq/ops/udf/internal/distinct"
	"hq/vector"
	"hq/vector/types"
)

// A writer prints values of its document as Hive does, having read them into Java's maps, lists and doubles.
type writer struct {
	jsonscan.Document
	members []member // of the objects being written, innermost last
	names   *vector.Vector
	seen    distinct.Set
}

type member struct{ key, value jsonscan.Value }

// appendResult is appendJSON, except that a scalar has no quotes.
func (w *writer) appendResult(dst []byte, v jsonscan.Value) []byte {
	switch w.Kind(v) {
	case jsonscan.Array, jsonscan.Object:
		return w.appendJSON(dst, v)
	case jsonscan.Fraction:
		return types.AppendDouble(dst, w.double(v))
	case jsonscan.Integer:
		if string(w.Text(v)) == "-0" {
			return append(dst, '0')
		}
	}
	return append(dst, w.Text(v)...)
}

func (w *writer) double(v jsonscan.Value) float64 {
	x, _ := types.ParseDouble(w.Text(v))
	return x
}

func (w *writer) appendJSON(dst []byte, v jsonscan.Value) []byte {
	switch kind := w.Kind(v); {
	case kind == jsonscan.String:
		return appendQuoted(dst, w.Text(v))
	case kind == jsonscan.Fraction && math.IsInf(w.double(v), 0):
		return append(w.appendResult(append(dst, '"'), v), '"')
	case kind == jsonscan.Array:
		dst = append(dst, '[')
		for e := range w.Elements(v) {
			if e > v+1 {
				dst = append(dst, ',')
			}
			dst = w.appendJSON(dst, e)
		}
		return append(dst, ']')
	case kind == jsonscan.Object:
		dst = append(dst, '{')
		first := w.pushMembers(v)
		for i, m := range w.members[first:] {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = w.appendJSON(append(appendQuoted(dst, w.Text(m.key)), ':'), m.value)
		}
		w.members = w.members[:first]
		return append(dst, '}')
	}
	return w.appendResult(dst, v)
}

// pushMembers adds an object's members to w.members, and returns where they start. A key that
// repeats keeps its first place and its last value.
func (w *writer) pushMembers(object jsonscan.Value) (first int) {
	first = len(w.members)
	var seen uint64 // a bit for the length and last byte of each key
	differ := true
	for key := range w.Keys(object) {
		name, bit := w.Text(key), uint64(1)
		if len(name) > 0 {
			bit <<= (7*len(name) + int(name[len(name)-1])) & 63
		}
		differ, seen = differ && seen&bit == 0, seen|bit
		w.members = append(w.members, member{key, key + 1})
	}
	if !differ {
		w.mergeRepeats(first)
	}
	return first
}

func (w *writer) mergeRepeats(first int) {
	if w.names == nil {
		w.names = vector.New(types.String)
	}
	w.names.Reset()
	w.seen.Clear()
	all := w.members[first:]
	w.members = w.members[:first]
	for _, m := range all {
		w.names.AppendBytes(w.Text(m.key))
		if row := w.seen.Add(w.names, w.names.N-1); row < w.names.N-1 {
			w.members[first+row].value = m.value
			w.names.N--
			w.names.Spans = w.names.Spans[:w.names.N]
		} else {
			w.members = append(w.members, m)
		}
	}
}

func appendQuoted(dst, s []byte) []byte {
	const digits = "0123456789ABCDEF"
	dst = append(dst, '"')
	done := 0
	for i, c := range s {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, done = append(dst, s[done:i]...), i+1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(append(dst, s[done:]...), '"')
}
