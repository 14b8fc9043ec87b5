package exec

import (
	"context"
	"sync/atomic"
	"time"

	"hq/ops"
	"hq/ql/plan"
	"hq/vector"
)

// A meter measures a node. Time spent inside a push is moved from the node that pushed to the node
// that took the batch, which leaves each with its own.
type meter struct {
	rows, nanos atomic.Int64
	counters    []plan.Counter
}

func (m *meter) count(name string, value int64) {
	m.counters = append(m.counters, plan.Counter{Name: name, Value: value})
}

// timed runs f, and charges its time to n, if there is one.
func (r *runner) timed(n *plan.Node, f func() error) error {
	if !r.Profile || n == nil {
		return f()
	}
	start := time.Now()
	defer func() { r.nodes[n].nanos.Add(int64(time.Since(start))) }()
	return f()
}

// read pushes the rows of a source that belongs to n into c.
func (r *runner) read(n *plan.Node, source ops.Source, c consumer) error {
	if r.Profile {
		source = timedSource{source, r, n}
	}
	return c.flow.Run(source, c.operators)
}

type timedSource struct {
	ops.Source
	runner *runner
	node   *plan.Node
}

func (s timedSource) NewReader(ctx context.Context) (ops.Reader, error) {
	reader, err := s.Source.NewReader(ctx)
	return timedReader{reader, s}, err
}

type timedReader struct {
	ops.Reader
	source timedSource
}

func (t timedReader) Read(push ops.Push) error {
	return t.source.runner.timed(t.source.node, func() error { return t.Reader.Read(push) })
}

// tap returns c with, when profiling, a tap in front for the rows that n yields.
func (r *runner) tap(n *plan.Node, c consumer, countRows bool) consumer {
	if !r.Profile {
		return c
	}
	return c.through(n, tap{runner: r, from: n, to: c.owner, countRows: countRows})
}

type tap struct {
	runner    *runner
	from, to  *plan.Node
	countRows bool
}

func (t tap) Start(next ops.Push) (ops.Push, error) {
	from, to := t.runner.nodes[t.from], t.runner.nodes[t.to]
	return func(b *vector.Batch) error {
		if t.countRows {
			from.rows.Add(int64(b.N))
		}
		start := time.Now()
		err := next(b)
		elapsed := int64(time.Since(start))
		from.nanos.Add(-elapsed)
		if to != nil {
			to.nanos.Add(elapsed)
		}
		return err
	}, nil
}

func (r *runner) profile() plan.Profile {
	if !r.Profile {
		return nil
	}
	profile := plan.Profile{}
	for n, state := range r.nodes {
		switch n.Op.(type) {
		case *plan.Aggregate, *plan.Sort, *plan.Window, *plan.Join:
			batches, bytes := state.Store.Spilled()
			state.count("spills", batches)
			state.count("bytes spilled", bytes)
		case *plan.Write:
			state.rows.Store(r.nodes[n.In[0]].rows.Load())
		}
		profile[n] = &plan.Measures{
			Rows: state.rows.Load(), Time: time.Duration(max(0, state.nanos.Load())),
			Memory: state.Budget.Peak(), Counters: state.counters,
		}
	}
	return profile
}
