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

type groupingPage = labelledPage[*aggregateSink]

// result returns the groups, once every worker's part is flushed.
func (g *grouping) result() (Source, error) {
	if !slices.ContainsFunc(g.parts.pages[:], func(pages []groupingPage) bool { return len(pages) > 0 }) {
		return Serial(g.mergeWhole), nil
	}
	scatterer := g.newScatterer(&g.parts, nil, 0)
	for _, groups := range g.whole {
		if err := scatterer.scatterAll(groups); err != nil {
			return nil, err
		}
	}
	return Morsels(partitions, g.newMerger), scatterer.flush()
}

// mergeWhole merges the few groups of each worker, and pushes them in order of key.
func (g *grouping) mergeWhole(push Push) error {
	if len(g.whole) == 0 {
		if g.spec.Keys() > 0 {
			return nil
		}
		groups, err := g.spec.NewGroups()
		if err != nil {
			return err
		}
		g.whole = append(g.whole, groups)
	}
	merged, partial := g.whole[0], vector.NewBatch(g.spec.PartialTypes())
	for _, groups := range g.whole[1:] {
		if err := groups.Partial(vector.Sequence(nil, 0, groups.Len()), partial); err != nil {
			return err
		}
		if err := merged.Merge(partial); err != nil {
			return err
		}
	}
	rows, out := vector.Sequence(nil, 0, merged.Len()), g.newOutput()
	if g.spec.Keys() > 0 {
		keys := make([]order.Key, g.owner.spec.Keys())
		for k := range keys {
			keys[k] = order.Key{Column: k, NullsFirst: true}
		}
		merged.Keys(rows, out.final)
		new(order.Sorter).Sort((&vector.Batch{Cols: out.decode().Cols[:len(keys)], N: len(rows)}).Clone(), keys, rows)
	}
	return out.push(merged, rows, push)
}

// A groupOutput is one worker's means to yield groups.
type groupOutput struct {
	*grouping
	final, decoded *vector.Batch
}

func (g *grouping) newOutput() *groupOutput {
	return &groupOutput{g, vector.NewBatch(g.spec.FinalTypes()), vector.NewBatch(g.owner.spec.FinalTypes())}
}

// decode returns the final results with strings in the place of codes.
func (o *groupOutput) decode() *vector.Batch {
	o.decoded.N = o.final.N
	o.keys.decode(o.final.Cols, o.decoded.Cols)
	copy(o.decoded.Cols[o.owner.spec.Keys():], o.final.Cols[o.spec.Keys():])
	return o.decoded
}

func (o *groupOutput) push(groups *agg.Groups, rows []uint32, push Push) error {
	o.owner.Groups.Add(int64(len(rows)))
	return o.env.inBatches(rows, func(rows []uint32) error {
		if err := groups.Final(rows, o.final); err != nil {
			return err
		}
		return push(o.decode())
	})
}

// A merger is one worker's means to merge partitions.
type merger struct {
	*grouping
	groups  *agg.Groups
	cursors map[*aggregateSink]*spill.Cursor
	memory  *mem.Reservation
	out     *groupOutput
	rows    []uint32
}

func (g *grouping) newMerger() ReadMorsel {
	m := &merger{grouping: g, memory: g.env.Budget.Reserve(), cursors: map[*aggregateSink]*spill.Cursor{}, out: g.newOutput()}
	return func(p int, push Push) error { return m.merge(g.parts.take(p), 0, push) }
}

// add adds a page of rows or of partial results to the groups.
func (m *merger) add(page groupingPage) (err error) {
	if m.groups == nil {
		if m.groups, err = m.spec.NewGroups(); err != nil {
			return err
		}
		m.groups.Rare = true
	}
	sink := page.label
	if m.cursors[sink] == nil {
		m.cursors[sink] = m.env.Store.NewCursor(m.pageTypes(sink))
	}
	b, err := m.cursors[sink].Take(page.Page)
	switch {
	case err != nil:
		return err
	case sink == nil:
		return m.groups.Merge(b)
	}
	return sink.add(m.groups, b)
}

// merge pushes the groups of a partition. If they do not fit, it scatters them again.
func (m *merger) merge(pages []groupingPage, level int, push Push) error {
	var parts *groupScatterer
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
			parts = m.newScatterer(new(groupingParts), nil, level+1)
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
	return m.out.push(m.groups, m.rows, push)
}

func (m *merger) mergeParts(parts *groupScatterer, push Push) error {
	if m.groups != nil {
		if err := parts.scatterAll(m.groups); err != nil {
			return err
		}
	}
	if err := parts.flush(); err != nil {
		return err
	}
	for p := range partitions {
		if err := m.merge(parts.to.take(p), parts.level, push); err != nil {
			return err
		}
	}
	return nil
}
