package serde

import (
	"hq/internal/fault"
	"hq/vector"
)

// A rowEncoder is the Encoder of a SerDe that builds one record at a time.
type rowEncoder struct {
	appendRow  func(dst []byte, b *vector.Batch, row int) ([]byte, error)
	textual    bool
	charset    *charset // nil for UTF-8
	transcoder transcoder
	run        Rows
}

func (e *rowEncoder) Size() int64 {
	return int64(cap(e.run.Data) + 8*cap(e.run.Spans) + cap(e.transcoder.rows.Data))
}

func (e *rowEncoder) Encode(b *vector.Batch, write func(Rows) error) (err error) {
	for row := 0; row < b.N && err == nil; {
		data, spans := e.run.Data[:0], e.run.Spans[:0]
		for ; row < b.N && len(data) < runBytes; row++ {
			start := len(data)
			if data, err = e.appendRow(data, b, row); err != nil {
				return err
			}
			if spans = append(spans, between(start, len(data))); e.textual {
				data = append(data, '\n')
			}
		}
		e.run = Rows{Data: data, Spans: spans}
		err = e.flush(write)
	}
	return err
}

func (e *rowEncoder) flush(write func(Rows) error) error {
	if e.charset == nil {
		return write(e.run)
	}
	if e.transcoder.transformer == nil {
		e.transcoder.transformer = e.charset.NewEncoder()
	}
	rows, err := e.transcoder.convert(e.run.Data, e.run.Spans)
	if err != nil {
		return fault.Errorf(fault.Runtime, "the row %.60q cannot be written in the table's encoding, %s",
			bytesOf(e.run.Data, e.run.Spans[len(rows.Spans)]), e.charset.name)
	}
	return write(rows)
}
