package ops

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"hq/ops/agg"
	"hq/ops/hashtable"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// An Aggregation groups rows. If there are several keys, and strings among them come as dictionaries,
// it groups by codes for those: the keys then pack into a word or two, and no string is hashed or
// copied for each row. The rows with a string that got no code are grouped apart, as they are.
type Aggregation struct {
	env  *Env
	spec *agg.Spec

	choose       sync.Once
	books        []*hashtable.Codebook // by key; nil for one that is not coded
	plain, coded *grouping             // coded is nil if no key is

	// The rows into and out of the workers' partial aggregation, and the groups in the end.
	PartialInput, PartialOutput, Groups atomic.Int64
}

// NewAggregation returns an aggregation that has seen no row.
func NewAggregation(env *Env, spec *agg.Spec) *Aggregation {
	a := &Aggregation{env: env, spec: spec}
	a.plain = &grouping{Aggregation: a, spec: spec}
	return a
}

// chooseCodes judges by the first batch which keys to code.
func (a *Aggregation) chooseCodes(b *vector.Batch) {
	keys := b.Types()[:a.spec.Keys()]
	books := make([]*hashtable.Codebook, len(keys))
	for k, t := range keys {
		if len(keys) > 1 && t.Layout() == types.LayoutBytes && b.Cols[k].Enc == vector.Dictionary {
			books[k], keys[k], a.books = hashtable.NewCodebook(t, a.env.Budget), hashtable.CodeType, books
		}
	}
	if a.books != nil {
		a.coded = &grouping{Aggregation: a, spec: a.spec.WithKeys(keys), books: a.books}
	}
}

// Sink returns the sink that feeds the given calls. Its columns are the keys, then the arguments of each of those.
func (a *Aggregation) Sink(calls []int) Sink { return &aggregateSink{Aggregation: a, calls: calls} }

// Result returns the groups, once every sink is flushed: the keys, then the value of each call.
func (a *Aggregation) Result() (Source, error) {
	plain, err := a.plain.result()
	if err != nil || a.coded == nil {
		return plain, err
	}
	coded, err := a.coded.result()
	return Chain(coded, plain), err
}

type aggregateSink struct {
	*Aggregation
	calls []int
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
	return &localAggregate{aggregateSink: s}, nil
}

// A localAggregate hands a worker's rows to its parts of the groupings, which it makes on first use.
type localAggregate struct {
	*aggregateSink
	locals map[*grouping]*localGrouping

	coders   []*hashtable.Coder
	view     vector.Batch
	unlisted vector.Bitmap
	rows     []uint32
}

func (l *localAggregate) Push(_ int, b *vector.Batch) error {
	if l.choose.Do(func() { l.chooseCodes(b) }); l.coded == nil {
		return l.pushTo(l.plain, b)
	}
	l.code(b)
	if !l.unlisted.Any() {
		return l.pushTo(l.coded, &l.view)
	}
	if err := l.pushRows(l.plain, b, l.unlisted); err != nil {
		return err
	}
	var listed vector.Bitmap
	listed.Fill(b.N)
	listed.AndNot(l.unlisted)
	return l.pushRows(l.coded, &l.view, listed)
}

// code makes view the rows of b with codes for keys, and notes the rows that lack one.
func (l *localAggregate) code(b *vector.Batch) {
	l.view.N, l.view.Cols, l.unlisted = b.N, append(l.view.Cols[:0], b.Cols...), l.unlisted[:0]
	l.coders = slices.Grow(l.coders, len(l.books)-len(l.coders))[:len(l.books)]
	for k, book := range l.books {
		if book == nil {
			continue
		}
		if l.coders[k] == nil {
			l.coders[k] = book.NewCoder()
		}
		codes := l.coders[k].Code(b.Cols[k])
		l.view.Cols[k] = codes
		for i := 0; l.coders[k].Missed && i < b.N; i++ {
			if holder, at := codes.At(i); holder.Ints[at] == hashtable.Unlisted {
				l.unlisted.Add(i)
			}
		}
	}
}

func (l *localAggregate) pushRows(g *grouping, b *vector.Batch, rows vector.Bitmap) error {
	if l.rows = rows.Rows(l.rows); len(l.rows) == 0 {
		return nil
	}
	local, err := l.localOf(g)
	if err != nil {
		return err
	}
	local.some.Gather(b, l.rows)
	return local.push(local.some)
}

func (l *localAggregate) pushTo(g *grouping, b *vector.Batch) error {
	local, err := l.localOf(g)
	if err != nil {
		return err
	}
	return local.push(b)
}

func (l *localAggregate) localOf(g *grouping) (local *localGrouping, err error) {
	if l.locals == nil {
		l.locals = map[*grouping]*localGrouping{}
	}
	if l.locals[g] == nil {
		l.locals[g], err = g.newLocal(l.aggregateSink)
	}
	return l.locals[g], err
}

func (l *localAggregate) Flush() error {
	for _, local := range l.locals {
		if err := local.flush(); err != nil {
			return err
		}
	}
	return nil
}
