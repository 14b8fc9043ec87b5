package ops

import (
	"context"
	"sync"
	"sync/atomic"

	"hq/ops/agg"
	"hq/ops/hashtable"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

const (
	// sortedGroups is the most groups that come out in order of key, as from Hive's one reducer.
	sortedGroups = 1 << 12
	// trialGroups is how many groups a worker makes before it judges whether grouping on its own pays.
	trialGroups = 1 << 15
	// localGroups is the most groups that a worker holds before it scatters them: about what the cache does.
	localGroups = 1 << 18
	// retrialRows is how many rows a worker scatters ungrouped before it tries again.
	retrialRows = 1 << 21
)

// An Aggregation groups rows. Each worker aggregates on its own, and scatters partial results by hash
// when they outgrow its cache or the budget. One that finds nearly every key new scatters its rows as
// they are. Each partition is then merged by one worker.
type Aggregation struct {
	env   *Env
	spec  *agg.Spec
	parts aggregateParts

	mu    sync.Mutex
	whole []*agg.Groups // of the workers that finished with few groups, and scattered none

	// The rows into and out of the workers' partial aggregation, and the groups in the end.
	PartialInput, PartialOutput, Groups atomic.Int64
}

// aggregateParts labels a page of rows with the sink that they came to, and one of partial results with nil.
type aggregateParts = partitioned[*aggregateSink]

// NewAggregation returns an aggregation that has seen no row.
func NewAggregation(env *Env, spec *agg.Spec) *Aggregation { return &Aggregation{env: env, spec: spec} }

// Sink returns the sink that feeds the given calls. Its columns are the keys, then the arguments of each of those.
func (a *Aggregation) Sink(calls []int) Sink {
	return &aggregateSink{Aggregation: a, calls: calls, columns: a.spec.InputTypes(calls)}
}

type aggregateSink struct {
	*Aggregation
	calls   []int
	columns []*types.Type
}

func (s *aggregateSink) Order() Order {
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

func (s *aggregateSink) NewLocal(context.Context) (LocalSink, error) {
	groups, err := s.spec.NewGroups()
	return &localAggregate{aggregateSink: s, groups: groups, memory: s.env.Budget.Reserve()}, err
}

type localAggregate struct {
	*aggregateSink
	groups  *agg.Groups
	memory  *mem.Reservation
	grouped int // the rows in groups
	states  *stateScatterer

	ungrouped int // the rows still to be scattered as they are
	hasher    *hashtable.Hasher
	rows      *scatterer[*aggregateSink]
}

func (l *localAggregate) Push(_ int, b *vector.Batch) error {
	if l.ungrouped > 0 {
		return l.scatterRows(b)
	}
	l.grouped += b.N
	if err := l.groups.Update(b, l.calls); err != nil {
		return err
	}
	n, fits := l.groups.Len(), l.env.mayHold(l.memory, l.groups.Size())
	switch {
	case n >= trialGroups && l.grouped < n+n/16:
		l.ungrouped = retrialRows
	case fits && n < localGroups:
		return nil
	}
	err := l.scatterGroups()
	if err == nil && !fits {
		l.memory.Release()
		l.groups, err = l.spec.NewGroups()
	}
	return err
}

func (l *localAggregate) scatterRows(b *vector.Batch) error {
	if l.rows == nil {
		l.hasher, l.rows = hashtable.NewHasher(l.columns[:l.spec.Keys()]), l.parts.newScatterer(l.env, l.columns, l.aggregateSink)
	}
	l.count(b.N, b.N)
	err := l.rows.scatter(b, l.hasher.Hash(b.Cols[:l.spec.Keys()], b.N), 0)
	if l.ungrouped -= b.N; err == nil && l.ungrouped <= 0 {
		return l.rows.flush()
	}
	return err
}

func (l *localAggregate) scatterGroups() error {
	if l.states == nil {
		l.states = l.newStateScatterer(&l.parts, 0)
	}
	l.count(l.grouped, l.groups.Len())
	l.grouped = 0
	return l.states.scatterAll(l.groups)
}

func (l *localAggregate) count(input, output int) {
	l.PartialInput.Add(int64(input))
	l.PartialOutput.Add(int64(output))
}

func (l *localAggregate) Flush() error {
	defer l.memory.Release()
	switch {
	case l.ungrouped > 0 && l.rows != nil:
		return l.rows.flush()
	case l.states != nil || l.groups.Len() > sortedGroups:
		return l.scatterGroups()
	}
	l.count(l.grouped, l.groups.Len())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.whole = append(l.whole, l.groups)
	return nil
}

// A stateScatterer moves partial results to partitions.
type stateScatterer struct {
	*scatterer[*aggregateSink]
	level   int
	partial *vector.Batch
	rows    []uint32
}

func (a *Aggregation) newStateScatterer(to *aggregateParts, level int) *stateScatterer {
	columns := a.spec.PartialTypes()
	return &stateScatterer{scatterer: to.newScatterer(a.env, columns, nil), level: level, partial: vector.NewBatch(columns)}
}

// scatterAll leaves groups empty.
func (s *stateScatterer) scatterAll(groups *agg.Groups) error {
	defer groups.Reset()
	for first := 0; first < groups.Len(); first += len(s.rows) {
		s.rows = vector.Sequence(s.rows, first, min(groups.Len()-first, 4*s.env.BatchRows))
		if err := groups.Partial(s.rows, s.partial); err != nil {
			return err
		}
		if err := s.scatter(s.partial, groups.Hashes(first, len(s.rows)), s.level); err != nil {
			return err
		}
	}
	return s.flush()
}
