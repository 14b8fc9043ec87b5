package formats

// An Expecter is a File that is slow to answer, and reads ahead if it is told what will be wanted.
type Expecter interface {
	// Expect announces a stretch that may be read from its start onwards, such as a column of a row
	// group. The calls between two reads together replace all that was expected before. Until the first
	// call, a Reader is expected to read its whole piece in order.
	Expect(offset, size int64)
}

// Expect tells f, if it is an Expecter. Nothing is fetched until one of the stretches is read.
func Expect(f File, offset, size int64) {
	if expecter, ok := f.(Expecter); ok {
		expecter.Expect(offset, size)
	}
}
