package parquet

import (
	"bytes"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"hq/formats"
	"hq/formats/columnar"
	"hq/vector/types"
)

// Recognizes implements formats.Describer.
func (Format) Recognizes(head []byte) bool {
	// A page header, an empty file's footer and encrypted data all start with a byte that is not text.
	const afterMagic = len(magic)
	return len(head) > afterMagic && (bytes.HasPrefix(head, []byte(magic)) || bytes.HasPrefix(head, []byte(encryptedMagic))) &&
		bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' })
}

// Describe implements formats.Describer.
func (Format) Describe(f formats.File) ([]formats.Column, error) {
	var (
		source columnar.Source
		footer footer
	)
	err := source.Open(f)
	if err == nil {
		err = footer.read(&source)
	}
	var schema *schema
	if err == nil {
		schema, err = parseSchema(footer.schema)
	}
	if err != nil {
		return nil, source.Blame(-1, err)
	}
	columns := make([]formats.Column, len(schema.root.kids))
	for i, e := range schema.root.kids {
		columns[i] = formats.Column{Name: strings.ToLower(strings.Clone(e.Name)), Type: e.fieldType()}
	}
	return columns, nil
}

// fieldType returns the Hive type that is natural to a field.
func (e *element) fieldType() *types.Type {
	if e.repeated {
		return types.Array(e.valueType())
	}
	return e.valueType()
}

// valueType is fieldType for one occurrence of the field.
func (e *element) valueType() *types.Type {
	if !e.isGroup() {
		return e.scalarType()
	}
	if repeated := e.kids[0]; len(e.kids) == 1 && repeated.repeated && (e.isCollection() || e.is(deprecated.MapKeyValue)) {
		_, isList := e.LogicalType.Value.(*format.ListType)
		switch isList = isList || e.is(deprecated.List); {
		case !isList && len(repeated.kids) == 2:
			return types.Map(repeated.kids[0].fieldType(), repeated.kids[1].fieldType())
		// The rules of LogicalTypes.md for lists from before there were rules.
		case len(repeated.kids) != 1 || repeated.kids[0].repeated || repeated.Name == "array" || repeated.Name == e.Name+"_tuple":
			return types.Array(repeated.valueType())
		}
		return types.Array(repeated.kids[0].valueType())
	}
	names, fields := make([]string, len(e.kids)), make([]*types.Type, len(e.kids))
	for i, kid := range e.kids {
		names[i], fields[i] = strings.ToLower(strings.Clone(kid.Name)), kid.fieldType()
	}
	return types.Struct(names, fields)
}

func (e *element) scalarType() *types.Type {
	// Of a time of day, the count is all that Hive can hold.
	if _, isTime := e.annotation().(*format.TimeType); isTime {
		return types.BigInt
	}
	c := &converter{to: types.Binary, size: e.size()}
	if !c.choosePhysical(e, timeRules{}) || !c.chooseLogical(e, timeRules{}) {
		return types.Binary // a query that uses the column is told why it cannot be read
	}
	switch e.annotation().(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
	default:
		if c.natural == types.String {
			return types.Binary
		}
	}
	return c.natural
}
