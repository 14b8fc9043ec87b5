package yarn

import (
	"math"
	"slices"
	"strings"

	"hq/internal/conf"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// A size is a cautious guess at a node, from the sizes of files alone: no filter is taken to drop a row.
type size struct {
	yields, reads float64 // bytes
	hinted        bool    // it reads only tables that a MAPJOIN hint names
	// inline says that any task can compute it for itself, and get the same rows as the others.
	inline bool
	hashed bool // the order of its rows may depend on hashes, which differ between processes
}

const (
	cellBytes     = 16
	generatedRows = 5 // of a table function, for each of its input
)

func (p *planner) sizeOf(n *plan.Node) size {
	if known, ok := p.sizes[n]; ok {
		return known
	}
	s := size{hinted: len(n.In) > 0, inline: p.parents[n] < 2 && !isVolatile(n)}
	for _, in := range algebra.Map(n.In, p.sizeOf) {
		s = size{s.yields + in.yields, s.reads + in.reads, s.hinted && in.hinted, s.inline && in.inline, s.hashed || in.hashed}
	}
	s.inline = s.inline && !(p.showsOrder(n.Op) && (s.hashed || conf.Threads.Get(p.settings()) > 1))
	rowBytes := float64(cellBytes * (len(n.Out) + 1))
	switch op := n.Op.(type) {
	case *plan.Scan:
		s.reads = float64(sizeOf(p.splits[p.scans[op]]...))
		s.yields, s.inline = s.reads, s.inline && p.reachesFiles(op)
		s.hinted = slices.ContainsFunc(p.hinted, func(name string) bool { return strings.EqualFold(name, op.Alias) })
	case *plan.Values:
		s.yields = rowBytes * float64(len(op.Rows))
	case *plan.Limit:
		s.yields = min(s.yields, rowBytes*float64(op.Count))
	case *plan.Aggregate:
		if s.hashed = len(op.Keys) > 0; !s.hashed {
			s.yields = rowBytes
		}
	case *plan.Expand:
		s.yields *= float64(len(op.Rows))
	case *plan.Generate:
		s.yields *= generatedRows
	case *plan.Transform:
		s.inline = false
	case *plan.Join:
		s.hashed = true // if it spills
		left, right := p.sizeOf(n.In[0]).yields, p.sizeOf(n.In[1]).yields
		if op.Kind > plan.Full {
			s.yields = left
		} else if len(op.Keys) == 0 {
			s.yields = max(s.yields, min(left*right/rowBytes, math.MaxInt64))
		}
	}
	p.sizes[n] = s
	return s
}

// showsOrder reports whether the rows that an operator yields may depend on the order of those that it takes.
func (p *planner) showsOrder(op plan.Op) bool {
	switch op := op.(type) {
	case *plan.Limit, *plan.Window:
		return true
	case *plan.Aggregate:
		return slices.ContainsFunc(op.Bound(), func(call *expr.Expr) bool { return p.bind(call).OrderMatters != udf.OrderIrrelevant })
	}
	return false
}

// bind takes a call that the analyzer has bound before.
func (p *planner) bind(call *expr.Expr) *udf.Call {
	bound, err := builtin.Bind(p.Scan.Call, call)
	if err != nil {
		panic(err)
	}
	return bound
}

func (p *planner) smallBytes() float64 { return float64(conf.SmallTableBytes.Get(p.settings())) }

// small reports whether a side of a join is to be broadcast if it can be.
func (p *planner) small(n *plan.Node) bool {
	s := p.sizeOf(n)
	return s.hinted || conf.AutoConvertJoin.Get(p.settings()) && s.yields <= p.smallBytes()
}

// whole returns a tree that gives a task all the rows of n. Small tables need no job of their own:
// each task reads them.
func (p *planner) whole(n *plan.Node) *plan.Node {
	if s := p.sizeOf(n); s.inline && s.reads <= p.smallBytes() {
		return p.inlined(n)
	}
	return p.store(p.fragment(n))
}

func (p *planner) inlined(n *plan.Node) *plan.Node {
	op := n.Op
	if scan, ok := op.(*plan.Scan); ok {
		scan = p.scans[scan]
		pinned := narrowed(scan, slices.Concat(p.splits[scan]...))
		op, p.splits[pinned] = pinned, p.splits[scan]
	}
	return algebra.Node(op, n.Out, algebra.Map(n.In, p.inlined)...)
}
