package avro

import (
	"bytes"

	"hq/formats"
	"hq/formats/serde"
	"hq/internal/fault"
)

// Recognizes implements formats.Describer.
func (Format) Recognizes(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// Describe implements formats.Describer.
func (format Format) Describe(f formats.File) ([]formats.Column, error) {
	var in serde.Input
	in.Open(f, 0, 0)
	h, err := readHeader(&in, f.Size())
	var resolved *formats.Storage
	if err == nil {
		resolved, err = format.Resolve(&formats.Storage{Properties: map[string]string{literalProperty: h.metadata[schemaKey]}}, nil)
	}
	if err != nil {
		return nil, fault.Corrupt(f.Name(), -1, "%v", err.Error())
	}
	return resolved.Columns, nil
}
