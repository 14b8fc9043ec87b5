package rcfile

import (
	"crypto/rand"
	"encoding/binary"
	"io"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/vector"
)

// A group ends with the batch that takes it past Hive's default size, or past a number of rows that
// keeps the lengths of empty cells within bounds.
const groupBytes, groupRows = 4 << 20, 1 << 20

type writer struct {
	header
	file    io.Writer
	packer  *codec.Packer
	writers []columnWriter

	rows, bytes      int
	out, key, values []byte // out waits for the file
	wroteGroup       bool
}

type columnWriter struct {
	encode          serde.CellEncoder
	data, lengths   []byte
	length, repeats int // of the current run, which has yet to start if length is negative
}

// Extension implements formats.WritableFormat. The codec is named inside the file.
func (Format) Extension(*formats.WriteOptions) (string, error) { return "", nil }

// NewWriter implements formats.WritableFormat.
func (f Format) NewWriter(file io.Writer, options *formats.WriteOptions) (_ formats.Writer, err error) {
	w := &writer{file: file, header: header{columns: len(options.Storage.Columns)}}
	for _, column := range options.Storage.Columns {
		encode, err := f.SerDe.NewCellEncoder(options, column)
		if err != nil {
			return nil, err
		}
		w.writers = append(w.writers, columnWriter{encode: encode, length: -1})
	}
	if w.codec, err = codec.ForOutput(options.Env); w.codec != nil {
		if w.codec.Extension == ".bz2" {
			return nil, fault.Errorf(fault.Semantic, "writing an RCFile with %s is not supported, since Hive reads no rows from one; set %s to another codec",
				w.codec.Class, conf.OutputCodec.Name())
		}
		w.packer, err = w.codec.NewPacker()
	}
	rand.Read(w.marker[copy(w.marker[:], syncEscape):])
	w.out = w.append(nil)
	return w, err
}

func (w *writer) Write(b *vector.Batch) error {
	for c := range w.writers {
		column := &w.writers[c]
		cells, err := column.encode(b.Cols[c])
		if err != nil {
			return err
		}
		for _, cell := range cells.Spans {
			if w.bytes += int(cell.Len); w.bytes > serde.MaxRecord {
				return fault.Errorf(fault.Runtime, "a row group of an RCFile would be over the limit of %d MB; lower hq.batch.rows", serde.MaxRecord>>20)
			}
			column.add(cells.Data[cell.Off : cell.Off+cell.Len])
		}
	}
	if w.rows += b.N; w.bytes < groupBytes && w.rows < groupRows {
		return nil
	}
	return w.flush()
}

func (c *columnWriter) add(cell []byte) {
	if c.data = append(c.data, cell...); len(cell) == c.length {
		c.repeats++
		return
	}
	c.endRun()
	c.length, c.lengths = len(cell), serde.AppendVInt(c.lengths, int64(len(cell)))
}

func (c *columnWriter) endRun() {
	if c.repeats > 0 {
		c.lengths = serde.AppendVInt(c.lengths, ^int64(c.repeats))
	}
	c.length, c.repeats = -1, 0
}

func (w *writer) pack(data []byte) ([]byte, error) {
	if w.packer == nil {
		return data, nil
	}
	return w.packer.Pack(data)
}

// endGroup moves the rows to out and values.
func (w *writer) endGroup() error {
	w.key = serde.AppendVInt(w.key[:0], int64(w.rows))
	for c := range w.writers {
		column := &w.writers[c]
		stored, err := w.pack(column.data)
		if err != nil {
			return err
		}
		column.endRun()
		w.values = append(w.values, stored...)
		w.key = serde.AppendSized(serde.AppendVInt(serde.AppendVInt(w.key, int64(len(stored))), int64(len(column.data))), column.lengths)
		column.data, column.lengths = column.data[:0], column.lengths[:0]
	}
	stored, err := w.pack(w.key)
	if w.wroteGroup {
		w.out = append(w.out, w.marker[:]...)
	}
	for _, length := range [...]int{len(w.key) + len(w.values), len(w.key), len(stored)} {
		w.out = binary.BigEndian.AppendUint32(w.out, uint32(length))
	}
	w.out, w.rows, w.bytes, w.wroteGroup = append(w.out, stored...), 0, 0, true
	return err
}

func (w *writer) flush() (err error) {
	if w.rows > 0 {
		err = w.endGroup()
	}
	for _, data := range [...][]byte{w.out, w.values} {
		if err == nil {
			_, err = w.file.Write(data)
		}
	}
	w.out, w.values = w.out[:0], w.values[:0]
	return err
}

func (w *writer) Buffered() int64 {
	size := int64(cap(w.out) + cap(w.key) + cap(w.values))
	for c := range w.writers {
		size += int64(cap(w.writers[c].data) + cap(w.writers[c].lengths))
	}
	if w.codec != nil {
		size += w.codec.CompressorBytes
	}
	return size
}

func (w *writer) Close() error { return w.flush() }
