package orc

import (
	"errors"
	"fmt"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

const (
	// piece is how many values are read on the word of a length alone. More are allocated as they turn out to exist.
	piece       = 1 << 16
	maxElements = 1 << 26
)

var errElements = fmt.Errorf("the arrays or maps of one batch have over %d elements, or pass %d MB; lower hq.batch.rows",
	maxElements, columnar.MaxBatchBytes>>20)

// A parent is what the decoders of nested types share.
type parent struct {
	kids []*node
	held []*vector.Vector // what the kids last gave
	out  *vector.Vector
}

func newNestedDecoder(to *types.Type, kids []*node) decoder {
	p := parent{kids: kids, held: make([]*vector.Vector, len(kids)), out: vector.New(to)}
	switch to.Kind {
	case types.KindStruct:
		return &structDecoder{parent: p}
	case types.KindUnion:
		return &unionDecoder{parent: p, counts: make([]int, len(kids))}
	}
	return &listDecoder{parent: p}
}

// readKids makes out borrow the next n rows of each kid.
func (p *parent) readKids(n int) (err error) {
	for k := 0; k < len(p.kids) && err == nil; k++ {
		p.held[k], err = p.kids[k].readFlat(n)
	}
	if err == nil {
		p.out.Borrow(nil, p.held...)
	}
	return err
}

// streamless is part of a decoder that has no streams of its own.
type streamless struct{}

func (streamless) start(*stripe, *layout) error { return nil }
func (streamless) seek(*positions) error        { return nil }

// A fieldDecoder reads a struct as one of its fields.
type fieldDecoder struct {
	streamless
	field *node
}

func (d fieldDecoder) read(n int) (*vector.Vector, error) { return d.field.read(n) }

type structDecoder struct {
	streamless
	parent
}

func (d *structDecoder) read(n int) (*vector.Vector, error) {
	d.out.Resize(n)
	return d.out, d.readKids(n)
}

// A lengthReader reads the lengths of strings or lists.
type lengthReader struct {
	runReader
	values []int64
}

// readSpans makes v n adjoining spans, and returns their total length, or just over the limit.
func (l *lengthReader) readSpans(v *vector.Vector, n int, limit uint64) (int, error) {
	l.values = vector.Resized(l.values, n)
	if err := l.read(l.values); err != nil {
		return 0, err
	}
	v.Reset()
	v.N, v.Spans = n, vector.Resized(v.Spans, n)
	spans := v.Spans
	var total, all uint64
	for i, length := range l.values[:len(spans)] {
		spans[i] = vector.Span{Off: uint32(total), Len: uint32(length)}
		total, all = total+uint64(length), all|uint64(length)
	}
	if all>>31 != 0 {
		return 0, errors.New("a length is negative, or beyond 2 GB")
	}
	return int(min(total, limit+1)), nil
}

// A listDecoder reads arrays or maps.
type listDecoder struct {
	parent
	lengths lengthReader
}

func (d *listDecoder) start(s *stripe, l *layout) error {
	d.lengths.startInts(s.file, l, lengthStream, false)
	return nil
}

func (d *listDecoder) seek(p *positions) error { return d.lengths.seek(p) }

func (d *listDecoder) read(n int) (*vector.Vector, error) {
	total, err := d.lengths.readSpans(d.out, n, maxElements)
	switch {
	case err != nil:
		return nil, err
	case total > maxElements:
		return nil, errElements
	case total <= piece:
		return d.out, d.readKids(total)
	}
	for k, kid := range d.kids {
		for all := d.out.Kids[k]; all.N < total; {
			v, err := kid.read(min(total-all.N, piece))
			if err != nil {
				return nil, err
			}
			if all.AppendRange(v, 0, v.N); all.Size() > 2*columnar.MaxBatchBytes {
				return nil, errElements
			}
		}
	}
	return d.out, nil
}

type unionDecoder struct {
	parent
	tags   runReader
	values []int64
	counts []int // for each tag
}

func (d *unionDecoder) start(s *stripe, l *layout) error {
	d.tags.startBytes(s.file, l.streams[dataStream])
	return nil
}

func (d *unionDecoder) seek(p *positions) error { return d.tags.seek(p) }

func (d *unionDecoder) read(n int) (*vector.Vector, error) {
	d.values = vector.Resized(d.values, n)
	if err := d.tags.read(d.values); err != nil {
		return nil, err
	}
	clear(d.counts)
	for _, stored := range d.values {
		tag := int(byte(stored))
		if tag >= len(d.kids) || d.kids[tag].element == nil {
			return nil, fmt.Errorf("a union has no alternative %d", tag)
		}
		d.counts[tag]++
	}
	for tag, kid := range d.kids {
		var err error
		if d.held[tag], err = kid.read(d.counts[tag]); err != nil {
			return nil, err
		}
	}
	clear(d.counts)
	d.out.Reset()
	for _, stored := range d.values {
		tag := int(byte(stored))
		d.out.Kids[tag].AppendRow(d.held[tag], d.counts[tag])
		d.out.EndUnion(tag)
		d.counts[tag]++
	}
	return d.out, nil
}
