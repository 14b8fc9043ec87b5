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
