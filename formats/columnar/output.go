package columnar

import (
	"hq/formats"
	"hq/vector"
)

// An Output is the batch that a reader makes of its window. It reads a column only when a filter or
// the caller needs it, and again only if the window has narrowed since. It belongs to one reader.
type Output struct {
	Batch vector.Batch

	window *Window
	read   func(column int) (*vector.Vector, error)
	held   []int // for each column, the rows that it has of the window; zero if it is stale
	passed vector.Bitmap
}

// NewOutput returns an Output of so many columns, all nil. read returns the kept rows of w for one of them.
func NewOutput(columns int, w *Window, read func(column int) (*vector.Vector, error)) Output {
	return Output{Batch: vector.Batch{Cols: make([]*vector.Vector, columns)}, window: w, read: read, held: make([]int, columns)}
}

// Forget marks every column stale, for a new window.
func (o *Output) Forget() { clear(o.held) }

// Apply narrows the window to the rows that pass a filter, which uses the given columns.
func (o *Output) Apply(filter formats.Filter, columns []int) error {
	for _, i := range columns {
		if err := o.fill(i); err != nil {
			return err
		}
	}
	o.Batch.N = o.window.Count
	if err := filter.Select(&o.Batch, &o.passed); err != nil {
		return err
	}
	o.window.Narrow(o.passed)
	return nil
}

// Emit passes on the kept rows of the first outputs columns.
func (o *Output) Emit(outputs int, emit func(*vector.Batch) error) error {
	for i := range outputs {
		if err := o.fill(i); err != nil {
			return err
		}
	}
	o.Batch.N = o.window.Count
	return emit(&o.Batch)
}

func (o *Output) fill(i int) error {
	if o.held[i] == o.window.Count {
		return nil
	}
	v, err := o.read(i)
	if err == nil {
		o.Batch.Cols[i], o.held[i] = v, o.window.Count
	}
	return err
}
