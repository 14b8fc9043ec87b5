// Command format adds a file format to hq from another module, and queries it.
//
//	go run . DIRECTORY
//
// Each byte of each file in the directory is one row.
package main

import (
	"context"
	"io"
	"log"
	"os"

	"hq/formats"
	"hq/inputformat"
	"hq/ql"
	"hq/vector"
	"hq/vector/types"
)

// byteFormat reads tables whose columns are integers. Every column holds the row's byte.
type byteFormat struct{}

func (byteFormat) NewReader(options *formats.ReadOptions) (formats.Reader, error) {
	columns := make([]*types.Type, len(options.Columns))
	for i, column := range options.Columns {
		columns[i] = types.BigInt
		if column != formats.OffsetColumn {
			columns[i] = options.Storage.Columns[column].Type
		}
	}
	return &byteReader{options: options, batch: vector.NewBatch(columns), buffer: make([]byte, options.BatchRows)}, nil
}

type byteReader struct {
	options *formats.ReadOptions
	batch   *vector.Batch
	buffer  []byte
}

// Read leaves the filters to hq, which also adds partition columns and INPUT__FILE__NAME.
func (r *byteReader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	for start < end {
		data := r.buffer[:min(end-start, int64(len(r.buffer)))]
		if _, err := io.ReadFull(io.NewSectionReader(f, start, end-start), data); err != nil {
			return err
		}
		r.batch.Reset()
		for i, column := range r.options.Columns {
			for row, value := range data {
				if column == formats.OffsetColumn {
					r.batch.Cols[i].AppendInt(start + int64(row))
				} else {
					r.batch.Cols[i].AppendInt(int64(value))
				}
			}
		}
		r.batch.N = len(data)
		if err := emit(r.batch); err != nil {
			return err
		}
		start += int64(len(data))
	}
	return nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: format DIRECTORY")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(directory string) error {
	warehouse, err := os.MkdirTemp("", "hq-format-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(warehouse)
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": warehouse, "hive.log.dir": warehouse})
	if err != nil {
		return err
	}
	defer engine.Close()
	engine.RegisterFormat(inputformat.Entry{
		Name: "bytes", InputFormat: "com.example.ByteInputFormat", OutputFormat: "com.example.ByteOutputFormat",
		SerDe: "com.example.ByteSerDe", Format: byteFormat{},
	})
	session := engine.NewSession()
	defer session.Close()
	if err := session.Set("hivevar:directory", directory); err != nil {
		return err
	}
	out := ql.Output{Text: func(lines []byte) error {
		_, err := os.Stdout.Write(lines)
		return err
	}}
	for _, statement := range []string{
		"CREATE EXTERNAL TABLE t (code int) STORED AS bytes LOCATION '${directory}'",
		"SELECT chr(code), count(*), min(BLOCK__OFFSET__INSIDE__FILE) FROM t WHERE code > 32 GROUP BY code ORDER BY code",
	} {
		if _, err := session.Execute(context.Background(), statement, out); err != nil {
			return err
		}
	}
	return nil
}
