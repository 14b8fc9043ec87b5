package serde

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hq/formats"
	"hq/internal/fault"
	"hq/internal/jsonscan"
	"hq/vector"
	"hq/vector/types"
)

// JSON is JsonSerDe: one object in each record. Hive's and HCatalog's are the same.
type JSON struct {
	// OpenX chooses the properties and habits of org.openx.data.jsonserde.JsonSerDe.
	OpenX bool
	// Strict is for inferred tables. Empty lines are no rows, a value that does not fit is an error, and a
	// key that has no column is warned of.
	Strict bool
}

// Textual implements SerDe.
func (JSON) Textual() bool { return true }

// A jsonDialect is what the properties of a table say of its JSON.
type jsonDialect struct {
	openX                        bool
	blankRows, ignoresMalformed  bool
	ignoresExtra, stringifies    bool
	foldsCase, dotsAsUnderscores bool
	renames                      map[string]string // the key of each field that has another name

	strict     bool
	properties map[string]string // of a strict table
	warn       func(string)

	hasBackslash bool // in the batch that a decoder has begun
}

func (j JSON) dialect(storage *formats.Storage) (*jsonDialect, error) {
	for _, column := range storage.Columns {
		if !suitsJSON(column.Type) {
			return nil, fault.Errorf(fault.Semantic, "JsonSerDe does not support column %s of type %s", column.Name, column.Type)
		}
	}
	flag := func(name, fallback string) bool {
		return strings.EqualFold(cmp.Or(storage.Properties[name], fallback), "true")
	}
	if j.Strict {
		return &jsonDialect{blankRows: true, ignoresExtra: true, stringifies: true, foldsCase: true, strict: true, properties: storage.Properties}, nil
	}
	if !j.OpenX {
		return &jsonDialect{
			blankRows: flag("text.null.empty.line", "false"), ignoresExtra: flag("text.ignore.extra.fields", "true"),
			stringifies: flag("json.stringify.complex.fields", "true"), foldsCase: true,
		}, nil
	}
	d := &jsonDialect{
		openX: true, blankRows: true, ignoresExtra: true, stringifies: true, renames: map[string]string{},
		ignoresMalformed: flag("ignore.malformed.json", "false"), foldsCase: flag("case.insensitive", "true"),
		dotsAsUnderscores: flag("dots.in.keys", "false"),
	}
	for property, key := range storage.Properties {
		if name, ok := strings.CutPrefix(property, "mapping."); ok {
			d.renames[strings.ToLower(name)] = key
		}
	}
	return d, nil
}

func suitsJSON(t *types.Type) bool {
	if t.Kind == types.KindUnion || t.Kind == types.KindMap && t.Elems[0].IsNested() {
		return false
	}
	return !slices.ContainsFunc(t.Elems, func(elem *types.Type) bool { return !suitsJSON(elem) })
}

// key returns the name that a column or a field has in the files.
func (d *jsonDialect) key(name string) string { return cmp.Or(d.renames[strings.ToLower(name)], name) }

// appendFolded appends a key in the form in which keys are compared.
func (d *jsonDialect) appendFolded(dst, key []byte) []byte {
	start := len(dst)
	if d.foldsCase {
		dst = appendLower(dst, key)
	} else {
		dst = append(dst, key...)
	}
	for i := start; d.dotsAsUnderscores && i < len(dst); i++ {
		if dst[i] == '.' {
			dst[i] = '_'
		}
	}
	return dst
}

func appendLower(dst, text []byte) []byte {
	start := len(dst)
	for _, c := range text {
		if c >= 0x80 {
			return append(dst[:start], bytes.ToLower(text)...)
		}
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// A jsonSource finds the wanted members of all records first, since any record may be malformed.
// A field is the text of a JSON value, or that of an array or object and whatever follows it.
type jsonSource struct {
	*objectSplitter
	columns []int
	parsers []*jsonParser // parallel to columns
	data    []byte
	ignored []vector.Span // malformed records that are yet to be reported
}

// NewDecoder implements SerDe.
func (j JSON) NewDecoder(options *formats.ReadOptions) (*Decoder, error) {
	dialect, err := j.dialect(options.Storage)
	if err != nil {
		return nil, err
	}
	context, err := newTextContext(&syntax{neverNull: true, base64: true, padded: true}, options)
	if err != nil {
		return nil, err
	}
	dialect.warn = options.Warn
	context.nullHasDigits = j.Strict && strings.ContainsAny(dialect.properties["null"], "0123456789")
	context.zone = types.NewZone(nil) // HiveJsonReader takes a time without a zone for UTC
	context.timestamps.iso8601 = context.timestamps.iso8601 || j.OpenX
	var names []string
	for _, column := range options.Storage.Columns {
		names = append(names, column.Name)
	}
	s := &jsonSource{objectSplitter: newObjectSplitter(dialect, names), columns: options.Columns}
	s.wanted = s.wanted[:0]
	for _, position := range options.Columns {
		var parser *jsonParser
		if position != formats.OffsetColumn {
			column := options.Storage.Columns[position]
			parser, s.wanted = newJSONParser(dialect, context, column.Name, column.Type, 1), append(s.wanted, position)
			if err := parser.chooseStrictness(); err != nil {
				return nil, err
			}
		}
		s.parsers = append(s.parsers, parser)
	}
	d := newDecoder(options, s, nil)
	if j.Strict {
		d.ignores = func(record []byte) bool {
			return len(record) == 0 || record[0] != '{' && len(bytes.TrimSpace(record)) == 0
		}
	}
	return d, nil
}

func (s *jsonSource) begin(data []byte, records []vector.Span) error {
	s.data, s.ignored = data, s.ignored[:0]
	s.reset(len(records))
	_, end := bounds(records[len(records)-1])
	s.hasBackslash = bytes.IndexByte(data[records[0].Off:end], '\\') >= 0
	for i, record := range records {
		text := bytesOf(data, record)
		switch valid := s.doc.Parse(text); {
		case valid && s.strict && !onlyValue(&s.doc, text):
			return errorAt(record, "%.60q follows the line's first JSON value; each object needs a line of its own", text[s.doc.End():])
		case valid && s.doc.Kind(0) == jsonscan.Object:
			if err := s.split(i, record); err != nil {
				return err
			}
		case valid && s.doc.Kind(0) == jsonscan.Null, s.blankRows && len(bytes.TrimSpace(text)) == 0:
		case s.ignoresMalformed:
			s.ignored = append(s.ignored, record)
		case len(text) == 0:
			return errorAt(record, "the line is empty; the SerDe property text.null.empty.line=true makes it a row of NULLs")
		default:
			return errorAt(record, "%.60q is not a whole JSON object; each object needs one line of its own", text)
		}
	}
	return nil
}

// onlyValue reports whether nothing but blanks or a comma follows the value that doc has parsed in text.
func onlyValue(doc *jsonscan.Document, text []byte) bool {
	return doc.End() == len(text) || len(bytes.Trim(text[doc.End():], " \t,")) == 0
}

func (s *jsonSource) decode(c int, out *vector.Vector, bad *badValues) error {
	for _, record := range s.ignored {
		bad.add(s.data, record)
	}
	s.ignored = s.ignored[:0]
	return s.parsers[c].parse(out, s.data, s.fields[s.columns[c]], bad)
}

func (s *jsonSource) keep(rows []uint32) { keepFields(s.fields, rows) }

// An objectSplitter finds the members of objects that are the fields of a row or struct.
type objectSplitter struct {
	*jsonDialect
	doc    jsonscan.Document
	keys   []string       // of the fields, folded
	byKey  map[string]int // the inverse
	firsts []int          // the first field with the key of each, since a mapping may give two the same
	wanted []int
	fields [][]vector.Span // parallel to keys, and empty unless wanted

	shape  uint64           // of the last object
	values []jsonscan.Value // of each field in that shape, or zero
	folded []byte
	warned map[string]bool // keys that have no field
}

func newObjectSplitter(dialect *jsonDialect, names []string) *objectSplitter {
	s := &objectSplitter{
		jsonDialect: dialect, doc: jsonscan.Document{NonFinite: dialect.strict}, byKey: map[string]int{}, warned: map[string]bool{},
		fields: make([][]vector.Span, len(names)), values: make([]jsonscan.Value, len(names)),
	}
	for k, name := range names {
		key := string(dialect.appendFolded(nil, []byte(dialect.key(name))))
		if _, taken := s.byKey[key]; !taken {
			s.byKey[key] = k
		}
		s.keys, s.wanted, s.firsts = append(s.keys, key), append(s.wanted, k), append(s.firsts, s.byKey[key])
	}
	return s
}

func (s *objectSplitter) reset(rows int) {
	for _, k := range s.wanted {
		s.fields[k] = allMissing(s.fields[k], rows)
	}
}

// split sets a row of the fields from the object that doc has just parsed.
func (s *objectSplitter) split(row int, object vector.Span) error {
	if s.doc.Shape() != s.shape {
		if err := s.bind(object); err != nil {
			return err
		}
	}
	for _, k := range s.wanted {
		if v := s.values[k]; v != 0 {
			s.fields[k][row] = valueSpan(&s.doc, v, object)
		}
	}
	return nil
}

// valueSpan returns the field of a value within a field that doc has parsed.
func valueSpan(doc *jsonscan.Document, v jsonscan.Value, within vector.Span) vector.Span {
	if doc.Kind(v) == jsonscan.Null {
		return missing
	}
	from, to := doc.Bounds(v)
	return between(int(within.Off)+from, int(within.Off)+to)
}

// bind matches the keys of doc with the fields. They mostly come in the table's order.
func (s *objectSplitter) bind(object vector.Span) error {
	clear(s.values)
	s.shape = 0
	next := 0
	for key := range s.doc.Keys(0) {
		k, text := next, s.doc.Text(key)
		if k == len(s.keys) || string(text) != s.keys[k] {
			k = s.find(text)
		}
		if k >= 0 {
			s.values[s.firsts[k]], next = key+1, k+1
		} else if s.strict {
			s.warnOfKey()
		} else if !s.ignoresExtra {
			return errorAt(object, "the table has no place for the key %.60q, and text.ignore.extra.fields is false", text)
		}
	}
	for k, first := range s.firsts {
		s.values[k] = s.values[first]
	}
	s.shape = s.doc.Shape()
	return nil
}

// warnOfKey tells of the key that find last failed on, unless many have been told of.
func (s *objectSplitter) warnOfKey() {
	const mostWarnings = 10
	if len(s.warned) < mostWarnings && !s.warned[string(s.folded)] {
		s.warned[string(s.folded)] = true
		formats.WarnOfColumn(s.warn, s.properties, string(s.folded))
	}
}

// find returns the field of a key, or -1. Hive takes _col0 and the like for positions.
func (s *objectSplitter) find(key []byte) int {
	s.folded = s.appendFolded(s.folded[:0], key)
	if k, ok := s.byKey[string(s.folded)]; ok {
		return k
	}
	if digits, ok := bytes.CutPrefix(key, []byte("_col")); ok && !s.openX && !s.strict {
		if k, err := strconv.ParseUint(string(digits), 10, 31); err == nil && int(k) < len(s.keys) {
			return int(k)
		}
	}
	return -1
}
