package hs2

import (
	"cmp"
	"context"
	"math"
	"slices"

	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/vector/types"
)

// A jdbcType is a kind of type as Hive describes it to JDBC.
type jdbcType struct {
	kind      types.Kind
	name      string
	code      int // of java.sql.Types
	precision int // of a number; else 0
}

// otherType is java.sql.Types.OTHER.
const otherType = 1111

var jdbcTypes = []jdbcType{
	{types.KindVoid, "VOID", 0, 0},
	{types.KindBoolean, "BOOLEAN", 16, 0},
	{types.KindTinyInt, "TINYINT", -6, 3},
	{types.KindSmallInt, "SMALLINT", 5, 5},
	{types.KindInt, "INT", 4, 10},
	{types.KindBigInt, "BIGINT", -5, 19},
	{types.KindFloat, "FLOAT", 6, 7},
	{types.KindDouble, "DOUBLE", 8, 15},
	{types.KindString, "STRING", 12, 0},
	{types.KindChar, "CHAR", 1, 0},
	{types.KindVarchar, "VARCHAR", 12, 0},
	{types.KindDate, "DATE", 91, 0},
	{types.KindTimestamp, "TIMESTAMP", 93, 0},
	{types.KindTimestampLocal, "TIMESTAMP WITH LOCAL TIME ZONE", otherType, 0},
	{types.KindIntervalYearMonth, "INTERVAL_YEAR_MONTH", otherType, 0},
	{types.KindIntervalDayTime, "INTERVAL_DAY_TIME", otherType, 0},
	{types.KindBinary, "BINARY", -2, 0},
	{types.KindDecimal, "DECIMAL", 3, 38},
	{types.KindArray, "ARRAY", 2003, 0},
	{types.KindMap, "MAP", 2000, 0},
	{types.KindStruct, "STRUCT", 2002, 0},
	{types.KindUnion, "UNIONTYPE", otherType, 0},
}

func (t jdbcType) radix() any { return either[any](t.precision > 0, 10, nil) }

func (s *Server) getTypeInfo(ctx context.Context, from *caller, req *api.TGetTypeInfoReq) (reply, error) {
	const header = `TYPE_NAME DATA_TYPE:int PRECISION:int LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS NULLABLE:smallint
		CASE_SENSITIVE:boolean SEARCHABLE:smallint UNSIGNED_ATTRIBUTE:boolean FIXED_PREC_SCALE:boolean AUTO_INCREMENT:boolean
		LOCAL_TYPE_NAME MINIMUM_SCALE:smallint MAXIMUM_SCALE:smallint SQL_DATA_TYPE:int SQL_DATETIME_SUB:int NUM_PREC_RADIX:int`
	const unsearchable, searchable = 0, 3
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_GET_TYPE_INFO, header, func(b browser) error {
		for _, t := range jdbcTypes {
			b.add(row{
				"TYPE_NAME": t.name, "DATA_TYPE": t.code, "PRECISION": optional(t.precision), "NUM_PREC_RADIX": t.radix(), "NULLABLE": true,
				"CASE_SENSITIVE": t.kind == types.KindString, "SEARCHABLE": either(t.kind >= types.KindArray, unsearchable, searchable),
				"UNSIGNED_ATTRIBUTE": t.precision == 0, "FIXED_PREC_SCALE": false, "AUTO_INCREMENT": false, "MINIMUM_SCALE": 0, "MAXIMUM_SCALE": 0,
			})
		}
		return nil
	})
}

// describeType returns what GetColumns says of a column's type, as Hive's TypeDescriptor has it.
func describeType(t *types.Type) row {
	known := jdbcTypes[slices.IndexFunc(jdbcTypes, func(known jdbcType) bool { return known.kind == t.Kind })]
	var size, digits any
	switch {
	case t.Kind == types.KindBoolean, t.IsInteger():
		size, digits = optional(known.precision), 0
	case t.IsFloating():
		size, digits = known.precision, known.precision
	case t.Kind == types.KindDecimal:
		size, digits = t.Precision, t.Scale
	case t.IsText(), t.Kind == types.KindBinary:
		size = cmp.Or(t.Length, math.MaxInt32)
	case t.Kind == types.KindDate:
		size = len("2000-01-01")
	case t.Kind == types.KindTimestamp:
		size, digits = len("2000-01-01 00:00:00.000000000"), 9
	}
	return row{
		"DATA_TYPE": known.code, "TYPE_NAME": either(t.IsNested(), t.String(), known.name),
		"COLUMN_SIZE": size, "DECIMAL_DIGITS": digits, "NUM_PREC_RADIX": known.radix(),
	}
}
