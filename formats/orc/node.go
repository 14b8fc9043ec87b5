package orc

import (
	"fmt"

	"hq/formats"
	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A decoder reads the values of a column that are not NULL.
type decoder interface {
	// start moves to a stripe, and reads nothing yet.
	start(s *stripe, l *layout) error
	// seek moves the column's own streams to a row group.
	seek(p *positions) error
	// read returns the next n values, which are some, and are valid until the next call.
	read(n int) (*vector.Vector, error)
}

// A node reads a column of a file, at any depth, in the type that a table wants.
type node struct {
	element *element // nil if the file lacks it
	to      *types.Type
	values  decoder
	cast    func(dst, src *vector.Vector) // nil if values has that type
	kids    []*node

	stripe   *stripe
	layout   *layout
	index    groupList
	nullable bool
	present  bitReader

	nulls                      vector.Bitmap
	ordinals, indexes          []uint32
	positions                  positions
	converted, spread, scratch *vector.Vector
	flat                       *vector.Vector
}

// bind returns the node that reads an element, which may be nil, as a type.
func bind(e *element, to *types.Type, times *timeRules) (*node, error) {
	n := newNode(e, to)
	switch {
	case e == nil:
		return n, nil
	case e.typ.Kind == to.Kind && to.IsNested():
		return n, n.bindNested(times)
	}
	natural, cast, ok := chooseCast(e.typ, to)
	if !ok {
		return nil, mismatch(e, to)
	}
	n.values, n.cast, n.scratch = newDecoder(e, natural, times), cast, vector.New(natural)
	return n, nil
}

// bindField is bind for the field at a path within the type. Its structs become nodes that only add their NULLs.
func bindField(e *element, to *types.Type, path []int, times *timeRules) (*node, error) {
	if len(path) == 0 {
		return bind(e, to, times)
	}
	var stored *element
	if e != nil {
		if e.typ.Kind != types.KindStruct {
			return nil, mismatch(e, to)
		}
		stored = e.named(to.Names[path[0]])
	}
	kid, err := bindField(stored, to.Elems[path[0]], path[1:], times)
	if err != nil || kid.element == nil {
		return kid, err
	}
	n := newNode(e, kid.to)
	n.kids, n.values = []*node{kid}, fieldDecoder{field: kid}
	return n, nil
}

func newNode(e *element, to *types.Type) *node {
	return &node{element: e, to: to, converted: vector.New(to), spread: vector.New(to), flat: vector.New(to)}
}

// leaf returns the node that has the values which n gives.
func (n *node) leaf() *node {
	if d, ok := n.values.(fieldDecoder); ok {
		return d.field.leaf()
	}
	return n
}

func mismatch(e *element, to *types.Type) error {
	if e.typ.Kind == types.KindVoid {
		return fmt.Errorf("it has a type that Hive lacks, which cannot be read as %s", to)
	}
	return fmt.Errorf("it is %s in the file, which cannot be read as %s", e.typ, to)
}

func (n *node) bindNested(times *timeRules) error {
	e := n.element
	if n.to.Kind == types.KindUnion && len(e.kids) > len(n.to.Elems) {
		return mismatch(e, n.to)
	}
	for i, to := range n.to.Elems {
		var stored *element
		if n.to.Kind == types.KindStruct {
			stored = e.named(n.to.Names[i])
		} else if i < len(e.kids) {
			stored = e.kids[i]
		}
		kid, err := bind(stored, to, times)
		if err != nil {
			return err
		}
		n.kids = append(n.kids, kid)
	}
	n.values = newNestedDecoder(n.to, n.kids)
	return nil
}

// each calls visit with the node and all below it that the file has, until one fails.
func (n *node) each(visit func(*node) error) error {
	if n.element == nil {
		return nil
	}
	err := visit(n)
	for i := 0; i < len(n.kids) && err == nil; i++ {
		err = n.kids[i].each(visit)
	}
	return err
}

// start moves this node alone to a stripe.
func (n *node) start(s *stripe) error {
	l := &s.layouts[n.element.id]
	if l.encoding > withDictionary|withRunsV2 || l.encoding&withDictionary != 0 && n.element.typ.Layout() != types.LayoutBytes {
		return fmt.Errorf("the encoding number %d is not supported for %s", l.encoding, n.element.typ.Kind)
	}
	n.stripe, n.layout, n.nullable = s, l, l.streams[presentStream].size > 0
	for _, e := range l.streams[:indexStream] {
		formats.Expect(s.file.File, e.offset, e.size)
	}
	n.index.start(l.streams[indexStream])
	n.present.start(s.file, l.streams[presentStream])
	return n.values.start(s, l)
}

// seek moves this node alone, whose index is loaded, to a row group.
func (n *node) seek(group int) error {
	p := &n.positions
	err := p.parse(n.index.entries[group])
	if err == nil && n.nullable {
		err = n.present.seek(p)
	}
	if err == nil {
		err = n.values.seek(p)
	}
	if err == nil && !p.valid() {
		return errPosition
	}
	return err
}

// read returns the next rows, in any encoding but Constant. They are valid until the next call.
func (n *node) read(rows int) (*vector.Vector, error) {
	present := rows
	if n.element == nil {
		present = 0
	} else if n.nullable && rows > 0 {
		if err := n.present.readZeros(&n.nulls, rows); err != nil {
			return nil, err
		}
		present -= n.nulls.Count()
	}
	if present == 0 {
		columnar.FillNulls(n.spread, rows)
		return n.spread, nil
	}
	v, err := n.values.read(present)
	if err != nil {
		return nil, err
	}
	if n.cast != nil {
		n.cast(n.converted, v.Flatten(n.scratch))
		v = n.converted
	}
	if present == rows {
		return v, nil
	}
	if v.Enc == vector.Dictionary { // whose last row is its NULL
		n.spread.SetDictionary(v.Base, v.BaseID, rows)
		n.indexes = vector.Resized(n.indexes, rows)
		copy(n.indexes, v.Codes)
		kernel.Spread(n.spread.Codes, n.indexes, n.nulls, uint32(v.Base.N-1))
		return n.spread, nil
	}
	if len(n.ordinals) < rows {
		n.ordinals = vector.Sequence(n.ordinals, 0, rows)
	}
	n.indexes = vector.Resized(n.indexes, rows)
	kernel.Spread(n.indexes, n.ordinals, n.nulls, 0)
	n.spread.Gather(v, n.indexes)
	markNulls(n.spread, n.nulls)
	return n.spread, nil
}

// markNulls makes rows NULL, and with them their fields.
func markNulls(v *vector.Vector, nulls vector.Bitmap) {
	v.Nulls.Or(nulls)
	if v.Type.Kind == types.KindStruct || v.Type.Kind == types.KindUnion {
		for _, kid := range v.Kids {
			markNulls(kid, nulls)
		}
	}
}

// readFlat is read for a child of a vector.
func (n *node) readFlat(rows int) (*vector.Vector, error) {
	v, err := n.read(rows)
	if err != nil {
		return nil, err
	}
	return v.Flatten(n.flat), nil
}
