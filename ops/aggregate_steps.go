package ops

import (
	"hq/ops/agg"
	"hq/vector"
)

// combinedGroups is the most groups that Combine holds before it passes them on.
const combinedGroups = 1 << 20

// Combine returns the partial results of the rows that fill puts in a sink, whose columns are as for
// Aggregation.Sink. It never spills: when the groups outgrow the budget it yields them and starts afresh.
func Combine(env *Env, spec *agg.Spec, calls []int, fill func(Sink) error) Source {
	return Serial(func(push Push) error {
		groups, err := spec.NewGroups()
		if err != nil {
			return err
		}
		memory, out := env.Budget.Reserve(), vector.NewBatch(spec.PartialTypes())
		defer memory.Release()
		flush := func() error {
			return env.inBatches(vector.Sequence(nil, 0, groups.Len()), func(rows []uint32) error {
				if err := groups.Partial(rows, out); err != nil {
					return err
				}
				return push(out)
			})
		}
		err = fill(Stream(func(b *vector.Batch) error {
			err := groups.Update(b, calls)
			if err != nil || groups.Len() < combinedGroups && env.mayHold(memory, groups.Size()) {
				return err
			}
			if err = flush(); err == nil {
				memory.Release()
				groups, err = spec.NewGroups()
			}
			return err
		}))
		if err != nil {
			return err
		}
		return flush()
	})
}
