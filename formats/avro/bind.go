package avro

import (
	"fmt"
	"slices"
	"strings"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// A decoder sets out to the values at some positions of data, which it may borrow. It may change at.
type decoder func(out *vector.Vector, data []byte, at []int32) error

// A binder makes the decoders of one file, by Avro's rules of schema resolution. Unlike those, it
// ignores the names of records and, where that makes a match, the case of the names of fields.
type binder struct{ clock }

// bind returns the decoder of values that were written in one schema and are read in another, as t.
// path names them in errors.
func (b *binder) bind(written, read *schema, t *types.Type, path string) (decoder, error) {
	switch {
	case written.kind == kindNull:
		return decodeNulls, nil
	case written.kind == kindUnion:
		return b.bindUnion(written, read, t, path), nil
	case t.Kind == types.KindUnion:
		return b.bindBranches([]*schema{written}, false, read, t, path), nil
	case read.kind == kindUnion && len(read.alternatives()) == 1:
		return b.bind(written, read.alternatives()[0], t, path)
	case written.kind == kindRecord && read.kind == kindRecord:
		return b.bindStruct(written, read, t, path)
	case written.kind == read.kind && (read.kind == kindArray || read.kind == kindMap):
		return b.bindList(written, read, t, path)
	}
	if decode := b.bindScalar(written, read, t); decode != nil {
		return decode, nil
	}
	return nil, fmt.Errorf("%s is of Avro type %s, which cannot be read as %s", path, written, t)
}

func decodeNulls(out *vector.Vector, _ []byte, at []int32) error {
	columnar.FillNulls(out, len(at))
	return nil
}

// bindLazily is bind for a branch of a union, which need not suit the table unless a value takes it.
func (b *binder) bindLazily(written, read *schema, t *types.Type, path string) decoder {
	decode, err := b.bind(written, read, t, path)
	if err == nil {
		return decode
	}
	return func(out *vector.Vector, data []byte, at []int32) error {
		if slices.ContainsFunc(at, func(p int32) bool { return p != absent }) {
			return err
		}
		return decodeNulls(out, data, at)
	}
}

func (b *binder) bindUnion(written, read *schema, t *types.Type, path string) decoder {
	value, valueBranch := written.optional()
	if value == nil {
		return b.bindBranches(written.elems, true, read, t, path)
	}
	decode := b.bindLazily(value, read, t, path)
	return func(out *vector.Vector, data []byte, at []int32) error {
		for i, p := range at {
			if branch, end := readLong(data, int(p)); end >= 0 && int(branch) == valueBranch {
				at[i] = int32(end)
			} else {
				at[i] = absent
			}
		}
		return decode(out, data, at)
	}
}

// A branch is one of the types that a file may have where the table has one, or a UNIONTYPE.
type branch struct {
	decode decoder // nil for null
	tag    int     // in the UNIONTYPE
	at     []int32
	values *vector.Vector
}

// bindBranches decodes the values of each branch apart, and then merges them. If indexed is false, there is one branch.
func (b *binder) bindBranches(written []*schema, indexed bool, read *schema, t *types.Type, path string) decoder {
	branches, alternatives := make([]branch, len(written)), read.alternatives()
	for k, s := range written {
		switch {
		case s.kind == kindNull:
		case t.Kind == types.KindUnion:
			tag := b.choose(s, alternatives, t)
			branches[k] = branch{decode: b.bindLazily(s, alternatives[tag], t.Elems[tag], path), tag: tag, values: vector.New(t.Elems[tag])}
		default:
			branches[k] = branch{decode: b.bindLazily(s, read, t, path), values: vector.New(t)}
		}
	}
	return func(out *vector.Vector, data []byte, at []int32) error {
		for k := range branches {
			branches[k].at = branches[k].at[:0]
		}
		for i, p := range at { // each becomes the number of its branch
			k, end := int64(0), int(p)
			if indexed {
				k, end = readLong(data, end)
			}
			if at[i] = absent; end >= 0 && branches[k].decode != nil {
				at[i], branches[k].at = int32(k), append(branches[k].at, int32(end))
			}
		}
		return mergeBranches(out, data, at, branches)
	}
}

func mergeBranches(out *vector.Vector, data []byte, chosen []int32, branches []branch) error {
	for _, branch := range branches {
		if len(branch.at) == 0 {
			continue
		}
		if err := branch.decode(branch.values, data, branch.at); err != nil {
			return err
		}
	}
	out.Reset()
	next := make([]int, len(branches))
	for _, k := range chosen {
		if k == absent {
			out.AppendNull()
			continue
		}
		if branch := &branches[k]; out.Type.Kind == types.KindUnion {
			out.Kids[branch.tag].AppendRow(branch.values, next[k])
			out.EndUnion(branch.tag)
		} else {
			out.AppendRow(branch.values, next[k])
		}
		next[k]++
	}
	return nil
}

// choose returns the alternative of a UNIONTYPE that is most like a type in the file.
func (b *binder) choose(written *schema, alternatives []*schema, t *types.Type) int {
	best, bestScore := 0, 0
	for tag, read := range alternatives {
		score := 0
		switch {
		case read.kind == written.kind && read.name == written.name:
			score = 3
		case read.kind == written.kind:
			score = 2
		case b.bindScalar(written, read, t.Elems[tag]) != nil:
			score = 1
		}
		if score > bestScore {
			best, bestScore = tag, score
		}
	}
	return best
}

func (b *binder) bindList(written, read *schema, t *types.Type, path string) (decoder, error) {
	last := len(t.Elems) - 1
	decode, err := b.bind(written.elems[0], read.elems[0], t.Elems[last], path)
	var items []int32
	return func(out *vector.Vector, data []byte, at []int32) error {
		resize(out, at)
		items = items[:0]
		for i, p := range at {
			start := len(items)
			written.items(data, int(p), &items)
			out.Spans[i] = vector.Span{Off: uint32(start), Len: uint32(len(items) - start)}
		}
		if written.kind == kindMap {
			keys := out.Kids[0]
			keys.Resize(len(items))
			keys.Borrow(data)
			for e, p := range items {
				keys.Spans[e] = readBytes(data, int(p))
				items[e] = int32(keys.Spans[e].Off + keys.Spans[e].Len)
			}
		}
		return decode(out.Kids[last], data, items)
	}, err
}

// A member is a field of a row or struct, bound to a field of the file or else to its default.
type member struct {
	decode decoder
	step   *step // nil for the default
	at     []int32
}

// source returns the field of a written record that feeds one of the reader's, or -1.
func (f *field) source(written *schema) int {
	for _, matches := range []func(field) bool{
		func(w field) bool { return w.name == f.name },
		func(w field) bool { return slices.Contains(f.aliases, w.name) },
		func(w field) bool { return strings.EqualFold(w.name, f.name) },
	} {
		if k := slices.IndexFunc(written.fields, matches); k >= 0 {
			return k
		}
	}
	return -1
}

// bindMember binds a field of the reader's record, and asks the walker of the written one to find it.
func (b *binder) bindMember(w walker, written *schema, read *field, t *types.Type, path string) (*member, error) {
	k := read.source(written)
	if k < 0 {
		decode, err := b.bindDefault(read, t, path)
		return &member{decode: decode}, err
	}
	m := &member{step: &w[k]}
	if m.step.found = []int32{}; m.step.optional {
		m.decode = b.bindLazily(m.step.schema, read.schema, t, path)
		return m, nil
	}
	var err error
	m.decode, err = b.bind(m.step.schema, read.schema, t, path)
	return m, err
}

// gather sets out to the member's values in some of the records that its walker has passed.
func (m *member) gather(out *vector.Vector, data []byte, rows []uint32) error {
	if m.at = vector.Resized(m.at, len(rows)); m.step == nil {
		clear(m.at)
		return m.decode(out, data, m.at)
	}
	for i, row := range rows {
		m.at[i] = m.step.found[row]
	}
	return m.decode(out, data, m.at)
}

func (b *binder) bindStruct(written, read *schema, t *types.Type, path string) (_ decoder, err error) {
	w, members := newWalker(written), make([]*member, len(read.fields))
	for k := range read.fields {
		if members[k], err = b.bindMember(w, written, &read.fields[k], t.Elems[k], path+"."+t.Names[k]); err != nil {
			return nil, err
		}
	}
	return func(out *vector.Vector, data []byte, at []int32) error {
		resize(out, at)
		w.resize(len(at))
		for i, p := range at {
			if p != absent && w.walk(data, int(p), i) < 0 {
				return errRecords
			}
		}
		for k, m := range members {
			m.at = append(m.at[:0], at...)
			for i, p := range at {
				if p != absent && m.step != nil {
					m.at[i] = m.step.found[i]
				}
			}
			if err := m.decode(out.Kids[k], data, m.at); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// bindDefault encodes the default of a field, and returns a decoder that reads it at every position.
func (b *binder) bindDefault(read *field, t *types.Type, path string) (decoder, error) {
	if !read.hasDefault {
		return nil, fmt.Errorf("it has no field %s; give that field a default in the table's Avro schema", path)
	}
	if read.byDefault == nil {
		return decodeNulls, nil
	}
	encoded, ok := appendDefault(nil, read.schema, read.byDefault)
	if !ok || read.skip(encoded, 0) != len(encoded) {
		return nil, fmt.Errorf("it has no field %s, and the default %.60s in the table's schema is not of its type", path, fmt.Sprint(read.byDefault))
	}
	decode, err := b.bind(read.schema, read.schema, t, path)
	return func(out *vector.Vector, _ []byte, at []int32) error {
		for i, p := range at {
			at[i] = min(p, 0)
		}
		return decode(out, encoded, at)
	}, err
}

// resize gives out a row for each position, which is NULL if that is absent.
func resize(out *vector.Vector, at []int32) {
	out.Resize(len(at))
	for i, p := range at {
		if p == absent {
			out.Nulls.Add(i)
		}
	}
}
