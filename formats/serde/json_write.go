package serde

import (
	"encoding/base64"
	"math"
	"strings"
	"unicode/utf8"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

type jsonWriter struct {
	*jsonDialect
	keys      map[*types.Type][][]byte // of each struct, quoted
	rowKeys   [][]byte
	zone      *types.Zone
	rawBinary bool
	text      []byte
}

// NewEncoder implements SerDe, as HiveJsonWriter does.
func (j JSON) NewEncoder(options *formats.WriteOptions, _ bool) (Encoder, error) {
	dialect, err := j.dialect(options.Storage)
	if err != nil {
		return nil, err
	}
	w := &jsonWriter{
		jsonDialect: dialect, keys: map[*types.Type][][]byte{}, zone: types.NewZone(options.Zone),
		rawBinary: strings.EqualFold(options.Storage.Properties["json.binary.format"], "rawstring"),
	}
	var names []string
	for _, column := range options.Storage.Columns {
		names = append(names, column.Name)
	}
	w.rowKeys = w.quoteKeys(names)
	return &rowEncoder{textual: true, appendRow: func(dst []byte, b *vector.Batch, row int) ([]byte, error) {
		return w.appendObject(dst, w.rowKeys, b.Cols, row), nil
	}}, nil
}

func (w *jsonWriter) quoteKeys(names []string) (keys [][]byte) {
	for _, name := range names {
		keys = append(keys, append(appendQuoted(nil, []byte(w.key(name))), ':'))
	}
	return keys
}

func (w *jsonWriter) appendObject(dst []byte, keys [][]byte, fields []*vector.Vector, row int) []byte {
	dst = append(dst, '{')
	for k, field := range fields {
		dst = append(w.appendValue(append(dst, keys[k]...), field, row), ',')
	}
	return closeList(dst, '}')
}

// closeList ends an array or object, each of whose items is followed by a comma.
func closeList(dst []byte, closer byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closer)
}

func (w *jsonWriter) appendValue(dst []byte, v *vector.Vector, i int) []byte {
	v, i = v.At(i)
	switch t := v.Type; {
	case v.Nulls.Has(i):
		return append(dst, "null"...)
	case t.Kind == types.KindStruct:
		if w.keys[t] == nil {
			w.keys[t] = w.quoteKeys(t.Names)
		}
		return w.appendObject(dst, w.keys[t], v.Kids, i)
	case t.Kind == types.KindArray:
		dst = append(dst, '[')
		for e, end := v.Elems(i); e < end; e++ {
			dst = append(w.appendValue(dst, v.Kids[0], e), ',')
		}
		return closeList(dst, ']')
	case t.Kind == types.KindMap:
		dst = append(dst, '{')
		for e, end := v.Elems(i); e < end; e++ {
			if !v.Kids[0].Nulls.Has(e) {
				dst = append(w.appendValue(append(w.appendString(dst, v.Kids[0], e), ':'), v.Kids[1], e), ',')
			}
		}
		return closeList(dst, '}')
	case t.IsExact(), t.Kind == types.KindBoolean, t.IsFloating() && math.Abs(v.Floats[i]) <= math.MaxFloat64:
		return appendJSON(dst, v, i, w.zone)
	}
	return w.appendString(dst, v, i)
}

func (w *jsonWriter) appendString(dst []byte, v *vector.Vector, i int) []byte {
	if v.Type.Kind == types.KindBinary && !w.rawBinary {
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(i)), '"')
	}
	if w.text = appendScalar(w.text[:0], v, i, w.zone); !utf8.Valid(w.text) {
		return appendQuoted(dst, appendValidUTF8(nil, w.text))
	}
	return appendQuoted(dst, w.text)
}

// appendQuoted appends a JSON string as Jackson writes it.
func appendQuoted(dst, text []byte) []byte {
	return append(appendJSONText(append(dst, '"'), text, "0123456789ABCDEF"), '"')
}
