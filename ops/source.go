package ops

import "context"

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

// Chain returns a source of the morsels of first, and then those of second.
func Chain(first, second Source) Source { return &chain{sources: [2]Source{first, second}} }

type chain struct {
	sources [2]Source
	current int
}

func (c *chain) NewReader(ctx context.Context) (_ Reader, err error) {
	r := &chainReader{chain: c}
	for i, source := range c.sources {
		if r.readers[i], err = source.NewReader(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

type chainReader struct {
	*chain
	readers [2]Reader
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
