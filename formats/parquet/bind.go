package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// A binder matches the columns of a table with the fields of a file.
type binder struct {
	schema     *schema
	source     *columnar.Source
	times      timeRules
	byPosition bool
	leaves     []*nestedLeaf // of the nested column in hand
}

func mismatch(e *element, t *types.Type) error {
	return fmt.Errorf("column %s is %s in the file, which cannot be read as %s", e.path, e.describe(), t)
}

// column binds a column of type t, or else the field at a path within it, to an element that may be nil.
func (b *binder) column(e *element, t *types.Type, path []int) (column, error) {
	for _, position := range path {
		if e != nil {
			if !e.isGroup() || e.repeated || e.isCollection() {
				return nil, mismatch(e, t)
			}
			e = e.field(t.Names[position], position, b.byPosition)
		}
		t = t.Elems[position]
	}
	if e == nil {
		return absentColumn(t), nil
	}
	if !t.IsNested() && !e.repeated && !e.isGroup() {
		convert, err := newConverter(e, t, b.times)
		if err != nil {
			return nil, err
		}
		return newScalarColumn(newLeaf(e, convert, b.source)), nil
	}
	b.leaves = nil
	root, err := b.field(vector.New(t), e, level{})
	return &nestedColumn{root: root, leaves: b.leaves, out: vector.New(t)}, err
}

// field binds out to a field that may be absent or repeated.
func (b *binder) field(out *vector.Vector, e *element, place level) (*node, error) {
	switch {
	case e == nil:
		return &node{out: out}, nil
	case e.repeated: // with no group around it, this is a list that cannot be NULL
		return b.list(&node{out: out, place: place, def: e.def - 1}, e, e)
	}
	return b.value(out, e, place)
}

// value binds out to a single occurrence of a field.
func (b *binder) value(out *vector.Vector, e *element, place level) (*node, error) {
	d := &node{out: out, place: place, def: e.def}
	t := out.Type
	_, isVariant := e.LogicalType.Value.(*format.VariantType)
	switch {
	case !t.IsNested() && !e.isGroup():
		convert, err := newConverter(e, t, b.times)
		if err != nil {
			return nil, err
		}
		d.levels = &nestedLeaf{leaf: newLeaf(e, convert, b.source), out: out, slotDef: place.def}
		b.leaves = append(b.leaves, d.levels)
		return d, nil
	case t.Kind == types.KindStruct && e.isGroup() && (e.repeated || !e.isCollection()):
		return d, b.fields(d, e)
	case t.Layout() == types.LayoutList && len(e.kids) == 1 && e.kids[0].repeated && !isVariant:
		return b.list(d, e.kids[0], elementOf(e, t.Elems[0]))
	}
	return nil, mismatch(e, t)
}

// elementOf returns the field that is the element of a list. Writers have either repeated the element
// itself or wrapped it in a repeated group (HiveCollectionConverter); the table's type settles doubts.
func elementOf(list *element, t *types.Type) *element {
	repeated := list.kids[0]
	if len(repeated.kids) != 1 {
		return repeated
	}
	inner := repeated.kids[0]
	named := repeated.Name == "array" || repeated.Name == list.Name+"_tuple"
	if inner.repeated || t.Kind == types.KindStruct && (named || !inner.isGroup() || inner.isCollection()) {
		return repeated
	}
	return inner
}

// list binds an array or a map to a repeated field. An array's element is that field or lies within it.
func (b *binder) list(d *node, repeated, elem *element) (*node, error) {
	d.elems = level{rep: repeated.rep, def: repeated.def}
	var first, second *node
	var err error
	switch t := d.out.Type; {
	case t.Kind == types.KindArray:
		first, err = b.value(d.out.Kids[0], elem, d.elems)
		d.kids = []*node{first}
	case t.Kind == types.KindMap && (len(repeated.kids) == 1 || len(repeated.kids) == 2):
		if first, err = b.field(d.out.Kids[0], repeated.kids[0], d.elems); err == nil {
			second, err = b.field(d.out.Kids[1], repeated.field("", 1, true), d.elems)
		}
		d.kids = []*node{first, second}
	default:
		err = mismatch(repeated, t)
	}
	if err != nil {
		return nil, err
	}
	d.levels = first.levels
	return d, nil
}

func (b *binder) fields(d *node, group *element) error {
	for i, name := range d.out.Type.Names {
		kid, err := b.field(d.out.Kids[i], group.field(name, i, b.byPosition), d.place)
		if err != nil {
			return err
		}
		d.kids = append(d.kids, kid)
		if d.levels == nil {
			d.levels = kid.levels
		}
	}
	if d.levels == nil { // the file has none of the fields, but still says where the struct is NULL
		d.levels = &nestedLeaf{leaf: newLeaf(b.schema.leaves[group.leaf], nil, b.source)}
		b.leaves = append(b.leaves, d.levels)
	}
	return nil
}
