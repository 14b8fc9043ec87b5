package avro

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"hq/formats"
	"hq/vector/types"
)

// hiveType follows SchemaToTypeInfo.
func (s *schema) hiveType() *types.Type {
	switch {
	case s.kind == kindBytes && s.logical == "decimal":
		return types.Decimal(s.precision, s.scale)
	case s.kind == kindString && s.logical == "char":
		return types.Char(s.maxLength)
	case s.kind == kindString && s.logical == "varchar":
		return types.Varchar(s.maxLength)
	case s.kind == kindInt && s.logical == "date":
		return types.Date
	case s.kind == kindLong && s.logical == "timestamp-millis":
		return types.Timestamp
	case s.kind == kindArray:
		return types.Array(s.elems[0].hiveType())
	case s.kind == kindMap:
		return types.Map(types.String, s.elems[0].hiveType())
	case s.kind == kindRecord:
		var names []string
		var fields []*types.Type
		for _, field := range s.fields {
			names, fields = append(names, strings.ToLower(field.name)), append(fields, field.hiveType())
		}
		return types.Struct(names, fields)
	case s.kind == kindUnion:
		return unionType(s.alternatives())
	}
	return [...]*types.Type{
		types.Void, types.Boolean, types.Int, types.BigInt, types.Float, types.Double, types.Binary, types.String, types.Binary, types.String,
	}[s.kind]
}

func unionType(alternatives []*schema) *types.Type {
	var elems []*types.Type
	for _, alternative := range alternatives {
		elems = append(elems, alternative.hiveType())
	}
	switch len(elems) {
	case 0:
		return types.Void
	case 1:
		return elems[0]
	}
	return types.Union(elems...)
}

type object = map[string]any

// A deriver makes a schema as TypeInfoToSchema does. Its records have the same names, since Avro's
// own reader tells the branches of a union by them.
type deriver struct {
	records int
	err     error
}

func deriveSchema(columns []formats.Column) (string, error) {
	d, fields := new(deriver), []object{}
	for _, column := range columns {
		field := d.field(column.Name, column.Type)
		if d.err != nil {
			return "", fmt.Errorf("column %s cannot be stored as Avro: %w", column.Name, d.err)
		}
		if column.Comment != "" {
			field["doc"] = column.Comment
		}
		fields = append(fields, field)
	}
	text, err := json.Marshal(object{"type": "record", "name": "baseRecord", "fields": fields})
	return string(text), err
}

func (d *deriver) field(name string, t *types.Type) object {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			d.err = fmt.Errorf("the name %q is not a letter or _ and then letters, digits and _", name)
		}
	}
	return object{"name": name, "type": d.nullable(t), "default": nil}
}

func (d *deriver) nullable(t *types.Type) any {
	switch t.Kind {
	case types.KindVoid:
		return "null"
	case types.KindUnion:
		branches, seen := []any{"null"}, map[any]bool{}
		for _, elem := range t.Elems {
			branch := d.plain(elem)
			identity := branch
			if tree, ok := branch.(object); ok {
				identity = fmt.Sprint(tree["type"], textOf(tree["name"]))
			}
			if seen[identity] {
				d.err = fmt.Errorf("two alternatives of %s would have one Avro type", t)
			}
			branches, seen[identity] = append(branches, branch), true
		}
		return branches
	}
	return []any{"null", d.plain(t)}
}

func (d *deriver) plain(t *types.Type) any {
	switch t.Kind {
	case types.KindTinyInt, types.KindSmallInt, types.KindInt:
		return "int"
	case types.KindBigInt:
		return "long"
	case types.KindBinary:
		return "bytes"
	case types.KindBoolean, types.KindFloat, types.KindDouble, types.KindString:
		return t.String()
	case types.KindChar:
		return object{"type": "string", "logicalType": "char", "maxLength": t.Length}
	case types.KindVarchar:
		return object{"type": "string", "logicalType": "varchar", "maxLength": t.Length}
	case types.KindDecimal:
		return object{"type": "bytes", "logicalType": "decimal", "precision": t.Precision, "scale": t.Scale}
	case types.KindDate:
		return object{"type": "int", "logicalType": "date"}
	case types.KindTimestamp:
		return object{"type": "long", "logicalType": "timestamp-millis"}
	case types.KindArray:
		return object{"type": "array", "items": d.nullable(t.Elems[0])}
	case types.KindMap:
		if t.Elems[0].Kind != types.KindString {
			d.err = fmt.Errorf("the keys of %s are not STRING", t)
		}
		return object{"type": "map", "values": d.nullable(t.Elems[1])}
	case types.KindStruct:
		fields := []object{}
		for k, elem := range t.Elems {
			fields = append(fields, d.field(t.Names[k], elem))
		}
		d.records++
		return object{"type": "record", "name": "record_" + strconv.Itoa(d.records-1), "fields": fields}
	}
	d.err = fmt.Errorf("%s has no Avro type in this place", t)
	return "null"
}
