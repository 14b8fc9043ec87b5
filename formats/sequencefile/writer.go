package sequencefile

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"io"
	"strings"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/conf"
	"hq/vector"
)

// Hadoop 3's defaults.
const (
	syncInterval = 100 << 10 // bytes between the markers of a file without blocks
	blockBytes   = 1_000_000 // uncompressed bytes in a block
)

// emptyKey is the BytesWritable that Hive gives every record.
const emptyKey = "\x00\x00\x00\x00"

type writer struct {
	header
	file    io.Writer
	encoder serde.Encoder
	packer  *codec.Packer

	out []byte // waits for the file

	count           int // of the records in the block
	lengths, values []byte
}

// Extension implements formats.WritableFormat. The codec is named inside the file.
func (Format) Extension(*formats.WriteOptions) (string, error) { return "", nil }

// NewWriter implements formats.WritableFormat.
func (f Format) NewWriter(file io.Writer, options *formats.WriteOptions) (_ formats.Writer, err error) {
	w := &writer{file: file, header: header{textValues: f.SerDe.Textual()}}
	if w.encoder, err = f.SerDe.NewEncoder(options, false); err != nil {
		return nil, err
	}
	if unit := strings.ToUpper(strings.TrimSpace(options.Setting(conf.OutputCompressionType.Name()))); unit != "NONE" {
		if w.codec, err = codec.ForOutput(options.Env); err != nil {
			return nil, err
		}
		w.blocks = w.codec != nil && unit == "BLOCK"
	}
	if w.codec != nil {
		if w.packer, err = w.codec.NewPacker(); err != nil {
			return nil, err
		}
	}
	binary.BigEndian.PutUint32(w.marker[:], syncEscape)
	rand.Read(w.marker[4:])
	w.out = w.header.append(nil)
	return w, nil
}

func (w *writer) Write(b *vector.Batch) error { return w.encoder.Encode(b, w.writeRows) }

func (w *writer) writeRows(rows serde.Rows) (err error) {
	for _, span := range rows.Spans {
		if row := rows.Data[span.Off : span.Off+span.Len]; w.blocks {
			err = w.addToBlock(row)
		} else {
			err = w.addRecord(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) appendValue(dst, row []byte) []byte {
	if w.textValues {
		return serde.AppendSized(dst, row)
	}
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(row))), row...)
}

func (w *writer) addRecord(row []byte) error {
	if len(w.out) >= syncInterval {
		if err := w.flush(); err != nil {
			return err
		}
		w.out = append(w.out, w.marker[:]...)
	}
	start := len(w.out)
	w.out = append(binary.BigEndian.AppendUint64(w.out, uint64(len(emptyKey))), emptyKey...)
	if w.codec == nil {
		w.out = w.appendValue(w.out, row)
	} else {
		w.values = w.appendValue(w.values[:0], row)
		value, err := w.packer.Pack(w.values)
		if err != nil {
			return err
		}
		w.out = append(w.out, value...)
	}
	binary.BigEndian.PutUint32(w.out[start:], uint32(len(w.out)-start-recordHead))
	return nil
}

func (w *writer) addToBlock(row []byte) error {
	start := len(w.values)
	w.values = w.appendValue(w.values, row)
	w.lengths = serde.AppendVInt(w.lengths, int64(len(w.values)-start))
	if w.count++; len(w.values)+w.count*len(emptyKey) < blockBytes {
		return nil
	}
	return w.endBlock()
}

func (w *writer) endBlock() error {
	w.out = serde.AppendVInt(append(w.out, w.marker[:]...), int64(w.count))
	keyLengths, keys := bytes.Repeat([]byte{byte(len(emptyKey))}, w.count), bytes.Repeat([]byte(emptyKey), w.count)
	for _, buffer := range [][]byte{keyLengths, keys, w.lengths, w.values} {
		compressed, err := w.packer.Pack(buffer)
		if err != nil {
			return err
		}
		w.out = serde.AppendSized(w.out, compressed)
	}
	w.count, w.lengths, w.values = 0, w.lengths[:0], w.values[:0]
	return w.flush()
}

func (w *writer) flush() error {
	_, err := w.file.Write(w.out)
	w.out = w.out[:0]
	return err
}

func (w *writer) Buffered() int64 {
	size := w.encoder.Size() + int64(cap(w.out)+cap(w.lengths)+cap(w.values))
	if w.codec != nil {
		size += w.codec.CompressorBytes + int64(cap(w.values))
	}
	return size
}

func (w *writer) Close() error {
	if w.count > 0 {
		return w.endBlock()
	}
	return w.flush()
}
