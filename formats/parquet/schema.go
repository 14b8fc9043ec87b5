package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

const maxNesting = 400 // levels of a file's schema; an array or a map takes two

var errSchema = errors.New("the schema is not a tree")

// An element is a field of a file's schema: a group, or a leaf that has a column chunk in each row group.
type element struct {
	format.SchemaElement
	path     string
	kids     []*element
	repeated bool
	def, rep uint32 // the levels at which it is present, and at which it repeats
	leaf     int    // its position among the leaves; for a group, that of its first
}

// A schema is the tree of a file's fields.
type schema struct {
	root   *element
	leaves []*element
}

func parseSchema(data []byte) (*schema, error) {
	s := &schema{}
	var err error
	if s.root, err = s.parse(&data, nil, 0); err == nil && len(data) > 0 {
		err = errSchema
	}
	return s, err
}

func (s *schema) parse(data *[]byte, parent *element, depth int) (*element, error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("the schema nests deeper than %d levels", maxNesting)
	}
	e := &element{leaf: len(s.leaves)}
	size, err := unmarshal(*data, &e.SchemaElement)
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	*data = (*data)[size:]
	if parent != nil {
		e.inherit(parent)
	}
	for range e.NumChildren.V {
		kid, err := s.parse(data, e, depth+1)
		if err != nil {
			return nil, err
		}
		e.kids = append(e.kids, kid)
	}
	if parent != nil && len(e.kids) == 0 {
		if !e.Type.Valid {
			return nil, fmt.Errorf("the field %s has neither a type nor fields", e.path)
		}
		s.leaves = append(s.leaves, e)
	}
	return e, nil
}

func (e *element) inherit(parent *element) {
	const maxPath = 200 // paths serve only messages
	e.path, e.def, e.rep = e.Name, parent.def, parent.rep
	if parent.path != "" {
		e.path = parent.path[:min(len(parent.path), maxPath)] + "." + e.Name
	}
	switch e.RepetitionType.V {
	case format.Optional:
		e.def++
	case format.Repeated:
		e.def, e.rep, e.repeated = e.def+1, e.rep+1, true
	}
}

func (e *element) isGroup() bool { return len(e.kids) > 0 }

// isCollection reports whether e is declared to be a list or a map.
func (e *element) isCollection() bool {
	switch e.LogicalType.Value.(type) {
	case *format.ListType, *format.MapType:
		return true
	}
	return e.is(deprecated.List) || e.is(deprecated.Map)
}

func (e *element) is(converted deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == converted
}

// field returns the field of the group that fills a table's column or a struct's field, or nil.
func (e *element) field(name string, position int, byPosition bool) *element {
	if !byPosition {
		if position < len(e.kids) && e.kids[position].Name == name {
			return e.kids[position]
		}
		position = slices.IndexFunc(e.kids, func(kid *element) bool { return strings.EqualFold(kid.Name, name) })
	}
	if position < 0 || position >= len(e.kids) {
		return nil
	}
	return e.kids[position]
}

// size returns the bytes of a stored value of a leaf, or zero if they vary.
func (e *element) size() int {
	switch e.Type.V {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(e.TypeLength.V)
	}
	return 0
}

// annotation returns the logical type of e, whichever of the two ways the file spells it, or nil.
func (e *element) annotation() format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	switch converted := e.ConvertedType.V; converted {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis, deprecated.TimeMicros:
		return &format.TimeType{}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Int8), IsSigned: true}
	}
	return nil
}

// describe spells the type of e for a message.
func (e *element) describe() string {
	name := e.Type.V.String()
	if e.isGroup() {
		name = "group"
	}
	if e.repeated {
		name = "repeated " + name
	}
	switch annotation := e.annotation().(type) {
	case nil:
		if e.is(deprecated.Interval) {
			name += " (INTERVAL)"
		}
	case *format.TimeType:
		name += " (TIME)"
	case *format.TimestampType:
		name += " (TIMESTAMP)"
	default:
		name += " (" + annotation.String() + ")"
	}
	return name
}
