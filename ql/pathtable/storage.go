package pathtable

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"hq/formats"
	"hq/formats/infer"
	"hq/inputformat"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ops"
	"hq/vector"
	"hq/vector/types"
)

const (
	// mostSampled files are looked at, spread evenly, unless the option asks for all.
	mostSampled = 128
	// requestsInFlight is how many of them are opened at once.
	requestsInFlight = 32
	// The start of a file is fetched once, in parallel with the others. Of a remote one, it is most of its sample.
	localHeadBytes, remoteHeadBytes = 64, 256 << 10
)

// The formats that name no columns, as the option and messages spell them.
const (
	csvFormat, jsonFormat = "csv", "json"
	textFormat            = "text" // either of those
	sequenceFormat        = "sequencefile"
	rcFormat              = "rcfile"
)

// A sampler infers a table from some of its files.
type sampler struct {
	ctx     context.Context
	env     inputformat.Env
	options map[string]string
	files   []sampledFile
}

type sampledFile struct {
	inputformat.File
	head   []byte
	format string
}

// A headedFile is a file whose start is in memory.
type headedFile struct {
	formats.File
	head []byte
}

func (f *headedFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset+int64(len(p)) > int64(len(f.head)) && int64(len(f.head)) < f.Size() {
		return f.File.ReadAt(p, offset)
	}
	return bytes.NewReader(f.head).ReadAt(p, offset)
}

func inferStorage(ctx context.Context, env inputformat.Env, files []inputformat.File, options map[string]string) (*formats.Storage, error) {
	s, n := &sampler{ctx: ctx, env: env, options: options}, len(files)
	if options[infer.SampleOption] == "" {
		n = min(n, mostSampled)
	}
	for i := range n {
		s.files = append(s.files, sampledFile{File: files[i*(len(files)-1)/max(n-1, 1)]})
	}
	format, err := s.findFormat()
	if err == nil {
		err = infer.CheckOptions(options, format)
	}
	switch {
	case err != nil:
		return nil, err
	case format == csvFormat:
		return s.inferText(infer.CSVTable, inputformat.InferredCSV)
	case format == jsonFormat:
		return s.inferText(infer.JSONTable, inputformat.InferredJSON)
	case format == sequenceFormat:
		return s.countFields()
	}
	entry, known := env.Formats.StoredAs(format)
	describer, ok := entry.Format.(formats.Describer)
	if !known {
		return nil, fault.Errorf(fault.Semantic, "the option 'format' is %q, and must be csv, json, parquet, orc, avro or sequencefile", format)
	} else if !ok {
		return nil, fault.Corrupt(s.files[0].Location, -1, "the format %s does not record its columns; declare them with CREATE EXTERNAL TABLE", format)
	}
	storage := storageOf(entry)
	described, err := s.describe(describer, storage)
	if storage.Properties[formats.InferredProperty] = formats.FromAllFiles; described < len(files) {
		storage.Properties[formats.InferredProperty] = formats.FromSomeFiles
	}
	return storage, err
}

func storageOf(entry inputformat.Entry) *formats.Storage {
	return &formats.Storage{InputFormat: entry.InputFormat, OutputFormat: entry.OutputFormat, SerDe: entry.SerDe, Properties: map[string]string{}}
}

func (s *sampler) with(i int, use func(formats.File) error) error {
	return s.files[i].With(s.ctx, s.env.FS, func(f formats.File) error { return use(&headedFile{f, s.files[i].head}) })
}

func (s *sampler) each(use func(i int, f formats.File) error) error {
	workers := requestsInFlight
	if vfs.IsLocal(s.files[0].Location) {
		workers = s.env.Threads
	}
	return ops.Parallel(workers, len(s.files), func(i int) error {
		return s.with(i, func(f formats.File) error { return use(i, f) })
	})
}

// findFormat returns the format of most files, and leaves only those in the sample. The others fail a
// query that reads them.
func (s *sampler) findFormat() (string, error) {
	err := s.each(func(i int, f formats.File) error {
		head, err := inputformat.Head(f, localHeadBytes)
		s.files[i].format = s.recognize(head)
		if err == nil && s.files[i].format == textFormat && !vfs.IsLocal(f.Name()) && len(s.files) <= mostSampled {
			s.files[i].head, err = inputformat.Head(f, remoteHeadBytes)
		}
		return err
	})
	if given := strings.ToLower(s.options[infer.FormatOption]); err != nil || given != "" {
		return given, err
	}
	counts, format := map[string]int{}, textFormat
	for _, f := range s.files {
		if counts[f.format]++; counts[f.format] > counts[format] || counts[f.format] == counts[format] && format == textFormat {
			format = f.format
		}
	}
	kept := s.files[:0]
	for _, f := range s.files {
		if f.format == format {
			kept = append(kept, f)
		}
	}
	if s.files = kept; format != textFormat {
		return format, nil
	}
	return s.findTextFormat()
}

func (s *sampler) recognize(head []byte) string {
	switch entry, ok := s.env.Formats.Recognize(head); {
	case ok:
		return entry.Name
	case bytes.HasPrefix(head, []byte("RCF\x01")), bytes.HasPrefix(head, []byte("SEQ\x06")) && bytes.Contains(head, []byte("RCFile$KeyBuffer")):
		return rcFormat
	case len(head) > 3 && bytes.HasPrefix(head, []byte("SEQ")) && head[3] < '\t':
		return sequenceFormat
	}
	return textFormat
}

// findTextFormat goes by the first file that is not blank.
func (s *sampler) findTextFormat() (format string, err error) {
	for i := 0; i < len(s.files) && format == "" && err == nil; i++ {
		err = s.with(i, func(f formats.File) error {
			format, err = infer.TextFormat(f, s.options)
			return err
		})
	}
	return cmp.Or(format, csvFormat), err
}

func (s *sampler) formatEnv() formats.Env {
	return formats.NewEnv(s.env.Call.Settings, s.env.Call.Zone, s.env.Warn)
}

func (s *sampler) inferText(find func(infer.Sample) (*infer.Table, error), serDe string) (*formats.Storage, error) {
	table, err := find(infer.Sample{Env: s.formatEnv(), Files: len(s.files), With: s.with, Options: s.options})
	if err != nil {
		return nil, err
	}
	entry, _ := s.env.Formats.StoredAs("textfile")
	storage := storageOf(entry)
	storage.SerDe, storage.Columns, storage.Properties = serDe, table.Columns, table.Properties
	return storage, nil
}

// describe gives a storage the columns of the files, matched by name, and returns how many files it could
// read. One that is damaged is left to fail a query that reads it.
func (s *sampler) describe(describer formats.Describer, storage *formats.Storage) (described int, err error) {
	schemas, failures := make([][]formats.Column, len(s.files)), make([]error, len(s.files))
	err = s.each(func(i int, f formats.File) error {
		schemas[i], failures[i] = describer.Describe(f)
		return nil
	})
	positions, origins := map[string]int{}, map[string]int{} // a column's place, and the last file that had it
	for i, columns := range schemas {
		if failures[i] == nil {
			described++
		}
		for _, column := range columns {
			position, known := positions[column.Name]
			if !known {
				positions[column.Name], origins[column.Name] = len(storage.Columns), i
				storage.Columns = append(storage.Columns, column)
				continue
			}
			earlier, origin := &storage.Columns[position], origins[column.Name]
			wide := inputformat.Widen(earlier.Type, column.Type)
			if origin == i {
				return 0, fault.Corrupt(s.files[i].Location, -1, "it has two columns named %s, if case is ignored", column.Name)
			} else if wide == nil {
				return 0, fault.Corrupt(s.files[i].Location, -1, "column %s is %s, and in %s it is %s; query them apart, or declare a table",
					column.Name, column.Type, s.files[origin].Location, earlier.Type)
			}
			earlier.Type, origins[column.Name] = wide, i
		}
	}
	if described == 0 {
		err = cmp.Or(err, failures[0])
	}
	return described, err
}

// countFields makes a STRING column of each field that the first records of a SequenceFile have, if they are Hive's text.
func (s *sampler) countFields() (*formats.Storage, error) {
	entry, _ := s.env.Formats.StoredAs(sequenceFormat)
	storage := storageOf(entry)
	// The last column keeps any more fields that a later record has.
	storage.Properties["serialization.last.column.takes.rest"] = "true"
	storage.Columns = []formats.Column{{Name: "_c0", Type: types.String}}
	whole := *storage
	reader, err := entry.Format.NewReader(&formats.ReadOptions{Env: s.formatEnv(), Storage: &whole, Columns: []int{0}, Outputs: 1})
	if err != nil {
		return nil, err
	}
	return storage, s.with(0, func(f formats.File) error {
		err := reader.Read(f, 0, f.Size(), func(b *vector.Batch) error {
			for i := range b.N {
				record := b.Cols[0].Bytes(i)
				if !utf8.Valid(record) || bytes.IndexByte(record, 0) >= 0 {
					return errors.New("its records are not text; declare their SerDe and columns with CREATE EXTERNAL TABLE")
				}
				for c, last := len(storage.Columns), bytes.Count(record, []byte{1}); c <= last; c++ {
					storage.Columns = append(storage.Columns, formats.Column{Name: "_c" + strconv.Itoa(c), Type: types.String})
				}
			}
			return io.EOF
		})
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
}
