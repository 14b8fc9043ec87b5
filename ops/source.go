package ops

import (
	"context"

	"hq/vector"
)

// ReadMorsel pushes the rows of one morsel.
type ReadMorsel func(morsel int, push Push) error

// Morsels returns a source of n morsels. newReader gives each worker its own way to read them.
func Morsels(n int, newReader func() ReadMorsel) Source {
	return &morsels{n: n, newReader: newReader}
}

// Serial returns a source whose one morsel is all that read pushes.
func Serial(read func(Push) error) Source {
	return Morsels(1, func() ReadMorsel {
		return func(_ int, push Push) error { return read(push) }
	})
}

type morsels struct {
	n, next   int
	newReader func() ReadMorsel
}

func (m *morsels) NewReader(context.Context) (Reader, error) { return &morselReader{source: m}, nil }

type morselReader struct {
	source *morsels
	morsel int
	read   ReadMorsel
}

func (r *morselReader) Claim() (bool, error) {
	r.morsel = r.source.next
	r.source.next++
	return r.morsel < r.source.n, nil
}

func (r *morselReader) Read(push Push) error {
	if r.read == nil {
		r.read = r.source.newReader()
	}
	return r.read(r.morsel, push)
}

func (r *morselReader) Close() {}

// Chain returns a source of the morsels of each of sources in turn.
func Chain(sources []Source) Source { return &chain{sources: sources} }

type chain struct {
	sources []Source
	current int
}

func (c *chain) NewReader(ctx context.Context) (Reader, error) {
	r := &chainReader{chain: c}
	for _, source := range c.sources {
		reader, err := source.NewReader(ctx)
		if err != nil {
			r.Close()
			return nil, err
		}
		r.readers = append(r.readers, reader)
	}
	return r, nil
}

type chainReader struct {
	*chain
	readers []Reader
	claimed Reader
}

func (r *chainReader) Claim() (bool, error) {
	for ; r.current < len(r.readers); r.current++ {
		r.claimed = r.readers[r.current]
		if claimed, err := r.claimed.Claim(); claimed || err != nil {
			return claimed, err
		}
	}
	return false, nil
}

func (r *chainReader) Read(push Push) error { return r.claimed.Read(push) }

func (r *chainReader) Close() {
	for _, reader := range r.readers {
		reader.Close()
	}
}

// Through returns a source of what the operators make of each morsel of source.
func Through(source Source, operators []Operator) Source { return throughSource{source, operators} }

type throughSource struct {
	source    Source
	operators []Operator
}

func (s throughSource) NewReader(ctx context.Context) (Reader, error) {
	r := new(throughReader)
	var err error
	if r.enter, err = startAll(s.operators, func(b *vector.Batch) error { return r.leave(b) }); err != nil {
		return nil, err
	}
	r.Reader, err = s.source.NewReader(ctx)
	return r, err
}

type throughReader struct {
	Reader
	enter, leave Push
}

func (r *throughReader) Read(push Push) error {
	r.leave = push
	return r.Reader.Read(r.enter)
}

// OneMorsel returns a source whose one morsel is all those of source, which workers read.
func OneMorsel(ctx context.Context, source Source, workers int) Source {
	return Serial(func(push Push) error { return drain(ctx, source, workers, push) })
}

// drain pushes every morsel of source, in order.
func drain(ctx context.Context, source Source, workers int, push Push) error {
	flow := NewFlow(ctx, Stream(push), workers)
	if err := flow.Run(source, nil); err != nil {
		return err
	}
	return flow.Close()
}
