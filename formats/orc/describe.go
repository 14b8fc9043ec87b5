package orc

import (
	"bytes"

	"hq/formats"
	"hq/vector/types"
)

// Recognizes implements formats.Describer. Text may start with the magic too, but has no control bytes.
func (Format) Recognizes(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) && (len(head) == len(magic) || bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' }))
}

// Describe implements formats.Describer.
func (Format) Describe(opened formats.File) ([]formats.Column, error) {
	if opened.Size() == int64(len(magic)) {
		return nil, nil
	}
	var f file
	err := f.open(opened)
	var root *element
	if err == nil {
		root, err = parseSchema(f.types)
	}
	if err == nil && holdsEvents(root) {
		err = errEvents
	}
	if err != nil {
		return nil, f.Blame(-1, err)
	}
	if root.typ.Kind != types.KindStruct {
		return []formats.Column{{Name: "_col0", Type: root.typ}}, nil
	}
	columns := make([]formats.Column, len(root.kids))
	for i, kid := range root.kids {
		columns[i] = formats.Column{Name: root.typ.Names[i], Type: kid.typ}
	}
	return columns, nil
}
