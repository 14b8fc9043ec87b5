package ops

import (
	"hq/vector"
)

// Closing returns the rows of a function that may give more once it has seen all of its input, which
// fill puts in a sink. As in Hive, those are joined to the last row.
func (g Generate) Closing(fill func(Sink) error) Source {
	return Serial(func(next Push) error {
		w, push, err := g.start(next)
		if err != nil {
			return err
		}
		last := vector.NewBatch(g.Kept)
		for _, col := range last.Cols {
			col.AppendNull()
		}
		err = fill(Stream(func(b *vector.Batch) error {
			last.Reset()
			last.AppendRange(b, b.N-1, b.N)
			return push(b)
		}))
		if err != nil {
			return err
		}
		w.input = last
		return w.call.Finish(g.Env.BatchRows, w.join)
	})
}
