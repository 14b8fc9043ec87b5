// Package sequencefile reads and writes Hadoop's SequenceFile: uncompressed, record-compressed and
// block-compressed. A SerDe turns the values into rows; keys are ignored, as in Hive.
//
// A file is a header and then runs of records, or blocks, with a sync marker between runs. A run
// belongs to the piece that holds the first byte of its marker.
package sequencefile

import (
	"encoding/binary"
	"errors"
	"fmt"

	"hq/formats/codec"
	"hq/formats/serde"
)

// Format is the SequenceFile format with a SerDe. It is a formats.WritableFormat.
type Format struct{ SerDe serde.SerDe }

const (
	magic = "SEQ"
	// Version 4 brought blocks, 5 a choice of codec, and 6 metadata.
	oldestVersion, newestVersion = 4, 6

	textClass  = "org.apache.hadoop.io.Text"
	bytesClass = "org.apache.hadoop.io.BytesWritable"

	// A sync marker is syncEscape, in place of a record's length, and then the file's own 16 bytes.
	syncEscape = 0xffffffff
	markerSize = 4 + 16
)

type header struct {
	textValues bool         // Text, and not BytesWritable
	codec      *codec.Codec // nil if nothing is compressed
	blocks     bool
	marker     [markerSize]byte
	size       int64
}

// readHeader reads from the start of the file.
func readHeader(in *serde.Input) (h header, err error) {
	start := in.Take(int64(len(magic)) + 1)
	if in.Err != nil {
		return h, in.Err
	}
	if string(start[:len(magic)]) != magic {
		return h, errors.New("not a SequenceFile")
	}
	version := start[len(magic)]
	if version < oldestVersion || version > newestVersion {
		return h, fmt.Errorf("version %d of SequenceFile is not supported", version)
	}
	in.Sized() // the class of the keys
	valueClass := string(in.Sized())
	compressed := in.Flag()
	h.blocks = in.Flag()
	codecClass := "org.apache.hadoop.io.compress.DefaultCodec"
	if compressed && version >= 5 {
		codecClass = string(in.Sized())
	}
	if version >= 6 {
		for pairs := in.Uint32(); pairs > 0 && in.Err == nil; pairs-- {
			in.Sized()
			in.Sized()
		}
	}
	binary.BigEndian.PutUint32(h.marker[:], syncEscape)
	copy(h.marker[4:], in.Take(markerSize-4))
	h.size, h.textValues = in.Position(), valueClass == textClass
	switch {
	case in.Err != nil:
		return h, in.Err
	case !h.textValues && valueClass != bytesClass:
		return h, fmt.Errorf("values of class %q are not supported; Hive's SerDes take Text or BytesWritable", valueClass)
	case compressed:
		h.codec, err = codec.ByClass(codecClass)
	case h.blocks:
		err = errors.New("the header asks for blocks without compression")
	}
	return h, err
}

func (h *header) append(dst []byte) []byte {
	valueClass := bytesClass
	if h.textValues {
		valueClass = textClass
	}
	dst = serde.AppendSized(serde.AppendSized(append(append(dst, magic...), newestVersion), bytesClass), valueClass)
	switch {
	case h.codec == nil:
		dst = append(dst, 0, 0)
	case h.blocks:
		dst = serde.AppendSized(append(dst, 1, 1), h.codec.Class)
	default:
		dst = serde.AppendSized(append(dst, 1, 0), h.codec.Class)
	}
	dst = binary.BigEndian.AppendUint32(dst, 0) // pairs of metadata
	return append(dst, h.marker[4:]...)
}
