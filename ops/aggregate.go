package ops

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"hq/ops/agg"
	"hq/ops/order"
	"hq/ops/spill"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/mem"
)

const (
	// localGroups is the most groups that a worker holds before it scatters them: about what its cache does.
	localGroups = 1 << 17
	// sortedGroups is the most groups that come out in order of key, as from Hive's one reducer.
	sortedGroups = 1 << 12
	// partitions is the number of pieces, by hash, in which more groups than that are merged.
	partitions = 64
)

// An Aggregation groups rows. Each worker aggregates on its own, and scatters partial results by hash
// when they outgrow its cache or the budget. Each partition is then merged by one worker.
type Aggregation struct {
	env  *Env
	spec *agg.Spec

	mu    sync.Mutex
	whole []*agg.Groups // of the workers that finished with few groups, and scattered none
	pages [partitions][]spill.Page

	// The rows into and out of the workers' partial aggregation, and the groups in the end.
	PartialInput, PartialOutput, Groups atomic.Int64
}

// NewAggregation returns an aggregation that has seen no row.
func NewAggregation(env *Env, spec *agg.Spec) *Aggregation { return &Aggregation{env: env, spec: spec} }

// Sink returns the sink that feeds the given calls. Its columns are the keys, then the arguments of each of those.
func (a *Aggregation) Sink(calls []int) Sink { return aggregateSink{a, calls} }

type aggregateSink struct {
	*Aggregation
	calls []int
}

func (s aggregateSink) Order() Order {
	need := AnyOrder
	for _, c := range s.calls {
		switch s.spec.Order(c) {
		case udf.OrderShows:
			return Ordered
		case udf.OrderRounds:
			need = OrderedAtFirst
		}
	}
	return need
}

func (s aggregateSink) NewLocal(context.Context) (LocalSink, error) {
	groups, err := s.spec.NewGroups()
	return &localAggregate{aggregateSink: s, groups: groups, memory: s.env.Budget.Reserve()}, err
}

type localAggregate struct {
	aggregateSink
	groups    *agg.Groups
	memory    *mem.Reservation
	rows      int64
	scatterer *scatterer
}

func (l *localAggregate) Push(_ int, b *vector.Batch) error {
	l.rows += int64(b.N)
	if err := l.groups.Update(b, l.calls); err != nil {
		return err
	}
	fits := l.memory.TryResize(l.groups.Size())
	if fits && l.groups.Len() < localGroups {
		return nil
	}
	err := l.scatter()
	if err == nil && !fits {
		l.memory.Release()
		l.groups, err = l.spec.NewGroups()
	}
	return err
}

func (l *localAggregate) scatter() error {
	if l.scatterer == nil {
		l.scatterer = l.newScatterer()
	}
	l.PartialOutput.Add(int64(l.groups.Len()))
	return l.scatterer.scatter(l.groups)
}

func (l *localAggregate) Flush() error {
	l.PartialInput.Add(l.rows)
	if l.scatterer != nil || l.groups.Len() > sortedGroups {
		defer l.memory.Release()
		return l.scatter()
	}
	l.PartialOutput.Add(int64(l.groups.Len()))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.whole = append(l.whole, l.groups)
	return nil
}

// A scatterer moves partial results to the partitions.
type scatterer struct {
	*Aggregation
	cursor  *spill.Cursor
	partial *vector.Batch
	members [partitions][]uint32
}

func (a *Aggregation) newScatterer() *scatterer {
	columns := a.spec.PartialTypes()
	return &scatterer{Aggregation: a, cursor: a.env.Store.NewCursor(columns), partial: vector.NewBatch(columns)}
}

// scatter leaves groups empty.
func (s *scatterer) scatter(groups *agg.Groups) error {
	for group := range groups.Len() {
		p := groups.Hash(group) % partitions
		s.members[p] = append(s.members[p], uint32(group))
	}
	for p, members := range s.members {
		s.members[p] = members[:0]
		err := s.env.inBatches(members, func(members []uint32) error {
			if err := groups.Partial(members, s.partial); err != nil {
				return err
			}
			page, err := s.cursor.Put(s.partial)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.pages[p] = append(s.pages[p], page)
			return err
		})
		if err != nil {
			return err
		}
	}
	groups.Reset()
	return nil
}

// Result returns the groups, once every sink is flushed: the keys, then the value of each call.
func (a *Aggregation) Result() (Source, error) {
	if !slices.ContainsFunc(a.pages[:], func(pages []spill.Page) bool { return len(pages) > 0 }) {
		return Serial(a.mergeWhole), nil
	}
	scatterer := a.newScatterer()
	for _, groups := range a.whole {
		if err := scatterer.scatter(groups); err != nil {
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

// newMerger returns a worker's way to merge a partition and push its groups.
func (a *Aggregation) newMerger() ReadMorsel {
	groups, failure := a.spec.NewGroups()
	cursor, out := a.env.Store.NewCursor(a.spec.PartialTypes()), vector.NewBatch(a.spec.FinalTypes())
	memory := a.env.Budget.Reserve()
	var rows []uint32
	return func(p int, push Push) error {
		if failure != nil || len(a.pages[p]) == 0 {
			return failure
		}
		groups.Reset()
		for _, page := range a.pages[p] {
			partial, err := cursor.Get(page)
			if err == nil {
				err = groups.Merge(partial)
			}
			if err == nil {
				err = memory.Resize(groups.Size(), "an aggregation")
			}
			if err != nil {
				return err
			}
		}
		a.pages[p] = nil
		rows = vector.Sequence(rows, 0, groups.Len())
		return a.pushFinal(groups, rows, out, push)
	}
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
