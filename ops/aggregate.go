package ops

import (
	"context"
	"sync"
	"sync/atomic"

	"hq/ops/agg"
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
	partitions    = 1 << partitionBits
	partitionBits = 6
	// maxLevel is how often a partition that does not fit may be split again.
	maxLevel = 3
)

// An Aggregation groups rows. Each worker aggregates on its own, and scatters partial results by hash
// when they outgrow its cache or the budget. Each partition is then merged by one worker.
type Aggregation struct {
	env  *Env
	spec *agg.Spec
	// level is above zero for the parts of a partition, and chooses other bits of the hash.
	level int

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
	fits := l.env.mayHold(l.memory, l.groups.Size())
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
		p := groups.Hash(group) >> (s.level * partitionBits) % partitions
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
