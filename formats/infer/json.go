package infer

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hq/formats"
	"hq/formats/serde"
	"hq/formats/spelling"
	"hq/formats/text"
	"hq/internal/fault"
	"hq/internal/jsonscan"
	"hq/vector"
	"hq/vector/types"
)

const (
	// An object with more keys than mostFields is a map.
	mostFields = 200
	// What lies deeper than deepestJSON is a STRING of JSON.
	deepestJSON = 30
)

// A shape counts what a sample has at one place of its objects.
type shape struct {
	column
	strings, literals, arrays, objects int // literals are numbers and truth values

	element *shape // of its arrays, and of its objects once they are maps
	keys    []string
	fields  map[string]*shape
	isMap   bool
	object  int // the last in which it was a field
}

// A jsonInference holds what is known of a table of JSON so far.
type jsonInference struct {
	Sample
	options
	lines    *text.Reader
	document document

	root    shape
	doc     jsonscan.Document
	file    string
	objects int
	shapes  int
}

// JSONTable returns the table that some files of JSON are.
func JSONTable(s Sample) (*Table, error) {
	o, err := parseOptions(s.Options)
	if err != nil {
		return nil, err
	}
	// No line holds the delimiter or is the text of NULL, so each is one value.
	whole := s.stringsOptions(1, map[string]string{"field.delim": "\n", "serialization.null.format": "\n"})
	whole.BatchRows = leastHeadLines
	lines, err := newLines(o.textFormat(serde.Simple{}), whole)
	if err != nil {
		return nil, err
	}
	in := &jsonInference{Sample: s, options: o, lines: lines, document: document{batchRows: whole.BatchRows}, doc: jsonscan.Document{NonFinite: true}}
	for i := range s.Files {
		if err := s.With(i, in.observeFile); err != nil {
			return nil, err
		}
	}
	return in.table()
}

func (in *jsonInference) observeFile(f formats.File) error {
	in.file = f.Name()
	switch inLines, err := in.document.isLines(f, in.options); {
	case err != nil:
		return err
	case !inLines:
		return in.observeDocument(f)
	}
	line := 0
	_, err := in.read(in.lines, f, in.options, func(b *vector.Batch) error {
		for row := range b.N {
			line++ // an error beyond the start of the file is left to the query
			if err := in.observeRow(b.Cols[0].Bytes(row)); err != nil {
				return fault.Corrupt(in.file, -1, "line %d: %w", line, err)
			}
		}
		return nil
	})
	return err
}

func (in *jsonInference) observeDocument(f formats.File) error {
	err := in.document.read(f, in.options, func(rows serde.Rows) error {
		if rows.Offsets[0] > 2*in.share() && in.Options[SampleOption] == "" {
			return errEnough
		}
		for i, row := range rows.Spans {
			if err := in.observeRow(rows.Data[row.Off : row.Off+row.Len]); err != nil {
				return &serde.RecordError{Record: i, Err: err}
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (in *jsonInference) observeRow(row []byte) error {
	trimmed := bytes.TrimSpace(row)
	switch valid := in.doc.Parse(row); {
	case len(trimmed) == 0:
		return nil
	case !valid:
		return fmt.Errorf("%.60q is not a whole JSON object", trimmed)
	case in.doc.Kind(0) != jsonscan.Object && in.doc.Kind(0) != jsonscan.Null:
		return fmt.Errorf("%.60q is not a JSON object, whose keys would name the columns; the option 'format'='csv' reads the file as text", trimmed)
	}
	return in.observe(&in.root, 0, 0)
}

func (in *jsonInference) observe(s *shape, v jsonscan.Value, depth int) error {
	switch kind := in.doc.Kind(v); kind {
	case jsonscan.Null:
	case jsonscan.Array:
		s.arrays++
		for element := range in.doc.Elements(v) {
			if depth < deepestJSON {
				if err := in.observe(s.elements(), element, depth+1); err != nil {
					return err
				}
			}
		}
	case jsonscan.Object:
		if s.objects++; depth < deepestJSON {
			return in.observeObject(s, v, depth)
		}
	default:
		if kind == jsonscan.String {
			s.strings++
		} else {
			s.literals++
		}
		switch value := in.doc.Text(v); {
		case s.isText(), string(value) == in.Options[nullOption]:
		case kind == jsonscan.String || !s.observeBareNumber(value):
			s.observe(in.file, value)
		}
	}
	return nil
}

// observeBareNumber counts a value that has no quotes, if it is a number. Its point never parts thousands, and it is no code.
func (s *shape) observeBareNumber(text []byte) bool {
	n, ok := spelling.ReadNumber(s.buffer, text, '.')
	if s.buffer = n.Text; !ok {
		return false
	}
	s.values++
	if s.numbers[usual].add(n); n.Scale == 0 {
		s.numbers[other].add(n)
	}
	return true
}

func (s *shape) elements() *shape {
	if s.element == nil {
		s.element = &shape{}
	}
	return s.element
}

func (in *jsonInference) observeObject(s *shape, v jsonscan.Value, depth int) error {
	in.objects++
	object, next := in.objects, 0
	for key := range in.doc.Keys(v) {
		field := in.field(s, in.doc.Text(key), next, depth == 0)
		if next++; field.object == object && !s.isMap {
			if depth == 0 {
				return fmt.Errorf("the key %.40q occurs twice, if case is ignored, as it is in the names of columns", in.doc.Text(key))
			}
			s.isMap = true
		}
		if field.object = object; in.shapes > mostColumns {
			return fmt.Errorf("there are more than %d different keys", mostColumns)
		}
		if err := in.observe(field, key+1, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// field returns the shape of the values of a key, which is likely the one at a position.
func (in *jsonInference) field(s *shape, key []byte, position int, isRow bool) *shape {
	switch {
	case s.isMap:
		return s.elements()
	case position < len(s.keys) && s.keys[position] == string(key):
		return s.fields[s.keys[position]]
	}
	name := strings.ToLower(string(key))
	if field := s.fields[name]; field != nil {
		return field
	}
	if !isRow && (len(s.keys) == mostFields || !isFieldName(name)) {
		s.isMap = true
		return s.elements()
	}
	if s.fields == nil {
		s.fields = map[string]*shape{}
	}
	in.shapes++
	s.keys, s.fields[name] = append(s.keys, name), &shape{}
	return s.fields[name]
}

// isFieldName reports whether a key reads as a name, and can stand in the name of a type.
func isFieldName(key string) bool {
	return key != "" && key[0]-'0' > 9 && strings.TrimSpace(key) == key && !strings.ContainsAny(key, ":,<>`()")
}

func (in *jsonInference) table() (*Table, error) {
	if err := checkColumnOptions(in.Options, in.root.keys); err != nil {
		return nil, err
	}
	t := &typer{properties: in.properties(), warn: in.Warn}
	t.decimal[usual] = true
	for _, field := range in.root.fields {
		if field.numberSide() == neither {
			t.learn(&field.column)
		}
	}
	table := &Table{Properties: t.properties}
	for _, name := range in.root.keys {
		found, err := declaredType(t.properties, name)
		if s := in.root.fields[name]; err == nil && s.isTyped() {
			found, err = t.choose(name, &s.column)
		} else if err == nil && found == nil {
			found = s.nestedType()
		}
		if err != nil {
			return nil, err
		}
		table.Columns = append(table.Columns, formats.Column{Name: name, Type: found})
	}
	return table, nil
}

// isTyped reports whether the scalars of a shape may be other than strings. Digits that always have quotes stay text.
func (s *shape) isTyped() bool {
	return s.arrays+s.objects == 0 && (s.literals > 0 || s.dateSide() != neither)
}

// nestedType returns the type of a shape without the help of options: where they would be needed, it is STRING.
func (s *shape) nestedType() *types.Type {
	scalars := s.strings + s.literals
	switch {
	case s.isTyped():
		t := &typer{properties: map[string]string{}, warn: func(string) {}}
		if found, err := t.choose("", &s.column); err == nil && len(t.properties) == 0 {
			return found
		}
	case s.arrays > 0 && s.objects+scalars == 0 && s.element != nil:
		return types.Array(s.element.nestedType())
	case s.arrays > 0 && s.objects+scalars == 0:
		return types.Array(types.String)
	case s.objects > 0 && s.arrays+scalars == 0:
		return s.objectType()
	}
	return types.String
}

func (s *shape) objectType() *types.Type {
	var fields []*types.Type
	if !s.isMap && len(s.keys) > 0 {
		for _, key := range s.keys {
			fields = append(fields, s.fields[key].nestedType())
		}
		return types.Struct(s.keys, fields)
	}
	// The values of a map are those from before it was known to be one, and those since.
	for _, field := range append(slices.Collect(maps.Values(s.fields)), s.element) {
		if !field.isEmpty() {
			fields = append(fields, field.nestedType())
		}
	}
	if fields = slices.CompactFunc(fields, (*types.Type).Equal); len(fields) != 1 {
		return types.Map(types.String, types.String)
	}
	return types.Map(types.String, fields[0])
}

func (s *shape) isEmpty() bool { return s == nil || s.strings+s.literals+s.arrays+s.objects == 0 }
