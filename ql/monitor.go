package ql

import (
	"context"
	"slices"
	"sync"
	"time"

	"hq/inputformat"
	"hq/ql/plan"
)

// estimateAfter is how long a plan runs before its input is sized, which costs some listings.
const estimateAfter = 200 * time.Millisecond

// A Monitor lets other goroutines watch one statement: put a new one in its Output, and poll it.
// The zero value is ready, and it is safe for concurrent use.
type Monitor struct {
	meter inputformat.Meter

	mu      sync.Mutex
	started time.Time       // of the running plan
	total   int64           // the bytes that it is expected to read; 0 until they are known
	explain func() []string // nil until there is a plan
	timings []Timing
}

// Progress says how far a statement has come through its input. Work that follows the last read,
// such as the end of a sort, is not foreseen.
type Progress struct {
	Records, Bytes int64         // read so far
	Fraction       float64       // from 0 to 0.99; 0 while it is not known
	Left           time.Duration // at the pace so far; 0 while it is not known
}

// A Timing is how long a phase took, under the name that it has in hive.log.
type Timing struct {
	Name string
	Took time.Duration
}

// Progress returns the statement's progress now.
func (m *Monitor) Progress() Progress {
	p := Progress{Records: m.meter.Records.Load(), Bytes: m.meter.Bytes.Load()}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.total > 0 && p.Bytes > 0 {
		p.Fraction = min(float64(p.Bytes)/float64(m.total), 0.99)
		p.Left = time.Duration(float64(time.Since(m.started)) * (1 - p.Fraction) / p.Fraction)
	}
	return p
}

// Plan returns the lines that EXPLAIN would give, or nil if no plan has started to run.
func (m *Monitor) Plan() []string {
	m.mu.Lock()
	explain := m.explain
	m.mu.Unlock()
	if explain == nil {
		return nil
	}
	return explain()
}

// Timings returns the phases that have ended, in the order in which they did. Some lie within others.
func (m *Monitor) Timings() []Timing {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.timings)
}

// record notes the end of a phase. m may be nil.
func (m *Monitor) record(name string, took time.Duration) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.timings, func(t Timing) bool { return t.Name == name }); i >= 0 {
		m.timings[i].Took += took
	} else {
		m.timings = append(m.timings, Timing{name, took})
	}
}

// watch tells the statement's Output that a plan is about to run, and has the scans of env report to it.
func (d *driver) watch(ctx context.Context, p *plan.Plan, env *inputformat.Env) (stop func()) {
	if d.out.Started != nil {
		d.out.Started()
	}
	m := d.out.Monitor
	if m == nil {
		return func() {}
	}
	env.Meter = &m.meter
	m.mu.Lock()
	m.started, m.explain = time.Now(), sync.OnceValue(func() []string { return plan.Explain(p, nil) })
	m.mu.Unlock()

	ctx, cancel := context.WithCancel(ctx)
	estimated, scanEnv := make(chan struct{}), *env
	timer := time.AfterFunc(estimateAfter, func() {
		defer close(estimated)
		m.estimate(ctx, p, scanEnv)
	})
	return func() {
		if cancel(); !timer.Stop() {
			<-estimated
		}
	}
}

func (m *Monitor) estimate(ctx context.Context, p *plan.Plan, env inputformat.Env) {
	var total int64
	plan.Walk(p.Roots, func(n *plan.Node) {
		if scan, ok := n.Op.(*plan.Scan); ok {
			total += inputformat.EstimateBytes(ctx, env, &scan.Spec)
		}
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total = total
}

// detach gives a compiled query a copy of what it still reads of its session. See Output.Started.
func (d *driver) detach() {
	if d.out.Started == nil {
		return
	}
	d.files() // which may replace the session's file systems
	own := *d.Session
	own.settings = d.settings.Clone()
	own.resources.added = map[string][]resource{}
	for kind, added := range d.resources.added {
		own.resources.added[kind] = slices.Clone(added)
	}
	d.Session = &own
}
