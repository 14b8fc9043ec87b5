package ops

import (
	"slices"

	"hq/ops/agg"
	"hq/ops/order"
	"hq/ops/spill"
	"hq/vector"
	"hq/vector/mem"
)

// maxLevel is how often a partition that does not fit may be split again.
const maxLevel = 3

type aggregatePage = labelledPage[*aggregateSink]

// Result returns the groups, once every sink is flushed: the keys, then the value of each call.
func (a *Aggregation) Result() (Source, error) {
	if !slices.ContainsFunc(a.parts.pages[:], func(pages []aggregatePage) bool { return len(pages) > 0 }) {
		return Serial(a.mergeWhole), nil
	}
	scatterer := a.newStateScatterer(&a.parts, 0)
	for _, groups := range a.whole {
		if err := scatterer.scatterAll(groups); err != nil {
			return nil, err
		}
	}
	return Morsels(partitions, a.newMerger), nil
}

// mergeWhole merges the few groups of each worker, and pushes them in order of key.
func (a *Aggregation) mergeWhole(push Push) error {
	if len(a.whole) == 0 {
		groups, err := a.spec.NewGroups()
		if err != nil {
			return err
		}
		a.whole = append(a.whole, groups)
	}
	merged, partial := a.whole[0], vector.NewBatch(a.spec.PartialTypes())
	for _, groups := range a.whole[1:] {
		if groups.Len() == 0 {
			continue
		}
		if err := groups.Partial(vector.Sequence(nil, 0, groups.Len()), partial); err != nil {
			return err
		}
		if err := merged.Merge(partial.Clone()); err != nil {
			return err
		}
	}
	rows := vector.Sequence(nil, 0, merged.Len())
	if a.spec.Keys() > 0 {
		keys := make([]order.Key, a.spec.Keys())
		for k := range keys {
			keys[k] = order.Key{Column: k, NullsFirst: true}
		}
		new(order.Sorter).Sort(merged.Keys(), keys, rows)
	}
	return a.pushFinal(merged, rows, vector.NewBatch(a.spec.FinalTypes()), push)
}

// A merger is one worker's means to merge partitions.
type merger struct {
	*Aggregation
	groups  *agg.Groups
	cursors map[*aggregateSink]*spill.Cursor
	memory  *mem.Reservation
	out     *vector.Batch
	rows    []uint32
}

func (a *Aggregation) newMerger() ReadMorsel {
	m := &merger{
		Aggregation: a, memory: a.env.Budget.Reserve(),
		cursors: map[*aggregateSink]*spill.Cursor{nil: a.env.Store.NewCursor(a.spec.PartialTypes())},
		out:     vector.NewBatch(a.spec.FinalTypes()),
	}
	return func(p int, push Push) error {
		pages := a.parts.pages[p]
		a.parts.pages[p] = nil
		return m.merge(pages, 0, push)
	}
}

// add adds a page of rows or of partial results to the groups.
func (m *merger) add(page aggregatePage) (err error) {
	if m.groups == nil {
		if m.groups, err = m.spec.NewGroups(); err != nil {
			return err
		}
		m.groups.Rare = true
	}
	sink := page.label
	if m.cursors[sink] == nil {
		m.cursors[sink] = m.env.Store.NewCursor(sink.columns)
	}
	b, err := m.cursors[sink].Get(page.Page)
	switch {
	case err != nil:
		return err
	case sink == nil:
		return m.groups.Merge(b)
	}
	return m.groups.Update(b, sink.calls)
}

// merge pushes the groups of a partition. If they do not fit, it scatters them again.
func (m *merger) merge(pages []aggregatePage, level int, push Push) error {
	var parts *stateScatterer
	for _, page := range pages {
		if err := m.add(page); err != nil {
			return err
		}
		if level == maxLevel || m.groups.Len() == 1 {
			if err := m.memory.Insist(m.groups.Size(), "one group of an aggregation"); err != nil {
				return err
			}
			continue
		}
		if m.env.mayHold(m.memory, m.groups.Size()) {
			continue
		}
		if parts == nil {
			parts = m.newStateScatterer(new(aggregateParts), level+1)
		}
		if err := parts.scatterAll(m.groups); err != nil {
			return err
		}
		m.groups = nil
		m.memory.Release()
	}
	if parts != nil {
		return m.mergeParts(parts, push)
	}
	if len(pages) == 0 {
		return nil
	}
	defer m.groups.Reset()
	m.rows = vector.Sequence(m.rows, 0, m.groups.Len())
	return m.pushFinal(m.groups, m.rows, m.out, push)
}

func (m *merger) mergeParts(parts *stateScatterer, push Push) error {
	if m.groups != nil {
		if err := parts.scatterAll(m.groups); err != nil {
			return err
		}
	}
	for _, pages := range parts.to.pages {
		if err := m.merge(pages, parts.level, push); err != nil {
			return err
		}
	}
	return nil
}

func (a *Aggregation) pushFinal(groups *agg.Groups, rows []uint32, out *vector.Batch, push Push) error {
	a.Groups.Add(int64(len(rows)))
	return a.env.inBatches(rows, func(rows []uint32) error {
		if err := groups.Final(rows, out); err != nil {
			return err
		}
		return push(out)
	})
}
