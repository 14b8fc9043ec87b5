package orc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hq/formats"
	"hq/vector/types"
)

// kinds has the kind of each of ORC's types, by its number.
var kinds = [...]types.Kind{
	types.KindBoolean, types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt, types.KindFloat,
	types.KindDouble, types.KindString, types.KindBinary, types.KindTimestamp, types.KindArray, types.KindMap,
	types.KindStruct, types.KindUnion, types.KindDecimal, types.KindDate, types.KindVarchar, types.KindChar,
	types.KindTimestampLocal,
}

// The fields of a Type message.
const (
	typeKind = 1 + iota
	typeSubtypes
	typeNames
	typeLength
	typePrecision
	typeScale
)

var errSchema = errors.New("the schema is not a tree of types")

// An element is a column of a file, at any depth.
type element struct {
	id   int
	typ  *types.Type // of KindVoid if Hive has no such type
	kids []*element
	// unbounded marks a DECIMAL from Hive 0.11 or 0.12, which had neither precision nor scale.
	unbounded bool
}

// parseSchema returns the root of the encoded types, which come in preorder.
func parseSchema(encoded [][]byte) (*element, error) {
	s := schemaParser{encoded: encoded}
	root, err := s.element(0)
	if err == nil && s.next != len(encoded) {
		err = errSchema
	}
	return root, err
}

type schemaParser struct {
	parser
	encoded [][]byte
	next    int
}

func (s *schemaParser) element(depth int) (*element, error) {
	switch {
	case s.next == len(s.encoded):
		return nil, errSchema
	case depth > types.MaxNesting+2:
		return nil, fmt.Errorf("its types nest deeper than %d", types.MaxNesting)
	}
	e := &element{id: s.next, typ: &types.Type{Kind: kinds[0]}}
	s.next++
	for _, id := range s.describe(e.typ, s.encoded[e.id]) {
		if id != int64(s.next) {
			return nil, errSchema
		}
		kid, err := s.element(depth + 1)
		if err != nil {
			return nil, err
		}
		e.kids, e.typ.Elems = append(e.kids, kid), append(e.typ.Elems, kid.typ)
	}
	if s.err != nil {
		return nil, s.err
	}
	return e, e.complete()
}

// describe fills in t from a Type message, and returns the numbers of its subtypes.
func (s *schemaParser) describe(t *types.Type, encoded []byte) (subtypes []int64) {
	for f := range s.fields(encoded) {
		switch f.number {
		case typeKind:
			if t.Kind = types.KindVoid; f.value < uint64(len(kinds)) {
				t.Kind = kinds[f.value]
			}
		case typeSubtypes:
			subtypes = s.appendSizes(subtypes, f)
		case typeNames:
			t.Names = append(t.Names, strings.ToLower(string(f.bytes)))
		case typeLength:
			t.Length = int(f.size())
		case typePrecision:
			t.Precision = int(f.size())
		case typeScale:
			t.Scale = int(f.size())
		}
	}
	return subtypes
}

// complete checks a type, and drops the parameters that its kind does not have.
func (e *element) complete() error {
	t, wantKids := e.typ, 0
	switch t.Kind {
	case types.KindArray:
		wantKids = 1
	case types.KindMap:
		wantKids = 2
	case types.KindStruct:
		wantKids = len(t.Names)
	case types.KindUnion:
		wantKids = max(1, len(e.kids))
	case types.KindDecimal:
		if e.unbounded = t.Precision == 0; e.unbounded {
			t.Precision, t.Scale = types.MaxPrecision, 18
		}
		if err := t.Check(); err != nil {
			return errors.New(err.Error()) // it is the file's fault, not the query's
		}
	case types.KindChar, types.KindVarchar:
	default:
		*t = types.Type{Kind: t.Kind}
	}
	if len(e.kids) != wantKids {
		return errSchema
	}
	return nil
}

// named returns the field of a struct that has a name, or nil.
func (e *element) named(name string) *element {
	if i := slices.Index(e.typ.Names, strings.ToLower(name)); i >= 0 {
		return e.kids[i]
	}
	return nil
}

// matchColumns returns the element that holds each column of a table, or nil where there is none.
func matchColumns(root *element, table *formats.Storage) ([]*element, error) {
	columns := table.Columns
	matched := make([]*element, len(columns))
	if root.typ.Kind != types.KindStruct { // such a file has just one column
		copy(matched, []*element{root})
		return matched, nil
	}
	positions := positionsByName(root.typ.Names, columns)
	if holdsEvents(root) && slices.Contains(positions, -1) {
		return nil, errEvents
	}
	if table.Properties[formats.InferredProperty] == "" && !namesDecide(root.typ.Names, positions) {
		copy(matched, root.kids)
		return matched, nil
	}
	for c, position := range positions {
		if position >= 0 {
			matched[c] = root.kids[position]
		}
	}
	return matched, nil
}

// positionsByName returns where the name of each column first stands among names, or -1.
func positionsByName(names []string, columns []formats.Column) []int {
	first := make(map[string]int, len(names))
	for i, name := range slices.Backward(names) {
		first[name] = i + 1
	}
	positions := make([]int, len(columns))
	for c, column := range columns {
		positions[c] = first[column.Name] - 1
	}
	return positions
}

// namesDecide reports whether to match columns by name. Hive goes by position, which lets columns be
// renamed, but silently swaps them in a file that has the table's names in another order.
func namesDecide(names []string, positions []int) bool {
	placeholders := true
	for i, name := range names {
		placeholders = placeholders && name == "_col"+strconv.Itoa(i)
	}
	found := slices.DeleteFunc(slices.Clone(positions), func(position int) bool { return position < 0 })
	return !placeholders && (len(found) == min(len(names), len(positions)) || !slices.IsSorted(found))
}
