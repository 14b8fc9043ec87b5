// Package avro reads and writes Avro container files, as Hive's AvroSerDe does.
//
// A file is a header, which holds the writer's schema, and then blocks of records. A sync marker
// follows each, and a block belongs to the piece that holds the first byte of the marker before it.
package avro

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector/types"
)

// Format is the Avro format. It is a formats.WritableFormat and a formats.Resolver.
type Format struct{}

// The properties that give a table its schema. The first wins, and "none" unsets either.
const (
	literalProperty = "avro.schema.literal"
	urlProperty     = "avro.schema.url"
	unset           = "none"
)

func property(properties map[string]string, name string) string {
	if properties[name] == unset {
		return ""
	}
	return properties[name]
}

// ImposeSchema makes a schema that a table has, among its own properties or else those of its SerDe,
// win over any that its partitions have, once their properties are overlaid with the table's.
func ImposeSchema(table, serDe map[string]string) {
	literal := cmp.Or(property(table, literalProperty), property(serDe, literalProperty))
	url := cmp.Or(property(table, urlProperty), property(serDe, urlProperty))
	if literal != "" || url != "" {
		table[literalProperty], table[urlProperty] = cmp.Or(literal, unset), cmp.Or(url, unset)
	}
}

// Resolve implements formats.Resolver. The columns are those of the table's schema, which is made
// from the declared ones if there is none. A schema from a URL becomes the result's avro.schema.literal.
func (Format) Resolve(s *formats.Storage, load func(location string) ([]byte, error)) (*formats.Storage, error) {
	resolved := *s
	resolved.Properties, resolved.Columns = map[string]string{}, nil
	maps.Copy(resolved.Properties, s.Properties)
	if url := property(s.Properties, urlProperty); url != "" && property(s.Properties, literalProperty) == "" {
		text, err := load(url)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", urlProperty, err)
		}
		resolved.Properties[literalProperty] = cmp.Or(string(text), " ") // an empty file is a bad schema, and not none
	}
	_, row, err := tableSchema(resolved.Properties, s.Columns)
	if err != nil {
		return nil, err
	}
	for _, field := range row.fields {
		resolved.Columns = append(resolved.Columns, formats.Column{Name: strings.ToLower(field.name), Type: field.hiveType(), Comment: field.doc})
	}
	return &resolved, nil
}

// tableSchema returns the schema of a row, and its text.
func tableSchema(properties map[string]string, columns []formats.Column) (text string, row *schema, err error) {
	if text = property(properties, literalProperty); text == "" {
		if text, err = deriveSchema(columns); err != nil {
			return "", nil, fault.Errorf(fault.Semantic, "%w", err)
		}
	}
	if row, err = parseSchema(text); err != nil {
		return "", nil, fault.Errorf(fault.Semantic, "the table's Avro schema: %w", err)
	}
	if len(row.fields) == 0 {
		return "", nil, fault.Errorf(fault.Semantic, "an Avro table needs columns, or a record with fields in %s or %s", literalProperty, urlProperty)
	}
	return text, row, nil
}

// checkedSchema is tableSchema for a storage each of whose columns must suit the type of its field.
func checkedSchema(s *formats.Storage, suits func(column, field *types.Type) bool) (text string, row *schema, err error) {
	if text, row, err = tableSchema(s.Properties, s.Columns); err != nil {
		return "", nil, err
	}
	if len(row.fields) != len(s.Columns) {
		return "", nil, fault.Errorf(fault.Semantic, "there are %d columns, but the table's Avro schema has %d fields", len(s.Columns), len(row.fields))
	}
	for c, column := range s.Columns {
		if t := row.fields[c].hiveType(); !suits(column.Type, t) {
			return "", nil, fault.Errorf(fault.Semantic, "column %s is %s, but the table's Avro schema makes it %s", column.Name, column.Type, t)
		}
	}
	return text, row, nil
}
