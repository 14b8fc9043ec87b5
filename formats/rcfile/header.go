// Package rcfile reads and writes Hive's RCFile, with ColumnarSerDe or LazyBinaryColumnarSerDe.
//
// A file is a header and then row groups. A group is a key, which holds the lengths of all its cells,
// and then the cells, column by column. Sync markers part the groups into runs, and a run belongs to
// the piece that holds the first byte of its marker.
package rcfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"hq/formats/codec"
	"hq/formats/serde"
)

// Format is the RCFile format with a SerDe. It is a formats.WritableFormat.
type Format struct{ SerDe serde.Columnar }

const (
	magic = "RCF\x01"
	// Before Hive 0.9, a file had the header of a SequenceFile with these keys.
	oldMagic, oldKeyClass = "SEQ\x06", "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer"

	columnsKey = "hive.io.rcfile.column.number"

	// A sync marker is syncEscape, in place of a group's length, and then the file's own 16 bytes.
	syncEscape = "\xff\xff\xff\xff"
	markerSize = len(syncEscape) + 16
)

var errNotRCFile = errors.New("not an RCFile")

type header struct {
	codec   *codec.Codec // nil if nothing is compressed
	columns int
	marker  [markerSize]byte
	size    int64
}

// readHeader reads from the start of the file.
func readHeader(in *serde.Input) (h header, err error) {
	var compressed bool
	switch string(in.Take(int64(len(magic)))) {
	case magic:
		compressed = in.Flag()
	case oldMagic:
		if string(in.Sized()) != oldKeyClass {
			return h, errNotRCFile
		}
		in.Sized() // the class of the values
		compressed = in.Flag()
		in.Flag() // there are never blocks
	default:
		return h, cmp.Or(in.Err, errNotRCFile)
	}
	var class, columns string
	if compressed {
		class = string(in.Sized())
	}
	for pairs := in.Uint32(); pairs > 0 && in.Err == nil; pairs-- {
		if key, value := string(in.Sized()), in.Sized(); key == columnsKey {
			columns = string(value)
		}
	}
	copy(h.marker[copy(h.marker[:], syncEscape):], in.Take(int64(markerSize-len(syncEscape))))
	if h.size = in.Position(); in.Err != nil {
		return h, in.Err
	}
	if h.columns, err = strconv.Atoi(columns); err != nil || h.columns < 1 {
		return h, fmt.Errorf("the header gives %.20q for the number of columns", columns)
	}
	if compressed {
		h.codec, err = codec.ByClass(class)
	}
	return h, err
}

func (h *header) append(dst []byte) []byte {
	if dst = append(dst, magic...); h.codec == nil {
		dst = append(dst, 0)
	} else {
		dst = serde.AppendSized(append(dst, 1), h.codec.Class)
	}
	dst = binary.BigEndian.AppendUint32(dst, 1) // pairs of metadata
	dst = serde.AppendSized(serde.AppendSized(dst, columnsKey), strconv.Itoa(h.columns))
	return append(dst, h.marker[len(syncEscape):]...)
}
