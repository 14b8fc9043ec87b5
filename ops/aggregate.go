package ops

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"hq/ops/agg"
	"hq/ops/udf"
	"hq/vector"
)

// An Aggregation groups rows. It has a grouping for each form that their keys take: see keyCodes.
type Aggregation struct {
	env  *Env
	spec *agg.Spec

	choose sync.Once
	codes  keyCodes

	mu        sync.Mutex
	groupings map[keyForm]*grouping

	// The rows into and out of the workers' partial aggregation, and the groups in the end.
	PartialInput, PartialOutput, Groups atomic.Int64
}

// NewAggregation returns an aggregation that has seen no row.
func NewAggregation(env *Env, spec *agg.Spec) *Aggregation {
	return &Aggregation{env: env, spec: spec, groupings: map[keyForm]*grouping{}}
}

func (a *Aggregation) groupingOf(form keyForm) *grouping {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.groupings[form] == nil {
		keys := a.codes.layout(form, a.spec.KeyTypes())
		a.groupings[form] = &grouping{owner: a, env: a.env, keys: keys, spec: a.spec.WithKeys(keys.types)}
	}
	return a.groupings[form]
}

// Sink returns the sink that feeds the given calls. Its columns are the keys, then the arguments of each of those.
func (a *Aggregation) Sink(calls []int) Sink { return &aggregateSink{Aggregation: a, calls: calls} }

// MergeSink returns the sink for partial results, in flat columns. It merges them in order.
func (a *Aggregation) MergeSink() Sink { return &aggregateSink{Aggregation: a, merges: true} }

// Result returns the groups, once every sink is flushed: the keys, then the value of each call.
func (a *Aggregation) Result() (Source, error) {
	if len(a.groupings) == 0 {
		a.groupingOf(0)
	}
	var sources []Source
	for _, form := range slices.Sorted(maps.Keys(a.groupings)) {
		source, err := a.groupings[form].result()
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return Chain(sources), nil
}

type aggregateSink struct {
	*Aggregation
	calls  []int
	merges bool
}

func (s *aggregateSink) Order() Order {
	need := AnyOrder
	if s.merges {
		return Ordered
	}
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

// add adds a batch that came to s to groups.
func (s *aggregateSink) add(groups *agg.Groups, b *vector.Batch) error {
	if s.merges {
		return groups.Merge(b)
	}
	return groups.Update(b, s.calls)
}

func (s *aggregateSink) NewLocal(context.Context) (LocalSink, error) {
	return &localAggregate{aggregateSink: s}, nil
}

// A localAggregate hands a worker's rows to its parts of the groupings, which it makes on first use.
type localAggregate struct {
	*aggregateSink
	locals [keyForms]*localGrouping
	coder  keyCoder
	view   vector.Batch
}

func (l *localAggregate) Push(_ int, b *vector.Batch) error {
	keys := l.spec.Keys()
	l.choose.Do(func() { l.codes = chooseCodes(b.Cols[:keys], l.env.Budget) })
	return l.coder.split(l.codes, b, func(form keyForm, rows []uint32) (err error) {
		if l.locals[form] == nil {
			if l.locals[form], err = l.groupingOf(form).newLocal(l.aggregateSink); err != nil {
				return err
			}
		}
		local := l.locals[form]
		l.view.N, l.view.Cols = b.N, append(l.coder.appendKeys(l.view.Cols[:0], local.keys, b), b.Cols[keys:]...)
		if rows == nil {
			return local.push(&l.view)
		}
		local.some.Gather(&l.view, rows)
		return local.push(local.some)
	})
}

func (l *localAggregate) Flush() error {
	for _, local := range l.locals {
		if local == nil {
			continue
		}
		if err := local.flush(); err != nil {
			return err
		}
	}
	return nil
}
