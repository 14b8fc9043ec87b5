package yarn

import (
	"context"
	"errors"
	"io"
	"strconv"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/ops"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A stage stores its rows as block-compressed SequenceFiles, of which each record is an encoded batch.

func storedLayout() *formats.Storage {
	return &formats.Storage{
		InputFormat:  "org.apache.hadoop.mapred.SequenceFileInputFormat",
		OutputFormat: "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
		SerDe:        "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe",
		Columns:      []formats.Column{{Name: "batch", Type: types.Binary}},
	}
}

// storedSpec returns the scan of the records in some files, of which there must be one.
func storedSpec(files []inputformat.Piece) *inputformat.Spec {
	return &inputformat.Spec{
		Columns: []inputformat.Column{{Ref: expr.Column(1, "batch", types.Binary)}}, Outputs: 1,
		Parts: []inputformat.Part{{Location: vfs.Dir(files[0].File), Storage: storedLayout(), Pieces: files}},
	}
}

// readStored passes read the rows in some files.
func readStored(ctx context.Context, env inputformat.Env, files []inputformat.Piece, columns []*types.Type, read func(ops.Source) error) error {
	if len(files) == 0 {
		return nil
	}
	scan, err := inputformat.Open(ctx, env, storedSpec(files))
	if err != nil {
		return err
	}
	defer scan.Close()
	return read(storedRows{scan, columns})
}

type storedRows struct {
	records ops.Source
	columns []*types.Type
}

func (s storedRows) NewReader(ctx context.Context) (ops.Reader, error) {
	records, err := s.records.NewReader(ctx)
	return storedReader{records, vector.NewBatch(s.columns)}, err
}

type storedReader struct {
	ops.Reader
	rows *vector.Batch
}

func (r storedReader) Read(push ops.Push) error {
	return r.Reader.Read(func(records *vector.Batch) error {
		for i := range records.N {
			holder, at := records.Cols[0].At(i)
			if err := decodeInto(r.rows, holder.Bytes(at), push); err != nil {
				return err
			}
		}
		return nil
	})
}

// A storer writes the rows of one attempt at a task. A file ends at the size of a split, so that none needs cutting.
type storer struct {
	ctx    context.Context
	env    inputformat.Env
	prefix string // of the files' locations
	rows   *vector.Batch
	record *vector.Batch

	files  []inputformat.Piece
	raw    io.WriteCloser // nil between files
	writer formats.Writer
}

// storeRows writes what fill puts in a sink to files whose locations start with prefix.
func storeRows(ctx context.Context, env inputformat.Env, prefix string, columns []*types.Type, fill func(ops.Sink) error) ([]inputformat.Piece, error) {
	s := &storer{ctx: ctx, env: env, prefix: prefix, rows: vector.NewBatch(columns), record: vector.NewBatch([]*types.Type{types.Binary})}
	batchRows, fileBytes := conf.BatchRows.Get(env.Call.Settings), conf.SplitMaxSize.Get(env.Call.Settings)
	err := fill(ops.Stream(func(b *vector.Batch) (err error) {
		if s.rows.N+b.N > batchRows {
			err = s.writeRecord()
		}
		if err == nil && s.raw != nil && fileBytes > 0 && s.files[len(s.files)-1].Size >= fileBytes {
			err = s.endFile()
		}
		s.rows.AppendRange(b, 0, b.N)
		return err
	}))
	if err == nil {
		err = s.writeRecord()
	}
	if s.raw != nil {
		err = errors.Join(err, s.endFile())
	}
	return s.files, err
}

func (s *storer) writeRecord() error {
	if s.rows.N == 0 {
		return nil
	}
	if s.raw == nil {
		if err := s.startFile(); err != nil {
			return err
		}
	}
	s.record.Reset()
	cell := s.record.Cols[0]
	cell.Data, s.record.N = s.rows.Encode(cell.Data), 1
	cell.EndBytes(0)
	s.rows.Reset()
	return s.writer.Write(s.record)
}

func (s *storer) startFile() error {
	format, err := s.env.Formats.LookupWritable(storedLayout())
	if err != nil {
		return err
	}
	settings := conf.Of(conf.CompressOutput.Name(), "true", conf.OutputCompressionType.Name(), "BLOCK",
		conf.OutputCodec.Name(), "org.apache.hadoop.io.compress.SnappyCodec")
	options := &formats.WriteOptions{Env: formats.NewEnv(settings, s.env.Call.Zone, s.env.Warn), Storage: storedLayout()}
	if s.writer, err = format.NewWriter(s, options); err != nil {
		return err
	}
	location := s.prefix + "-" + strconv.Itoa(len(s.files))
	raw, err := s.env.FS.Create(s.ctx, location)
	if err == nil {
		s.raw, s.files = raw, append(s.files, inputformat.Piece{File: location})
	}
	return err
}

// Write takes the bytes of the open file.
func (s *storer) Write(p []byte) (int, error) {
	file := &s.files[len(s.files)-1]
	file.Size += int64(len(p))
	file.End = file.Size
	return s.raw.Write(p)
}

func (s *storer) endFile() error {
	err := errors.Join(s.writer.Close(), s.raw.Close())
	s.raw = nil
	return err
}
