package parquet

import (
	"encoding/binary"
	"io"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/lz4"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hq/formats"
	"hq/formats/columnar"
	"hq/internal/fault"
	"hq/vector"
)

// A row group ends at either size. It is the unit of parallel reading, and is held in memory until it is written.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

// createdBy has the form that parquet-mr needs to trust statistics. As it does not name parquet-mr,
// no version of Hive shifts the file's timestamps.
const createdBy = "hq version 1.0.0 (build go)"

// A compressor returns the compressed form of src, reusing dst.
type compressor func(dst, src []byte) ([]byte, error)

// The codecs keep pools of their encoders, which all writers share.
var (
	gzipCodec = gzip.Codec{Level: gzip.DefaultCompression}
	zstdCodec zstd.Codec
	lz4Codec  lz4.Codec
)

func chooseCompression(options *formats.WriteOptions) (format.CompressionCodec, compressor, error) {
	switch name := columnar.Option(options.Env, options.Storage, "parquet.compression"); strings.ToUpper(name) {
	case "", "UNCOMPRESSED", "NONE":
		return format.Uncompressed, nil, nil
	case "SNAPPY":
		return format.Snappy, func(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst[:cap(dst)], src), nil }, nil
	case "GZIP":
		return format.Gzip, gzipCodec.Encode, nil
	case "ZSTD":
		return format.Zstd, zstdCodec.Encode, nil
	case "LZ4", "LZ4_RAW": // readers disagree on the framing of the codec that is called LZ4
		return format.Lz4Raw, lz4Codec.Encode, nil
	default:
		return 0, nil, fault.Errorf(fault.Semantic, "parquet.compression is %q; hq writes UNCOMPRESSED, SNAPPY, GZIP, ZSTD and LZ4_RAW", name)
	}
}

// Extension is empty, as in Hive. It fails where NewWriter would.
func (f Format) Extension(options *formats.WriteOptions) (string, error) {
	_, err := f.NewWriter(io.Discard, options)
	return "", err
}

// NewWriter starts a file on w.
func (Format) NewWriter(w io.Writer, options *formats.WriteOptions) (formats.Writer, error) {
	fw := &writer{out: w}
	var err error
	if fw.encoder.codec, fw.encoder.compress, err = chooseCompression(options); err != nil {
		return nil, err
	}
	columns := options.Storage.Columns
	fw.layout.schema = []format.SchemaElement{{Name: "hive_schema", NumChildren: thrift.New(int32(len(columns)))}}
	for _, column := range columns {
		s, err := fw.layout.add(column.Name, column.Type, format.Optional, nesting{})
		if err != nil {
			return nil, fault.Errorf(fault.Semantic, "column %s: %w", column.Name, err)
		}
		fw.columns = append(fw.columns, s)
	}
	return fw, nil
}

type writer struct {
	layout  layout
	columns []*shredder
	encoder pageEncoder
	out     io.Writer
	offset  int64
	rows    int64 // that wait in the leaves
	groups  []format.RowGroup
}

func (w *writer) Write(b *vector.Batch) error {
	for c, s := range w.columns {
		if err := s.addColumn(b.Cols[c]); err != nil {
			return err
		}
	}
	w.rows += int64(b.N)
	waiting := 0
	for _, l := range w.layout.leaves {
		if err := l.endBatch(b.N, &w.encoder); err != nil {
			return err
		}
		waiting += l.waiting()
	}
	if w.rows >= groupRows || waiting >= groupBytes {
		return w.flush()
	}
	return nil
}

func (w *writer) Buffered() int64 {
	size := int64(cap(w.encoder.body) + cap(w.encoder.compressed))
	for _, l := range w.layout.leaves {
		size += l.size()
	}
	return size
}

func (w *writer) flush() error {
	if w.offset == 0 {
		if err := w.write([]byte(magic)); err != nil {
			return err
		}
	}
	if w.rows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: w.rows, FileOffset: w.offset, Ordinal: int16(len(w.groups))}
	for _, l := range w.layout.leaves {
		metadata, pages, err := l.finish(&w.encoder, w.offset)
		if err == nil {
			err = w.write(pages)
		}
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: metadata})
		group.TotalByteSize += metadata.TotalUncompressedSize
		group.TotalCompressedSize += metadata.TotalCompressedSize
	}
	w.groups, w.rows = append(w.groups, group), 0
	return nil
}

func (w *writer) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	metadata := format.FileMetaData{
		Version: 1, Schema: w.layout.schema, RowGroups: append([]format.RowGroup{}, w.groups...), CreatedBy: createdBy,
		// Timestamps are stored as their clock times, and dates as all readers but Hive take for granted.
		KeyValueMetadata: []format.KeyValue{{Key: zoneKey, Value: "UTC"}, {Key: prolepticKey, Value: "true"}, {Key: legacyZonesKey, Value: "false"}},
	}
	for _, group := range w.groups {
		metadata.NumRows += group.NumRows
	}
	for range w.layout.leaves {
		metadata.ColumnOrders = append(metadata.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	encoded, err := thrift.Marshal(&thrift.CompactProtocol{}, &metadata)
	if err != nil {
		return err
	}
	return w.write(append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...))
}

func (w *writer) write(data []byte) error {
	_, err := w.out.Write(data)
	w.offset += int64(len(data))
	return err
}

// A pageEncoder compresses the pages of all the columns of a file.
type pageEncoder struct {
	codec            format.CompressionCodec
	compress         compressor
	body, compressed []byte
}

// encode returns the two parts of the page whose contents are in e.body. They are valid until the next call.
func (e *pageEncoder) encode(header format.PageHeader) (encoded, stored []byte, err error) {
	stored = e.body
	if e.compress != nil {
		if e.compressed, err = e.compress(e.compressed, e.body); err != nil {
			return nil, nil, err
		}
		stored = e.compressed
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(e.body)), int32(len(stored))
	encoded, err = thrift.Marshal(&thrift.CompactProtocol{}, &header)
	return encoded, stored, err
}
