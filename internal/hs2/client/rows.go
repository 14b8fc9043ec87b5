package client

import (
	"errors"

	"github.com/beltran/gohive/v2/hiveserver"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

var errMalformed = errors.New("the server's reply does not match what it announced")

func columnsOf(schema *hiveserver.TTableSchema) (columns []formats.Column, columnTypes []*types.Type) {
	if schema == nil {
		return nil, nil
	}
	for _, column := range schema.Columns {
		t := types.String
		if entries := column.TypeDesc.Types; len(entries) > 0 && entries[0].PrimitiveEntry != nil {
			t = typeOf(entries[0].PrimitiveEntry)
		}
		columns, columnTypes = append(columns, formats.Column{Name: column.ColumnName, Type: t}), append(columnTypes, t)
	}
	return columns, columnTypes
}

func typeOf(entry *hiveserver.TPrimitiveTypeEntry) *types.Type {
	switch entry.Type {
	case hiveserver.TTypeId_BOOLEAN_TYPE:
		return types.Boolean
	case hiveserver.TTypeId_TINYINT_TYPE:
		return types.TinyInt
	case hiveserver.TTypeId_SMALLINT_TYPE:
		return types.SmallInt
	case hiveserver.TTypeId_INT_TYPE:
		return types.Int
	case hiveserver.TTypeId_BIGINT_TYPE:
		return types.BigInt
	case hiveserver.TTypeId_FLOAT_TYPE:
		return types.Float
	case hiveserver.TTypeId_DOUBLE_TYPE:
		return types.Double
	case hiveserver.TTypeId_BINARY_TYPE:
		return types.Binary
	case hiveserver.TTypeId_DECIMAL_TYPE:
		if q := entry.TypeQualifiers; q != nil && q.Qualifiers["precision"] != nil && q.Qualifiers["scale"] != nil {
			t := types.Decimal(int(q.Qualifiers["precision"].GetI32Value()), int(q.Qualifiers["scale"].GetI32Value()))
			if t.Check() == nil {
				return t
			}
		}
	}
	return types.String
}

// decode makes b the rows of a reply.
func decode(rows *hiveserver.TRowSet, b *vector.Batch) error {
	b.Reset()
	switch {
	case rows == nil || len(rows.Columns) == 0 && len(rows.Rows) == 0 && len(rows.BinaryColumns) == 0:
		return nil
	case len(rows.BinaryColumns) > 0:
		return errors.New("hive.server2.thrift.resultset.serialize.in.tasks is not supported by hq; set it to false")
	case len(rows.Columns) != len(b.Cols):
		return errMalformed
	}
	for c, column := range rows.Columns {
		if !decodeColumn(column, b.Cols[c]) || b.Cols[c].N != b.Cols[0].N {
			return errMalformed
		}
	}
	b.N = b.Cols[0].N
	return nil
}

// decodeColumn reports whether a column is of v's type.
func decodeColumn(c *hiveserver.TColumn, v *vector.Vector) (ok bool) {
	ok = true
	switch kind := v.Type.Kind; {
	case kind == types.KindBoolean && c.BoolVal != nil:
		fill(v, c.BoolVal.Values, c.BoolVal.Nulls, func(x bool) { v.AppendInt(asInt(x)) })
	case v.Type.IsInteger() && c.ByteVal != nil:
		fillIntegers(v, c.ByteVal.Values, c.ByteVal.Nulls)
	case v.Type.IsInteger() && c.I16Val != nil:
		fillIntegers(v, c.I16Val.Values, c.I16Val.Nulls)
	case v.Type.IsInteger() && c.I32Val != nil:
		fillIntegers(v, c.I32Val.Values, c.I32Val.Nulls)
	case v.Type.IsInteger() && c.I64Val != nil:
		fillIntegers(v, c.I64Val.Values, c.I64Val.Nulls)
	case kind == types.KindFloat && c.DoubleVal != nil:
		fill(v, c.DoubleVal.Values, c.DoubleVal.Nulls, func(x float64) { v.AppendFloat(float64(float32(x))) })
	case kind == types.KindDouble && c.DoubleVal != nil:
		fill(v, c.DoubleVal.Values, c.DoubleVal.Nulls, v.AppendFloat)
	case kind == types.KindBinary && c.BinaryVal != nil:
		fill(v, c.BinaryVal.Values, c.BinaryVal.Nulls, v.AppendBytes)
	case kind == types.KindString && c.StringVal != nil:
		fill(v, c.StringVal.Values, c.StringVal.Nulls, func(x string) { v.AppendBytes([]byte(x)) })
	case kind == types.KindDecimal && c.StringVal != nil:
		fill(v, c.StringVal.Values, c.StringVal.Nulls, func(x string) {
			digits, parsed := types.ParseDecimal([]byte(x), v.Type.Precision, v.Type.Scale)
			v.AppendWide(digits)
			ok = ok && parsed
		})
	default:
		return false
	}
	return ok
}

func asInt(x bool) int64 {
	if x {
		return 1
	}
	return 0
}

func fillIntegers[T int8 | int16 | int32 | int64](v *vector.Vector, values []T, nulls []byte) {
	fill(v, values, nulls, func(x T) { v.AppendInt(int64(x)) })
}

// fill appends values to v. nulls has a bit for each, the lowest first, and may end early.
func fill[T any](v *vector.Vector, values []T, nulls []byte, add func(T)) {
	for i, value := range values {
		if i/8 < len(nulls) && nulls[i/8]&(1<<(i%8)) != 0 {
			v.AppendNull()
		} else {
			add(value)
		}
	}
}
