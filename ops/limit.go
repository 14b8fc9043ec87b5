package ops

import (
	"errors"

	"hq/vector"
)

// Limit returns a source that skips offset rows of what fill puts in a sink, yields the next count,
// and then stops fill.
func Limit(offset, count int64, fill func(Sink) error) Source {
	return Serial(func(push Push) error {
		if count == 0 {
			return nil
		}
		enough := errors.New("the limit is reached") // each limit has its own, since they nest
		var part *vector.Batch
		err := fill(Stream(func(b *vector.Batch) error {
			skip := min(offset, int64(b.N))
			take := min(count, int64(b.N)-skip)
			offset, count = offset-skip, count-take
			if take == 0 {
				return nil
			}
			if take < int64(b.N) {
				part = vector.NewBatch(b.Types())
				part.Gather(b, vector.Sequence(nil, int(skip), int(take)))
				b = part
			}
			if err := push(b); err != nil || count > 0 {
				return err
			}
			return enough
		}))
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
}
