package hs2

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/thrift/lib/go/thrift"
	api "github.com/beltran/gohive/v2/hiveserver"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hq/formats"
	"hq/formats/serde"
	"hq/vector"
	"hq/vector/types"
)

// A wireType is how the values of a type travel in a TColumn.
type wireType struct {
	id      api.TTypeId
	field   int16 // of the union
	element thrift.TType
	width   int // in bytes; 0 if each value starts with its length
}

func wireTypeOf(t *types.Type) wireType {
	switch t.Kind {
	case types.KindBoolean:
		return wireType{api.TTypeId_BOOLEAN_TYPE, 1, thrift.BOOL, 1}
	case types.KindTinyInt:
		return wireType{api.TTypeId_TINYINT_TYPE, 2, thrift.BYTE, 1}
	case types.KindSmallInt:
		return wireType{api.TTypeId_SMALLINT_TYPE, 3, thrift.I16, 2}
	case types.KindInt:
		return wireType{api.TTypeId_INT_TYPE, 4, thrift.I32, 4}
	case types.KindBigInt:
		return wireType{api.TTypeId_BIGINT_TYPE, 5, thrift.I64, 8}
	case types.KindFloat:
		return wireType{api.TTypeId_FLOAT_TYPE, 6, thrift.DOUBLE, 8}
	case types.KindDouble:
		return wireType{api.TTypeId_DOUBLE_TYPE, 6, thrift.DOUBLE, 8}
	case types.KindBinary:
		return wireType{api.TTypeId_BINARY_TYPE, 8, thrift.STRING, 0}
	}
	return wireType{textIDs[t.Kind], 7, thrift.STRING, 0}
}

// textIDs has the kinds that travel as the text that the command line prints.
var textIDs = [...]api.TTypeId{
	types.KindVoid:              api.TTypeId_NULL_TYPE,
	types.KindDecimal:           api.TTypeId_DECIMAL_TYPE,
	types.KindString:            api.TTypeId_STRING_TYPE,
	types.KindVarchar:           api.TTypeId_VARCHAR_TYPE,
	types.KindChar:              api.TTypeId_CHAR_TYPE,
	types.KindDate:              api.TTypeId_DATE_TYPE,
	types.KindTimestamp:         api.TTypeId_TIMESTAMP_TYPE,
	types.KindTimestampLocal:    api.TTypeId_TIMESTAMPLOCALTZ_TYPE,
	types.KindIntervalYearMonth: api.TTypeId_INTERVAL_YEAR_MONTH_TYPE,
	types.KindIntervalDayTime:   api.TTypeId_INTERVAL_DAY_TIME_TYPE,
	types.KindArray:             api.TTypeId_ARRAY_TYPE,
	types.KindMap:               api.TTypeId_MAP_TYPE,
	types.KindStruct:            api.TTypeId_STRUCT_TYPE,
	types.KindUnion:             api.TTypeId_UNION_TYPE,
}

func schemaOf(columns []formats.Column) *api.TTableSchema {
	schema := &api.TTableSchema{}
	for i, column := range columns {
		entry := &api.TPrimitiveTypeEntry{Type: wireTypeOf(column.Type).id} // Hive calls nested types primitive too
		number := func(n int) *api.TTypeQualifierValue { return &api.TTypeQualifierValue{I32Value: new(int32(n))} }
		switch t := column.Type; t.Kind {
		case types.KindDecimal:
			entry.TypeQualifiers = &api.TTypeQualifiers{
				Qualifiers: map[string]*api.TTypeQualifierValue{api.PRECISION: number(t.Precision), api.SCALE: number(t.Scale)},
			}
		case types.KindChar, types.KindVarchar:
			entry.TypeQualifiers = &api.TTypeQualifiers{
				Qualifiers: map[string]*api.TTypeQualifierValue{api.CHARACTER_MAXIMUM_LENGTH: number(t.Length)},
			}
		}
		schema.Columns = append(schema.Columns, &api.TColumnDesc{
			ColumnName: strings.ToValidUTF8(column.Name, "\uFFFD"), Position: int32(i + 1),
			TypeDesc: &api.TTypeDesc{Types: []*api.TTypeEntry{{PrimitiveEntry: entry}}},
		})
	}
	return schema
}

// A chunk is a batch as it will travel. It is never changed once made.
type chunk struct {
	rows    int
	bytes   int64
	columns []encodedColumn
}

type encodedColumn struct {
	data   []byte // the elements of a Thrift list
	starts []int  // of each in data, and then the end; nil if they are of one width
	nulls  vector.Bitmap
}

func (c *encodedColumn) values(from, to, width int) []byte {
	if c.starts == nil {
		return c.data[from*width : to*width]
	}
	return c.data[c.starts[from]:c.starts[to]]
}

// An encoder turns the batches of one result into chunks.
type encoder struct {
	zone  *types.Zone
	flat  []*vector.Vector
	texts []byte
}

func newEncoder(columns []formats.Column, zone *types.Zone) *encoder {
	e := &encoder{zone: zone}
	for _, column := range columns {
		e.flat = append(e.flat, vector.New(column.Type))
	}
	return e
}

func (e *encoder) encode(b *vector.Batch) *chunk {
	c := &chunk{rows: b.N, columns: make([]encodedColumn, len(b.Cols))}
	for i, v := range b.Cols {
		v = v.Flatten(e.flat[i])
		out := &c.columns[i]
		if v.Nulls.Any() {
			out.nulls = slices.Clone(v.Nulls)
		}
		switch wire := wireTypeOf(v.Type); wire.element {
		case thrift.STRING:
			out.data, out.starts = e.encodeTexts(v, b.N)
		case thrift.DOUBLE:
			out.data = encodeFloats(v.Floats[:b.N], v.Type.Kind == types.KindFloat)
		default:
			out.data = encodeInts(v.Ints[:b.N], wire.width)
		}
		if out.starts == nil { // the slot of a NULL holds anything, which is not the client's to see
			width := len(out.data) / b.N
			eachRow(out.nulls, 0, b.N, func(row int) { clear(out.values(row, row+1, width)) })
		}
		c.bytes += int64(len(out.data) + 8*len(out.starts))
	}
	return c
}

// eachRow calls f for the rows of a set that are in a range.
func eachRow(set vector.Bitmap, from, to int, f func(row int)) {
	for row := from; row < min(to, 64*len(set)); row++ {
		if set.Has(row) {
			f(row)
		}
	}
}

func encodeInts(values []int64, width int) []byte {
	out := make([]byte, width*len(values))
	switch width {
	case 1:
		for i, x := range values {
			out[i] = byte(x)
		}
	case 2:
		for i, x := range values {
			binary.BigEndian.PutUint16(out[2*i:], uint16(x))
		}
	case 4:
		for i, x := range values {
			binary.BigEndian.PutUint32(out[4*i:], uint32(x))
		}
	default:
		for i, x := range values {
			binary.BigEndian.PutUint64(out[8*i:], uint64(x))
		}
	}
	return out
}

// encodeFloats sends a FLOAT as the DOUBLE that has its digits, as ColumnBuffer does: 0.1 stays 0.1.
func encodeFloats(values []float64, single bool) []byte {
	out := make([]byte, 8*len(values))
	var digits [32]byte
	for i, x := range values {
		if single {
			x, _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], x, 'e', -1, 32)), 64) // it reads what it writes
		}
		binary.BigEndian.PutUint64(out[8*i:], math.Float64bits(x))
	}
	return out
}

func (e *encoder) encodeTexts(v *vector.Vector, n int) (data []byte, starts []int) {
	kind := v.Type.Kind
	asStored := kind == types.KindString || kind == types.KindVarchar || kind == types.KindBinary
	mayBeBroken := v.Type.IsText() || v.Type.IsNested()
	data, starts = e.texts[:0], make([]int, n+1)
	for i := range n {
		data = append(data, 0, 0, 0, 0)
		start := len(data)
		switch {
		case v.Nulls.Has(i):
		case asStored:
			data = append(data, v.Bytes(i)...)
		default:
			data = serde.AppendCell(data, v, i, e.zone)
		}
		if mayBeBroken && !utf8.Valid(data[start:]) {
			// As in Java, each broken sequence becomes U+FFFD, and so the decoder never fails.
			data, _, _ = transform.Append(unicode.UTF8.NewDecoder(), data[:start], slices.Clone(data[start:]))
		}
		binary.BigEndian.PutUint32(data[start-4:], uint32(len(data)-start))
		starts[i+1] = len(data)
	}
	e.texts = data
	return slices.Clone(data), starts
}

// A stretch is some rows of a chunk.
type stretch struct {
	*chunk
	from, to int
}

// A rowSet is the reply to FetchResults. It writes itself, since the generated TRowSet would need a
// Go value for each cell.
type rowSet struct {
	columns   []formats.Column
	stretches []stretch
	offset    int64 // of its first row in the result
	rows      int
	more      bool
}

// Write writes a TFetchResultsResp to memory, which cannot fail. Even an empty one has every column.
func (r *rowSet) Write(ctx context.Context, out thrift.TProtocol) error {
	field := func(kind thrift.TType, id int16) { _ = out.WriteFieldBegin(ctx, "", kind, id) }
	list := func(id int16, element thrift.TType, size int) {
		field(thrift.LIST, id)
		_ = out.WriteListBegin(ctx, element, size)
	}
	end := func() { _ = out.WriteFieldStop(ctx) }

	field(thrift.STRUCT, 1)
	_ = success().Write(ctx, out)
	field(thrift.BOOL, 2)
	_ = out.WriteBool(ctx, r.more)
	field(thrift.STRUCT, 3) // TRowSet
	field(thrift.I64, 1)
	_ = out.WriteI64(ctx, r.offset)
	list(2, thrift.STRUCT, 0)
	list(3, thrift.STRUCT, len(r.columns))
	for c, column := range r.columns {
		wire := wireTypeOf(column.Type)
		field(thrift.STRUCT, wire.field)
		list(1, wire.element, r.rows)
		for _, s := range r.stretches {
			_, _ = out.Transport().Write(s.columns[c].values(s.from, s.to, wire.width))
		}
		field(thrift.STRING, 2)
		_ = out.WriteBinary(ctx, r.nulls(c))
		end() // of the values
		end() // of the TColumn
	}
	end()
	end()
	return nil
}

// nulls returns a bit for each row of a column, the lowest first. As Java's BitSet does, it leaves out
// the zeros at the end, and so clients have nothing to test in a column without NULLs.
func (r *rowSet) nulls(column int) (bits []byte) {
	first := 0
	for _, s := range r.stretches {
		eachRow(s.columns[column].nulls, s.from, s.to, func(row int) {
			at := first + row - s.from
			bits = append(bits, make([]byte, at/8+1-len(bits))...)
			bits[at/8] |= 1 << (at % 8)
		})
		first += s.to - s.from
	}
	return bits
}
