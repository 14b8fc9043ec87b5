package avro

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

// blockBytes is four times Avro's default, so that a block holds about a batch of rows.
const blockBytes = 256 << 10

type writer struct {
	file   io.Writer
	row    *schema
	marker [markerSize]byte
	compression
	packer *codec.Packer

	count             int
	data, packed, out []byte // out waits for the file
}

// Extension implements formats.WritableFormat. The codec is named inside the file.
func (Format) Extension(*formats.WriteOptions) (string, error) { return "", nil }

// NewWriter implements formats.WritableFormat. A schema at a URL must have been through Resolve.
func (Format) NewWriter(file io.Writer, options *formats.WriteOptions) (formats.Writer, error) {
	text, row, err := checkedSchema(options.Storage, writesAs)
	if err != nil {
		return nil, err
	}
	w, name := &writer{file: file, row: row}, "null"
	if options.Enabled(conf.CompressOutput.Name()) {
		name = options.Setting(conf.AvroCodec.Name())
	}
	if w.compression, err = findCompression(name); w.stream != nil {
		w.packer, err = w.stream.NewPacker()
	}
	if err != nil {
		return nil, fault.Errorf(fault.Semantic, "%s: %w", conf.AvroCodec.Name(), err)
	}
	// Timestamps are stored as their clock times, and dates as all readers but Hive take for granted.
	metadata := []string{schemaKey, withoutComments(text), codecKey, name, zoneKey, "UTC", prolepticKey, "true", legacyZonesKey, "false"}
	w.out = binary.AppendVarint([]byte(magic), int64(len(metadata)/2))
	for _, item := range metadata {
		w.out = appendSized(w.out, item)
	}
	rand.Read(w.marker[:])
	w.out = append(append(w.out, 0), w.marker[:]...)
	return w, nil
}

// writesAs reports whether a column's values are those of a field, but for the width of integers.
func writesAs(column, field *types.Type) bool {
	if column.IsNested() {
		return column.Kind == field.Kind && slices.EqualFunc(column.Elems, field.Elems, writesAs)
	}
	return column.Equal(field) || column.IsInteger() && field.IsInteger() && column.Kind < field.Kind
}

func (w *writer) Write(b *vector.Batch) (err error) {
	for row := range b.N {
		for c := range w.row.fields {
			field := &w.row.fields[c]
			if w.data, err = field.appendValue(w.data, b.Cols[c], row); err != nil {
				return fault.Errorf(fault.Runtime, "a value of column %s does not suit the table's Avro schema: %w", field.name, err)
			}
		}
		if w.count++; len(w.data) < blockBytes && w.count < mostWeightlessRows {
			continue
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) flush() (err error) {
	stored := w.data
	switch {
	case len(w.data) > serde.MaxRecord-markerSize:
		return fault.Errorf(fault.Runtime, "a row of an Avro file would be over the limit of %d MB", serde.MaxRecord>>20)
	case w.snappy:
		w.packed = packSnappy(w.packed, w.data)
		stored = w.packed
	case w.packer != nil:
		if stored, err = w.packer.Pack(w.data); err != nil {
			return err
		}
	}
	if w.count > 0 {
		w.out = append(appendSized(binary.AppendVarint(w.out, int64(w.count)), stored), w.marker[:]...)
	}
	_, err = w.file.Write(w.out)
	w.count, w.data, w.out = 0, w.data[:0], w.out[:0]
	return err
}

func (w *writer) Buffered() int64 {
	size := int64(cap(w.data) + cap(w.packed) + cap(w.out))
	if w.stream != nil {
		size += w.stream.CompressorBytes
	}
	return size
}

func (w *writer) Close() error { return w.flush() }

func appendSized[S string | []byte](dst []byte, b S) []byte {
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}

// appendValue appends a row of v, which has the Hive type of s.
func (s *schema) appendValue(dst []byte, v *vector.Vector, i int) (_ []byte, err error) {
	v, i = v.At(i)
	switch {
	case s.kind == kindUnion:
		return s.appendUnion(dst, v, i)
	case s.kind == kindNull:
		return dst, nil
	case v.Nulls.Has(i):
		return dst, fmt.Errorf("NULL is not of type %s", s)
	}
	switch t := v.Type; t.Kind {
	case types.KindBoolean:
		return append(dst, byte(v.Ints[i])), nil
	case types.KindFloat, types.KindDouble:
		return s.appendFloat(dst, v.Floats[i]), nil
	case types.KindDecimal:
		var buffer [16]byte
		return appendSized(dst, v.Wide(i).AppendBigEndian(buffer[:0])), nil
	case types.KindString, types.KindVarchar, types.KindChar, types.KindBinary:
		return s.appendBytes(dst, v.Bytes(i))
	case types.KindTimestamp:
		return binary.AppendVarint(dst, v.Wides[i].Hi*1e3+int64(v.Wides[i].Lo/1e6)), nil
	case types.KindArray, types.KindMap:
		return s.appendList(dst, v, i)
	case types.KindStruct:
		for k := 0; k < len(s.fields) && err == nil; k++ {
			dst, err = s.fields[k].appendValue(dst, v.Kids[k], i)
		}
		return dst, err
	}
	return binary.AppendVarint(dst, v.Ints[i]), nil
}

func (s *schema) appendFloat(dst []byte, x float64) []byte {
	if s.kind == kindFloat {
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(x)))
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
}

func (s *schema) appendBytes(dst, b []byte) ([]byte, error) {
	switch s.kind {
	case kindEnum:
		if k := slices.IndexFunc(s.symbols, func(symbol string) bool { return symbol == string(b) }); k >= 0 {
			return binary.AppendVarint(dst, int64(k)), nil
		}
		return dst, fmt.Errorf("%.60q is not a symbol of the enum %s", b, s.name)
	case kindFixed:
		if len(b) != s.size {
			return dst, fmt.Errorf("%s has %d bytes, and not %d", s.name, s.size, len(b))
		}
		return append(dst, b...), nil
	}
	return appendSized(dst, b), nil
}

// appendUnion writes a NULL within a UNIONTYPE as a NULL, since Avro has no other.
func (s *schema) appendUnion(dst []byte, v *vector.Vector, i int) ([]byte, error) {
	tag, null := 0, v.Nulls.Has(i) || v.Type.Kind == types.KindVoid
	if v.Type.Kind == types.KindUnion && !null {
		tag, v = int(v.Ints[i]), v.Kids[v.Ints[i]]
		null = v.Nulls.Has(i)
	}
	for k, branch := range s.elems {
		if (branch.kind == kindNull) != null {
			continue
		}
		if tag--; null || tag < 0 {
			return branch.appendValue(binary.AppendVarint(dst, int64(k)), v, i)
		}
	}
	return dst, errors.New("NULL is not a branch of its union")
}

func (s *schema) appendList(dst []byte, v *vector.Vector, i int) (_ []byte, err error) {
	from, to := v.Elems(i)
	block := to - from
	if s.elems[0].size == 0 {
		block = mostWeightless
	}
	for e := from; e < to && err == nil; e++ {
		if (e-from)%block == 0 {
			dst = binary.AppendVarint(dst, int64(min(block, to-e)))
		}
		if s.kind == kindMap {
			if v.Kids[0].Nulls.Has(e) {
				return dst, errors.New("the key of a map is NULL")
			}
			dst = appendSized(dst, v.Kids[0].Bytes(e))
		}
		dst, err = s.elems[0].appendValue(dst, v.Kids[len(v.Kids)-1], e)
	}
	return append(dst, 0), err
}
