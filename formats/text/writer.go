package text

import (
	"bufio"
	"io"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

// Extension implements formats.WritableFormat.
func (Format) Extension(options *formats.WriteOptions) (string, error) {
	compression, err := codec.ForOutput(options.Env)
	if compression == nil {
		return "", err
	}
	return compression.Extension, nil
}

type writer struct {
	encoder    serde.Encoder
	out        io.Writer // the compressor, if there is one, or file
	compressor codec.Compressor
	file       *bufio.Writer
	footers    int
	fixedBytes int64
}

// NewWriter implements formats.WritableFormat. It writes the lines that the table's readers skip:
// the names of the columns, and then empty ones.
func (f Format) NewWriter(file io.Writer, options *formats.WriteOptions) (formats.Writer, error) {
	layout, err := newLayout(options.Env, options.Storage.Properties)
	if err != nil {
		return nil, err
	}
	if terminator := options.Storage.Properties[terminatorKey]; terminator != "" && terminator != "\n" {
		return nil, fault.Errorf(fault.Semantic, "writing a table that has the property %s is not supported", terminatorKey)
	}
	w := &writer{file: bufio.NewWriterSize(file, 32<<10), footers: layout.footers}
	w.out, w.fixedBytes = w.file, int64(w.file.Size())
	if w.encoder, err = f.SerDe.NewEncoder(options, true); err != nil {
		return nil, err
	}
	if err := w.compress(options.Env); err != nil {
		return nil, err
	}
	if layout.headers == 0 {
		return w, nil
	}
	if err := w.writeNames(f.SerDe, options); err != nil {
		return nil, err
	}
	return w, w.writeEmptyLines(layout.headers - 1)
}

func (w *writer) compress(env formats.Env) error {
	compression, err := codec.ForOutput(env)
	if compression == nil {
		return err
	}
	if w.compressor, err = compression.NewCompressor(); err != nil {
		return err
	}
	w.compressor.Reset(w.file)
	w.out, w.fixedBytes = w.compressor, w.fixedBytes+compression.CompressorBytes
	return nil
}

func (w *writer) writeNames(rows serde.SerDe, options *formats.WriteOptions) error {
	storage, names := formats.Storage{Properties: options.Storage.Properties}, vector.Batch{N: 1}
	for _, column := range options.Storage.Columns {
		storage.Columns = append(storage.Columns, formats.Column{Name: column.Name, Type: types.String})
		names.Cols = append(names.Cols, vector.Of(types.String, types.Value{Str: column.Name}))
	}
	newEncoder := rows.NewEncoder
	if rows == (serde.Simple{}) { // which would refuse a name that holds a delimiter
		newEncoder = serde.DelimitedJSON{}.NewEncoder
	}
	encoder, err := newEncoder(&formats.WriteOptions{Env: options.Env, Storage: &storage}, true)
	if err != nil {
		return err
	}
	return encoder.Encode(&names, w.writeRows)
}

func (w *writer) writeEmptyLines(n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		_, err = io.WriteString(w.out, "\n")
	}
	return err
}

func (w *writer) writeRows(rows serde.Rows) error {
	_, err := w.out.Write(rows.Data)
	return err
}

func (w *writer) Write(b *vector.Batch) error { return w.encoder.Encode(b, w.writeRows) }

func (w *writer) Buffered() int64 { return w.fixedBytes + w.encoder.Size() }

func (w *writer) Close() error {
	if err := w.writeEmptyLines(w.footers); err != nil {
		return err
	}
	if w.compressor != nil {
		if err := w.compressor.Close(); err != nil {
			return err
		}
	}
	return w.file.Flush()
}
