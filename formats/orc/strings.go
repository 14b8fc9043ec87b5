package orc

import (
	"fmt"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A stringDecoder reads strings or binaries, which each stripe stores directly or as codes into a dictionary.
type stringDecoder struct {
	trims bool // the file pads its values, and the table's type wants no padding
	cuts  bool // a value may be too long for the table's type

	data    stream
	lengths lengthReader
	direct  *vector.Vector

	coded      bool
	size       int64
	loaded     bool
	dictionary *vector.Vector // with a NULL after its values
	id         uint64
	codes      runReader
	wideCodes  []int64
	out        *vector.Vector
}

func newStringDecoder(from, to *types.Type) *stringDecoder {
	return &stringDecoder{
		trims:  to.Kind == types.KindChar || from.Kind == types.KindChar && to.IsText(),
		cuts:   to.Length > 0 && (from.Length == 0 || from.Length > to.Length),
		direct: vector.New(to), dictionary: vector.New(to), out: vector.New(to),
	}
}

func (d *stringDecoder) start(s *stripe, l *layout) error {
	d.coded, d.size, d.loaded = l.encoding&withDictionary != 0, l.dictionarySize, false
	d.lengths.startInts(s.file, l, lengthStream, false)
	if d.coded {
		d.codes.startInts(s.file, l, dataStream, false)
		d.data.start(s.file, l.streams[dictionaryStream])
	} else {
		d.data.start(s.file, l.streams[dataStream])
	}
	return nil
}

func (d *stringDecoder) seek(p *positions) error {
	if d.coded {
		return d.codes.seek(p)
	}
	if err := d.data.seek(p); err != nil {
		return err
	}
	return d.lengths.seek(p)
}

func (d *stringDecoder) read(n int) (*vector.Vector, error) {
	if !d.coded {
		return d.direct, d.readDirect(n)
	}
	if err := d.loadDictionary(); err != nil {
		return nil, err
	}
	d.wideCodes = vector.Resized(d.wideCodes, n)
	if err := d.codes.read(d.wideCodes); err != nil {
		return nil, err
	}
	d.out.SetDictionary(d.dictionary, d.id, n)
	if largest := kernel.NarrowInts(d.out.Codes, d.wideCodes); int64(largest) >= d.size {
		return nil, fmt.Errorf("code %d is beyond a dictionary of %d values", largest, d.size)
	}
	return d.out, nil
}

// readDirect makes d.direct the next n strings, in the stream's own memory.
func (d *stringDecoder) readDirect(n int) error {
	v := d.direct
	total, err := d.lengths.readSpans(v, n, columnar.MaxBatchBytes)
	if err != nil {
		return err
	}
	if total > columnar.MaxBatchBytes {
		return columnar.ErrBatchSize
	}
	data, err := d.data.take(total)
	if err != nil {
		return err
	}
	v.Borrow(data)
	for i := 0; i < n && d.cuts; i++ {
		v.Spans[i].Len = uint32(len(types.FitText(v.Type, v.Bytes(i))))
	}
	for i := 0; i < n && d.trims; i++ {
		for span := &v.Spans[i]; span.Len > 0 && data[span.Off+span.Len-1] == ' '; {
			span.Len--
		}
	}
	return nil
}

func (d *stringDecoder) loadDictionary() error {
	if d.loaded {
		return nil
	}
	all := d.dictionary
	for all.Reset(); int64(all.N) < d.size; {
		if err := d.readDirect(int(min(d.size-int64(all.N), vector.BatchRows))); err != nil {
			return err
		}
		if all.AppendRange(d.direct, 0, d.direct.N); len(all.Data) > columnar.MaxBatchBytes || all.N > maxElements {
			return fmt.Errorf("a dictionary passes %d MB or %d values", columnar.MaxBatchBytes>>20, maxElements)
		}
	}
	all.AppendNull()
	d.loaded, d.id = true, vector.NewBaseID()
	return nil
}
