package parquet

import (
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

// A layout is the schema of a file that is being written, in the shapes of HiveSchemaConverter.
type layout struct {
	schema []format.SchemaElement
	leaves []*leafWriter
}

// nesting is the place of a field in the schema.
type nesting struct {
	path     []string
	def, rep uint8
}

// enter appends a field, and returns the place within it.
func (l *layout) enter(e format.SchemaElement, repetition format.FieldRepetitionType, at nesting) nesting {
	e.RepetitionType = thrift.New(repetition)
	l.schema = append(l.schema, e)
	at.path = append(slices.Clip(at.path), e.Name)
	if repetition != format.Required {
		at.def++
	}
	if repetition == format.Repeated {
		at.rep++
	}
	return at
}

func group(name string, fields int) format.SchemaElement {
	return format.SchemaElement{Name: name, NumChildren: thrift.New(int32(fields))}
}

func annotate(e format.SchemaElement, converted deprecated.ConvertedType, logical format.LogicalTypeValue) format.SchemaElement {
	e.ConvertedType, e.LogicalType = thrift.New(converted), format.LogicalType{Value: logical}
	return e
}

// add appends the fields that store a type, and returns what fills them.
func (l *layout) add(name string, t *types.Type, repetition format.FieldRepetitionType, at nesting) (*shredder, error) {
	if at.def > math.MaxUint8-2 {
		return nil, fmt.Errorf("its type needs a Parquet schema over %d levels deep", math.MaxUint8-2)
	}
	s := &shredder{required: repetition == format.Required, flat: vector.New(t)}
	names := t.Names
	switch t.Kind {
	case types.KindStruct:
		at = l.enter(group(name, len(t.Elems)), repetition, at)
	case types.KindArray:
		at = l.enter(annotate(group(name, 1), deprecated.List, &format.ListType{}), repetition, at)
		at, names = l.enter(group("bag", 1), format.Repeated, at), []string{"array_element"}
	case types.KindMap:
		at = l.enter(annotate(group(name, 1), deprecated.Map, &format.MapType{}), repetition, at)
		at, names = l.enter(group("key_value", 2), format.Repeated, at), []string{"key", "value"}
	default:
		e, err := leafElement(name, t)
		if err != nil {
			return nil, err
		}
		at = l.enter(e, repetition, at)
		s.leaf = newLeafWriter(t, &e, at)
		l.leaves = append(l.leaves, s.leaf)
	}
	s.at = at
	for i, elem := range t.Elems {
		repetition = format.Optional
		if t.Kind == types.KindMap && i == 0 {
			repetition = format.Required
		}
		kid, err := l.add(names[i], elem, repetition, at)
		if err != nil {
			return nil, err
		}
		s.kids = append(s.kids, kid)
	}
	return s, nil
}

func leafElement(name string, t *types.Type) (format.SchemaElement, error) {
	of := func(physical format.Type) format.SchemaElement {
		return format.SchemaElement{Name: name, Type: thrift.New(physical)}
	}
	switch t.Kind {
	case types.KindBoolean:
		return of(format.Boolean), nil
	case types.KindTinyInt:
		return annotate(of(format.Int32), deprecated.Int8, &format.IntType{BitWidth: 8, IsSigned: true}), nil
	case types.KindSmallInt:
		return annotate(of(format.Int32), deprecated.Int16, &format.IntType{BitWidth: 16, IsSigned: true}), nil
	case types.KindInt:
		return of(format.Int32), nil
	case types.KindBigInt:
		return of(format.Int64), nil
	case types.KindFloat:
		return of(format.Float), nil
	case types.KindDouble:
		return of(format.Double), nil
	case types.KindDecimal:
		precision, scale := int32(t.Precision), int32(t.Scale)
		e := annotate(of(format.FixedLenByteArray), deprecated.Decimal, &format.DecimalType{Precision: precision, Scale: scale})
		size := len(types.WidePow10(t.Precision).AppendBigEndian(nil))
		e.TypeLength, e.Precision, e.Scale = thrift.New(int32(size)), thrift.New(precision), thrift.New(scale)
		return e, nil
	case types.KindString, types.KindVarchar, types.KindChar:
		return annotate(of(format.ByteArray), deprecated.UTF8, &format.StringType{}), nil
	case types.KindBinary:
		return of(format.ByteArray), nil
	case types.KindDate:
		return annotate(of(format.Int32), deprecated.Date, &format.DateType{}), nil
	case types.KindTimestamp:
		return of(format.Int96), nil
	}
	return format.SchemaElement{}, fmt.Errorf("Hive's Parquet has no type %s", t)
}

// A shredder splits the values of one type into the levels and values of its leaves.
type shredder struct {
	at       nesting // within the field; for an array or a map, within its repeated group
	required bool
	kids     []*shredder
	leaf     *leafWriter

	flat    *vector.Vector
	top     []entry // the rows of a column
	entries []entry // for the kids
}

// An entry is on its way down to a leaf: a row of the vector in hand, or a NULL or an empty list from above.
type entry struct {
	row      uint32
	def, rep uint8
	ended    bool
}

// addColumn adds all the rows of a column.
func (s *shredder) addColumn(v *vector.Vector) error {
	if s.leaf != nil {
		s.leaf.addColumn(v, s.flat)
		return nil
	}
	s.top = vector.Resized(s.top, v.N)
	for i := range s.top {
		s.top[i] = entry{row: uint32(i)}
	}
	return s.add(v.Flatten(s.flat), s.top)
}

func (s *shredder) add(v *vector.Vector, entries []entry) error {
	isList := v.Type.Layout() == types.LayoutList
	s.entries = s.entries[:0]
	for _, e := range entries {
		switch {
		case e.ended:
		case v.Nulls.Has(int(e.row)) && s.required:
			return fault.Errorf(fault.Runtime, "column %s: Parquet cannot hold a map with a NULL key", s.at.path[0])
		case v.Nulls.Has(int(e.row)):
			e.ended = true
		case !isList:
			e.def = s.at.def
		case v.Spans[e.row].Len == 0:
			e.def, e.ended = s.at.def-1, true
		default:
			from, to := v.Elems(int(e.row))
			for e.def = s.at.def; from < to-1; from, e.rep = from+1, s.at.rep {
				e.row = uint32(from)
				s.entries = append(s.entries, e)
			}
			e.row = uint32(from)
		}
		s.entries = append(s.entries, e)
	}
	if s.leaf != nil {
		s.leaf.addEntries(v, s.entries)
	}
	for k, kid := range s.kids {
		if err := kid.add(v.Kids[k], s.entries); err != nil {
			return err
		}
	}
	return nil
}
